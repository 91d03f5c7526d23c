"""One image as salmark reads it: its photo, its truth and each model's map, drawn for people."""

from contextlib import suppress
from functools import cache, cached_property
from typing import Any

import cv2
import numpy as np

from salmark.arrays import full_scale
from salmark.core.plan import Plan
from salmark.errors import SalmarkError
from salmark.io.photos import read_photo
from salmark.regions.mask import VOID_GREY, Mask

MISSED, SPURIOUS = (0, 114, 178), (230, 120, 0)
"""The colours of errors, where the map is below the truth and where it is above."""
WHOLE = (0.0, 0.0, 1.0, 1.0)

Size = tuple[int, int]
"""Width and height."""
Window = tuple[float, ...]
"""Left, top, right and bottom, as shares of the image."""

_MOST_DOTS, _MOST_PATHS = 400, 4
_INKS = ((213, 94, 0), (0, 114, 178), (0, 158, 115), (204, 121, 167))


class Scene:
    """Each picture is uint8, grey or RGB."""

    def __init__(self, plan: Plan, protocol: Any, image: str) -> None:
        self.plan, self.protocol, self.image = plan, protocol, image
        self.truth = plan.truth.load(image, protocol)[0]
        self._predictions: dict[str, Any] = {}
        self._ranges: dict[str, tuple[float, float]] = {}

    @cached_property
    def _photo(self) -> np.ndarray | None:
        # Photos are only for show, so one that cannot be read does no harm.
        with suppress(KeyError, SalmarkError):
            return read_photo(self.plan.photos.files[self.image], fit=self.truth.shape) if self.plan.photos else None
        return None

    @cached_property
    def _truth(self) -> np.ndarray:
        return self.truth.picture()

    def size(self, side: int) -> Size:
        """With the image's proportions, and this longer side."""
        height, width = (max(1, round(side * length / max(self.truth.shape))) for length in self.truth.shape)
        return width, height

    def prediction(self, model: str) -> Any:
        if model not in self._predictions:
            self._predictions[model] = self.plan.maps[model].read(self.image, self.truth.shape)[0]
        return self._predictions[model]

    def photo(self, size: Size, window: Window = WHOLE) -> np.ndarray | None:
        return None if self._photo is None else _part(self._photo, size, window)

    def truth_picture(self, size: Size, window: Window = WHOLE) -> np.ndarray:
        if paths := self.truth.paths():
            return self._with_paths(paths, size, window)
        plane = self.truth_levels(size, window)
        if (dots := self.truth.dots()) is None:
            return plane
        picture = self._as_heat(plane, size, window)
        for x, y in self._placed(dots[:: 1 + len(dots) // _MOST_DOTS], size, window):
            for radius, ink in ((1 + max(size) // 250, (0, 0, 0)), (max(size) // 250, (255, 255, 255))):
                cv2.circle(picture, (x, y), radius, ink, -1, cv2.LINE_AA)
        return picture

    def truth_levels(self, size: Size, window: Window = WHOLE) -> np.ndarray:
        return _part(self._truth, size, window)

    def map_picture(self, model: str, size: Size, window: Window = WHOLE) -> np.ndarray:
        if hasattr(prediction := self.prediction(model), "paths"):
            return self._with_paths(prediction.paths(self.truth.shape), size, window)
        levels = self.levels(model, size, window)
        return levels if self.truth.dots() is None else self._as_heat(levels, size, window)

    def errors(self, model: str, size: Size, window: Window = WHOLE, threshold: float | None = None) -> np.ndarray:
        """In colour, over a pale photo or truth. With a threshold, the map and the truth are cut first."""
        if hasattr(prediction := self.prediction(model), "paths"):
            return self._with_paths([*prediction.paths(self.truth.shape)[:1], *self.truth.paths()[:1]], size, window)
        truth, levels, photo = (
            self.truth_levels(size, window),
            self.levels(model, size, window),
            self.photo(size, window),
        )
        error = (levels.astype(np.float32) - truth) / 255
        if threshold is not None:
            error = (levels > 255 * threshold).astype(np.float32) - (
                truth > 255 * (0.5 if isinstance(self.truth, Mask) else threshold)
            )
        if isinstance(self.truth, Mask) and self.truth.void is not None:
            error[truth == VOID_GREY] = 0
        pale = 255 - 0.2 * truth if photo is None else 165 + 0.35 * cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
        return _blended(
            pale.astype(np.uint8), np.array([MISSED, SPURIOUS], np.uint8)[(error > 0).view(np.uint8)], abs(error)
        )

    def levels(self, model: str, size: Size, window: Window = WHOLE) -> np.ndarray:
        """The map in grey, scaled as it was scored."""
        values = self.truth.shown(self.prediction(model))
        if model not in self._ranges:
            low, high = float(values.min()), float(values.max())
            is_stretched = (
                self.protocol.choices().get("scaling", "none") != "none" and self.truth.share != 0 and low < high
            )
            self._ranges[model] = (
                (low, high) if is_stretched or high > full_scale(values) else (0.0, full_scale(values))
            )
        low, high = self._ranges[model]
        return np.clip(
            (_part(values, size, window) - np.float64(low)) * (255 / (high - low or 1)) + 0.5, 0, 255
        ).astype(np.uint8)

    def _as_heat(self, levels: np.ndarray, size: Size, window: Window) -> np.ndarray:
        heat, photo = _heat_colours()[levels], self.photo(size, window)
        return (
            heat
            if photo is None
            else _blended(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), heat, 0.3 + levels / np.float32(460))
        )

    def _with_paths(self, paths: list[np.ndarray], size: Size, window: Window) -> np.ndarray:
        photo, thickness = self.photo(size, window), 1 + max(size) // 300
        picture = np.full((*size[::-1], 3), 245, np.uint8) if photo is None else 100 + (photo * 0.6).astype(np.uint8)
        for path, ink in zip(paths[:_MOST_PATHS], _INKS, strict=False):
            places = self._placed(path[:, :2], size, window)
            cv2.polylines(picture, [np.array(places, np.int32)], False, ink, thickness, cv2.LINE_AA)
            for index, (x, y) in enumerate(places):
                cv2.circle(
                    picture, (x, y), (2 if index else 4) * thickness, ink, -1 if index else thickness, cv2.LINE_AA
                )
        return picture

    def _placed(self, points: np.ndarray, size: Size, window: Window) -> list[list[int]]:
        corner, far_corner = np.reshape(window, (2, 2))
        return (
            ((points / self.truth.shape[::-1] - corner) / (far_corner - corner) * size)
            .clip(-1e5, 1e5)
            .astype(int)
            .tolist()
        )


def encoded(picture: np.ndarray, suffix: str = ".jpg", quality: int = 65) -> bytes:
    options = [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_OPTIMIZE, 1] if suffix == ".jpg" else []
    return cv2.imencode(suffix, picture[..., ::-1] if picture.ndim == 3 else picture, options)[1].tobytes()


def _part(pixels: np.ndarray, size: Size, window: Window) -> np.ndarray:
    height, width = pixels.shape[:2]
    left, top = min(width - 1, round(window[0] * width)), min(height - 1, round(window[1] * height))
    part = pixels[top : max(top + 1, round(window[3] * height)), left : max(left + 1, round(window[2] * width))]
    # Averaging every pixel of a large image would take longer than reading it.
    step = max(1, part.shape[1] // size[0] // 3)
    method = cv2.INTER_AREA if part.shape[1] > size[0] else cv2.INTER_NEAREST_EXACT
    return cv2.resize(np.ascontiguousarray(part[::step, ::step]), size, interpolation=method)


def _blended(grey: np.ndarray, colours: np.ndarray, weights: np.ndarray) -> np.ndarray:
    weights = weights.astype(np.float32)
    return cv2.blendLinear(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), colours, 1 - weights, weights)


@cache
def _heat_colours() -> np.ndarray:
    return cv2.applyColorMap(np.arange(256, dtype=np.uint8)[None], cv2.COLORMAP_INFERNO)[0, :, ::-1].copy()
