"""Which maps of an earlier run are still right. Only the model can tell, so it is asked."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from salmark.errors import FileError, SalmarkError
from salmark.io.files import read_file
from salmark.io.images import decode, image_shape
from salmark.io.photos import read_photo
from salmark.models import Model, Prediction
from salmark.models.cards import located
from salmark.prediction.storing import MapFormat, is_stored_as, stored, usual_format

Item = TypeVar("Item")

PROBES = 4
UNLABELLED = "none"


class Photo(NamedTuple):
    name: str
    path: str
    fit: tuple[int, int] | None = None
    """The size of its truth, which decides whether an EXIF rotation applies."""

    def read(self) -> np.ndarray:
        return read_photo(self.path, fit=self.fit)

    def digest(self) -> str:
        content = _digest(read_file(self.path))
        if self.fit is None:
            return content
        # The truth can overrule an EXIF rotation only if it lies the other way.
        height, width = image_shape(self.path)
        return content + " across" * ((self.fit[0] - self.fit[1]) * (height - width) < 0)


class Recipe(NamedTuple):
    """What a map records of its making."""

    label: str
    """The same for all the maps of one model."""
    photo: str

    @classmethod
    def parse(cls, text: str) -> "Recipe":
        return cls(*text.partition(" ")[::2])


class Habit(NamedTuple):
    """What holds for all the maps of one model in a run."""

    label: str
    map_format: MapFormat | None
    """None if only a photo's own map can tell."""

    def format_of(self, prediction: Prediction) -> MapFormat:
        return self.map_format or usual_format(is_density=prediction.is_density)


def spread_out(items: Sequence[Item], count: int) -> list[Item]:
    """The items, led by the first, the last and some evenly between."""
    leading = np.linspace(0, len(items) - 1, min(count, len(items))).round().astype(int).tolist()
    return [items[index] for index in dict.fromkeys([*leading, *range(len(items))])]


def habit_of(model: Model, map_format: MapFormat | None) -> Habit:
    """From its map of a test picture.

    The digest of that tells models apart even where they share no photo. It also shows whether the model gives
    densities, which a photo cannot: the faint map of an empty scene may sum to 1 by chance.
    """
    with suppress(SalmarkError):
        prediction = model.run(_test_picture())
        levels, map_format = stored(prediction, "png"), map_format or usual_format(is_density=prediction.is_density)
        if levels.min() < levels.max():
            return Habit(_digest(levels.tobytes()) + f".{map_format}" * (map_format != "png"), map_format)
    return Habit(UNLABELLED, map_format)


def still_made(model: Model, habit: Habit, earlier: Iterable[tuple[Photo, Path, Recipe]]) -> dict[str, bool]:
    """By label, whether the model still makes such maps. A label is absent if none of its photos is unchanged."""
    by_label = defaultdict(list)
    for photo, path, recipe in earlier:
        by_label[recipe.label].append((photo, path, recipe))
    verdicts: dict[str, bool] = {}
    for label, maps in by_label.items():
        telling = 0
        for photo, path, recipe in spread_out(maps, PROBES):
            try:
                if photo.digest() != recipe.photo:
                    continue
                rgb, levels = photo.read(), decode(path).pixels
            except FileError:
                continue
            with located(photo.path):
                prediction = model.run(rgb)
            verdicts[label] = is_stored_as(prediction, habit.format_of(prediction), levels)
            # Any two models may agree on a blank map.
            telling += levels.min() < levels.max()
            if not verdicts[label] or telling == PROBES:
                break
    return verdicts


@cache
def _test_picture() -> np.ndarray:
    """Coloured discs on a textured slope, in whole numbers so that every machine draws the same."""
    rows, columns = np.indices((256, 320))
    picture = np.dstack([60 + rows // 4, 90 + columns // 4, 100 + rows * columns % 37])
    for row, column, radius, colour in (
        (120, 140, 60, (230, 40, 30)),
        (190, 250, 28, (20, 60, 240)),
        (50, 60, 18, 250),
    ):
        picture[(rows - row) ** 2 + (columns - column) ** 2 < radius**2] = colour
    return picture.astype(np.uint8)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
