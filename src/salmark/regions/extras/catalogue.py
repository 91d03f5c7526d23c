"""The entries of the measures that are computed on request."""

import importlib
import math
from dataclasses import dataclass
from typing import Any

from salmark.core.measure import Measure, Quantity
from salmark.errors import SalmarkError
from salmark.regions.catalogue import CHOICES, MODES, SCALED
from salmark.regions.confusion import Thresholded, iou
from salmark.regions.extras import average_precision
from salmark.regions.extras.fractions import Fraction
from salmark.regions.mask import MaskPair
from salmark.regions.protocol import BOUNDARY_TOLERANCE
from salmark.regions.tally import ADAPTIVE, BINARY, CURVE

_LI = (
    "Li, Xu, Bao, Yang, Cong, Cao and Huang (2024), Size-invariance matters: rethinking metrics and losses for "
    "imbalanced multi-object salient object detection, ICML"
)
_SMALL_TARGETS = (
    "Li, Xiao, Wang, Wang, Lin, Li, An and Guo (2023), Dense nested attention network for infrared small target "
    "detection, IEEE TIP; computed as in BasicIRSTD"
)
_WANG = "Wang, Ji, Shao, Cheng and Fan (2025), Context-measure: contextualizing metric for camouflage, arXiv:2512.07076"


@dataclass(frozen=True)
class _Deferred:
    """A function of this package, whose module is imported only when it first runs."""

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
        choices=CHOICES[ADAPTIVE],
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
        choices=(*CHOICES[CURVE], "averaging"),
        at_peak=mode == "max",
        effort=0.5,
    )


def _multiscale_iou(mode: str) -> Measure:
    prefix, columns, reading = MODES[mode]
    is_curve = columns == CURVE
    tally = _Deferred("multiscale", "curve") if is_curve else _Deferred("multiscale", "at_threshold", (columns,))
    return Measure(
        f"{mode}_msiou",
        f"{prefix} MSIoU",
        "higher",
        (0, 1),
        "the share of the cells with an edge of the mask that hold an edge of the map too, averaged over cells of "
        f"1 to 512 pixels a side, {reading}",
        "Ahmadzadeh, Kempton, Chen and Angryk (2021), Multiscale IOU: a metric for evaluation of salient object "
        "detection with fine structures, ICIP",
        "Ignores false edges, so noise scores nearly 1. As in PySODMetrics, its curve has one threshold more than "
        "the others, which selects nothing.",
        Quantity(tally, needs=("object",)),
        choices=CHOICES[columns],
        at_peak=mode == "max",
        effort=1.5 if is_curve else 0.5,
    )


def _size_invariant_f(mode: str) -> Measure:
    prefix, columns, reading = MODES[mode]
    column = ("max", "mean", "adaptive", "binary").index(mode)
    return Measure(
        f"{mode}_si_f",
        f"{prefix} SI-F",
        "higher",
        (0, 1),
        "the mean over objects of F, with map and mask blanked outside that object's bounding box, "
        + ("at each box's own best threshold" if mode == "max" else reading),
        f"{_LI}; computed as in PySODMetrics",
        "Ignores false positives outside the boxes, and parts under 50 pixels beside larger ones. It is never pooled.",
        Quantity(_Deferred("size_invariant", "size_invariant_f"), columns=(column, column + 1), needs=("object",)),
        choices=(*CHOICES[columns], "beta_squared"),
        effort=0.5,
    )


_ERRORS = {
    "fp_boundary": ("FP boundary", "false positives along the object's outline, about 1% of the diagonal wide"),
    "fp_extent": ("FP extent", "the other false positives in a region that overlaps the object"),
    "fp_object": ("FP object", "false positives in a region that overlaps no object"),
    "fn_boundary": ("FN boundary", "misses along the object's outline, about 1% of the diagonal wide"),
    "fn_extent": ("FN extent", "the other misses in an object that was partly found"),
    "fn_object": ("FN object", "the pixels of objects that were wholly missed"),
}
KINDS_OF_ERROR = tuple(_ERRORS)


def _kind_of_error(name: str) -> Measure:
    label, pixels = _ERRORS[name]
    share = Fraction(part=1 + KINDS_OF_ERROR.index(name), whole=0)
    return Measure(
        name,
        label,
        "lower",
        (0, 1),
        f"{pixels}, as a share of TP + FP + FN at p > 0.5",
        "Bernhard, Amoroso, Kindermann, Baraldi, Cucchiara, Tresp and Schubert (2024), What's outside the "
        "intersection? Fine-grained error analysis for semantic segmentation beyond IoU, WACV",
        "The six kinds sum to 1 − IoU, so one kind can fall only because another has grown.",
        Quantity(_Deferred("errors", "error_counts"), share, pooling=share.pooling, needs=("object",)),
        choices=(*CHOICES[BINARY], "averaging"),
        effort=0.3,
    )


SURFACES = _Deferred("surfaces", "surface_scores")
"""Its last entry tells whether nothing was selected."""


def _surface_distance(column: int, name: str, formula: str, blind_spot: str, *choices: str) -> Measure:
    return Measure(
        name,
        name.upper(),
        "lower",
        (0, math.inf),
        f"{formula} of the distances in pixels from each contour pixel of p > 0.5 to the mask's contour, and back; "
        "the image's diagonal if nothing is selected",
        "Heimann and others (2009), Comparison and evaluation of methods for liver segmentation from CT datasets, "
        "IEEE TMI; computed as in MedPy 0.5",
        blind_spot,
        Quantity(SURFACES, columns=(column, column + 1), needs=("object",)),
        choices=(*CHOICES[BINARY], *choices),
        effort=0.3,
    )


