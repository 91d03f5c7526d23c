"""What a model predicts for the other images. Its density divided by that is its best map for shuffled AUC."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from salmark.arrays import frozen
from salmark.errors import SalmarkError
from salmark.io.sources import Source
from salmark.jit import kernel
from salmark.log_density import LogDensity, is_log_density, neighbours
from salmark.parallel.workers import Compute, run_chunks
from salmark.tasks.fixations.crowd import Shape

_COMMON_GRID = (500, 500)
"""For images of several sizes, as on the MIT/Tübingen benchmark."""
_CHUNKS, _SMALLEST_CHUNK = 64, 24
_SECONDS_PER_PIXEL, _BYTES_PER_PIXEL = 8e-9, 64
# Ratios that are equal but for rounding must tie, as they all do for a model that ignores the image.
_DECIMALS = 9


class DensitySum:
    """Each pixel's largest term is kept apart, so that taking it away leaves the others' digits."""

    def __init__(self, shapes: Iterable[Shape]) -> None:
        first, *others = set(shapes)
        grid = _COMMON_GRID if others else first
        self.largest, self.rest, self.count = np.zeros(grid), np.zeros(grid), 0

    def add(self, density: LogDensity) -> None:
        fitted = density.resized(self.rest.shape)
        self._add(fitted, 1 / fitted.total)
        self.count += 1

    def join(self, other: "DensitySum") -> None:
        self._add(other.largest, 1.0)
        self.rest += other.rest
        self.count += other.count

    def log_ratios(self, density: LogDensity) -> Callable[[np.ndarray], np.ndarray]:
        """A function from pixels to the logarithm of one of its terms over the mean of the others."""
        grid = self.rest.shape
        fitted = density.resized(grid)

        def log_mean(cells: np.ndarray) -> np.ndarray:
            own = fitted.reshape(-1)[cells] * (1 / fitted.total)
            others = self.rest.reshape(-1)[cells] + (self.largest.reshape(-1)[cells] - own)
            return np.log(np.maximum(others / (self.count - 1), np.finfo(np.float64).tiny))

        def interpolated(pixels: np.ndarray) -> np.ndarray:
            rows, columns = np.divmod(pixels, density.shape[1])
            above, below, down = neighbours(rows, density.shape[0], grid[0])
            left, right, across = neighbours(columns, density.shape[1], grid[1])
            upper, lower = (
                log_mean(start + left) * (1 - across) + log_mean(start + right) * across
                for start in (above * grid[1], below * grid[1])
            )
            return upper * (1 - down) + lower * down

        def ratios(pixels: np.ndarray) -> np.ndarray:
            others = log_mean(pixels) if density.shape == grid else interpolated(pixels)
            with np.errstate(over="ignore"):
                return (density.logarithms(pixels) - others).round(_DECIMALS)

        return ratios

    def _add(self, values: np.ndarray, scale: float) -> None:
        _add_terms(self.largest.reshape(-1), self.rest.reshape(-1), frozen(values).reshape(-1), scale)


@kernel
def _add_terms(largest: np.ndarray, rest: np.ndarray, values: np.ndarray, scale: float) -> None:
    for index in range(len(values)):
        term = values[index] * scale
        rest[index] += min(largest[index], term)
        largest[index] = max(largest[index], term)


@dataclass
class _Summed(Source):
    """Log densities that each know the sum of all."""

    total: DensitySum | None = None

    def read(self, image: str, fit: Shape | None = None) -> tuple[Any, Hashable]:
        values, facts = super().read(image, fit)
        if is_log_density(values):
            values.others = self.total
        return values, facts


def summed(source: Source, shapes: dict[str, Shape], compute: Compute) -> Source:
    """Read every file once ahead. The parts are added in order, so the workers' number changes no digit."""
    if isinstance(source, _Summed) and source.total and source.total.count == len(shapes):
        return source
    images, total = list(shapes), DensitySum(shapes.values())
    step = max(_SMALLEST_CHUNK, len(images) // _CHUNKS)
    parts = [{image: shapes[image] for image in images[start : start + step]} for start in range(0, len(images), step)]
    chunks = [(source.part(part), part, total.rest.shape) for part in parts]
    pixels = [height * width for height, width in shapes.values()]
    costs: dict[str, Any] = {"seconds": sum(pixels) * _SECONDS_PER_PIXEL, "memory": max(pixels) * _BYTES_PER_PIXEL}
    waiting, joined = {}, 0
    with closing(run_chunks(_sum, chunks, compute, **costs)) as results:
        for index, part in results:
            waiting[index] = part
            while joined in waiting:
                total.join(waiting.pop(joined))
                joined += 1
            compute.progress("Averaging densities", min(joined * step, len(images)), len(images))
    return replace(_Summed(**vars(source)), total=total if total.count > 1 else None)


def _sum(chunk: tuple[Source, dict[str, Shape], Shape]) -> DensitySum:
    source, shapes, grid = chunk
    total = DensitySum([grid])
    for image, shape in shapes.items():
        # Scoring meets a bad file again, and names it with all the others.
        with suppress(SalmarkError):
            values = source.read(image, shape)[0]
            if is_log_density(values):
                total.add(values.resized(shape))
    return total


def sum_of(densities: Sequence[LogDensity]) -> DensitySum:
    total = DensitySum((density.shape[0], density.shape[1]) for density in densities)
    for density in densities:
        total.add(density)
    return total
