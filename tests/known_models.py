"""Scenes in which the object is plain to see, and models that are known to fail in exactly one way."""

import time
import zlib

import cv2
import numpy as np
from support import blob, save

SHAPE = (96, 128)
SLOW_MS = 400
"""A limit of real time that no quick model nears, and that `slow` sleeps far past."""


def write_scenes(folder, rng, count=6):
    """A red ellipse on green, with a blue channel that is one flat level. Returns the keywords of a scorecard."""
    for index in range(count):
        mask = blob(rng, SHAPE)
        save(
            folder / "images" / f"{index:03}.png", np.where(mask[..., None], (230, 20, 90), (20, 200, 90)).astype("u1")
        )
        save(folder / "masks" / f"{index:03}.png", mask.astype(np.uint8) * 255)
    return {"images": folder / "images", "masks": folder / "masks"}


def sound(rgb):
    return cv2.medianBlur(((rgb[..., 0] > rgb[..., 1]) * 255).astype(np.uint8), 3)


def upright_only(rgb):
    return sound(rgb) if rgb.shape[0] < rgb.shape[1] else 255 - sound(rgb)


def clean_only(rgb):
    return sound(rgb) if rgb[..., 2].std() < 1 else 255 - sound(rgb)


def coarse(rgb):
    return sound(rgb)[:-1, :-1]


def slow(rgb):
    # Attacked images pass at once, which keeps the tests short.
    if rgb.shape[:2] == SHAPE and rgb[..., 2].std() == 0:
        time.sleep(1.5 * SLOW_MS / 1000)
    return sound(rgb)


def redrawn(rgb):
    """It finds the object under the adaptive threshold, but what lies on it is drawn anew for every picture."""
    lots = np.random.default_rng(zlib.crc32(rgb.tobytes())).random(rgb.shape[:2])
    return np.where(sound(rgb) > 0, np.where(lots < 0.02, 1, 0.03), 0)


def blind(rgb):
    """A small blob at the centre, whatever the photo."""
    rows, columns = np.indices(rgb.shape[:2]) / np.reshape(rgb.shape[:2], (2, 1, 1)) - 0.5
    return np.exp(-(rows**2 + columns**2) / (2 * 0.12**2))


def blurred(rgb):
    return cv2.GaussianBlur(sound(rgb), (0, 0), 12)
