"""The measures of fixations."""

from dataclasses import dataclass, replace
from math import inf
from typing import Any

from salmark.core.measure import Measure, Quantity, Tallier
from salmark.regions import catalogue as regions
from salmark.regions.catalogue import ZHANG
from salmark.tasks.fixations import distributions, likelihood, ranks
from salmark.tasks.fixations.options import DENSITY
from salmark.tasks.fixations.pair import FixationPair

_BYLINSKII = (
    "Bylinskii, Judd, Oliva, Torralba and Durand (2019), What do different evaluation metrics tell us about "
    "saliency models?, IEEE TPAMI"
)
_KUMMERER = "Kümmerer, Wallis and Bethge (2018), Saliency benchmarking made easy, ECCV"
_PNAS = "Kümmerer, Wallis and Bethge (2015), Information-theoretic model comparison unifies saliency metrics, PNAS"
_OF_BITS = ("repeats", "distributions", "epsilon", "uniform_share")
_OF_BASELINE = ("center_bandwidth", "baseline")


@dataclass(frozen=True)
class OnRegion:
    tally: Tallier

    def __call__(self, pair: FixationPair) -> Any:
        return self.tally(pair.region)


def on_region(measure: Measure) -> Measure:
    """A measure of masks, whose object is the region that draws the gaze."""
    return replace(
        measure,
        quantity=measure.quantity and _on_region(measure.quantity),
        requires=(*measure.requires, "density"),
        choices=(*measure.choices, *DENSITY, "empty_masks"),
    )


def _on_region(quantity: Quantity) -> Quantity:
    return replace(quantity, tally=OnRegion(quantity.tally))


CURVES = {name: _on_region(quantity) for name, quantity in regions.CURVES.items()}
CURVES["roc"] = Quantity(ranks.auc_and_roc, columns=(1, None))

