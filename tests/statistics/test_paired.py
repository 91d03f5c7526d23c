"""Expected values come from SciPy, or are worked by hand."""

import numpy as np
import pytest
from scipy import stats

from salmark.statistics import paired
from salmark.statistics.estimates import Sampled, estimate


def sampled(values):
    values = np.array(values, float)
    return Sampled(float(np.nanmean(values)), values)


def compare(a, b, direction="higher", test="t"):
    return paired.compare_models({"a": sampled(a), "b": sampled(b)}, direction, paired.Testing(test))[0]


@pytest.mark.parametrize("n", [2, 3, 30, 5000])
@pytest.mark.lowest
def test_t_test_and_intervals_against_scipy(n, rng):
    a, b = rng.random(n), rng.random(n) + 0.05
    found, expected = compare(a, b), stats.ttest_rel(a, b)
    assert (found.statistic, found.p) == pytest.approx((expected.statistic, expected.pvalue), rel=1e-9)
    assert (found.ci_low, found.ci_high) == pytest.approx(expected.confidence_interval())
    assert (found.wins, found.ties, found.losses) == ((a > b).sum(), 0, (a < b).sum())
    interval = stats.t.interval(0.95, n - 1, a.mean(), stats.sem(a))
    assert estimate(sampled(a)) == pytest.approx((a.mean(), n, a.std(ddof=1), *interval))


def test_undefined_scores_leave_the_pair_out():
    found = compare([1, 2, np.nan, 4, 9], [0, 2.5, 3, np.nan, 7])
    assert (found.n, found.p) == (3, pytest.approx(stats.ttest_rel([1, 2, 9], [0, 2.5, 7]).pvalue))


def test_holm_by_hand():
    assert paired.holm([0.01, 0.04, None, 0.03, 0.005]) == pytest.approx([0.03, 0.06, None, 0.06, 0.02])
    assert paired.holm([0.7, 0.8]) == [1, 1]


@pytest.mark.parametrize("test", paired.TESTS)
def test_identical_scores_give_p_of_1_and_one_image_gives_no_test(test):
    same = compare([0.1, 0.5, 0.3], [0.1, 0.5, 0.1 + 0.2], test=test)
    assert (same.p, same.ties, same.winner) == (1, 3, None)
    assert compare([0.2], [0.9], test=test).p is None


def test_a_constant_gap_has_no_finite_t():
    found = compare([0.5, 0.75, 1], [0.25, 0.5, 0.75])
    assert (found.statistic, found.p, found.winner) == (None, 0, "a")


def test_the_winner_follows_the_direction(rng):
    noise = rng.normal(0, 0.01, (2, 50))
    assert compare(0.2 + noise[0], 0.1 + noise[1], "higher").winner == "a"
    assert compare(0.2 + noise[0], 0.1 + noise[1], "lower").winner == "b"
    assert compare(-0.2 + noise[0], 0.1 + noise[1], "zero").winner == "b"
    opposite = compare(0.1 + noise[0], -0.1 - noise[0], "zero")
    assert opposite.p < 1e-9
    assert opposite.winner is None


@pytest.mark.parametrize(
    ("n", "levels", "expected"),
    [(8, 4, 0.0625), (12, 10**6, 0.5693359), (30, 40, 0.1877917), (40, 10**6, 0.7954479), (200, 5, 0.9220986)],
)
@pytest.mark.lowest
def test_wilcoxon_against_scipy(n, levels, expected, rng):
    """The values are those of stats.wilcoxon in SciPy 1.17.1. Old releases treat ties in another way."""
    a, b = rng.integers(0, levels, (2, n))
    assert compare(a, b, test="wilcoxon").p == pytest.approx(expected)


@pytest.mark.parametrize(("n", "tolerance"), [(5, 1e-12), (11, 1e-12), (60, 0.025)])
def test_permutation_against_scipy(n, tolerance, rng):
    a, b = rng.random((2, n))
    expected = stats.permutation_test((a - b,), np.mean, permutation_type="samples", random_state=1).pvalue
    assert compare(a, b, test="permutation").p == pytest.approx(expected, abs=tolerance)
