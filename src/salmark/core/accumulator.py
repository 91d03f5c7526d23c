"""Tallies in, scores out. Folders, meters, single arrays and attacks are all scored here."""

import enum
import hashlib
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from salmark.core.dataset import Dataset
from salmark.core.measure import Measure, Tallier
from salmark.core.pair import Pair, Truth
from salmark.core.protocol import Watched
from salmark.core.settings import Settings
from salmark.errors import FileError, MissingExtraError, SalmarkError, counted, some
from salmark.io.remembering import is_remembering, remembered
from salmark.io.sources import image_key

# Once glibc has freed a block this large, it keeps smaller ones for reuse. Otherwise every image's arrays
# are returned to the system and paged in again, which takes a fifth of the time.
np.empty(31 * 2**20, np.uint8)

Rows = slice | np.ndarray | list[int]


class Fit(enum.IntEnum):
    """How a map's size compares with its truth's."""

    SAME, RESIZED, RESHAPED, TRANSPOSED = range(4)


class Accumulator:
    """The tallies of some images, which run along the first axis of every array."""

    def __init__(self, settings: Settings, count: int) -> None:
        self.settings = settings
        self.truths = np.zeros(count, [("share", float), ("digest", "V8"), ("shape", np.int32, 2)])
        self.stacks: dict[str, list[np.ndarray]] = {}
        """By model, the fits and then a stack for each of the settings' talliers."""

    def __len__(self) -> int:
        return len(self.truths)

    @property
    def shares(self) -> np.ndarray:
        return self.truths["share"]

    def add_truth(self, row: int, truth: Truth) -> None:
        self.truths[row] = truth.share, remembered(truth, truth.digest), truth.shape

    def add_map(
        self, row: int, model: str, values: np.ndarray, truth: Truth, origin: object, previous: Pair | None = None
    ) -> Pair | None:
        """Returns the pair, which is the next frame's `previous`."""
        if is_remembering() and "video" not in self.settings.needs:
            pair, tallies = None, _shared_tallies(self.settings, values, truth, origin)
        else:
            pair, tallies = _tallies(self.settings, values, truth, origin, previous)
        self.add_tallies(row, model, tallies, fit_of(values.shape, truth.shape))
        return pair

    def add_tallies(self, row: int, model: str, tallies: Sequence[Any], fit: Fit = Fit.SAME) -> None:
        if model not in self.stacks:
            self._make_room(model, [np.zeros(1, np.uint8), *map(_stacked, tallies)])
        for stack, tally in zip(self.stacks[model], (fit, *tallies), strict=True):
            stack[row] = tally

    def insert(self, rows: Rows, part: "Accumulator", part_rows: Rows = slice(None)) -> None:
        self.truths[rows] = part.truths[part_rows]
        for model, stacks in part.stacks.items():
            if model not in self.stacks:
                self._make_room(model, stacks)
            for whole, stack in zip(self.stacks[model], stacks, strict=True):
                whole[rows] = stack[part_rows]

    def tallies(self, model: str) -> dict[Tallier, np.ndarray]:
        stacks = zip(self.settings.talliers, self.stacks[model][1:], strict=True)
        return {tally: stack for tally, stack in stacks if stack.size}

    def measures(self, rows: Rows = slice(None)) -> list[Measure]:
        """Those that were asked for, and those that these images imply."""
        implied = self.settings.task.implied(self.settings.protocol, self.shares[rows])
        return list({item.name: item for item in (*self.settings.measures, *implied)}.values())

    def dataset(
        self, name: str, images: Sequence[str], clips: Sequence[str] | None = None, rows: np.ndarray | None = None
    ) -> Dataset:
        """The scores of all the images, or of some rows of them."""
        task, protocol = self.settings.task, self.settings.protocol
        rows = np.arange(len(images)) if rows is None else rows
        if protocol.skips_empty:
            rows = rows[self.shares[rows] != 0]
            if not len(rows):
                raise SalmarkError(f"Every mask of {name} is empty, and this protocol leaves empty masks out.")
        names = [images[row] for row in rows.tolist()]
        clips = None if clips is None else [clips[row] for row in rows.tolist()]
        summariser = task.summariser(rows, self.shares, self.settings, clips)
        measures = self.measures(rows)
        models = {model: summariser.summarise(self.tallies(model), measures, task.curves) for model in self.stacks}
        digests = self.truths["digest"][rows]
        fingerprint = hashlib.sha256("\0".join(map(image_key, names)).encode(errors="backslashreplace"))
        fingerprint.update(digests.tobytes())
        return Dataset(
            name, names, fingerprint.hexdigest()[:32], [item.hex() for item in digests.tolist()], models, clips
        )

    def notes(self, dataset: Dataset, images: Sequence[str]) -> Iterator[str]:
        yield from self.settings.task.notes(self, dataset, images)
        yield from self.size_notes(images)

    def size_notes(self, images: Sequence[str]) -> Iterator[str]:
        for model, (fits, *_) in self.stacks.items():
            if resized := int(np.count_nonzero(fits)):
                yield f"{model}: resized {counted(resized, 'map')} to the size of the truth."
            if names := chosen(images, fits == Fit.TRANSPOSED):
                yield f"{model}: width and height are swapped in {counted(len(names), 'map')}: {some(names)}."
            if names := chosen(images, fits == Fit.RESHAPED):
                yield f"{model}: the aspect ratio is not the truth's in {counted(len(names), 'map')}: {some(names)}."

    def _make_room(self, model: str, examples: list[np.ndarray]) -> None:
        self.stacks[model] = [np.zeros((len(self), *stack.shape[1:]), stack.dtype) for stack in examples]


