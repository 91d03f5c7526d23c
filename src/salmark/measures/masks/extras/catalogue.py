"""The registry's entries for the measures that are computed on request, and the named sets."""

import importlib
from dataclasses import dataclass
from typing import Any

from salmark.errors import SalmarkError
from salmark.measures.masks.catalogue import MODES
from salmark.measures.masks.confusion import Thresholded, iou
from salmark.measures.masks.pair import MaskPair
from salmark.measures.masks.tally import CURVE
from salmark.measures.measure import Measure, Quantity

BOUNDARY_TOLERANCE = 0.008


@dataclass(frozen=True)
class _Deferred:
    """An observer in a module of this package, which is imported only when the observer first runs."""

    module: str
    function: str
    arguments: tuple[Any, ...] = ()

    def __call__(self, pair: MaskPair) -> Any:
        module = importlib.import_module(f"{__package__}.{self.module}")
        return getattr(module, self.function)(pair, *self.arguments)


def boundary_f(tolerance: float = BOUNDARY_TOLERANCE) -> Measure:
    """The measure `boundary_f`, in which contours match within `tolerance` times the image's diagonal."""
    if not 0 <= tolerance <= 1:
        raise SalmarkError(
            f"The boundary tolerance is {tolerance}, but must be a share of the image's diagonal, from 0 to 1. "
            f"The usual one is {BOUNDARY_TOLERANCE}."
        )
    return Measure(
        "boundary_f",
        "bound F",
        "higher",
        (0, 1),
        "F1 of the adaptive region's contour against the mask's, where pixels match within "
        f"{100 * tolerance:g}% of the diagonal, rounded up",
        "Perazzi, Pont-Tuset, McWilliams, Van Gool, Gross and Sorkine-Hornung (2016), A benchmark dataset and "
        "evaluation methodology for video object segmentation, CVPR",
        "A contour just out of reach counts as little as one far away, and inside and outside are not told apart.",
        Quantity(_Deferred("boundaries", "boundary_f", (tolerance,)), needs=("object", "background")),
        effort=0.5,
    )


def _boundary_iou(name: str, mode: str) -> Measure:
    prefix, _, reading = MODES[mode]
    derive = Thresholded(iou)
    return Measure(
        name,
        f"{prefix} BIoU",
        "higher",
        (0, 1),
        f"IoU of the rims of map and mask, each the image less its erosion by 2% of the diagonal, {reading}",
        "Cheng, Girshick, Dollár, Berg and Kirillov (2021), Boundary IoU: improving object-centric image "
        "segmentation evaluation, CVPR; computed as in BiRefNet",
        "The rim is taken before the threshold, so for a soft map it is not the rim of the thresholded region.",
        Quantity(_Deferred("boundaries", "selected_rim_pixels"), derive, CURVE, derive.pooling, ("object",)),
        at_peak=mode == "max",
        effort=0.5,
    )


MEASURES = [
    boundary_f(),
    _boundary_iou("boundary_iou", "max"),
    _boundary_iou("mean_boundary_iou", "mean"),
    Measure(
        "mba",
        "mBA",
        "higher",
        (0, 1),
        "the accuracy of the unscaled map, cut above 128 of 255, in five bands around the mask's contour",
        "Cheng, Chung, Tai and Tang (2020), CascadePSP, CVPR; computed as in BiRefNet and InSPyReNet",
        "Ignores errors away from the contour, and a blank map scores about 0.5.",
        Quantity(_Deferred("boundaries", "mean_boundary_accuracy"), needs=("object", "background")),
        effort=0.3,
    ),
]

SETS: dict[str, tuple[str, ...]] = {}
