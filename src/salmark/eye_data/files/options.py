"""What a user may have to say about a fixation file."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real

from salmark.errors import SalmarkError, unknown_choice
from salmark.eye_data.files.conditions import Condition

ROLES = ("image", "x", "y", "observer", "order", "duration", "trial", "clip", "frame")
PLACEMENTS = ("centre", "fit", "stretch")
ORIGINS = ("top-left", "bottom-left", "centre")

Rectangle = tuple[float, float, float, float]


@dataclass(frozen=True)
class FixationOptions:
    columns: Mapping[str, str] = field(default_factory=dict)
    """Column name by role."""
    one_based: bool = False
    """Whether a table calls the first pixel 1."""
    drop_first: bool = False
    """Whether to drop each observer's first fixation on each image."""
    screen: tuple[int, int] | None = None
    """Width and height, if the coordinates are the screen's."""
    placement: str | Rectangle = "centre"
    """How each image was shown: centre (at its own size), fit, stretch, or in the rectangle x, y, w, h."""
    origin: str | None = None
    """Where x and y are 0, if not where the format has it."""
    swap_xy: bool = False
    encoding: str | None = None
    where: Sequence[Condition] = ()
    groups: Sequence[str] = ()
    """The columns by whose values the fixations are also scored apart."""
    keep_samples: bool = False
    """Whether every row counts, although the rows are samples of gaze."""
    as_scanpaths: bool = False
    """Whether each viewing is numbered, and keeps a first fixation that was forced."""
    trial_keys: Sequence[str] = ()
    """Further keys of a column that tells viewings apart. They win over the usual ones."""

    def __post_init__(self) -> None:
        for role in self.columns:
            if role not in ROLES:
                raise unknown_choice("role in --columns", role, ROLES)
        if self.origin not in (None, *ORIGINS):
            raise unknown_choice("--origin", self.origin, ORIGINS)
        if self.screen is not None and not (_are_numbers(self.screen, 2) and min(self.screen) > 0):
            raise SalmarkError(f"--screen is {self.screen}. Give a width and a height, such as 1920x1080.")
        if not isinstance(self.placement, str):
            if not (_are_numbers(self.placement, 4) and min(self.placement[2:]) > 0):
                raise SalmarkError(f"--placement is {self.placement}. Give x,y,w,h, such as 560,240,800,600.")
        elif self.placement not in PLACEMENTS:
            raise unknown_choice("--placement", self.placement, (*PLACEMENTS, "x,y,w,h"))

    def rectangle(self, width: int, height: int) -> Rectangle | None:
        """Where an image of this size lay on the screen, or None if the coordinates are the image's own."""
        if not isinstance(self.placement, str):
            return self.placement
        if self.screen is None:
            return None
        screen_width, screen_height = self.screen
        shown: tuple[float, float] = (width, height)
        if self.placement == "stretch":
            shown = self.screen
        elif self.placement == "fit":
            shown = (
                min(screen_width, width * screen_height / height),
                min(screen_height, height * screen_width / width),
            )
        return (screen_width - shown[0]) / 2, (screen_height - shown[1]) / 2, *shown

    @property
    def maps_from_screen(self) -> bool:
        return self.screen is not None or self.placement != "centre"


def _are_numbers(values: object, count: int) -> bool:
    return (
        isinstance(values, Sequence)
        and len(values) == count
        and all(isinstance(value, Real) and math.isfinite(value) for value in values)
    )
