"""Small pictures of each model's worst images, and of those on which the models disagree most."""

import io
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from salmark.core.dataset import Dataset
from salmark.core.plan import Plan
from salmark.errors import SalmarkError
from salmark.report.escaping import encodable
from salmark.report.scores.tables import lead_measure
from salmark.runs.run import Run

FILE = "gallery.parquet"
MISSED, SPURIOUS = (0, 114, 178), (230, 120, 0)
"""The overlay's colours, where the map is below the truth and where it is above."""

_SIDE = 176
_DEPTH, _STRIPS, _BYTES = 3, 240, 3_000_000


class Strip(NamedTuple):
    """One map's JPEG pictures."""

    photo: bytes | None
    truth: bytes
    map: bytes
    overlay: bytes


class Key(NamedTuple):
    """Finds a strip again after a merge, which may rename data sets."""

    fingerprint: str
    model: str
    row: int
    score: str
    """Tells the maps of two data sets with one truth apart."""


Pictures = Mapping[Key, Strip]


class Example(NamedTuple):
    image: str
    model: str
    score: float
    strip: Strip


class _Scene(NamedTuple):
    """What all models' strips of one image share."""

    truth: np.ndarray
    photo: np.ndarray | None
    is_stretched: bool


class Gallery:
    """Draws from a run's files where it has them, and otherwise from the pictures that were stored with it."""

    def __init__(self, run: Run, stored: Pictures) -> None:
        self.measure = lead_measure(run)
        self.worst: dict[str, dict[str, list[Example]]] = {}
        """By data set and model."""
        self.disagreements: dict[str, list[tuple[Example, Example]]] = {}
        """By data set, the best and the worst map of an image."""
        self.pictures: dict[Key, Strip] = {}
        self._run, self._stored = run, stored
        self._scenes: dict[tuple[str, str], _Scene] = {}
        self._bytes = self._strips = 0
        datasets = run.wholes
        worst = [
            (item, model, self._worst(item, model)) for item in datasets for model in item.having(self.measure.name)
        ]
        disputed = [(dataset, self._disputed(dataset)) for dataset in datasets]
        # Round by round, so that every model has its worst image before the page's size limit is reached.
        for depth in range(_DEPTH):
            for dataset, pairs in disputed:
                if self._bytes < _BYTES and (pair := next(pairs, None)):
                    self.disagreements.setdefault(dataset.name, []).append(pair)
            if depth and self._strips + len(worst) > _STRIPS:
                continue
            for dataset, model, examples in worst:
                if self._bytes < _BYTES and (example := next(examples, None)):
                    self.worst.setdefault(dataset.name, {}).setdefault(model, []).append(example)

    def _scores(self, dataset: Dataset, model: str) -> np.ndarray:
        return dataset.models[model].scores[self.measure.name].per_image

    def _key(self, dataset: Dataset, model: str, row: int) -> Key:
        return Key(dataset.fingerprint, encodable(model), row, f"{self._scores(dataset, model)[row]:.6f}")

    def _worst(self, dataset: Dataset, model: str) -> Iterator[Example]:
        merits = self.measure.merit(self._scores(dataset, model))
        rows = [row for row in np.argsort(merits, kind="stable")[:_DEPTH].tolist() if not np.isnan(merits[row])]
        yield from filter(None, takewhile(bool, (self._example(dataset, model, row) for row in rows)))

    def _disputed(self, dataset: Dataset) -> Iterator[tuple[Example, Example]]:
        models = dataset.having(self.measure.name)
        merits = np.full((len(models), len(dataset.images)), np.nan)
        for place, model in enumerate(models):
            rows: Any = slice(None)
            if not (dataset.plan and model in dataset.plan.maps):
                rows = [
                    key.row
                    for key in self._stored
                    if key.fingerprint == dataset.fingerprint and key == self._key(dataset, model, key.row)
                ]
            merits[place, rows] = self.measure.merit(self._scores(dataset, model))[rows]
        gaps = np.fmax.reduce(merits, initial=-np.inf) - np.fmin.reduce(merits, initial=np.inf)
        for row in np.argsort(-gaps, kind="stable")[:_DEPTH].tolist():
            if gaps[row] > 0:
                places = (np.nanargmax(merits[:, row]), np.nanargmin(merits[:, row]))
                best, worst = (self._example(dataset, models[place], row) for place in places)
                if best and worst:
                    yield best, worst

    def _example(self, dataset: Dataset, model: str, row: int) -> Example | None:
        key, image = self._key(dataset, model, row), dataset.images[row]
        strip = self.pictures.get(key) or self._drawn(dataset, model, image) or self._stored.get(key)
        if strip is None:
            return None
        self.pictures[key] = strip
        self._strips += 1
        self._bytes += sum(len(picture or b"") for picture in strip)
        return Example(image, model, float(self._scores(dataset, model)[row]), strip)

    def _drawn(self, dataset: Dataset, model: str, image: str) -> Strip | None:
        """None if there is no map file, or if a file has gone since it was scored."""
        if dataset.plan is None or model not in dataset.plan.maps:
            return None
        try:
            if (dataset.name, image) not in self._scenes:
                self._scenes[dataset.name, image] = _scene(self._run, dataset.plan, image)
            return _strip(
                self._scenes[dataset.name, image],
                dataset.plan.maps[model].read(image, self._scenes[dataset.name, image].truth.shape)[0],
            )
        except SalmarkError:
            return None


