"""The object that an evaluation returns."""

import dataclasses
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

from salmark.core.measure import Measure
from salmark.errors import SalmarkError, unknown_choice
from salmark.runs.run import Dataset, Run
from salmark.statistics.paired import Comparison

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure
    from rich.console import RenderableType

    from salmark.report.additions import Additions
    from salmark.report.gallery import Pictures

Folder = str | os.PathLike[str]
Item = TypeVar("Item")


@dataclasses.dataclass(repr=False, eq=False)
class Results(Run):
    """Scores, tests and curves. Tables are Polars data frames, with null where a figure is undefined.

    `signature` spells out every choice behind the figures, and `notes` says what was left out or resized.
    """

    _pictures: "Pictures" = dataclasses.field(default_factory=dict, kw_only=True)
    _workers: int | None = dataclasses.field(default=None, kw_only=True)
    _comparisons: dict[tuple, list[Comparison]] = dataclasses.field(default_factory=dict, init=False)

    @classmethod
    def of(cls, run: Run, workers: int | None = None) -> Self:
        return cls(**{field.name: getattr(run, field.name) for field in dataclasses.fields(Run)}, _workers=workers)

    def comparisons(self, dataset: Dataset, measure: Measure) -> list[Comparison]:
        """Kept, because most outputs show the same tests."""
        key = (dataset.name, tuple(dataset.models), measure.name, self.testing)
        if key not in self._comparisons:
            self._comparisons[key] = super().comparisons(dataset, measure)
        return self._comparisons[key]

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

    def figures(self, *, highlight: str | None = None) -> dict[str, "Figure"]:
        """Matplotlib figures by name: "pr", "roc", "f", "e", "means" and "significance", as far as they apply.

        `highlight` names a model to stand out.
        """
        from salmark.report.folder import figures_of

        return figures_of(self, self._additions(), highlight)

    def save(self, folder: Folder, *, report: bool = True, highlight: str | None = None) -> None:
        """Write the saved run, the page, the tables and the figures, in place of an earlier run in that folder.

        With ``report=False`` only the run is stored, which is quick and holds no picture.
        """
        from salmark.report.folder import write_folder, write_run_alone

        if report:
            write_folder(self, Path(folder).expanduser(), self._pictures, self._additions(), highlight, self._workers)
        else:
            write_run_alone(self, Path(folder).expanduser(), self._additions())

    def _additions(self) -> "Additions":
        """A subclass overrides this to add to the page, the figures and the folder."""
        from salmark.report.additions import Additions

        return Additions()

    def _as_text(self, output_format: str) -> str:
        """As "json", "csv", "markdown" or "latex"."""
        from salmark.report import latex, text_formats

        if output_format == "json":
            return text_formats.as_json(text_formats.json_document(self))
        writers = {"csv": text_formats.summary_csv, "markdown": text_formats.as_markdown, "latex": latex.as_latex}
        return writers[output_format](self)

    def _terminal_parts(self, width: int) -> "Iterator[RenderableType]":
        from salmark.report import terminal

        yield from terminal.score_tables(self, width)
        yield terminal.signature_line(self.signature)

    def _repr_html_(self) -> str:
        from salmark.report.document import Bullets
        from salmark.report.page.rendering import as_fragment
        from salmark.report.page.sections import score_blocks

        return as_fragment([*score_blocks(self), Bullets([*self.notes, f"Signature: {self.signature}"])])

    def __repr__(self) -> str:
        from rich.text import Text

        from salmark.report import terminal
        from salmark.report.escaping import printable

        notes = (Text(f"Note: {printable(note)}") for note in self.notes)
        return terminal.as_plain_text([*self._terminal_parts(terminal.WIDTH), *notes])


def _chosen(what: str, name: str | None, items: dict[str, Item]) -> Item:
    if name is None and len(items) > 1:
        raise SalmarkError(f"Name the {what}: one of {', '.join(items)}.")
    if name is not None and name not in items:
        raise unknown_choice(what, name, items)
    return next(iter(items.values())) if name is None else items[name]
