"""What one map's pixels look like."""

import numpy as np

from salmark.arrays import full_scale
from salmark.errors import FileError
from salmark.io import channels
from salmark.io.channels import LARGEST_CLASS, VOID
from salmark.log_density import sums_to_one

OVERSHOOT = 0.3
"""How far a resampling filter can ring past black or white."""


def layer_of(grey: np.ndarray | None, alpha: np.ndarray | None) -> str:
    if alpha is None:
        return "grey"
    if not channels.has_shape(alpha):
        return "colour" if grey is None else "neither" if grey.min() == grey.max() else "grey"
    if grey is None or grey.min() == grey.max():
        return "alpha"
    # Editors blank the colour of clear pixels, or multiply it by alpha.
    seen = grey[alpha > 0]
    is_plain = (
        seen.size
        and alpha.max() > 0
        and (seen.min() == seen.max() or abs(grey / 1.0 - alpha).max() <= full_scale(grey) / 100)
    )
    return "alpha" if is_plain else "both"


def form_of(plane: np.ndarray, origin: object) -> str:
    high = float(plane.max())
    if plane.dtype.kind == "f":
        low = float(plane.min())
        if not -np.inf < high < np.inf:
            raise FileError(origin, "holds NaN or infinity. Mend the program that made it.")
        if low < -max(OVERSHOOT * high, 0.02):
            return _signed_form(plane, low, high)
        if high <= 1 + OVERSHOOT and (low or high) and not (high == 1 and channels.is_two_valued(plane, 1)):
            return "unit" if high > 0.5 else "dim"
    if high <= 1:
        return "one" if high else "blank"
    if plane.dtype == np.uint8 and high == 255:
        # In most maps a few rows tell.
        if channels.below_white(plane[4::16] if len(plane) > 4 else plane) > LARGEST_CLASS:
            return "bright"
        below = channels.below_white(plane)
        return (
            "binary"
            if not below
            else "voided"
            if below <= LARGEST_CLASS
            and _patches(plane * (plane < VOID), below) == "patches"
            and are_few_patches(plane)
            else "bright"
        )
    if high in (255, 65535) and channels.is_two_valued(plane, high):
        return "binary"
    if high != 65535 and channels.is_whole(plane) and (found := _patches(plane, high)):
        return found
    if high <= 128:
        return "faint"
    return "levels" if plane.dtype != np.uint8 and high <= 255 * (1 + OVERSHOOT) else "bright"


def _signed_form(plane: np.ndarray, low: float, high: float) -> str:
    if high <= 0 and sums_to_one(plane):
        return "log density"
    if low == -np.inf:
        return "infinite"
    if high <= 0:
        return "negative"
    if max(-low, high) <= 1 + OVERSHOOT:
        return "small signed"
    sample = plane[:: 1 + len(plane) // 64]
    return "standard" if abs(sample.mean()) < 0.15 and abs(sample.std() - 1) < 0.15 else "signed"


def _patches(plane: np.ndarray, high: float) -> str:
    """Labels are flat "patches" that jump to 0 or to each other. "terraces" climb one by one, as faint greys do."""
    for part in (plane[:: 1 + len(plane) // 16], plane):
        left, right = part[:, :-1], part[:, 1:]
        changes = left != right
        inner, count = np.count_nonzero(changes & (left > 0) & (right > 0)), np.count_nonzero(changes)
        # Many labels are instances, which border the background. Superpixels border each other.
        if inner > min(np.count_nonzero(part) / 4, count / 2 if high > LARGEST_CLASS else count) + 16 * (
            part is not plane
        ):
            return ""
    labels = np.union1d(right[changes], plane[:, 0])
    if high > LARGEST_CLASS and len(labels) < 0.9 * high:
        return ""
    jumps = np.count_nonzero(abs(left[changes].astype(float) - right[changes]) > 1)
    if np.count_nonzero(labels) == 1 or (jumps and (2 * inner <= count or jumps >= 0.8 * count)):
        return "patches" if count or labels[0] == 0 or len(labels) > 1 else ""
    return "terraces" if labels[-1] <= 4 else ""


def are_few_patches(labels: np.ndarray) -> bool:
    """Whether flat regions lie on black, and are not the bands of a heat map."""
    left, right = labels[:, :-1], labels[:, 1:]
    changes = left != right
    return bool(
        3 * np.count_nonzero(changes & (left > 0) & (right > 0)) <= 2 * np.count_nonzero(changes) <= labels.size / 2
        and labels.min() == 0
    )
