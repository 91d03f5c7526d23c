"""From what a user types or passes to a Model."""

import re
import warnings
from dataclasses import replace
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from salmark.errors import SalmarkError, unknown_choice
from salmark.models.built_in import built_in_models
from salmark.models.cards import Card
from salmark.models.functions import GivenFunction, ImportedFunction, MapFunction
from salmark.models.model import Model
from salmark.models.onnx_file import onnx_model

ModelSpec = str | Path | MapFunction | Model
ENTRY_POINT_GROUP = "salmark.models"


def resolve_model(spec: ModelSpec, *, name: str | None = None, card: Card | None = None) -> Model:
    """Find or wrap a model.

    Parameters
    ----------
    spec
        A built-in or registered name, `package.module:function`, the path of an `.onnx` file,
        a callable or a Model. Text may begin with `NAME=`.
    name
        Replaces the model's own name: that of the function, or of the file without its suffix.
    card
        Laid over the model's own card, field by field.
    """
    if isinstance(spec, str) and not Path(spec).is_file() and (named := re.match(r"([^=/\\]+)=(.+)", spec)):
        name, spec = name or named[1], named[2]
    model = _find(spec)
    if name is not None:
        if not name.strip(". ") or re.search(r'[<>:"/\\|?*]', name):
            raise SalmarkError(f'{name!r} cannot name a folder of maps. Choose a name without <>:"/\\|?*.')
        model = replace(model, name=name)
    return model if card is None else model.with_card(card)


def available_models() -> dict[str, Model]:
    """The built-in models, then those that installed packages register. A broken one gives a warning."""
    models = dict(built_in_models())
    for name, entry in _registered().items():
        try:
            models[name] = _load(entry)
        except SalmarkError as error:
            warnings.warn(str(error), stacklevel=2)
    return models


def _find(spec: ModelSpec) -> Model:
    if isinstance(spec, Model):
        return spec
    if callable(spec):
        given = GivenFunction(spec)
        return Model(given.name, Card(), given)
    text = str(spec)
    if text.lower() in built_in_models():
        return built_in_models()[text.lower()]
    if text.lower().endswith(".onnx"):
        return onnx_model(Path(text).expanduser())
    # The colon of a Windows drive is followed by a slash.
    if re.search(r":(?![/\\])", text):
        imported = ImportedFunction.parse(text)
        return Model(imported.attribute, Card(), imported)
    registered = _registered()
    if text in registered:
        return _load(registered[text])
    unknown = unknown_choice("model", text, [*built_in_models(), *registered])
    raise SalmarkError(f"{unknown} For your own, give package.module:function or an .onnx file.")


def _registered() -> dict[str, EntryPoint]:
    entries = sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name)
    return {entry.name: entry for entry in entries if entry.name.lower() not in built_in_models()}


def _load(entry: EntryPoint) -> Model:
    origin = f"The model {entry.name!r}, registered as {entry.value},"
    try:
        target = entry.load()
    except Exception as error:
        raise SalmarkError(
            f"{origin} raised {type(error).__name__} on import: {error}. Mend or uninstall its package."
        ) from error
    if isinstance(target, Model):
        return replace(target, name=entry.name)
    if not callable(target):
        raise SalmarkError(f"{origin} is neither a function nor a Model. Mend or uninstall its package.")
    return Model(entry.name, Card(), ImportedFunction(entry.module, entry.attr))
