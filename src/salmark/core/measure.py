"""What a measure is made of."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from salmark.core.protocol import Protocol

Direction = Literal["higher", "lower", "zero"]
Tallier = Callable[[Any], Any]
"""Takes a pair of map and truth, and returns its tally: a number or a small array of fixed shape."""
NO_TALLY = np.empty(0)
"""The tally of a row to which a measure does not apply."""
Derivation = Callable[[np.ndarray, slice, Any], np.ndarray]
"""Takes a stack of tallies and the thresholds to read from their last axis."""


class Pooling(NamedTuple):
    """A data set's figure that is no mean of per-image scores, but a formula over means of other terms."""

    terms: Derivation
    """Tallies to terms, shaped images × terms × thresholds."""
    combine: Callable[[np.ndarray, Any], np.ndarray]
    """Mean terms, shaped samples × terms × thresholds, to figures."""
    counts_every_image: bool = False
    """Whether images without a score of their own still add their terms."""


def as_tallied(tallies: np.ndarray, columns: slice, protocol: Protocol) -> np.ndarray:
    return tallies[:, columns]


def never_pooled(protocol: Protocol) -> Pooling | None:
    return None


@dataclass(frozen=True)
class Quantity:
    """A number or a curve for each image.

    Workers call `tally` once for each pair, however many quantities share it. The last axis of a tally runs
    over thresholds, and has length 1 for a plain number. NaN means that the image has no score.
    """

    tally: Tallier
    derive: Derivation = as_tallied
    """Tallies to scores, shaped images × thresholds."""
    columns: tuple[int, int | None] = (0, None)
    pooling: Callable[[Any], Pooling | None] = never_pooled
    needs: tuple[Literal["object", "background"], ...] = ()
    """What the mask must hold for the score to be defined."""

    def scores(self, tallies: np.ndarray, protocol: Protocol) -> np.ndarray:
        return self.derive(tallies, slice(*self.columns), protocol)

    def is_defined(self, object_share: Any, protocol: Protocol) -> Any:
        """Whether a mask with this share of object, or each of an array of them, lets the quantity count."""
        needs = () if protocol.scores_empty else self.needs
        return ((object_share != 0) | ("object" not in needs)) & ((object_share != 1) | ("background" not in needs))


@dataclass(frozen=True)
class Measure:
    """An entry of a catalogue."""

    name: str
    label: str
    """A short heading for tables."""
    direction: Direction
    range: tuple[float, float]
    formula: str
    source: str
    blind_spot: str = ""
    quantity: Quantity | None = None
    """None in a saved run, whose scores are already there."""
    at_peak: bool = False
    """Whether a curve is read at the threshold where the data set's curve peaks, and not averaged."""
    requires: tuple[str, ...] = ()
    """What the truth must offer, such as "photo"."""
    choices: tuple[str, ...] = ()
    """The protocol's fields that can affect it, beyond those that can affect any."""
    effort: float = 0
    """Roughly how many times the default set's time this measure adds, which decides how work is split."""
    truth_area: Quantity | None = None
    """For a difference of areas, the truth's own area, against which its size is judged."""
    is_outdated: bool = False
    """Whether a saved run's scores follow a definition that salmark has since changed."""

    @property
    def arrow(self) -> str:
        return {"higher": "↑", "lower": "↓", "zero": "→0"}[self.direction]

    def merit(self, value: Any) -> Any:
        """A number that is larger for a better value."""
        return {"higher": value, "lower": -value, "zero": -abs(value)}[self.direction]
