"""Running models on one photo or on a folder."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Unpack, overload

import numpy as np

from salmark.api.computing import computing
from salmark.api.options import Computing
from salmark.api.public import public
from salmark.core.options import Location
from salmark.errors import SalmarkError, unknown_choice
from salmark.io.photos import photo_from, read_photo
from salmark.models import Model, ModelSpec, resolve_model
from salmark.models.cards import located
from salmark.prediction.folders import Target, find_photos, predict_photos, prepared
from salmark.prediction.models import refuse_duplicates, safe_compute
from salmark.prediction.storing import MAP_FORMATS, MapFormat

Models = ModelSpec | Iterable[ModelSpec] | Mapping[str, ModelSpec]


class MapFolders(dict[str, Path]):
    """Each model's folder of maps by name, as `salmark.evaluate` takes them."""

    made: int
    kept: int
    """The maps of an earlier run that were still right."""
    notes: list[str]


@overload
def predict(models: ModelSpec, image: Any) -> np.ndarray: ...


@overload
def predict(
    models: Models,
    *,
    images: Location,
    out: Location,
    map_format: MapFormat | None = None,
    **options: Unpack[Computing],
) -> MapFolders: ...


@public
def predict(
    models: Models,
    image: Any = None,
    *,
    images: Location | None = None,
    out: Location | None = None,
    map_format: MapFormat | None = None,
    **options: Unpack[Computing],
) -> np.ndarray | MapFolders:
    """Run one model on one photo, or any models on a folder of photos.

    Parameters
    ----------
    models
        A built-in name, ``package.module:function``, an ``.onnx`` file or a callable. For a folder, also a list
        of these or a mapping from name to model.
    image
        An RGB array, a Pillow image or a photo's path. The result is its map: float32 in 0..1, at its size.
    images, out
        A folder of photos, and where ``<model>/<image>.png`` goes. The result is each model's folder by name.
        Earlier maps are kept if the model still makes the same of a few photos, so an interrupted run resumes.
        Your own function runs in this process alone unless `workers`, `executor` or `scheduler` is given.
    map_format
        How the files hold a map: "png" in 8 bits, "png16", or "npy" as float32. By default, a model that returns
        densities or log densities gets "npy", and any other "png".

    Raises
    ------
    SalmarkError
        For bad input, or a model that fails. Finished maps are kept.
    """
    resolved = [resolve_model(spec, name=name) for name, spec in named(models)]
    refuse_duplicates(model.name for model in resolved)
    if map_format not in (None, *MAP_FORMATS):
        raise unknown_choice("--map-format", map_format, MAP_FORMATS)
    if image is not None and images is None and out is None and len(resolved) == 1:
        return _predict_one(resolved[0], image)
    if image is not None or images is None or out is None:
        raise SalmarkError('Pass one model and one photo, as in predict("sr", rgb), or else images= and out=.')
    folders = MapFolders((model.name, Path(out).expanduser() / model.name) for model in resolved)
    notes: list[str] = []
    photos = find_photos(images, notes)
    with computing(options) as compute:
        compute = safe_compute(compute, resolved, notes)
        targets = [Target(model, folders[model.name], map_format) for model in prepared(resolved, photos, compute)]
        outcome = predict_photos(targets, photos, compute, notes)
    folders.made, folders.kept, folders.notes = outcome.made, outcome.kept, notes
    return folders


def named(models: Any) -> list[tuple[str | None, Any]]:
    """One model, a list or a mapping, as pairs of a name or None and a model."""
    if isinstance(models, Mapping):
        return [(str(name), spec) for name, spec in models.items()]
    is_single = isinstance(models, str | os.PathLike | Model) or callable(models)
    return [(None, spec) for spec in ([models] if is_single else models)]


def _predict_one(model: Model, image: Any) -> np.ndarray:
    if not isinstance(image, str | os.PathLike):
        return model.predict(photo_from(image, "The photo"))
    path = os.path.expanduser(image)
    if os.path.isdir(path):
        raise SalmarkError(f"{path} is a folder. Pass it as images=, with out= for the maps.")
    rgb = read_photo(path)
    with located(path):
        return model.predict(rgb)
