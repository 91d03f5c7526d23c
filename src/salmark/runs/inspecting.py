"""How each source is paired and read, without scores."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from salmark.core.options import TRUTH, Options
from salmark.core.plan import Plan
from salmark.core.settings import Settings
from salmark.errors import FileError, SalmarkError, some
from salmark.io.images import image_shape
from salmark.io.layout import ByDataset
from salmark.io.readings import Reading
from salmark.parallel.workers import Compute
from salmark.runs.planning import plan_run
from salmark.runs.tallying import tally_plans


class Summary(NamedTuple):
    dataset: str
    source: str
    images: int
    sizes: str
    kind: str | None
    text: str | None


@dataclass
class Look:
    settings: Settings
    plans: list[Plan]
    notes: list[str]
    summaries: list[Summary] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """What would stop an evaluation."""


def look_at(models: Mapping[str, ByDataset], options: Options, compute: Compute) -> Look:
    notes: list[str] = []
    try:
        look = Look(*plan_run(models, options, notes), notes)
    except SalmarkError as error:
        # What is left to show, if the cause lies in the pairing.
        look = Look(
            *plan_run(models, {**options, "missing": "common", "as_given": True, "list": None}, notes := []), notes
        )
        look.problems.append(str(error))
    for plan in look.plans:
        found: list[str] = []
        look.problems += _problems(plan, look, compute, found)
        # Missing files are among the problems already, and nothing is scored.
        found += [
            note
            for note in (*plan.truth.notes, *plan.notes)
            if not note.startswith("Scored the") and not any(note in problem for problem in look.problems)
        ]
        look.notes += [f"{plan.name}: {note}" if len(look.plans) > 1 else note for note in found]
        paths = list(filter(None, map(plan.truth.path_of, plan.images)))
        look.summaries.append(_summary(plan.name, TRUTH, len(plan.truth.images), paths, plan.truth.reading))
        for name, source in [*plan.maps.items(), *([("photos", plan.photos)] if plan.photos else [])]:
            reading = Reading("photos", "RGB, upright") if source is plan.photos else source.reading
            look.summaries.append(_summary(plan.name, name, len(source.files), list(source.files.values()), reading))
    look.notes, look.problems = list(dict.fromkeys(look.notes)), list(dict.fromkeys(look.problems))
    return look


def _problems(plan: Plan, look: Look, compute: Compute, notes: list[str]) -> list[str]:
    """Read all the sources together or, if one is at fault, the truth and then each model apart."""

    def read(*models: str) -> list[str]:
        part = replace(plan, maps={model: plan.maps[model] for model in models})
        try:
            (accumulator,) = tally_plans([part], replace(look.settings, measures=[]), compute, "Reading")
        except SalmarkError as error:
            return [str(error)]
        notes.extend(accumulator.size_notes(plan.images))
        return []

    together = read(*plan.maps)
    if not together or not plan.maps or (plan.truth.reading is None and read()):
        return together
    unread = [model for model, source in plan.maps.items() if source.reading is None]
    return [problem for model in unread for problem in read(model)] or together


def _summary(dataset: str, source: str, count: int, paths: list[str], reading: Reading | None) -> Summary:
    shapes: Counter[str] = Counter()
    for path in set(paths):
        with suppress(FileError):
            shapes["{1}×{0}".format(*image_shape(path))] += 1
    sizes = some(
        (
            f"{size} ({number:,})" if len(shapes) > 1 else size
            for size, number in sorted(shapes.items(), key=lambda item: (-item[1], item[0]))
        ),
        2,
    )
    return Summary(dataset, source, count, sizes, *(reading[:2] if reading else (None, None)))
