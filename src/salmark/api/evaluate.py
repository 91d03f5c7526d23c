"""Scoring folders of maps."""

import os
from typing import Unpack

from salmark.api.computing import computing
from salmark.api.layouts import lay_out
from salmark.api.options import EvaluateOptions, Paper
from salmark.api.public import public
from salmark.api.results import Results
from salmark.core.dataset import Dataset
from salmark.core.options import Options, given, options_in
from salmark.io.layout import Maps, find_models
from salmark.report.scores.document import RunDocument
from salmark.runs.engine import evaluate_plans
from salmark.runs.planning import plan_run
from salmark.runs.rescoring import Rescorer
from salmark.runs.run import Run
from salmark.tasks.choosing import choose_task


@public
def evaluate(maps: Maps, **options: Unpack[EvaluateOptions]) -> Results:
    """Score folders of maps against one kind of truth, and test the differences between the models.

    Parameters
    ----------
    maps
        A mapping from model name to folder, a list of folders, or one path. Any path may hold {model},
        {dataset}, {seed}, {clip} and {image}.

    Raises
    ------
    SalmarkError
        For any bad input, with the file and the remedy.
    """
    return Results(RunDocument(lay_out(evaluate_run(maps, options), options)), options["workers"])


def evaluate_run(maps: Maps, options: Options, memory: Rescorer | None = None) -> Run:
    notes: list[str] = []
    models, by = find_models(maps, choose_task(options).model_files), options["by"]
    settings, plans = (memory.plan if memory else plan_run)(models, options, notes)
    if given(options, options_in(Paper)):
        # A slip in these is found before the work. The groups of --by have no names until after it.
        datasets = [Dataset(plan.name, [], "", [], {}) for plan in plans]
        lay_out(
            Run(
                settings.task, settings.protocol, settings.measures, [*models, *settings.task.references], datasets, []
            ),
            {**options, "datasets": None} if by else options,
        )
    with computing(options) as compute:
        by = [by] if isinstance(by, str | os.PathLike) else by
        return evaluate_plans(
            plans, settings, compute, list(models), notes, by, options["encoding"], memory.tally if memory else None
        )
