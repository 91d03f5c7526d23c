"""What the values of saliency maps mean: grey levels, labels, alpha, logits or log densities."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from salmark.errors import FileError, SalmarkError, counted
from salmark.io import channels
from salmark.io.channels import VOID
from salmark.io.map_forms import are_few_patches, form_of, layer_of
from salmark.io.pictures import Picture
from salmark.io.readings import Group, Reader, Reading, Survey
from salmark.log_density import LogDensity

_HEAT_MAP = (
    "is in colour, like a heat map or a photo, so its brightness is not its value. "
    "Save the map in grey, without a colour map, or save a cut-out with its transparency."
)
_TWO_VALUED = ("one", "binary")
_GREY = ("unit", "dim", "bright", "levels", "faint")
_SIGNED = ("signed", "small signed", "standard", "negative", "log density", "infinite")


class _Facts(NamedTuple):
    form: str
    """Of its grey values. `form_of` names them."""
    depth: str
    layer: str = "grey"
    """Where its shape is: "grey", "alpha", "both", "neither", or "colour" in an opaque picture that has alpha."""


class _Rule(NamedTuple):
    kind: str
    has_cut_outs: bool = False
    runs_to_255: bool = False
    """Whether floats and 16 bits hold the levels of 8 bits."""


AS_WRITTEN = Reading("grey", "the maps that the model made here, in 8 bits", _Rule("grey"))


@dataclass(frozen=True)
class MapReader(Reader):
    kind: str | None = None
    """As the user states it."""
    model: str = ""
    signed_are_logits: bool = True
    """Whether models of this task usually end in a sigmoid."""
    fallback = _Rule("logits")

    @property
    def remedy(self) -> str:  # type: ignore[override]
        return self._option("KIND")

    def look(self, picture: Picture, origin: object) -> tuple[tuple[Any, Any], _Facts]:
        pixels, palette, _ = picture
        if palette is not None and channels.are_labels(pixels, palette):
            return self._as_labels(np.where(pixels == VOID, 0, pixels), origin)
        colours, alpha = channels.split_alpha(channels.in_standard_type(pixels if palette is None else palette[pixels]))
        grey = channels.as_grey(colours)
        if grey is None and not channels.has_shape(alpha):
            brightness = channels.brightest(colours)
            if alpha is None or self.kind == "labels" or are_few_patches(brightness):
                return self._as_labels(
                    np.unique(brightness, return_inverse=True)[1].reshape(brightness.shape), origin, brightness.min()
                )
        layer = layer_of(grey, alpha)
        if layer in ("alpha", "colour"):
            return (grey, alpha), _Facts("", "", layer)
        assert grey is not None
        depth = "floats" if grey.dtype.kind == "f" else f"{8 * grey.itemsize} bits"
        return (grey, alpha), _Facts(form_of(grey, origin), depth, layer)

    def decide(self, survey: Survey, origin: object) -> Reading:
        has_cut_outs = self._has_cut_outs(survey, origin)
        in_alpha = ("alpha", *("both", "neither", "colour") * has_cut_outs) if self.kind != "grey" else ("alpha",)
        rest = Survey({facts: files for facts, files in survey.items() if facts.layer not in in_alpha})
        if not rest:
            return Reading("alpha", "the alpha channel of cut-outs", _Rule("grey", has_cut_outs))
        kind = self._stated(rest, origin) if self.kind not in (None, "alpha") else self._inferred(rest, origin)
        # A blank map of 0..255 seldom peaks between 0.5 and 1, and a map of 0..1 seldom does not.
        runs_to_255 = bool(rest.where(form="levels")) and 5 * rest.where(form="unit").size < rest.size
        text = _described(rest, kind) + f"; alpha in {survey.where(layer=in_alpha)}" * (rest.size < survey.size)
        return Reading(kind, text + ", as stated" * bool(self.kind), _Rule(kind, has_cut_outs, runs_to_255))

    def treatment(self, facts: _Facts, rule: Any) -> str:
        (form, depth, layer), rule = facts, _Rule(*rule)
        if layer in ("alpha", "colour") or (layer != "grey" and rule.has_cut_outs):
            return "alpha"
        if depth == "floats" and rule.kind in ("logits", "log-density"):
            return rule.kind
        if (
            form == "blank"
            or (form, depth) == ("binary", "8 bits")
            or (form, depth, rule.runs_to_255) == ("one", "floats", False)
        ):
            return "as it is"
        if rule.kind == "labels" or form in ("binary", "labels"):
            return "voided" if form == "voided" else "labels"
        return "of 255" if rule.runs_to_255 and depth != "8 bits" and form not in ("bright", *_SIGNED) else "as it is"

    def convert(self, pixels: tuple[np.ndarray, np.ndarray], treatment: str) -> np.ndarray:
        grey, alpha = pixels
        if treatment == "logits":
            with np.errstate(over="ignore"):
                return 1 / (1 + np.exp(-grey))
        if treatment == "log-density":
            return LogDensity.of(grey)
        if treatment in ("labels", "voided"):
            return ((grey > 0) & (grey != VOID) if treatment == "voided" else grey > 0) * np.uint8(255)
        return alpha if treatment == "alpha" else grey / 255 if treatment == "of 255" else grey

    def inverted(self, pixels: np.ndarray) -> np.ndarray:
        return ~pixels if pixels.dtype.kind == "u" else max(1, pixels.max()) - pixels

    def _as_labels(self, labels: np.ndarray, origin: object, darkest: float = 0) -> tuple[tuple[Any, Any], _Facts]:
        if self.kind != "labels" and (darkest or not are_few_patches(labels)):
            raise FileError(origin, f"{_HEAT_MAP} If its colours are labels, pass {self._option('labels')}.")
        return (labels, None), _Facts("labels", "8 bits")

    def _has_cut_outs(self, survey: Survey, origin: object) -> bool:
        if self.kind == "alpha" and (plain := survey.where(layer="grey")) and plain.size == survey.size:
            raise SalmarkError(
                f"{origin} has no shape in an alpha channel ({plain}). Leave {self._option('alpha')} out."
            )
        found = self.kind == "alpha" or (
            self.kind is None and survey.where(layer="alpha").size > survey.where(layer="grey").size
        )
        if not found and (coloured := survey.where(layer="colour")):
            raise FileError(f"{origin} ({coloured})", _HEAT_MAP)
        if not found and self.kind is None and (both := survey.where(layer="both")):
            raise self._doubt(origin, f"has one picture in grey and another in alpha ({both})", "grey", "alpha")
        return found

    def _stated(self, survey: Survey, origin: object) -> str:
        kind = str(self.kind)
        misfits = {
            "grey": survey.where(form="infinite"),
            "labels": survey.where(form=("unit", "dim", *_SIGNED[2:])),
        }.get(kind, survey.where(depth=("8 bits", "16 bits")))
        if misfits:
            raise SalmarkError(
                f"{origin} cannot be read as {kind} ({misfits}). Leave that option out, "
                f"or give it for one model alone, as in --map-kind MODEL={kind}."
            )
        return kind

    def _inferred(self, survey: Survey, origin: object) -> str:
        if signed := survey.where(form=_SIGNED):
            return self._of_signed(survey, signed, origin)
        patches, grey = survey.where(form=("patches", "voided", "labels")), survey.where(form=_GREY)
        terraces = survey.where(form="terraces")
        if grey.size > patches.size + terraces.size:
            return "grey"
        if patches and not grey:
            return "labels"
        if doubtful := patches or terraces:
            raise self._doubt(
                origin, f"has a few small values, which may be faint greys or labels ({doubtful})", "grey", "labels"
            )
        return "labels" if survey.where(form="one") else "grey"

    def _of_signed(self, survey: Survey, signed: Group, origin: object) -> str:
        floats = survey.where(depth="floats").size
        if survey.where(form="log density").size == floats:
            if pictures := survey.where(depth=("8 bits", "16 bits")):
                raise SalmarkError(f"{origin} holds both log densities and ordinary maps ({pictures}). Keep one kind.")
            return "log-density"
        if survey.where(form="standard").size == floats and not self.signed_are_logits:
            return "grey"
        if self.signed_are_logits and survey.where(form=("signed", "standard")) and 2 * signed.size >= floats:
            return "logits"
        if survey.where(form=("negative", "infinite", "log density")).size == floats:
            cause = (
                f"is negative throughout, but does not hold the natural logarithms of a density that sums to 1 "
                f"({signed}). Logarithms of base 2 must first be multiplied by ln 2"
            )
        else:
            cause = f"has negative values, which leave its scale open ({signed})"
        raise self._doubt(origin, cause, *["grey"] * (not survey.where(form="infinite")), "logits", "log-density")

    def _doubt(self, origin: object, cause: str, *kinds: str) -> SalmarkError:
        return SalmarkError(f"{origin} {cause}. Say what it holds, with {' or '.join(map(self._option, kinds))}.")

    def _option(self, kind: str) -> str:
        named = f"{self.model}={kind}" if self.model else kind
        return f'--map-kind "{named}"' if " " in named else f"--map-kind {named}"


def _described(survey: Survey, kind: str) -> str:
    if kind == "labels":
        is_binary = survey.where(form=("blank", *_TWO_VALUED)).size == survey.size
        return "binary maps, in which 1 is white" if is_binary else "labels, of which all but 0 are the object"
    if kind != "grey":
        return {
            "logits": "logits, which pass through a sigmoid",
            "log-density": "log densities, which are exponentiated",
        }[kind]
    depths = " or ".join(sorted({facts.depth for facts in survey}, reverse=True))
    text = f"grey levels in {depths}" + " from 0 to 255" * bool(survey.where(form="levels"))
    text += " with negative values" * bool(survey.where(form=_SIGNED))
    for forms, words in ((("blank",), "blank"), (("one", "patches", "terraces"), "nearly black")):
        if group := survey.where(form=forms):
            text += f"; {counted(group.size, 'map')} {words}"
    return text
