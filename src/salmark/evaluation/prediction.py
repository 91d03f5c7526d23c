"""Running models over photos into folders of maps, and resuming such a run."""

import hashlib
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from salmark.atomic import writing_to
from salmark.errors import FileError, SalmarkError, counted, some
from salmark.evaluation.marked_images import earlier_recipes, recipe_of, refuse_stray_names, write_marked
from salmark.evaluation.observing import raise_for
from salmark.evaluation.prediction_models import BYTES_PER_PIXEL, SECONDS_PER_MEGAPIXEL, eight_bits
from salmark.evaluation.truths import pixels_in
from salmark.evaluation.workers import Compute, run_chunks
from salmark.inputs.decoding import reading
from salmark.inputs.folders import list_images
from salmark.inputs.layout import Location
from salmark.inputs.patterns import natural_order
from salmark.inputs.photos import photo_shape, read_photo
from salmark.models import Model
from salmark.models.cards import located

_CHUNK_SECONDS = 0.25


class Photo(NamedTuple):
    name: str
    path: str
    fit: tuple[int, int] | None = None
    """The size of its truth, which decides whether an EXIF rotation applies."""


class Target(NamedTuple):
    model: Model
    folder: Path

    def map_of(self, photo: Photo) -> Path:
        return self.folder.absolute() / f"{photo.name}.png"


class _Chunk(NamedTuple):
    targets: Sequence[Target]
    identities: Sequence[str]
    photos: Sequence[Photo]
    earlier: Mapping[Path, str]
    """The recipes of the maps that are already there."""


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


def predict_photos(targets: Sequence[Target], photos: Sequence[Photo], compute: Compute, notes: list[str]) -> Outcome:
    """Make each map, unless one from the same model and photo is there."""
    identities = [_digest(target.model.identity.encode()) for target in targets]
    earlier: dict[Path, str] = {}
    outdated: list[Path] = []
    for target, identity in zip(targets, identities, strict=True):
        refuse_stray_names((photo.name for photo in photos), target.folder)
        recipes = earlier_recipes(map(target.map_of, photos), "map")
        earlier |= recipes
        if found := _outdated(target, identity, recipes):
            notes.append(f"{target.model.name} has changed, so its {counted(len(found), 'earlier map')} gave way.")
            outdated += found
    for target in targets:
        with writing_to(target.folder):
            target.folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=target.folder).close()
    # A cluster's worker has a working directory of its own.
    targets = [target._replace(folder=target.folder.absolute()) for target in targets]
    whole, outcome = _Chunk(targets, identities, photos, earlier), Outcome()
    if outdated:
        # The earlier maps go all at once, so that an interrupted run leaves no mixture; but not for a broken model.
        _run(whole._replace(photos=photos[:1]), compute, outcome, len(photos))
        for path in set(outdated) - {target.map_of(photos[0]) for target in targets}:
            with writing_to(path):
                path.unlink(missing_ok=True)
        whole = whole._replace(photos=photos[1:])
    if whole.photos:
        _run(whole, compute, outcome, len(photos))
    notes += [
        f"{model}: 8 bits leave {counted(count, 'map')} flat. Have the model divide its map by the maximum."
        for model, count in outcome.faded.items()
    ]
    return outcome


def _outdated(target: Target, identity: str, recipes: Mapping[Path, str]) -> list[Path]:
    others = {path: recipe_of(path, "map") for path in target.folder.absolute().rglob("*.png") if path not in recipes}
    if orphans := sorted(path for path, recipe in others.items() if recipe and not recipe.startswith(identity)):
        raise SalmarkError(
            f"{target.folder} holds maps of other photos that another model, or other settings, made: {some(orphans)}. "
            "Remove them, or choose another name or folder."
        )
    return [path for path, recipe in recipes.items() if recipe and not recipe.startswith(identity)]


def _run(whole: _Chunk, compute: Compute, outcome: Outcome, photo_count: int) -> None:
    usual, largest = pixels_in([photo.path for photo in whole.photos])
    per_photo = len(whole.targets) * (usual / 1e6 * SECONDS_PER_MEGAPIXEL + 1e-3)
    step = max(1, min(int(_CHUNK_SECONDS / per_photo), len(whole.photos) // 8))
    chunks = []
    for start in range(0, len(whole.photos), step):
        photos = whole.photos[start : start + step]
        paths = (target.map_of(photo) for photo in photos for target in whole.targets)
        chunks.append(whole._replace(photos=photos, earlier={path: whole.earlier.get(path, "") for path in paths}))
    seconds = per_photo * len(whole.photos)
    with closing(run_chunks(_predict, chunks, compute, seconds=seconds, memory=largest * BYTES_PER_PIXEL)) as parts:
        for _, part in parts:
            outcome.add(part)
            compute.progress("Predicting", outcome.made + outcome.kept, photo_count * len(whole.targets))
    raise_for(outcome.errors)


def _predict(chunk: _Chunk) -> Outcome:
    """Bad photos are collected, so that one run names them all. A failing model stops the run."""
    if unseen := [target.folder for target in chunk.targets if not target.folder.is_dir()]:
        raise SalmarkError(f"A worker cannot see {unseen[0]}. Choose a folder on a disk that all workers share.")
    outcome = Outcome()
    for photo in chunk.photos:
        try:
            _predict_photo(photo, chunk, outcome)
        except FileError as error:
            outcome.errors.append(FileError(error.path, error.cause))
    return outcome


def _predict_photo(photo: Photo, chunk: _Chunk, outcome: Outcome) -> None:
    with reading(photo.path):
        content = _digest(Path(photo.path).read_bytes())
    if photo.fit is not None:
        # The truth can overrule an EXIF rotation only if it lies the other way.
        height, width = photo_shape(photo.path)
        content += " across" * ((photo.fit[0] - photo.fit[1]) * (height - width) < 0)
    rgb = None
    for target, identity in zip(chunk.targets, chunk.identities, strict=True):
        path, recipe = target.map_of(photo), f"{identity} {content}"
        if chunk.earlier[path] == recipe:
            outcome.kept += 1
            continue
        rgb = read_photo(photo.path, fit=photo.fit) if rgb is None else rgb
        with located(photo.path):
            saliency = target.model.predict(rgb)
        levels = eight_bits(saliency)
        write_marked(path, levels, "map", recipe)
        outcome.made += 1
        if levels.min() == levels.max() and saliency.min() < saliency.max():
            outcome.faded[target.model.name] += 1


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
