"""From the evidence to the table, and to how firm its winner is."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from salmark.core.dataset import Dataset
from salmark.ranking import points
from salmark.ranking.attacks import ATTACKS
from salmark.ranking.cells import Origin, Part, own_parts
from salmark.ranking.evidence import Entrant, Evidence
from salmark.ranking.resampling import Resampler, Resistance
from salmark.ranking.rules import CRITERIA

FIGURE_LABELS = {"recall": "recall", "precision": "precision", "auc": "AUC", "f": "F", "sigma": "σ"}


class Span(NamedTuple):
    """The least and the most that a number can be, given what is unknown."""

    low: float
    high: float

    @classmethod
    def of(cls, ends: np.ndarray) -> "Span":
        return cls(round(ends[0].item(), 9), round(ends[1].item(), 9))

    @property
    def exact(self) -> float | None:
        return self.low if self.low == self.high else None

    def __str__(self) -> str:
        return f"{self.low:g}" if self.low == self.high else f"{self.low:g}–{self.high:g}"


class Award(NamedTuple):
    points: Span | None
    """Before weighting. None for a rank sum without rivals."""
    sources: tuple[Origin, ...]
    reason: str


class Standing(NamedTuple):
    entrant: Entrant
    cells: dict[str, Award]
    resistances: dict[str, Resistance]
    total: Span | None
    rank: Span | None
    first_share: Span | None
    """The share of resamples in which it comes first."""
    weight_share: Span | None
    """The same share of random weights."""

    @property
    def model(self) -> str:
        return self.entrant.name


class Omission(NamedTuple):
    """Who comes first, or can, once a criterion or a rival is dropped."""

    kind: str
    dropped: str
    leaders: list[str]


class Flip(NamedTuple):
    """The least change of one weight at which a rival draws level with the winner."""

    criterion: str
    weight: float
    new_weight: float
    rival: str


class Decision:
    """The table. Its rows run from the best to the worst."""

    def __init__(self, evidence: Evidence, dataset: Dataset | None, seed: int) -> None:
        self.evidence, self.rules = evidence, evidence.rules
        entrants = evidence.entrants
        self.has_rivals = len(entrants) > 1
        self._origin: Origin = "measured" if evidence.published_in is None else "published"
        resampler = Resampler(evidence, dataset, seed)
        self._figures = {
            name: resampler.figure(self.rules.deviation if name == "sigma" else name) for name in FIGURE_LABELS
        }
        resistances = [
            {attack: found for attack in ATTACKS if (found := resampler.resistance(entrant, attack))}
            for entrant in entrants
        ]
        self._parts = [
            own_parts(*known, self.rules, self._origin)
            for known in zip(entrants, resampler.figure("boundary_f").T, resistances, strict=True)
        ]
        self._own_points = {
            name: np.stack([sum(part.bounds(resampler.rows) for part in parts[name]) for parts in self._parts], -1)
            for name in self._parts[0]
        }
        everyone = list(range(len(entrants)))
        self._weights = dict(zip(CRITERIA, self.rules.weights, strict=True))
        totals = self._totals(self._weights, everyone, slice(None))
        places = points.places(totals[:, 0])
        is_resampled = self.has_rivals and dataset is not None and len(set(dataset.clips or dataset.images)) > 1
        self.resamples = resampler.rows - 1 if is_resampled else 0
        shares = points.first_shares(totals[:, 1:]) if is_resampled else None
        cells = np.stack(list(self._points(everyone, slice(1)).values()), axis=1)[:, :, 0]
        by_weights = points.weight_shares(cells[:, np.array(self.rules.weights) > 0], seed) if self.has_rivals else None
        self.rows = [
            Standing(
                entrants[index],
                {name: self._cell(name, index) for name in CRITERIA},
                resistances[index],
                Span.of(totals[:, 0, index]) if self.has_rivals else None,
                Span.of(places[:, index]) if self.has_rivals else None,
                None if shares is None else Span.of(shares[:, index]),
                None if by_weights is None else Span.of(by_weights[:, index]),
            )
            for index in sorted(everyone, key=lambda index: -round(totals[:, 0, index].sum(), 9))
        ]
        self.leaders = [row for row in self.rows if row.rank and row.rank.low == 1]
        """The models that come first, or that the unknown cells may put first."""
        self.winner = self.leaders[0] if len(self.leaders) == 1 else None
        self.omissions = list(self._omissions(self.winner.model)) if self.winner else []
        self.flip = self._flip(cells, entrants.index(self.winner.entrant)) if self.winner else None

    def contradictions(self) -> Iterator[str]:
        for entrant, parts in zip(self.evidence.entrants, self._parts, strict=True):
            for part in (part for halves in parts.values() for part in halves if part.is_contradicted):
                yield f"{entrant.name}: the table follows the card, and not the measurement; {part.reason}."

    def _flip(self, cells: np.ndarray, winner: int) -> Flip | None:
        """Unknown cells count against the winner."""
        rivals = [entrant.name for place, entrant in enumerate(self.evidence.entrants) if place != winner]
        found = points.least_change(
            np.array(self.rules.weights), cells[0, :, winner], np.delete(cells[1], winner, axis=1)
        )
        return found and Flip(list(CRITERIA)[found[0]], self.rules.weights[found[0]], found[2], rivals[found[1]])

    def _totals(self, weights: Mapping[str, float], models: list[int], rows: slice) -> np.ndarray:
        cells = self._points(models, rows)
        return np.sum([weight * cells[name] for name, weight in weights.items()], axis=0)

    def _points(self, models: list[int], rows: slice) -> dict[str, np.ndarray]:
        """By criterion, shaped 2 × rows × models."""
        ranks = points.figure_ranks({name: values[rows, models] for name, values in self._figures.items()})
        cells = {name: values[:, rows, models] for name, values in self._own_points.items()}
        cells |= {name: np.sum([ranks[term] for term in terms], axis=0) for name, terms in points.RANK_SUMS.items()}
        return {name: cells[name] for name in CRITERIA}

    def _cell(self, criterion: str, index: int) -> Award:
        if criterion not in points.RANK_SUMS:
            parts: list[Part] = self._parts[index][criterion]
            sources = tuple(dict.fromkeys(part.source for part in parts))
            span = Span.of(self._own_points[criterion][:, 0, index])
            return Award(span, sources, "; ".join(part.reason for part in parts))
        if not self.has_rivals:
            return Award(None, ("unknown",), "ranks need rivals")
        ranks = points.figure_ranks({name: values[0] for name, values in self._figures.items()})
        terms = {name: (self._figures[name][0, index], ranks[name][:, index]) for name in points.RANK_SUMS[criterion]}
        span = Span.of(np.sum([rank for _, rank in terms.values()], axis=0))
        reason = " + ".join(
            f"{Span.of(rank)} ({FIGURE_LABELS[name]} {'unknown' if np.isnan(value) else f'{value:.3f}'})"
            for name, (value, rank) in terms.items()
        )
        return Award(span, (self._origin, "unknown") if span.exact is None else (self._origin,), reason)

    def _omissions(self, winner: str) -> Iterator[Omission]:
        names = [entrant.name for entrant in self.evidence.entrants]
        everyone = list(range(len(names)))

        def leaders(weights: Mapping[str, float], models: list[int]) -> list[str]:
            best = points.places(self._totals(weights, models, slice(1))[:, 0])[0]
            return [names[model] for model, place in zip(models, best, strict=True) if place == 1]

        counted = [criterion for criterion, weight in self._weights.items() if weight]
        for criterion in counted if len(counted) > 1 else []:
            yield Omission("criterion", criterion, leaders({**self._weights, criterion: 0}, everyone))
        for rival in everyone if len(names) > 2 else []:
            if names[rival] != winner:
                yield Omission("rival", names[rival], leaders(self._weights, everyone[:rival] + everyone[rival + 1 :]))
