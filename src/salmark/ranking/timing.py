"""How long a model takes on the user's photos, in this process."""

import statistics
import time
from collections.abc import Sequence

import numpy as np

from salmark.models import Model, Prediction
from salmark.models.cards import located
from salmark.parallel.workers import Progress
from salmark.prediction.resuming import Photo
from salmark.ranking.evidence import Timing

MOST_PHOTOS, _FEWEST_PHOTOS = 21, 3
_ENOUGH_SECONDS = 3.0


def time_models(models: Sequence[Model], photos: Sequence[Photo], progress: Progress) -> dict[str, Timing]:
    """Call this while no worker is running. Reading a photo is not timed."""
    timings: dict[str, Timing] = {}
    for model in models:
        progress("Timing", len(timings), len(models))
        timings[model.name] = _time(model, photos)
    return timings


def _time(model: Model, photos: Sequence[Photo]) -> Timing:
    _warm_up(model, photos)
    seconds: list[float] = []
    is_full_resolution = True
    for photo in photos:
        rgb = photo.read()
        start = time.perf_counter()
        prediction = _run(model, rgb, photo)
        seconds.append(time.perf_counter() - start)
        is_full_resolution &= prediction.full_resolution
        if len(seconds) >= _FEWEST_PHOTOS and sum(seconds) > _ENOUGH_SECONDS:
            break
    return Timing(1000 * statistics.median(seconds), len(seconds), is_full_resolution)


def _warm_up(model: Model, photos: Sequence[Photo]) -> None:
    """On a flat photo a model may return early, and leave its loading or compiling to a timed run."""
    for photo in photos:
        rgb = photo.read()
        _run(model, rgb, photo)
        if (rgb != rgb[0, 0]).any():
            return


def _run(model: Model, rgb: np.ndarray, photo: Photo) -> Prediction:
    with located(photo.path):
        return model.run(rgb)
