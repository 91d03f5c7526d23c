"""A table of numbers from papers: a row for each model."""

import math
import os
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from salmark.core.options import Location
from salmark.errors import FileError, SalmarkError, some
from salmark.io.tables import column_key, read_table
from salmark.models.cards import card_from, located
from salmark.prediction.models import refuse_duplicates
from salmark.ranking.entries import Candidate, Cards, with_cards
from salmark.ranking.evidence import Entrant, Evidence, Timing
from salmark.ranking.rules import Rules
from salmark.runs.quoting import MODEL_COLUMNS, read_number

_NUMBERS = {
    "recall": ("r", "adaptive_recall"),
    "precision": ("p", "adaptive_precision"),
    "auc": (),
    "f": ("f_measure", "f_score", "fβ", "adaptive_f"),
    "sigma": ("σ", "deviation"),
    "rmse": (),
    "spread": (),
    "boundary_f": (),
    "first_hit": (),
    "milliseconds": ("ms", "time_ms"),
}
_FLAGS = ("training", "tuning", "resists_geometry", "resists_noise", "real_time", "full_resolution")
_COLUMNS = {
    "model": MODEL_COLUMNS,
    **_NUMBERS,
    **dict.fromkeys(("basis", "shape", *_FLAGS, "title", "citation"), ()),
}
_ROLES = {column_key(spelling): role for role, others in _COLUMNS.items() for spelling in (role, *others)}
_ANSWERS = {
    **dict.fromkeys(("true", "yes", "y", "1", "1.0", "是"), True),
    **dict.fromkeys(("false", "no", "n", "0", "0.0", "否"), False),
}
_UNKNOWN = re.compile(r"[-–—?.]*|n/?a|nan|null|#n/a|unknown", re.IGNORECASE)


def read_published(
    location: Location, cards: Cards | None, rules: Rules, notes: list[str], encoding: str | None = None
) -> Evidence:
    path = os.path.expanduser(location)
    with read_table(path, _is_header, encoding) as table:
        if not _is_header(table.header):
            table.require_legible(table.header)
        columns = _columns(table.header, rules, path, notes)
        entrants = []
        for number, row in table.rows(columns.values()):
            with located(f"{path}, row {number}"):
                entrants.append(_entrant({role: row[index].strip() for role, index in columns.items()}))
    notes += table.notes
    if not entrants:
        raise FileError(path, "has no row below its header. Add one for each model.")
    with located(path):
        refuse_duplicates(entrant.name for entrant in entrants)
    _as_shares(entrants, path, notes)
    entries = with_cards([Candidate(entrant.name, entrant.card) for entrant in entrants], cards, notes)
    for entrant, entry in zip(entrants, entries, strict=True):
        entrant.card = entry.card
    return Evidence(rules, entrants, published_in=os.path.basename(path))


def _is_header(row: Sequence[str]) -> bool:
    return {"model"} < {_ROLES.get(column_key(cell)) for cell in row} - {None}


def _columns(header: Sequence[str], rules: Rules, path: str, notes: list[str]) -> dict[str, int]:
    columns: dict[str, int] = {}
    for index, name in enumerate(header):
        role = _ROLES.get(column_key(name))
        role = rules.deviation if role == "sigma" else role
        if role in columns:
            raise FileError(path, f"has two columns for {role}: {header[columns[role]]} and {name}. Remove one.")
        if role:
            columns[role] = index
    if "model" not in columns or not columns.keys() & _NUMBERS:
        raise FileError(
            path,
            f"has the columns {some(header, 12)}. It needs one called model, and scores such as "
            "recall, precision, auc, sigma and f.",
        )
    if unused := [name for index, name in enumerate(header) if name and index not in columns.values()]:
        notes.append(f"Passed over these columns of {path}: {some(unused, 12)}. Known ones are {', '.join(_COLUMNS)}.")
    return columns


def _entrant(cells: dict[str, str]) -> Entrant:
    name = cells.pop("model")
    if not name:
        raise SalmarkError("The model has no name. Give it one.")
    texts = {role: unicodedata.normalize("NFKC", text) for role, text in cells.items()}
    known = {role: text for role, text in texts.items() if not _UNKNOWN.fullmatch(text)}
    figures = {role: _number(role, text) for role, text in known.items() if role in _NUMBERS}
    stated: dict[str, Any] = {role: text for role, text in known.items() if role not in _NUMBERS}
    stated |= {role: _ANSWERS.get(stated[role].lower(), stated[role]) for role in _FLAGS if role in stated}
    timing = Timing(figures.pop("milliseconds")) if "milliseconds" in figures else None
    return Entrant(name, card_from(stated), figures, timing)


def _number(role: str, text: str) -> float:
    with located(f"{role} is {text!r}"):
        if not 0 <= (value := read_number(text, is_share=role != "milliseconds")) < math.inf:
            raise SalmarkError("Write a number of 0 or more, or nothing.")
    return value


def _as_shares(entrants: list[Entrant], path: str, notes: list[str]) -> None:
    """Papers give shares or percentages. A column that mixes them would rank the papers, not the models."""
    for role in _NUMBERS:
        values = {entrant.name: entrant.figures[role] for entrant in entrants if role in entrant.figures}
        large = [name for name, value in values.items() if value > 1]
        if large and (any(0 < value <= 1 for value in values.values()) or max(values.values()) > 100):
            raise FileError(
                path, f"has {role} above 1 for {some(large)}. Write the whole column in 0..1, or in percent."
            )
        if large:
            notes.append(f"Read {role} in {path} as percentages.")
            for entrant in entrants:
                if role in entrant.figures:
                    entrant.figures[role] /= 100
