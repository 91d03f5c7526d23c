"""Errors of single pixels: SAD, MSE and MAD, and their change from frame to frame."""

import math

import numpy as np

from salmark.arrays import frozen
from salmark.jit import summing_kernel
from salmark.tasks.mattes.matte import MattePair


def sad(pair: MattePair) -> float:
    return pair.derived(_totals)[0] / pair.protocol.sum_divisor


def mad(pair: MattePair) -> float:
    return _mean(pair, pair.derived(_totals)[0])


def mse(pair: MattePair) -> float:
    return _mean(pair, pair.derived(_totals)[1])


def dtssd(pair: MattePair) -> float:
    if pair.previous is None:
        return 0.0
    if pair.previous.matte.shape != pair.matte.shape:
        return math.nan
    _, squares = _sums(pair.derived(_signed), pair.previous.derived(_signed))
    return 100 / 255 * math.sqrt(squares / pair.truth.size)


def _mean(pair: MattePair, total: float) -> float:
    count = pair.truth.size if pair.matte.unknown is None else np.count_nonzero(pair.matte.unknown)
    return total / count * pair.protocol.mean_scale if count else 0.0


def _totals(pair: MattePair) -> tuple[float, float]:
    absolute, squares = _sums(pair.clamped.reshape(-1), pair.truth.reshape(-1))
    return absolute / 255, squares / 255**2


def _signed(pair: MattePair) -> np.ndarray:
    return frozen(np.subtract(pair.clamped, pair.truth, dtype=np.float32).reshape(-1))


@summing_kernel
def _sums(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    absolute = squares = 0.0
    for index in range(np.uint64(first.size)):
        gap = np.float64(np.float32(first[index]) - np.float32(second[index]))
        absolute += abs(gap)
        squares += gap * gap
    return absolute, squares
