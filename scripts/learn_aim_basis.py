"""Learn the filters of the AIM model and write them into the package.

    python scripts/learn_aim_basis.py

Random patches are whitened by PCA and unmixed by symmetric FastICA (Hyvärinen 1999). The photos come
with scikit-image, whose documentation gives their terms:

    astronaut   NASA, public domain
    chelsea     Stéfan van der Walt, CC0
    coffee      Rachel Michetti, courtesy of Pikolo Espresso Bar, CC0
    rocket      SpaceX, public domain
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from skimage import data

from salmark.models.classic.aim import BASIS_FILE, FILTERS, PATCH

PHOTOS = (data.astronaut, data.chelsea, data.coffee, data.rocket)
PATCHES_PER_PHOTO = 25_000
MOST_ITERATIONS = 2000
TOLERANCE = 1e-7


def random_patches(photo: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    windows = sliding_window_view(photo, (PATCH, PATCH), axis=(0, 1))
    rows, columns = (rng.integers(side, size=PATCHES_PER_PHOTO) for side in windows.shape[:2])
    return windows[rows, columns].reshape(PATCHES_PER_PHOTO, -1) / np.float32(255)


def whitening_matrix(centred: np.ndarray) -> np.ndarray:
    variances, directions = np.linalg.eigh((centred.T @ centred).astype(np.float64) / len(centred))
    print(f"{FILTERS} components hold {variances[-FILTERS:].sum() / variances.sum():.1%} of the variance.")
    return (directions[:, -FILTERS:] / np.sqrt(variances[-FILTERS:])).T


def orthonormal(matrix: np.ndarray) -> np.ndarray:
    left, _, right = np.linalg.svd(matrix)
    return left @ right


def unmixing_matrix(white: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    unmixing = orthonormal(rng.standard_normal((FILTERS, FILTERS)))
    for iteration in range(1, MOST_ITERATIONS + 1):
        squashed = np.tanh(white @ unmixing.T)
        slopes = 1 - np.square(squashed).mean(axis=0)
        previous = unmixing
        unmixing = orthonormal(squashed.T @ white / len(white) - slopes[:, np.newaxis] * unmixing)
        if 1 - np.abs((unmixing * previous).sum(axis=1)).min() < TOLERANCE:
            print(f"FastICA converged in {iteration} iterations.")
            return unmixing
    raise SystemExit(f"FastICA did not converge in {MOST_ITERATIONS} iterations.")


def main() -> None:
    rng = np.random.default_rng(0)
    patches = np.concatenate([random_patches(photo(), rng) for photo in PHOTOS])
    patches -= patches.mean(axis=0, dtype=np.float64)
    whitening = whitening_matrix(patches).astype(np.float32)
    filters = unmixing_matrix((patches @ whitening.T).astype(np.float64), rng) @ whitening
    np.save(BASIS_FILE, filters.reshape(FILTERS, 3, PATCH, PATCH).astype(np.float32))
    print(f"Wrote {BASIS_FILE}.")


if __name__ == "__main__":
    main()
