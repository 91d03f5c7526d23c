"""The scores of every model on one data set."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from salmark.core.origin import Origin
from salmark.errors import SalmarkError
from salmark.io.readings import Reading
from salmark.statistics.estimates import Estimate, Sampled, estimate

if TYPE_CHECKING:
    from salmark.core.plan import Plan


class Scores(NamedTuple):
    """One model's scores on one measure and data set. NaN means undefined."""

    value: float
    per_image: np.ndarray
    threshold: int | None = None
    """For a measure such as max_f, the level at which the data set's curve peaks."""
    replicates: np.ndarray | None = None
    """The value in each bootstrap resample, if it is no mean over the samples."""
    truth_area: float | None = None
    """For area_bias, the truth's mean share of the image."""
    seeds: np.ndarray | None = None
    """The value of each training run, if there are several. The other fields are then means over them."""


@dataclass
class ModelScores:
    scores: dict[str, Scores]
    curves: dict[str, np.ndarray] = field(default_factory=dict)
    """The data set's precision, recall, fpr, f and e by threshold; for fixations, roc on an even FPR grid."""
    reading: Reading | None = None
    """Of its maps. None for a reference row, and in a run of format 1."""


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
    reading: Reading | None = None
    """Of its truth."""
    origins: list[Origin] = field(default_factory=list)
    """One for each evaluation that was merged into it."""
    has_own_truth: bool = False
    """Whether a group was scored anew, so that its images' scores are not those of the whole."""
    plan: "Plan | None" = None
    """Where its files are. Absent from a run that was loaded or made from arrays."""

    def sampled(self, model: str, measure: str) -> Sampled:
        """A model's scores by sample: by image or, for video, by clip."""
        value, per_image, _, replicates, _, seeds = self.models[model].scores[measure]
        if self.clips is None:
            return Sampled(value, per_image, replicates, seeds)
        clip = np.unique(self.clips, return_inverse=True)[1]
        with np.errstate(invalid="ignore"):
            means = np.bincount(clip, np.nan_to_num(per_image)) / np.bincount(clip, ~np.isnan(per_image))
        return Sampled(value, means, replicates, seeds)

    def seed_count(self, model: str) -> int:
        return max(
            (len(item.seeds) for item in self.models[model].scores.values() if item.seeds is not None), default=1
        )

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
