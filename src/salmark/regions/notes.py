"""What a reader of scores against regions should know."""

from collections.abc import Iterator, Sequence

import numpy as np

from salmark.core.accumulator import Accumulator, chosen
from salmark.core.dataset import Dataset
from salmark.core.measure import Tallier
from salmark.errors import counted, some
from salmark.regions.tally import ADAPTIVE

_PUBLISHED = "Papers differ in this; `salmark protocols` shows the score under each convention."


def on_empty_masks(accumulator: Accumulator, dataset: Dataset, images: Sequence[str]) -> Iterator[str]:
    if names := chosen(images, accumulator.shares == 0):
        treatment = {
            "undefined": f"are left out of the measures that need an object. {_PUBLISHED}",
            "zero": "score 0 in F, IoU and similar measures, however good the map.",
            "skip": "are left out.",
        }[accumulator.settings.protocol.empty_masks]
        yield f"Images with an empty mask ({len(names):,}: {some(names)}) {treatment}"
        if models := dataset.having("false_alarm"):
            shares = (f"{model} {dataset.models[model].scores['false_alarm'].value:.2%}" for model in models)
            yield f"Pixels wrongly marked on the empty images: {', '.join(shares)}."


def on_thresholds(accumulator: Accumulator, selected_pixels: Tallier) -> Iterator[str]:
    if not any(measure.name.startswith("adaptive_") for measure in accumulator.settings.measures):
        return
    hint = f" {_PUBLISHED}" * (accumulator.settings.protocol.name == "standard")
    for model in accumulator.stacks:
        if (counts := accumulator.tallies(model).get(selected_pixels)) is not None and (
            count := int(np.sum((counts[:, :, ADAPTIVE[0]].sum(axis=1) == 0) & (accumulator.shares != 0)))
        ):
            yield (
                f"{model}: nothing passes the adaptive threshold in {counted(count, 'map')}, "
                f"where precision counts as 0.{hint}"
            )


def on_distances(accumulator: Accumulator, surfaces: Tallier, images: Sequence[str]) -> Iterator[str]:
    for model in accumulator.stacks:
        if (scores := accumulator.tallies(model).get(surfaces)) is not None and (
            names := chosen(images, (scores[:, -1] == 1) & (accumulator.shares != 0))
        ):
            yield (
                f"{model}: nothing is above 0.5 in {counted(len(names), 'map')} ({some(names)}). "
                "There, each distance between contours counts as the image's diagonal, and surface Dice as 0."
            )
