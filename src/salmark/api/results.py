"""The object that an evaluation returns."""

import dataclasses
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar

from salmark.api.options import TestName
from salmark.core.options import Location
from salmark.errors import SalmarkError, unknown_choice
from salmark.report.document import Document
from salmark.report.scores.document import RunDocument
from salmark.report.scores.overall import overall_records
from salmark.report.scores.records import reading_records
from salmark.runs.run import Run
from salmark.tasks.choosing import catalogued

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

Item = TypeVar("Item")


class Shown:
    """A result that shows itself in a terminal and in a notebook."""

    _document: Document

    def __init__(self, document: Any) -> None:
        self._document = document

    @property
    def notes(self) -> list[str]:
        """What was left out, resized or inferred."""
        return self._document.notes

    def __repr__(self) -> str:
        return self._document.as_text("plain")

    def _repr_html_(self) -> str:
        return self._document.as_text("html")


class Results(Shown):
    """Scores, tests and curves. Tables are Polars data frames, with null where a score is undefined."""

    _document: RunDocument

    def __init__(self, document: RunDocument, workers: int | None = None) -> None:
        self._document, self._workers = document, workers

    @property
    def _run(self) -> Run:
        return self._document.run

    @property
    def models(self) -> list[str]:
        """The models' names, in the order of the tables."""
        return list(self._run.models)

    @property
    def signature(self) -> str:
        """Every choice behind the scores, to quote beside them."""
        return self._document.signature

    @property
    def readings(self) -> list[dict[str, str]]:
        """How each source was read: its dataset, source, kind and text."""
        return reading_records(self._run)

    def value(self, measure: str, *, model: str | None = None, dataset: str | None = None) -> float:
        """One score, or NaN if it is undefined. Name the model and the data set if there are several."""
        if not self._run.datasets:
            raise SalmarkError("Published numbers are no scores of salmark's. They are in table().")
        found = _chosen("data set", dataset, {item.name: item for item in self._run.datasets})
        scores = _chosen("model", model, found.models).scores
        return _chosen("measure", measure if measure in scores else catalogued(measure), scores).value

    def to_dict(self) -> dict[str, float]:
        """Every score in one flat dictionary, for a logger. An undefined score is NaN.

        A key is the measure's name. Before it come the data set and the model, each only if there are several, as in
        "DUTS/ours/mae".
        """
        has_datasets, has_models = len(self._run.datasets) > 1, len(self._run.models) > 1
        return {
            f"{dataset.name}/" * has_datasets + f"{model}/" * has_models + measure: scores.value
            for dataset in self._run.datasets
            for model, found in dataset.models.items()
            for measure, scores in found.scores.items()
        }

    def summary(self) -> "pl.DataFrame":
        """A row for each data set, model and measure: value, n, std and the 95% interval."""
        return _frames().summary(self._run)

    def per_image(self) -> "pl.DataFrame":
        """A row for each data set, model and image, and a column for each measure."""
        return _frames().per_image(self._run)

    def compare(self, *, test: TestName | None = None) -> "pl.DataFrame":
        """A row for each data set, measure and pair of models: a − b, its interval, p and the winner.

        `test` may name another test than the run's.
        """
        run = self._run
        return _frames().comparisons(
            dataclasses.replace(run, testing=dataclasses.replace(run.testing, test=test)) if test else run
        )

    def overall(self) -> "pl.DataFrame":
        """A row for each model, the best first: its mean rank over data sets and shown measures, with its interval."""
        return _frames().overall(overall_records(self._document.overall))

    def segmentation(self) -> "pl.DataFrame":
        """Each model's test of its area against the truth's, with the verdict."""
        return _frames().segmentation(self._run)

    def curves(self) -> "pl.DataFrame":
        """Precision, recall, false positive rate, F and E at each of the 256 thresholds."""
        return _frames().curves(self._run)

    def figures(self, *, highlight: str | None = None) -> dict[str, "Figure"]:
        """Matplotlib figures by name: "pr", "roc", "f", "e", "means", "errors", "overall" and "significance".

        `highlight` names a model to stand out.
        """
        from salmark.report.figures.standard import all_figures

        return all_figures(self._run, self._document.figures(), highlight)

    def save(self, folder: Location, *, report: bool = True, highlight: str | None = None) -> None:
        """Write the saved run, the page, the tables and the figures, in place of an earlier run in that folder.

        With ``report=False`` only the run is stored, which is quick and holds no picture.
        """
        from salmark.report.folder import write_folder, write_run_alone

        if report:
            write_folder(self._document, Path(folder).expanduser(), highlight, self._workers)
        else:
            write_run_alone(self._document, Path(folder).expanduser())


def _frames() -> ModuleType:
    from salmark.report.scores import frames

    return frames


def _chosen(what: str, name: str | None, items: dict[str, Item]) -> Item:
    if name is None and len(items) > 1:
        raise SalmarkError(f"Name the {what}: one of {', '.join(items)}.")
    if name is not None and name not in items:
        raise unknown_choice(what, name, items)
    return next(iter(items.values())) if name is None else items[name]
