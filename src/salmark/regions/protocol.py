"""The choices behind measures of a region."""

import math
from dataclasses import dataclass
from types import MappingProxyType
from typing import Annotated, Literal, TypedDict

from salmark.core.options import Option
from salmark.core.protocol import Protocol
from salmark.errors import SalmarkError

BOUNDARY_TOLERANCE = 0.008


class RegionChoices(TypedDict, total=False):
    scaling: Annotated[Literal["min-max", "max", "none"] | None, Option("How a map is scaled to 0..1.")]
    adaptive_rule: Annotated[Literal["capped", "strict"] | None, Option("Select p ≥ min(2·mean, 1), or p > 2·mean.")]
    blank_map: Annotated[
        Literal["nothing", "everything", "mixed"] | None,
        Option("What the adaptive threshold selects in a blank map; mixed is everything, but nothing for E."),
    ]
    averaging: Annotated[
        Literal["per-image", "f-of-means", "pooled"] | None, Option("How images make a data set's F, IoU and so on.")
    ]
    levels: Annotated[
        Literal["exact", "truncated"] | None,
        Option("The curves' 256 levels; truncated repeats PySODMetrics' rounding."),
    ]
    e_divisor: Annotated[Literal["n", "n-1"] | None, Option("The E-measure's divisor.")]
    empty_masks: Annotated[
        Literal["undefined", "zero", "skip"] | None, Option("How an image without an object counts.")
    ]
    beta_squared: Annotated[float | None, Option("F's β².", "NUMBER")]
    resizing: Annotated[Literal["bilinear", "bicubic", "nearest"] | None, Option("How a map is resized to its truth.")]
    specificity: Annotated[
        Literal["plain", "needs-hit"] | None, Option("With needs-hit, specificity is 0 without a true positive.")
    ]
    hd_percentile: Annotated[
        Literal["pooled", "larger"] | None, Option("HD95 of both directions pooled, or the larger of the two.")
    ]
    surface_tolerance: Annotated[float | None, Option("How far apart contours may be in surface Dice.", "PIXELS")]


@dataclass(frozen=True)
class RegionProtocol(Protocol):
    options = RegionChoices
    after_tally = ("averaging", "e_divisor", "beta_squared")
    in_use = MappingProxyType({"beta_squared": (0.3, 0.09, 1.0), "mask_threshold": (128, 127, 0, "half-max")})

    scaling: str = "min-max"
    adaptive_rule: str = "capped"
    blank_map: str = "nothing"
    averaging: str = "per-image"
    levels: str = "exact"
    e_divisor: str = "n"
    empty_masks: str = "undefined"
    beta_squared: float = 0.3
    resizing: str = "bilinear"
    specificity: str = "plain"
    hd_percentile: str = "pooled"
    surface_tolerance: float = 2.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.beta_squared < math.inf:
            raise SalmarkError(f"--beta-squared is {self.beta_squared}, but must be above 0. Most papers use 0.3.")
        if not 0 <= self.surface_tolerance < math.inf:
            raise SalmarkError(f"--surface-tolerance is {self.surface_tolerance}, but must be 0 or more pixels.")

    @property
    def skips_empty(self) -> bool:
        return self.empty_masks == "skip"

    @property
    def scores_empty(self) -> bool:
        return self.empty_masks == "zero"
