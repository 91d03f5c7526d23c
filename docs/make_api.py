"""Prints the API reference from the docstrings: python docs/make_api.py > docs/api.md"""

import inspect
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import salmark
from salmark.api.gate import Gate
from salmark.api.inspect import Inspection
from salmark.api.protocols import Matches, ProtocolComparison
from salmark.api.view import View
from salmark.core.options import literals_of

_RETURNED = (Gate, Inspection, Matches, ProtocolComparison, View)
_OPTIONS = "Other Parameters"
_INTRODUCTION = """\
# API reference

This page is generated from the docstrings. [Python](python.md) has examples. A function's `**options` are keyword
arguments, listed under [Options](#options)."""


def page() -> str:
    exported = [getattr(salmark, name) for name in salmark.__all__]
    functions = {f"salmark.{item.__name__}": item for item in exported if inspect.isfunction(item)}
    parts = [_INTRODUCTION, "## Functions"]
    for name, function in functions.items():
        parts += [f"### {function.__name__}", f"```py\n{_call(name, function)}\n```", *_described(function)]
    parts.append("## Classes")
    for kind in (*filter(inspect.isclass, exported), *_RETURNED):
        parts += [f"### {kind.__name__}", *_described(kind), *_members(kind)]
    takers = {item.__name__: item for item in functions.values()}
    parts += ["## Options", _options(takers | {"Meter": salmark.Meter.__init__, "Meter.update": salmark.Meter.update})]
    return "\n\n".join(parts) + "\n"


def _sections(item: Any) -> dict[str, str]:
    """Of a NumPy-style docstring, by heading. The text before the first has the heading ""."""
    parts = ["", *re.split(r"^(.+)\n-{3,}\n", (inspect.getdoc(item) or "").replace("``", "`"), flags=re.MULTILINE)]
    return {heading: text.strip() for heading, text in zip(parts[::2], parts[1::2], strict=True)}


def _entries(text: str) -> list[tuple[str, str]]:
    return [(name, " ".join(lines.split())) for name, lines in re.findall(r"(?m)^(\S.*)((?:\n +.*)*)", text)]


def _call(name: str, function: Any) -> str:
    options, signature = dict(_entries(_sections(function).get(_OPTIONS, ""))), inspect.signature(function)
    named = [item for item in signature.parameters.values() if item.name not in ("self", *options)]
    named += [inspect.Parameter("options", inspect.Parameter.VAR_KEYWORD)] * bool(options)
    return name + str(inspect.Signature([item.replace(annotation=item.empty) for item in named]))


def _described(item: Any) -> Iterator[str]:
    for heading, text in _sections(item).items():
        if heading == "Parameters":
            yield "\n".join(f"- `{name}`: {words}" for name, words in _entries(text))
        elif heading == "Examples":
            yield f"```pycon\n{text}\n```"
        elif heading in ("Returns", "Raises"):
            yield " ".join(f"{heading} {name}{': ' * bool(words)}{words}" for name, words in _entries(text))
        elif text and heading != _OPTIONS:
            yield text


def _members(kind: type) -> Iterator[str]:
    """Those that have a docstring, unless it inherits them from `Results`."""
    bases = [base for base in kind.__mro__ if base.__module__.startswith("salmark") and base is not salmark.Results]
    members = {name: item for base in dict.fromkeys([kind, *bases]) for name, item in vars(base).items()}
    for name, item in members.items():
        if name == "__init__" and kind is salmark.Meter:
            title = _call("salmark.Meter", item)
        elif name.startswith("_") or not (item.__doc__ and (inspect.isfunction(item) or isinstance(item, property))):
            continue
        else:
            title = _call(name, item) if inspect.isfunction(item) else name
        yield f"**`{title}`** " + "\n\n".join(_described(item))


def _options(functions: dict[str, Any]) -> str:
    takers = defaultdict(list)
    for title, function in functions.items():
        parameters = inspect.signature(function).parameters
        for name, words in _entries(_sections(function).get(_OPTIONS, "")):
            choices = ", ".join(f"`{choice!r}`" for choice in literals_of(parameters[name].annotation))
            takers[name, repr(parameters[name].default), words + f" One of {choices}." * bool(choices)].append(title)
    rows = [
        f"| `{name}` | `{default}` | {words} | {', '.join(titles)} |"
        for (name, default, words), titles in sorted(takers.items())
    ]
    return "\n".join(["| Option | Default | Meaning | Of |", "|---|---|---|---|", *rows])


if __name__ == "__main__":
    sys.stdout.buffer.write(page().encode())
