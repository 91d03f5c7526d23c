"""The entries of the measures that follow from one pass over the map."""

from dataclasses import replace
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from salmark.core.measure import Direction, Measure, Pooling, Quantity
from salmark.regions import confusion, moments, ranks, weighted
from salmark.regions.protocol import RegionProtocol
from salmark.regions.tally import ADAPTIVE, BINARY, CURVE

Needs = tuple[Literal["object", "background"], ...]

_ACHANTA = "Achanta, Hemami, Estrada and Süsstrunk (2009), Frequency-tuned salient region detection, CVPR"
_BORJI = "Borji, Cheng, Jiang and Li (2015), Salient object detection: a benchmark, IEEE TIP"
ZHANG = "Zhang (2016), doi:10.13939/j.cnki.zgsc.2016.51.140"
_DICE = "Dice (1945), Measures of the amount of ecologic association between species, Ecology"
_FAWCETT = "Fawcett (2006), An introduction to ROC analysis, Pattern Recognition Letters"

MODES = {
    "max": ("max", CURVE, "at the threshold where the data set's curve is highest"),
    "mean": ("mean", CURVE, "averaged over 256 thresholds"),
    "adaptive": ("adp", ADAPTIVE, "at twice the map's mean"),
    "binary": ("bin", BINARY, "at p > 0.5"),
}

CHOICES = {
    CURVE: ("scaling", "levels"),
    ADAPTIVE: ("scaling", "adaptive_rule", "blank_map"),
    BINARY: ("scaling", "levels"),
}
"""The choices that can move each kind of threshold."""
SCALED = ("scaling",)


class Family(NamedTuple):
    """A formula over the confusion matrix, which gives one measure for each mode."""

    label: str
    compute: confusion.Formula
    formula: str
    source: str
    blind_spot: str
    needs: Needs = ("object",)
    direction: Direction = "higher"
    range: tuple[float, float] = (0, 1)
    choices: tuple[str, ...] = ("averaging",)


FAMILIES = {
    "precision": Family(
        "P",
        confusion.precision,
        "TP / (TP + FP)",
        _ACHANTA,
        "One correct pixel is enough for a perfect score.",
    ),
    "recall": Family(
        "R",
        confusion.recall,
        "TP / (TP + FN)",
        _ACHANTA,
        "Selecting everything scores 1, so its max is always 1.",
    ),
    "f": Family(
        "F",
        confusion.f_measure,
        "(1 + β²)·P·R / (β²·P + R)",
        _ACHANTA,
        "Ignores true negatives, and where the errors lie. F of means is often 0.04 above the mean of F.",
        choices=("averaging", "beta_squared"),
    ),
    "e": Family(
        "E",
        confusion.e_measure,
        "mean of (1 + 2uv / (u² + v²))² / 4, where u and v are map and mask less their means",
        "Fan, Gong, Cao, Ren, Cheng and Borji (2018), Enhanced-alignment measure for binary foreground map "
        "evaluation, IJCAI",
        "Depends on the four counts alone. With the divisor N − 1 it can pass 1.",
        needs=(),
        choices=("e_divisor",),
    ),
    "iou": Family(
        "IoU",
        confusion.iou,
        "TP / (TP + FP + FN)",
        "Jaccard (1912), The distribution of the flora in the alpine zone, New Phytologist",
        "Thin parts and outlines hardly count in a large object.",
    ),
    "dice": Family("Dice", confusion.dice, "2·TP / (2·TP + FP + FN)", _DICE, "Orders images just as IoU does."),
    "f1": Family("F1", confusion.dice, "2·P·R / (P + R)", _DICE, "Another name for Dice."),
    "specificity": Family(
        "TNR",
        confusion.reported_specificity,
        "TN / (TN + FP)",
        _FAWCETT,
        "A blank map scores 1.",
        needs=("background",),
        choices=("averaging", "specificity"),
    ),
    "fpr": Family(
        "FPR",
        confusion.fpr,
        "FP / (TN + FP)",
        _FAWCETT,
        "A blank map scores 0. Its max is the worst threshold, and always 1.",
        needs=("background",),
        direction="lower",
    ),
    "accuracy": Family(
        "Acc",
        confusion.accuracy,
        "(TP + TN) / N",
        _FAWCETT,
        "A blank map does well on small objects.",
        needs=(),
    ),
    "ber": Family(
        "BER",
        confusion.ber,
        "1 − (R + TNR) / 2, as a fraction",
        "Vicente, Hou, Yu, Hoai and Samaras (2016), Large-scale training of shadow detectors with "
        "noisily-annotated shadow examples, ECCV",
        "Its max is the worst threshold, as in PySODMetrics. Papers often print it times 100.",
        needs=("object", "background"),
        direction="lower",
    ),
    "kappa": Family(
        "κ",
        confusion.kappa,
        "(accuracy − chance) / (1 − chance)",
        "Cohen (1960), A coefficient of agreement for nominal scales, Educational and Psychological Measurement",
        "Depends on the object's share of the image.",
        needs=("object", "background"),
        range=(-1, 1),
    ),
}


