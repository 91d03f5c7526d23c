"""What every model has in common, wherever it comes from."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from salmark.errors import SalmarkError
from salmark.models.cards import Card, located


class Prediction(NamedTuple):
    saliency: np.ndarray
    """Float32 in 0..1, at the photo's size."""
    full_resolution: bool
    """Whether the model's own output had the photo's size, so that salmark did not resize it."""
    is_density: bool = False
    """Whether that output summed to 1, or its exponential did."""
    logarithms: np.ndarray | None = None
    """The output as float32 at the photo's size, if it was a log density. `saliency` then peaks at 1."""


class Predictor(Protocol):
    """Where a model's maps come from. It is cheap to pickle, and loads what it needs on first use."""

    def run(self, rgb: np.ndarray) -> Prediction: ...


@dataclass(frozen=True)
class Model:
    """A named way from a photo to a saliency map. `resolve_model` makes one."""

    name: str
    card: Card
    predictor: Predictor

    def with_card(self, card: Card) -> "Model":
        """The same model, with `card` laid over its own, field by field."""
        return replace(self, card=card.over(self.card))

    def predict(self, rgb: np.ndarray) -> np.ndarray:
        """The map of an H×W×3 uint8 RGB photo: H×W float32 in 0..1."""
        return self.run(rgb).saliency

    def run(self, rgb: np.ndarray) -> Prediction:
        """The map, and whether the model gave it at the photo's size."""
        rgb = np.asarray(rgb)
        with located(f"Model {self.name!r}"):
            if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3 or rgb.size == 0:
                raise SalmarkError(
                    f"The photo is {rgb.dtype} of shape {rgb.shape}. Pass RGB as an H×W×3 array of uint8."
                )
            try:
                return self.predictor.run(np.require(rgb, requirements=["C", "W"]))
            except SalmarkError:
                raise
            # A research script may call sys.exit, or parse our command line when it is imported.
            except (Exception, SystemExit) as error:
                raise SalmarkError(f"It raised {type(error).__name__}: {error}") from error
