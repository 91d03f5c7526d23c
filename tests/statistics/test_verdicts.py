"""Seeds, non-inferiority, detectable gaps and mean ranks."""

import numpy as np
import pytest
from scipy import stats

from salmark.statistics import paired
from salmark.statistics.estimates import Sampled
from salmark.statistics.ranks import mean_ranks, resampled

pytestmark = pytest.mark.lowest

EIGHT_SETS = np.array(
    [
        [0.912, 0.874, 0.935, 0.801, 0.858, 0.893, 0.767, 0.846],
        [0.903, 0.881, 0.917, 0.779, 0.835, 0.864, 0.751, 0.834],
        [0.884, 0.843, 0.922, 0.768, 0.807, 0.869, 0.716, 0.815],
        [0.851, 0.826, 0.870, 0.772, 0.790, 0.828, 0.693, 0.780],
    ]
)


def of_images(scores):
    return Sampled(float(np.mean(scores)), np.asarray(scores, float))


def of_seeds(rows):
    return of_images(np.mean(rows, axis=0))._replace(seeds=np.mean(rows, axis=1))


def difference(a, b):
    return paired.paired_difference(a, b, paired.Testing())


def test_seeds_add_their_variance_as_in_satterthwaites_formula():
    """By hand: V = 1/3 · 0.000633 + 1/2 · 0.0000125 + 1/4 · 0.000123, on 2.784299 degrees of freedom."""
    a = [[0.80, 0.70, 0.90, 0.60], [0.82, 0.74, 0.88, 0.66], [0.76, 0.68, 0.91, 0.55]]
    found = difference(of_seeds(a), of_seeds([[0.78, 0.66, 0.85, 0.61], [0.75, 0.70, 0.86, 0.57]]))
    assert (found.difference, found.difference / found.statistic) == pytest.approx((0.0275, 0.01575272))
    assert found.p == pytest.approx(2 * stats.t.sf(0.0275 / 0.01575272, 2.784299), rel=1e-5)


def test_two_methods_that_are_the_same_differ_one_time_in_twenty(rng):
    def trained(gain=0.0):
        return gain + rng.normal(0, 0.005, (3, 1)) + rng.normal(0, 0.03, (3, 300))

    pairs = [(of_seeds(trained()), of_seeds(trained())) for _ in range(1500)]
    assert np.mean([difference(a, b).p < 0.05 for a, b in pairs]) == pytest.approx(0.05, abs=0.02)
    assert np.mean([difference(a._replace(seeds=None), b._replace(seeds=None)).p < 0.05 for a, b in pairs]) > 0.4
    assert np.mean([difference(of_seeds(trained(0.03)), of_seeds(trained())).p < 0.05 for _ in range(100)]) > 0.9


@pytest.mark.parametrize(
    ("new", "old", "margin", "is_shown"), [(0, 1, 0.02, True), (1, 0, 0.02, False), (1, 0, 0.025, True)]
)
def test_no_worse_is_scipys_one_sided_t_test(new, old, margin, is_shown):
    expected = stats.ttest_rel(EIGHT_SETS[new] + margin, EIGHT_SETS[old], alternative="greater").pvalue
    for sign, direction in ((1, "higher"), (-1, "lower")):
        found = paired.no_worse(*(of_images(sign * EIGHT_SETS[row]) for row in (new, old)), direction, margin, 0.05)
        assert (found.p, found.is_shown, found.most < margin) == (pytest.approx(expected), is_shown, is_shown)


@pytest.mark.parametrize(("n", "deviations"), [(150, 0.2302358), (1000, 0.08867908)])
def test_the_detectable_gap_is_that_of_statsmodels(rng, n, deviations):
    """TTestPower().solve_power(nobs=n, alpha=0.05, power=0.8) in statsmodels 0.15."""
    gaps = rng.normal(0, 0.1, n)
    found = difference(of_images(gaps - gaps.mean()), of_images(np.zeros(n)))
    assert found.detectable == pytest.approx(deviations * gaps.std(ddof=1), rel=1e-4)


def test_mean_ranks_are_scipys():
    ranks = mean_ranks([np.tile(column, (3, 1)) for column in EIGHT_SETS.T])
    assert [rank.mean_rank for rank in ranks] == list(stats.rankdata(-EIGHT_SETS, axis=0).mean(axis=1))


def test_a_clear_winner_is_always_first_and_twins_share_the_first_places(rng):
    noise = rng.normal(0, 0.1, (3, 200))
    noise -= noise.mean(axis=1, keepdims=True)
    draws = rng.multinomial(200, np.full(200, 1 / 200), 1000).astype(np.float32)

    def ranks(*gains):
        models = [of_images(gain + row) for gain, row in zip(gains, noise, strict=True)]
        return mean_ranks([resampled(models, draws, np.random.RandomState(0))])

    assert ranks(1, 0, 0)[0] == (1, 1, 1, 1)
    one, two, last = ranks(1, 1, 0)
    assert (one.rank_low, one.rank_high, last.first) == (1, 2, 0)
    assert (one.first, two.first) == pytest.approx((0.5, 0.5), abs=0.06)
