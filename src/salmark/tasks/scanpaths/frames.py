"""Whether predicted coordinates are in the frame that they are taken to be in. No file says what its frame is."""

from collections.abc import Sequence

import numpy as np

from salmark.statistics.estimates import half_width
from salmark.tasks.scanpaths.paths import Scanpaths

# A model that regresses coordinates may overshoot a little, now and then.
_MARGIN, _MOST_OUTSIDE = 0.02, 0.03
# 640×480 in 800×600 is the nearest frame in common use, at 0.8.
_SMALLER = 0.87
_CORNER = 2 / 3
_FEWEST_POINTS, _FEWEST_IMAGES = 20, 5


def outside(scanpaths: Sequence[Scanpaths]) -> str | None:
    """In words, the sign of a larger frame, or of fractions."""
    points = np.concatenate([paths.points[:, :2] / paths.shape[::-1] for paths in scanpaths])
    count = np.count_nonzero((abs(points - 0.5) > 0.5 + _MARGIN).any(axis=1))
    if count > max(_MOST_OUTSIDE * len(points), len(points) > 1):
        return f"{count:,} of its {len(points):,} fixations lie outside the image"
    if all(min(paths.shape) > 4 and abs(paths.points[:, :2]).max() <= 1 + _MARGIN for paths in scanpaths):
        return "all its fixations lie in the first pixel"
    return None


def misfit(predicted: Sequence[Scanpaths], human: Sequence[Scanpaths]) -> str | None:
    """In words, the sign of another frame. Both lists have an item for each image."""
    if sign := outside(predicted):
        return sign
    ours, theirs = ([paths.points[:, :2] / paths.shape[::-1] for paths in side] for side in (predicted, human))
    points = np.concatenate(ours)
    reach = points.max(axis=0)
    centres, usual = (np.array([found.mean(axis=0) for found in side]) for side in (ours, theirs))
    # A model that keeps to the center reaches no farther than a smaller frame, but its mean is the observers'.
    is_short = (centres.mean(axis=0) < _SMALLER * usual.mean(axis=0)) & (reach < _SMALLER)
    is_clear = np.full(2, is_short.all() and reach.max() < _CORNER and len(points) >= _FEWEST_POINTS)
    if len(ours) >= _FEWEST_IMAGES:
        gaps = usual - centres
        is_clear |= gaps.mean(axis=0) > half_width(1, len(ours), 0.999) * gaps.std(axis=0, ddof=1) / len(ours) ** 0.5
    if (is_short & is_clear).any():
        return f"its fixations keep to the left {reach[0]:.0%} and the top {reach[1]:.0%} of the image"
    return None


def refusal(owner: str, sign: str, predicted: Sequence[Scanpaths], option: str) -> str:
    """`predicted` is in the frame that was stated or assumed."""
    x, y = np.concatenate([paths.points[:, :2] for paths in predicted]).T
    height, width = predicted[0].shape
    return (
        f"{owner} seems to be in another frame than {width}×{height}: {sign}. Its x runs from {x.min():g} to "
        f"{x.max():g}, and its y from {y.min():g} to {y.max():g}. Give its frame with {option}."
    )
