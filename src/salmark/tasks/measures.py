"""The one list of measures, from which help, errors, tables and the manual are made."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from salmark.core.measure import Direction, Measure, Quantity
from salmark.errors import SalmarkError, unknown_choice
from salmark.regions import catalogue as masks
from salmark.regions.extras import catalogue as extras
from salmark.regions.pair import MaskPair
from salmark.tasks.fixations import catalogue as fixations

MEASURES: dict[str, dict[str, Measure]] = {
    "masks": {measure.name: measure for measure in (*masks.MEASURES, *extras.MEASURES)},
    "fixations": {measure.name: measure for measure in fixations.MEASURES},
}

SETS: dict[str, dict[str, tuple[str, ...]]] = {
    "masks": {
        "default": (
            *("mae", "rmse", "s_measure", "weighted_f", "auc", "area_bias"),
            *("adaptive_precision", "adaptive_recall", "adaptive_f", "mean_f", "max_f"),
            *("adaptive_e", "mean_e", "max_e"),
        ),
        **extras.SETS,
    },
    "fixations": fixations.SETS,
}

CURVES: dict[str, dict[str, Quantity]] = {"masks": masks.CURVES, "fixations": masks.CURVES | fixations.CURVES}

HEADLINE = {
    "masks": ("mae", "s_measure", "weighted_f", "max_f", "adaptive_f"),
    "fixations": ("auc", "shuffled_auc", "nss", "cc", "kl", "sim", "auc_judd", "info_gain", "rmse", "adaptive_f"),
}
HEADLINE_COUNT = 5
"""What a table shows unless measures are named: the first five that were computed, which fit 100 columns."""

_BUILT_IN = frozenset(name for table in (MEASURES, SETS) for entries in table.values() for name in entries)


def resolve_measures(truth: str, names: str | Iterable[str] | None) -> list[Measure]:
    """The measures for names and named sets, given as a list or joined by commas."""
    wanted = ["default"] if names is None else typed_names(names)
    if not wanted:
        raise SalmarkError("No measure is named. Name some, or leave the option out for the default set.")
    members = dict.fromkeys(member for name in wanted for member in SETS[truth].get(name, (name,)))
    return [_find(truth, name) for name in members]


def typed_names(names: str | Iterable[str]) -> list[str]:
    """Names as the registry spells them, from a list or from one text with commas."""
    parts = re.split(r"[,，\s]+", names) if isinstance(names, str) else names
    return [name.strip().lower().replace("-", "_") for name in parts if name.strip()]


def _find(truth: str, name: str) -> Measure:
    measures = MEASURES[truth]
    if name in measures:
        return measures[name]
    if of_region := MEASURES["masks"].get(name):
        return replace(of_region, requires=(*of_region.requires, "density"))
    if modes := [f"{mode}_{name}" for mode in masks.MODES if f"{mode}_{name}" in MEASURES["masks"]]:
        raise SalmarkError(f"The measure {name!r} needs a threshold. Choose from: {', '.join(modes)}.")
    for other, entries in MEASURES.items():
        if name in entries or name in SETS[other]:
            raise SalmarkError(f"The measure {name!r} needs {other} as the truth. Pass --{other}.")
    raise unknown_choice("measure", name, list({**SETS[truth], **measures, **MEASURES["masks"]}))


@dataclass(frozen=True)
class _UserMeasure:
    name: str
    function: Callable[[np.ndarray, np.ndarray], Any]

    def __call__(self, pair: MaskPair) -> float:
        try:
            value = float(self.function(pair.scaled, pair.mask.pixels))
        except Exception as error:
            raise SalmarkError(f"made the measure {self.name!r} fail: {error!r}. Mend that function.") from error
        if math.isinf(value):
            raise SalmarkError(f"made the measure {self.name!r} infinite. Return NaN where it has no value.")
        return value


def register_measure(
    name: str,
    function: Callable[[np.ndarray, np.ndarray], Any],
    *,
    direction: Direction = "higher",
    range: tuple[float, float] = (-math.inf, math.inf),
    source: str = "",
) -> None:
    """Add a measure of your own against masks, which then gets σ, tests and outputs like any other.

    Parameters
    ----------
    name
        Lower-case letters, digits and underscores. Registering it again replaces the function.
    function
        Takes the scaled map (float64 in 0..1) and the boolean mask, both read-only and of one shape.
        Returns a number, or NaN to leave the image out.
    direction
        Whether "higher", "lower" or nearer "zero" is better.
    """
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise SalmarkError(f"{name!r} cannot name a measure. Use lower-case letters, digits and underscores.")
    if name in _BUILT_IN or name in ("dataset", "model", "image", "clip", "group"):
        raise SalmarkError(f"The name {name!r} is taken. Choose another.")
    if direction not in ("higher", "lower", "zero"):
        raise unknown_choice("direction", direction, ("higher", "lower", "zero"))
    formula = (function.__doc__ or "").strip().partition("\n")[0]
    quantity = Quantity(_UserMeasure(name, function))
    MEASURES["masks"][name] = Measure(name, name, direction, range, formula, source, quantity=quantity)
