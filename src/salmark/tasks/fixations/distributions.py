"""Measures that read the map as numbers, not ranks: NSS, CC, SIM, KL, bits, RMSE, area and EMD."""

import math

import numpy as np

from salmark.core.resizing import resized
from salmark.errors import SalmarkError, import_extra
from salmark.jit import summing_kernel
from salmark.regions.confusion import selected_pixels
from salmark.regions.tally import BINARY
from salmark.tasks.fixations.crowd import Baseline
from salmark.tasks.fixations.density import sums
from salmark.tasks.fixations.options import FixationProtocol
from salmark.tasks.fixations.pair import FixationPair

_EMD_CELL = 32
_MOST_EMD_CELLS = 8192


class _Distribution:
    """Values less `floor`, times `scale`, plus `flat` sum to 1. A blank map becomes uniform."""

    def __init__(self, low: float, mean: float, size: int, *, from_minimum: bool) -> None:
        self.floor = low if from_minimum else min(low, 0.0)
        is_blank = mean <= self.floor
        self.scale, self.flat = (0.0, 1 / size) if is_blank else (1 / (size * (mean - self.floor)), 0.0)

    def __call__(self, values: np.ndarray, plus: float = 0) -> np.ndarray:
        above = np.subtract(values, self.floor, dtype=np.float64) if self.floor else values
        chances = np.multiply(above, self.scale, dtype=np.float64)
        chances += self.flat + plus
        return chances


def _of_map(pair: FixationPair, *, from_minimum: bool) -> _Distribution:
    return _Distribution(pair.extremes[0], pair.moments[0], pair.flat.size, from_minimum=from_minimum)


def nss(pair: FixationPair) -> float:
    mean, squares = pair.moments
    if squares == 0:
        return 0.0
    deviation = math.sqrt(squares / (pair.flat.size - (pair.protocol.nss_divisor == "n-1")))
    return float(pair.fixated.mean(dtype=np.float64) - mean) / deviation


def cc(pair: FixationPair) -> float:
    pair = pair.blurred
    density, (_, squares) = pair.gaze.density, pair.moments
    if density.low == density.high:
        return math.nan
    if squares == 0:
        return 0.0
    spread = max(density.squares - density.total * density.mean, 1e-300)
    return min(1.0, max(-1.0, pair.derived(_covariation) / math.sqrt(squares) / math.sqrt(spread)))


def _covariation(pair: FixationPair) -> float:
    return _by_mass(pair, pair.levels.values, pair.moments[0])


def _by_mass(pair: FixationPair, terms: np.ndarray, offset: float = 0) -> float:
    """Σ (terms − offset)·G, for one term at each level."""
    assert pair.levels.mass is not None
    return sums(terms, pair.levels.mass, offset)[1]


def rmse(pair: FixationPair) -> float:
    """Of the scaled map against the density scaled to 0..1, from the moments of both."""
    density, size, (mean, squares) = pair.gaze.density, pair.flat.size, pair.moments
    if density.low == density.high:
        return math.nan
    map_span, span = pair.region.white - pair.region.black, density.high - density.low
    offset = (mean - pair.region.black) / map_span - (density.mean - density.low) / span
    variation = (
        squares / map_span**2
        + (density.squares - density.total * density.mean) / span**2
        - 2 * pair.derived(_covariation) / (map_span * span)
    )
    return math.sqrt(max(0.0, offset**2 + variation / size))


def areas(pair: FixationPair) -> np.ndarray:
    """The scaled map's area above one half less the density's, and the density's."""
    density = pair.gaze.density
    if density.low == density.high:
        return np.full(2, np.nan)
    selected = selected_pixels(pair.region)[:, BINARY[0]].sum()
    return np.array([selected / pair.flat.size - density.area, density.area])


def sim(pair: FixationPair) -> float:
    pair = pair.blurred
    density, from_minimum = pair.gaze.density, pair.protocol.distributions == "min-max"
    if density.total == 0:
        return math.nan
    ours = _of_map(pair, from_minimum=from_minimum)
    theirs = _Distribution(density.low, density.mean, pair.flat.size, from_minimum=from_minimum)
    lines = [(line.floor, line.scale, line.flat) for line in (ours, theirs)]
    return min(1.0, _overlap(pair.flat, density.values.reshape(-1), *lines))


@summing_kernel
def _overlap(values: np.ndarray, density: np.ndarray, ours: tuple, theirs: tuple) -> float:
    total = 0.0
    for index in range(len(values)):
        total += min(
            (np.float64(values[index]) - ours[0]) * ours[1] + ours[2],
            (np.float64(density[index]) - theirs[0]) * theirs[1] + theirs[2],
        )
    return total


def kl(pair: FixationPair) -> float:
    # The benchmarks' second ε, outside the quotient, moves the sum by less than ε.
    pair = pair.blurred
    density, levels = pair.gaze.density, pair.levels
    if density.total == 0:
        return math.nan
    chances = _of_map(pair, from_minimum=False)(levels.values, plus=pair.protocol.epsilon)
    return max(0.0, density.negative_entropy - _by_mass(pair, np.log(chances, out=chances)) / density.total)


def map_bits(pair: FixationPair) -> np.ndarray:
    """For each fixation, the bits above uniform of an ordinary map that is read as a density."""
    ours = _of_map(pair, from_minimum=pair.protocol.distributions == "min-max")
    return _bits(ours(pair.fixated), pair.flat.size, pair.protocol)


def baseline_bits(baseline: Baseline, pixels: np.ndarray, protocol: FixationProtocol) -> np.ndarray:
    size, from_minimum = math.prod(baseline.shape), protocol.distributions == "min-max"
    theirs = _Distribution(float(baseline.grid.min()), baseline.total() / size, size, from_minimum=from_minimum)
    return _bits(theirs(baseline.at(pixels)), size, protocol)


def _bits(chances: np.ndarray, size: int, protocol: FixationProtocol) -> np.ndarray:
    share = protocol.uniform_share
    return np.log2(((1 - share) * chances + protocol.epsilon) * size + share)


def emd(pair: FixationPair) -> float:
    transport = import_extra("ot", extra="emd", package="POT", purpose="The measure emd")
    height, width = (-(-side // _EMD_CELL) for side in pair.gaze.shape)
    if height * width > _MOST_EMD_CELLS:
        raise SalmarkError("is too large for EMD, whose limit is about 8 megapixels. Leave emd out.")
    if pair.gaze.density.total == 0:
        return math.nan
    ours, theirs = (
        # Bicubic shrinking rings a little below 0, which is no mass.
        resized(plane.astype(np.float32), (height, width), "bicubic").clip(0).astype(np.float64).ravel()
        for plane in (_of_map(pair, from_minimum=False)(pair.values), pair.gaze.density.values)
    )
    # Mass that both have in a cell need not move, which leaves a far smaller problem.
    surplus = ours / ours.sum() - theirs / theirs.sum()
    sources, targets = np.flatnonzero(surplus > 0), np.flatnonzero(surplus < 0)
    if not len(sources) or not len(targets):
        return 0.0
    costs = np.hypot(sources[:, None] // width - targets // width, sources[:, None] % width - targets % width)
    return float(transport.emd2(surplus[sources], -surplus[targets], costs, numItermax=10**8))
