"""The kinds of truth. Each is a folder with a light `options` module and a `task` module, and is registered here."""

import importlib
from typing import TYPE_CHECKING, Annotated, Literal

from salmark.core.options import Option
from salmark.tasks.fixations import options as fixations
from salmark.tasks.masks import options as masks
from salmark.tasks.mattes import options as mattes
from salmark.tasks.objects import options as objects
from salmark.tasks.scanpaths import options as scanpaths

if TYPE_CHECKING:
    from salmark.core.task import Task

TASKS = {"masks": masks, "fixations": fixations, "scanpaths": scanpaths, "mattes": mattes, "objects": objects}
LOCATIONS = (*(role for task in TASKS.values() for role in task.ROLES["Files"]), "images")
"""The options that give the truth or the photos."""
PROTOCOL_NAMES = "; ".join(
    f"for {name} {', '.join(item.name for item in task.PROTOCOLS)}" for name, task in TASKS.items()
)


class Files(masks.Files, fixations.Files, scanpaths.Files, mattes.Files, objects.Files, total=False):
    """Where the truth is, and how its files are read."""


class Arrays(masks.Arrays, fixations.Arrays, scanpaths.Arrays, mattes.Arrays, objects.Arrays, total=False):
    """One image's truth in memory."""


class Choices(masks.Choices, fixations.Choices, scanpaths.Choices, mattes.Choices, objects.Choices, total=False):
    """Fields of the protocol to override."""


class Extras(fixations.Extras, scanpaths.Extras, total=False):
    """What a task can add to an evaluation."""


class MeterChoices(masks.Labels, masks.Choices, mattes.Choices, total=False):
    """The choices of the tasks that a `Meter` serves."""

    truth: Annotated[Literal["masks", "mattes"], Option("The kind of truth.", default="masks")]


class Guides(mattes.Guides, total=False):
    """Further pictures that come with each truth of a `Meter`'s batch."""


def task_named(name: str) -> "Task":
    return importlib.import_module(f"{TASKS[name].__package__}.task").TASK
