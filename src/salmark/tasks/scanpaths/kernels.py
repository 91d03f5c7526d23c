"""The loops over pairs of scanpaths. Each returns a row for each pair."""

import math

import numpy as np

from salmark.jit import kernel

Paths = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
"""The rows and starts of the human scanpaths, and those of the predicted ones."""


@kernel
def _rows(paths: Paths, pair: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A pair holds the number of a human scanpath and that of a predicted one."""
    first, first_starts, second, second_starts = paths
    p, q = pair[0], pair[1]
    return first[first_starts[p] : first_starts[p + 1]], second[second_starts[q] : second_starts[q + 1]]


@kernel
def _distance(a: np.ndarray, i: int, b: np.ndarray, j: int) -> float:
    across, down = a[i, 0] - b[j, 0], a[i, 1] - b[j, 1]
    return math.sqrt(across * across + down * down)


@kernel
def _least_sums(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """At [i + 1, j + 1], the least sum of distances on a way from the first two rows to the rows i and j."""
    sums = np.empty((len(a) + 1, len(b) + 1))
    for j in range(len(b)):
        sums[0, j + 1] = math.inf
    sums[0, 0] = 0.0
    for i in range(len(a)):
        sums[i + 1, 0] = math.inf
        for j in range(len(b)):
            sums[i + 1, j + 1] = _distance(a, i, b, j) + min(min(sums[i, j], sums[i, j + 1]), sums[i + 1, j])
    return sums


@kernel
def warping_distances(paths: Paths, pairs: np.ndarray) -> np.ndarray:
    found = np.empty(len(pairs))
    for pair in range(len(pairs)):
        a, b = _rows(paths, pairs[pair])
        found[pair] = _least_sums(a, b)[len(a), len(b)]
    return found


@kernel
def saccade_differences(paths: Paths, pairs: np.ndarray) -> np.ndarray:
    """The medians, over aligned saccades, of the differences in vector, direction, length, position and duration.

    A row is a fixation's outgoing saccade: its vector, heading and length, then the fixation's x, y and duration.
    A scanpath's last row has no saccade. Each scanpath needs at least one.
    """
    found = np.empty((len(pairs), 5))
    for pair in range(len(pairs)):
        a, b = _rows(paths, pairs[pair])
        a, b = a[:-1], b[:-1]
        sums, ordered = _least_sums(a, b), np.empty((5, len(a) + len(b)))
        i, j, count, is_timed = len(a) - 1, len(b) - 1, 0, True
        while i >= 0:
            turn, longer = abs(a[i, 2] - b[j, 2]), max(a[i, 6], b[j, 6])
            is_timed = is_timed and not math.isnan(a[i, 6] + b[j, 6])
            differences = (
                _distance(a, i, b, j),
                min(turn, 2 * math.pi - turn),
                abs(a[i, 3] - b[j, 3]),
                math.hypot(a[i, 4] - b[j, 4], a[i, 5] - b[j, 5]),
                abs(a[i, 6] - b[j, 6]) / longer if longer > 0 else 0.0,
            )
            # An insertion sort: the lists are short, and Numba's median takes seconds to compile.
            for kind in range(5):
                place = count
                while place > 0 and ordered[kind, place - 1] > differences[kind]:
                    ordered[kind, place] = ordered[kind, place - 1]
                    place -= 1
                ordered[kind, place] = differences[kind]
            count += 1
            # A repeated fixation makes ways tie. This order mostly chooses as multimatch-gaze's graph search does.
            up, diagonal, left = sums[i, j + 1], sums[i, j], sums[i + 1, j]
            if i > 0 and up <= diagonal and up <= left:
                i -= 1
            elif j == 0 or (i > 0 and diagonal <= left):
                i, j = i - 1, j - 1
            else:
                j -= 1
        for kind in range(5):
            found[pair, kind] = (ordered[kind, (count - 1) // 2] + ordered[kind, count // 2]) / 2
        if not is_timed:
            found[pair, 4] = math.nan
    return found


@kernel
def alignments(paths: Paths, pairs: np.ndarray, match: float, farthest: float, gap: float) -> np.ndarray:
    """The best global alignment of two strings of cells, over the longer string's length and as it is.

    A row is a cell's column and row, and how often it repeats. Two cells score `match` less their distance, which
    counts up to `farthest`. A cell that is left out scores `gap`.
    """
    found = np.empty((len(pairs), 2))
    for pair in range(len(pairs)):
        a, b = _rows(paths, pairs[pair])
        height = width = 0
        for j in range(len(b)):
            width += int(b[j, 2])
        best, scores = np.empty(width + 1), np.empty(width)
        for place in range(width + 1):
            best[place] = place * gap
        for i in range(len(a)):
            place = 0
            for j in range(len(b)):
                score = match - min(_distance(a, i, b, j), farthest)
                for _ in range(int(b[j, 2])):
                    scores[place] = score
                    place += 1
            for _ in range(int(a[i, 2])):
                height += 1
                diagonal, left = best[0], height * gap
                best[0] = left
                for place in range(width):
                    up = best[place + 1]
                    left = max(max(diagonal + scores[place], up + gap), left + gap)
                    best[place + 1], diagonal = left, up
        found[pair, 0], found[pair, 1] = best[width] / max(height, width), best[width]
    return found


@kernel
def embedding_similarities(paths: Paths, pairs: np.ndarray) -> np.ndarray:
    found = np.empty(len(pairs))
    for pair in range(len(pairs)):
        a, b = _rows(paths, pairs[pair])
        distances, windows = np.empty((len(b), len(a))), np.empty((len(b), len(a)))
        for j in range(len(b)):
            for i in range(len(a)):
                distances[j, i], windows[j, i] = _distance(a, i, b, j), 0.0
        total, longest = 0.0, min(len(a), len(b))
        for last in range(longest):
            nearest_sum = 0.0
            for j in range(len(b) - last):
                nearest = math.inf
                for i in range(len(a) - last):
                    windows[j, i] += distances[j + last, i + last]
                    nearest = min(nearest, windows[j, i])
                nearest_sum += nearest
            total += math.exp(-nearest_sum / ((last + 1) * (len(b) - last)))
        found[pair] = total / longest
    return found
