"""The registry, as a list for the terminal and as a page of the manual."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from salmark.core.measure import Measure
from salmark.regions.catalogue import MODES
from salmark.report.escaping import for_markdown
from salmark.report.terminal import plain_table
from salmark.report.text_formats import markdown_table
from salmark.tasks.measures import MEASURES, SETS

_BETTER = {"higher": "higher", "lower": "lower", "zero": "nearer 0"}
_NOTATION = {
    "masks": "p is the scaled map, g the mask and N the number of pixels. TP, FP, FN and TN count the thresholded "
    "map against the mask, and P and R are precision and recall.",
    "fixations": "S is the map, G the fixation density, and Ŝ and Ĝ the two scaled to sum to 1. Every measure of "
    "masks works here too: its object is the region where G is at least twice its mean.",
}


def tables() -> Iterator[RenderableType]:
    for truth in MEASURES:
        rows = list(_rows(truth))
        yield Text(f"Against {truth}", style="bold underline")
        yield Text(_NOTATION[truth])
        yield plain_table(
            [
                [Text("name"), *(Text("\n".join(names)) for names, _, _ in rows)],
                [Text("better"), *(Text(_BETTER[measure.direction]) for _, measure, _ in rows)],
                [Text("definition"), *(Text(formula) for _, _, formula in rows)],
            ]
        )
        for name, members in SETS[truth].items():
            yield Text.assemble((f"Set {name}: ", "bold"), ", ".join(members))
        yield Text()
    for mode, (_, _, reading) in MODES.items():
        yield Text(f"{mode}_… is {reading}.")


def manual_page() -> str:
    parts = [
        "# Measures",
        "`salmark measures --markdown` writes this page from the registry. Pass names or sets to `--measures`. "
        "A measure costs nothing unless it is asked for. [Protocols](protocols.md) has the conventions, and "
        "[Extending salmark](extending.md) shows how to add a measure.",
        markdown_table(["Mode", "Reading"], ([f"`{mode}_…`", reading] for mode, (_, _, reading) in MODES.items())),
    ]
    for truth in MEASURES:
        rows = (
            [
                " ".join(f"`{name}`" for name in names),
                _BETTER[measure.direction],
                f"{measure.range[0]:g} to {measure.range[1]:g}".replace("inf", "∞").replace("-", "−"),
                *map(for_markdown, (formula, measure.blind_spot, measure.source)),
            ]
            for names, measure, formula in _rows(truth)
        )
        sets = ([f"`{name}`", " ".join(f"`{item}`" for item in members)] for name, members in SETS[truth].items())
        parts += [
            f"## Against {truth}",
            _NOTATION[truth],
            markdown_table(["Set", "Measures"], sets),
            markdown_table(["Name", "Better", "Range", "Definition", "Blind spot", "Source"], rows),
        ]
    return "\n\n".join(parts) + "\n"


def _rows(truth: str) -> Iterator[tuple[list[str], Measure, str]]:
    """The names that share a formula, one of their entries, and that formula without its mode."""
    families: dict[tuple[str, str], list[Measure]] = {}
    for name, measure in MEASURES[truth].items():
        mode, _, family = name.partition("_")
        if mode in MODES:
            key = (family, measure.formula.removesuffix(f", {MODES[mode][2]}"))
        else:
            key = (name, measure.formula)
        families.setdefault(key, []).append(measure)
    for (_, formula), members in families.items():
        yield [member.name for member in members], members[0], formula
