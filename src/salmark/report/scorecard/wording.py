"""The table in plain sentences: who wins, why and how firmly."""

from collections.abc import Iterable

from salmark.errors import counted
from salmark.ranking.attacks import ATTACKS
from salmark.ranking.decision import Decision, Span, Standing
from salmark.ranking.points import WEIGHT_DRAWS
from salmark.ranking.rules import CRITERIA, DEVIATIONS, GROUNDS
from salmark.report.blocks import as_percent, listed

ALONE = "Ranks need rivals: criteria 3 and 4, and so the total, compare models. Add one, such as center."


def verdict(decision: Decision) -> list[str]:
    if not decision.has_rivals:
        return [f"{decision.rows[0].model} has been measured, but not ranked. {ALONE}"]
    if decision.winner:
        return [_lead(decision, decision.winner), *_firmness(decision, decision.winner)]
    leaders = decision.leaders
    if not _is_open(leaders):
        shares = [f"{row.model} in {percent(row.first_share)}" for row in leaders if row.first_share]
        resampled = [f"Of the resamples of the images, the first is {listed(shares)}."] if shares else []
        return [f"{listed(row.model for row in leaders)} tie with {leaders[0].total} points.", *resampled]
    weighty = [name for name, weight in zip(CRITERIA, decision.rules.weights, strict=True) if weight]
    open_cells = [name for name in weighty if any("unknown" in row.cells[name].sources for row in leaders)]
    return [
        f"No winner is certain: {listed((f'{row.model} ({row.total} points)' for row in leaders), 'or')} "
        f"may come first, depending on what is unknown of {listed(open_cells)}.",
        "Declare those cells in a card, or supply what measures them, to settle it.",
    ]


def legend(decision: Decision) -> str:
    rules = decision.rules
    cells = [cell for row in decision.rows for cell in row.cells.values()]
    criteria = ", ".join(f"({number}) {words}" for number, words in enumerate(CRITERIA.values(), 1))
    parts = [
        f"A model earns points as it {criteria}.",
        "Criterion 3 sums the ranks of recall, precision, AUC and σ, and 4 those of F and σ.",
        f"σ is {DEVIATIONS[rules.deviation]}.",
    ]
    if rules.is_weighted:
        parts.append(f"The total weights them by {', '.join(f'{weight:g}' for weight in rules.weights)}.")
    if any("declared" in cell.sources for cell in cells):
        parts.append("A cell marked d is declared by a card, wholly or in part, and not measured.")
    if decision.has_rivals and any("unknown" in cell.sources for cell in cells):
        parts.append("A cell marked ? is not known: it, the total and the rank show the least and the most possible.")
    if decision.resamples:
        parts.append(f"First is the share of {decision.resamples:,} resamples of the images that the model wins.")
    return " ".join(parts)


def weights_legend(decision: Decision) -> str:
    text = (
        f"The share of {WEIGHT_DRAWS:,} random sets of weights under which each model comes first (SMAA). For this, "
        "each criterion that has a weight is scaled from 0 for the worst model to 1 for the best."
    )
    if decision.winner and (flip := decision.flip):
        return (
            f"{text} In the decision table, the least change of one weight that ends the lead of "
            f"{decision.winner.model} is that of {flip.criterion} from {flip.weight:g} to {flip.new_weight:.3g}, "
            f"where {flip.rival} reaches the same total."
        )
    return text + " No change of one weight alone would change the decision table's winner." * bool(decision.winner)


def consistency_legend(decision: Decision) -> str:
    return (
        "The mean correlation, times 100, of the attacked image's map with the equally transformed clean map, with its "
        f"95% interval. ! marks less than {100 * (decision.rules.consistency or 0):g}. A model resists a family of "
        "attacks only if neither table has a ! in it."
    )


