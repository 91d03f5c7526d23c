"""From the overlaps in each frame to statistics of each object, and to their means."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from salmark.core.dataset import ModelScores, Scores
from salmark.core.measure import Measure, Quantity, Tallier
from salmark.core.summarising import Summariser
from salmark.tasks.objects.frame import MOST_PROPOSALS, Overlaps, overlaps


@dataclass(frozen=True)
class Statistic:
    """Gives each frame a score, whose mean over the clip is the mean of the objects' statistics."""

    of_frames: Callable[[np.ndarray], np.ndarray]
    sides: tuple[int, ...]
    """0 for J and 1 for F."""

    def __call__(self, tallies: np.ndarray, columns: slice, protocol: Any) -> np.ndarray:
        return self.of(paired(tallies[:, 0].tolist()))[:, None]

    def of(self, scores: np.ndarray) -> np.ndarray:
        return self.of_frames(scores[:, self.sides]).mean(axis=(1, 2))


def mean(scores: np.ndarray) -> np.ndarray:
    return scores


def recall(scores: np.ndarray) -> np.ndarray:
    return scores > 0.5


def decay(scores: np.ndarray) -> np.ndarray:
    first, last = ((quarter * (len(scores) - 1) + 2) // 4 for quarter in (1, 3))
    return np.broadcast_to(scores[: first + 1].mean(axis=0) - scores[last:].mean(axis=0), scores.shape)


def paired(frames: Sequence[Overlaps]) -> np.ndarray:
    """One clip's scores, shaped frames × J and F × objects, after the best assignment of any proposals."""
    shown, count = {label for frame in frames for label in frame.proposals}, len(frames[0].objects)
    if not shown:
        return np.array([frame.scores[..., 0] for frame in frames])
    from scipy.optimize import linear_sum_assignment

    # A number that the model skips is an empty proposal, and so is each that it lacks.
    labels = sorted(shown.union(range(1, 1 + max(count, min(max(shown), MOST_PROPOSALS)))))
    columns = [{label: column for column, label in enumerate(frame.proposals, 1)} for frame in frames]
    scores = np.array(
        [frame.scores[..., [own.get(label, 0) for label in labels]] for frame, own in zip(frames, columns, strict=True)]
    )
    proposals, objects = linear_sum_assignment(scores.mean(axis=(0, 1)).T, maximize=True)
    return scores[:, :, np.arange(count), proposals[objects.argsort()]]


class ObjectSummariser(Summariser):
    """Each object weighs the same, and a clip is one sample."""

    def summarise(
        self, tallies: Mapping[Tallier, np.ndarray], measures: Sequence[Measure], curves: Mapping[str, Quantity]
    ) -> ModelScores:
        frames: list[Overlaps] = tallies[overlaps][:, 0].tolist()
        rows_of = defaultdict(list)
        for row, frame in enumerate(frames):
            rows_of[frame.clip].append(row)
        place_of = np.full(len(frames), -1)
        place_of[self.rows] = np.arange(len(self.rows))
        clips = []
        for _, rows in sorted(rows_of.items()):
            # A group of frames keeps the assignment of its whole clip.
            if (is_scored := place_of[rows] >= 0).any():
                clips.append((place_of[rows][is_scored], paired([frames[row] for row in rows])[is_scored]))
        return ModelScores({measure.name: self._of_objects(measure, clips) for measure in measures})

    def _of_objects(self, measure: Measure, clips: list[tuple[np.ndarray, np.ndarray]]) -> Scores:
        statistic = cast(Statistic, cast(Quantity, measure.quantity).derive)
        per_image, counts = np.empty(len(self.rows)), np.array([scores.shape[2] for _, scores in clips], float)
        for places, scores in clips:
            per_image[places] = statistic.of(scores)
        sums = counts * [per_image[places].mean() for places, _ in clips]
        replicates = None if counts.min() == counts.max() else self._draws @ sums / (self._draws @ counts)
        return Scores(float(sums.sum() / counts.sum()), per_image, replicates=replicates)
