"""The command line: arguments, progress and exit status. Commands import what they need when they run."""

import io
import os
import sys

from salmark.errors import SalmarkError


def main() -> None:
    # Work is shared among processes, so the libraries' own threads would only compete with them.
    for variable in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")
    for stream in (sys.stdout, sys.stderr):
        # Windows would write a redirected stream in the local code page, which lacks ± or Chinese.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    from salmark.cli.app import app

    try:
        app(prog_name="salmark")
    except SalmarkError as error:
        from salmark.report.escaping import printable

        print("Error:", "\n".join(map(printable, str(error).split("\n"))), file=sys.stderr)
        sys.exit(2)
