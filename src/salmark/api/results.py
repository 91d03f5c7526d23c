"""The object that an evaluation returns."""

import dataclasses
import os
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

from salmark.errors import SalmarkError, unknown_choice
from salmark.evaluation.run import Run

if TYPE_CHECKING:
    import polars as pl

Item = TypeVar("Item")


class Results(Run):
    """Scores, tests and curves. Tables are Polars data frames, with null where a figure is undefined.

    `signature` spells out every choice behind the figures, and `notes` says what was left out or resized.
    """

    @classmethod
    def of(cls, run: Run) -> Self:
        return cls(**{field.name: getattr(run, field.name) for field in dataclasses.fields(run)})

    def value(self, measure: str, *, model: str | None = None, dataset: str | None = None) -> float:
        """One figure, or NaN if it is undefined. Name the model and the data set if there are several."""
        found = _chosen("data set", dataset, {item.name: item for item in self.datasets})
        return _chosen("measure", measure, _chosen("model", model, found.models).scores).value

    def summary(self) -> "pl.DataFrame":
        """A row for each data set, model and measure: value, n, std and the 95% interval."""
        from salmark.report import frames

        return frames.summary(self)

    def per_image(self) -> "pl.DataFrame":
        """A row for each data set, model and image, and a column for each measure."""
        from salmark.report import frames

        return frames.per_image(self)

    def compare(self, *, test: str | None = None) -> "pl.DataFrame":
        """A row for each data set, measure and pair of models: a − b, its interval, p and the winner.

        `test` may name another test than the run's: "t", "wilcoxon" or "permutation".
        """
        from salmark.report import frames

        testing = dataclasses.replace(self.testing, test=test or self.testing.test)
        return frames.comparisons(dataclasses.replace(self, testing=testing))

    def segmentation(self) -> "pl.DataFrame":
        """Each model's test of its adaptive region's area against the truth's, with the verdict."""
        from salmark.report import frames

        return frames.segmentation(self)

    def curves(self) -> "pl.DataFrame":
        """Precision, recall, false positive rate, F and E at each of the 256 thresholds."""
        from salmark.report import frames

        return frames.curves(self)

    def save(self, folder: str | os.PathLike[str]) -> None:
        from salmark.report.folder import write_folder

        write_folder(self, Path(folder))

    def __repr__(self) -> str:
        from rich.text import Text

        from salmark.report import terminal
        from salmark.report.escaping import printable

        notes = (Text(f"Note: {printable(note)}") for note in self.notes)
        return terminal.as_plain_text([*terminal.score_tables(self), terminal.signature_line(self.signature), *notes])


def _chosen(what: str, name: str | None, items: dict[str, Item]) -> Item:
    if name is None and len(items) > 1:
        raise SalmarkError(f"Name the {what}: one of {', '.join(items)}.")
    if name is not None and name not in items:
        raise unknown_choice(what, name, items)
    return next(iter(items.values())) if name is None else items[name]
