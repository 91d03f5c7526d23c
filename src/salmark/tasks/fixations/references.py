"""Rows that show what is easy and what is possible: the center bias, and other people's fixations."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from salmark.core.measure import NO_TALLY, Tallier
from salmark.tasks.fixations.catalogue import OF_POINTS
from salmark.tasks.fixations.gaze import Gaze
from salmark.tasks.fixations.pair import FixationPair

CENTER_BIAS, HUMAN = "(center bias)", "(human)"


def center_bias(gaze: Gaze, talliers: Sequence[Tallier]) -> list[Any]:
    """The tallies of a map of where people look on all the other images."""
    assert gaze.baseline is not None
    values = gaze.baseline.as_map()
    pair = FixationPair(values / values.max(), gaze, gaze.protocol)
    return [tally(pair) for tally in talliers]


def human(gaze: Gaze, talliers: Sequence[Tallier]) -> list[Any]:
    """The mean tallies of each person's fixations against the density of everyone else's.

    One person's density is too sparse for measures of densities, so only those of points get a score.
    """
    assert gaze.observers is not None
    pixels, tallies = gaze.points.pixels(), []
    people = np.unique(gaze.observers)
    for person in people:
        is_own = gaze.observers == person
        pair = FixationPair(gaze.blurred(np.sort(pixels[~is_own])), gaze.narrowed(pixels[is_own]), gaze.protocol)
        tallies.append([tally(pair) if tally in OF_POINTS else NO_TALLY for tally in talliers])
    return [np.mean(column, axis=0) * (1 if len(people) > 1 else np.nan) for column in zip(*tallies, strict=True)]