@cache
def thresholded(formula: confusion.Formula, columns: tuple[int, int], needs: Needs = ()) -> Quantity:
    """Cached, so that measures which read one curve share it."""
    derive = confusion.Thresholded(formula)
    return Quantity(confusion.selected_pixels, derive, columns, derive.pooling, needs)


def _squared(tallies: np.ndarray, columns: slice, protocol: RegionProtocol) -> np.ndarray:
    return tallies[:, columns] ** 2


def _pooled_iou(protocol: RegionProtocol) -> Pooling | None:
    return confusion.Thresholded(confusion.iou).pooling(replace(protocol, averaging="pooled"))


CURVES = {
    name: thresholded(FAMILIES[name].compute, CURVE, FAMILIES[name].needs)
    for name in ("precision", "recall", "fpr", "f", "e")
}

MEASURES = [
    Measure(
        "mae",
        "MAE",
        "lower",
        (0, 1),
        "mean of |p − g|",
        "Perazzi, Krähenbühl, Pritch and Hornung (2012), Saliency filters, CVPR",
        "A blank map does well on small objects.",
        Quantity(moments.mae),
        choices=SCALED,
    ),
    Measure(
        "rmse",
        "RMSE",
        "lower",
        (0, 1),
        "√(mean of (p − g)²)",
        ZHANG,
        "Favours hedged grey maps over sharp ones with the same MAE.",
        Quantity(moments.rmse),
        choices=SCALED,
    ),
    Measure(
        "mse",
        "MSE",
        "lower",
        (0, 1),
        "mean of (p − g)²",
        "Brier (1950), Verification of forecasts expressed in terms of probability, Monthly Weather Review",
        "Favours hedged grey maps, as RMSE does. A data set's MSE is not the square of its RMSE.",
        Quantity(moments.rmse, _squared),
        choices=SCALED,
    ),
    Measure(
        "s_measure",
        "S",
        "higher",
        (0, 1),
        "half object similarity, half structural similarity of four blocks around the centroid",
        "Fan, Cheng, Liu, Li and Borji (2017), Structure-measure: a new way to evaluate foreground maps, ICCV",
        "One stray pixel costs a whole block in which the mask is constant.",
        Quantity(moments.s_measure),
        choices=SCALED,
    ),
    Measure(
        "weighted_f",
        "wF",
        "higher",
        (0, 1),
        "F with β² = 1, of errors blurred on the object and weighted by distance outside it",
        "Margolin, Zelnik-Manor and Tal (2014), How to evaluate foreground maps?, CVPR",
        "Forgives misses at the image's border, and its distances are in pixels, so it depends on resolution.",
        Quantity(weighted.weighted_f, needs=("object",)),
        choices=SCALED,
    ),
    Measure(
        "auc",
        "AUC",
        "higher",
        (0, 1),
        "the chance that an object pixel outranks a background pixel, ties counted half",
        _BORJI,
        "Sees only the order of pixels, so a map that spills far past the object can still reach 0.98.",
        Quantity(ranks.auc, needs=("object", "background")),
    ),
    Measure(
        "area_bias",
        "area bias",
        "zero",
        (-1, 1),
        "the share of pixels with p > 0.5, less the object's share",
        ZHANG,
        "A region of the right size in the wrong place scores 0.",
        thresholded(confusion.area_bias, BINARY),
        choices=CHOICES[BINARY],
        truth_area=thresholded(confusion.truth_area, BINARY),
    ),
    Measure(
        "false_alarm",
        "false alarm",
        "lower",
        (0, 1),
        "the share of pixels with p > 0.5, on images whose mask is empty",
        _FAWCETT,
        "Says nothing of images with an object.",
        thresholded(confusion.false_alarm, BINARY),
        choices=CHOICES[BINARY],
    ),
    Measure(
        "pooled_iou",
        "pooled IoU",
        "higher",
        (0, 1),
        "ΣTP / Σ(TP + FP + FN) at p > 0.5, with the sums over the data set",
        FAMILIES["iou"].source,
        "Large objects outweigh small ones.",
        replace(thresholded(confusion.iou, BINARY, ("object",)), pooling=_pooled_iou),
        choices=CHOICES[BINARY],
    ),
    *(
        Measure(
            f"{mode}_{name}",
            f"{prefix} {family.label}",
            family.direction,
            family.range,
            f"{family.formula}, {reading}",
            family.source,
            family.blind_spot,
            thresholded(family.compute, columns, family.needs),
            at_peak=mode == "max",
            choices=(*CHOICES[columns], *family.choices),
        )
        for name, family in FAMILIES.items()
        for mode, (prefix, columns, reading) in MODES.items()
    ),
]
