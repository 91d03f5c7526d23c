"""Running models over photos into folders of maps, and resuming such a run."""

import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from salmark.atomic import writing_to
from salmark.core.options import Location
from salmark.errors import FileError, SalmarkError, counted, some
from salmark.io.files import collecting, raise_for
from salmark.io.images import pixels_in
from salmark.io.marked_images import earlier_recipes, recipe_of, refuse_stray_names, write_marked
from salmark.io.patterns import natural_order
from salmark.io.sources import list_images
from salmark.models import Model
from salmark.models.cards import located
from salmark.models.current import for_run, new_run
from salmark.parallel.workers import Compute, run_chunks
from salmark.prediction.models import BYTES_PER_PIXEL, SECONDS_PER_MEGAPIXEL
from salmark.prediction.resuming import PROBES, UNLABELLED, Habit, Photo, Recipe, habit_of, spread_out, still_made
from salmark.prediction.storing import SUFFIXES, MapFormat, stored, suffix_of

_CHUNK_SECONDS = 0.25

_habits: dict[tuple[str, str], Habit] = {}
"""By run and model, as this process found them."""


class Target(NamedTuple):
    model: Model
    folder: Path
    map_format: MapFormat | None = None
    """None stores a density as floats, and any other map in 8 bits."""

    def map_of(self, photo: Photo, suffix: str) -> Path:
        return self.folder.absolute() / f"{photo.name}{suffix}"

    def places(self, *photos: Photo) -> list[Path]:
        """Where their maps may lie, in any format."""
        return [self.map_of(photo, suffix) for photo in photos for suffix in SUFFIXES]


class _Chunk(NamedTuple):
    targets: Sequence[Target]
    photos: Sequence[Photo]
    earlier: Mapping[Path, Recipe]
    """Of the maps that are already there."""
    run: str
    habits: Sequence[Habit | None]
    """For each target's new maps. None leaves it to each process to find."""


@dataclass
class Outcome:
    made: int = 0
    kept: int = 0
    faded: Counter[str] = field(default_factory=Counter)
    """By model, the maps that 8 bits made flat."""
    errors: list[FileError] = field(default_factory=list)

    def add(self, part: "Outcome") -> None:
        self.made, self.kept = self.made + part.made, self.kept + part.kept
        self.faded += part.faded
        self.errors += part.errors


def find_photos(location: Location, notes: list[str]) -> list[Photo]:
    """Maps from an earlier run, which may lie inside the folder, are no photos."""
    listing = list_images(location, "photo")
    photos = [
        Photo(name, listing.files[name])
        for name in sorted(listing.files, key=natural_order)
        if recipe_of(listing.files[name], "map") is None
    ]
    if not photos:
        raise SalmarkError(f"{listing.location} holds only maps that salmark wrote. Give the folder of photos.")
    notes += listing.notes
    if passed := len(listing.files) - len(photos):
        notes.append(f"Passed over {counted(passed, 'map')} that salmark wrote in {listing.location}.")
    return photos


def prepared(models: Sequence[Model], photos: Sequence[Photo], compute: Compute) -> list[Model]:
    """The models for one run, which no process will run in an outdated form."""
    if not models:
        return []
    readers = list(islice((photo.read for photo in spread_out(photos, PROBES) if _is_readable(photo)), PROBES - 1))
    run, travels = new_run(), compute.executor is not None or compute.workers != 1
    return [for_run(model, run, readers, travels=travels) for model in models]


def predict_photos(targets: Sequence[Target], photos: Sequence[Photo], compute: Compute, notes: list[str]) -> Outcome:
    """Make each map, unless one from the same photo is there and the model still makes such maps."""
    earlier: dict[Path, Recipe] = {}
    for target in targets:
        refuse_stray_names((photo.name for photo in photos), target.folder)
        earlier |= _parsed(earlier_recipes(target.places(*photos), "map"))
    for target in targets:
        with writing_to(target.folder):
            target.folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=target.folder).close()
    # A cluster's worker has a working directory of its own.
    targets = [target._replace(folder=target.folder.absolute()) for target in targets]
    whole = _Chunk(targets, photos, earlier, new_run(), [None] * len(targets))
    outcome = _run(_without_outdated(whole, compute, notes), compute)
    notes += [
        f"{model}: 8 bits leave {counted(count, 'map')} flat. Pass --map-format npy, "
        "or have the model divide its map by the maximum."
        for model, count in outcome.faded.items()
    ]
    return outcome


def _is_readable(photo: Photo) -> bool:
    with suppress(FileError):
        return photo.read().size > 0
    return False


def _parsed(texts: Mapping[Path, str | None]) -> dict[Path, Recipe]:
    return {path: Recipe.parse(text) for path, text in texts.items() if text}


