"""One frame's objects, a model's labels beside them, and the J and F of each."""

import hashlib
from typing import NamedTuple

import numpy as np

from salmark.core.pair import Pair, Truth
from salmark.core.resizing import resized
from salmark.errors import SalmarkError, some
from salmark.io.channels import LARGEST_CLASS, VOID
from salmark.regions.mask import VOID_GREY, Mask
from salmark.tasks.objects.contours import Outlines, contour_f
from salmark.tasks.objects.options import ObjectProtocol
from salmark.tasks.objects.runs import LabelRuns

MOST_PROPOSALS = 20
# Neighbouring numbers get greys that are far apart.
_GREYS = np.array([0, *(255 - 79 * number % 128 for number in range(VOID - 1)), VOID_GREY], np.uint8)


class Overlaps(NamedTuple):
    """The tally of a frame."""

    clip: str
    objects: tuple[int, ...]
    present: tuple[int, ...]
    """The labels that the truth shows."""
    proposals: tuple[int, ...]
    """The labels that the model shows, if objects are to be assigned to them."""
    scores: np.ndarray
    """J and F × objects × candidates. The first candidate is the object's own number, or else an empty mask."""


class LabelledFrame(Truth):
    """`objects` are those of its clip. By default it is a clip's first frame, which tells them."""

    def __init__(
        self, labels: np.ndarray, protocol: ObjectProtocol, clip: str = "", objects: tuple[int, ...] | None = None
    ) -> None:
        super().__init__()
        self.labels, self.protocol, self.clip = _merged(labels, protocol), protocol, clip
        self.shape: tuple[int, int] = labels.shape
        self.runs = LabelRuns.of(self.labels)
        self.areas = self.runs.areas
        self.present = _present(self.areas)
        self.objects = objects or _objects_among(self.present)

    @property
    def share(self) -> float:
        return float(self.areas[list(self.objects)].sum()) / self.labels.size

    def pair(self, values: np.ndarray, protocol: ObjectProtocol) -> "FramePair":
        return FramePair(resized(values, self.shape, "nearest"), self)

    def targets(self) -> tuple[np.ndarray, np.ndarray, float] | None:
        # Elsewhere a higher number does not mean more of an object.
        is_ranked = self.objects == (1,) and self.protocol.object_pairing != "best"
        return Mask(self.labels == 1).targets() if is_ranked else None

    def picture(self) -> np.ndarray:
        return _GREYS[self.labels]

    def shown(self, values: np.ndarray) -> np.ndarray:
        return _GREYS[_merged(values, self.protocol)]

    def digest(self) -> bytes:
        numbers = np.concatenate([self.shape, [len(self.objects)], self.objects, *self.runs[:2]])
        return hashlib.sha256(numbers.astype("<i8").tobytes()).digest()[:8]


class FramePair(Pair):
    def __init__(self, labels: np.ndarray, frame: LabelledFrame) -> None:
        super().__init__()
        self.frame, self.values = frame, _merged(labels, frame.protocol)
        if frame.protocol.void_pixels == "removed" and frame.areas[VOID]:
            self.values = self.values * (frame.labels != VOID)


def overlaps(pair: FramePair) -> np.ndarray:
    frame, runs = pair.frame, LabelRuns.of(pair.values)
    areas, outlines = runs.areas, Outlines(pair.values, runs)
    shown, is_assigned = _present(areas), frame.protocol.object_pairing == "best"
    _refuse_strangers([label for label in shown if label not in frame.objects], frame)
    contours = {label: outlines.of(label) for label in shown}
    scores = np.empty((2, len(frame.objects), 1 + len(shown) * is_assigned))
    for row, (number, contour) in enumerate(frame.derived(_contours).items()):
        common = runs.within(frame.runs, number)
        for column, label in enumerate((None, *shown) if is_assigned else (number,)):
            if label in contours:
                j = common[label] / (areas[label] + frame.areas[number] - common[label])
                scores[:, row, column] = j, contour_f(contours[label], contour, frame.shape)
            else:
                scores[:, row, column] = frame.areas[number] == 0, len(contour) == 0
    tally = np.empty(1, object)
    tally[0] = Overlaps(frame.clip, frame.objects, frame.present, shown * is_assigned, scores)
    return tally


def _contours(frame: LabelledFrame) -> dict[int, np.ndarray]:
    outlines = Outlines(frame.labels, frame.runs)
    return {number: outlines.of(number) for number in frame.objects}


def _merged(labels: np.ndarray, protocol: ObjectProtocol) -> np.ndarray:
    if protocol.object_pairing != "merged":
        return labels
    return (labels != 0).view(np.uint8) | (labels == VOID) * np.uint8(VOID)


def _present(areas: np.ndarray) -> tuple[int, ...]:
    return tuple((1 + np.flatnonzero(areas[1:VOID])).tolist())


def _objects_among(present: tuple[int, ...]) -> tuple[int, ...]:
    """1 to the highest number. A few high values, such as 38 and 75, are greys and skip no objects."""
    highest = max(present, default=1)
    return present if highest > max(LARGEST_CLASS, 2 * len(present)) else tuple(range(1, highest + 1))


def _refuse_strangers(labels: list[int], frame: LabelledFrame) -> None:
    if labels and frame.protocol.object_pairing == "number":
        raise SalmarkError(
            f"has a label that is no object of the clip's first frame, which has {some(frame.objects)}. "
            "Pass --protocol unsupervised if the model numbers its "
            "own objects, or --protocol davis2016 if all are one."
        )
    if max(labels, default=0) > MOST_PROPOSALS:
        raise SalmarkError(
            f"has labels above {MOST_PROPOSALS}, the most proposals that a clip may have. Number them from 1."
        )
