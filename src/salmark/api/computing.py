"""The `workers`, `executor`, `scheduler` and `progress` arguments that the long-running functions share."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from salmark.core.options import Options
from salmark.errors import SalmarkError
from salmark.parallel.workers import Compute, no_progress

_QUIET_SECONDS = 1.0
_SECONDS_BETWEEN_LINES = 10.0


@contextmanager
def computing(options: Options) -> Iterator[Compute]:
    workers, executor, scheduler, progress = (
        options[name] for name in ("workers", "executor", "scheduler", "progress")
    )
    with ExitStack() as stack:
        if scheduler is not None:
            if executor is not None:
                raise SalmarkError("Pass either a scheduler's address or an executor, not both.")
            from salmark.parallel.cluster import dask_executor

            executor = stack.enter_context(dask_executor(scheduler))
        yield Compute(workers, executor, _ProgressDisplay(stack) if progress else no_progress)


class _ProgressDisplay:
    """On standard error, once work proves long: a bar in a terminal, and a line now and then elsewhere."""

    def __init__(self, stack: ExitStack) -> None:
        self.stack = stack
        self.is_terminal = sys.stderr is not None and sys.stderr.isatty()
        self.due = time.monotonic() + (_QUIET_SECONDS if self.is_terminal else _SECONDS_BETWEEN_LINES)
        self.bar: Any = None

    def __call__(self, activity: str, finished: int, total: int) -> None:
        if time.monotonic() < self.due:
            return
        if not self.is_terminal:
            print(f"{activity}: {finished:,} of {total:,}", file=sys.stderr)
            self.due = time.monotonic() + _SECONDS_BETWEEN_LINES
            return
        if self.bar is None:
            self.bar = self.stack.enter_context(_bar())
            self.bar.add_task(activity)
        self.bar.update(self.bar.task_ids[0], description=activity, completed=finished, total=total)


def _bar() -> Any:
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=4,
    )
