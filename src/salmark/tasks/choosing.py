"""From a caller's options to the task, its protocol and its measures."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from salmark.core.measure import Measure
from salmark.core.options import MAP_KINDS, Options, by_owner, comma_parts, flag_of, given, options_in
from salmark.core.protocol import Protocol
from salmark.core.task import Task
from salmark.errors import SalmarkError, some, unknown_choice
from salmark.io.readings import Reader
from salmark.io.tables import column_key
from salmark.regions import catalogue as regions
from salmark.regions.registry import MEASURES
from salmark.tasks import TASKS, task_named

_MODES = {**{mode: mode for mode in regions.MODES}, "avg": "mean", "adp": "adaptive"}
_FAMILIES = {
    "f": ("f", "fm", "fmeasure"),
    "e": ("e", "em", "emeasure"),
    "dice": ("dice", "dic"),
    "iou": ("iou",),
    "recall": ("sensitivity", "sen"),
    "specificity": ("spe",),
}
# As papers head their columns, without case and punctuation.
_OTHER_NAMES = {
    **{
        written + spelling: f"{mode}_{family}"
        for written, mode in _MODES.items()
        for family, spellings in _FAMILIES.items()
        for spelling in spellings
    },
    **dict.fromkeys(("s", "sm", "sα", "salpha", "smeasure", "structuremeasure"), "s_measure"),
    **dict.fromkeys(("wf", "wfm", "fw", "fβw", "fβω", "fwβ", "weightedfmeasure"), "weighted_f"),
    **dict.fromkeys(("biou", "maxbiou"), "boundary_iou"),
    **dict.fromkeys(("kld", "kldiv"), "kl"),
    "meanbiou": "mean_boundary_iou",
    "niou": "binary_iou",
    "sauc": "shuffled_auc",
    "ig": "info_gain",
    "ll": "log_likelihood",
    # Papers mean several things by these, so each leads to the list of them.
    "miou": "iou",
    "mdice": "dice",
    "sensitivity": "recall",
}


def choose_task(options: Options, group: str = "Files") -> Task:
    """The option that gives the truth chooses the task. `group` is "Files" or "Arrays"."""
    chosen = [name for name, module in TASKS.items() if given(options, module.ROLES[group])]
    if len(chosen) != 1:
        ways = "; ".join(" and/or ".join(map(flag_of, module.ROLES[group])) for module in TASKS.values())
        raise SalmarkError(f"Give one kind of truth: {ways}.")
    refuse_other_options(chosen[0], options, group)
    return task_named(chosen[0])


def refuse_other_options(task: str, options: Options, group: str = "Files") -> None:
    owners = _owners_of_other_options(task)
    for name in given(options, owners):
        raise SalmarkError(f"{flag_of(name)} is for {flag_of(TASKS[owners[name]].ROLES[group][0])}. Leave it out.")


def choose_protocol(task: Task, options: Options) -> Protocol:
    """The named or given protocol, with the caller's choices."""
    protocol, protocols = options["protocol"], task.protocols
    if not isinstance(protocol, type(protocols["standard"])):
        if protocol not in protocols:
            raise unknown_choice(f"protocol for {task.name}", protocol, protocols)
        protocol = protocols[protocol]
    return protocol.overridden(**given(options, options_in(protocol.options)))


def map_reader(task: Task, options: Options, model: str = "") -> Reader:
    """Maps in memory belong to no named model."""
    kinds = by_owner(options["map_kind"], "map_kind", None if model else [""], MAP_KINDS)
    return task.map_reader(next(reversed(kinds.get(model) or kinds.get("", [])), None), model)


def choose_measures(task: Task, names: str | Iterable[str] | None) -> list[Measure]:
    """The measures for names and named sets, given as a list or joined by commas."""
    wanted = ["default"] if names is None else typed_names(names)
    if not wanted:
        raise SalmarkError("No measure is named. Name some, or leave the option out for the default set.")
    members = dict.fromkeys(member for name in wanted for member in task.sets.get(name, (name,)))
    return [_find(task, name) for name in members]


def numbers_by_measure(typed: str | Mapping[str, Any], option: str) -> dict[str, str]:
    """From a mapping, or from text such as mae=0.002,max_f=0.005. The numbers keep their digits."""
    pairs = [part.partition("=")[::2] for part in comma_parts(typed)] if isinstance(typed, str) else typed.items()
    found = {name: str(number).strip() for written, number in pairs for name in typed_names([written])}
    if not found or len(found) < len(pairs) or not all(found.values()):
        raise SalmarkError(f"{option} is {typed!r}. Give each measure once, with its number, as in mae=0.01.")
    return found


def typed_names(names: str | Iterable[str]) -> list[str]:
    """Names as the catalogues spell them, from a list or from one text with commas."""
    parts = re.split(r"[,，\s]+", names) if isinstance(names, str) else names
    return [catalogued(name) for name in parts if name.strip()]


def catalogued(name: str) -> str:
    """One name as the catalogues spell it."""
    name = name.strip().lower().replace("-", "_")
    return name if name in MEASURES else _OTHER_NAMES.get(column_key(name), name)


@cache
def _owners_of_other_options(task: str) -> dict[str, str]:
    return {name: other for other in reversed(TASKS) for name in sorted(_option_names(other) - _option_names(task))}


def _option_names(task: str) -> frozenset[str]:
    groups = (getattr(TASKS[task], group, None) for group in ("Files", "Arrays", "Choices", "Extras"))
    return frozenset(name for group in groups if group for name in options_in(group))


def _find(task: Task, name: str) -> Measure:
    if name in task.measures:
        return task.measures[name]
    if name in MEASURES and (measure := task.on_region(MEASURES[name])):
        return measure
    if modes := [f"{mode}_{name}" for mode in (*regions.MODES, "pooled") if f"{mode}_{name}" in MEASURES]:
        raise SalmarkError(f"The measure {name!r} needs a threshold. Choose from: {', '.join(modes)}.")
    for other in map(task_named, TASKS):
        if name in other.measures or name in other.sets:
            raise SalmarkError(
                f"The measure {name!r} needs {other.name} as the truth. Pass {flag_of(other.name)}, "
                f"or choose a measure for {task.name}: {some(task.sets['default'], 8)}."
            )
    of_region = {key: item for key, item in MEASURES.items() if task.on_region(item)}
    raise unknown_choice("measure", name, list({**task.sets, **task.measures, **of_region}))
