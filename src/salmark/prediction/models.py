"""What a run needs of its models: distinct names and a safe number of processes."""

import pickle
from collections.abc import Iterable, Sequence
from dataclasses import replace

from salmark.errors import SalmarkError, some
from salmark.io.sources import image_key
from salmark.models import Model
from salmark.models.built_in import BuiltIn
from salmark.models.functions import GivenFunction
from salmark.models.onnx_file import OnnxFile
from salmark.parallel.workers import Compute

SECONDS_PER_MEGAPIXEL = 0.1
BYTES_PER_PIXEL = 150
"""Rough costs of one model on one photo, which decide how work is split."""


def refuse_duplicates(names: Iterable[str]) -> None:
    """Names that differ only in case would share a folder on Windows and macOS."""
    seen = set()
    for name in names:
        if image_key(name) in seen:
            raise SalmarkError(f"Two models are called {name}. Rename one, as in NAME=model.")
        seen.add(image_key(name))
    if not seen:
        raise SalmarkError("No model is given. `salmark models` lists the built-in ones.")


def safe_compute(compute: Compute, models: Sequence[Model], notes: list[str]) -> Compute:
    """Each process loads its own copy of a model, which can exhaust a GPU. So that happens only on request."""
    heavy = [model for model in models if not _is_light(model)]
    if compute.executor is None and compute.workers is None and heavy:
        notes.append(
            f"The models run in one process, so that {some(model.name for model in heavy)} is loaded only once. "
            "--workers N runs N copies."
        )
        return replace(compute, workers=1)
    if compute.executor is None and compute.workers != 1:
        for model in heavy:
            _refuse_unsendable(model)
    return compute


def _is_light(model: Model) -> bool:
    predictor = model.predictor
    is_on_processor = isinstance(predictor, OnnxFile) and predictor.settings.providers == ("CPUExecutionProvider",)
    return isinstance(predictor, BuiltIn) or is_on_processor


def _refuse_unsendable(model: Model) -> None:
    import cloudpickle

    if isinstance(model.predictor, GivenFunction):
        try:
            cloudpickle.dumps(model)
        except (TypeError, RuntimeError, ValueError, pickle.PicklingError) as error:
            raise SalmarkError(
                f"Model {model.name!r} cannot be sent to other processes ({error}). "
                "Use one worker, or name it as package.module:function."
            ) from error
