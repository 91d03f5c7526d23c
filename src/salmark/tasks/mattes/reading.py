"""What the values of true mattes and of trimaps mean."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from salmark.arrays import full_scale
from salmark.errors import FileError, SalmarkError, counted
from salmark.io import channels
from salmark.io.map_forms import OVERSHOOT, layer_of
from salmark.io.pictures import Picture
from salmark.io.readings import Reader, Reading, Survey

UNKNOWN = 128
_WHITES, _DEPTHS = (1, 255, 65535), ("8 bits", "16 bits", "floats")
_IN_COLOUR = "is in colour and has no shape in an alpha channel, so it is no matte. Give mattes in grey."
_AS_TRIMAP = "Give trimaps in black, one grey and white, as 0, 128 and 255."
# JPEG and resizing move a trimap's values, but leave most of them this close.
_NOISE = 24


class _MatteFacts(NamedTuple):
    layer: str
    """`layer_of` names them."""
    depth: str
    white: int = 0
    """The lowest usual white that its values allow, or 0 for a blank matte."""
    is_faint: bool = False


@dataclass(frozen=True)
class MatteReader(Reader):
    """Gives uint8, uint16 or floats in 0..1. Nothing is cut or stretched."""

    remedy = "mattes of one kind and scale"
    fallback = (False, 0, 0, 0)
    """A rule says whether there are cut-outs, and then the usual white of each depth."""

    def look(self, picture: Picture, origin: object) -> tuple[tuple[Any, Any], _MatteFacts]:
        grey, alpha = _planes(picture)
        if grey is None and alpha is None:
            raise FileError(origin, _IN_COLOUR)
        layer = layer_of(grey, alpha)
        plane: Any = grey if layer in ("grey", "neither") else alpha
        depth = "floats" if plane.dtype.kind == "f" else f"{8 * plane.itemsize} bits"
        high, white = plane.max(), _white_of(plane, origin)
        is_faint = bool(white > 1 and high <= channels.LARGEST_CLASS)
        return (plane, alpha), _MatteFacts(layer, depth, white if high > 0 else 0, is_faint)

    def decide(self, survey: Survey, origin: object) -> Reading:
        cut_outs = survey.where(layer=("alpha", "both"))
        if not cut_outs and (coloured := survey.where(layer="colour")):
            raise FileError(f"{origin} ({coloured})", _IN_COLOUR)
        if (faint := survey.where(is_faint=True)) and not survey.where(white=_WHITES[1:], is_faint=False):
            raise SalmarkError(f"{origin} holds small labels, not mattes ({faint}). Pass it to --masks or --objects.")
        whites = {
            depth: max(_WHITES[::-1], key=lambda white: _votes(survey, depth, white))
            for depth in sorted({facts.depth for facts in survey if facts.white})
        }
        rule = (bool(cut_outs), *(whites.get(depth, 0) for depth in _DEPTHS))
        if cut_outs and not survey.where(layer="grey"):
            return Reading("alpha", "the alpha channel of cut-outs", rule)
        text = " and ".join(f"{depth} from 0 to {white}" for depth, white in whites.items())
        text = f"opacity in {text}" if text else "blank mattes"
        return Reading("grey", text + f"; alpha in {cut_outs}" * bool(cut_outs), rule)

    def treatment(self, facts: _MatteFacts, rule: tuple[int, ...]) -> int | str:
        has_cut_outs, *whites = rule
        if facts.layer == "neither" and has_cut_outs:
            return "alpha"
        return facts.white and max(facts.white, whites[_DEPTHS.index(facts.depth)])

    def convert(self, pixels: tuple[np.ndarray, np.ndarray], treatment: int | str) -> np.ndarray:
        plane, alpha = pixels
        if isinstance(treatment, str):
            return alpha
        if plane.dtype.kind == "u" and treatment in (0, full_scale(plane)):
            return plane
        return (plane / (treatment or 1)).clip(0, 1)

    def inverted(self, pixels: np.ndarray) -> np.ndarray:
        return ~pixels if pixels.dtype.kind == "u" else 1 - pixels


class _TrimapFacts(NamedTuple):
    has_unknown: bool
    is_noisy: bool = False


@dataclass(frozen=True)
class TrimapReader(Reader):
    """Gives 0, 128 and 255. Each file is read on its own."""

    remedy = "trimaps of 0, 128 and 255"
    fallback = None

    def look(self, picture: Picture, origin: object) -> tuple[np.ndarray, _TrimapFacts]:
        plane, _ = _planes(picture)
        if plane is None:
            raise FileError(origin, f"is in colour, so its unknown region is open. {_AS_TRIMAP}")
        white = _white_of(plane, origin)
        if white > 1 and plane.max() <= channels.LARGEST_CLASS:
            raise FileError(origin, f"holds small labels, and programs differ on which is unknown. {_AS_TRIMAP}")
        if (plane.dtype, white) != (np.uint8, 255):
            plane = np.rint(plane * (255 / white)).clip(0, 255).astype(np.uint8)
        darkest, brightest = int((plane - np.uint8(1)).min()) + 1, channels.below_white(plane)
        if not brightest or darkest == brightest == UNKNOWN:
            return plane, _TrimapFacts(bool(brightest))
        counts = np.bincount(plane.ravel(), minlength=256)
        grey = _NOISE + int(counts[_NOISE:-_NOISE].argmax())
        if 2 * counts[grey - _NOISE // 2 : grey + _NOISE // 2].sum() <= counts[_NOISE:-_NOISE].sum():
            raise FileError(origin, f"has no one grey for its unknown region, so it may be a matte. {_AS_TRIMAP}")
        levels = np.array([0, UNKNOWN, 255], np.uint8)[np.digitize(np.arange(256), [grey / 2, (grey + 255) / 2])]
        return levels[plane], _TrimapFacts(True, darkest != brightest)

    def decide(self, survey: Survey, origin: object) -> Reading:
        plain, noisy = survey.where(has_unknown=False), survey.where(is_noisy=True)
        if plain.size == survey.size > 1:
            raise SalmarkError(f"No trimap in {origin} has an unknown region, so they may be masks. {_AS_TRIMAP}")
        text = "grey is unknown in the trimaps"
        text += f"; {counted(noisy.size, 'trimap')} rounded to three levels ({noisy})" * bool(noisy)
        text += f"; nothing is unknown in {plain}, where MSE and MAD count as 0" * bool(plain)
        return Reading("trimap", text)

    def treatment(self, facts: _TrimapFacts, rule: None) -> None:
        return None

    def convert(self, pixels: np.ndarray, treatment: None) -> np.ndarray:
        return pixels

    def inverted(self, pixels: np.ndarray) -> np.ndarray:
        return np.where(pixels == UNKNOWN, pixels, ~pixels)


def _planes(picture: Picture) -> tuple[np.ndarray | None, np.ndarray | None]:
    """Grey, unless it is in colour, and alpha."""
    pixels, palette, _ = picture
    if palette is not None:
        greys = np.arange(int(pixels.max()) + 1)
        if (palette[greys] == np.column_stack([greys, greys, greys, greys * 0 + 255])).all():
            return pixels, None
        pixels = palette[:, : 3 if palette[:, 3].min() == 255 else 4].take(pixels, axis=0)
    colours, alpha = channels.split_alpha(channels.in_standard_type(pixels))
    return channels.as_grey(colours), alpha


def _white_of(plane: np.ndarray, origin: object) -> int:
    low, high = float(plane.min()) if plane.dtype.kind == "f" else 0, float(plane.max())
    margin = OVERSHOOT if plane.dtype.kind == "f" else 0
    for white in _WHITES:
        if low >= -margin * max(1, high) and high <= white * (1 + margin):
            return white
    raise FileError(origin, f"runs from {low:.3g} to {high:.3g}, which is no opacity. Give values from 0 to 1 or 255.")


def _votes(survey: Survey, depth: str, white: int) -> int:
    """A nearly empty matte fits any scale, so a few that reach a higher white outweigh many that do not."""
    return survey.where(depth=depth, white=white).size * 5 ** _WHITES.index(white)
