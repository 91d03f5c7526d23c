"""The image files at one location, by name."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from salmark.errors import SalmarkError, counted, some
from salmark.io import patterns
from salmark.io.images import JPEG_SUFFIXES, PHOTO_SUFFIXES, PIXEL_SUFFIXES

Kind = Literal["map", "mask", "photo", "density", "point image"]

# MIT1003 keeps both kinds in one folder.
_ENDING_OF_KIND = {"density": "_fixmap", "point image": "_fixpts"}


@dataclass
class Listing:
    location: str
    files: dict[str, str]
    """Path by image name, which is the path below the folder, without the extension."""
    clips: dict[str, str] = field(default_factory=dict)
    """Clip by image name, if the location holds {clip}."""
    notes: list[str] = field(default_factory=list)


def image_key(name: str) -> str:
    """Two names with one key mean the same image, whatever the file system did to them."""
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name).casefold()


def list_images(location: str | os.PathLike[str], kind: Kind) -> Listing:
    """Find the files in a folder and its subfolders, or those that fit a pattern with {image} or {clip}."""
    listing = Listing(patterns.normalised(location), {})
    found: list[tuple[str, str]] = []
    if patterns.has(listing.location, "clip"):
        for clip in patterns.values_of(listing.location, "clip"):
            for frame, path in _named_files(patterns.fill(listing.location, "clip", clip), kind, nested=False):
                found.append((f"{clip}/{frame}", path))
                listing.clips[f"{clip}/{frame}"] = clip
    else:
        found = list(_named_files(listing.location, kind, nested=True))
    if not found:
        if not patterns.exists(listing.location):
            raise SalmarkError(f"Nothing was found at {listing.location}. Check the path to the {kind} files.")
        raise SalmarkError(
            f"{listing.location} has no {kind} files. They end in {', '.join(_suffixes(kind))}; check the path."
        )
    listing.files = dict(_one_file_each(_of_kind(found, kind), kind, listing))
    return listing


def _suffixes(kind: Kind) -> tuple[str, ...]:
    return PHOTO_SUFFIXES if kind == "photo" else PIXEL_SUFFIXES


def _named_files(location: str, kind: Kind, *, nested: bool) -> Iterator[tuple[str, str]]:
    suffixes = _suffixes(kind)
    if patterns.has(location, "image"):
        folder = location.partition("{image}")[0].rpartition("/")[0]
        tail = location[len(folder) :].lstrip("/")
        with_extension = tail.lower().endswith(suffixes)
        expression = patterns.as_expression(tail, nested_image=True)
        for relative, path in _walk(os.path.abspath(folder), suffixes, nested=nested or "/" in tail):
            if match := expression.fullmatch(relative if with_extension else relative.rpartition(".")[0]):
                yield match["image"], path
    elif os.path.isfile(location):
        if location.lower().endswith(suffixes):
            yield os.path.basename(location).rpartition(".")[0], os.path.abspath(location)
    else:
        for relative, path in _walk(os.path.abspath(location), suffixes, nested=nested):
            yield relative.rpartition(".")[0], path


def _walk(
    folder: str, suffixes: tuple[str, ...], *, nested: bool, above: tuple[str, ...] = ()
) -> Iterator[tuple[str, str]]:
    real = os.path.realpath(folder)
    if real in above or not os.path.isdir(folder):
        return
    try:
        entries = list(os.scandir(folder))
    except OSError as error:
        raise SalmarkError(f"{folder} cannot be listed ({error.strerror}). Check its rights.") from error
    for entry in entries:
        if patterns.is_clutter(entry.name):
            continue
        if entry.name.lower().endswith(suffixes):
            yield entry.name, entry.path
        elif nested and entry.is_dir():
            for relative, path in _walk(entry.path, suffixes, nested=True, above=(*above, real)):
                yield f"{entry.name}/{relative}", path


def _of_kind(found: list[tuple[str, str]], kind: Kind) -> list[tuple[str, str]]:
    ending = _ENDING_OF_KIND.get(kind)
    if ending is None:
        return found
    return [(name[: -len(ending)], path) for name, path in found if name.lower().endswith(ending)] or found


def _one_file_each(found: list[tuple[str, str]], kind: Kind, listing: Listing) -> list[tuple[str, str]]:
    clashes = _clashes(found)
    if clashes and _are_photos_beside_grey_files(clashes):
        kept = [(name, path) for name, path in found if _is_jpeg(path) == (kind == "photo")]
        others = "other file" if kind == "photo" else "JPEG photo"
        listing.notes.append(f"Passed over {counted(len(found) - len(kept), others)} in {listing.location}.")
        found, clashes = kept, _clashes(kept)
    if clashes:
        first = sorted(clashes[0])
        folder = re.sub(r"/[^/]*\{image\}.*", "", listing.location)
        raise SalmarkError(
            f"Several {kind} files fit one image, for {counted(len(clashes), 'image')}: {some(first)}. "
            f"Remove the extra files, or choose with a pattern such as "
            f"'{folder}/{{image}}{os.path.splitext(first[-1])[1]}'."
        )
    return found


def _clashes(found: list[tuple[str, str]]) -> list[list[str]]:
    paths = defaultdict(list)
    for name, path in found:
        paths[image_key(name)].append(path)
    return sorted(group for group in paths.values() if len(group) > 1)


def _is_jpeg(path: str) -> bool:
    return path.lower().endswith(JPEG_SUFFIXES)


def _are_photos_beside_grey_files(clashes: list[list[str]]) -> bool:
    from salmark.io.channels import as_grey
    from salmark.io.photos import read_photo

    jpegs = [path for group in clashes[:8] for path in group if _is_jpeg(path)]
    return any(as_grey(read_photo(path)) is None for path in jpegs)
