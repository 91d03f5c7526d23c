"""Each measure's mean over the pairs of scanpaths on one image. Pairs without a value do not count."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from salmark.tasks.scanpaths import kernels
from salmark.tasks.scanpaths.pair import ScanpathPair
from salmark.tasks.scanpaths.paths import FEWEST, Scanpaths


def multimatch(pair: ScanpathPair) -> np.ndarray:
    """Shape, direction, length, position and duration."""
    diagonal = math.hypot(*pair.human.shape)
    differences = _each(pair, kernels.saccade_differences, _saccades, where=lambda paths: paths.lengths >= FEWEST)
    return 1 - _mean(differences) / (2 * diagonal, math.pi, diagonal, diagonal, 1)


def scanmatch(pair: ScanpathPair) -> float:
    return _scanmatch(pair, lambda paths: 1, None)


def scanmatch_timed(pair: ScanpathPair) -> float:
    def repeats(paths: Scanpaths) -> np.ndarray:
        return np.rint(np.floor(np.fmax(paths.points[:, 2], 0)) / pair.protocol.time_bin)

    return _scanmatch(pair, repeats, lambda paths: paths.are_timed)


def string_edit(pair: ScanpathPair) -> float:
    count = pair.protocol.edit_grid

    def symbols(paths: Scanpaths) -> np.ndarray:
        if pair.protocol.edit_cells == "equal":
            return _cells(paths, count, count, 1)
        # The last pixels of a row then share their symbol with the first cell of the next row.
        steps = np.maximum(np.array(paths.shape[::-1]) // count, 1)
        rows = np.ones_like(paths.points)
        rows[:, 0] = (_pixels(paths) // steps) @ (1, count)
        return rows

    return 0.0 - float(_mean(_each(pair, kernels.alignments, symbols, 0.0, 1.0, -1.0)[:, 1]))


def dtw(pair: ScanpathPair) -> float:
    return float(_mean(_each(pair, kernels.warping_distances, lambda paths: paths.points)))


def stde(pair: ScanpathPair) -> float:
    return float(_mean(_each(pair, kernels.embedding_similarities, lambda paths: paths.points / max(paths.shape))))


def _scanmatch(
    pair: ScanpathPair, repeats: Callable[[Scanpaths], Any], where: Callable[[Scanpaths], np.ndarray] | None
) -> float:
    protocol, threshold = pair.protocol, float(pair.protocol.scanmatch_threshold)

    def cells(paths: Scanpaths) -> np.ndarray:
        return _cells(paths, protocol.scanmatch_columns, protocol.scanmatch_rows, repeats(paths))

    return float(_mean(_each(pair, kernels.alignments, cells, threshold, math.inf, 0.0, where=where)[:, 0])) / threshold


def _each(
    pair: ScanpathPair,
    kernel: Callable[..., np.ndarray],
    rows_of: Callable[[Scanpaths], np.ndarray],
    *arguments: float,
    where: Callable[[Scanpaths], np.ndarray] | None = None,
) -> np.ndarray:
    """The kernel's results for those pairs whose two scanpaths pass `where`."""
    human, predicted = pair.human, pair.predicted
    chosen = pair.chosen if where is None else pair.chosen & where(human)[:, None] & where(predicted)
    pairs = np.empty((np.count_nonzero(chosen), 2), np.int64)
    pairs[:, 0], pairs[:, 1] = chosen.nonzero()
    return kernel((rows_of(human), human.starts, rows_of(predicted), predicted.starts), pairs, *arguments)


def _mean(values: np.ndarray) -> Any:
    is_known = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return values.sum(axis=0, where=is_known) / is_known.sum(axis=0)


def _saccades(paths: Scanpaths) -> np.ndarray:
    rows = np.zeros((len(paths.points), 7))
    rows[:-1, :2] = paths.points[1:, :2] - paths.points[:-1, :2]
    rows[:, 2], rows[:, 3] = np.arctan2(rows[:, 1], rows[:, 0]), np.hypot(rows[:, 0], rows[:, 1])
    rows[:, 4:] = paths.points
    return rows


def _pixels(paths: Scanpaths) -> np.ndarray:
    height, width = paths.shape
    return np.floor(np.minimum(np.maximum(paths.points[:, :2], 0), (width - 1, height - 1)))


def _cells(paths: Scanpaths, columns: int, rows: int, repeats: Any) -> np.ndarray:
    cells = np.empty(paths.points.shape)
    cells[:, :2], cells[:, 2] = np.floor(_pixels(paths) * (columns, rows) / paths.shape[::-1]), repeats
    return cells
