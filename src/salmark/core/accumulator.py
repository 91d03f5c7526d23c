"""The work of one chunk: load each truth once, and tally every model's map against it."""

import enum
import math
import os
import typing
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from salmark.core.measure import Observer
from salmark.core.protocol import Protocol
from salmark.errors import FileError, MissingExtraError, SalmarkError, counted, some
from salmark.io.images import ABSENT
from salmark.io.maps import read_map

# Once glibc has freed a block this large, it keeps smaller ones for reuse. Otherwise every image's arrays
# are returned to the system and paged in again, which takes a fifth of the time.
np.empty(31 * 2**20, np.uint8)


class Remark(enum.IntEnum):
    """Bits that say what was noticed about a truth or a map."""

    BRIGHT = 1
    FAINT = 2
    RESIZED = 4
    RESHAPED = 8
    TRANSPOSED = 16


class Prepared(typing.Protocol):
    """One image's truth, ready for any number of maps."""

    shape: tuple[int, int]

    @property
    def share(self) -> float:
        """The object's share of the image."""

    def digest(self) -> bytes: ...

    def picture(self) -> np.ndarray:
        """H×W uint8, to show people."""


class TruthSource(typing.Protocol):
    """A picklable recipe for one image's truth."""

    def load(self, protocol: Any) -> tuple[Prepared, int]:
        """The truth, and remarks on it."""

    def pair(self, values: np.ndarray, truth: Any, protocol: Any) -> Any:
        """What observers take."""


Reference = Callable[[Any, Sequence[Observer]], list[Any]]
"""Makes a row's tallies from the truth alone."""


class Chunk(NamedTuple):
    protocol: Protocol
    observers: tuple[Observer, ...]
    truths: Sequence[TruthSource]
    maps: dict[str, Sequence[str]]
    """By model, the path of the map for each truth."""
    references: Mapping[str, Reference]


class Observed(NamedTuple):
    """One pair's tallies, one for each observer."""

    tallies: list[Any]
    remarks: int


@dataclass
class Observations:
    """Tallies of a list of images, with images along the first axis of every array."""

    shares: np.ndarray
    digests: np.ndarray
    truth_remarks: np.ndarray
    tallies: dict[str, list[np.ndarray]] = field(default_factory=dict)
    map_remarks: dict[str, np.ndarray] = field(default_factory=dict)
    errors: list[FileError] = field(default_factory=list)

    @classmethod
    def blank(cls, count: int) -> "Observations":
        return cls(np.zeros(count), np.zeros(count, "V8"), np.zeros(count, np.uint8))

    def record_truth(self, index: int, share: float, digest: bytes, remarks: int) -> None:
        self.shares[index], self.digests[index], self.truth_remarks[index] = share, digest, remarks

    def record_pair(self, index: int, model: str, observed: Observed) -> None:
        if model not in self.tallies:
            self._make_room(model, [first_of(tally) for tally in observed.tallies])
        for stack, tally in zip(self.tallies[model], observed.tallies, strict=True):
            stack[index] = tally
        self.map_remarks[model][index] = observed.remarks

    def insert(self, rows: slice | np.ndarray, part: "Observations") -> None:
        self.shares[rows], self.digests[rows], self.truth_remarks[rows] = (
            part.shares,
            part.digests,
            part.truth_remarks,
        )
        self.errors += part.errors
        for model, stacks in part.tallies.items():
            if model not in self.tallies:
                self._make_room(model, stacks)
            for whole, stack in zip(self.tallies[model], stacks, strict=True):
                whole[rows] = stack
            self.map_remarks[model][rows] = part.map_remarks[model]

    def _make_room(self, model: str, examples: list[np.ndarray]) -> None:
        count = len(self.shares)
        self.tallies[model] = [np.zeros((count, *stack.shape[1:]), stack.dtype) for stack in examples]
        self.map_remarks[model] = np.zeros(count, np.uint8)


def chosen(images: Sequence[str], flags: np.ndarray) -> list[str]:
    return [images[row] for row in np.flatnonzero(flags).tolist()]


def first_of(tally: Any) -> np.ndarray:
    """A stack that holds just this tally."""
    return tally[None] if isinstance(tally, np.ndarray) and tally.ndim else np.array([[tally]], np.float64)


def observe_chunk(chunk: Chunk) -> Observations:
    """Bad files are collected, not raised, so that one run names them all."""
    observations = Observations.blank(len(chunk.truths))
    for index, source in enumerate(chunk.truths):
        truth = None
        try:
            truth, remarks = source.load(chunk.protocol)
            observations.record_truth(index, truth.share, truth.digest(), remarks)
            for name, tallies_of in chunk.references.items():
                observations.record_pair(index, name, Observed(tallies_of(truth, chunk.observers), 0))
        except FileError as error:
            observations.errors.append(FileError(error.path, error.cause))
        for model, entries in chunk.maps.items():
            entry = entries[index]
            try:
                values = read_map(entry)
                if truth is not None:
                    observed = observe_pair(values, source.pair, truth, chunk.protocol, chunk.observers, entry)
                    observations.record_pair(index, model, observed)
            except FileError as error:
                # A fresh error, because a traceback would keep the images in memory.
                observations.errors.append(FileError(error.path, error.cause))
    return observations


def observe_pair(
    values: np.ndarray,
    make_pair: Callable[[np.ndarray, Any, Any], Any],
    truth: Prepared,
    protocol: Protocol,
    observers: Iterable[Observer],
    origin: object,
) -> Observed:
    try:
        pair = make_pair(values, truth, protocol)
        return Observed([observe(pair) for observe in observers], _size_remarks(values.shape, truth.shape))
    except (FileError, MissingExtraError):
        raise
    except SalmarkError as error:
        raise FileError(origin, str(error)) from error


def raise_for_unshared(errors: Iterable[FileError]) -> None:
    if unseen := sorted({error.path for error in errors if error.cause == ABSENT and os.path.exists(error.path)}):
        raise SalmarkError(
            f"A worker lacks files that are here: {some(unseen, 3)}. "
            "Every worker needs them at the same paths, on a shared file system."
        )


def raise_for(errors: Iterable[FileError]) -> None:
    """Name every bad file, grouped by cause."""
    errors = list(errors)
    raise_for_unshared(errors)
    paths = defaultdict(set)
    for error in errors:
        paths[error.cause].add(error.path)
    paragraphs = [
        f"{min(group)} {cause}"
        if len(group) == 1
        else f"Each of these {counted(len(group), 'file')} {cause}\n  " + "\n  ".join(sorted(group))
        for cause, group in paths.items()
    ]
    if paragraphs:
        raise SalmarkError("\n".join(sorted(paragraphs)))


def _size_remarks(shape: tuple[int, ...], wanted: tuple[int, int]) -> int:
    if shape == wanted:
        return 0
    stretch = math.log(shape[0] * wanted[1] / (shape[1] * wanted[0]))
    if abs(stretch) < 0.02 + 1 / min(*shape, *wanted):
        return Remark.RESIZED
    is_transposed = abs(math.log(shape[0] * wanted[0] / (shape[1] * wanted[1]))) < 0.02
    return Remark.RESIZED | (Remark.TRANSPOSED if is_transposed else Remark.RESHAPED)
