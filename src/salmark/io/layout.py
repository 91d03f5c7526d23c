"""From the paths and patterns that a user gives to the data sets and models that they stand for."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from salmark.errors import SalmarkError, some
from salmark.io import patterns, toolkit
from salmark.io.images import PIXEL_SUFFIXES

Location = str | os.PathLike[str]
Maps = Location | Iterable[Location] | Mapping[str, Location]
ByDataset = str | Mapping[str, str]
"""A location that may hold {dataset}, or a location for each data set."""

_PLAIN_FOLDER = re.compile(
    r"data|(gts?|masks?|labels?|annotations?|ground[-_ ]?truths?|fixations?|densit(y|ies))"
    r"|(all)?fixation(map|loc)s",
    re.IGNORECASE,
)


@dataclass
class DatasetFiles:
    """Where one data set's files are. A location is a folder, a file, or a pattern with {image} or {clip}."""

    name: str
    truth: dict[str, str]
    """Location by role: "masks", "fixations", "densities" or "images"."""
    maps: dict[str, str] = field(default_factory=dict)
    """Location by model. A model that lacks the whole data set is absent."""
    only: list[str] | None = None
    """The names of the images to score, if not all."""


@dataclass
class Layout:
    models: list[str]
    datasets: list[DatasetFiles]
    notes: list[str] = field(default_factory=list)


def find_layout(maps: Maps, truth: Mapping[str, Location | None]) -> Layout:
    """Expand {model} and {dataset}, and read configs. The first role in `truth` that is given names the data sets."""
    roles = {role: patterns.normalised(location) for role, location in truth.items() if location is not None}
    models = find_models(maps)
    lead = next(iter(roles.values()))
    configs = toolkit.read_datasets(lead) if "masks" in roles and toolkit.is_config(lead) else {}
    if not configs and not patterns.has(lead, "dataset"):
        for location in (*models.values(), *roles.values()):
            if not isinstance(location, str) or patterns.has(location, "dataset"):
                raise SalmarkError(f"The maps or photos are given by data set, so {lead} must hold {{dataset}} too.")
        single = {model: str(location) for model, location in models.items()}
        return Layout(list(models), [DatasetFiles(_dataset_name(lead), roles, single)])
    layout = Layout(list(models), [])
    for name in configs or _values(lead, "dataset"):
        locations = {role: patterns.fill(location, "dataset", name) for role, location in roles.items()}
        if configs or patterns.exists(patterns.fill(lead, "dataset", name)):
            found = {model: _maps_of(location, name) for model, location in models.items()}
            dataset = DatasetFiles(name, locations, {model: location for model, location in found.items() if location})
            if configs and dataset.maps:
                locations["masks"], dataset.only, notes = toolkit.masks_of(configs[name], lead, name)
                layout.notes += notes
            layout.datasets.append(dataset)
    _account_for_gaps(layout, models, lead)
    return layout


def _maps_of(location: ByDataset, dataset: str) -> str | None:
    if not isinstance(location, str):
        return location.get(dataset)
    filled = patterns.fill(location, "dataset", dataset)
    return filled if patterns.exists(filled) else None


def find_models(maps: Maps) -> dict[str, ByDataset]:
    """By model name, from a mapping, folders, NAME=folder texts, patterns with {model} or configs."""
    if isinstance(maps, Mapping):
        given: list[tuple[str | None, Location]] = [(str(name), location) for name, location in maps.items()]
    else:
        given = [_split_name(item) for item in ([maps] if isinstance(maps, str | os.PathLike) else maps)]
    entries: list[tuple[str | None, str]] = []
    configured: dict[str, ByDataset] = {}
    for name, location in given:
        if not isinstance(location, str | os.PathLike):
            raise SalmarkError("Maps are given as folders. For arrays, use salmark.score or salmark.Meter.")
        pattern = patterns.normalised(location)
        if name is None and not patterns.has(pattern, "model") and not os.path.exists(pattern):
            pattern = re.sub(r"(?<![^/])\*(?![^/])", "{model}", pattern, count=1)
        if toolkit.is_config(pattern):
            configured |= toolkit.read_methods(pattern)
        elif patterns.has(pattern, "model"):
            found = [name] if name else _values(pattern, "model")
            entries += [(model, patterns.fill(pattern, "model", model)) for model in found]
        elif name or len(given) == 1 or not _is_stray(pattern):
            entries.append((name, pattern))
    inferred = iter(_distinct_names([location for name, location in entries if name is None]))
    models = configured
    for name, location in entries:
        name = name or next(inferred)
        if name in models:
            raise SalmarkError(f"Two models are called {name}, the second at {location}. Name them as NAME=folder.")
        models[name] = location
    if not models:
        raise SalmarkError("No folder of maps is given. Give one for each model.")
    return models


