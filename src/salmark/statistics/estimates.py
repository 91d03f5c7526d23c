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
    seeds: np.ndarray | None = None
    """The value of each training run, over which the samples are means."""

    @property
    def seed_std(self) -> float | None:
        return None if self.seeds is None or math.isnan(self.value) else float(self.seeds.std(ddof=1))


def estimate(scores: Sampled) -> Estimate:
    """Student's interval, with the bootstrap's standard error for a figure that is no mean."""
    samples = scores.samples[~np.isnan(scores.samples)]
    value = None if math.isnan(scores.value) else scores.value
    if value is None or len(samples) < 2:
        return Estimate(value, len(samples), None, None, None)
    deviation = float(samples.std(ddof=1))
    error = deviation / math.sqrt(len(samples)) if scores.replicates is None else spread(scores.replicates)
    reach = half_width(*with_seeds(error, len(samples), scores))
    return Estimate(value, len(samples), deviation, value - reach, value + reach)


def with_seeds(error: float, n: int, *models: Sampled) -> tuple[float, float]:
    """The standard error over n samples with that of the models' seeds added, and Satterthwaite's effective n."""
    terms = [
        (error**2, n),
        *((item.seeds.var(ddof=1) / len(item.seeds), len(item.seeds)) for item in models if item.seeds is not None),
    ]
    variance = sum(term for term, _ in terms)
    if len(terms) == 1 or not variance:
        return error, n
    return math.sqrt(variance), 1 + 1 / sum((term / variance) ** 2 / (count - 1) for term, count in terms)


def spread(replicates: np.ndarray) -> float:
    return float(np.nanstd(replicates, ddof=1))


def half_width(standard_error: float, n: float, level: float = 0.95) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(n - 1, (1 + level) / 2)) * standard_error
