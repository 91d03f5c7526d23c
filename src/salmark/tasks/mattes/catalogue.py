"""The measures of mattes."""

import math
from dataclasses import dataclass
from typing import Any

from salmark.arrays import frozen
from salmark.core.measure import Measure, Quantity, Tallier
from salmark.regions.registry import UserMeasure
from salmark.tasks.mattes.connectivity import conn
from salmark.tasks.mattes.differences import dtssd, mad, mse, sad
from salmark.tasks.mattes.gradient import grad
from salmark.tasks.mattes.matte import MattePair

_RHEMANN = (
    "Rhemann, Rother, Wang, Gelautz, Kohli and Rott (2009), "
    "A perceptually motivated online benchmark for image matting, CVPR"
)
_LIN = "Lin, Yang, Saleemi and Sengupta (2022), Robust high-resolution video matting with temporal guidance, WACV"


@dataclass(frozen=True)
class OfUser:
    measure: UserMeasure

    def __call__(self, pair: MattePair) -> float:
        return self.measure.of(*(frozen(plane.astype(float) / 255) for plane in (pair.clamped, pair.truth)))


def _error(tally: Tallier, label: str, formula: str, blind_spot: str, source: str = _RHEMANN, **more: Any) -> Measure:
    return Measure(tally.__name__, label, "lower", (0, math.inf), formula, source, blind_spot, Quantity(tally), **more)


MEASURES = {
    measure.name: measure
    for measure in (
        _error(sad, "SAD", "Σ|p − g| / 1000", "Grows with the image's size.", choices=("sum_divisor",)),
        _error(mse, "MSE", "Σ(p − g)² / |U|", "A faint haze hardly counts.", choices=("mean_scale",)),
        _error(
            mad,
            "MAD",
            "Σ|p − g| / |U|",
            "Without a trimap, the easy background outweighs the edges.",
            choices=("mean_scale",),
        ),
        _error(
            grad,
            "Grad",
            "Σ(‖∇p‖ − ‖∇g‖)² / 1000 over U, with a Gaussian derivative of σ = 1.4 on min-max scaled mattes",
            "Ignores the gradient's direction, and a matte that is too faint throughout.",
            choices=("gradient", "grad_divisor"),
            effort=0.3,
        ),
        _error(
            conn,
            "Conn",
            "Σ|d(p) − d(g)| / 1000 over U, where d is the rise, if 0.15 or more, above the level at which "
            "a pixel leaves the largest component that p and g share",
            "Ignores errors below 0.15.",
            choices=("sum_divisor", "sixth_cut"),
            effort=0.3,
        ),
        _error(
            dtssd,
            "dtSSD",
            "100 × the RMS, over the whole frame, of the change in p − g since the previous frame; 0 in a clip's first",
            "An error that stays the same costs nothing.",
            _LIN,
            requires=("video",),
        ),
    )
}
