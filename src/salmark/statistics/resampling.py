"""Seeded resamples of the images.

They depend on the seed and the number of samples alone, so two models' replicates are paired even if they
come from different runs. NumPy promises never to change the stream of `RandomState`.
"""

import numpy as np

RESAMPLES = 2000


def bootstrap_counts(n: int, seed: int, resamples: int = RESAMPLES) -> np.ndarray:
    """How often each of n samples is drawn in each resample, shaped resamples × n."""
    random = np.random.RandomState(seed)
    counts = np.empty((resamples, n), np.uint8)
    for row in counts:
        row[:] = np.bincount(random.randint(0, n, n, dtype=np.int64), minlength=n)
    return counts
