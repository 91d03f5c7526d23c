"""Measures that follow from the moments of the map: MAE, RMSE and the S-measure of Fan et al. (2017)."""

import math

from salmark.regions.mask import MaskPair
from salmark.regions.tally import BACKGROUND, COUNT, OBJECT, SQUARES, SUM, UNEVENNESS, tally

_EPSILON = 2.0**-52


def mae(pair: MaskPair) -> float:
    return pair.derived(_scores)[0]


def rmse(pair: MaskPair) -> float:
    return pair.derived(_scores)[1]


def s_measure(pair: MaskPair) -> float:
    return pair.derived(_scores)[2]


def _scores(pair: MaskPair) -> tuple[float, float, float]:
    blocks, void_area = pair.derived(tally).moments.tolist(), pair.mask.void_area
    area, inside, inside_squares = _over_blocks(blocks, OBJECT)
    rest, outside, outside_squares = _over_blocks(blocks, BACKGROUND)
    size = area + rest
    absolute = min(1.0, max(0.0, (area - inside + outside) / (size - void_area)))
    squared = min(1.0, max(0.0, (area - 2 * inside + inside_squares + outside_squares) / (size - void_area)))
    if area == 0 or rest == 0:
        return absolute, math.sqrt(squared), 1 - absolute * ((size - void_area) / size)
    objects = area * _evenness(inside / area, area, inside, inside_squares)
    objects += rest * _evenness(1 - outside / rest, rest, outside, outside_squares)
    regions = 0.0
    for block in blocks:
        regions += _weighted_similarity(block[OBJECT], block[BACKGROUND])
    return absolute, math.sqrt(squared), min(1.0, max(0.0, (objects + regions) / (2 * size)))


def _over_blocks(blocks: list[list[list[float]]], side: int) -> tuple[float, float, float]:
    count = total = squares = 0.0
    for block in blocks:
        moments = block[side]
        count, total, squares = count + moments[COUNT], total + moments[SUM], squares + moments[SQUARES]
    return count, total, squares


def _evenness(agreement: float, count: float, total: float, squares: float) -> float:
    deviation = math.sqrt(max(0.0, squares - total * total / count) / (count - 1)) if count > 1 else 0.0
    return 2 * agreement / (agreement * agreement + 1 + deviation + _EPSILON)


def _weighted_similarity(inside: list[float], outside: list[float]) -> float:
    """One block's structural similarity, times its number of pixels."""
    area, size = inside[COUNT], inside[COUNT] + outside[COUNT]
    if area == 0 or area == size:
        return size if inside[UNEVENNESS] + outside[UNEVENNESS] == 0 else 0.0
    map_mean, mask_mean = (inside[SUM] + outside[SUM]) / size, area / size
    map_variance = (inside[SQUARES] + outside[SQUARES] - size * map_mean * map_mean) / (size - 1)
    mask_variance = area * (1 - mask_mean) / (size - 1)
    covariance = (inside[SUM] - area * map_mean) / (size - 1)
    scale = (map_mean * map_mean + mask_mean * mask_mean) * (map_variance + mask_variance)
    return size * 4 * map_mean * mask_mean * covariance / (scale + _EPSILON)
