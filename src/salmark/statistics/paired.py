"""Two-sided paired tests between models, and of a model against the truth."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np

from salmark.errors import SalmarkError, unknown_choice
from salmark.statistics.estimates import Sampled, half_width, spread

TESTS = ("t", "wilcoxon", "permutation")
PERMUTATIONS = 9999
_FEW = 13
"""So many samples have fewer sign patterns than that."""

# Scores that differ by less are the same score, reached by sums in another order.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Testing:
    test: str = "t"
    alpha: float = 0.05
    seed: int = 0

    def __post_init__(self) -> None:
        if self.test not in TESTS:
            raise unknown_choice("test", self.test, TESTS)
        if not 0 < self.alpha < 1:
            raise SalmarkError(f"Alpha is {self.alpha}, but must lie between 0 and 1. The usual level is 0.05.")
        if not 0 <= self.seed < 2**32:
            raise SalmarkError(f"The seed is {self.seed}, but must be a whole number from 0 to {2**32 - 1}.")


class Difference(NamedTuple):
    """A test of whether a − b is 0."""

    difference: float | None
    ci_low: float | None
    ci_high: float | None
    statistic: float | None
    p: float | None
    n: int
    test: str

    @property
    def lean(self) -> float:
        """Positive if a is the larger. Wilcoxon's test is about ranks, which can lean against the mean."""
        return (self.statistic if self.test == "wilcoxon" else self.difference) or 0.0


class Comparison(NamedTuple):
    a: str
    b: str
    difference: float | None
    """a − b, whatever the measure's direction."""
    ci_low: float | None
    ci_high: float | None
    statistic: float | None
    p: float | None
    n: int
    test: str
    p_adjusted: float | None
    wins: int
    """The samples on which a is the better."""
    ties: int
    losses: int
    winner: str | None
    """The better model, if the difference is significant."""


def compare_models(
    scores: Mapping[str, Sampled], direction: Literal["higher", "lower", "zero"], testing: Testing
) -> list[Comparison]:
    """Test every pair of models on one measure, with Holm's correction over those pairs."""
    pairs = list(combinations(scores, 2))
    tests = [paired_difference(scores[a], scores[b], testing) for a, b in pairs]
    adjusted = holm([test.p for test in tests])
    deciding, deciding_p = tests, adjusted
    if direction == "zero":
        # A bias of +0.1 differs from one of −0.1, yet neither is better.
        sizes = {model: _made_positive(sampled) for model, sampled in scores.items()}
        deciding = [paired_difference(sizes[a], sizes[b], testing) for a, b in pairs]
        deciding_p = holm([test.p for test in deciding])
    comparisons = []
    for index, (a, b) in enumerate(pairs):
        first, second = scores[a].samples, scores[b].samples
        lead = abs(second) - abs(first) if direction == "zero" else first - second
        lead = -lead if direction == "lower" else lead
        wins, losses = int((lead > _ROUNDING).sum()), int((lead < -_ROUNDING).sum())
        winner = _winner(a, b, deciding[index], deciding_p[index], direction, testing.alpha)
        ties = tests[index].n - wins - losses
        comparisons.append(Comparison(a, b, *tests[index], adjusted[index], wins, ties, losses, winner))
    return comparisons


def paired_difference(a: Sampled, b: Sampled, testing: Testing) -> Difference:
    differences = a.samples - b.samples
    differences = differences[~np.isnan(differences)]
    differences[abs(differences) < _ROUNDING] = 0
    n = len(differences)
    if a.replicates is None or b.replicates is None:
        name = {"t": "paired t"}.get(testing.test, testing.test)
        gap = float(differences.mean()) if n else None
        error = float(differences.std(ddof=1)) / math.sqrt(n) if n > 1 else 0.0
    else:
        name = "paired bootstrap"
        gap = (0.0 if abs(a.value - b.value) < _ROUNDING else a.value - b.value) if n else None
        error = spread(a.replicates - b.replicates) if n > 1 else 0.0
    if gap is None or n < 2:
        return Difference(gap, None, None, None, None, n, name)
    statistic: float | None
    if name == "wilcoxon":
        statistic, p = _wilcoxon(differences)
    elif name == "permutation":
        statistic, p = gap, _sign_flips(differences, testing.seed)
    else:
        statistic, p = _student(gap, error, n)
    reach = half_width(error, n)
    return Difference(gap, gap - reach, gap + reach, statistic, p, n, name)


def against_zero(scores: Sampled, testing: Testing) -> Difference:
    """Test scores that are already differences from the truth."""
    no_replicates = None if scores.replicates is None else np.zeros_like(scores.replicates)
    return paired_difference(scores, Sampled(0.0, np.zeros_like(scores.samples), no_replicates), testing)


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    ascending = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    floor = 0.0
    for rank, (p, index) in enumerate(ascending):
        adjusted[index] = floor = max(floor, min(1.0, (len(ascending) - rank) * p))
    return adjusted


def _winner(a: str, b: str, test: Difference, p: float | None, direction: str, alpha: float) -> str | None:
    if p is None or p >= alpha:
        return None
    return a if (test.lean > 0) == (direction == "higher") else b


def _made_positive(scores: Sampled) -> Sampled:
    if scores.value >= 0:
        return scores
    return Sampled(-scores.value, -scores.samples, None if scores.replicates is None else -scores.replicates)


def _student(gap: float, error: float, n: int) -> tuple[float | None, float]:
    from scipy.special import stdtr

    if error < _ROUNDING / n:
        return (None, 0.0) if gap else (0.0, 1.0)
    return gap / error, float(2 * stdtr(n - 1, -abs(gap / error)))


def _wilcoxon(differences: np.ndarray) -> tuple[float, float]:
    """The sum of signed ranks, and its p."""
    from scipy.stats import rankdata, wilcoxon

    nonzero = differences[differences != 0]
    if not len(nonzero):
        return 0.0, 1.0
    signed_ranks = rankdata(abs(nonzero)) * np.sign(nonzero)
    total = float(signed_ranks.sum())
    # With ties among so few, SciPy also tries every sign pattern, but a thousand times more slowly.
    if len(differences) <= _FEW:
        return total, _sign_flips(signed_ranks, 0)
    # With ties or zeros the exact distribution is wrong, yet old releases of SciPy would use it.
    if len(np.unique(abs(nonzero))) < len(differences):
        return total, math.erfc(abs(total) / math.sqrt(2 * (signed_ranks @ signed_ranks)))
    return total, float(wilcoxon(differences).pvalue)


def _sign_flips(differences: np.ndarray, seed: int) -> float:
    """The share of sign patterns with a sum at least as far from 0: all patterns if they are few."""
    n = len(differences)
    is_exact = n <= _FEW
    # The signed sums of each eight differences, for all 256 patterns, make one random byte do eight flips.
    signs = 1.0 - 2 * np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
    random = np.random.RandomState(seed)
    sums = np.zeros(2**n if is_exact else PERMUTATIONS)
    for index, eight in enumerate(np.pad(differences, (0, -n % 8)).reshape(-1, 8)):
        if is_exact:
            patterns: np.ndarray = (np.arange(len(sums)) >> 8 * index) & 255
        else:
            patterns = random.randint(0, 256, len(sums), dtype=np.uint8)
        sums += (signs @ eight)[patterns]
    as_far = np.count_nonzero(abs(sums) >= abs(differences.sum()) * (1 - 1e-9))
    return float(as_far / len(sums) if is_exact else (as_far + 1) / (len(sums) + 1))
