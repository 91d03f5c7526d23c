"""The arithmetic of the table, on any number of tables at once. Models run along the last axis.

Points are a pair of arrays, the least and the most that they can be. The two are equal where nothing is unknown.
"""

from collections.abc import Mapping

import numpy as np

ROUNDING = 1e-9
WEIGHT_DRAWS = 10_000

RANK_SUMS = {"attention": ("recall", "precision", "auc", "sigma"), "coverage": ("f", "sigma")}


def ranks(values: np.ndarray) -> np.ndarray:
    """1 for the smallest, and the mean rank for ties. A rival without a value may fall on either side."""
    gaps = values[..., :, None] - values[..., None, :]
    among_known = (gaps > ROUNDING).sum(axis=-1) + ((abs(gaps) <= ROUNDING).sum(axis=-1) + 1) / 2
    is_unknown = np.isnan(values)
    least = np.where(is_unknown, 1, among_known)
    most = np.where(is_unknown, values.shape[-1], among_known + is_unknown.sum(axis=-1, keepdims=True))
    return np.array([least, most])


def figure_ranks(figures: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The best figure gets the most points, and for σ that is the smallest."""
    names = dict.fromkeys(name for terms in RANK_SUMS.values() for name in terms)
    return {name: ranks(-figures[name] if name == "sigma" else figures[name]) for name in names}


def bounds(values: np.ndarray, most: float) -> np.ndarray:
    """Points from 0 to `most`, with NaN for unknown ones."""
    return np.array([np.nan_to_num(values), np.nan_to_num(values, nan=most)])


def reaches(values: np.ndarray, cut_off: float) -> np.ndarray:
    """1 or 0, and NaN for NaN."""
    return np.where(np.isnan(values), np.nan, values >= cut_off - ROUNDING)


def places(totals: np.ndarray) -> np.ndarray:
    """The best and the worst place that each model can have. Equal totals share the better place."""
    least, most = totals
    surely_ahead = least[..., None, :] > most[..., :, None] + ROUNDING
    maybe_ahead = (most[..., None, :] > least[..., :, None] + ROUNDING) & ~np.eye(least.shape[-1], dtype=bool)
    return 1 + np.array([surely_ahead.sum(axis=-1), maybe_ahead.sum(axis=-1)])


def weight_shares(cells: np.ndarray, seed: int) -> np.ndarray:
    """SMAA: first shares under uniform random weights. `cells`, shaped 2 × criteria × models, are scaled to 0..1."""
    low, high = cells.min(axis=(0, 2), keepdims=True), cells.max(axis=(0, 2), keepdims=True)
    weights = np.random.RandomState(seed).exponential(size=(WEIGHT_DRAWS, cells.shape[1]))
    return first_shares(weights @ ((cells - low) / np.where(high > low, high - low, 1)))


def least_change(weights: np.ndarray, own: np.ndarray, rivals: np.ndarray) -> tuple[int, int, float] | None:
    """The criterion, the rival and the new weight at which the winner is first caught, if one weight can do that."""
    leads = own[:, None] - rivals
    with np.errstate(divide="ignore", invalid="ignore"):
        shifts = -(weights @ leads) / leads
    costs = np.where(np.isfinite(shifts) & (weights[:, None] + shifts >= -ROUNDING), abs(shifts), np.inf)
    criterion, rival = np.unravel_index(costs.argmin(), costs.shape)
    return (
        (int(criterion), int(rival), max(0.0, float(weights[criterion] + shifts[criterion, rival])))
        if costs.min() < np.inf
        else None
    )


def first_shares(totals: np.ndarray) -> np.ndarray:
    """The least and the most share of the tables in which each model comes first. A tie splits its table."""
    others = ~np.eye(totals.shape[-1], dtype=bool)
    shares = []
    for own, rivals in (totals, totals[::-1]):
        leads = own[:, :, None] - rivals[:, None, :]
        is_first = ((leads >= -ROUNDING) | ~others).all(axis=-1)
        shares.append((is_first / (1 + ((abs(leads) <= ROUNDING) & others).sum(axis=-1))).mean(axis=0))
    return np.array(shares)
