"""A run in plain words: what was found, and how."""

import math
from collections.abc import Iterator, Sequence

from salmark.core.measure import Measure
from salmark.errors import counted, some
from salmark.report.grid import describe_test, number, p_value, rivals, shown_lead
from salmark.runs.run import Dataset, Run
from salmark.tasks.fixations.source import CENTER_BIAS, HUMAN

HOLM = "Holm (1979), A simple sequentially rejective multiple test procedure, Scandinavian Journal of Statistics"

_WORDS = {
    "s_measure": "S-measure",
    "weighted_f": "weighted F",
    "adaptive_f": "adaptive F",
    "shuffled_auc": "shuffled AUC",
    "info_gain": "information gain",
}
_SCALING = {"min-max": "min-max scaled", "max": "divided by its maximum", "none": "used unscaled"}
_AVERAGING = {
    "per-image": "Scores were computed per image and averaged",
    "f-of-means": "F was computed from mean precision and mean recall",
    "pooled": "Thresholded measures were computed from pixel counts summed over the images",
}


def findings(run: Run) -> Iterator[str]:
    lead = shown_lead(run)
    for dataset in _wholes(run):
        if sentences := [*_on_leader(run, dataset, lead), *_on_references(dataset, lead), *_on_area(run, dataset)]:
            yield " ".join([f"On {_described(dataset)}, {sentences[0]}", *sentences[1:]])
    if run.notes:
        yield f"See {counted(len(run.notes), 'note')} near the end on what was left out, resized or inferred."


def methods(run: Run) -> str:
    protocol, choices = run.protocol, run.protocol.choices()
    measures = [run.measure(name) for name in run.shown]
    truth = "object masks" if protocol.truth == "masks" else "eye fixations"
    sentences = [
        f"We evaluated {counted(len(rivals(run)), 'model')} against the {truth} of "
        f"{_listed([_described(dataset) for dataset in _wholes(run)])} with salmark {run.version}, "
        f"under its {protocol.name} protocol.",
        f"We report {_listed([_cited(measure) for measure in measures])}.",
        f"A map of another size was resized to its truth ({protocol.resizing}).",
    ]
    if choices.get("density") == "blurred":
        sentences.append(
            f"Densities were made by blurring the fixations with a Gaussian of σ = {choices['sigma']:g} px."
        )
    if protocol.truth == "masks":
        sentences.append(
            f"Each map was {_SCALING[protocol.scaling]}. {_AVERAGING[protocol.averaging]}, "
            f"and the F-measure has β² = {protocol.beta_squared:g}."
        )
    if run.video:
        sentences.append("Frames were pooled over clips." if run.video.pool_frames else "Each clip weighs the same.")
    sentences.append("Intervals are 95% confidence intervals.")
    if len(run.models) > 1:
        sentences.append(
            f"Models were compared by a {describe_test(run)} (Holm, 1979), within each measure and data set."
        )
    return " ".join(sentences)


def sources(run: Run) -> list[str]:
    cited = {run.measure(name).source for name in run.shown} | {HOLM if len(run.models) > 1 else ""}
    return sorted(filter(None, cited))


def _wholes(run: Run) -> list[Dataset]:
    return [dataset for dataset in run.datasets if dataset.parent is None]


def _described(dataset: Dataset) -> str:
    if dataset.clips:
        return f"{dataset.name} ({counted(len(set(dataset.clips)), 'clip')}, {counted(len(dataset.images), 'frame')})"
    return f"{dataset.name} ({counted(len(dataset.images), 'image')})"


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _named(models: Sequence[str]) -> str:
    return _listed(models) if len(models) < 6 else some(models, 4)


def _called(measure: Measure) -> str:
    return _WORDS.get(measure.name, measure.label)


def _cited(measure: Measure) -> str:
    authors, bracket, rest = measure.source.partition(" (")
    if not bracket:
        return _called(measure)
    first, comma, _ = authors.partition(",")
    return f"{_called(measure)} ({first}{' et al.' if comma else ''}, {rest.partition(')')[0]})"


def _ranked(run: Run, dataset: Dataset, measure: Measure) -> dict[str, float]:
    """The models' values from the best to the worst, without the reference rows."""
    values = {model: dataset.models[model].scores[measure.name].value for model in dataset.having(measure.name)}
    scored = [model for model in rivals(run) if not math.isnan(values.get(model, math.nan))]
    return {model: values[model] for model in sorted(scored, key=lambda model: -measure.merit(values[model]))}


def _leaders(run: Run, dataset: Dataset, measure: Measure) -> list[str]:
    merits = {model: measure.merit(value) for model, value in _ranked(run, dataset, measure).items()}
    return [model for model, merit in merits.items() if merit >= max(merits.values()) - 1e-12]


def _on_leader(run: Run, dataset: Dataset, lead: Measure) -> Iterator[str]:
    values = _ranked(run, dataset, lead)
    if not values:
        yield f"{_called(lead)} is undefined."
        return
    (best, *behind), leaders = values, _leaders(run, dataset, lead)
    if not behind:
        scores = dataset.models[best].scores
        figures = [
            f"{_called(run.measure(name))} {number(dataset.estimate(best, name).value)}"
            for name in run.shown
            if name in scores
        ]
        yield f"{best} scores {_listed(figures)}."
        return
    verb = "has" if len(leaders) == 1 else "share"
    yield f"{_named(leaders)} {verb} the best {_called(lead)}, {number(values[best])}."
    tests = {test.b if test.a == best else test.a: test for test in run.comparisons(dataset, lead) if best in test[:2]}
    close = [model for model in behind if tests[model].winner != best and model not in leaders]
    if all(tests[model].p is None for model in behind):
        yield "There are too few samples to test the differences."
    elif close:
        yield f"The lead over {_named(close)} is not significant, so it may be chance."
    elif len(leaders) == 1:
        p = p_value(tests[behind[0]].p_adjusted)
        yield (
            f"It is significantly ahead of {'every other model; next is ' if len(behind) > 1 else ''}{behind[0]}, "
            f"with {number(values[behind[0]])} (p {p if '<' in p else f'= {p}'})."
        )
    others = {
        _called(measure): _leaders(run, dataset, measure)
        for measure in map(run.measure, run.shown)
        if measure is not lead
    }
    if upsets := [f"{some(models, 2)} on {name}" for name, models in others.items() if models and best not in models]:
        yield f"The measures disagree: the best is {_listed(upsets)}."
    elif agreeing := [name for name, models in others.items() if models]:
        yield f"{best} is also best on {_listed(agreeing)}."


def _on_references(dataset: Dataset, lead: Measure) -> Iterator[str]:
    for row, words in ((CENTER_BIAS, "The center bias alone scores"), (HUMAN, "Other observers score")):
        if row in dataset.having(lead.name):
            yield f"{words} {_called(lead)} {number(dataset.estimate(row, lead.name).value)}."


def _on_area(run: Run, dataset: Dataset) -> Iterator[str]:
    verdicts = [found for found in run.segmentations(dataset) if found.model in rivals(run)]
    for verdict, amount in (("over-segments", "more"), ("under-segments", "less")):
        if models := [found.model for found in verdicts if found.verdict == verdict]:
            verb = "selects" if len(models) == 1 else "select"
            yield f"{_named(models)} {verb} significantly {amount} area than the truth."
