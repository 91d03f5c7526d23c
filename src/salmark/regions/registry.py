"""Every measure of a region by name, with those that users add."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from salmark.core.measure import Measure
from salmark.errors import SalmarkError
from salmark.regions import catalogue
from salmark.regions.extras import catalogue as extras
from salmark.regions.mask import MaskPair

MEASURES: dict[str, Measure] = {measure.name: measure for measure in (*catalogue.MEASURES, *extras.MEASURES)}


@dataclass(frozen=True)
class UserMeasure:
    name: str
    function: Callable[[np.ndarray, np.ndarray], Any]

    def __call__(self, pair: MaskPair) -> float:
        return self.of(pair.scaled, pair.mask.pixels)

    def of(self, saliency: np.ndarray, truth: np.ndarray) -> float:
        try:
            value = float(self.function(saliency, truth))
        except Exception as error:
            raise SalmarkError(f"made the measure {self.name!r} fail: {error!r}. Mend that function.") from error
        if math.isinf(value):
            raise SalmarkError(f"made the measure {self.name!r} infinite. Return NaN where it has no value.")
        return value
