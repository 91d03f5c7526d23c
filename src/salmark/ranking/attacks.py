"""The attacks. A geometric one moves photo, truth and clean map alike; noise touches the photo alone."""

import hashlib
import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from salmark.io.sources import image_key

FAMILIES = {"geometry": "geometric attack", "noise": "noise"}


def _unmoved(picture: np.ndarray) -> np.ndarray:
    return picture


class Attack(NamedTuple):
    label: str
    """A short heading."""
    description: str
    move: Callable[[np.ndarray], np.ndarray] = _unmoved
    spoil: Callable[[np.ndarray, np.random.RandomState], np.ndarray] | None = None

    @property
    def family(self) -> str:
        return "geometry" if self.spoil is None else "noise"

    def on_photo(self, rgb: np.ndarray, image: str, seed: int) -> np.ndarray:
        """The noise follows from the seed and the image's name alone."""
        if self.spoil is None:
            return np.ascontiguousarray(self.move(rgb))
        return self.spoil(rgb, np.random.RandomState(np.frombuffer(_lot(seed, image, self.description), "<u4")))

    def on_region(self, pixels: np.ndarray) -> np.ndarray:
        return self.move(pixels * np.uint8(255)) > 127


def draw_sample(images: Iterable[str], size: int, seed: int) -> list[str]:
    """A larger sample holds every smaller one."""
    return sorted(images, key=lambda image: _lot(seed, image, "sample"))[:size]


def _lot(seed: int, image: str, purpose: str) -> bytes:
    return hashlib.sha256(f"{seed} {purpose} {image_key(image)}".encode(errors="backslashreplace")).digest()


def _warped(picture: np.ndarray, linear: np.ndarray) -> np.ndarray:
    """Apply a linear map about the centre, and keep the largest upright rectangle that holds only real pixels."""
    import cv2

    inverse = np.linalg.inv(linear)
    centre = (np.array(picture.shape[1::-1]) - 1) / 2
    # Half-sides h fit if |inverse| @ h ≤ centre. The best touch one of those two limits halfway, or both.
    limits = abs(inverse)
    candidates = [np.linalg.solve(limits, centre)]
    candidates += [side / (2 * row) for row, side in zip(limits, centre, strict=True) if row.all()]
    fitting = [half for half in candidates if (half >= 0).all() and (limits @ half <= centre + 1e-9).all()]
    width, height = (2 * max(fitting, key=math.prod, default=np.zeros(2)) + 1e-9).astype(int) + 1
    matrix = np.column_stack([inverse, centre - inverse @ [(width - 1) / 2, (height - 1) / 2]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(picture, matrix, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _rotated(picture: np.ndarray, degrees: float) -> np.ndarray:
    cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return _warped(picture, np.array([[cosine, sine], [-sine, cosine]]))


def _sheared(picture: np.ndarray) -> np.ndarray:
    return _warped(picture, np.array([[1, 0.2], [0, 1]]))


def _halved(picture: np.ndarray) -> np.ndarray:
    from salmark.models.scaling import resize, scaled_size

    return resize(picture, scaled_size(picture, 0.5))


def _cropped(picture: np.ndarray) -> np.ndarray:
    height, width = picture.shape[:2]
    return picture[: round(0.8 * height), : round(0.8 * width)]


def _gaussian(rgb: np.ndarray, random: np.random.RandomState, sigma: float) -> np.ndarray:
    noisy = rgb.copy()
    # A few rows at a time, as a large photo's noise would take gigabytes in float64.
    for band in np.array_split(noisy, 1 + rgb.size // 1_000_000):
        band[:] = np.rint(band + random.normal(0, 255 * sigma, band.shape)).clip(0, 255)
    return noisy


def _salted(rgb: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    lots = random.randint(0, 200, rgb.shape[:2], np.uint8)
    salted = rgb.copy()
    salted[lots < 6] = 255
    salted[lots < 3] = 0
    return salted


ATTACKS = {
    "mirror": Attack("mirror", "mirrored left to right", np.fliplr),
    "rotate_left": Attack("+15°", "rotated 15° anticlockwise", partial(_rotated, degrees=15)),
    "rotate_right": Attack("−15°", "rotated 15° clockwise", partial(_rotated, degrees=-15)),
    "quarter_turn": Attack("90°", "rotated 90° anticlockwise", np.rot90),
    "half_size": Attack("half", "at half size", _halved),
    "shear": Attack("shear", "sheared by 0.2", _sheared),
    "crop": Attack("crop", "cropped to the top left 80% of each side", _cropped),
    "mild_noise": Attack("σ 0.08", "with Gaussian noise of σ 0.08", spoil=partial(_gaussian, sigma=0.08)),
    "strong_noise": Attack("σ 0.18", "with Gaussian noise of σ 0.18", spoil=partial(_gaussian, sigma=0.18)),
    "salt_and_pepper": Attack("salt", "with salt and pepper on 3% of the pixels", spoil=_salted),
}


def attacked_name(image: str, attack: str) -> str:
    return f"{image}--{attack}"
