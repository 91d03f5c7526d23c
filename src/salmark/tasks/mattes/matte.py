"""A true matte with its trimap, and one prediction beside it."""

import hashlib

import numpy as np

from salmark.arrays import frozen, full_scale
from salmark.core.pair import Pair, Truth
from salmark.core.resizing import resized
from salmark.errors import FileError, SalmarkError
from salmark.io.map_forms import OVERSHOOT
from salmark.regions.mask import Mask
from salmark.tasks.mattes.options import MatteProtocol
from salmark.tasks.mattes.reading import UNKNOWN

ROUNDING = 1e-4
"""In levels of 255, how far an 8-bit value may have moved on its way through floating point."""
_MOST_CONTRADICTED = 1 / 3


class Matte(Truth):
    """`alpha` runs from 0 to 255. It is uint8 if that loses nothing, and float32 otherwise."""

    def __init__(self, alpha: np.ndarray, trimap: np.ndarray | None = None, origin: object = "The trimap") -> None:
        super().__init__()
        self.alpha, self.trimap = _in_levels(alpha), trimap
        self.shape: tuple[int, int] = alpha.shape
        if trimap is not None:
            _refuse_misfit(trimap, self.alpha, origin)
        self.unknown = None if trimap is None else frozen(trimap == UNKNOWN)

    @property
    def share(self) -> float:
        by_column = self.alpha.sum(axis=0, dtype=np.uint32 if self.alpha.dtype == np.uint8 else np.float64)
        return float(by_column.sum()) / (255 * self.alpha.size)

    def pair(self, values: np.ndarray, protocol: MatteProtocol) -> "MattePair":
        if values.dtype.kind == "f" and not -OVERSHOOT <= values.min() <= values.max() <= 1 + OVERSHOOT:
            raise SalmarkError(
                f"runs from {values.min():.3g} to {values.max():.3g}, and a matte is never stretched. "
                "Scale the maps to 0..1, or pass --map-kind logits."
            )
        return MattePair(resized(values, self.shape, protocol.resizing), self, protocol)

    def targets(self) -> tuple[np.ndarray, np.ndarray, float] | None:
        return Mask(self.alpha > UNKNOWN).targets()

    def picture(self) -> np.ndarray:
        return self.alpha if self.alpha.dtype == np.uint8 else np.rint(self.alpha).astype(np.uint8)

    def digest(self) -> bytes:
        digest = hashlib.sha256(np.array(self.shape, "<i4").tobytes())
        digest.update((self.alpha if self.alpha.dtype == np.uint8 else np.rint(self.alpha * 257).astype("<u2")).data)
        for known in () if self.trimap is None else (0, 255):
            digest.update(np.packbits(self.trimap == known).data)
        return digest.digest()[:8]


class MattePair(Pair):
    """Its planes run from 0 to 255 and have one type, so that kernels compile for two types and not four."""

    def __init__(self, values: np.ndarray, matte: Matte, protocol: MatteProtocol) -> None:
        super().__init__()
        self.matte, self.protocol = matte, protocol
        given = _in_levels(values)
        common = np.result_type(given, matte.alpha)
        self.values, self.truth = (frozen(plane.astype(common, copy=False)) for plane in (given, matte.alpha))
        self.clamped = self.values
        """With the trimap's own values where it knows them."""
        if matte.trimap is not None:
            floor, ceiling = matte.derived(_limits)
            self.clamped = frozen(np.minimum(np.maximum(self.values, floor), ceiling))

    @property
    def for_structure(self) -> tuple[np.ndarray, np.ndarray | None]:
        """The prediction that Grad and Conn take, and the pixels that they sum, if not all."""
        return (self.clamped, self.matte.unknown) if self.protocol.region == "unknown" else (self.values, None)


def _limits(matte: Matte) -> tuple[np.ndarray, np.ndarray]:
    return -np.asarray(matte.trimap == 255).view(np.uint8), -np.asarray(matte.trimap != 0).view(np.uint8)


def _in_levels(values: np.ndarray) -> np.ndarray:
    if values.dtype == np.uint8:
        return frozen(values)
    levels = (values * (255 / full_scale(values))).clip(0, 255).astype(np.float32, copy=False)
    is_whole = all(abs(part - np.rint(part)).max() < ROUNDING for part in (levels[::16], levels))
    return frozen(np.rint(levels).astype(np.uint8) if is_whole else levels)


def _refuse_misfit(trimap: np.ndarray, alpha: np.ndarray, origin: object) -> None:
    if trimap.shape != alpha.shape:
        sizes = ["×".join(map(str, plane.shape[::-1])) for plane in (trimap, alpha)]
        raise FileError(origin, f"is {sizes[0]}, but its matte is {sizes[1]}. Give trimaps at the mattes' size.")
    step = 1 + min(alpha.shape) // 64
    trimap, alpha = trimap[::step, ::step], alpha[::step, ::step]
    known = trimap != UNKNOWN
    if np.count_nonzero(known & ((trimap == 255) != (alpha > UNKNOWN))) > _MOST_CONTRADICTED * known.sum():
        raise FileError(
            origin,
            "contradicts its matte in over a third of its known pixels. Check that both show one image, "
            "and that white is the foreground in both.",
        )
