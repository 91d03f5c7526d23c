"""Model cards: what is known of a model without running it, and the TOML files that hold it."""

import tomllib
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import msgspec

from salmark.errors import SalmarkError, unknown_choice

Basis = Literal["biological", "hybrid", "computational"]
Shape = Literal["good", "rough", "none"]


@dataclass(frozen=True, kw_only=True)
class Card:
    """The facts about a model. Each is None when unknown.

    Attributes
    ----------
    basis
        How far the model rests on a theory of biological vision.
    training, tuning
        Whether it needs training samples, and whether its results depend materially on a scale or
        width that someone must choose.
    full_resolution, resolution
        Whether it computes its map at the photo's size, and a note on the size that it works at.
    departures
        The ways in which this implementation differs from the original.
    shape, resists_geometry, resists_noise, real_time
        Cells of the decision table that are declared rather than measured.
    """

    title: str | None = None
    citation: str | None = None
    basis: Basis | None = None
    training: bool | None = None
    tuning: bool | None = None
    full_resolution: bool | None = None
    resolution: str | None = None
    departures: tuple[str, ...] | None = None
    shape: Shape | None = None
    resists_geometry: bool | None = None
    resists_noise: bool | None = None
    real_time: bool | None = None

    def __post_init__(self) -> None:
        for key, value in checked(self.known(), Card).items():
            object.__setattr__(self, key, value)

    def known(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value is not None}

    def over(self, base: "Card") -> "Card":
        """This card, with whatever it leaves unknown taken from `base`."""
        return replace(base, **self.known())


def read_cards(path: str | Path) -> dict[str, Card]:
    """Read a TOML file that has one table for each model, headed by the model's name."""
    cards = {}
    for name, table in read_toml(Path(path)).items():
        if not isinstance(table, dict):
            raise SalmarkError(
                f"{path}: {name!r} belongs to no model. "
                "Put each model's keys under its name in single brackets, such as [sr]."
            )
        with located(f"{path}, [{name}]"):
            for key, value in table.items():
                if isinstance(value, dict):
                    raise SalmarkError(f'A name with a dot needs quotes: ["{name}.{key}"].')
            cards[name] = card_from(table)
    if not cards:
        raise SalmarkError(f"{path} holds no cards. Add a table for each model, headed by its name, as in [sr].")
    return cards


def read_card(path: str | Path) -> Card:
    """Read a TOML file that describes one model, with its keys at the top level."""
    table = read_toml(Path(path))
    with located(path):
        return card_from(table)


def folder_card(folder: str | Path) -> Card:
    """The card in a folder of finished maps (`card.toml`), or an empty one if it has none."""
    path = Path(folder) / "card.toml"
    return read_card(path) if path.exists() else Card()


def card_from(table: Mapping[str, Any]) -> Card:
    for key, value in table.items():
        if isinstance(value, dict):
            raise SalmarkError(f"This file describes one model, so it needs no heading. Remove [{key}].")
    return Card(**checked(table, Card))


def checked(table: Mapping[str, Any], record: Any) -> dict[str, Any]:
    """The values as the dataclass' fields declare them."""
    hints, values = {field.name: field.type for field in fields(record)}, {}
    for key, value in table.items():
        if key not in hints:
            raise unknown_choice("key", key, hints)
        kinds = (hints[key], *get_args(hints[key]))
        if choices := next((get_args(kind) for kind in kinds if get_origin(kind) is Literal), None):
            # NFKC turns the full-width letters of East Asian keyboards into plain ones.
            values[key] = unicodedata.normalize("NFKC", str(value)).strip().lower()
            if values[key] not in choices:
                raise unknown_choice(key, value, choices)
            continue
        is_alone = tuple in map(get_origin, kinds) and not isinstance(value, list | tuple)
        try:
            values[key] = msgspec.convert([value] if is_alone else value, hints[key])
        except msgspec.ValidationError as error:
            raise SalmarkError(
                f"{key} is {value!r}: {error}. Write text in quotes, and true, false and numbers without."
            ) from error
    return values


@contextmanager
def located(place: object) -> Iterator[None]:
    """Begin the message of any SalmarkError with where the problem lies."""
    try:
        yield
    except SalmarkError as error:
        raise SalmarkError(f"{place}: {error}") from error.__cause__


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SalmarkError(f"Cannot read {path}: {error.strerror}. Give the path of a TOML file.") from error
    except UnicodeDecodeError as error:
        raise SalmarkError(f"{path} is not UTF-8 text. Save it again with the encoding UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise SalmarkError(
            f"{path} is not valid TOML: {error}. Write lines such as training = false, with plain spaces "
            "and half-width punctuation, text in straight quotes, and true and false in lower case. "
            'A heading with spaces or letters beyond A to Z needs quotes: ["my model"].'
        ) from error
