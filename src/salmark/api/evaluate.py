"""Scoring folders of maps."""

from collections.abc import Sequence
from typing import Unpack

from salmark.api.computing import computing
from salmark.api.layouts import lay_out
from salmark.api.options import EvaluateOptions, Paper
from salmark.api.public import public
from salmark.api.results import Results
from salmark.core.dataset import Dataset
from salmark.core.options import Location, given, options_in
from salmark.core.plan import Plan
from salmark.core.settings import Settings
from salmark.io.layout import Maps, find_models
from salmark.report.scores.document import RunDocument
from salmark.runs.breakdown import Breakdown, keys_in
from salmark.runs.engine import evaluate_plans
from salmark.runs.planning import plan_run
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
    notes: list[str] = []
    models, by = find_models(maps, choose_task(options).model_files), keys_in(options["by"])
    settings, plans = plan_run(models, options, notes)
    if given(options, options_in(Paper)):
        # A mistake in these is found before the work.
        datasets = [Dataset(plan.name, [], "", [], {}) for plan in plans]
        for plan in plans if options["datasets"] else ():
            datasets += _groups(plan, settings, by, options["encoding"])
        rows = [*models, *settings.task.references]
        lay_out(Run(settings.task, settings.protocol, settings.measures, rows, datasets, []), options)
    with computing(options) as compute:
        run = evaluate_plans(plans, settings, compute, list(models), notes, by, options["encoding"])
    return Results(RunDocument(lay_out(run, options)), options["workers"])


def _groups(plan: Plan, settings: Settings, by: Sequence[Location], encoding: str | None) -> list[Dataset]:
    """Those that --by may give, without scores."""
    breakdowns = [Breakdown(key, plan.name, plan.images, encoding) for key in by if key not in plan.truth.columns]
    names = [*(name for breakdown in breakdowns for name in breakdown.names), *plan.truth.groups(settings)]
    return [Dataset(f"{plan.name}/{name}", [], "", [], {}, parent=plan.name) for name in names]
