"""The five criteria that a model meets or fails on its own, each with the reason for its points."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np

from salmark.ranking.attacks import ATTACKS, FAMILIES
from salmark.ranking.evidence import Entrant
from salmark.ranking.points import bounds, reaches
from salmark.ranking.resampling import Resampled, Resistance
from salmark.ranking.rules import Rules

Origin = Literal["card", "measured", "published", "declared", "unknown"]

_BASES = {"computational": 0, "hybrid": 1, "biological": 2}
_SHAPES = {"none": 0, "rough": 1, "good": 2}


class Part(NamedTuple):
    """A criterion, or one of its two halves."""

    points: float | np.ndarray
    """NaN if unknown. An array has the points in each row of the resampling."""
    most: int
    source: Origin
    reason: str
    is_contradicted: bool = False
    """Whether the card declares other points than the measurement gives."""

    def bounds(self, rows: int) -> np.ndarray:
        return bounds(np.broadcast_to(self.points, rows), self.most)


def own_parts(
    entrant: Entrant,
    boundary_f: np.ndarray,
    resistances: Mapping[str, Resistance],
    rules: Rules,
    origin: Origin,
) -> dict[str, list[Part]]:
    """`origin` says whether the figures are measured or published."""
    card = entrant.card
    resistance = {"geometry": card.resists_geometry, "noise": card.resists_noise}
    shape = None if card.shape is None else _SHAPES[card.shape]
    return {
        "biology": [
            _unknown("basis", 2) if card.basis is None else Part(_BASES[card.basis], 2, "card", card.basis),
        ],
        "autonomy": [_needlessness("training", card.training), _needlessness("tuning", card.tuning)],
        "shape": [_declared(shape, f"shape {card.shape}", _shape(boundary_f, rules, origin))],
        "robustness": [
            _declared(
                resistance[family],
                f"{'resists' if resistance[family] else 'does not resist'} {words}",
                _resistance(family, resistances, rules),
            )
            for family, words in FAMILIES.items()
        ],
        "speed": [
            _declared(card.real_time, _negated("real time", card.real_time), _real_time(entrant, rules, origin)),
            _resolution(entrant),
        ],
    }


def _unknown(what: str, most: int = 1) -> Part:
    return Part(np.nan, most, "unknown", f"{what} unknown")


def _negated(words: str, is_so: bool | None) -> str:
    return words if is_so else f"not {words}"


def _declared(points: int | None, words: str, found: Part) -> Part:
    """A declaration stands, as in the paper, but the measurement is shown beside it."""
    if points is None:
        return found
    if found.source == "unknown":
        return Part(float(points), found.most, "declared", f"declared: {words}")
    is_contradicted = bool(np.ravel(found.points)[0] != points)
    reason = f"declared: {words} ({found.source}: {found.reason})"
    return Part(float(points), found.most, "declared", reason, is_contradicted)


def _needlessness(need: str, is_needed: bool | None) -> Part:
    if is_needed is None:
        return _unknown(need)
    return Part(float(not is_needed), 1, "card", f"needs {need}" if is_needed else f"no {need}")


def _shape(boundary_f: np.ndarray, rules: Rules, origin: Origin) -> Part:
    if np.isnan(boundary_f[0]):
        return _unknown("shape", 2)
    points = reaches(boundary_f, rules.rough_shape) + reaches(boundary_f, rules.good_shape)
    limit = (f"below {rules.rough_shape:g}", f"at least {rules.rough_shape:g}", f"at least {rules.good_shape:g}")
    return Part(points, 2, origin, f"boundary F {boundary_f[0]:.3f} is {limit[int(points[0])]}")


def _resistance(family: str, resistances: Mapping[str, Resistance], rules: Rules) -> Part:
    attacks = [key for key, attack in ATTACKS.items() if attack.family == family]
    scored = {key: resistances[key] for key in attacks if key in resistances}
    retentions = {key: found.retention for key, found in scored.items() if found.retention}
    consistencies = {key: found.consistency for key, found in scored.items() if found.consistency}
    tests = [_worst(retentions, rules.retention, "{:.1%} of F is kept", "{:.0%}")] if retentions else []
    if consistencies and rules.consistency is not None:
        tests.append(_worst(consistencies, rules.consistency, "the consistency is {:.3f}", "{:g}"))
    if tests:
        points = np.min([passes for passes, _ in tests], axis=0)
        # One failure settles it, even if another attack left no object to score.
        if len(retentions) == len(attacks) or not points[0]:
            if any(found.clean == 0 for found in scored.values()):
                return Part(points, 1, "measured", f"no F to keep under {FAMILIES[family]}")
            return Part(points, 1, "measured", f"worst {FAMILIES[family]}: {', and '.join(why for _, why in tests)}")
    return _unknown(f"resistance to {FAMILIES[family]}")


def _worst(by_attack: Mapping[str, Resampled], cut_off: float, finding: str, limit: str) -> tuple[np.ndarray, str]:
    """Whether every attack reaches the cut-off, in each row, and the worst of them in words."""
    key, worst = min(by_attack.items(), key=lambda item: item[1].value)
    passes = reaches(np.min([found.rows for found in by_attack.values()], axis=0), cut_off)
    reason = f"{finding.format(worst.value)} {ATTACKS[key].description}"
    if worst.ci_low is not None and worst.ci_high is not None and worst.ci_low < cut_off < worst.ci_high:
        return passes, f"{reason} (its interval spans {limit.format(cut_off)})"
    return passes, reason if passes[0] else f"{reason} (below {limit.format(cut_off)})"


def _real_time(entrant: Entrant, rules: Rules, origin: Origin) -> Part:
    if entrant.timing is None:
        return _unknown("time")
    is_quick = entrant.timing.milliseconds <= rules.real_time_ms
    reason = f"{entrant.timing.milliseconds:.1f} ms is {'within' if is_quick else 'over'} {rules.real_time_ms:g}"
    return Part(float(is_quick), 1, origin, reason)


def _resolution(entrant: Entrant) -> Part:
    """A small map proves the card wrong. A large one does not, as the model may have enlarged it."""
    stated = entrant.card.full_resolution
    seen = entrant.timing.is_full_resolution if entrant.timing else None
    if seen is False:
        return Part(0.0, 1, "measured", "its maps are not of the photo's size")
    if seen and stated is not False:
        return Part(1.0, 1, "measured", "its maps are of the photo's size")
    return _declared(stated, _negated("full resolution", stated), _unknown("resolution"))
