"""How commands are declared: their options come in sections, and reach them only if the user sets them."""

import glob
import os
import re
from collections.abc import Callable, Collection
from typing import Any, get_args

import click

from salmark.core.options import Option, flag_of, literals_of, options_in

Section = dict[click.Option, str]
"""Options, with their heading in the help."""

_OTHER_SPELLINGS = {"--metric": "--measures", "--metrics": "--measures", "--gt": "--masks"}


def option(name: str, metavar: str, text: str, *, repeats: bool = False, **settings: Any) -> click.Option:
    callback = None if repeats else _as_one
    return click.Option([name], metavar=metavar, help=text, multiple=True, callback=callback, **settings)


def _as_one(context: click.Context, parameter: click.Parameter, values: tuple[Any, ...]) -> Any:
    """Click would keep the last of several values, and drop the others in silence. Lists are joined."""
    distinct = list(dict.fromkeys(values))
    if "," not in (parameter.metavar or ""):
        if len(distinct) > 1:
            raise click.UsageError(f"{parameter.opts[0]} takes one value, but is given {len(distinct)}. Keep one.")
        return next(iter(distinct), None)
    if any(text.endswith((",", "，")) for text in distinct):
        raise click.UsageError(f"{parameter.opts[0]} ends with a comma. Write its list without spaces.")
    return ",".join(distinct) if distinct else None


def flag(name: str, text: str) -> click.Option:
    return click.Option([name], is_flag=True, help=text)


def section(title: str, *options: click.Option) -> Section:
    return dict.fromkeys(options, title)


def derived(title: str, *groups: Any, only: Collection[str] = ()) -> Section:
    """The options that these TypedDicts declare."""
    declared = {
        name: found for group in groups for name, found in options_in(group).items() if not only or name in only
    }
    return section(title, *(_derived(name, *found) for name, found in declared.items()))


def _derived(name: str, hint: Any, declared: Option) -> click.Option:
    if hint is bool:
        return flag(flag_of(name), declared.help)
    text = (
        declared.help
        + " May be repeated." * declared.repeats
        + f" Default: {declared.default}." * bool(declared.default)
    )
    types = {hint, *get_args(hint)}
    number = next((kind for kind in (int, float) if kind in types and str not in types), None)
    return option(
        flag_of(name), declared.metavar or "|".join(literals_of(hint)), text, type=number, repeats=declared.repeats
    )


def command(*sections: Section) -> Callable[[Callable[..., None]], click.Command]:
    titles = {item: title for options in sections for item, title in options.items()}
    return click.command(cls=_Command, params=list(titles), titles=titles)


def _expanded(argument: Any) -> list[Any]:
    """A * in a folder's name, which Windows' shells leave alone. One before an image's extension is a pattern."""
    text = os.fspath(argument)
    name = os.path.basename(text)
    if (
        "*" not in name
        or (name == "*" and isinstance(argument, str))
        or not re.search(r"\*[^.]*(\.zip|\.hdf5|\.h5|\.onnx)?$", name)
    ):
        return [argument]
    found = sorted(glob.glob(glob.escape(os.path.expanduser(text)).replace("[*]", "*")))
    return list(map(type(argument), found)) or [argument]


class _Command(click.Command):
    def __init__(self, *arguments: Any, titles: dict[click.Parameter, str], **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.titles = titles
        self.short_help = (self.help or "").partition("\n")[0]

    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        try:
            return super().parse_args(context, arguments)
        except click.NoSuchOption as error:
            meant = _OTHER_SPELLINGS.get(error.option_name)
            if not any(meant in parameter.opts for parameter in self.params):
                raise
            raise click.UsageError(f"No such option {error.option_name}. Did you mean {meant}?", context) from None

    def invoke(self, context: click.Context) -> Any:
        # So each default stands once, in the Python API.
        context.params = {
            name: value
            for name, value in context.params.items()
            if value is not None and value != () and value is not False
        }
        for parameter in self.params:
            if isinstance(parameter, click.Argument) and parameter.nargs < 0 and parameter.name in context.params:
                context.params[parameter.name] = [
                    path for text in context.params[parameter.name] for path in _expanded(text)
                ]
        return super().invoke(context)

    def format_options(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        rows: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(context):
            if isinstance(parameter, click.Option) and (row := parameter.get_help_record(context)):
                rows.setdefault(self.titles.get(parameter, "Options"), []).append(row)
        for title, records in rows.items():
            with formatter.section(title):
                formatter.write_dl(records)
