"""Adding a measure."""

import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from salmark.core.measure import Direction, Measure, Quantity
from salmark.errors import SalmarkError, unknown_choice
from salmark.regions.registry import MEASURES, UserMeasure
from salmark.tasks import TASKS, task_named

_TAKEN = {"dataset", "model", "image", "clip", "group"}


def register_measure(
    name: str,
    function: Callable[[np.ndarray, np.ndarray], Any],
    *,
    direction: Direction = "higher",
    range: tuple[float, float] = (-math.inf, math.inf),
    source: str = "",
) -> None:
    """Add a measure of your own against masks or mattes, which then gets σ, tests and outputs like any other.

    Parameters
    ----------
    name
        Lower-case letters, digits and underscores. Registering it again replaces the function.
    function
        Takes the scaled map (float64 in 0..1) and the boolean mask, both read-only and of one shape.
        Against mattes it takes the predicted and the true matte, both float64 in 0..1.
        Returns a number, or NaN to leave the image out.
    direction
        Whether "higher", "lower" or nearer "zero" is better.
    """
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise SalmarkError(f"{name!r} cannot name a measure. Use lower-case letters, digits and underscores.")
    built_in = (key for task in map(task_named, TASKS) for key in (*task.sets, *task.measures))
    is_users = (known := MEASURES.get(name)) and known.quantity and isinstance(known.quantity.tally, UserMeasure)
    if name in _TAKEN or (name in built_in and not is_users):
        raise SalmarkError(f"The name {name!r} is taken. Choose another.")
    if direction not in ("higher", "lower", "zero"):
        raise unknown_choice("direction", direction, ("higher", "lower", "zero"))
    formula = (function.__doc__ or "").strip().partition("\n")[0]
    quantity = Quantity(UserMeasure(name, function))
    MEASURES[name] = Measure(name, name, direction, range, formula, source, quantity=quantity, choices=("scaling",))