def retention_legend(decision: Decision) -> str:
    is_alone = decision.rules.consistency is None
    return "This run judged attacks by retention alone, which a model can pass while its map changes. " * is_alone + (
        f"The percentage of the clean mean F that each attack leaves, with its 95% interval, on a seeded sample of "
        f"{counted(len(decision.evidence.sample), 'image')}. ! marks less than {100 * decision.rules.retention:g}%. "
        "Clean F is of the whole image; an attack that crops is held against the clean F of the same region."
    )


def methods(decision: Decision) -> list[str]:
    rules, evidence = decision.rules, decision.evidence
    sentences = [f"Models were ranked in the decision table of Zhang (2016), with σ as {DEVIATIONS[rules.deviation]}."]
    if evidence.published_in:
        return [*sentences, f"The scores were taken from {evidence.published_in}, and not measured."]
    sentences.append(
        f"Shape was good at a boundary F of {rules.good_shape:g} and rough at {rules.rough_shape:g}, "
        f"with a tolerance of {100 * rules.boundary_tolerance:g}% of the diagonal."
    )
    if evidence.sample:
        agreed = (
            "" if rules.consistency is None else f" and a mean correlation of {rules.consistency:g} with the clean map"
        )
        sentences.append(
            f"A family of attacks was resisted if each kept {100 * rules.retention:g}% of the mean adaptive F{agreed}, "
            f"on {counted(len(evidence.sample), 'image')}: {listed(item.description for item in ATTACKS.values())}."
        )
    if any(entrant.timing for entrant in evidence.entrants):
        sentences.append(f"Real time was a median of at most {rules.real_time_ms:g} ms an image.")
    return sentences


def percent(share: Span) -> str:
    low, high = map(as_percent, share)
    return low if low == high else f"{low[:-1]}–{high}"


def _lead(decision: Decision, winner: Standing) -> str:
    rival = max((row for row in decision.rows if row is not winner), key=lambda row: row.total.high if row.total else 0)
    gains = {}
    for name, weight in zip(CRITERIA, decision.rules.weights, strict=True):
        own, other = winner.cells[name].points, rival.cells[name].points
        if own and other and (gain := weight * (own.low - other.high)) > 0:
            gains[name] = gain
    reasons = [
        f"on {GROUNDS[name]}{', as declared' * ('declared' in winner.cells[name].sources)} (+{gains[name]:g})"
        for name in sorted(gains, key=lambda name: -gains[name])[:2]
    ]
    anyway = ", whatever the unknown cells hold" if _is_open(decision.rows) else ""
    return (
        f"{winner.model} wins with {winner.total} points{anyway}, "
        f"ahead of {rival.model} with {rival.total}, chiefly {listed(reasons)}."
    )


def _firmness(decision: Decision, winner: Standing) -> list[str]:
    share = winner.first_share and f"comes first in {percent(winner.first_share)} of the resamples of the images"
    upsets = [omission for omission in decision.omissions if omission.leaders != [winner.model]]
    if upsets:
        cases = [f"the {kind} {dropped} ({_outcome(decision, leaders)})" for kind, dropped, leaders in upsets[:3]]
        more = [f"in {counted(len(upsets) - 3, 'more case')}"] if len(upsets) > 3 else []
        loss = f"loses its lead without {listed([*cases, *more], 'or')}"
        return [f"It {share}, but {loss}." if share else f"It {loss}."]
    kinds = dict.fromkeys(omission.kind for omission in decision.omissions)
    clauses = [share, kinds and f"stays first when any one {listed(kinds, 'or')} is dropped"]
    return [f"It {', and '.join(str(clause) for clause in clauses if clause)}."] if any(clauses) else []


def _outcome(decision: Decision, leaders: list[str]) -> str:
    if len(leaders) == 1:
        return f"{leaders[0]} wins"
    return f"{listed(leaders, 'or')} may win" if _is_open(decision.rows) else f"{listed(leaders)} tie"


def _is_open(rows: Iterable[Standing]) -> bool:
    return any(row.total and row.total.exact is None for row in rows)
