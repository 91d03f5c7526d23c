"""Which images a figure shows, by name or by a rule that a reader can check."""

import re
from collections.abc import Sequence

import numpy as np

from salmark.core.dataset import Dataset
from salmark.core.measure import Measure
from salmark.errors import SalmarkError, some
from salmark.io.names import NameIndex
from salmark.report.blocks import listed

Pick = tuple[Dataset, int]

_RULES = {
    "typical": "nearest to the median of the shown models' mean {}",
    "best": "with the best mean {} of the shown models",
    "worst": "with the worst mean {} of the shown models",
    "disagreement": "with the widest gap in {} between the shown models",
}


def by_name(datasets: Sequence[Dataset], names: Sequence[str]) -> list[Pick]:
    rows = {
        f"{dataset.name}/{image}": (dataset, row) for dataset in datasets for row, image in enumerate(dataset.images)
    }
    index, picks = NameIndex(rows), []
    for name in names:
        found = [name] if name in rows else index.find(name)
        # The page gives the numbers of an image whose name a shell could misread.
        if not found and (numbers := re.fullmatch(r"@([1-9]\d*):([1-9]\d*)", name)):
            place, row = (int(number) - 1 for number in numbers.groups())
            found = [
                f"{item.name}/{image}" for item in datasets[place : place + 1] for image in item.images[row : row + 1]
            ]
        if len(found) != 1:
            cause = (
                f"fits several images: {some(found)}. Add its data set or folder"
                if found
                else f"is not in the run, whose images are named like {some(datasets[0].images, 2)}"
            )
            raise SalmarkError(f"The image {name!r} {cause}.")
        picks.append(rows[found[0]])
    return picks


def by_rule(
    datasets: Sequence[Dataset], models: Sequence[str], measure: Measure, rule: str, count: int
) -> tuple[list[Pick], str]:
    """The images, taken from each data set in turn, and the rule in words."""
    orders = []
    for dataset in datasets:
        present = [model for model in models if model in dataset.having(measure.name)]
        merits = np.array([measure.merit(dataset.models[model].scores[measure.name].per_image) for model in present])
        rows = np.flatnonzero(~np.isnan(merits).any(axis=0)) if present else np.empty(0, int)
        if len(rows):
            means = merits[:, rows].mean(axis=0)
            keys = {
                "typical": abs(means - np.median(means)),
                "best": -means,
                "worst": means,
                "disagreement": -np.ptp(merits[:, rows], axis=0),
            }
            orders.append([(dataset, row) for row in rows[np.argsort(keys[rule], kind="stable")[:count]].tolist()])
    picks = [order[depth] for depth in range(count) for order in orders if depth < len(order)][:count]
    if not picks:
        raise SalmarkError(f"No image has {measure.name} for these models. Choose another --measure, or use --pick.")
    names = list(dict.fromkeys(dataset.name for dataset, _ in picks))
    among, turns = (f" of {names[0]}", "") if len(names) == 1 else ("", f", from {listed(names)} in turn")
    images = "image" if len(picks) == 1 else f"{len(picks)} images"
    return picks, f"Chosen by rule: the {images}{among} {_RULES[rule].format(measure.label)}{turns}."
