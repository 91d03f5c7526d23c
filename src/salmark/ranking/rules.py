"""The seven criteria, and the cut-offs and weights by which they give points."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from salmark.core.options import comma_parts
from salmark.errors import SalmarkError, unknown_choice
from salmark.regions.protocol import BOUNDARY_TOLERANCE

CRITERIA = {
    "biology": "rests on a theory of biological vision",
    "autonomy": "needs no training samples and no tuned parameters",
    "attention": "attends to the largest salient region first",
    "coverage": "covers the whole object evenly",
    "shape": "keeps the object's shape",
    "robustness": "resists geometric attack and noise",
    "speed": "runs in real time and at full resolution",
}
GROUNDS = {
    "biology": "its basis in biological vision",
    "autonomy": "less need of training or tuning",
    "attention": "the ranks of recall, precision, AUC and σ",
    "coverage": "the ranks of F and σ",
    "shape": "the shape of its maps",
    "robustness": "its resistance to attacks",
    "speed": "its time and resolution",
}
"""What each criterion's points really come from. The paper's titles claim more than the scores show."""
DEVIATIONS = {"rmse": "the RMSE against the truth", "spread": "the standard deviation of F over the images"}

Weights = str | Sequence[float] | Mapping[str, float]


@dataclass(frozen=True)
class Rules:
    """Each field is an option, and part of the signature."""

    deviation: str = "rmse"
    weights: tuple[float, ...] = (1.0,) * len(CRITERIA)
    good_shape: float = 0.5
    rough_shape: float = 0.25
    boundary_tolerance: float = BOUNDARY_TOLERANCE
    retention: float = 0.9
    consistency: float | None = 0.75
    """None in a run of format 1, whose attacks were judged by retention alone."""
    real_time_ms: float = 40.0
    sample: int = 50
    """At most this many images are attacked."""

    def __post_init__(self) -> None:
        _weights(self.weights)
        if self.deviation not in DEVIATIONS:
            raise unknown_choice("reading of σ", self.deviation, DEVIATIONS)
        for name in ("good_shape", "rough_shape", "retention"):
            if not 0 <= getattr(self, name) <= 1:
                raise SalmarkError(f"--{_spelled(name)} is {getattr(self, name)}, but must be a share from 0 to 1.")
        if self.consistency is not None and not -1 <= self.consistency <= 1:
            raise SalmarkError(f"--consistency is {self.consistency}, but must be a correlation from -1 to 1.")
        if self.rough_shape > self.good_shape:
            raise SalmarkError(f"--rough-shape is {self.rough_shape}, above --good-shape. Lower it.")
        if not 0 < self.real_time_ms < math.inf:
            raise SalmarkError(f"--real-time-ms is {self.real_time_ms}, but must be above 0. 40 is 25 images a second.")
        if not isinstance(self.sample, int) or self.sample < 0:
            raise SalmarkError(f"--sample is {self.sample}, but must be a number of images, or 0 for no attacks.")

    @classmethod
    def given(cls, *, weights: Weights | None = None, **options: Any) -> "Rules":
        """None leaves an option at its default."""
        options["weights"] = None if weights is None else _weights(weights)
        return cls(**{name: value for name, value in options.items() if value is not None})

    @property
    def is_weighted(self) -> bool:
        return set(self.weights) != {1}

    def signature(self, names: Sequence[str] = ()) -> str:
        """Of the named fields, or else of all."""
        values = {name: getattr(self, name) for name in names or [field.name for field in fields(self)]}
        return "|".join(f"{_spelled(name)}:{_short(value)}" for name, value in values.items() if value is not None)


def _spelled(name: str) -> str:
    return name.replace("_", "-")


def _short(value: Any) -> str:
    if isinstance(value, tuple):
        return ",".join(map(_short, value))
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def _weights(given: Any) -> tuple[float, ...]:
    advice = "Give seven numbers of 0 or more, as in 1,1,2,2,1,1,0, or name some, as in shape=2,speed=0."
    items = given
    if isinstance(given, str):
        items = comma_parts(given)
        if "=" in given:
            items = {name.strip(): value for name, _, value in (item.partition("=") for item in items)}
    if isinstance(items, Mapping):
        for name in items:
            if name not in CRITERIA:
                raise unknown_choice("criterion", name, CRITERIA)
        items = [items.get(name, 1) for name in CRITERIA]
    try:
        weights = tuple(map(float, items))
    except (TypeError, ValueError):
        weights = ()
    if len(weights) != len(CRITERIA) or not all(0 <= weight < math.inf for weight in weights) or not any(weights):
        raise SalmarkError(f"The weights are {given!r}. {advice}")
    return weights
