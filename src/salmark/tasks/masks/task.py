"""The record of masks as the truth."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from salmark.core.accumulator import Accumulator
from salmark.core.dataset import Dataset
from salmark.core.measure import Measure
from salmark.core.options import Options
from salmark.core.pixel_truths import PixelTruths
from salmark.core.resizing import resized
from salmark.core.task import PixelTask
from salmark.errors import SalmarkError
from salmark.io.layout import Inputs
from salmark.io.sources import list_images
from salmark.regions import notes
from salmark.regions.catalogue import CURVES
from salmark.regions.confusion import selected_pixels
from salmark.regions.extras.catalogue import KINDS_OF_ERROR, SURFACES
from salmark.regions.mask import Mask
from salmark.regions.registry import MEASURES
from salmark.tasks.masks.options import PROTOCOLS, MaskProtocol
from salmark.tasks.masks.reading import MaskReader, Region

# After the default, the leading columns that BiRefNet's evaluator prints for three tasks, and PraNet's for polyps.
_SETS = {
    "default": (
        *("mae", "rmse", "s_measure", "weighted_f", "auc", "area_bias"),
        *("adaptive_precision", "adaptive_recall", "adaptive_f", "mean_f", "max_f"),
        *("adaptive_e", "mean_e", "max_e"),
    ),
    "sod": ("s_measure", "max_f", "mean_e", "mae", "max_e", "mean_f", "weighted_f"),
    "cod": ("s_measure", "weighted_f", "mean_f", "mean_e", "max_e", "mae"),
    "dis": ("max_f", "weighted_f", "mae", "s_measure", "mean_e", "hce"),
    "polyp": ("mean_dice", "mean_iou", "weighted_f", "s_measure", "mean_e", "mae", "max_e"),
    "distances": ("hd", "hd95", "assd", "surface_dice"),
    "targets": ("pooled_iou", "binary_iou", "target_pd", "target_fa"),
    "errors": KINDS_OF_ERROR,
}
_SCALING = {"min-max": "min-max scaled", "max": "divided by its maximum", "none": "used unscaled"}
_AVERAGING = {
    "per-image": "Scores were computed per image and averaged",
    "f-of-means": "F was computed from mean precision and mean recall",
    "pooled": "Thresholded measures were computed from pixel counts summed over the images",
}


class MaskTask(PixelTask):
    name, truth = "masks", "object masks"
    notation = (
        "p is the scaled map, g the mask and N the number of pixels. TP, FP, FN and TN count the thresholded "
        "map against the mask, and P and R are precision and recall."
    )
    protocols, measures, sets, curves = {item.name: item for item in PROTOCOLS}, MEASURES, _SETS, CURVES
    headline = ("mae", "s_measure", "weighted_f", "max_f", "adaptive_f")
    leads = ("s_measure", "weighted_f", "max_f", "mae")

    def open(
        self, inputs: Sequence[Inputs], protocol: MaskProtocol, options: Options, notes: list[str]
    ) -> tuple[list[PixelTruths], MaskProtocol, list[str]]:
        reader = self.truth_reader(protocol, options)
        return (
            [
                PixelTruths(self, list_images(item.truth["masks"], "mask", reader).decoded(options["encoding"]))
                for item in inputs
            ],
            protocol,
            [],
        )

    def of_arrays(
        self, options: Options, shape: tuple[int, int], photo: np.ndarray | None, protocol: MaskProtocol
    ) -> tuple[Mask, MaskProtocol, list[str]]:
        pixels = self.truth_reader(protocol, options).read_alone(options["mask"], "The mask")
        return self.truth_of(pixels, photo), protocol, []

    def truth_reader(self, protocol: MaskProtocol, options: Options) -> MaskReader:
        labels, is_stated = options["object_labels"], options["mask_threshold"] is not None
        if labels is not None and is_stated:
            raise SalmarkError("--object-labels and --mask-threshold both say what the object is. Leave one out.")
        labels = (
            labels
            if labels is None
            else ()
            if isinstance(labels, str) and labels == "all"
            else _values(labels, "--object-labels")
        )
        void = () if options["void"] is None else _values(options["void"], "--void")
        if both := set(labels or ()) & set(void):
            raise SalmarkError(f"{min(both)} is in --object-labels and in --void. Leave it out of one.")
        return MaskReader(protocol.mask_threshold, is_stated, labels, void)

    def truth_of(self, pixels: Region, photo: np.ndarray | None) -> Mask:
        return Mask(
            pixels.pixels, None if photo is None else resized(photo, pixels.pixels.shape, "bilinear"), pixels.void
        )

    def on_region(self, measure: Measure) -> Measure:
        return measure

    def implied(self, protocol: MaskProtocol, shares: np.ndarray) -> list[Measure]:
        return [MEASURES["false_alarm"]] if protocol.empty_masks == "undefined" and (shares == 0).any() else []

    def notes(self, accumulator: Accumulator, dataset: Dataset, images: Sequence[str]) -> Iterator[str]:
        yield from notes.on_empty_masks(accumulator, dataset, images)
        yield from notes.on_thresholds(accumulator, selected_pixels)
        yield from notes.on_distances(accumulator, SURFACES, images)

    def methods(self, protocol: MaskProtocol) -> Iterator[str]:
        yield f"A map of another size was resized to its truth ({protocol.resizing})."
        yield f"Each map was {_SCALING[protocol.scaling]}."
        yield f"{_AVERAGING[protocol.averaging]}, and the F-measure has β² = {protocol.beta_squared:g}."


TASK = MaskTask()


def _values(typed: Any, option: str) -> tuple[int, ...]:
    """From a number, a list, or text such as 1,3,5-7."""
    parts = re.split(r"[,，\s]+", typed.strip()) if isinstance(typed, str) else np.ravel(typed).tolist()
    spans = [re.fullmatch(r"(-?\d+)(?:-(\d{1,5}))?", str(part)) for part in parts]
    values = [value for span in spans if span for value in range(int(span[1]), int(span[2] or span[1]) + 1)[:65536]]
    if not (values and all(spans)):
        raise SalmarkError(f"{option} is {typed!r}. Give whole numbers, such as 1,3 or 1-20.")
    return tuple(values)
