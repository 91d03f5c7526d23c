"""Options that several commands share. Each has the name of the Python argument that it becomes."""

from pathlib import Path
from typing import Any

import click

from salmark import tasks
from salmark.api import options
from salmark.cli.commands import Section, derived, option, section
from salmark.core.options import options_in
from salmark.report.blocks import listed

FORMAT = section(
    "Output",
    click.Option(
        ["--format", "output_format"],
        type=click.Choice(["table", "json", "csv", "markdown", "latex"]),
        default="table",
        help="What goes to standard output.",
    ),
)

FOLDER = section(
    "Output",
    option("--out", "DIR", "Write the report, tables, figures and saved run here.", type=Path),
    option("--highlight", "MODEL", "Make this model stand out in the figures."),
)

TRUTH = derived("Truth", tasks.Files, options.Photos, only=tasks.LOCATIONS)
SELECTION = derived("What is scored", options.Selection)
DOUBTS = derived("How files are read", options.Doubts)
GROUPS = derived("What is scored", options.Groups)
PROTOCOL = derived("Protocol", options.Convention, tasks.Choices)
PAPER = derived("The paper's table", options.Paper)
TESTS = derived("Tests", options.Tests)
COMPUTE = derived("Computing", options.Workers)


def of_tasks(*groups: str) -> Section:
    """The tasks' options in these groups, each under the names of the tasks that take it."""
    owners: dict[str, dict[str, Any]] = {}
    for name, task in tasks.TASKS.items():
        for group in filter(None, (getattr(task, group, None) for group in groups)):
            for key in options_in(group):
                owners.setdefault(key, {})[name] = group
    sections: Section = {}
    places = {name: place for place, name in enumerate(tasks.TASKS)}
    for key, found in sorted(owners.items(), key=lambda item: [places[name] for name in item[1]]):
        if key not in tasks.LOCATIONS:
            sections |= derived(f"For {listed(found)}", *found.values(), only=[key])
    return sections
