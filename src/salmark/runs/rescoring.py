"""The same files under many protocols. They are read again only for a choice that changes the tallies."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

from salmark.core.accumulator import Accumulator
from salmark.core.options import Options
from salmark.core.plan import Plan
from salmark.core.settings import Settings
from salmark.io.layout import ByDataset
from salmark.parallel.workers import Compute
from salmark.runs.engine import tally_plans
from salmark.runs.planning import plan_run


class Rescorer:
    def __init__(self) -> None:
        self._known: dict[Any, tuple[list[Plan], list[Accumulator]]] = {}

    def plan(self, models: Mapping[str, ByDataset], options: Options, notes: list[str]) -> tuple[Settings, list[Plan]]:
        # One look for mistakes is enough.
        settings, plans = plan_run(models, {**options, "as_given": options["as_given"] or bool(self._known)}, notes)
        return settings, self._known.get(_key(settings), (plans,))[0]

    def tally(self, plans: Sequence[Plan], settings: Settings, compute: Compute) -> list[Accumulator]:
        if _key(settings) not in self._known:
            self._known[_key(settings)] = list(plans), tally_plans(plans, settings, compute)
        accumulators = [copy.copy(accumulator) for accumulator in self._known[_key(settings)][1]]
        for accumulator in accumulators:
            accumulator.settings = settings
        return accumulators


def _key(settings: Settings) -> tuple[Any, ...]:
    """The choices on which its tallies depend. A measure that costs an effort may apply any choice in its tally."""
    protocol = settings.protocol
    in_tallies = {
        choice
        for item in settings.measures
        for choice in item.choices
        if item.effort or choice not in protocol.after_tally
    }
    return tuple(
        (name, value)
        for name, value in protocol.choices().items()
        if name in {*protocol.always, *protocol.of_share, *in_tallies} or settings.task.references
    )