_TARGETS = _Deferred("targets", "target_counts")
_FOUND_TARGETS, _FALSE_PIXELS = Fraction(0, 1, is_always_pooled=True), Fraction(2, 3, is_always_pooled=True)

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
    Measure(
        "hce",
        "HCE",
        "lower",
        (0, math.inf),
        "the clicks needed to mend p > 0.5: polygon vertices along its errors, and one for each isolated error",
        "Qin, Dai, Hu, Fan, Shao and Van Gool (2022), Highly accurate dichotomous image segmentation, ECCV",
        "Grows with resolution and detail, forgives slivers along the outline, and a blank map needs few clicks. "
        "It can move by a few clicks with the version of OpenCV, which simplifies the polygons.",
        Quantity(_Deferred("correction", "correction_effort")),
        choices=CHOICES[BINARY],
        effort=1.5,
    ),
    *map(_kind_of_error, KINDS_OF_ERROR),
    _surface_distance(0, "hd", "the largest", "One stray pixel decides it."),
    _surface_distance(
        1, "hd95", "the 95th percentile", "Ignores errors on under 5% of the contours, however far.", "hd_percentile"
    ),
    _surface_distance(2, "assd", "the mean", "Grows with resolution, and the longer contour counts for more."),
    Measure(
        "surface_dice",
        "surf Dice",
        "higher",
        (0, 1),
        "the share of the contour pixels of p > 0.5 and of the mask that lie within `--surface-tolerance` of the "
        "other contour",
        "Nikolov and others (2021), Clinically applicable segmentation of head and neck anatomy for radiotherapy, "
        "Journal of Medical Internet Research; computed as in MONAI",
        "Depends much on the tolerance, on which papers differ.",
        Quantity(SURFACES, columns=(3, 4), needs=("object",)),
        choices=(*CHOICES[BINARY], "surface_tolerance"),
        effort=0.3,
    ),
    Measure(
        "target_pd",
        "Pd",
        "higher",
        (0, 1),
        "the share of the data set's targets whose centroid is less than 3 pixels from that of a detection, which is "
        "a connected part of the unscaled map above 0.5",
        _SMALL_TARGETS,
        "Ignores shape and size. A large object can be missed although it is well covered.",
        Quantity(_TARGETS, _FOUND_TARGETS, pooling=_FOUND_TARGETS.pooling, needs=("object",)),
        effort=0.3,
    ),
    Measure(
        "target_fa",
        "Fa",
        "lower",
        (0, 1),
        "the pixels of the detections that match no target, as a share of the data set's pixels",
        _SMALL_TARGETS,
        "A matched detection costs nothing, however large. Papers often print it times 10⁶.",
        Quantity(_TARGETS, _FALSE_PIXELS, pooling=_FALSE_PIXELS.pooling),
        effort=0.3,
    ),
    Measure(
        "ap",
        "AP",
        "higher",
        (0, 1),
        "the area under the data set's curve of mean precision and mean recall at 255 thresholds, in steps that take "
        "the best precision at that recall or above",
        "Everingham, Van Gool, Williams, Winn and Zisserman (2010), The PASCAL visual object classes (VOC) challenge, "
        "IJCV; computed as in eval-co-sod",
        "It is not the mean of the images' AP. A hard map has few points on its curve, and so a lower score.",
        Quantity(
            average_precision.selected_in_steps,
            average_precision.of_each_image,
            pooling=average_precision.of_mean_curve,
            needs=("object",),
        ),
        choices=SCALED,
        effort=0.2,
    ),
    *map(_multiscale_iou, MODES),
    Measure(
        "si_mae",
        "SI-MAE",
        "lower",
        (0, 1),
        "the weighted mean of the MAE in each object's bounding box, with weight 1, and outside them all, with the "
        "ratio of that area to the boxes' as its weight",
        _LI,
        "Equals MAE where there is one object. Parts under 50 pixels beside larger ones get no box.",
        Quantity(_Deferred("size_invariant", "size_invariant_mae")),
        choices=SCALED,
        effort=0.5,
    ),
    *map(_size_invariant_f, MODES),
    Measure(
        "context",
        "Context",
        "higher",
        (0, 1),
        "F1 of how far the blurred mask bears out the map and how far the blurred map covers the mask, with a "
        "Gaussian shaped like the object",
        _WANG,
        "The blur has a fixed size in pixels, so a perfect map scores below 1, and far below on a small object.",
        Quantity(_Deferred("context", "context"), needs=("object",)),
        choices=SCALED,
        effort=1.5,
    ),
    Measure(
        "camouflage_context",
        "Camo context",
        "higher",
        (0, 1),
        "the context measure with β² = 1.2, where an object pixel weighs up to twice as much if patches of the "
        "surroundings can repaint it",
        _WANG,
        "An object too thin for a 7×7 patch counts as not camouflaged at all.",
        Quantity(_Deferred("context", "camouflage_context"), needs=("object",)),
        choices=SCALED,
        requires=("photo",),
        effort=10,
    ),
]
