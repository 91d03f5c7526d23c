"""Reopening and joining runs."""

import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from salmark.api.layouts import lay_out
from salmark.api.options import MergeOptions
from salmark.api.public import public
from salmark.api.results import Results
from salmark.api.scorecard_results import Scorecard
from salmark.core.options import Location, given
from salmark.errors import SalmarkError, unknown_choice
from salmark.ranking import evidence
from salmark.report.scorecard.document import ScorecardDocument
from salmark.report.scorecard.wording import ALONE
from salmark.report.scores import gallery
from salmark.report.scores.document import RunDocument
from salmark.runs.merging import merge_runs
from salmark.runs.run import Run
from salmark.runs.storage import checking, read_run
from salmark.tasks.choosing import typed_names


def load(folder: Location) -> Results:
    """Reopen a run that `Results.save` or ``--out`` wrote. Neither its maps nor its truth are needed."""
    path = Path(folder).expanduser()
    run, attachments = read_run(path)
    with checking(path):
        pictures = gallery.unpack(attachments[gallery.FILE], run) if gallery.FILE in attachments else {}
        if evidence.FILE in attachments or not run.datasets:
            return Scorecard(
                ScorecardDocument(run, evidence.Evidence.from_bytes(attachments[evidence.FILE], run), pictures)
            )
    return Results(RunDocument(run, pictures))


@public
def merge(*runs: Results | Location, **options: Unpack[MergeOptions]) -> Results:
    """Join runs, and test all their models against each other as if they had been scored together.

    Parameters
    ----------
    *runs
        Results, or folders of saved runs.

    Raises
    ------
    SalmarkError
        If the runs differ in truth or protocol, or give one model different scores.
    """
    if not runs or not all(isinstance(run, Results | str | os.PathLike) for run in runs):
        raise SalmarkError("Pass each run as an argument of its own: merge(first, second), or merge(*runs).")
    labelled = dict(
        (f"run {place}", run._document) if isinstance(run, Results) else (os.fspath(run), load(run)._document)
        for place, run in enumerate(runs, 1)
    )
    documents = list(labelled.values())
    if len(documents) > 1 and not all(document.whole.datasets for document in documents):
        raise SalmarkError("A table of published numbers has no images to merge. Put all the models in one table.")
    run = merge_runs({label: document.whole for label, document in labelled.items()}, replace=options["replace"])
    run.testing = dataclasses.replace(run.testing, **given(options, ("test", "alpha")))
    if options["measures"] is not None:
        run.shown = _stored(run, options["measures"])
    lay_out(run, options)
    pictures = {key: strip for document in documents for key, strip in document.pictures.items()}
    trials = [document.evidence for document in documents if isinstance(document, ScorecardDocument)]
    if not (joined := trials and evidence.join(trials[:: -1 if options["replace"] else 1], run)):
        return Results(RunDocument(run, pictures))
    run.notes = [note for note in run.notes if note != ALONE or len(run.models) == 1]
    return Scorecard(ScorecardDocument(run, joined, pictures))


def _stored(run: Run, names: str | Sequence[str]) -> list[str]:
    """The registry cannot resolve these names, as a saved run may hold measures that are not registered now."""
    stored = [measure.name for measure in run.measures]
    wanted: list[str] = []
    for name in typed_names(names):
        members = [member for member in run.task.sets.get(name, [name]) if member in stored]
        if not members:
            raise unknown_choice("stored measure", name, stored)
        wanted += members
    if not wanted:
        raise SalmarkError(f"No measure is named. Choose from: {', '.join(stored)}.")
    return list(dict.fromkeys(wanted))
