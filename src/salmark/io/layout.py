"""From the paths and patterns that a user gives to the data sets and models that they stand for."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from salmark.errors import SalmarkError, some
from salmark.io import archives, files, patterns, toolkit
from salmark.io.files import FilePath
from salmark.io.images import PIXEL_SUFFIXES

Maps = FilePath | Iterable[FilePath] | Mapping[str, FilePath]
ByDataset = str | Mapping[str, str]
"""A location that may hold {dataset}, or a location for each data set."""

_PLAIN_FOLDER = re.compile(
    r"data|(gts?|masks?|labels?|annotations?|ground[-_ ]?truths?|fixations?|densit(y|ies))"
    r"|(all)?fixation(map|loc)s",
    re.IGNORECASE,
)


@dataclass
class Inputs:
    """Where one data set's files are. A location is a folder, a file, or a pattern with {image} or {clip}."""

    name: str
    truth: dict[str, str]
    """Location by the option that gave it, the photos' included."""
    maps: dict[str, str] = field(default_factory=dict)
    """Location by model. A model that lacks the whole data set is absent."""
    only: list[str] | None = None
    """The names of the images to score, if not all."""
    seeds: dict[str, list[str]] = field(default_factory=dict)
    """For a model with {seed} in its location, the names in `maps` of its runs."""

    def owner(self, name: str) -> str:
        """The model that one of `maps` belongs to."""
        return next((model for model, names in self.seeds.items() if name in names), name)

    def with_seeds(self) -> "Inputs":
        maps, seeds = {}, {}
        for model, location in self.maps.items():
            if not patterns.has(location, "seed"):
                maps[model] = location
                continue
            runs = {
                f"{model} (seed {seed})": patterns.fill(location, "seed", seed) for seed in _values(location, "seed")
            }
            runs = {name: place for name, place in runs.items() if patterns.exists(place)}
            maps, seeds[model] = maps | runs, list(runs)
        return replace(self, maps=maps, seeds=seeds)


def find_inputs(
    models: Mapping[str, ByDataset], truth: Mapping[str, FilePath], notes: list[str], encoding: str | None = None
) -> list[Inputs]:
    """Expand {dataset}, and read configs. The first location in `truth` names the data sets."""
    roles = {role: patterns.normalised(location) for role, location in truth.items()}
    for pattern in roles.values():
        patterns.refuse_unknown_field(pattern)
    lead_role, lead = next(iter(roles.items()))
    configs = toolkit.read_datasets(lead) if lead_role == toolkit.ROLE and toolkit.is_config(lead) else {}
    if not configs and not patterns.has(lead, "dataset"):
        for location in (*models.values(), *roles.values()):
            if not isinstance(location, str) or patterns.has(location, "dataset"):
                raise SalmarkError(f"The maps or photos are given by data set, so {lead} must hold {{dataset}} too.")
        return [Inputs(_dataset_name(lead), roles, {model: str(location) for model, location in models.items()})]

    datasets = []
    for name in configs or _values(lead, "dataset"):
        locations = {role: patterns.fill(location, "dataset", name) for role, location in roles.items()}
        if configs or patterns.exists(patterns.fill(lead, "dataset", name)):
            found = {model: _maps_of(location, name) for model, location in models.items()}
            dataset = Inputs(name, locations, {model: location for model, location in found.items() if location})
            if configs and dataset.maps:
                locations[lead_role], dataset.only, more = toolkit.masks_of(configs[name], lead, name, encoding)
                notes += more
            datasets.append(dataset)
    if not datasets:
        raise _nothing_fits(lead)
    return _with_maps(datasets, models, lead, notes)


def _maps_of(location: ByDataset, dataset: str) -> str | None:
    if not isinstance(location, str):
        return location.get(dataset)
    filled = patterns.fill(location, "dataset", dataset)
    return filled if patterns.exists(filled) else None