def _without_outdated(whole: _Chunk, compute: Compute, notes: list[str]) -> _Chunk:
    """Remove the maps of a model that has changed, all at once, so that an interrupted run leaves no mixture."""
    others = [
        _parsed(
            {path: recipe_of(path, "map") for path in paths if path.suffix in SUFFIXES and path not in whole.earlier}
        )
        for paths in (target.folder.rglob("*") for target in whole.targets)
    ]
    if not whole.earlier and not any(others):
        return whole
    ((_, answers),) = run_chunks(_ask_models, [whole], compute, seconds=0, memory=0)
    habits: list[Habit | None] = []
    outdated: list[Path] = []
    for target, (habit, verdicts), strangers in zip(whole.targets, answers, others, strict=True):
        right = {each for each, is_right in verdicts.items() if is_right} | ({habit.label} - {UNLABELLED, *verdicts})
        if orphans := sorted(path for path, recipe in strangers.items() if recipe.label not in right):
            raise SalmarkError(
                f"{target.folder} holds maps of other photos that another model, or other settings, may have made: "
                f"{some(orphans)}. Remove them, or choose another name or folder."
            )
        own = (path for path in target.places(*whole.photos) if path in whole.earlier)
        if found := [path for path in own if whole.earlier[path].label not in right]:
            notes.append(f"{target.model.name} has changed, so salmark replaced {counted(len(found), 'earlier map')}.")
        outdated += found
        habits.append(
            habit._replace(label=next((each for each, is_right in verdicts.items() if is_right), habit.label))
        )
    for path in outdated:
        with writing_to(path):
            path.unlink(missing_ok=True)
    kept = {path: whole.earlier[path] for path in whole.earlier.keys() - outdated}
    return whole._replace(earlier=kept, habits=habits)


def _ask_models(whole: _Chunk) -> list[tuple[Habit, dict[str, bool]]]:
    _refuse_unseen(whole.targets)
    answers = []
    for target in whole.targets:
        paths = ((photo, path) for photo in whole.photos for path in target.places(photo))
        maps = [(photo, path, whole.earlier[path]) for photo, path in paths if path in whole.earlier]
        habit = habit_of(target.model, target.map_format)
        answers.append((habit, still_made(target.model, habit, maps)))
    return answers


def _run(whole: _Chunk, compute: Compute) -> Outcome:
    usual, largest = pixels_in([photo.path for photo in whole.photos])
    per_photo = len(whole.targets) * (usual / 1e6 * SECONDS_PER_MEGAPIXEL + 1e-3)
    step = max(1, min(int(_CHUNK_SECONDS / per_photo), len(whole.photos) // 8))
    chunks, outcome = [], Outcome()
    for start in range(0, len(whole.photos), step):
        photos = whole.photos[start : start + step]
        paths = {path for target in whole.targets for path in target.places(*photos)}
        earlier = {path: whole.earlier[path] for path in paths if path in whole.earlier}
        chunks.append(whole._replace(photos=photos, earlier=earlier))
    seconds = per_photo * len(whole.photos)
    with closing(run_chunks(_predict, chunks, compute, seconds=seconds, memory=largest * BYTES_PER_PIXEL)) as parts:
        for _, part in parts:
            outcome.add(part)
            compute.progress("Predicting", outcome.made + outcome.kept, len(whole.photos) * len(whole.targets))
    raise_for(outcome.errors)
    return outcome


def _refuse_unseen(targets: Sequence[Target]) -> None:
    if unseen := [target.folder for target in targets if not target.folder.is_dir()]:
        raise SalmarkError(f"A worker cannot see {unseen[0]}. Choose a folder on a disk that all workers share.")


def _predict(chunk: _Chunk) -> Outcome:
    """Bad photos are collected, so that one run names them all. A failing model stops the run."""
    _refuse_unseen(chunk.targets)
    outcome = Outcome()
    for photo in chunk.photos:
        with collecting(outcome.errors):
            _predict_photo(photo, chunk, outcome)
    return outcome


def _predict_photo(photo: Photo, chunk: _Chunk, outcome: Outcome) -> None:
    content, rgb = photo.digest(), None
    for target, habit in zip(chunk.targets, chunk.habits, strict=True):
        earlier, key = [path for path in target.places(photo) if path in chunk.earlier], (chunk.run, target.model.name)
        if any(chunk.earlier[path].photo == content for path in earlier):
            outcome.kept += 1
            continue
        rgb = photo.read() if rgb is None else rgb
        with located(photo.path):
            prediction = target.model.run(rgb)
        if key not in _habits:
            _habits[key] = habit or habit_of(target.model, target.map_format)
        pixels = stored(prediction, _habits[key].format_of(prediction))
        path = target.map_of(photo, suffix_of(pixels))
        for other in set(earlier) - {path}:
            with writing_to(other):
                other.unlink(missing_ok=True)
        write_marked(path, pixels, "map", f"{_habits[key].label} {content}")
        outcome.made += 1
        if pixels.min() == pixels.max() and prediction.saliency.min() < prediction.saliency.max():
            outcome.faded[target.model.name] += 1
