"""What an evaluation found: per-image scores, and the statistics that follow from them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from salmark.core.measure import Measure
from salmark.core.protocol import Protocol
from salmark.errors import SalmarkError
from salmark.statistics.estimates import Estimate, Sampled, estimate
from salmark.statistics.paired import Comparison, Difference, Testing, against_zero, compare_models
from salmark.version import __version__

LEAST_AREA_BIAS = 0.05
"""As a share of the truth's area. Enough images make any bias significant, however small."""


class Scores(NamedTuple):
    """One model's scores on one measure and data set. NaN means undefined."""

    value: float
    per_image: np.ndarray
    threshold: int | None = None
    """For max_f and its kin, the level at which the data set's curve peaks."""
    replicates: np.ndarray | None = None
    """The value in each bootstrap resample, if it is no mean over the samples."""
    truth_area: float | None = None
    """For area_bias, the truth's mean share of the image."""


@dataclass
class ModelScores:
    scores: dict[str, Scores]
    curves: dict[str, np.ndarray] = field(default_factory=dict)
    """The data set's precision, recall, fpr, f and e by threshold; for fixations, roc on an even FPR grid."""


class Files(NamedTuple):
    """Where a data set's pictures are, by image name."""

    truths: dict[str, Any]
    """Each a `TruthSource`."""
    maps: dict[str, dict[str, str]]
    """By model."""
    photos: dict[str, str]


@dataclass
class Dataset:
    name: str
    images: list[str]
    fingerprint: str
    """Of the images' names and their truth."""
    digests: list[str]
    """Of each image's truth, to show where two fingerprints differ."""
    models: dict[str, ModelScores]
    """A model that lacks the data set is absent."""
    clips: list[str] | None = None
    """For video, each image's clip."""
    parent: str | None = None
    """For a group in a breakdown, the data set that it is part of."""
    files: Files | None = None
    """Absent from a run that was loaded or made from arrays."""

    def sampled(self, model: str, measure: str) -> Sampled:
        """A model's scores by sample: by image or, for video, by clip."""
        value, per_image, _, replicates, _ = self.models[model].scores[measure]
        if self.clips is None:
            return Sampled(value, per_image, replicates)
        clip = np.unique(self.clips, return_inverse=True)[1]
        with np.errstate(invalid="ignore"):
            means = np.bincount(clip, np.nan_to_num(per_image)) / np.bincount(clip, ~np.isnan(per_image))
        return Sampled(value, means, replicates)

    def having(self, measure: str) -> list[str]:
        return [model for model, found in self.models.items() if measure in found.scores]

    def estimate(self, model: str, measure: str) -> Estimate:
        return estimate(self.sampled(model, measure))


@dataclass(frozen=True)
class Video:
    pool_frames: bool = False
    """Whether a figure is the mean over all frames, and not over the clips' means."""
    trim_frames: int = 0
    """How many frames are dropped at each end of a clip."""

    def __post_init__(self) -> None:
        if self.trim_frames < 0:
            raise SalmarkError(f"--trim-frames is {self.trim_frames}, but must be 0 or more.")


class Segmentation(NamedTuple):
    """The test of the map's area against the truth's."""

    model: str
    test: Difference
    verdict: str
    """One of "over-segments", "under-segments", "neither" and "untested"."""


@dataclass(repr=False, eq=False)
class Run:
    protocol: Protocol
    measures: list[Measure]
    models: list[str]
    datasets: list[Dataset]
    shown: list[str]
    """The names of the measures that a table shows."""
    testing: Testing = field(default_factory=Testing)
    video: Video | None = None
    notes: list[str] = field(default_factory=list)
    """What was left out, resized or inferred, in whole sentences."""
    version: str = __version__

    @property
    def signature(self) -> str:
        """Every choice behind the figures, to quote beside them."""
        parts = [f"salmark:{self.version}", self.protocol.signature]
        if self.video:
            frames = "pooled" if self.video.pool_frames else "per-clip"
            parts.append(f"frames:{frames}|trim-frames:{self.video.trim_frames}")
        testing = self.testing
        return "|".join([*parts, f"test:{testing.test}+holm|alpha:{testing.alpha:g}|seed:{testing.seed}"])

    def measure(self, name: str) -> Measure:
        return {measure.name: measure for measure in self.measures}[name]

    def comparisons(self, dataset: Dataset, measure: Measure) -> list[Comparison]:
        scores = {model: dataset.sampled(model, measure.name) for model in dataset.having(measure.name)}
        return compare_models(scores, measure.direction, self.testing)

    def segmentations(self, dataset: Dataset) -> Iterator[Segmentation]:
        for model in dataset.having("area_bias"):
            test = against_zero(dataset.sampled(model, "area_bias"), self.testing)
            least = LEAST_AREA_BIAS * (dataset.models[model].scores["area_bias"].truth_area or 0)
            if test.p is None or test.difference is None:
                verdict = "untested"
            elif test.p >= self.testing.alpha or abs(test.difference) < least or test.lean * test.difference <= 0:
                verdict = "neither"
            else:
                verdict = "over-segments" if test.difference > 0 else "under-segments"
            yield Segmentation(model, test, verdict)
