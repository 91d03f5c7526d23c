"""The command line: arguments, progress and exit status. Commands import what they need when they run."""

import errno
import gc
import io
import os
import sys

from salmark.cli.stopping import stopping_on_signals
from salmark.errors import SalmarkError
from salmark.parallel.garbage import collect_seldom


def main() -> None:
    try:
        with stopping_on_signals():
            _prepare_process()
            _run()
    except SalmarkError as error:
        _fail(error.in_shell)
    except MemoryError:
        _fail("Memory ran out. Close other programs, or score fewer models at once and join them with salmark report.")
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.ENOSPC):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if error.errno == errno.ENOSPC:
            _fail(f"Cannot write {error.filename or 'the output'}: the disk is full. Free some space.")
        sys.exit(1)


def _prepare_process() -> None:
    collect_seldom()
    # Work is shared among processes, so the libraries' own threads would only compete with them.
    for variable in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")
    # After an abrupt end, loky's helper process frees the workers' locks, and would warn that it did.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
    for stream in (sys.stdout, sys.stderr):
        # Windows would write a redirected stream in the local code page, which lacks ± or Chinese.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


def _run() -> None:
    from salmark.cli.app import app

    try:
        # Click would expand patterns in every argument on Windows, quoted or not.
        app(prog_name="salmark", windows_expand_args=False)
    finally:
        # Left to Python's exit, a failed write would be reported as an ignored exception.
        print(end="", flush=True)
        # The last collection, at exit, would visit every object that the imports made.
        gc.freeze()


def _fail(message: str) -> None:
    from salmark.report.escaping import printable

    print("Error:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    sys.exit(2)
