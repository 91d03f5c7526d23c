"""What a scorecard adds to the page and the output folder."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from salmark.atomic import replace_files
from salmark.ranking import evidence
from salmark.ranking.decision import Decision
from salmark.regions.catalogue import ZHANG
from salmark.report import text_formats
from salmark.report.additions import Additions
from salmark.report.destination import EVERY_FILE, FIGURE_FORMATS
from salmark.report.document import Block, Bullets, Details, Drawing, Quotation, Section
from salmark.report.folder import check_highlight
from salmark.report.scorecard import formats, records, tables, wording
from salmark.runs.run import Run
from salmark.runs.storage import run_files

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from salmark.report.figures.canvas import Canvas


def additions(run: Run, decision: Decision) -> Additions:
    cells, robustness = records.cell_records(decision), records.robustness_records(decision)
    texts = {
        "scorecard.csv": "\ufeff" + formats.as_csv(run, decision),
        "scorecard.md": formats.as_markdown(run, decision),
        "scorecard.tex": formats.as_latex(run, decision),
        "cells.csv": "\ufeff" + text_formats.as_csv(cells),
        **({"robustness.csv": "\ufeff" + text_formats.as_csv(robustness)} if robustness else {}),
    }
    has_consistency = any(row["consistency"] is not None for row in robustness)
    drawn = ["decision", *["robustness"] * bool(robustness), *["consistency"] * has_consistency]
    return Additions(
        title="Saliency scorecard",
        findings=[" ".join(wording.verdict(decision))],
        sections=[Section("Scorecard", list(blocks(decision)))],
        methods=wording.methods(decision),
        sources=[ZHANG],
        figures={name: partial(_draw, name, decision) for name in drawn},
        files={name: text.encode("utf-8", "backslashreplace") for name, text in texts.items()},
        sheets={"Scorecard": records.table_records(decision), "Cells": cells, "Robustness": robustness},
        json=records.json_members(decision),
        attachments={evidence.FILE: decision.evidence.as_bytes()},
    )


def blocks(decision: Decision, *, with_figures: bool = True) -> Iterator[Block]:
    drawings = {
        "Decision table": Drawing("decision", "Each model's total, by criterion."),
        "Robustness: retention": Drawing("robustness", "What each attack leaves. The dashed line is the cut-off."),
        "Robustness: consistency": Drawing("consistency", "How far the map stays the same under each attack."),
    }
    for table, legend in tables.explained_tables(decision):
        yield from (table, legend)
        if with_figures and table.caption in drawings:
            yield drawings[table.caption]
    reasons = [Details(row.model, [tables.reasons_table(row)], is_open=True) for row in decision.rows]
    yield Details("The reason for every cell", reasons)
    if decision.omissions:
        yield Details("The winner without one criterion or rival", [tables.omissions_table(decision)])


def write_published(run: Run, folder: Path, added: Additions, highlight: str | None) -> None:
    """Published figures come with no images, so there are no curves, tests or gallery."""
    from salmark.report.figures.standard import drawing_files
    from salmark.report.page.rendering import as_page

    check_highlight(run, highlight)
    with drawing_files(run, added.figures, highlight, FIGURE_FORMATS, 1) as figure_files:
        drawn = figure_files()
    figures = {f"figures/decision.{suffix}": drawn["decision", suffix] for suffix in FIGURE_FORMATS}
    sections = [
        Section("Findings", [Bullets([*added.findings, *run.notes])]),
        *added.sections,
        Section("Methods", [Quotation([" ".join(added.methods), *added.sources, f"Signature: {run.signature}"])]),
    ]
    texts = {
        "report.html": as_page(added.title, "From published figures", sections, {"decision": drawn["decision", "svg"]}),
        "results.json": text_formats.as_json({**text_formats.json_document(run), **added.json}),
    }
    files = {name: text.encode("utf-8", "backslashreplace") for name, text in texts.items()}
    replace_files(folder, EVERY_FILE, {**files, **added.files, **figures, **run_files(run, added.attachments)}.items())


def _draw(name: str, decision: Decision, canvas: "Canvas") -> "Figure":
    from salmark.report.scorecard.figures import attack_figure, decision_figure

    if name == "decision":
        return decision_figure(decision, canvas)
    return attack_figure("retention" if name == "robustness" else name, decision, canvas)
