"""Figures on the images as they are, and then on each seeded resample of them.

Row 0 of every array is the measurement itself, so that one piece of code gives the table and its firmness.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from salmark.core.dataset import Dataset
from salmark.ranking.evidence import FIGURES, Entrant, Evidence
from salmark.statistics.estimates import Sampled, estimate
from salmark.statistics.resampling import RESAMPLES, bootstrap_counts


class Resampled(NamedTuple):
    """A number with its 95% interval, and its value in each row."""

    rows: np.ndarray
    ci_low: float | None
    ci_high: float | None

    @property
    def value(self) -> float:
        return float(self.rows[0])


class Resistance(NamedTuple):
    """What one attack does to one model."""

    clean: float | None
    attacked: float | None
    n: int
    """The images in which the attack leaves an object, over which those two means of adaptive F are taken."""
    retention: Resampled | None
    """0 if the clean score is 0: a model that finds nothing has not resisted."""
    consistency: Resampled | None


class Resampler:
    def __init__(self, evidence: Evidence, dataset: Dataset | None, seed: int) -> None:
        self.evidence, self.dataset, self.seed = evidence, dataset, seed
        self.rows = 1 if dataset is None else 1 + RESAMPLES

    def figure(self, name: str) -> np.ndarray:
        """Shaped rows × models, with NaN where it is unknown."""
        entrants = self.evidence.entrants
        values = np.array([[entrant.figures.get(name, np.nan) for entrant in entrants]])
        if self.dataset is None:
            return values
        scores = [self.dataset.sampled(entrant.name, FIGURES.get(name, FIGURES["f"])) for entrant in entrants]
        samples = np.column_stack([found.samples for found in scores])
        counts, sums, squares = _sums(self._image_draws, samples)
        with np.errstate(invalid="ignore", divide="ignore"):
            if name == "spread":
                drawn = np.sqrt(np.maximum(squares - sums**2 / counts, 0) / (counts - 1))
            else:
                drawn = sums / counts
                for column, found in enumerate(scores):
                    if found.replicates is not None:
                        drawn[:, column] = found.replicates
        # A resample that draws no image with a score says nothing new.
        return np.vstack([values, np.where(np.isfinite(drawn) & np.isfinite(values), drawn, values)])

    def resistance(self, entrant: Entrant, attack: str) -> Resistance | None:
        pairs = np.array([pair or (np.nan, np.nan) for pair in entrant.attacked.get(attack, [])]).reshape(-1, 2)
        n, consistency = int(np.isfinite(pairs[:, 0]).sum()), self._mean(entrant.consistencies.get(attack, []))
        if not n:
            return consistency and Resistance(None, None, 0, None, consistency)
        clean, attacked = map(float, np.nanmean(pairs, axis=0))
        value = attacked / clean if clean else 0.0
        _, sums, _ = _sums(self._sample_draws, pairs)
        drawn = np.divide(sums[:, 1], sums[:, 0], out=np.full(len(sums), value), where=sums[:, 0] > 0)
        # A ratio of means has no scores of its own, so its interval takes the bootstrap's standard error.
        *_, low, high = estimate(Sampled(value, pairs[:, 0], drawn))
        return Resistance(clean, attacked, n, Resampled(np.append(value, drawn), low, high), consistency)

    def _mean(self, scores: list[float]) -> Resampled | None:
        if not scores:
            return None
        samples = np.array(scores)
        *_, low, high = estimate(Sampled(float(samples.mean()), samples))
        return Resampled(np.append(samples.mean(), self._sample_draws @ samples / len(samples)), low, high)

    @cached_property
    def _image_draws(self) -> np.ndarray:
        assert self.dataset is not None
        return bootstrap_counts(len(set(self.dataset.clips or self.dataset.images)), self.seed)

    @cached_property
    def _sample_draws(self) -> np.ndarray:
        return bootstrap_counts(len(self.evidence.sample), self.seed)


def _sums(draws: np.ndarray, samples: np.ndarray) -> list[np.ndarray]:
    """In each resample, the count, sum and sum of squares of each column's scores."""
    known = np.nan_to_num(samples)
    terms = np.hstack([np.isfinite(samples), known, known**2])
    total = np.zeros((len(draws), terms.shape[1]))
    for start in range(0, len(terms), 1024):
        total += draws[:, start : start + 1024] @ terms[start : start + 1024]
    return np.hsplit(total, 3)
