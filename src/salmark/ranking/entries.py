"""From what a user names to the models and folders that enter the table, with their cards."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from salmark.core.options import Location
from salmark.errors import SalmarkError, some
from salmark.io import files, patterns
from salmark.io.layout import find_models
from salmark.io.sources import image_key
from salmark.models import Card, Model, folder_card, read_cards, resolve_model
from salmark.models.built_in import built_in_models
from salmark.models.cards import card_from, located
from salmark.prediction.models import refuse_duplicates

Cards = Location | Mapping[str, Card | Mapping[str, Any]]


class Candidate(NamedTuple):
    name: str
    card: Card
    model: Model | None = None
    folder: str | None = None
    """Its finished maps, if salmark cannot run it."""


def resolve_entries(specs: Sequence[tuple[str | None, Any]], notes: list[str]) -> list[Candidate]:
    is_folder = [_is_folder(spec, name is not None, notes) for name, spec in specs]
    folders = named_folders(spec for spec, chosen in zip(specs, is_folder, strict=True) if chosen)
    entries = [Candidate(name, folder_card(_plain_folder(folder)), folder=folder) for name, folder in folders.items()]
    models = [_model(name, spec) for (name, spec), no in zip(specs, is_folder, strict=True) if not no]
    entries = [*(Candidate(model.name, model.card, model) for model in models), *entries]
    refuse_duplicates(entry.name for entry in entries)
    return entries


def named_folders(specs: Iterable[tuple[str | None, Any]]) -> dict[str, str]:
    """Folders are named and expanded as `evaluate` does it."""
    texts = [spec if name is None else f"{name}={os.fspath(spec)}" for name, spec in specs]
    if any(patterns.has(os.fspath(text), "dataset") for text in texts):
        raise SalmarkError("A scorecard ranks models on one data set. Write its name in place of {dataset}.")
    if any(patterns.has(os.fspath(text), "seed") for text in texts):
        raise SalmarkError("A scorecard ranks one run of each model. Write its seed in place of {seed}.")
    found = find_models(texts) if texts else {}
    if not all(isinstance(location, str) for location in found.values()):
        raise SalmarkError("A scorecard ranks models on one data set. Give the folders of that one, not a config.")
    return {name: str(location) for name, location in found.items()}


def with_cards(entries: Sequence[Candidate], cards: Cards | None, notes: list[str]) -> list[Candidate]:
    """Lay the user's cards over the models' own. A card that fits no model is likely a slip, so it is noted."""
    if cards is not None and not isinstance(cards, Mapping):
        cards = read_cards(os.path.expanduser(cards))
    by_key = {image_key(entry.name): entry for entry in entries}
    for name, given in (cards or {}).items():
        with located(f"The card of {name}"):
            card = given if isinstance(given, Card) else card_from(given)
        if entry := by_key.get(image_key(name)):
            by_key[image_key(name)] = entry._replace(card=card.over(entry.card))
        else:
            names = some((entry.name for entry in entries), 20)
            notes.append(f"The card [{name}] matches no model, and is not used. The models are {names}.")
    return list(by_key.values())


def _model(name: str | None, spec: Any) -> Model:
    """Here a name is only a label, so it may hold what a folder's name may not."""
    return resolve_model(spec) if not name else replace(resolve_model(spec), name=name)


def _is_folder(spec: Any, is_named: bool, notes: list[str]) -> bool:
    """A built-in's name means the built-in, whatever lies in the working directory."""
    if not isinstance(spec, str | os.PathLike):
        return False
    text = os.fspath(spec)
    readings = [text] if is_named else [text, *(text[place + 1 :] for place, sign in enumerate(text) if sign == "=")]
    for reading in filter(None, readings):
        is_there = files.is_folder(os.path.expanduser(reading))
        if isinstance(spec, str) and reading.lower() in built_in_models():
            if is_there:
                notes.append(f"{reading} is the built-in model. For the folder of that name, write ./{reading}.")
            return False
        if is_there:
            return True
    is_path = isinstance(spec, os.PathLike) or "/" in text or os.sep in text
    return is_path and not re.search(r"\.onnx$|:[\w.]+$", text, re.IGNORECASE)


def _plain_folder(location: str) -> str:
    return location.partition("{")[0].rpartition("/")[0] if patterns.has_field(location) else location
