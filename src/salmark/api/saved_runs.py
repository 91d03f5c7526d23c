"""Reopening and joining runs."""

import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from salmark.api.results import Folder, Results
from salmark.api.scorecard_results import Scorecard, refuse_published, with_scorecards
from salmark.errors import SalmarkError, unknown_choice
from salmark.ranking import evidence
from salmark.report import gallery
from salmark.runs.merging import merge_runs
from salmark.runs.run import Run
from salmark.runs.storage import checking, read_run
from salmark.tasks.measures import SETS, typed_names


def load(folder: Folder) -> Results:
    """Reopen a run that `Results.save` or ``--out`` wrote. Neither its maps nor its truth are needed."""
    path = Path(folder).expanduser()
    run, attachments = read_run(path)
    results = Results.of(run)
    with checking(path):
        if gallery.FILE in attachments:
            results._pictures = gallery.unpack(attachments[gallery.FILE], run)
        if evidence.FILE in attachments or not run.datasets:
            return Scorecard.around(results, evidence.Evidence.from_bytes(attachments[evidence.FILE], run))
    return results


def merge(
    *runs: Results | Folder,
    measures: str | Sequence[str] | None = None,
    test: str | None = None,
    alpha: float | None = None,
) -> Results:
    """Join runs, and test all their models against each other as if they had been scored together.

    Parameters
    ----------
    *runs
        Results, or folders of saved runs.
    measures
        The measures that tables and figures show. The others stay in the result.
    test, alpha
        By default the first run's.

    Raises
    ------
    SalmarkError
        If the runs differ in truth or protocol, or give one model different scores.
    """
    if not runs or not all(isinstance(run, Results | str | os.PathLike) for run in runs):
        raise SalmarkError("Pass each run as an argument of its own: merge(first, second), or merge(*runs).")
    labelled = dict(
        (f"run {place}", run) if isinstance(run, Results) else (os.fspath(run), load(run))
        for place, run in enumerate(runs, 1)
    )
    refuse_published(list(labelled.values()))
    results = Results.of(merge_runs(labelled))
    results._pictures = {key: strip for run in labelled.values() for key, strip in run._pictures.items()}
    chosen: dict[str, Any] = {name: value for name, value in (("test", test), ("alpha", alpha)) if value is not None}
    results.testing = dataclasses.replace(results.testing, **chosen)
    if measures is not None:
        results.shown = _stored(results, measures)
    return with_scorecards(results, list(labelled.values()))


def _stored(run: Run, names: str | Sequence[str]) -> list[str]:
    """The registry cannot resolve these names, as a saved run may hold measures that are not registered now."""
    stored = [measure.name for measure in run.measures]
    wanted: list[str] = []
    for name in typed_names(names):
        members = [member for member in SETS[run.protocol.truth].get(name, [name]) if member in stored]
        if not members:
            raise unknown_choice("stored measure", name, stored)
        wanted += members
    if not wanted:
        raise SalmarkError(f"No measure is named. Choose from: {', '.join(stored)}.")
    return list(dict.fromkeys(wanted))
