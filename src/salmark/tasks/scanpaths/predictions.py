"""A model's scanpaths: those in a table or a JSON file, or those that its maps stand for."""

import os
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from salmark.core.options import Options
from salmark.errors import SalmarkError, counted
from salmark.eye_data.files import FixationOptions, read_fixations
from salmark.eye_data.files.typed import named_columns, width_and_height
from salmark.io import patterns
from salmark.io.images import PIXEL_SUFFIXES
from salmark.io.pictures import Shape
from salmark.io.readings import Reading
from salmark.io.sources import Source
from salmark.io.tables import TABLE_SUFFIXES
from salmark.tasks.scanpaths.paths import Scanpaths
from salmark.tasks.scanpaths.reading import check_durations, scanpaths_in
from salmark.tasks.scanpaths.winners import winners

MODEL_FILES = (*TABLE_SUFFIXES, ".json")
IMAGE_FRAME = (0, 0)
"""Stands for the shape of whichever image the scanpaths are paired with."""

_SAMPLE_KEYS = tuple(
    word + label for word in ("sample", "repeat", "scanpath") for label in ("", "id", "index", "number")
)


@dataclass
class ScanpathFile(Source):
    """Its `files` are the images in the file, each written as a path below it."""

    entry = "image"

    scanpaths: dict[str, Scanpaths] = field(default_factory=dict)
    """By those paths."""
    model: str = ""

    def part(self, images: Iterable[str]) -> "ScanpathFile":
        files = {image: self.files[image] for image in images}
        scanpaths = {path: self.scanpaths[path] for path in files.values()}
        return replace(self, files=files, scanpaths=scanpaths, clips={}, notes=[])

    def in_own_frame(self, image: str, shape: Shape) -> Scanpaths:
        """`shape` is the image's."""
        found = self.scanpaths[self.files[image]]
        found = replace(found, shape=shape) if found.shape == IMAGE_FRAME else found
        if "upside-down" in self.corrections:
            found = replace(found, points=found.points * (1, -1, 1) + (0, found.shape[0], 0))
        if "transposed" in self.corrections:
            found = replace(found, points=found.points.take([1, 0, 2], axis=1))
        return found

    def read(self, image: str, fit: Shape | None = None) -> tuple[Scanpaths, Hashable]:
        fit = fit or self.scanpaths[self.files[image]].shape
        return self.in_own_frame(image, fit).scaled(fit), None

    def pixels(self) -> tuple[int, int]:
        return 0, 0


@dataclass
class MapsAsScanpaths(Source):
    count: int = 1
    radius: float = 0.0

    def read(self, image: str, fit: Shape | None = None) -> tuple[Scanpaths, Hashable]:
        saliency, facts = super().read(image, fit)
        return winners(saliency, fit or saliency.shape, self.count, self.radius), facts

    def settle(self, facts: Mapping[str, Hashable]) -> list[str]:
        is_new, misread = self.reading is None, super().settle(facts)
        if is_new and self.reading:
            words = f"; each map gives a scanpath of {counted(self.count, 'fixation')} by winner-take-all"
            self.reading = self.reading._replace(text=self.reading.text + words)
        return misread


def holds_scanpaths(location: str) -> bool:
    """And not maps, beside which a table may well lie."""
    if location.lower().endswith(MODEL_FILES):
        return True
    folder = location.partition("{clip}")[0].rpartition("/")[0] or "." if patterns.has(location, "clip") else location
    return not any(patterns.named_files(folder, PIXEL_SUFFIXES)) and any(patterns.named_files(folder, MODEL_FILES))


def read_scanpaths(model: str, location: str, options: Options) -> ScanpathFile:
    try:
        columns = named_columns(options["predicted_columns"] or {})
        recording = read_fixations(
            location, FixationOptions(columns, encoding=options["encoding"], as_scanpaths=True, trial_keys=_SAMPLE_KEYS)
        )
    except SalmarkError as error:
        raise SalmarkError(_respelled(str(error))) from error
    frame, shift = frame_of(model, options), _shift_of(model, options)
    source = ScanpathFile(
        recording.location, {}, recording.clips, [f"{model}: {_respelled(note)}" for note in recording.notes]
    )
    source.model = model
    for image, points in recording.points.items():
        if len(points):
            found = scanpaths_in(points, recording.observers, frame or recording.shapes.get(image, IMAGE_FRAME))
            path = source.files[image] = entry_of(location, image)
            source.scanpaths[path] = _shifted(found, shift, location) if shift else found
    everything = source.scanpaths.values()
    check_durations(everything, location)
    parts = [
        f"{counted(sum(map(len, everything)), 'scanpath')} on {counted(len(everything), 'image')}, "
        + ("with durations" if any(found.has_durations for found in everything) else "without durations"),
        f"in a frame of {frame[1]}×{frame[0]}, as stated" if frame else "in pixels of the image",
        f"{shift:+} on the observers' numbers" * bool(shift),
    ]
    source.reading = Reading("scanpaths", "; ".join(filter(None, parts)))
    return source


def entry_of(location: str, image: str) -> str:
    return f"{os.path.abspath(location)}/{image}"


def frame_of(model: str, options: Options) -> Shape | None:
    stated = by_model(options, "predicted_size")
    size = stated.get(model, stated.get(""))
    return None if size is None else width_and_height(size, "--predicted-size")[::-1]


def by_model(options: Options, name: str) -> dict[str, Any]:
    """An option typed as [MODEL=]VALUE, perhaps several times, or given as a mapping. "" stands for every model."""
    given = options[name]
    texts = [given] if isinstance(given, str) else given
    if isinstance(texts, list | tuple) and all(isinstance(text, str) for text in texts):
        given = dict(text.rpartition("=")[::2] for text in texts)
    return dict(given) if isinstance(given, Mapping) else {} if given is None else {"": given}


def _respelled(message: str) -> str:
    return message.replace("--columns", "--predicted-columns")


def _shift_of(model: str, options: Options) -> int:
    stated = by_model(options, "observer_shift")
    shift = stated.get(model, stated.get("", 0))
    try:
        return int(shift)
    except (TypeError, ValueError) as error:
        raise SalmarkError(f"--observer-shift is {shift!r}. Give a whole number, such as 1.") from error


def _shifted(found: Scanpaths, shift: int, location: str) -> Scanpaths:
    if not all(label.isdecimal() for label in found.observers or [""]):
        raise SalmarkError(f"{location} does not name its observers by number. Leave --observer-shift out for it.")
    return replace(found, observers=[str(int(label) + shift) for label in found.observers or ()])
