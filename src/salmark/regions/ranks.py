"""The exact area under a ROC curve, from sorted values."""

import numpy as np

from salmark.jit import kernel


@kernel
def auc_of_histograms(positives: np.ndarray, negatives: np.ndarray) -> float:
    """The chance that a positive outranks a negative, ties counted half; NaN if either kind is absent."""
    below = wins = positive_count = 0.0
    for level in range(len(positives)):
        wins += positives[level] * (below + negatives[level] / 2)
        below += negatives[level]
        positive_count += positives[level]
    return wins / (positive_count * below)


@kernel
def auc_of_sorted(positives: np.ndarray, negatives: np.ndarray) -> float:
    """The same for two ascending arrays of values."""
    below = through = twice_wins = 0
    for value in positives:
        while below < len(negatives) and negatives[below] < value:
            below += 1
        through = max(through, below)
        while through < len(negatives) and negatives[through] == value:
            through += 1
        twice_wins += below + through
    return twice_wins / (2.0 * len(positives) * len(negatives))
