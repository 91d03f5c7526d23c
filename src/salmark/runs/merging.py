"""Joining runs, so that models which were scored apart are compared as if they had been scored together."""

import dataclasses
import os
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from salmark.core.dataset import Dataset, ModelScores
from salmark.core.measure import Measure
from salmark.core.plan import Plan
from salmark.errors import SalmarkError, counted, some
from salmark.io.sources import Source, image_key
from salmark.runs.run import Run
from salmark.statistics.paired import Testing


def merge_runs(runs: Mapping[str, Run], *, replace: bool = False) -> Run:
    """The keys are what messages call the runs. Names, the test and alpha follow the first run.

    With `replace`, a later run's model takes the place of an earlier one's on the same data set.
    """
    runs = _with_meanings_apart(runs)
    first = next(iter(runs.values()))
    _refuse_other_settings({label: _choices(run) for label, run in runs.items()}, "protocols")
    videos = {label: run.video for label, run in runs.items() if run.video}
    _refuse_other_settings({label: vars(video) for label, video in videos.items()}, "video settings")
    testing, measures = _testing(runs), _measures(runs)
    joiner = _Joiner(replace)
    for label, run in runs.items():
        joiner.add(label, run)
    joiner.refuse_strangers(runs)
    wholes = [dataset for dataset in joiner.datasets.values() if dataset.parent is None]
    datasets = [
        dataset
        for whole in wholes
        for dataset in joiner.datasets.values()
        if dataset is whole or dataset.parent == whole.name
    ]
    notes = []
    for label, run in runs.items():
        names = joiner.wholes_of[label]
        notes += [f"{names[0]}: {note}" if len(names) == 1 < len(wholes) else note for note in run.notes]
    versions = list(dict.fromkeys(version for run in runs.values() for version in run.version.split(",")))
    if len(runs) > 1:
        notes += [*joiner.notes, *_gaps(datasets)]
        if len(versions) > 1:
            notes.append(f"The runs were scored by different versions of salmark: {', '.join(versions)}.")
    labels = {model: label for run in runs.values() for model, label in run.layout.latex_labels.items()}
    layout = (
        first.layout
        if len(runs) == 1
        else dataclasses.replace(first.layout, models=None, datasets=None, latex_labels=labels)
    )
    quotes = {}
    for label, run in runs.items():
        renamed = dict(zip((dataset.name for dataset in run.wholes), joiner.wholes_of[label], strict=True))
        for quote in (dataclasses.replace(item, dataset=renamed.get(item.dataset, "")) for item in run.quotes):
            quotes[quote.model, quote.dataset] = quote
    models = list(dict.fromkeys(model for run in runs.values() for model in run.models))
    datasets = [
        dataclasses.replace(item, models={name: item.models[name] for name in models if name in item.models})
        for item in datasets
    ]
    return dataclasses.replace(
        first,
        layout=layout,
        quotes=list(quotes.values()),
        measures=measures,
        models=models,
        datasets=datasets,
        shown=list(dict.fromkeys(name for run in runs.values() for name in run.shown)),
        testing=testing,
        video=next(iter(videos.values()), None),
        notes=list(dict.fromkeys(notes)),
        version=",".join(versions),
        choices=None
        if any(run.choices is None for run in runs.values())
        else sorted({name for run in runs.values() for name in run.choices or ()}),
    )


def _with_meanings_apart(runs: Mapping[str, Run]) -> Mapping[str, Run]:
    """Where runs hold two definitions of one measure, the outdated one gets a name of its own."""
    current = {measure.name for run in runs.values() for measure in run.measures if not measure.is_outdated}
    return {label: _renamed(label, run, current) for label, run in runs.items()}


def _renamed(label: str, run: Run, current: set[str]) -> Run:
    names = {item.name: f"old_{item.name}" for item in run.measures if item.is_outdated and item.name in current}
    if not names:
        return run

    def models(dataset: Dataset) -> dict[str, ModelScores]:
        return {
            model: dataclasses.replace(
                found, scores={names.get(name, name): scores for name, scores in found.scores.items()}
            )
            for model, found in dataset.models.items()
        }

    return dataclasses.replace(
        run,
        measures=[
            dataclasses.replace(item, name=names[item.name], label=f"old {item.label}") if item.name in names else item
            for item in run.measures
        ],
        datasets=[dataclasses.replace(dataset, models=models(dataset)) for dataset in run.datasets],
        shown=[names.get(name, name) for name in run.shown],
        notes=[*run.notes, f"{label} has an earlier meaning of {some(names)}, shown as {some(names.values())}."],
    )


def _choices(run: Run) -> dict[str, Any]:
    return {"truth": run.task.name, **run.protocol.choices()}