def score_alone(settings: Settings, values: np.ndarray, truth: Truth, origin: object) -> dict[str, float]:
    """Each measure's score as it would be in a data set of this one image, without the cost of making one."""
    protocol, share = settings.protocol, truth.share
    tallies = dict(zip(settings.talliers, _tallies(settings, values, truth, origin)[1], strict=True))
    # By identity, since hashing a quantity's fields is slow beside the work on a small image.
    curves: dict[int, np.ndarray] = {}
    scores = dict.fromkeys((measure.name for measure in settings.measures), math.nan)
    for measure in () if share == 0 and protocol.skips_empty else settings.measures:
        if (quantity := measure.quantity) and quantity.is_defined(share, protocol):
            if (curve := curves.get(id(quantity))) is None:
                curve = curves[id(quantity)] = quantity.scores(_stacked(tallies[quantity.tally]), protocol)[0]
            scores[measure.name] = float(
                curve[0] if len(curve) == 1 else curve.max() if measure.at_peak else curve.sum() / len(curve)
            )
    return scores


def chosen(images: Sequence[str], flags: np.ndarray) -> list[str]:
    return [images[row] for row in np.flatnonzero(flags).tolist()]


def fit_of(shape: tuple[int, ...], wanted: tuple[int, int]) -> Fit:
    if shape == wanted:
        return Fit.SAME
    if abs(math.log(shape[0] * wanted[1] / (shape[1] * wanted[0]))) < 0.02 + 1 / min(*shape, *wanted):
        return Fit.RESIZED
    return Fit.TRANSPOSED if abs(math.log(shape[0] * wanted[0] / (shape[1] * wanted[1]))) < 0.02 else Fit.RESHAPED


def _tallies(
    settings: Settings,
    values: np.ndarray,
    truth: Truth,
    origin: object,
    previous: Pair | None = None,
    protocol: Any = None,
) -> tuple[Pair | None, list[Any]]:
    if not settings.talliers:
        return None, []
    try:
        pair = truth.pair(values, protocol or settings.protocol)
        pair.previous = previous
        tallies = [tally(pair) for tally in settings.talliers]
        # Or a clip's last frame would keep all the others in memory.
        pair.previous = None
        return pair, tallies
    except (FileError, MissingExtraError):
        raise
    except SalmarkError as error:
        raise FileError(origin, str(error)) from error


def _shared_tallies(settings: Settings, values: np.ndarray, truth: Truth, origin: object) -> list[Any]:
    """Another protocol's tallies serve if this one agrees with it in every choice that was looked at."""
    _, known = remembered((truth, id(values), settings.talliers), lambda: (values, list[tuple[Watched, list[Any]]]()))
    for watched, tallies in known:
        if watched.agrees_with(settings.protocol):
            return tallies
    watched = Watched(settings.protocol)
    known.append((watched, _tallies(settings, values, truth, origin, protocol=watched)[1]))
    return known[-1][1]


def _stacked(tally: Any) -> np.ndarray:
    """A stack that holds just this tally."""
    return tally[None] if isinstance(tally, np.ndarray) and tally.ndim else np.array([[tally]], np.float64)
