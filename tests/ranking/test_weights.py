import numpy as np
import pytest

from salmark.ranking.points import least_change, weight_shares

POINTS = np.array([[1, 9, 4], [2, 6, 5], [4, 5, 2], [3, 8, 1]], float).T


def test_shares_of_first_places_are_those_of_a_grid_over_all_weights():
    steps = (np.arange(400) + 0.5) / 400
    weights = np.array([(a, b, 1 - a - b) for a in steps for b in steps if a + b < 1])
    scaled = (POINTS - POINTS.min(axis=1, keepdims=True)) / np.ptp(POINTS, axis=1, keepdims=True)
    expected = np.bincount((weights @ scaled).argmax(axis=1)) / len(weights)
    assert expected == pytest.approx([0.399, 0.258, 0.223, 0.120], abs=0.004)
    assert weight_shares(np.array([POINTS, POINTS]), 0)[0] == pytest.approx(expected, abs=0.015)


def test_the_least_change_of_one_weight_by_hand():
    """Model 0 leads model 1 by 14 - 13, and gains 3 on it for each unit of the second weight."""
    assert least_change(np.ones(3), POINTS[:, 0], POINTS[:, 1:]) == (1, 0, pytest.approx(2 / 3))


def test_no_weight_ends_the_lead_of_a_model_that_is_best_on_everything():
    assert least_change(np.ones(3), np.full(3, 10.0), POINTS) is None
