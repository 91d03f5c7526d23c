"""Ranking models in the decision table."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import fields
from pathlib import Path
from typing import Any

from salmark.api.computing import computing
from salmark.api.predict import Models, named
from salmark.api.scorecard_results import Scorecard
from salmark.atomic import writing_to
from salmark.core.protocol import MaskProtocol
from salmark.errors import SalmarkError
from salmark.io import patterns, toolkit
from salmark.io.layout import Location
from salmark.ranking.entries import Cards, named_folders, resolve_entries, with_cards
from salmark.ranking.published import read_published
from salmark.ranking.rules import Rules, Weights
from salmark.ranking.trial import Trial, widened
from salmark.report.destination import refuse_inside
from salmark.report.scorecard.wording import ALONE
from salmark.runs.planning import open_truths
from salmark.runs.run import Run
from salmark.runs.settings import Study
from salmark.statistics.paired import Testing


def scorecard(
    models: Models = (),
    *,
    images: Location | None = None,
    masks: Location | None = None,
    fixations: Location | None = None,
    densities: Location | None = None,
    published: Location | None = None,
    cards: Cards | None = None,
    weights: Weights | None = None,
    deviation: str = Rules.deviation,
    good_shape: float = Rules.good_shape,
    rough_shape: float = Rules.rough_shape,
    boundary_tolerance: float = Rules.boundary_tolerance,
    retention: float = Rules.retention,
    consistency: float | None = Rules.consistency,
    real_time_ms: float = Rules.real_time_ms,
    sample: int = Rules.sample,
    export_attacks: Location | None = None,
    attacked: Location | Iterable[Location] | Mapping[str, Location] = (),
    keep_maps: Location | None = None,
    measures: str | Sequence[str] | None = None,
    missing: str = "error",
    test: str = "t",
    alpha: float = 0.05,
    seed: int = 0,
    workers: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    **options: Any,
) -> Scorecard:
    """Time, score and attack models, and rank them on seven criteria.

    Parameters
    ----------
    models
        A list, or a mapping from name to model. Each is a built-in name, ``package.module:function``,
        an ``.onnx`` file, a callable or a folder of finished maps.
    images, masks, fixations, densities
        The photos and the truth, as in `evaluate`.
    published
        In place of all those, a table of figures from papers, with a row for each model.
    cards
        A TOML file, or a mapping from model name to its card's keys.
    weights
        Seven numbers, or some by name, such as ``{"shape": 2, "speed": 0}``.
    deviation
        σ is the "rmse" against the truth, or the "spread" of F over the images.
    good_shape, rough_shape, boundary_tolerance
        The boundary F that earns two points and one, and its tolerance as a share of the diagonal.
    retention, consistency
        Under attack, the share of its F that a model must keep, and how well its map must correlate with the clean one.
    real_time_ms
        The time that a model may take for an image.
    sample
        How many images are attacked. With 0, resistance stays unknown.
    export_attacks, attacked
        For a model that runs elsewhere: a folder for the attacked images, and then its maps of them, by its name.
    keep_maps
        A folder for the models' maps, which a later run reuses. By default they are temporary.
    measures, missing, test, alpha, seed, workers, executor, scheduler, **options
        As in `evaluate`, with its options for the protocol and for reading fixations.

    Raises
    ------
    SalmarkError
        For bad input, before the slow work, or for a model that fails.
    """
    arguments = locals()
    rules = Rules.given(**{field.name: arguments[field.name] for field in fields(Rules)})
    testing, specs = Testing(test, alpha, seed), named(models)
    truth = {"masks": masks, "fixations": fixations, "densities": densities, "images": images}
    notes: list[str] = []
    if published is not None:
        measured = (rules.boundary_tolerance, rules.retention, rules.consistency, rules.sample)
        is_set = measured != (Rules.boundary_tolerance, Rules.retention, Rules.consistency, Rules.sample)
        if any([is_set, specs, export_attacks, attacked, keep_maps, measures, options, *truth.values()]):
            raise SalmarkError(
                "--published ranks figures as they are. Give no model, truth, protocol or attack option with it."
            )
        evidence = read_published(published, cards, rules, notes)
        names = [entrant.name for entrant in evidence.entrants]
        return _noted(Scorecard.around(Run(MaskProtocol(), [], names, [], [], testing, notes=notes), evidence))
    entries = with_cards(resolve_entries(specs, notes), cards, notes)
    paths = [os.fspath(location) for location in truth.values() if location is not None]
    if any(patterns.has(path, "dataset") for path in paths) or toolkit.is_config(os.fspath(masks or "")):
        raise SalmarkError("A scorecard ranks models on one data set. Give the path of that one.")
    if options.get("references"):
        raise SalmarkError("Reference rows are no models, so a scorecard has none. Leave `references` out.")
    layout, (truth_set,), protocol, lacking = open_truths({"none yet": "."}, truth, options)
    files, notes = layout.datasets[0], notes + layout.notes
    study = Study.of(protocol, measures, testing, lacking=lacking)
    shown = [] if measures is None else [measure.name for measure in study.measures]
    export, workshop = (None if place is None else Path(place).expanduser() for place in (export_attacks, keep_maps))
    for folder in filter(None, (export, workshop)):
        refuse_inside(folder, [*files.truth.values(), *(entry.folder for entry in entries if entry.folder)])
    study, returned = widened(study, rules, lacking, notes), named_folders(named(attacked))
    trial = Trial(entries, files, truth_set, study, rules, shown, missing, returned, export, notes)
    with computing(workers, executor, scheduler, progress) as compute, ExitStack() as clean_up:
        if workshop is None:
            workshop = _temporary_folder(is_shared=compute.executor is not None)
            clean_up.callback(shutil.rmtree, workshop, ignore_errors=True)
        run, evidence = trial.run(workshop, compute)
        # The report's gallery reads the maps, so they last as long as the scores do.
        weakref.finalize(run.datasets[0], clean_up.pop_all().close)
    found = Scorecard.around(run, evidence)
    found._workers = workers
    return _noted(found)


def _temporary_folder(*, is_shared: bool) -> Path:
    """Other machines cannot see this one's temporary folder, but a cluster's users work on the shared disk."""
    parent = os.getcwd() if is_shared else tempfile.gettempdir()
    with writing_to(Path(parent)):
        return Path(tempfile.mkdtemp(prefix=".salmark-maps-", dir=parent))


def _noted(found: Scorecard) -> Scorecard:
    found.notes += [*found.decision.contradictions(), *[ALONE] * (len(found.models) == 1)]
    return found
