"""A source: the image files at one location, by name."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal

from salmark.errors import SalmarkError, counted, some
from salmark.io import patterns
from salmark.io.images import JPEG_SUFFIXES, PHOTO_SUFFIXES, PIXEL_SUFFIXES, decode, pixels_in
from salmark.io.pictures import Shape
from salmark.io.readings import Reader, Reading, Survey
from salmark.io.remembering import remembered

Role = Literal["map", "mask", "matte", "trimap", "photo", "density", "point image"]

TRUTH_WORD = r"(?:gt|masks?|labels?|seg|segmentation|anno|annotation|matte|alpha|fixmap|fixpts)"

_TRUTH_AFFIX = re.compile(rf"[_\-. ]{TRUTH_WORD}$|(?<![^/]){TRUTH_WORD}[_\-. ]")
# MIT1003 keeps both kinds in one folder.
_ENDING_OF_ROLE = {"density": "_fixmap", "point image": "_fixpts"}


@dataclass
class Source:
    """A task may derive one whose predictions are no images. They need a `shape`, and `np.asarray` must give a map."""

    entry: ClassVar[str] = "file"
    """What each of `files` is, in a word."""

    location: str
    files: dict[str, str]
    """Path by image name, which is the path below the folder, without the extension."""
    clips: dict[str, str] = field(default_factory=dict)
    """Clip by image name, if the location holds {clip}."""
    notes: list[str] = field(default_factory=list)
    reader: Reader | None = None
    reading: Reading | None = None
    """None until the facts of all its files are known."""
    corrections: Collection[str] = ()
    """Mistakes in its files, which the user asks to undo."""
    is_computed: bool = False
    """Whether salmark ran the model, so that no mistake can be in the files."""

    def part(self, images: Iterable[str]) -> "Source":
        return replace(self, files={image: self.files[image] for image in images}, clips={}, notes=[])

    def decoded(self, encoding: str | None) -> "Source":
        """With the names that are not UTF-8 read in this encoding, as in an archive from Chinese Windows."""

        def decode_name(name: str) -> str:
            is_text = not re.search("[\udc80-\udcff]", name)
            return name if is_text else name.encode(errors="surrogateescape").decode(str(encoding), "surrogateescape")

        if encoding is None:
            return self
        files = {decode_name(name): path for name, path in self.files.items()}
        return replace(
            self, files=files, clips={decode_name(name): decode_name(clip) for name, clip in self.clips.items()}
        )

    def read(self, image: str, fit: Shape | None = None) -> tuple[Any, Hashable]:
        """One file's pixels and facts. `fit` is the shape of its truth."""
        path = self.files[image]
        return remembered((path, fit, self.reader, self.reading, *self.corrections), lambda: self._read(path, fit))

    def _read(self, path: str, fit: Shape | None) -> tuple[Any, Hashable]:
        assert self.reader is not None
        picture = remembered((path, fit), lambda: decode(path, fit))
        for mistake in ("upside-down", "transposed"):
            if mistake in self.corrections:
                picture = picture._replace(orientation=4 if mistake == "upside-down" else 5).upright()
        pixels, facts = self.reader.look(picture, path)
        pixels = self.reader.convert(pixels, self.reader.treat(facts, self.reading))
        return self.reader.inverted(pixels) if "inverted" in self.corrections else pixels, facts

    def example(self) -> Any:
        """The pixels of its first file. None if that is bad, which scoring will tell."""
        with suppress(SalmarkError):
            return self.read(next(iter(self.files)))[0]
        return None

    def settle(self, facts: Mapping[str, Hashable]) -> list[str]:
        """Decide the reading from these images' facts, and return the ones that were read otherwise."""
        if self.reading is not None or (reader := self.reader) is None:
            return []
        survey = Survey.of(facts)
        reading = reader.decide(survey, self.location)
        self.reading = reading._replace(
            text=reading.text + "".join(f"; corrected as {name}" for name in self.corrections)
        )
        misread = {found for found in survey if reader.treat(found, None) != reader.treat(found, reading)}
        return [image for image, found in facts.items() if found in misread]

    def pixels(self) -> tuple[int, int]:
        return pixels_in(list(self.files.values()))


def image_key(name: str) -> str:
    """Two names with one key mean the same image, whatever the file system did to them."""
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name).casefold()


def without_truth_word(key: str) -> str:
    return _TRUTH_AFFIX.sub("", key)


def list_images(location: str | os.PathLike[str], role: Role, reader: Reader | None = None) -> Source:
    """Find the files in a folder and its subfolders, or those that fit a pattern with {image} or {clip}."""
    source = Source(patterns.normalised(location), {}, reader=reader)
    found: list[tuple[str, str]] = []
    if patterns.has(source.location, "clip"):
        for clip in patterns.values_of(source.location, "clip"):
            for frame, path in patterns.named_files(
                patterns.fill(source.location, "clip", clip), _suffixes(role), nested=False
            ):
                found.append((f"{clip}/{frame}", path))
                source.clips[f"{clip}/{frame}"] = clip
    else:
        found = list(patterns.named_files(source.location, _suffixes(role)))
    if not found:
        if not patterns.exists(source.location):
            raise SalmarkError(f"Nothing was found at {source.location}. Check the path to the {role} files.")
        raise SalmarkError(
            f"{source.location} has no {role} files. They end in {', '.join(_suffixes(role))}; check the path. "
            "For maps in a zip archive or an HDF5 file, name that file."
        )
    source.files = dict(_one_file_each(_of_role(found, role, source), role, source))
    return source


def _suffixes(role: Role) -> tuple[str, ...]:
    return PHOTO_SUFFIXES if role == "photo" else PIXEL_SUFFIXES


def _of_role(found: list[tuple[str, str]], role: Role, source: Source) -> list[tuple[str, str]]:
    if role in ("mask", "matte", "photo"):
        # Scans and their masks often share a folder, as x.png and x_mask.png.
        keys = {name: image_key(name) for name, _ in found}
        marked = {plain for key in keys.values() if (plain := without_truth_word(key)) != key}
        if marked and 2 * len(marked.intersection(keys.values())) > len(marked):
            kept = [
                (name, path)
                for name, path in found
                if bool(re.search(TRUTH_WORD, keys[name].rpartition("/")[2]) and keys[name] not in marked)
                == (role != "photo")
            ]
            others = counted(len(found) - len(kept), "mask" if role == "photo" else "photo")
            source.notes.append(f"Passed over {others} in {source.location}.")
            return kept
    ending = _ENDING_OF_ROLE.get(role)
    if ending is None:
        return found
    return [(name[: -len(ending)], path) for name, path in found if name.lower().endswith(ending)] or found


def _one_file_each(found: list[tuple[str, str]], role: Role, source: Source) -> list[tuple[str, str]]:
    clashes = _clashes(found)
    if (
        clashes
        and 2 * len(clashes) > sum(not _is_jpeg(path) for _, path in found)
        and _are_photos_beside_grey_files(clashes)
    ):
        kept = [(name, path) for name, path in found if _is_jpeg(path) == (role == "photo")]
        others = "other file" if role == "photo" else "JPEG photo"
        source.notes.append(f"Passed over {counted(len(found) - len(kept), others)} in {source.location}.")
        found, clashes = kept, _clashes(kept)
    if clashes:
        first = sorted(clashes[0])
        folder = re.sub(r"/[^/]*\{image\}.*", "", source.location)
        raise SalmarkError(
            f"Several {role} files fit one image, for {counted(len(clashes), 'image')}: {some(first)}. "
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
