"""Which conventions give a paper's numbers."""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations, product
from typing import Any, NamedTuple

from salmark.core.options import literals_of, options_in
from salmark.core.protocol import Protocol
from salmark.errors import SalmarkError
from salmark.runs.rescoring import Rescorer
from salmark.runs.run import Run


class Printed(NamedTuple):
    """A number in a paper."""

    value: float
    reach: float
    """Half a unit of its last digit."""


class Attempt(NamedTuple):
    changes: dict[str, Any]
    values: dict[str, float]
    miss: float
    """The largest distance from a target, in units of its reach. At most 1 is a match."""


class Search(NamedTuple):
    run: Run
    """Under the standard protocol."""
    targets: Mapping[str, Printed]
    matches: list[Attempt]
    """Those with the fewest changes."""
    nearest: Attempt
    tried: int
    protocols: list[str]
    """The named ones that match."""


def search(
    targets: Mapping[str, Printed],
    protocols: Mapping[str, Protocol],
    fixed: Mapping[str, Any],
    rescorer: Rescorer,
) -> Search:
    """`fixed` are the choices that the user has made."""
    standard = protocols["standard"]
    run = rescorer.run(standard)
    if len(run.wholes) > 1 or len(run.rivals) > 1:
        raise SalmarkError("--match is for one model on one data set. Give the paths of those alone.")

    def attempt(changes: dict[str, Any]) -> Attempt:
        scores = rescorer.run(replace(standard, **changes)).wholes[0].models[run.rivals[0]].scores
        values = {name: scores[name].value for name in targets}
        misses = [abs(values[name] - value) / reach for name, (value, reach) in targets.items()]
        return Attempt(changes, values, max(math.inf if math.isnan(miss) else miss for miss in misses) - 1e-9)

    def attempts_at(trials: list[dict[str, Any]]) -> list[Attempt]:
        rescorer.tally(replace(standard, **changes) for changes in trials)
        return [attempt(changes) for changes in trials]

    of_names = [
        {key: value for key, value in item.choices().items() if value != getattr(standard, key) and key not in fixed}
        for item in protocols.values()
    ]
    alternatives = {
        name: [
            value for value in literals_of(hint) or standard.in_use.get(name, ()) if value != getattr(standard, name)
        ]
        for name, (hint, _) in options_in(standard.options).items()
        if name in (run.choices or ()) and name not in fixed
    }
    start, *others = attempts_at(
        [{}, *of_names, *({name: value} for name in alternatives for value in alternatives[name])]
    )
    named, singles = dict(zip(protocols, others, strict=False)), others[len(protocols) :]
    # A change that moves nothing alone, such as resizing where all sizes agree, is not combined with others.
    moving = {
        name: [item.changes[name] for item in singles if name in item.changes and item.values != start.values]
        for name in alternatives
    }
    attempts = [start] if start.miss <= 1 else [start, *singles]
    for count in range(2, len(moving) + 1):
        if any(item.miss <= 1 for item in attempts):
            break
        attempts += attempts_at(
            [
                dict(zip(names, values, strict=True))
                for names in combinations(moving, count)
                for values in product(*map(moving.__getitem__, names))
            ]
        )
    matches = [item for item in attempts if item.miss <= 1] or [item for item in named.values() if item.miss <= 1]
    nearest = min(attempts, key=lambda item: item.miss)
    return Search(
        run, targets, matches, nearest, len(attempts), [name for name, item in named.items() if item.miss <= 1]
    )