MEASURES = [
    Measure(
        "auc",
        "AUC",
        "higher",
        (0, 1),
        "the chance that a fixation outranks a pixel, ties counted half",
        _KUMMERER,
        "A blob at the center scores about 0.75, and good models crowd near the top.",
        Quantity(ranks.auc_and_roc, columns=(0, 1)),
        choices=("repeats",),
        requires=("points",),
    ),
    Measure(
        "auc_judd",
        "AUC-Judd",
        "higher",
        (0, 1),
        "the area with thresholds at the fixated pixels alone; its expectation when noise breaks ties",
        _BYLINSKII,
        "Too high by up to 1 / (2n) for n fixations.",
        Quantity(ranks.auc_judd),
        requires=("points",),
    ),
    Measure(
        "auc_borji",
        "AUC-Borji",
        "higher",
        (0, 1),
        "the area with 11 thresholds and random pixels as negatives; its expectation",
        _BYLINSKII,
        "The coarse thresholds cost a peaked map up to 0.04.",
        Quantity(ranks.auc_borji),
        requires=("points",),
    ),
    Measure(
        "shuffled_auc",
        "sAUC",
        "higher",
        (0, 1),
        "the chance that a fixation outranks one from another image, ties counted half",
        _KUMMERER,
        "Punishes a map for a true center bias, and depends on the other images.",
        Quantity(ranks.shuffled_auc),
        choices=("repeats", "shuffling"),
        requires=("points", "other images"),
    ),
    Measure(
        "nss",
        "NSS",
        "higher",
        (-inf, inf),
        "the mean of the standardised map at the fixations",
        _BYLINSKII,
        "Rewards sharpening a map, which adds nothing to what it knows.",
        Quantity(distributions.nss),
        choices=("repeats", "nss_divisor"),
        requires=("points",),
    ),
    Measure(
        "cc",
        "CC",
        "higher",
        (-1, 1),
        "Pearson's correlation of S and G",
        _BYLINSKII,
        "Moves by 0.1 between the blurs in common use.",
        Quantity(distributions.cc),
        choices=DENSITY,
        requires=("density",),
    ),
    Measure(
        "sim",
        "SIM",
        "higher",
        (0, 1),
        "Σ min(Ŝ, Ĝ)",
        _BYLINSKII,
        "A constant floor under the map can halve it.",
        Quantity(distributions.sim),
        choices=(*DENSITY, "distributions"),
        requires=("density",),
    ),
    Measure(
        "kl",
        "KL",
        "lower",
        (0, inf),
        "Σ Ĝ·ln(ε + Ĝ / (Ŝ + ε)), in nats",
        _BYLINSKII,
        "Density on a map's zeros costs about 25 nats a unit, so saving a map in 8 bits can triple it.",
        Quantity(distributions.kl),
        choices=(*DENSITY, "epsilon"),
        requires=("density",),
    ),
    Measure(
        "info_gain",
        "IG",
        "higher",
        (-inf, inf),
        "bits per fixation that Ŝ gains over the baseline, by default the center bias of the other images",
        _BYLINSKII,
        "Reads the map as a probability, which most maps were not made to be.",
        Quantity(likelihood.info_gain, columns=(0, 1)),
        choices=(*_OF_BITS, *_OF_BASELINE),
        requires=("points", "baseline"),
    ),
    Measure(
        "log_likelihood",
        "LL",
        "higher",
        (-inf, inf),
        "bits per fixation that Ŝ gains over a uniform map; an ordinary map gets a uniform share, a log density none",
        _PNAS,
        "One fixation where a log density is −∞ makes it −∞, and leaves the data set without a score.",
        Quantity(likelihood.log_likelihood),
        choices=_OF_BITS,
        requires=("points",),
    ),
    Measure(
        "info_gain_explained",
        "IG explained",
        "higher",
        (-inf, inf),
        "the mean gain of Ŝ over the baseline, divided by that of the other observers' fixations",
        _PNAS,
        "A ratio of means, not the mean of the images' ratios. Few observers make it too high, and it can pass 1.",
        Quantity(likelihood.gains, likelihood.explained, pooling=likelihood.ratio_of_means),
        choices=(*_OF_BITS, *_OF_BASELINE, "gold_bandwidth"),
        requires=("points", "baseline", "observers"),
    ),
    Measure(
        "emd",
        "EMD",
        "lower",
        (0, inf),
        "the least mass × distance that turns Ŝ into Ĝ, in cells of 32 pixels",
        _BYLINSKII,
        "Depends on resolution. Needs the emd extra.",
        Quantity(distributions.emd),
        choices=DENSITY,
        requires=("density",),
        effort=15,
    ),
    Measure(
        "rmse",
        "RMSE",
        "lower",
        (0, 1),
        "the root mean square difference of the scaled map and G scaled to 0..1",
        ZHANG,
        "A blank map does well, as a density is dark nearly everywhere.",
        Quantity(distributions.rmse),
        choices=(*DENSITY, "scaling", "empty_masks"),
        requires=("density",),
    ),
    Measure(
        "area_bias",
        "area bias",
        "zero",
        (-1, 1),
        "the share of pixels above 0.5 in the scaled map, less that in G scaled to 0..1",
        ZHANG,
        "A region of the right size in the wrong place scores 0, and the truth's area grows with the blur.",
        Quantity(distributions.areas, columns=(0, 1)),
        choices=(*DENSITY, "scaling", "levels", "empty_masks"),
        requires=("density",),
        truth_area=Quantity(distributions.areas, columns=(1, 2)),
    ),
]

OF_POINTS = {measure.quantity.tally for measure in MEASURES if measure.quantity and "points" in measure.requires}

OF_LOG_DENSITIES = ("log_likelihood", "info_gain_explained")
"""The default set gains these if a model gives log densities."""

SETS: dict[str, tuple[str, ...]] = {
    "default": (
        *("auc", "auc_judd", "auc_borji", "shuffled_auc", "nss", "cc", "sim", "kl", "info_gain"),
        *("rmse", "adaptive_precision", "adaptive_recall", "adaptive_f", "area_bias"),
    ),
    "mit": ("auc_judd", "sim", "emd", "auc_borji", "shuffled_auc", "cc", "nss", "kl"),
    "tuebingen": ("info_gain", "auc", "shuffled_auc", "nss", "cc", "kl", "sim"),
}
