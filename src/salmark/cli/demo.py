"""salmark demo"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import salmark
from salmark.api.options import Workers
from salmark.cli import options as shared
from salmark.cli.commands import command, derived, option, section
from salmark.cli.output import show
from salmark.cli.scorecard import check_scorecard_out
from salmark.report.escaping import printable

_MODELS_IN_GRID = 5


@command(
    section(
        "Output",
        option(
            "--out", "DIR", "Keep the scenes in DIR/data, the maps in DIR/maps and the report in DIR/run.", type=Path
        ),
    ),
    shared.FORMAT,
    derived("Computing", Workers, only=["workers"]),
)
def demo(output_format: str, out: Path | None = None, **options: Any) -> None:
    """Run, score, test and rank the built-in models on synthetic scenes. Nothing is downloaded."""
    print("Running the built-in models on synthetic scenes. The first run compiles them.", file=sys.stderr)
    from salmark.api.demo import run_demo

    if out is None:
        with tempfile.TemporaryDirectory(prefix="salmark-demo-") as folder:
            found = run_demo(Path(folder), **options)
        show(found, output_format)
        advice = "To keep the files and see every image, run: salmark demo --out demo, and then: salmark view demo/run"
    else:
        run, figure = out / "run", out / "run" / "grid.png"
        check_scorecard_out(run, None, [], {})
        found = run_demo(out.expanduser(), **options)
        show(found, output_format, run)
        salmark.grid(found, out=figure, models=found.table()["model"].to_list()[:_MODELS_IN_GRID], rows=4, scores=True)
        typed = f'"{run}"' if " " in str(run) else str(run)
        advice = f"{figure} shows the maps of the best models. To see every image, run: salmark view {typed}"
    sys.stdout.flush()
    print(f"\n{printable(advice)}", file=sys.stderr)
