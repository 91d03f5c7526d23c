"""The registry, as a list for the terminal and as a page of the manual."""

from collections.abc import Iterator

from salmark.core.measure import Measure
from salmark.core.task import Task
from salmark.regions.catalogue import MODES
from salmark.report.blocks import Block, Cell, Table
from salmark.report.escaping import for_markdown
from salmark.report.formats.markdown import markdown_table
from salmark.tasks import TASKS, task_named

_BETTER = {"higher": "higher", "lower": "lower", "zero": "nearer 0"}


def blocks() -> Iterator[Block]:
    for task in map(task_named, TASKS):
        rows: list[list[Cell | str]] = [
            [Cell("", lines=names), _BETTER[measure.direction], formula] for names, measure, formula in _rows(task)
        ]
        yield Table(["name", "better", "definition"], rows, f"Against {task.name}", keys=2, remark=task.notation)
        yield from (f"Set {name}: {', '.join(members)}" for name, members in task.sets.items())
    yield from ("", *(f"{mode}_… is {reading}." for mode, (_, _, reading) in MODES.items()))


def manual_page() -> str:
    parts = [
        "# Measures",
        "`salmark measures --markdown` writes this page from the registry. Pass names or sets to `--measures`. "
        "A measure costs nothing unless it is asked for. [Protocols](protocols.md) has the conventions, and "
        "[Extending salmark](extending.md) shows how to add a measure.",
        markdown_table(["Mode", "Reading"], ([f"`{mode}_…`", reading] for mode, (_, _, reading) in MODES.items())),
    ]
    for task in map(task_named, TASKS):
        rows = (
            [
                " ".join(f"`{name}`" for name in names),
                _BETTER[measure.direction],
                f"{measure.range[0]:g} to {measure.range[1]:g}".replace("inf", "∞").replace("-", "−"),
                *map(for_markdown, (formula, measure.blind_spot, measure.source)),
            ]
            for names, measure, formula in _rows(task)
        )
        sets = ([f"`{name}`", " ".join(f"`{item}`" for item in members)] for name, members in task.sets.items())
        parts += [
            f"## Against {task.name}",
            task.notation,
            markdown_table(["Set", "Measures"], sets),
            markdown_table(["Name", "Better", "Range", "Definition", "Blind spot", "Source"], rows),
        ]
    return "\n\n".join(parts) + "\n"


def _rows(task: Task) -> Iterator[tuple[list[str], Measure, str]]:
    """The names that share a formula, one of their entries, and that formula without its mode."""
    families: dict[tuple[str, str], list[Measure]] = {}
    for name, measure in task.measures.items():
        mode, _, family = name.partition("_")
        if mode in MODES:
            key = (family, measure.formula.removesuffix(f", {MODES[mode][2]}"))
        else:
            key = (name, measure.formula)
        families.setdefault(key, []).append(measure)
    for (_, formula), members in families.items():
        yield [member.name for member in members], members[0], formula
