"""The document of a run."""

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from salmark.core.options import TRUTH
from salmark.errors import counted
from salmark.report.blocks import Block, Hint, Readings, Section, Signature
from salmark.report.document import Document, Record
from salmark.report.scores import findings, records, sections
from salmark.report.scores.gallery import Gallery, Pictures
from salmark.report.scores.tables import score_legend, score_table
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
        self.run, self.pictures = run, pictures or {}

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
            yield Hint(f"{hidden} more in --format csv; --measures chooses.")
        yield from self.closing()

    def closing(self) -> list[Block]:
        return [Readings(records.reading_lines(self.run)), Signature(self.signature)]

    def score_blocks(self) -> list[Block]:
        return [*(score_table(self.run, dataset) for dataset in self.run.datasets), score_legend(self.run)]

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
            "readings": records.reading_records(self.run),
            "notes": self.notes,
        }

    def sections(self, gallery: Gallery | None) -> list[Section]:
        """Of the page."""
        run = self.run
        return [
            sections.of_findings(findings.findings(run)),
            *sections.of_scores(run, gallery),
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
            "Readings": records.reading_records(self.run),
            "Notes": [{"note": note} for note in (f"Signature: {self.signature}", *self.notes)],
        }

    def figures(self) -> Mapping[str, Callable[["Canvas"], "Figure"]]:
        """By name, how to draw those that not every run has."""
        return {}

    def attachments(self) -> dict[str, bytes]:
        """Further files of the saved run."""
        return {}
