"""Sizes and the options of fixation files, as users type them."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from salmark.core.options import Options
from salmark.errors import SalmarkError
from salmark.eye_data.files import FixationOptions
from salmark.eye_data.files.conditions import Condition
from salmark.io import files, patterns
from salmark.io.tables import TABLE_SUFFIXES


def width_and_height(size: str | Sequence[int], option: str) -> tuple[int, int]:
    parts = re.split(r"[x×*,，]", size.lower()) if isinstance(size, str) else size
    try:
        width, height = (int(part) for part in parts)
    except (TypeError, ValueError):
        width = height = 0
    if min(width, height) < 1:
        raise SalmarkError(f"{option} is {size!r}. Give a width and a height, such as 800x600.")
    return width, height


def _placement(placement: str | Sequence[float]) -> Any:
    if isinstance(placement, str) and "," not in placement:
        return "centre" if placement == "center" else placement
    try:
        return tuple(map(float, placement.split(",") if isinstance(placement, str) else placement))
    except ValueError as error:
        raise SalmarkError(f"--placement is {placement!r}. Give x,y,w,h, such as 560,240,800,600.") from error


def named_columns(columns: str | Mapping[str, str]) -> Mapping[str, str]:
    if not isinstance(columns, str):
        return columns
    # A column's name may hold commas, so only one before a role starts a new part.
    parts = [part.partition("=") for part in re.split(r"[,，](?=\s*\w+\s*=)", columns)]
    if not all(sign for _, sign, _ in parts):
        raise SalmarkError(f"--columns is {columns!r}. Give roles and names, such as image=Stimulus,x=PosX,y=PosY.")
    return {role.strip().lower(): name.strip() for role, _, name in parts}


def _listed(value: Any) -> Sequence[Any]:
    return [value] if isinstance(value, str | os.PathLike) else value or ()


def _is_column(key: object) -> bool:
    """Whether a value of --by is none of the things that it may be for any truth."""
    is_word = isinstance(key, str) and key not in ("subfolder", "size") and not key.lower().endswith(TABLE_SUFFIXES)
    return is_word and not files.is_file(str(key)) and not patterns.has(str(key), "dataset")


def fixation_options(options: Options) -> FixationOptions:
    screen = None if options["screen"] is None else width_and_height(options["screen"], "--screen")
    columns, placement = named_columns(options["columns"] or {}), _placement(options["placement"] or "centre")
    origin = "centre" if options["origin"] == "center" else options["origin"]
    plain = {name: options[name] for name in ("one_based", "drop_first", "swap_xy", "encoding", "keep_samples")}
    plain["where"] = [Condition.typed(text) for text in _listed(options["where"])]
    plain["groups"] = [key for key in _listed(options.get("by")) if _is_column(key)]
    return FixationOptions(columns, screen=screen, placement=placement, origin=origin, **plain)
