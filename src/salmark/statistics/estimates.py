"""A figure with its spread and its 95% interval."""

import math
from typing import NamedTuple

import numpy as np


class Estimate(NamedTuple):
    value: float | None
    n: int
    std: float | None
    """The sample standard deviation of the scores."""
    ci_low: float | None
    ci_high: float | None


class Sampled(NamedTuple):
    """One model's scores on one measure."""

    value: float
    samples: np.ndarray
    replicates: np.ndarray | None = None
    """The figure in each bootstrap resample, if it is no mean of the samples."""


def estimate(scores: Sampled) -> Estimate:
    """Student's interval, with the bootstrap's standard error for a figure that is no mean."""
    samples = scores.samples[~np.isnan(scores.samples)]
    value = None if math.isnan(scores.value) else scores.value
    if value is None or len(samples) < 2:
        return Estimate(value, len(samples), None, None, None)
    deviation = float(samples.std(ddof=1))
    error = deviation / math.sqrt(len(samples)) if scores.replicates is None else spread(scores.replicates)
    reach = half_width(error, len(samples))
    return Estimate(value, len(samples), deviation, value - reach, value + reach)


def spread(replicates: np.ndarray) -> float:
    return float(np.nanstd(replicates, ddof=1))


def half_width(standard_error: float, n: int, level: float = 0.95) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(n - 1, (1 + level) / 2)) * standard_error