def find_models(maps: Maps, model_files: tuple[str, ...] = ()) -> dict[str, ByDataset]:
    """By model name, from a mapping, folders, NAME=folder texts, patterns with {model} or configs.

    A file that ends in one of `model_files` stands for a model, as a folder does.
    """
    if isinstance(maps, Mapping):
        given: list[tuple[str | None, FilePath]] = [(str(name), location) for name, location in maps.items()]
    else:
        given = [_split_name(item) for item in ([maps] if isinstance(maps, str | os.PathLike) else maps)]
    entries: list[tuple[str | None, str]] = []
    configured: dict[str, ByDataset] = {}
    for name, location in given:
        if not isinstance(location, str | os.PathLike):
            raise SalmarkError("Maps are given as folders. For arrays, use salmark.score or salmark.Meter.")
        pattern = patterns.normalised(location)
        if name is None and not patterns.has(pattern, "model") and not files.exists(pattern):
            pattern = re.sub(r"(?<![^/])\*(?![^/])", "{model}", pattern, count=1)
        patterns.refuse_unknown_field(pattern)
        _refuse_other_archive(pattern)
        if toolkit.is_config(pattern) and not pattern.lower().endswith(model_files):
            configured |= toolkit.read_methods(pattern)
        elif patterns.has(pattern, "model"):
            paths = sorted(patterns.paths_of(pattern, "model"), key=patterns.natural_order)
            for other in paths:
                _refuse_other_archive(other)
            whole = [path for path in paths if _is_model_file(path, model_files)]
            whole = whole if pattern.endswith("/{model}") and not name else []
            found = [name] if name else (patterns.values_of if whole else _values)(pattern, "model")
            entries += [(None, path) for path in whole]
            entries += [(model, patterns.fill(pattern, "model", model)) for model in found]
        elif name or len(given) == 1 or _is_model_file(pattern, model_files) or not _is_stray(pattern):
            entries.append((name, pattern))
    unnamed = [location for name, location in entries if name is None]
    stems = [os.path.splitext(path)[0] if path.lower().endswith(model_files) else path for path in unnamed]
    inferred = iter(_distinct_names(stems if len(set(stems)) == len(stems) else unnamed))
    models = configured
    for name, location in entries:
        name = name or next(inferred)
        if name in models:
            raise SalmarkError(f"Two models are called {name}, the second at {location}. Name them as NAME=folder.")
        models[name] = location
    if not models:
        raise SalmarkError("No folder of maps is given. Give one for each model.")
    return models


def _is_model_file(path: str, model_files: tuple[str, ...]) -> bool:
    is_document = os.path.basename(path).lower().startswith(("readme", "license", "licence"))
    return path.lower().endswith(model_files) and not is_document


def _is_stray(path: str) -> bool:
    """Whether a shell's maps/* took in something that is no model, such as a README."""
    is_other_file = files.is_file(path) and not path.lower().endswith(PIXEL_SUFFIXES)
    return is_other_file or os.path.basename(path) == "__MACOSX"


def _refuse_other_archive(path: str) -> None:
    if (
        path.lower().endswith(archives.OTHER_SUFFIXES)
        and os.path.isfile(path)
        and not os.path.isdir(path.rsplit(".", 1)[0].removesuffix(".tar"))
    ):
        raise SalmarkError(f"{path} is an archive, but not a zip archive. Extract it, or move it away.")


def _split_name(item: FilePath) -> tuple[str | None, FilePath]:
    """Split NAME=folder at the first sign that leaves an existing folder, as either part may hold a sign."""
    if not isinstance(item, str) or patterns.exists(patterns.normalised(item)):
        return None, item
    splits = [(item[: sign.start()], item[sign.end() :]) for sign in re.finditer(r"(?<=.)=(?=.)", item)]
    existing = (split for split in splits if patterns.exists(patterns.normalised(split[1])))
    return next(existing, splits[0] if splits else (None, item))


def _values(pattern: str, field: str) -> list[str]:
    values = patterns.values_of(pattern, field)
    if not values:
        raise _nothing_fits(pattern)
    return values


def _nothing_fits(pattern: str) -> SalmarkError:
    return SalmarkError(f"Nothing fits {pattern}. Check the path and the working directory.")


def _fixed_parts(location: str) -> list[str]:
    parts = os.path.abspath(location).split(os.sep)
    parts = [os.path.basename(files.folder_name(os.sep.join(parts[: depth + 1]))) for depth in range(len(parts))]
    parts = [re.sub(r"[-_. ]*(seed|run|\bs|(?<=_)s)?[-_=]?\{seed\}", "", part, flags=re.IGNORECASE) for part in parts]
    return [part for part in parts if part and not patterns.has_field(part)]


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
    if files.is_file(location):
        parts[-1] = os.path.splitext(parts[-1])[0]
    return next((part for part in reversed(parts) if not _PLAIN_FOLDER.fullmatch(part)), "data")


def _with_maps(datasets: list[Inputs], models: Mapping[str, ByDataset], lead: str, notes: list[str]) -> list[Inputs]:
    known = {dataset.name for dataset in datasets}
    unscored = [dataset.name for dataset in datasets if models and not dataset.maps]
    datasets = [dataset for dataset in datasets if dataset.maps or not models]
    if not datasets:
        raise SalmarkError(
            f"No maps were found for the data sets at {lead} ({some(sorted(known))}). "
            "Check that the folders of maps and truth have the same names."
        )
    if unscored:
        notes.append(f"No model has maps for {some(unscored)}.")
    for model, location in models.items():
        if isinstance(location, str) and not patterns.has(location, "dataset"):
            if len(datasets) > 1:
                raise SalmarkError(f"There are several data sets, so {location} must hold {{dataset}} too.")
            continue
        if lacking := [dataset.name for dataset in datasets if model not in dataset.maps]:
            notes.append(f"{model} has no maps for {some(lacking)}.")
        offered = patterns.values_of(location, "dataset") if isinstance(location, str) else location
        if strays := [name for name in offered if name not in known]:
            notes.append(f"{model} has folders for which no truth was found: {some(strays)}.")
    return datasets
