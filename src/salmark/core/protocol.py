"""Protocols: frozen records of every choice on which the field's evaluators disagree."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self, get_args, get_origin

from salmark.errors import SalmarkError, unknown_choice


@dataclass(frozen=True)
class Protocol:
    """The choices behind measures of a region. Each field is an option, and part of the signature."""

    truth: ClassVar[str]
    name: str = "standard"
    scaling: Literal["min-max", "max", "none"] = "min-max"
    adaptive_rule: Literal["capped", "strict"] = "capped"
    """Select p ≥ min(2·mean, 1), or p > 2·mean."""
    blank_map: Literal["nothing", "everything"] = "nothing"
    """What the adaptive threshold selects in a map of zeros."""
    averaging: Literal["per-image", "f-of-means", "pooled"] = "per-image"
    """Average each image's score, take F of mean precision and mean recall, or sum the counts first."""
    levels: Literal["exact", "truncated"] = "exact"
    """Truncated levels repeat the rounding of PySODMetrics, which now and then loses one."""
    e_divisor: Literal["n", "n-1"] = "n"
    empty_masks: Literal["undefined", "zero", "skip"] = "undefined"
    """Leave an empty mask out of the measures that need an object, score it 0 there, or leave it out of all."""
    beta_squared: float = 0.3
    resizing: Literal["bilinear", "bicubic", "nearest"] = "bilinear"
    """How a map of another size is brought to the truth's. The truth is never resized."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if get_origin(field.type) is Literal and value not in get_args(field.type):
                raise unknown_choice(field.name.replace("_", " "), value, get_args(field.type))
        if not 0 < self.beta_squared < math.inf:
            raise SalmarkError(f"β² is {self.beta_squared}, but must be above 0. Most papers use 0.3.")

    def choices(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)[1:]}

    def overridden(self, **choices: Any) -> Self:
        """A copy with other choices. None keeps a choice as it is."""
        given = {name: value for name, value in choices.items() if value is not None}
        for name in given:
            if name not in self.choices():
                raise unknown_choice(f"option for {self.truth}", name, list(self.choices()))
        changed = dataclasses.replace(self, **given) if given else self
        if changed == self:
            return self
        return dataclasses.replace(changed, name=f"{self.name.removesuffix('+changes')}+changes")

    @property
    def signature(self) -> str:
        spelled = (
            f"{name.replace('_', '-')}:{f'{value:g}' if isinstance(value, float) else str(value).lower()}"
            for name, value in self.choices().items()
        )
        return "|".join([f"truth:{self.truth}", f"protocol:{self.name}", *spelled])


@dataclass(frozen=True)
class MaskProtocol(Protocol):
    truth = "masks"
    mask_threshold: float | Literal["half-max"] = 128
    """The object is above this level of 255, or reaches half of the mask's maximum."""

    def __post_init__(self) -> None:
        super().__post_init__()
        level = self.mask_threshold
        if isinstance(level, str) and level.replace(".", "", 1).isdecimal():
            level = float(level)
            object.__setattr__(self, "mask_threshold", level)
        if level != "half-max" and (isinstance(level, str) or not (level == 0 or 1 <= level < 255)):
            raise SalmarkError(
                f"The mask threshold is {level}, but must be half-max or a level from 0 to 254. "
                "The midpoint is 128, whatever the masks' type, and 0 takes every pixel that is not black."
            )


@dataclass(frozen=True)
class FixationProtocol(Protocol):
    truth = "fixations"
    density: Literal["blurred", "given", "none"] = "none"
    sigma: float | None = None
    """Of the Gaussian that turns points into a density, in pixels."""
    border: Literal["mirrored", "cyclic"] = "mirrored"
    repeats: Literal["count", "merge"] = "count"
    """Whether two fixations on one pixel count twice."""
    shuffling: Literal["exact", "tenths"] = "exact"
    """Shuffled AUC over all other fixations, or over their distinct pixels with 11 thresholds."""
    nss_divisor: Literal["n", "n-1"] = "n"
    distributions: Literal["plain", "min-max"] = "plain"
    """Whether SIM and information gain take off a map's minimum before it is scaled to sum to 1."""
    epsilon: float = 2.2204e-16
    uniform_share: float = 1e-3
    """Mixed into map and baseline, so that information gain stays finite."""
    center_bandwidth: float = 0.05
    """The center bias' blur, as a share of each side."""
    drop_first: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, highest in (("sigma", 10_000), ("epsilon", 1), ("center_bandwidth", 1), ("uniform_share", 1)):
            value = getattr(self, name)
            if value is not None and not (0 < value < highest or (name, value) == ("uniform_share", 0)):
                raise SalmarkError(f"--{name.replace('_', '-')} is {value}, but must lie between 0 and {highest}.")


FIXATION_PROTOCOLS = {
    "standard": FixationProtocol(),
    "mit": FixationProtocol(
        "mit",
        resizing="bicubic",
        border="cyclic",
        repeats="merge",
        shuffling="tenths",
        nss_divisor="n-1",
        distributions="min-max",
        epsilon=2.0**-52,
        uniform_share=0.0,
    ),
}

MASK_PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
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
    )
}

PROTOCOLS: dict[str, Mapping[str, Protocol]] = {"masks": MASK_PROTOCOLS, "fixations": FIXATION_PROTOCOLS}


def resolve_protocol(truth: str, protocol: str | Protocol, choices: Mapping[str, Any]) -> Any:
    """The named or given protocol for "masks" or "fixations", with some choices overridden."""
    if isinstance(protocol, str):
        if protocol not in PROTOCOLS[truth]:
            raise unknown_choice(f"protocol for {truth}", protocol, list(PROTOCOLS[truth]))
        protocol = PROTOCOLS[truth][protocol]
    if protocol.truth != truth:
        raise SalmarkError(f"The protocol {protocol.name!r} is for {protocol.truth}, but the truth is {truth}.")
    return protocol.overridden(**choices)
