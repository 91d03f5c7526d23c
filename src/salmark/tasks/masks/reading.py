"""What the values of object masks mean: grey levels to cut at a threshold, or labels, some of which may be void."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from salmark.arrays import full_scale
from salmark.errors import FileError, SalmarkError, counted
from salmark.io import channels
from salmark.io.channels import LARGEST_CLASS, VOID
from salmark.io.pictures import Picture
from salmark.io.readings import Reader, Reading, Survey
from salmark.tasks.masks.forms import (
    MIDPOINT,
    MaskFacts,
    coloured_object,
    flattened,
    form_of,
    of_palette,
    on_a_known_scale,
    refuse_photo,
)

_BRIGHT = ("binary", "grey", "matte", "smooth")
_SMALL, _LABELLED = ("labels", "voided"), ("labels", "voided", "faint")
_ALL = "--object-labels all"
_TWO_VALUES = "two values, of which the higher is the object"


class Region(NamedTuple):
    pixels: np.ndarray
    void: np.ndarray | None = None


@dataclass(frozen=True)
class MaskReader(Reader):
    threshold: float | str = MIDPOINT
    is_stated: bool = False
    """Whether the user gave the threshold."""
    labels: tuple[int, ...] | None = None
    """The object's values, as the user states them. Empty for all but 0."""
    void: tuple[int, ...] = ()
    remedy = "--object-labels or --mask-threshold"
    fallback = "grey"

    def look(self, picture: Picture, origin: object) -> tuple[Region, MaskFacts]:
        pixels, palette, _ = picture
        is_palette = palette is not None and channels.are_labels(pixels, palette)
        if is_palette:
            refuse_photo(pixels, origin)
        plane = pixels if is_palette else self._plane(pixels if palette is None else palette[pixels], origin)
        values = self.void or (VOID,) * (is_palette and self.labels is not None and VOID not in self.labels)
        void = found if values and (found := np.isin(plane, values)).any() else None
        if void is not None:
            plane = np.where(void, plane.dtype.type(0), plane)
        if self.labels is not None:
            plane = self._selected(plane, origin)
            return Region(plane, void), MaskFacts("one" if plane.any() else "blank", has_void=void is not None)
        plane = on_a_known_scale(plane, origin)
        facts = of_palette(plane) if is_palette else form_of(plane)
        return Region(plane, void), facts._replace(has_void=void is not None)

    def decide(self, survey: Survey, origin: object) -> Reading:
        is_blank = survey.where(form="blank").size == survey.size > 2
        if is_blank and (self.labels or survey.where(has_void=True)):
            raise SalmarkError(f"No mask in {origin} has an object under --object-labels and --void. Check them.")
        if self.labels is not None:
            text = f"labels; the object is {_spelled(self.labels) or 'all but 0'}, as stated"
            return Reading("labels", text + self._on_void(survey, "labels"), "labels")
        for cause in self._doubts(survey):
            raise SalmarkError(f"{origin} {cause}")
        bright, small = survey.where(form=_BRIGHT), survey.where(form=_SMALL, is_palette=False)
        if not bright and not (
            self.is_stated
            and (self._is_literal or survey.where(form=("faint", "faint and soft", "instances", "strays")))
        ):
            text = "labels, of which all but 0 are the object" if survey.where(form=_LABELLED) else _TWO_VALUES
            return Reading("labels", text + self._on_void(survey, "labels"), "labels")
        rule = "literal" if small and not bright else "grey"
        return Reading("grey", self._described(survey) + self._on_void(survey, rule), rule)

    def treatment(self, facts: MaskFacts, rule: str) -> float | str:
        if facts.form in ("voided", "void alone") and (rule == "labels" or facts.is_palette):
            return "voided"
        is_whole = (
            facts.form in ("blank", "binary")
            or facts.is_palette
            or (facts.form == "one" and not (rule == "literal" and self.threshold))
        )
        return 0 if is_whole or rule == "labels" else self.threshold

    def convert(self, pixels: Region, treatment: float | str) -> Region:
        plane, void = pixels
        if treatment == "voided":
            unlabelled = plane == VOID
            return Region((plane > 0) & ~unlabelled, unlabelled if void is None else unlabelled | void)
        if plane.dtype == bool:
            return pixels
        if isinstance(treatment, str):
            return Region((plane >= plane.max() / 2) & (plane > 0), void)
        level = treatment * full_scale(plane) / 255
        return Region(plane > (level if plane.dtype.kind == "f" else int(level)), void)

    def inverted(self, pixels: Region) -> Region:
        return Region(~pixels.pixels if pixels.void is None else ~(pixels.pixels | pixels.void), pixels.void)

    @property
    def _is_literal(self) -> bool:
        """Whether the user's threshold is low enough to be meant for labels."""
        return self.is_stated and not isinstance(self.threshold, str) and self.threshold < LARGEST_CLASS

    def _plane(self, pixels: np.ndarray, origin: object) -> np.ndarray:
        if pixels.dtype == bool and pixels.ndim == 2:
            return pixels
        colours, alpha = channels.split_alpha(channels.in_standard_type(pixels))
        grey = channels.as_grey(colours)
        if alpha is not None and channels.has_shape(alpha):
            return flattened(grey, alpha)
        return coloured_object(colours, origin) if grey is None else grey

    def _selected(self, plane: np.ndarray, origin: object) -> np.ndarray:
        if not self.labels:
            return plane != 0
        if plane.dtype == bool:
            # One bit or colours tell no labels apart.
            return plane
        if not channels.is_whole(plane):
            raise FileError(origin, "holds fractions, which are no labels. Leave --object-labels out.")
        return np.isin(plane, self.labels)

    def _doubts(self, survey: Survey) -> Iterator[str]:
        if files := survey.where(form="negative"):
            yield (
                f"has negative labels ({files}). Name those that are not scored, as in --void -1, "
                "or the object's, as in --object-labels 1."
            )
        if self.is_stated:
            return
        bright = survey.where(form=_BRIGHT)
        if 2 * (files := survey.where(form="smooth")).size > survey.size:
            yield (
                f"looks like smooth saliency maps or fixation densities, not object masks ({files}). Check that maps "
                "and masks are not swapped, pass densities with --densities, or go ahead with --mask-threshold 128."
            )
        if files := survey.where(form="instances"):
            yield f"looks like instance labels that run past 128 ({files}). Pass {_ALL} or --mask-threshold 128."
        if files := survey.where(form="strays"):
            yield f"has 255 beside small values ({files}). Pass --void 255, or --object-labels 255 to ignore them."
        if bright and (files := survey.where(form="voided", is_palette=False)):
            yield (
                f"has small labels beside 255 in some masks ({files}), but not in others ({bright}). "
                f"Pass --void 255 if 255 is not scored, or {_ALL} if it is the object too."
            )
        if bright and (files := survey.where(form="labels", is_palette=False)):
            # As labels, soft edges and JPEG's ringing would join the object.
            remedy = f"Pass {_ALL}, or" if survey.where(form="binary") == bright else "Save them in one way, or pass"
            yield (
                f"mixes small labels ({files}) with masks that reach white ({bright}). "
                f"{remedy} --mask-threshold 128 if the small values are background."
            )
        if (
            not bright
            and 2 * (files := survey.where(form=_LABELLED, has_black=False)).size > survey.where(form=_LABELLED).size
        ):
            yield f"has labels but no 0 ({files}), so its background is unknown. Pass --object-labels."
        if not bright and (files := survey.where(form="faint and soft")):
            yield f"is faint and has soft edges ({files}). Pass --mask-threshold half-max, or {_ALL}."
        if not survey.where(form=("one", *_SMALL)) and (files := survey.where(form="void alone")):
            yield f"has only 0 and the void index 255 ({files}). If 255 is the object, pass --object-labels 255."

    def _on_void(self, survey: Survey, rule: str) -> str:
        files = survey.group(facts for facts in survey if facts.has_void or self.treatment(facts, rule) == "voided")
        return f"; {_spelled(self.void or (VOID,))} is void, in {counted(files.size, 'mask')}" if files else ""

    def _described(self, survey: Survey) -> str:
        if survey.where(form=("blank", "one", "binary")).size == survey.size:
            return _TWO_VALUES
        text = (
            "grey levels, cut at half of each mask's maximum"
            if isinstance(self.threshold, str)
            else f"grey levels; the object is above {self.threshold:g} of 255"
        )
        most = max(facts.grey_percent for facts in survey)
        if grey := survey.where(form=("grey", "matte", "smooth", "instances")):
            text += f"; grey pixels in {counted(grey.size, 'mask')}, up to {most}% of one"
        if self.threshold == MIDPOINT and (
            faint := survey.where(form=("faint", "faint and soft", "labels"), is_palette=False)
        ):
            text += f"; too faint to have an object: {faint}"
        return text + "; these look like alpha mattes, which --mattes scores uncut" * (
            3 * survey.where(form="matte").size > survey.size
        )


def _spelled(values: tuple[int, ...]) -> str:
    return ", ".join(map(str, values))
