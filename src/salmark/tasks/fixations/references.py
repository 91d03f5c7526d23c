"""Rows that show what is easy and what is possible: the center bias, and other people's fixations."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from salmark.core.measure import NO_TALLY, Tallier
from salmark.tasks.fixations import likelihood
from salmark.tasks.fixations.catalogue import OF_POINTS
from salmark.tasks.fixations.gaze import Gaze
from salmark.tasks.fixations.pair import FixationPair

CENTER_BIAS, HUMAN = "(center bias)", "(human)"


def center_bias(gaze: Gaze, talliers: Sequence[Tallier]) -> list[Any]:
    """The tallies of a map of where people look on all the other images."""
    assert gaze.center_bias is not None
    values = gaze.center_bias.as_map()
    pair = FixationPair(values / values.max(), gaze, gaze.protocol)
    exact = _in_bits(gaze, talliers, lambda: float(gaze.derived(likelihood.center_bias_bits).mean()))
    return [exact[tally] if tally in exact else tally(pair) for tally in talliers]


def human(gaze: Gaze, talliers: Sequence[Tallier]) -> list[Any]:
    """The mean tallies of each person's fixations against the density of everyone else's.

    One person's density is too sparse for measures of densities, so only those of points get a score.
    """
    assert gaze.observers is not None
    pixels, tallies = gaze.points.pixels(), []
    people = np.unique(gaze.observers)
    exact = _in_bits(gaze, talliers, lambda: gaze.derived(likelihood.gold_bits))
    mapped = [tally for tally in talliers if tally in OF_POINTS and tally not in exact and gaze.protocol.sigma]
    for person in people if mapped else ():
        is_own = gaze.observers == person
        pair = FixationPair(gaze.blurred(np.sort(pixels[~is_own])), gaze.narrowed(pixels[is_own]), gaze.protocol)
        tallies.append([tally(pair) for tally in mapped])
    means = [np.mean(column, axis=0) * (1 if len(people) > 1 else np.nan) for column in zip(*tallies, strict=True)]
    found = exact | dict(zip(mapped, means, strict=True))
    return [found.get(tally, NO_TALLY) for tally in talliers]


def _in_bits(gaze: Gaze, talliers: Sequence[Tallier], mean_bits: Callable[[], float]) -> dict[Tallier, Any]:
    """Beside a measure of log densities, a row is a density too. Its bits have a closed form, and need no map."""
    if likelihood.log_likelihood not in talliers and likelihood.gains not in talliers:
        return {}
    bits = mean_bits()
    from_bits = {likelihood.info_gain: likelihood.info_gain_of, likelihood.gains: likelihood.gains_of}
    found: dict[Tallier, Any] = {tally: of(bits, gaze) for tally, of in from_bits.items() if tally in talliers}
    return found | {likelihood.log_likelihood: bits}
