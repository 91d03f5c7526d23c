"""Which images take part. Everything that can be checked without running a model is checked here."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from salmark.core.accumulator import TruthSource, raise_for
from salmark.core.protocol import Protocol
from salmark.core.task import PAIR_SECONDS_PER_MEGAPIXEL, TruthSet
from salmark.errors import FileError, SalmarkError, counted, some
from salmark.io.layout import DatasetFiles
from salmark.io.maps import read_map
from salmark.io.matching import Matched, match
from salmark.io.pairing import pair
from salmark.io.photos import photo_shape
from salmark.io.sources import list_images
from salmark.parallel.workers import Compute, run_chunks
from salmark.prediction.resuming import Photo
from salmark.ranking.attacks import ATTACKS, attacked_name
from salmark.runs.settings import Study

_CHUNK = 32


@dataclass
class Lineup:
    images: list[str]
    with_object: list[str]
    photos: dict[str, Photo]


class _Item(NamedTuple):
    truth: TruthSource
    protocol: Protocol
    maps: list[str]
    photo: str | None


class _Seen(NamedTuple):
    shape: tuple[int, int]
    has_object: bool
    remarks: int


def line_up(
    files: DatasetFiles, truth: TruthSet, study: Study, missing: str, compute: Compute, notes: list[str]
) -> Lineup:
    """`files.maps` holds the folders of finished maps."""
    matched = match(files, truth.images, truth.clips, missing=missing)
    seen = _look(truth.sources(matched, study), matched, truth, study, compute)
    while truth.reconsider(np.array([found.remarks for found in seen.values()])):
        seen = _look(truth.sources(matched, study), matched, truth, study, compute)
    notes += [*truth.notes, *matched.notes]
    with_object = [image for image, found in seen.items() if found.has_object]
    if not with_object:
        raise SalmarkError(f"No image of {files.name} has an object, so nothing can be ranked. Check the truth.")
    photos = {image: Photo(image, matched.photos[image], seen[image].shape) for image in seen if matched.photos}
    return Lineup(list(seen), with_object, photos)


def returned_maps(folders: Mapping[str, str], sample: Sequence[str], notes: list[str]) -> dict[str, dict[str, str]]:
    """By model and attacked image's name, the map that the user brought back."""
    names = [attacked_name(image, attack) for image in sample for attack in ATTACKS]
    found = {}
    for model, folder in folders.items():
        pairing = pair(names, list_images(folder, "map"))
        found[model] = {name: path for name, path in zip(names, pairing.paths, strict=True) if path}
        if lacking := [name for name in names if name not in found[model]]:
            raise SalmarkError(
                f"{model} lacks {len(lacking):,} of {counted(len(names), 'map')} of attacked images in {folder}: "
                f"{some(lacking)}. Add them, or pass the --sample and --seed of the run that exported the images."
            )
        notes += pairing.notes
    return found


def _look(
    sources: Mapping[str, TruthSource], matched: Matched, truth: TruthSet, study: Study, compute: Compute
) -> dict[str, _Seen]:
    items = [
        _Item(source, study.protocol, [paths[image] for paths in matched.maps.values()], matched.photos.get(image))
        for image, source in sources.items()
    ]
    chunks = [items[start : start + _CHUNK] for start in range(0, len(items), _CHUNK)]
    usual, largest = truth.pixels(list(sources))
    seconds = len(items) * usual / 1e6 * PAIR_SECONDS_PER_MEGAPIXEL * (1 + len(matched.maps))
    parts = {}
    with closing(run_chunks(_inspect, chunks, compute, seconds=seconds, memory=32 * largest)) as results:
        for index, part in results:
            parts[index] = part
            compute.progress("Checking", min(len(parts) * _CHUNK, len(items)), len(items))
    raise_for(error for _, errors in parts.values() for error in errors)
    return dict(zip(sources, (found for index in sorted(parts) for found in parts[index][0]), strict=True))


def _inspect(items: Sequence[_Item]) -> tuple[list[_Seen], list[FileError]]:
    seen, errors = [], []
    for source, protocol, maps, photo in items:
        try:
            truth, remarks = source.load(protocol)
            seen.append(_Seen(truth.shape, truth.share > 0, remarks))
        except FileError as error:
            errors.append(FileError(error.path, error.cause))
        for read, path in [*((read_map, path) for path in maps), *([(photo_shape, photo)] if photo else [])]:
            try:
                read(path)
            except FileError as error:
                errors.append(FileError(error.path, error.cause))
    return seen, errors
