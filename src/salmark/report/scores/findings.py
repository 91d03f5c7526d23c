"""A run in plain words: what was found, and how."""

from collections.abc import Iterator, Sequence

from salmark.core.dataset import Dataset
from salmark.core.measure import Measure
from salmark.errors import counted, some
from salmark.report.blocks import listed, number, p_value
from salmark.report.scores.tables import describe_test, ranks_of, shown_lead
from salmark.runs.run import Run

HOLM = "Holm (1979), A simple sequentially rejective multiple test procedure, Scandinavian Journal of Statistics"

_WORDS = {
    "s_measure": "S-measure",
    "weighted_f": "weighted F",
    "adaptive_f": "adaptive F",
    "shuffled_auc": "shuffled AUC",
    "info_gain": "information gain",
}


_ERRORS = {
    "fp_boundary": "a thin spill along the outline",
    "fp_extent": "regions that spread past the object",
    "fp_object": "objects that are not there",
    "fn_boundary": "a thin miss along the outline",
    "fn_extent": "missing parts of objects that were found",
    "fn_object": "objects that were wholly missed",
}


def kinds_of_error(run: Run) -> list[Measure]:
    """The six, if all were computed."""
    return [run.measure(name) for name in _ERRORS] if _ERRORS.keys() <= {item.name for item in run.measures} else []


def findings(run: Run) -> Iterator[str]:
    lead = shown_lead(run)
    for dataset in run.wholes:
        if sentences := [*_on_leader(run, dataset, lead), *_on_references(run, dataset, lead), *_on_area(run, dataset)]:
            yield " ".join([f"On {_described(dataset)}, {sentences[0]}", *sentences[1:]])
        if errors := list(_on_errors(run, dataset)):
            yield f"On {dataset.name}, the largest part of each model's error is: {'; '.join(errors)}."
    if run.notes:
        yield f"See {counted(len(run.notes), 'note')} near the end on what was left out, resized or inferred."


def methods(run: Run) -> str:
    protocol = run.protocol
    measures = [run.measure(name) for name in run.shown]
    sentences = [
        f"We evaluated {counted(len(run.rivals), 'model')} against the {run.task.truth} of "
        f"{listed([_described(dataset) for dataset in run.wholes])} with salmark {run.version}, "
        f"under its {protocol.name} protocol.",
        f"We report {listed([_cited(measure) for measure in measures])}.",
        *run.task.methods(protocol),
    ]
    if run.video:
        sentences.append(
            "Frames were pooled over clips." if run.video.pool_frames else f"Each {run.task.unit} weighs the same."
        )
    sentences.append("Intervals are 95% confidence intervals.")
    if len(run.models) > 1:
        sentences.append(
            f"Models were compared by a {describe_test(run)} (Holm, 1979), within each measure and data set."
        )
    if run.has_seeds:
        sentences.append(
            "A model with several training seeds is scored by their mean; one without stands for its maps alone."
        )
    elif len(run.models) > 1:
        sentences.append(
            "The test is about these maps, not about the training method: another seed may give another result."
        )
    if any(quote.scores for quote in run.quotes):
        sentences.append(
            "Numbers marked † are quoted from other papers, whose conventions may differ, and were not tested."
        )
    return " ".join(sentences)


def sources(run: Run) -> list[str]:
    cited = {run.measure(name).source for name in run.shown} | {HOLM if len(run.models) > 1 else ""}
    return sorted(filter(None, cited))


def _described(dataset: Dataset) -> str:
    if dataset.clips:
        return f"{dataset.name} ({counted(len(set(dataset.clips)), 'clip')}, {counted(len(dataset.images), 'frame')})"
    return f"{dataset.name} ({counted(len(dataset.images), 'image')})"


def _named(models: Sequence[str]) -> str:
    return listed(models) if len(models) < 6 else some(models, 4)


def _called(measure: Measure) -> str:
    return _WORDS.get(measure.name, measure.label)


def _cited(measure: Measure) -> str:
    authors, bracket, rest = measure.source.partition(" (")
    if not bracket:
        return _called(measure)
    first, comma, _ = authors.partition(",")
    return f"{_called(measure)} ({first}{' et al.' if comma else ''}, {rest.partition(')')[0]})"


