"""salmark demo"""

import sys
import tempfile
from pathlib import Path
from typing import Any

from salmark.api.options import Workers
from salmark.cli import options as shared
from salmark.cli.commands import command, derived, option, section
from salmark.cli.output import show, tell
from salmark.cli.scorecard import check_scorecard_out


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
        tell(["salmark demo --out DIR keeps the scenes, the maps and a report."])
        show(found, output_format, None)
    else:
        check_scorecard_out(out / "run", None, [], {})
        show(run_demo(out.expanduser(), **options), output_format, out / "run")
