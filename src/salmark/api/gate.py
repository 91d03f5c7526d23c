"""Is a model no worse than another?"""

import math
from dataclasses import replace
from typing import Any, Unpack

from salmark.api.layouts import chosen_names
from salmark.api.options import GateOptions, Targets
from salmark.api.public import public
from salmark.api.results import Results, Shown
from salmark.api.saved_runs import merge
from salmark.core.options import Location
from salmark.errors import SalmarkError
from salmark.report.gate import GateDocument
from salmark.runs.run import Layout
from salmark.tasks.choosing import numbers_by_measure


class Gate(Shown):
    """True if the model is shown to be no worse within every margin."""

    _document: GateDocument

    @property
    def passed(self) -> bool:
        """Whether every test shows it."""
        return self._document.passed

    @property
    def tests(self) -> list[dict[str, Any]]:
        """For each data set and measure: margin, loss, loss_at_most, p, n and shown."""
        return self._document.records()

    def __bool__(self) -> bool:
        return self.passed


@public
def gate(*runs: Results | Location, model: str, against: str, margin: Targets, **options: Unpack[GateOptions]) -> Gate:
    """Test, on every data set, that a model loses less than a margin against another.

    Parameters
    ----------
    *runs
        Results or saved runs, which are merged.
    model, against
        The new model and the old.
    margin
        By measure, the largest loss that does not matter. Choose it before you see the scores.
    """
    if model == against:
        raise SalmarkError(
            f"The new model and the old are both {model}. Evaluate each under its own name, as in new=folder."
        )
    whole = merge(*runs)._document.whole
    chosen_names([model, against], "model", whole.models)
    if not 0 < options["alpha"] < 0.5:
        raise SalmarkError(f"--alpha is {options['alpha']}, but must lie between 0 and 0.5.")
    texts = numbers_by_measure(margin, "--margin")
    margins = {
        name: _margin(name, texts[name])
        for name in chosen_names(texts, "stored measure", [item.name for item in whole.measures])
    }
    known = [item.name for item in whole.wholes]
    datasets = chosen_names(options["datasets"] or known, "data set", known)
    run = replace(whole, layout=Layout([model, against], datasets)).as_laid_out()
    for dataset in run.wholes:
        for name in margins:
            if lacking := {model, against} - set(dataset.having(name)):
                raise SalmarkError(
                    f"{min(lacking)} has no {name} on {dataset.name}. Evaluate it, or choose with --datasets."
                )
    return Gate(GateDocument(run, model, against, margins, options["alpha"]))


def _margin(name: str, text: str) -> float:
    try:
        if 0 <= float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise SalmarkError(
        f"The margin of {name} is {text!r}. Give the largest loss that does not matter, as a number of 0 or more."
    )