def _refuse_other_settings(settings: Mapping[str, Mapping[str, Any]], what: str) -> None:
    labels = list(settings)
    for label in labels[1:]:
        ours, theirs = settings[labels[0]], settings[label]
        differences = [
            f"{name.replace('_', '-')} is {value} against {theirs[name]}"
            for name, value in ours.items()
            if theirs.get(name, value) != value
        ]
        if differences:
            raise SalmarkError(
                f"{labels[0]} and {label} have different {what}: {'; '.join(differences)}. "
                "Evaluate one of them again with the other's options."
            )


def _testing(runs: Mapping[str, Run]) -> Testing:
    """Stored bootstrap replicates are paired only under one seed. Every other test is made anew."""
    seeds = {label: run.testing.seed for label, run in runs.items() if _has_replicates(run)}
    _refuse_other_settings({label: {"seed": seed} for label, seed in seeds.items()}, "bootstrap resamples")
    testing = next(iter(runs.values())).testing
    return dataclasses.replace(testing, seed=next(iter(seeds.values()), testing.seed))


def _has_replicates(run: Run) -> bool:
    return any(
        scores.replicates is not None
        for dataset in run.datasets
        for found in dataset.models.values()
        for scores in found.scores.values()
    )


def _measures(runs: Mapping[str, Run]) -> list[Measure]:
    measures: dict[str, Measure] = {}
    meanings: dict[str, dict[str, dict[str, Any]]] = {}
    for label, run in runs.items():
        for measure in run.measures:
            measures.setdefault(measure.name, measure)
            meaning: dict[str, Any] = {"direction": measure.direction}
            # A release may reword a built-in formula. A user's measure, labelled by its name, has only that.
            if measure.label == measure.name:
                meaning["formula"] = repr(measure.formula)
            meanings.setdefault(measure.name, {})[label] = meaning
    for name, by_run in meanings.items():
        _refuse_other_settings(by_run, f"measures called {name}")
    return list(measures.values())


class _Joiner:
    """Gathers data sets by their truth, whatever each run calls them."""

    def __init__(self, replace: bool) -> None:
        self.replace = replace
        self.datasets: dict[str, Dataset] = {}
        self.wholes_of: dict[str, list[str]] = {}
        """By run, the names that its whole data sets now have."""
        self.notes: list[str] = []
        self._origins: dict[str, str] = {}

    def add(self, label: str, run: Run) -> None:
        names: dict[str, str] = {}
        for dataset in run.datasets:
            if dataset.parent is None:
                name = names[dataset.name] = self._name_for(label, run, dataset)
                self._join(label, dataclasses.replace(dataset, name=name))
            else:
                parent = names[dataset.parent]
                name = parent + dataset.name.removeprefix(dataset.parent)
                self._join(label, dataclasses.replace(dataset, name=name, parent=parent))
        self.wholes_of[label] = list(names.values())

    def refuse_strangers(self, runs: Mapping[str, Run]) -> None:
        """A run may add models to a data set or data sets to a model. One that does neither has another truth."""
        for label, run in runs.items():
            others = [other for other in runs if other != label]
            models = set(run.rivals)
            if others and not any(
                set(self.wholes_of[label]) & set(self.wholes_of[other]) or models & set(runs[other].models)
                for other in others
            ):
                ours, theirs = (self.datasets[self.wholes_of[name][0]] for name in (label, others[0]))
                raise _other_truth(label, ours, others[0], theirs)

    def _name_for(self, label: str, run: Run, dataset: Dataset) -> str:
        twins = [other for other in self.datasets.values() if _are_twins(other, dataset)]
        # One truth may serve several data sets, such as clean and noisy photos. Then only names tell them apart.
        is_ambiguous = len(twins) != 1 or sum(_are_twins(other, dataset) for other in run.datasets) > 1
        if dataset.name in self.datasets or is_ambiguous:
            return dataset.name
        twin = twins[0]
        if not self.replace and (model := next(_conflicts(twin, dataset), None)):
            self.notes.append(
                f"{dataset.name} has the same truth as {twin.name}, but {model} scores otherwise on it, "
                "so they are kept apart."
            )
            return dataset.name
        self.notes.append(f"{dataset.name} has the same truth as {twin.name}, and is shown under that name.")
        return twin.name

    def _join(self, label: str, dataset: Dataset) -> None:
        origin = self._origins.setdefault(dataset.name, label)
        known = self.datasets.setdefault(dataset.name, dataset)
        if known is dataset:
            return
        if known.fingerprint != dataset.fingerprint or (known.clips is None) != (dataset.clips is None):
            raise _other_truth(origin, known, label, dataset)
        if (models := list(_conflicts(known, dataset))) and self.replace:
            if dataset.parent is None:
                self.notes.append(
                    f"{some(models)} of {os.path.basename(label)} took the place of the earlier on {dataset.name}."
                )
            self._forget(dataset.name, models)
            known = self.datasets[dataset.name]
        elif models:
            raise SalmarkError(
                f"{label} and an earlier run both have {some(models)} on {dataset.name}, with different scores. "
                "Evaluate one of them again under another name, as NAME=folder, or pass --replace."
            )
        joined = dict(known.models)
        for model, new in dataset.models.items():
            old = joined.get(model, new)
            joined[model] = ModelScores(old.scores | new.scores, old.curves | new.curves, old.reading or new.reading)
        plan = (
            joined_plans(known.plan, dataset.plan, known.images)
            if known.plan and dataset.plan
            else known.plan or dataset.plan
        )
        # The files are found by image name, which two runs may spell in different case.
        images = known.images if known.plan or not dataset.plan else dataset.images
        self.datasets[dataset.name] = dataclasses.replace(
            known,
            images=images,
            models=joined,
            plan=plan,
            reading=known.reading or dataset.reading,
            origins=known.origins + [item for item in dataset.origins if item not in known.origins],
        )

    def _forget(self, name: str, models: list[str]) -> None:
        """A breakdown's groups lose them too, as the later run may have none."""

        def others(by_model: Mapping[str, Any]) -> dict[str, Any]:
            return {model: item for model, item in by_model.items() if model not in models}

        for key, known in self.datasets.items():
            if name in (known.name, known.parent):
                origins = [dataclasses.replace(item, maps=others(item.maps)) for item in known.origins]
                plan = known.plan and dataclasses.replace(known.plan, maps=others(known.plan.maps))
                self.datasets[key] = dataclasses.replace(known, models=others(known.models), origins=origins, plan=plan)


