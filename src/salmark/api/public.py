"""What every public function shares: each option is in its signature, and its errors spell them as Python does."""

import functools
import inspect
import re
from collections.abc import Callable
from typing import Any, TypeVar, cast, get_args

from salmark.api import options as groups
from salmark.core.options import MAP_KINDS, literals_of, options_in
from salmark.errors import SalmarkError, unknown_choice

Function = TypeVar("Function", bound=Callable[..., Any])

_GROUPS = (
    groups.ScoreOptions,
    groups.ScorecardOptions,
    groups.MergeOptions,
    groups.GridOptions,
    groups.GateOptions,
    groups.ProtocolOptions,
    groups.EvaluateOptions,
)
_EVERY_OPTION = {name: found for group in _GROUPS for name, found in options_in(group).items()}
_FOR_ONE_IMAGE = {"masks": "mask", "mattes": "matte", "trimaps": "trimap", "densities": "density", "images": "image"}
_FLAG = re.compile(r"(?<![^\s(])--([a-z][a-z-]*[a-z])\b(?!/)( [^\s)]*[^\s).,;:])?")


def public(function: Function) -> Function:
    """A function that takes `**options: Unpack[...]` gets them all, with their defaults."""
    signature = inspect.signature(function)
    named = [item for item in signature.parameters.values() if item.kind is not item.VAR_KEYWORD]
    declared = [get_args(item.annotation)[0] for item in signature.parameters.values() if item not in named]
    options = options_in(declared[0]) if declared else {}
    defaults = defaults_of(declared[0]) if declared else {}
    known = {*(item.name for item in named), *options}

    @functools.wraps(function)
    def call(*arguments: Any, **given: Any) -> Any:
        for name in given.keys() - known:
            raise unknown_choice("option", name, sorted(known - {"self"}))
        try:
            return function(*arguments, **(defaults | given))
        except SalmarkError as error:
            respelled = SalmarkError(_FLAG.sub(functools.partial(_as_argument, known), error.in_shell))
            if str(respelled) == str(error):
                raise
            respelled.original = error
            raise respelled.with_traceback(error.__traceback__) from error.__cause__

    keywords = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=option.default, annotation=hint)
        for name, (hint, option) in options.items()
    ]
    described = "".join(f"\n{name}\n    {option.help}" for name, (_, option) in options.items())
    call.__doc__ = (
        (inspect.getdoc(function) or "") + "\n\nOther Parameters\n----------------" * bool(options) + described
    )
    call.__dict__["__signature__"] = signature.replace(parameters=[*named, *keywords])
    call.__annotations__ = {
        item.name: item.annotation for item in (*named, *keywords) if item.annotation is not item.empty
    }
    call.__annotations__["return"] = signature.return_annotation
    return cast(Function, call)


def defaults_of(group: Any) -> dict[str, Any]:
    return {name: option.default for name, (_, option) in options_in(group).items()}


def _as_argument(known: set[str], found: re.Match[str]) -> str:
    name, following = found[1].replace("-", "_"), found[2] or ""
    if name not in _EVERY_OPTION:
        return found[0]
    (hint, option), word = _EVERY_OPTION[name], following.strip()
    name = _FOR_ONE_IMAGE[name] if name not in known and _FOR_ONE_IMAGE.get(name) in known else name
    if hint is bool:
        return f"{name}=True{following}"
    if re.fullmatch(r"-?[0-9.]+|[A-Z]+|WxH", word):
        return f"{name}={word}"
    if word in (*literals_of(hint), *MAP_KINDS, *option.metavar.split("|")) or re.search(r"[0-9=]", word):
        return f'{name}="{word}"' if word else f"{name}="
    return f"{name}={following}"
