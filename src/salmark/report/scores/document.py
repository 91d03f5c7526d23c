"""The document of a run."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from salmark.core.options import TRUTH
from salmark.errors import counted
from salmark.report.blocks import Block, Code, Details, Hint, Links, Readings, Section, Signature
from salmark.report.document import Document, Record
from salmark.report.scores import findings, records, sections
from salmark.report.scores.gallery import Gallery, Pictures
from salmark.report.scores.overall import overall_blocks, overall_finding, overall_records
from salmark.report.scores.tables import score_legend, score_table
from salmark.runs.overall import Overall, overall_of
from salmark.runs.run import Run

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

    from salmark.report.figures.canvas import Canvas


class RunDocument(Document):
    """Beside its short form it has all that an output folder holds."""

    title = "Saliency evaluation"

    def __init__(self, run: Run, pictures: Pictures | None = None) -> None:
        """`pictures` came with a loaded run."""
        self.whole, self.run, self.pictures = run, run.as_laid_out(), pictures or {}

    @cached_property
    def overall(self) -> Overall:
        return overall_of(self.run)

    @property
    def notes(self) -> list[str]:
        return self.run.notes

    @property
    def signature(self) -> str:
        return self.run.signature

    @property
    def scope(self) -> str:
        run = self.run
        counts = [
            counted(len(run.rivals), "model"),
            counted(len(run.wholes), "data set"),
            counted(sum(len(dataset.images) for dataset in run.wholes), "image"),
        ]
        return " · ".join([*counts, f"against {run.task.name}", f"{run.protocol.name} protocol"])

    def blocks(self) -> Iterator[Block]:
        yield from self.score_blocks()
        if hidden := len(self.run.measures) - len(self.run.shown):
            yield Hint(f"--format csv has {counted(hidden, 'more measure')}. --measures chooses the columns.")
        yield from self.closing()

    def closing(self) -> list[Block]:
        return [Readings(records.reading_lines(self.run)), Signature(self.signature)]

    def score_blocks(self) -> list[Block]:
        overall = overall_blocks(self.run, self.overall) if len(self.run.wholes) > 1 else []
        return [*(score_table(self.run, dataset) for dataset in self.run.datasets), score_legend(self.run), *overall]

    def records(self) -> list[Record]:
        signature, wholes = (
            self.signature,
            {dataset.name: dataset.parent or dataset.name for dataset in self.run.datasets},
        )
        texts = {(row["dataset"], row["source"]): row["text"] for row in records.reading_records(self.run)}
        return [
            {
                **row,
                "signature": signature,
                "reading": texts.get((wholes[row["dataset"]], row["model"])),
                "truth_reading": texts.get((wholes[row["dataset"]], TRUTH)),
            }
            for row in records.summary_records(self.run)
        ]

    def json(self) -> dict[str, Any]:
        return {
            "signature": self.signature,
            "results": records.summary_records(self.run),
            "comparisons": records.comparison_records(self.run),
            "segmentation": records.segmentation_records(self.run),
            "overall": overall_records(self.overall),
            "columns": records.carried_records(self.run),
            "readings": records.reading_records(self.run),
            "notes": self.notes,
        }

    def page(
        self,
        gallery: Gallery | None,
        drawings: Mapping[str, bytes],
        files: Sequence[str] = (),
        served_as: str | None = None,
    ) -> str:
        """`files` lie beside it. If a server shows the page, `served_as` is the run's folder."""
        from salmark.report.formats.html import as_page
        from salmark.report.scores.explorer import IN_A_FILE, WHEN_SERVED, explorer_data

        data: dict[str, Any] = {}
        of_scores = []
        if self.run.datasets:
            data, left_out = explorer_data(self.run, IN_A_FILE if served_as is None else WHEN_SERVED)
            overall = overall_blocks(self.run, self.overall) if len(self.run.wholes) > 1 else []
            of_scores = sections.of_scores(self.run, gallery, overall, left_out)
        *parts, methods = self.sections(of_scores)
        of_files = Section("Files", [Links(files), Details("The table in LaTeX", [Code(self.as_text("latex"))])])
        return as_page(self.title, self.scope, [*parts, of_files, methods], drawings, data | {"run": served_as})

    def sections(self, of_scores: list[Section]) -> list[Section]:
        """Of the page. The last one has the methods."""
        run = self.run
        return [
            sections.of_findings([*overall_finding(run, self.overall), *findings.findings(run)]),
            *of_scores,
            sections.of_methods([findings.methods(run)], findings.sources(run), self.signature),
        ]

    def files(self) -> Iterator[tuple[str, "str | pl.DataFrame"]]:
        """Its tables by file name. A scorecard's folder has them too, so they do not follow its `blocks`."""
        from salmark.report.formats import data, latex, markdown
        from salmark.report.scores import frames

        blocks = [*self.score_blocks(), *self.closing()]
        yield "summary.csv", data.as_csv(RunDocument.records(self))
        yield "per_image.csv", frames.per_image(self.run)
        yield "comparisons.csv", frames.comparisons(self.run)
        yield "curves.csv", frames.curves(self.run)
        yield "table.tex", latex.as_latex(blocks)
        yield "table.md", markdown.as_markdown(blocks)

    def sheets(self) -> dict[str, list[Record]]:
        """Of the workbook."""
        return {
            "Summary": records.summary_records(self.run),
            "Comparisons": [row for row in records.comparison_records(self.run) if row["measure"] in self.run.shown],
            "Segmentation": records.segmentation_records(self.run),
            "Overall": overall_records(self.overall),
            "Readings": records.reading_records(self.run),
            "Notes": [{"note": note} for note in (f"Signature: {self.signature}", *self.notes)],
        }

    def figures(self) -> Mapping[str, Callable[["Canvas"], "Figure"]]:
        """By name, how to draw those that not every run has."""
        from salmark.report.figures.summaries import errors_figure, overall_figure

        figures = {"overall": partial(overall_figure, self.overall)} if self.overall.ranks else {}
        return figures | ({"errors": partial(errors_figure, self.run)} if findings.kinds_of_error(self.run) else {})

    def attachments(self) -> dict[str, bytes]:
        """Further files of the saved run."""
        return {}
