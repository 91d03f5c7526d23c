"""What is known of each model, before any points are given. It is stored with a saved run."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace

import msgspec

from salmark.models import Card
from salmark.ranking.rules import Rules
from salmark.runs.run import Run

FILE = "evidence.json"

FIGURES = {
    "recall": "adaptive_recall",
    "precision": "adaptive_precision",
    "auc": "auc",
    "f": "adaptive_f",
    "rmse": "rmse",
    "boundary_f": "boundary_f",
    "first_hit": "first_hit",
}
"""By the table's name for a figure, its measure. One more figure, "spread", is the standard deviation of F."""


@dataclass(frozen=True)
class Timing:
    milliseconds: float
    """The median over the photos."""
    photos: int | None = None
    """None for a published time."""
    is_full_resolution: bool | None = None
    """Whether every map came out at its photo's size."""


@dataclass
class Entrant:
    name: str
    card: Card
    figures: dict[str, float] = field(default_factory=dict)
    """An unknown figure is absent."""
    timing: Timing | None = None
    attacked: dict[str, list[tuple[float, float] | None]] = field(default_factory=dict)
    """By attack, the clean and the attacked F of each sampled image. None where no object is left."""
    consistencies: dict[str, list[float]] = field(default_factory=dict)
    """By attack, each sampled image's correlation of the attacked map with the equally moved clean one."""


@dataclass
class Evidence:
    rules: Rules
    entrants: list[Entrant]
    sample: list[str] = field(default_factory=list)
    """The attacked images."""
    published_in: str | None = None
    """The name of the table that gave the figures, if salmark did not measure them."""

    def as_bytes(self) -> bytes:
        return json.dumps(asdict(self), allow_nan=False, default=lambda number: number.item()).encode()

    @classmethod
    def from_bytes(cls, content: bytes, run: Run) -> "Evidence":
        """Raises ValueError unless it is that run's."""
        evidence = msgspec.convert(json.loads(content, parse_constant=int), cls)
        entrants = evidence.entrants
        if evidence.sample and not any(entrant.consistencies for entrant in entrants):
            evidence.rules = replace(evidence.rules, consistency=None)
        lengths = {len(scores) for item in entrants for scores in item.attacked.values()}
        lengths |= {len(scores) for item in entrants for scores in item.consistencies.values()}
        is_scored = all(set(item.having(name)) == set(run.models) for item in run.datasets for name in FIGURES.values())
        if not (
            is_scored and lengths <= {len(evidence.sample)} and {item.name for item in entrants} == set(run.models)
        ):
            raise ValueError(f"{FILE} does not fit the scores")
        return evidence


def join(trials: Sequence[Evidence], run: Run) -> Evidence | None:
    """The evidence on a merged run's models, if all of them went through the same trial. The run's notes say so."""
    entrants: dict[str, Entrant] = {}
    for trial in trials:
        entrants |= {entrant.name: entrant for entrant in trial.entrants if entrant.name not in entrants}
    samples = {tuple(trial.sample) for trial in trials if trial.sample}
    is_same_trial = len(samples) <= 1 and all(trial.rules == trials[0].rules for trial in trials)
    if not is_same_trial or len(run.datasets) > 1 or set(entrants) != set(run.models):
        run.notes.append(
            "There is no decision table: that needs every run to be a scorecard of one data set, with the same options."
        )
        return None
    if len(trials) > 1:
        run.notes.append("The models were timed in separate runs, perhaps on different machines.")
    return replace(trials[0], entrants=list(entrants.values()), sample=list(next(iter(samples), ())))
