"""The options and protocols of alpha mattes."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypedDict

from salmark.core.options import Location, Option
from salmark.core.protocol import Protocol
from salmark.errors import SalmarkError, unknown_choice

ROLES = {"Files": ("mattes", "trimaps"), "Arrays": ("matte", "trimap")}
"""The options that give the truth."""
_REGIONS = ("unknown", "mixed", "whole")


class Files(TypedDict, total=False):
    mattes: Annotated[Location | None, Option("The true alpha mattes.", "DIR")]
    trimaps: Annotated[Location | None, Option("With --mattes, the trimaps whose unknown region is scored.", "DIR")]


class Arrays(TypedDict, total=False):
    matte: Annotated[Any, Option("The true alpha matte.")]
    trimap: Annotated[Any, Option("Its trimap, whose unknown region is scored.")]


class Guides(TypedDict, total=False):
    trimaps: Annotated[Any, Option("For mattes, the trimaps whose unknown region is scored.")]


class Choices(TypedDict, total=False):
    resizing: Annotated[Literal["bilinear", "bicubic", "nearest"] | None, Option("How a map is resized to its truth.")]
    mean_scale: Annotated[float | None, Option("Multiply the MSE and MAD of mattes, as by 1000.", "NUMBER")]
    gradient: Annotated[
        Literal["min-max", "unscaled", "p3m"] | None,
        Option("Grad of mattes: the usual filter after min-max scaling or without it, or P3M's filter."),
    ]


@dataclass(frozen=True)
class MatteProtocol(Protocol):
    options = Choices
    always = ("region", "resizing")

    region: str = "unknown"
    """With "mixed", trimaps apply to the errors of single pixels, but not to Grad and Conn."""
    mean_scale: float = 1
    sum_divisor: float = 1000
    gradient: str = "min-max"
    grad_divisor: float = 1000
    sixth_cut: int = 154
    """The lowest level of 255 that passes Conn's threshold of 0.6. Rounding makes it 154 in most programs."""
    resizing: str = "bilinear"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.region not in _REGIONS:
            raise unknown_choice("region", self.region, _REGIONS)
        if not 0 < self.mean_scale < math.inf:
            raise SalmarkError(f"--mean-scale is {self.mean_scale}, but must be above 0. Many papers use 1000.")


PROTOCOLS = (
    MatteProtocol(),
    MatteProtocol("p3m", region="mixed", gradient="p3m", grad_divisor=10),
    MatteProtocol("rvm", region="whole", mean_scale=1000, sixth_cut=153),
)
