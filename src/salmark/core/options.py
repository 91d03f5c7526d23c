"""An option is declared once, as a key of a TypedDict. The Python signatures and the command line follow from that."""

import os
from collections.abc import Collection, Mapping
from functools import cache
from typing import Any, Literal, NamedTuple, get_args, get_origin

from salmark.errors import unknown_choice

MAP_KINDS = ("grey", "labels", "alpha", "logits", "log-density")
MISTAKES = ("inverted", "upside-down", "transposed", "one-ahead", "one-behind")
TRUTH = "truth"
"""What options and outputs call the source that is no model."""

Location = str | os.PathLike[str]
Options = Mapping[str, Any]


class Option(NamedTuple):
    """What an `Annotated` type says of its option."""

    help: str
    metavar: str = ""
    """By default, its literal choices."""
    default: Any = None
    repeats: bool = False
    """Whether the command line takes it more than once."""


@cache
def options_in(group: Any) -> dict[str, tuple[Any, Option]]:
    """The type and the description of each key."""
    return {name: get_args(hint) for name, hint in group.__annotations__.items()}


def literals_of(hint: Any) -> tuple[str, ...]:
    return next((get_args(part) for part in (hint, *get_args(hint)) if get_origin(part) is Literal), ())


def given(options: Options, names: Any) -> dict[str, Any]:
    """Those of the named options that the caller has set."""
    return {name: options[name] for name in names if options.get(name) is not None and options[name] is not False}


def by_owner(values: Any, name: str, owners: Collection[str] | None, choices: Collection[str]) -> dict[str, list[str]]:
    """An option typed as [OWNER=]CHOICE, perhaps several times, or given as a mapping. "" stands for every owner."""
    if isinstance(values, Mapping):
        values = [f"{owner}={choice}" for owner, choice in values.items()]
    found: dict[str, list[str]] = {}
    for text in [values] if isinstance(values, str) else values or ():
        owner, _, choice = str(text).rpartition("=")
        choice = choice.strip().lower().replace("gray", "grey").replace("_", "-")
        if owner and owners is not None and owner not in owners:
            raise unknown_choice(f"name in {flag_of(name)}", owner, owners)
        if choice not in choices:
            raise unknown_choice(flag_of(name), choice, choices)
        found.setdefault(owner, []).append(choice)
    return found


def flag_of(name: str) -> str:
    """Messages spell options as the shell does. The Python API spells them anew."""
    return f"--{name.replace('_', '-')}"


def comma_parts(text: str) -> list[str]:
    """A Chinese keyboard types a wide comma."""
    return [part.strip() for part in text.replace("，", ",").split(",")]