def _is_stray(path: str) -> bool:
    """Whether a shell's maps/* took in something that is no model, such as a README or an archive."""
    is_other_file = os.path.isfile(path) and not path.lower().endswith(PIXEL_SUFFIXES)
    return is_other_file or os.path.basename(path) == "__MACOSX"


def _split_name(item: Location) -> tuple[str | None, Location]:
    """Split NAME=folder at the first sign that leaves an existing folder, as either part may hold a sign."""
    if not isinstance(item, str) or patterns.exists(patterns.normalised(item)):
        return None, item
    splits = [(item[: sign.start()], item[sign.end() :]) for sign in re.finditer(r"(?<=.)=(?=.)", item)]
    existing = (split for split in splits if patterns.exists(patterns.normalised(split[1])))
    return next(existing, splits[0] if splits else (None, item))


def _values(pattern: str, field: str) -> list[str]:
    values = patterns.values_of(pattern, field)
    if not values:
        raise SalmarkError(f"Nothing fits {pattern}. Check the path and the working directory.")
    return values


def _fixed_parts(location: str) -> list[str]:
    return [part for part in os.path.abspath(location).split(os.sep) if part and not patterns.has_field(part)]


def _distinct_names(locations: list[str]) -> list[str]:
    """Each folder's own name, with as many of its parents as it takes to tell it from the others."""
    paths = [_fixed_parts(location) for location in locations]
    names = []
    for parts in paths:
        depth = 1
        while depth < len(parts) and any(other != parts and other[-depth:] == parts[-depth:] for other in paths):
            depth += 1
        names.append("/".join(parts[-depth:]))
    return names


def _dataset_name(location: str) -> str:
    """The last part of the path that says more than "masks" or "data"."""
    parts = _fixed_parts(location)
    if os.path.isfile(location):
        parts[-1] = os.path.splitext(parts[-1])[0]
    return next((part for part in reversed(parts) if not _PLAIN_FOLDER.fullmatch(part)), "data")


def _account_for_gaps(layout: Layout, models: dict[str, ByDataset], lead: str) -> None:
    known = {dataset.name for dataset in layout.datasets}
    unscored = [dataset.name for dataset in layout.datasets if not dataset.maps]
    layout.datasets = [dataset for dataset in layout.datasets if dataset.maps]
    if not layout.datasets:
        raise SalmarkError(
            f"No maps were found for the data sets at {lead} ({some(sorted(known)) or 'none'}). "
            "Check that the folders of maps and truth have the same names."
        )
    if unscored:
        layout.notes.append(f"No model has maps for {some(unscored)}.")
    for model, location in models.items():
        if isinstance(location, str) and not patterns.has(location, "dataset"):
            if len(layout.datasets) > 1:
                raise SalmarkError(f"There are several data sets, so {location} must hold {{dataset}} too.")
            continue
        if lacking := [dataset.name for dataset in layout.datasets if model not in dataset.maps]:
            layout.notes.append(f"{model} has no maps for {some(lacking)}.")
        offered = patterns.values_of(location, "dataset") if isinstance(location, str) else location
        if strays := [name for name in offered if name not in known]:
            layout.notes.append(f"{model} has folders for which no truth was found: {some(strays)}.")