def _leaders(run: Run, dataset: Dataset, measure: Measure) -> list[str]:
    return [model for model, rank in ranks_of(run, dataset, measure).items() if rank == 1]


def _on_leader(run: Run, dataset: Dataset, lead: Measure) -> Iterator[str]:
    values = {model: dataset.models[model].scores[lead.name].value for model in ranks_of(run, dataset, lead)}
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
        yield f"{best} scores {listed(figures)}."
        return
    verb = "has" if len(leaders) == 1 else "share"
    yield f"{_named(leaders)} {verb} the best {_called(lead)}, {number(values[best])}."
    tests = {test.b if test.a == best else test.a: test for test in run.comparisons(dataset, lead) if best in test[:2]}
    close = [model for model in behind if tests[model].winner != best and model not in leaders]
    if all(tests[model].p is None for model in behind):
        yield "There are too few samples to test the differences."
    elif close:
        yield f"The lead over {_named(close)} is not significant, so it may be chance."
        if detectable := tests[close[0]].detectable:
            yield f"Against {close[0]}, these data would show a true gap of {detectable:.2g} four times in five."
    elif len(leaders) == 1:
        p = p_value(tests[behind[0]].p_adjusted)
        yield (
            f"There it is significantly ahead of {'every other model; next is ' if len(behind) > 1 else ''}"
            f"{behind[0]}, with {number(values[behind[0]])} (p {p if '<' in p else f'= {p}'})."
        )
    others = {
        _called(measure): _leaders(run, dataset, measure)
        for measure in map(run.measure, run.shown)
        if measure is not lead and measure.name not in _ERRORS
    }
    if upsets := [f"{some(models, 2)} on {name}" for name, models in others.items() if models and best not in models]:
        yield f"The measures disagree: the best is {listed(upsets)}."
    agreeing = {
        measure: _rivals_in_reach(run, dataset, measure, best)
        for measure in map(run.measure, run.shown)
        if best in others.get(_called(measure), ())
    }
    if firm := [_called(measure) for measure, rivals in agreeing.items() if not rivals]:
        yield f"{best} is also significantly ahead on {listed(firm)}."
    for rivals in dict.fromkeys(map(tuple, filter(None, agreeing.values()))):
        weak = [_called(measure) for measure, others in agreeing.items() if tuple(others) == rivals]
        yield f"Its lead over {_named(list(rivals))} may be chance on {listed(weak)}."
    ranks = ranks_of(run, dataset, lead, with_quoted=True)
    if ahead := [model for model in run.quoted(dataset, lead.name) if ranks[model] <= ranks[best]]:
        yield f"The quoted {_called(lead)} of {_named(ahead)} is as good or better, but cannot be tested."


def _rivals_in_reach(run: Run, dataset: Dataset, measure: Measure, best: str) -> list[str]:
    tests = [test for test in run.comparisons(dataset, measure) if best in test[:2] and test.winner != best]
    return [other for test in tests if (other := test.b if test.a == best else test.a) in run.rivals]


def _on_errors(run: Run, dataset: Dataset) -> Iterator[str]:
    for model in run.rivals if kinds_of_error(run) else ():
        shares = {name: dataset.models[model].scores[name].value for name in _ERRORS if model in dataset.having(name)}
        if len(shares) == len(_ERRORS) and (total := sum(shares.values())) > 0:
            largest = max(shares, key=shares.__getitem__)
            yield f"for {model}, {_ERRORS[largest]} ({shares[largest] / total:.0%})"


def _on_references(run: Run, dataset: Dataset, lead: Measure) -> Iterator[str]:
    for row, words in run.task.references.items():
        if row in dataset.having(lead.name):
            yield f"{words} {_called(lead)} {number(dataset.estimate(row, lead.name).value)}."


def _on_area(run: Run, dataset: Dataset) -> Iterator[str]:
    verdicts = [found for found in run.segmentations(dataset) if found.model in run.rivals]
    for verdict, amount in (("over-segments", "more"), ("under-segments", "less")):
        if models := [found.model for found in verdicts if found.verdict == verdict]:
            verb = "selects" if len(models) == 1 else "select"
            yield f"{_named(models)} {verb} significantly {amount} area than the truth."
