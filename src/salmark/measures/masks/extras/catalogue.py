"""The registry's entries for the measures that are computed on request, and the named sets."""

from salmark.measures.measure import Measure

MEASURES: list[Measure] = []

SETS: dict[str, tuple[str, ...]] = {}
