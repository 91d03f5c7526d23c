"""Mistakes that only the scores reveal. A few pairs are ranked as they are, and as each mistake would have them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from salmark.core.pair import Truth
from salmark.statistics.estimates import half_width

PROBES = 64
"""So many images of a data set are tried."""

_MOVES = ("upside-down", "transposed", "swapped")
_WORDS = {
    "upside-down": "y ran upward",
    "transposed": "rows and columns were exchanged",
    "swapped": "x and y were swapped",
}
_GRID = (np.indices((24, 24)).reshape(2, -1) + 0.5) / 24
# A weak model stays far from these: the classic ones score an AUC of 0.55 or more.
_MOST_IF_INVERTED, _LEAST_GAIN, _LEAST_IF_MOVED = 0.25, 0.04, 0.6
_FEWEST_TRUTHS = 4


class Probe(NamedTuple):
    digest: bytes
    share: float
    aucs: np.ndarray
    """As given, and after each of the moves."""


def probe(values: np.ndarray, truth: Truth) -> Probe | None:
    if (found := truth.derived(_places)) is None:
        return None
    (digest, share, places), values = found, np.asarray(values)
    rows, columns = (places * np.array(values.shape)[:, None]).astype(np.intp)
    levels = values[rows, columns]
    # Sorted levels are found several times faster.
    everywhere, on_truth = np.sort(levels[: _GRID.shape[1]]), np.sort(levels[_GRID.shape[1] :].reshape(4, -1))
    ranks = (everywhere.searchsorted(on_truth, "left") + everywhere.searchsorted(on_truth, "right")).mean(axis=1)
    # The grid falls on the object too.
    return Probe(digest, share, ((ranks / (2 * len(everywhere)) - share / 2) / (1 - share)).clip(0, 1))


def _places(truth: Truth) -> tuple[bytes, float, np.ndarray] | None:
    """Its digest and share, and as fractions of the sides the grid, its targets, and those after each move."""
    if (targets := truth.targets()) is None:
        return None
    (rows, columns, share), (height, width) = targets, truth.shape
    down, across = (rows + 0.5) / height, (columns + 0.5) / width
    moved = [(down, across), (1 - down, across), (across, down), (across * width / height, down * height / width)]
    return truth.digest(), share, np.minimum(np.hstack([_GRID, *moved]), 1 - 1e-9)


def suspicions(
    probes: Mapping[str, Sequence[Probe]], truth_options: Mapping[str, str], computed: Collection[str] = ()
) -> Iterator[str]:
    """By model. `truth_options` undo the mistakes that the truth may hold. `computed` models have no files to undo."""
    found = [item for name in ("inverted", *_MOVES) if (item := _suspicion(name, probes, truth_options, computed))]
    # In a square image, swapped fixations and transposed maps explain the scores equally well.
    if likeliest := [text for after, text in found if after > max(found)[0] - _LEAST_GAIN / 4]:
        yield " Or else: ".join(likeliest)


def _suspicion(
    mistake: str, probes: Mapping[str, Sequence[Probe]], truth_options: Mapping[str, str], computed: Collection[str]
) -> tuple[float, str] | None:
    """The best AUC after this correction, and the advice."""
    suspects = {model: gain for model, found in probes.items() if (gain := _gain(found, mistake))}
    if not suspects:
        return None
    model, (before, after) = max(suspects.items(), key=lambda item: item[1][1])
    # A model that does well as it is clears the truth.
    is_cleared = any(
        np.mean([item.aucs[0] for item in found]) > 0.7
        for name, found in probes.items()
        if found and name not in suspects and not _is_indifferent(found, mistake)
    )
    remedies = []
    if mistake in truth_options and not is_cleared:
        remedies.append(f"{truth_options[mistake]} if the mistake is in the truth")
    corrections = [f"--correct {_quoted(name, mistake)}" for name in suspects if name not in computed]
    if mistake != "swapped" and corrections:
        remedies.append(f"{' '.join(corrections)} if it is in the maps")
    if mistake == "inverted" and np.mean([item.share for item in probes[model]]) < 0.5:
        remedies.reverse()
    advice = [f"Pass {', or '.join(remedies)}."] * bool(remedies)
    advice += [f"If it is in the model, mend {model}."] * (model in computed and mistake != "swapped")
    cause = _WORDS.get(mistake, "the maps or the truth were inverted")
    text = f"{model} has an AUC of about {before:.2f}, but would have {after:.2f} if {cause}."
    return (after, " ".join([text, *advice])) if advice else None


def _gain(probes: Sequence[Probe], mistake: str) -> tuple[float, float] | None:
    """The mean AUC as given and after the correction, if that explains the images far better."""
    if mistake != "inverted":
        probes = list({item.digest: item for item in probes}.values())
    if len(probes) < (2 if mistake == "inverted" else _FEWEST_TRUTHS):
        return None
    aucs = np.array([item.aucs for item in probes])
    before = aucs[:, 0]
    after = 1 - before if mistake == "inverted" else aucs[:, 1 + _MOVES.index(mistake)]
    if mistake == "inverted":
        # Objects seldom fill most of the images, so then less evidence will do.
        is_large = before.mean() < _MOST_IF_INVERTED + 0.15 * (np.mean([item.share for item in probes]) > 0.5)
    else:
        is_large = (after - before).mean() > _LEAST_GAIN and after.mean() > _LEAST_IF_MOVED
    if is_large and (after - before).mean() > half_width(
        (after - before).std(ddof=1) / len(probes) ** 0.5, len(probes), 0.999
    ):
        return before.mean(), after.mean()
    return None


def _is_indifferent(probes: Sequence[Probe], mistake: str) -> bool:
    """Whether the move hardly changes a model's AUC, as with a blob at the centre."""
    return (
        mistake != "inverted"
        and np.mean([item.aucs[0] - item.aucs[1 + _MOVES.index(mistake)] for item in probes]) < _LEAST_GAIN
    )


def _quoted(model: str, mistake: str) -> str:
    return f'"{model}={mistake}"' if " " in model else f"{model}={mistake}"
