"""The same maps under every protocol, with each gap split among the choices that cause it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from salmark.core.protocol import Protocol
from salmark.runs.rescoring import Rescorer
from salmark.runs.run import Run

Key = tuple[str, str, str]
"""Data set, model and measure."""

# These cause nearly every gap on ordinary data, so trying them first often spares the rest a run each.
_FIRST = ("averaging", "e_divisor", "adaptive_rule", "levels", "scaling")


class Shift(NamedTuple):
    dataset: str
    model: str
    measure: str
    protocol: str
    choice: str
    standard: Any
    """The choice in the standard protocol."""
    chosen: Any
    shift: float | None
    """None if the choice makes the score defined or undefined."""


@dataclass(repr=False, eq=False)
class Gaps:
    runs: dict[str, Run]
    """By protocol, the standard one first."""
    shifts: list[Shift]
    """Choices are changed one after another, so the shifts towards a protocol add up to its gap."""


def find_gaps(protocols: Mapping[str, Protocol], rescorer: Rescorer) -> Gaps:
    standard = protocols["standard"]
    ways = {name: _way(standard, target) for name, target in protocols.items()}
    rescorer.tally([*protocols.values(), *(step for way in ways.values() for step in way.values())])
    runs, shifts = {name: rescorer.run(protocol) for name, protocol in protocols.items()}, []
    for name, way in ways.items():
        before, goal = values_of(runs["standard"]), values_of(runs[name])
        for choice, step in way.items():
            if not any(_moves(before, goal)):
                break
            after = goal if step is protocols[name] else values_of(rescorer.run(step))
            usual, chosen = getattr(standard, choice), getattr(step, choice)
            shifts += [Shift(*key, name, choice, usual, chosen, shift) for key, shift in _moves(before, after)]
            before = after
    return Gaps(runs, shifts)


def _way(start: Protocol, target: Protocol) -> dict[str, Protocol]:
    """By choice, the protocol after that choice is changed too."""
    changes = [choice for choice, value in target.choices().items() if value != getattr(start, choice)]
    changes.sort(key=lambda choice: (*_FIRST, choice).index(choice))
    way = {}
    for choice in changes:
        start = way[choice] = target if choice == changes[-1] else replace(start, **{choice: getattr(target, choice)})
    return way


def values_of(run: Run) -> dict[Key, float]:
    return {
        (dataset.name, model, measure): scores.value
        for dataset in run.datasets
        for model, found in dataset.models.items()
        for measure, scores in found.scores.items()
    }


def _moves(before: dict[Key, float], after: dict[Key, float]) -> Iterator[tuple[Key, float | None]]:
    for key, old in before.items():
        new = after.get(key, old)
        if math.isnan(old) != math.isnan(new):
            yield key, None
        elif abs(new - old) > 1e-12:
            yield key, new - old
