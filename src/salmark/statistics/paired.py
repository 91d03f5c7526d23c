"""Two-sided paired tests between models, and of a model against the truth."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np

from salmark.errors import SalmarkError, unknown_choice
from salmark.statistics.estimates import Sampled, half_width, spread, with_seeds

TESTS = ("t", "wilcoxon", "permutation")
PERMUTATIONS = 9999
_POWER = 0.8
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
    detectable: float | None = None
    """The least true difference that these samples would show four times in five."""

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
    detectable: float | None
    """Given only if the difference is not significant."""
    p_adjusted: float | None
    wins: int
    """The samples on which a is the better."""
    ties: int
    losses: int
    winner: str | None
    """The better model, if the difference is significant."""


class NoWorse(NamedTuple):
    loss: float | None
    """By how much the new model is worse. Negative if it is better."""
    most: float | None
    """The one-sided upper bound of that loss."""
    p: float | None
    n: int
    is_shown: bool


def compare_models(
    scores: Mapping[str, Sampled], direction: Literal["higher", "lower", "zero"], testing: Testing
) -> list[Comparison]:
    """Test every pair of models on one measure, with Holm's correction over those pairs."""
    pairs = list(combinations(scores, 2))
    # Holm's correction asks at most this much of any one test.
    strictest = replace(testing, alpha=testing.alpha / max(1, len(pairs)))
    tests = [paired_difference(scores[a], scores[b], strictest) for a, b in pairs]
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
        test = tests[index] if (adjusted[index] or 0) >= testing.alpha else tests[index]._replace(detectable=None)
        comparisons.append(Comparison(a, b, *test, adjusted[index], wins, ties, losses, winner))
    return comparisons


def paired_difference(a: Sampled, b: Sampled, testing: Testing) -> Difference:
    differences, gap, error, effective_n = _gap(a, b)
    n, name = len(differences), {"t": "paired t"}.get(testing.test, testing.test)
    if a.seeds is not None or b.seeds is not None:
        name = "t over seeds and images"
    elif a.replicates is not None and b.replicates is not None:
        name = "paired bootstrap"
    if gap is None or n < 2:
        return Difference(gap, None, None, None, None, n, name)
    statistic: float | None
    if name == "wilcoxon":
        statistic, p = _wilcoxon(differences)
    elif name == "permutation":
        statistic, p = gap, _sign_flips(differences, testing.seed)
    else:
        statistic, p = _student(gap, error, effective_n)
    reach, detectable = half_width(error, effective_n), error * _detectable_errors(effective_n - 1, testing.alpha)
    return Difference(
        gap, gap - reach, gap + reach, statistic, p, n, name, detectable if math.isfinite(detectable) else None
    )


def no_worse(new: Sampled, old: Sampled, direction: str, margin: float, alpha: float) -> NoWorse:
    """The one-sided test that the new model loses less than the margin."""
    from scipy.special import stdtr

    if direction == "zero":
        new, old = _made_positive(new), _made_positive(old)
    differences, gap, error, n = _gap(*((old, new) if direction == "higher" else (new, old)))
    if gap is None or len(differences) < 2:
        return NoWorse(gap, None, None, len(differences), False)
    p = float(stdtr(n - 1, (gap - margin) / error)) if error else float(gap >= margin)
    return NoWorse(gap, gap + half_width(error, n, 1 - 2 * alpha), p, len(differences), p < alpha)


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


def _gap(a: Sampled, b: Sampled) -> tuple[np.ndarray, float | None, float, float]:
    """The differences by sample, a − b, its standard error and the n that this error stands for."""
    differences = a.samples - b.samples
    differences = differences[~np.isnan(differences)]
    differences[abs(differences) < _ROUNDING] = 0
    n = len(differences)
    if a.replicates is None or b.replicates is None:
        gap = float(differences.mean()) if n else None
        error = float(differences.std(ddof=1)) / math.sqrt(n) if n > 1 else 0.0
    else:
        gap = (0.0 if abs(a.value - b.value) < _ROUNDING else a.value - b.value) if n else None
        error = spread(a.replicates - b.replicates) if n > 1 else 0.0
    error, freedom = with_seeds(error, n, a, b) if n > 1 else (error, n)
    return differences, gap, error, freedom


@lru_cache(1024)
def _detectable_errors(freedom: float, alpha: float) -> float:
    """The non-centrality at which Student's test has a power of 80%."""
    from scipy.special import nctdtrinc, stdtrit

    return float(nctdtrinc(freedom, 1 - _POWER, stdtrit(freedom, 1 - alpha / 2)))


def _winner(a: str, b: str, test: Difference, p: float | None, direction: str, alpha: float) -> str | None:
    if p is None or p >= alpha:
        return None
    return a if (test.lean > 0) == (direction == "higher") else b


def _made_positive(scores: Sampled) -> Sampled:
    if scores.value >= 0:
        return scores
    return scores._replace(**{name: -part for name, part in scores._asdict().items() if part is not None})


def _student(gap: float, error: float, n: float) -> tuple[float | None, float]:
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
