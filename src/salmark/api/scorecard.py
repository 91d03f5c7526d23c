"""Ranking models in the decision table."""

import os
import shutil
import tempfile
import weakref
from contextlib import ExitStack
from dataclasses import fields
from pathlib import Path
from typing import Any, Unpack

from salmark import tasks
from salmark.api.computing import computing
from salmark.api.options import Awards, Computing, Facts, ScorecardOptions, Tests
from salmark.api.predict import Models, named
from salmark.api.public import public
from salmark.api.scorecard_results import Scorecard
from salmark.atomic import writing_to
from salmark.core.options import Options, given, options_in
from salmark.errors import SalmarkError
from salmark.io import patterns, toolkit
from salmark.ranking.entries import named_folders, resolve_entries, with_cards
from salmark.ranking.evidence import Evidence
from salmark.ranking.published import read_published
from salmark.ranking.rules import Rules
from salmark.ranking.trial import RANKED, Trial, widened
from salmark.report.destination import refuse_inside
from salmark.report.scorecard.document import ScorecardDocument
from salmark.report.scorecard.wording import ALONE
from salmark.runs.planning import plan_run
from salmark.runs.run import Run
from salmark.statistics.paired import Testing
from salmark.tasks.choosing import choose_measures


@public
def scorecard(models: Models = (), **options: Unpack[ScorecardOptions]) -> Scorecard:
    """Time, score and attack models, and rank them on seven criteria.

    Parameters
    ----------
    models
        A list, or a mapping from name to model. Each is a built-in name, ``package.module:function``,
        an ``.onnx`` file, a callable or a folder of finished maps.

    Raises
    ------
    SalmarkError
        For bad input, before the slow work, or for a model that fails.
    """
    rules = Rules.given(**given(options, [field.name for field in fields(Rules)]))
    run, evidence = (_measured if options["published"] is None else _published)(named(models), rules, options)
    document = ScorecardDocument(run, evidence)
    run.notes += [*document.decision.contradictions(), *[ALONE] * (len(run.models) == 1)]
    return Scorecard(document, options["workers"])


def _published(specs: list[Any], rules: Rules, options: Options) -> tuple[Run, Evidence]:
    allowed = {name for group in (Facts, Awards, Tests, Computing) for name in options_in(group)} | {"encoding"}
    others = {name: option for name, (_, option) in options_in(ScorecardOptions).items() if name not in allowed}
    if specs or any(options[name] != option.default for name, option in others.items()):
        raise SalmarkError(
            "--published ranks numbers as they are. Give no model, truth, protocol or attack option with it."
        )
    task, notes = tasks.task_named("masks"), list[str]()
    evidence = read_published(options["published"], options["cards"], rules, notes, options["encoding"])
    names, testing = (
        [entrant.name for entrant in evidence.entrants],
        Testing(options["test"], options["alpha"], options["seed"]),
    )
    return Run(task, task.protocols["standard"], [], names, [], [], testing, notes=notes), evidence


def _measured(specs: list[Any], rules: Rules, options: Options) -> tuple[Run, Evidence]:
    notes: list[str] = []
    candidates = with_cards(resolve_entries(specs, notes), options["cards"], notes)
    paths = [os.fspath(location) for location in given(options, tasks.LOCATIONS).values()]
    if any(patterns.has(path, "dataset") for path in paths) or toolkit.is_config(
        os.fspath(options[toolkit.ROLE] or "")
    ):
        raise SalmarkError("A scorecard ranks models on one data set. Give the path of that one.")
    folders = {candidate.name: candidate.folder for candidate in candidates if candidate.folder}
    export, workshop = (options[name] and Path(options[name]).expanduser() for name in ("export_attacks", "keep_maps"))
    for folder in filter(None, (export, workshop)):
        refuse_inside(folder, [*paths, *folders.values()])
    settings, (plan,) = plan_run(folders, options, notes, lambda settings: widened(settings, rules, notes))
    trial = Trial(candidates, plan, settings, rules, named_folders(named(options["attacked"])), export, notes)
    with computing(options) as compute, ExitStack() as clean_up:
        if workshop is None:
            workshop = _temporary_folder(is_shared=compute.executor is not None)
            clean_up.callback(shutil.rmtree, workshop, ignore_errors=True)
        run, evidence = trial.run(workshop, compute)
        # The report's gallery reads the maps, so they last as long as the scores do.
        weakref.finalize(run.datasets[0], clean_up.pop_all().close)
    if options["keep_maps"]:
        plan.origin.maps.update(
            {model: os.path.realpath(source.location) for model, source in plan.maps.items() if model not in folders}
        )
    asked = [] if options["measures"] is None else choose_measures(run.task, options["measures"])
    run.shown = list(dict.fromkeys([*RANKED, *(measure.name for measure in asked)]))
    return run, evidence


def _temporary_folder(*, is_shared: bool) -> Path:
    """Other machines cannot see this one's temporary folder, but a cluster's users work on the shared disk."""
    parent = os.getcwd() if is_shared else tempfile.gettempdir()
    with writing_to(Path(parent)):
        return Path(tempfile.mkdtemp(prefix=".salmark-maps-", dir=parent))