def pack(pictures: Pictures) -> bytes:
    import polars as pl

    output = io.BytesIO()
    pl.DataFrame([(*key, *strip) for key, strip in pictures.items()], _schema(), orient="row").write_parquet(output)
    return output.getvalue()


def unpack(content: bytes, run: Run) -> Pictures:
    import polars as pl

    split, counts = len(Key._fields), {dataset.fingerprint: len(dataset.images) for dataset in run.datasets}
    frame = pl.read_parquet(io.BytesIO(content)).select(list(_schema())).cast(_schema())
    if frame.drop("photo").null_count().sum_horizontal().item():
        raise ValueError("a picture is missing")
    pictures = {Key(*row[:split]): Strip(*row[split:]) for row in frame.rows()}
    return {key: strip for key, strip in pictures.items() if 0 <= key.row < counts.get(key.fingerprint, 0)}


def _schema() -> dict[Any, Any]:
    import polars as pl

    types = (pl.String, pl.String, pl.Int64, pl.String, *[pl.Binary] * len(Strip._fields))
    return dict(zip((*Key._fields, *Strip._fields), types, strict=True))


def _scene(run: Run, plan: Plan, image: str) -> _Scene:
    from salmark.io.photos import read_photo

    truth = plan.truth.load(image, run.protocol)[0].picture()
    width, height = (max(1, round(_SIDE * side / max(truth.shape))) for side in truth.shape[::-1])
    photo = None
    # Photos are only for show, so one that cannot be read does no harm.
    with suppress(KeyError, SalmarkError):
        if plan.photos:
            photo = _shrunk(read_photo(plan.photos.files[image], fit=truth.shape), (width, height))
    return _Scene(
        _shrunk(truth, (width, height)),
        photo,
        run.protocol.choices().get("scaling", "none") != "none" and bool(truth.any()),
    )


def _strip(scene: _Scene, values: np.ndarray) -> Strip:
    truth, photo, is_stretched = scene
    saliency = _shrunk(_as_levels(np.asarray(values), is_stretched=is_stretched), truth.shape[::-1])
    overlay = _overlay(truth, saliency, photo)
    return Strip(None if photo is None else _jpeg(photo), _jpeg(truth), _jpeg(saliency), _jpeg(overlay))


def _as_levels(values: np.ndarray, *, is_stretched: bool) -> np.ndarray:
    from salmark.arrays import full_scale

    low, high = float(values.min()), float(values.max())
    if not is_stretched or low == high:
        low, high = 0.0, full_scale(values)
    if values.dtype == np.uint8 and (low, high) == (0, 255):
        return values
    return np.clip((values.astype(np.float32) - low) * (255 / (high - low)) + 0.5, 0, 255).astype(np.uint8)


def _shrunk(pixels: np.ndarray, size: Any) -> np.ndarray:
    from PIL import Image

    return np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BILINEAR, reducing_gap=1.5))


def _overlay(truth: np.ndarray, saliency: np.ndarray, photo: np.ndarray | None) -> np.ndarray:
    """The errors in colour, over a pale photo or truth."""
    pale = 255 - 0.2 * truth if photo is None else 165 + 0.35 * photo.mean(axis=2)
    error = (saliency[..., None].astype(np.float32) - truth[..., None]) / 255
    return (pale[..., None] * (1 - abs(error)) + abs(error) * np.where(error > 0, SPURIOUS, MISSED)).astype(np.uint8)


def _jpeg(pixels: np.ndarray) -> bytes:
    from PIL import Image

    output = io.BytesIO()
    Image.fromarray(pixels).save(output, "JPEG", quality=65, optimize=True)
    return output.getvalue()
