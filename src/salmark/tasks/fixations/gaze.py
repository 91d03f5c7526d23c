"""One image's fixations, with the work that is done on them once for all models."""

import copy
import hashlib
import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from salmark.core.pair import Truth
from salmark.core.resizing import resized
from salmark.log_density import LogDensity, is_log_density
from salmark.regions.mask import Mask
from salmark.tasks.fixations.crowd import Baseline, Crowd, Points, Shape
from salmark.tasks.fixations.density import Density, blurred_points
from salmark.tasks.fixations.mean_density import sum_of
from salmark.tasks.fixations.options import FixationProtocol
from salmark.tasks.fixations.pair import FixationPair


class Gaze(Truth):
    """Points, a density or both. `crowd` holds these points too, beside those of the other images.

    In video, `clip` holds the points of this frame's clip, none of which count as those of other images.
    """

    def __init__(
        self,
        shape: Shape,
        protocol: FixationProtocol,
        *,
        points: Points | None = None,
        observers: np.ndarray | None = None,
        density: np.ndarray | None = None,
        crowd: Crowd | None = None,
        clip: Crowd | None = None,
        baseline: np.ndarray | None = None,
        other_maps: Sequence[LogDensity] = (),
        photo: np.ndarray | None = None,
    ) -> None:
        super().__init__()
        self.shape, self.protocol, self.observers, self.photo = shape, protocol, observers, photo
        self.points = points or Points(np.empty(0), np.empty(0), shape)
        self.crowd = crowd if crowd and crowd.count > (clip.count if clip else len(self.points.x)) else None
        self.clip = clip
        self._given_density, self._other_maps = density, other_maps
        self.log_baseline = baseline.resized(shape) if is_log_density(baseline) else None
        baseline = baseline if self.log_baseline is None else self.log_baseline
        self.given_baseline = None if baseline is None else Baseline(np.asarray(baseline, float), shape)
        self.every_pixel = np.sort(self.points.pixels())
        self.pixels = self.counted(self.every_pixel)
        """The fixated pixels, ascending, with repeats if the protocol counts them."""

    def pair(self, values: np.ndarray, protocol: FixationProtocol) -> FixationPair:
        if not is_log_density(values):
            return FixationPair(resized(values, self.shape, protocol.resizing, clip=False), self, protocol)
        density = values.resized(self.shape)
        density.others = sum_of([density, *self._other_maps]) if self._other_maps else values.others
        return FixationPair(density, self, protocol)

    def counted(self, ascending_pixels: np.ndarray) -> np.ndarray:
        return _distinct(ascending_pixels) if self.protocol.repeats == "merge" else ascending_pixels

    @cached_property
    def distinct_pixels(self) -> np.ndarray:
        return _distinct(self.pixels)

    def excluded(self, *, distinct: bool) -> tuple[np.ndarray, Any]:
        """The pixels of the crowd that are not of other images, as `Crowd.pool` gives them. None counts each once."""
        if self.clip:
            return self.clip.pool(self.shape, distinct=distinct)
        return np.unique(self.every_pixel, return_counts=True) if distinct else (self.every_pixel, None)

    def narrowed(self, pixels: np.ndarray) -> "Gaze":
        """The same image, on which only these fixations are scored."""
        part = copy.copy(self)
        # What was derived from all the fixations does not hold for these.
        Truth.__init__(part)
        part.pixels = self.counted(np.sort(pixels))
        part.distinct_pixels = _distinct(part.pixels)
        return part

    def blurred(self, ascending_pixels: np.ndarray) -> np.ndarray:
        assert self.protocol.sigma is not None
        return blurred_points(self.counted(ascending_pixels), self.shape, self.protocol.sigma, self.protocol.border)

    @property
    def has_density(self) -> bool:
        return self._given_density is not None or self.protocol.sigma is not None

    @cached_property
    def density(self) -> Density:
        if self._given_density is None:
            return Density(self.blurred(self.every_pixel))
        given = self._given_density.astype(np.result_type(self._given_density, np.float32))
        given -= min(0, given.min())
        return Density(given / (given.max() or 1))

    @cached_property
    def region(self) -> Mask:
        return Mask(self.density.region, None if self.photo is None else resized(self.photo, self.shape, "bilinear"))

    @property
    def share(self) -> float:
        return int(np.count_nonzero(self.density.region)) / math.prod(self.shape) if self.has_density else math.nan

    @cached_property
    def center_bias(self) -> Baseline | None:
        own, bandwidth = self.clip or self.points, self.protocol.center_bandwidth
        return None if self.crowd is None else self.crowd.center_bias(own, self.shape, bandwidth)

    @property
    def baseline(self) -> Baseline | None:
        """That of ordinary maps."""
        return self.given_baseline or self.center_bias

    def dots(self) -> np.ndarray:
        return np.column_stack([self.points.x, self.points.y])

    def targets(self) -> tuple[np.ndarray, np.ndarray, float] | None:
        if not len(self.every_pixel):
            return self.region.targets()
        rows, columns = np.divmod(self.every_pixel[:: 1 + len(self.every_pixel) // 500], self.shape[1])
        return rows, columns, 0.0

    def digest(self) -> bytes:
        digest = hashlib.blake2b(np.append(self.every_pixel, self.shape).astype("<i4").tobytes(), digest_size=8)
        if self._given_density is not None:
            digest.update(np.rint(self.density.values[::4, ::4] * 255).astype(np.uint8).tobytes())
        return digest.digest()

    def picture(self) -> np.ndarray:
        """The density in 8 bits, or the points as dots if there is none."""
        if self.has_density:
            values = self.density.values
        else:
            values = np.minimum(blurred_points(self.pixels, self.shape, max(self.shape) / 200, "mirrored"), 1)
        return np.rint(values * (255 / (values.max() or 1))).astype(np.uint8)


def _distinct(ascending: np.ndarray) -> np.ndarray:
    return ascending[np.diff(ascending, prepend=-1) != 0]
