"""The same files under many protocols."""

import copy
from collections.abc import Iterable, Mapping
from typing import Any

from salmark.core.accumulator import Accumulator
from salmark.core.options import Options
from salmark.core.plan import Plan
from salmark.core.protocol import Protocol
from salmark.core.settings import Settings
from salmark.io.layout import ByDataset
from salmark.parallel.workers import Compute
from salmark.runs.breakdown import keys_in
from salmark.runs.engine import evaluate_plans
from salmark.runs.planning import plan_run
from salmark.runs.run import Run
from salmark.runs.tallying import tally_each


class Rescorer:
    def __init__(self, models: Mapping[str, ByDataset], options: Options, compute: Compute) -> None:
        self.models, self.options, self.compute = models, options, compute
        self._settings: dict[Protocol, tuple[Settings, list[str]]] = {}
        self._plans: dict[Any, list[Plan]] = {}
        self._tallies: dict[Any, list[Accumulator]] = {}

    def tally(self, protocols: Iterable[Protocol]) -> None:
        """The files are read once for all of these, and not at all if earlier tallies serve."""
        new: dict[Any, Settings] = {}
        for protocol in protocols:
            if protocol in self._settings:
                continue
            # One look for mistakes is enough.
            as_given, notes = self.options["as_given"] or bool(self._settings), list[str]()
            settings, plans = plan_run(self.models, {**self.options, "protocol": protocol, "as_given": as_given}, notes)
            self._settings[protocol] = settings, notes
            if _key(settings) not in self._plans:
                self._plans[_key(settings)], new[_key(settings)] = plans, settings
        found = iter(tally_each([(plan, new[key]) for key in new for plan in self._plans[key]], self.compute))
        self._tallies |= {key: [next(found) for _ in self._plans[key]] for key in new}

    def run(self, protocol: Protocol) -> Run:
        self.tally([protocol])
        (settings, notes), options = self._settings[protocol], self.options
        accumulators = [copy.copy(accumulator) for accumulator in self._tallies[_key(settings)]]
        for accumulator in accumulators:
            accumulator.settings = settings
        plans, by = self._plans[_key(settings)], keys_in(options["by"])
        return evaluate_plans(
            plans, settings, self.compute, list(self.models), notes, by, options["encoding"], accumulators
        )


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
