"""The options and protocols of masks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, TypedDict

from salmark.core.options import Location, Option
from salmark.errors import SalmarkError
from salmark.regions.protocol import RegionChoices, RegionProtocol

ROLES = {"Files": ("masks",), "Arrays": ("mask",)}
"""The options that give the truth."""


Values = int | str | Sequence[int]


class Labels(TypedDict, total=False):
    object_labels: Annotated[
        Values | None, Option("The masks' values that are the object; all is all but 0.", "1,3|all")
    ]
    void: Annotated[Values | None, Option("The masks' values that are not scored.", "255")]


class Files(Labels, total=False):
    masks: Annotated[Location | None, Option("The object masks.", "DIR")]


class Arrays(Labels, total=False):
    mask: Annotated[Any, Option("The object mask.")]


class Choices(RegionChoices, total=False):
    mask_threshold: Annotated[float | str | None, Option("The object is above this level of 255.", "LEVEL|half-max")]


@dataclass(frozen=True)
class MaskProtocol(RegionProtocol):
    options = Choices
    always = ("resizing", "empty_masks", "mask_threshold")

    mask_threshold: float | str = 128

    def __post_init__(self) -> None:
        super().__post_init__()
        level = self.mask_threshold
        if isinstance(level, str) and level.replace(".", "", 1).isdecimal():
            level = float(level)
            object.__setattr__(self, "mask_threshold", level)
        if level != "half-max" and (isinstance(level, str) or not (level == 0 or 1 <= level < 255)):
            raise SalmarkError(
                f"--mask-threshold is {level}, but must be half-max or a level from 0 to 254. "
                "The midpoint is 128, whatever the masks' type, and 0 takes every pixel that is not black."
            )


PROTOCOLS = (
    MaskProtocol(),
    MaskProtocol("pysodmetrics", blank_map="everything", levels="truncated", e_divisor="n-1", empty_masks="zero"),
    MaskProtocol("basnet", scaling="max", averaging="f-of-means", empty_masks="zero"),
    MaskProtocol(
        "achanta",
        scaling="none",
        mask_threshold="half-max",
        adaptive_rule="strict",
        averaging="f-of-means",
        empty_masks="skip",
    ),
    MaskProtocol(
        "pranet",
        blank_map="mixed",
        e_divisor="n-1",
        empty_masks="zero",
        beta_squared=1.0,
        resizing="bicubic",
        specificity="needs-hit",
    ),
)
