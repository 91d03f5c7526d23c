"""Figures on the images as they are, and then on each seeded resample of them.

Row 0 of every array is the measurement itself, so that one piece of code gives the table and its firmness.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from salmark.evaluation.run import Dataset
from salmark.ranking.evidence import FIGURES, Entrant, Evidence
from salmark.statistics.estimates import half_width, spread
from salmark.statistics.resampling import RESAMPLES, bootstrap_counts


class Retention(NamedTuple):
    """What one attack leaves of a model's mean adaptive F."""

    clean: float
    attacked: float
    n: int
    value: float
    """0 if the clean score is 0: a model that finds nothing has not resisted."""
    ci_low: float | None
    ci_high: float | None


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

    def retention(self, entrant: Entrant, attack: str) -> tuple[Retention, np.ndarray] | None:
        """With its value in each row. The interval is Student's, with the bootstrap's standard error."""
        pairs = np.array([pair or (np.nan, np.nan) for pair in entrant.attacked.get(attack, [])]).reshape(-1, 2)
        n = int(np.isfinite(pairs[:, 0]).sum())
        if not n:
            return None
        clean, attacked = map(float, np.nanmean(pairs, axis=0))
        value = attacked / clean if clean else 0.0
        _, sums, _ = _sums(self._sample_draws, pairs)
        drawn = np.divide(sums[:, 1], sums[:, 0], out=np.full(len(sums), value), where=sums[:, 0] > 0)
        low = high = None
        if n > 1:
            reach = half_width(spread(drawn), n)
            low, high = value - reach, value + reach
        return Retention(clean, attacked, n, value, low, high), np.append(value, drawn)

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