def joined_plans(first: Plan, second: Plan, images: list[str]) -> Plan:
    """Of one truth, with the maps of both."""
    maps = {model: _respelled(source, images) for model, source in second.maps.items()}
    photos = first.photos or (second.photos and _respelled(second.photos, images))
    return dataclasses.replace(first, maps=maps | first.maps, photos=photos)


def _respelled(source: Source, images: list[str]) -> Source:
    spelling = {image_key(image): image for image in images}
    files = {spelling.get(image_key(image), image): path for image, path in source.files.items()}
    return dataclasses.replace(source, files=files)


def _are_twins(known: Dataset, dataset: Dataset) -> bool:
    return known.parent is None and known.fingerprint == dataset.fingerprint


def _conflicts(known: Dataset, dataset: Dataset) -> Iterator[str]:
    """The models that both have, with different scores."""
    for model, found in dataset.models.items():
        stored = known.models[model].scores if model in known.models else {}
        if not all(
            np.allclose(scores.per_image, stored[name].per_image, rtol=0, atol=1e-9, equal_nan=True)
            for name, scores in found.scores.items()
            if name in stored
        ):
            yield model


def _other_truth(label: str, ours: Dataset, other: str, theirs: Dataset) -> SalmarkError:
    differences = []
    for owner, dataset, rival in ((label, ours, theirs), (other, theirs, ours)):
        shared = set(map(image_key, rival.images))
        if extra := [image for image in dataset.images if image_key(image) not in shared]:
            differences.append(f"only {owner} has {counted(len(extra), 'image')} ({some(extra)})")
    digest_of = dict(zip(map(image_key, theirs.images), theirs.digests, strict=True))
    own = zip(ours.images, ours.digests, strict=True)
    if changed := [image for image, digest in own if digest_of.get(image_key(image), digest) != digest]:
        differences.append(f"the truth is not the same for {counted(len(changed), 'image')} ({some(changed)})")
    cause = "; ".join(differences) or "only one of them groups the frames into clips"
    return SalmarkError(
        f"The truth of {ours.name} in {label} differs from that of {theirs.name} in {other}: {cause}. "
        "Evaluate both on the same images and truth."
    )


def _gaps(datasets: list[Dataset]) -> Iterator[str]:
    wholes = {dataset.name: dataset for dataset in datasets if dataset.parent is None}
    for dataset in datasets:
        if dataset.parent is not None:
            if absent := [model for model in wholes[dataset.parent].models if model not in dataset.models]:
                yield f"{dataset.name}: the runs of {some(absent)} were not broken down this way."
            continue
        measures = dict.fromkeys(name for found in dataset.models.values() for name in found.scores)
        lacking: dict[str, list[str]] = {}
        for model, found in dataset.models.items():
            lacking.setdefault(some(name for name in measures if name not in found.scores), []).append(model)
        yield from (
            f"{dataset.name}: {some(models)} had not been scored on {names}."
            for names, models in lacking.items()
            if names
        )
