"""The document of how inputs are read, and its contact sheet."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from salmark.atomic import replace_files
from salmark.errors import SalmarkError
from salmark.report.blocks import DASH, Block, Cell, Legend, Table, Verdict
from salmark.report.destination import refuse_inside
from salmark.report.document import Document, Record
from salmark.runs.inspecting import Look

_ROWS = 6
_SHEETS = ("contact-sheet.png", "contact-sheet-[0-9]*.png")


class InspectionDocument(Document):
    def __init__(self, look: Look) -> None:
        self.look = look

    @property
    def notes(self) -> list[str]:
        return self.look.notes

    def blocks(self) -> Iterator[Block]:
        for plan in self.look.plans:
            rows: list[list[Cell | str]] = [
                [source, Cell(f"{count:,}", count), sizes or DASH, text or "not known yet"]
                for dataset, source, count, sizes, _, text in self.look.summaries
                if dataset == plan.name
            ]
            remark = f"Images with all their files: {len(plan.images):,}."
            yield Table(["source", "images", "sizes", "read as"], rows, plan.name, keys=3, remark=remark)
        yield Legend("Sizes are width × height.", title="How the inputs are read")
        yield from (
            f"Problem: {line}" if place == 0 else line
            for problem in self.look.problems
            for place, line in enumerate(problem.splitlines())
        )
        yield Verdict("An evaluation would stop." if self.look.problems else "Every source can be read.")

    def records(self) -> list[Record]:
        return [summary._asdict() for summary in self.look.summaries]

    def json(self) -> dict[str, Any]:
        return {"readings": self.records(), "problems": self.look.problems, "notes": self.notes}

    def write_sheets(self, folder: Path) -> list[Path]:
        """A few images of each data set, evenly spaced, as they would be scored."""
        from salmark.report.figures.canvas import Canvas, saved
        from salmark.report.figures.grid import grid_figure
        from salmark.report.scenes import Scene

        refuse_inside(folder, (location for plan in self.look.plans for location in plan.locations))
        sheets: dict[str, bytes] = {}
        for plan in self.look.plans:
            scenes = []
            for image in plan.images[:: -(-len(plan.images) // _ROWS)]:
                # A file that cannot be read is among the problems already.
                with suppress(SalmarkError):
                    scene = Scene(plan, self.look.settings.protocol, image)
                    for model in plan.maps:
                        scene.prediction(model)
                    scenes.append(scene)
            if scenes:
                canvas = Canvas(list(plan.maps), [plan.name, *(scene.image for scene in scenes)])
                with canvas.styled():
                    figure = grid_figure(canvas, scenes, canvas.models, None, f"{plan.name}, as salmark reads it.")
                    sheets[f"contact-sheet{f'-{len(sheets) + 1}' if sheets else ''}.png"] = saved(figure, "png")
        replace_files(folder, _SHEETS, sheets.items())
        return [folder / name for name in sheets]
