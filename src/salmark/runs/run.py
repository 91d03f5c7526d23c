"""What an evaluation found: its data sets' scores, and the tests that follow from them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from salmark.core.dataset import Dataset, Video
from salmark.core.measure import Measure
from salmark.core.protocol import Protocol
from salmark.core.settings import Settings
from salmark.core.task import Task
from salmark.errors import SalmarkError
from salmark.statistics.paired import Comparison, Difference, Testing, against_zero, compare_models
from salmark.version import __version__

LEAST_AREA_BIAS = 0.05
"""As a share of the truth's area. Enough images make any bias significant, however small."""

_UNSAFE_LATEX = (
    r"[%&#\x00-\x1f]|\^\^|\\(?!(cite|text|math|emph|ref|d?dag|star|ast|tiny|small|scriptsize|footnotesize|quad|times|pm|"
    r"etal|(rm|bf|it|sc)\b|alpha|beta|gamma|lambda|sigma|prime|circ|underline))"
)
# So many columns fit a terminal.
_HEADLINE_COUNT = 5


class Segmentation(NamedTuple):
    """The test of the map's area against the truth's."""

    model: str
    test: Difference
    verdict: str
    """One of "over-segments", "under-segments", "neither" and "untested"."""


@dataclass(frozen=True)
class Layout:
    """How tables show a run. Nothing that is stored is lost by it."""

    models: list[str] | None = None
    datasets: list[str] | None = None
    """Which, and in what order. None stands for all."""
    decimals: int = 3
    no_letters: bool = False
    latex_labels: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not 0 <= self.decimals <= 10:
            raise SalmarkError(f"--decimals is {self.decimals}, but must be from 0 to 10.")
        # A label is saved with its run, which may go to other people. So it may only show text.
        for label in self.latex_labels.values():
            bare = re.sub(r"\\[{}%&#_$, ;!]", "", label)
            is_whole = bare.count("{") == bare.count("}") and not bare.count("$") % 2
            if not label or not is_whole or re.search(_UNSAFE_LATEX, bare):
                raise SalmarkError(
                    f"The LaTeX label {label!r} is not accepted. Write MODEL=LABEL, with matching braces, and with "
                    r"commands that only show text, such as \cite, \textbf and \dagger."
                )


@dataclass(frozen=True)
class Quote:
    """What another paper says of one model on one data set, or on all if that name is empty."""

    model: str
    dataset: str
    scores: dict[str, float]
    others: dict[str, str]
    """Further columns, such as parameters."""


@dataclass(repr=False, eq=False)
class Run:
    task: Task
    protocol: Protocol
    measures: list[Measure]
    models: list[str]
    datasets: list[Dataset]
    shown: list[str]
    """The names of the measures that a table shows."""
    testing: Testing = field(default_factory=Testing)
    video: Video | None = None
    notes: list[str] = field(default_factory=list)
    """What was left out, resized or inferred, in whole sentences."""
    version: str = __version__
    choices: list[str] | None = None
    """The protocol's fields that can affect its scores. None stands for all."""
    layout: Layout = field(default_factory=Layout)
    quotes: list[Quote] = field(default_factory=list)
    _comparisons: dict[tuple[str, str], list[Comparison]] = field(default_factory=dict, init=False)

    @classmethod
    def of(
        cls,
        settings: Settings,
        measures: Iterable[Measure],
        models: list[str],
        datasets: list[Dataset],
        notes: list[str],
        more_choices: Iterable[str] = (),
    ) -> "Run":
        task, protocol = settings.task, settings.protocol
        scored = dict.fromkeys(name for item in datasets for found in item.models.values() for name in found.scores)
        known = {measure.name: measure for measure in measures}
        shown = [measure.name for measure in settings.measures]
        if settings.is_default_set:
            shown = [name for name in task.headline if name in scored][:_HEADLINE_COUNT]
        choices = {*protocol.always, *more_choices, *(choice for name in scored for choice in known[name].choices)}
        choices.update(protocol.of_share if protocol.skips_empty else ())
        run = cls(task, protocol, [known[name] for name in scored], models, datasets, shown, settings.testing)
        run.video = settings.video if any(dataset.clips for dataset in datasets) else None
        run.notes, run.choices = list(dict.fromkeys(notes)), sorted(choices)
        return run

    def as_laid_out(self) -> "Run":
        """With the chosen models and data sets alone, in their order. Only they are tested against each other."""
        if self.layout.models is None and self.layout.datasets is None:
            return self
        rows, names = self.layout.models or self.rows, self.layout.datasets or [item.name for item in self.datasets]
        by_name = {item.name: item for item in self.datasets}
        # A group is shown with its data set.
        names = list(dict.fromkeys(shown for name in names for shown in (by_name[name].parent or name, name)))
        datasets = [
            replace(item, models={model: item.models[model] for model in rows if model in item.models})
            for item in map(by_name.__getitem__, names)
        ]
        quotes = [quote for quote in self.quotes if quote.model in rows and quote.dataset in ("", *names)]
        return replace(self, models=[model for model in rows if model in self.models], datasets=datasets, quotes=quotes)

    @property
    def rows(self) -> list[str]:
        """Of its tables: the models that exist only as quoted numbers, and then the others."""
        quoted = [quote.model for quote in self.quotes if quote.scores and quote.model not in self.models]
        return sorted(
            dict.fromkeys([*quoted, *self.models]), key=[*(self.layout.models or ()), *quoted, *self.models].index
        )

    @property
    def has_seeds(self) -> bool:
        return any(dataset.seed_count(model) > 1 for dataset in self.wholes for model in dataset.models)

    def quoted(self, dataset: Dataset, measure: str) -> dict[str, float]:
        """By model, the numbers from other papers where nothing was measured."""
        quotes = [quote for quote in self.quotes if quote.dataset == dataset.name and measure in quote.scores]
        return {quote.model: quote.scores[measure] for quote in quotes if quote.model not in dataset.having(measure)}

    @property
    def rivals(self) -> list[str]:
        """The models, without the rows that come from the truth."""
        return [model for model in self.models if model not in self.task.references]

    @property
    def wholes(self) -> list[Dataset]:
        """The data sets, without a breakdown's groups."""
        return [dataset for dataset in self.datasets if dataset.parent is None]

    @property
    def signature(self) -> str:
        """Every choice behind the scores, to quote beside them."""
        parts = [f"salmark:{self.version}", f"truth:{self.task.name}", self.protocol.signature(self.choices)]
        if self.video:
            frames = "pooled" if self.video.pool_frames else f"per-{self.task.unit}"
            parts.append(f"frames:{frames}|trim-frames:{self.video.trim_frames}")
        testing = self.testing
        return "|".join([*parts, f"test:{testing.test}+holm|alpha:{testing.alpha:g}|seed:{testing.seed}"])

    def measure(self, name: str) -> Measure:
        return {measure.name: measure for measure in self.measures}[name]

    def comparisons(self, dataset: Dataset, measure: Measure) -> list[Comparison]:
        """Kept, because most outputs show the same tests."""
        if (key := (dataset.name, measure.name)) not in self._comparisons:
            scores = {model: dataset.sampled(model, measure.name) for model in dataset.having(measure.name)}
            self._comparisons[key] = compare_models(scores, measure.direction, self.testing)
        return self._comparisons[key]

    def segmentations(self, dataset: Dataset) -> Iterator[Segmentation]:
        for model in dataset.having("area_bias"):
            test = against_zero(dataset.sampled(model, "area_bias"), self.testing)
            least = LEAST_AREA_BIAS * (dataset.models[model].scores["area_bias"].truth_area or 0)
            if test.p is None or test.difference is None:
                verdict = "untested"
            elif test.p >= self.testing.alpha or abs(test.difference) < least or test.lean * test.difference <= 0:
                verdict = "neither"
            else:
                verdict = "over-segments" if test.difference > 0 else "under-segments"
            yield Segmentation(model, test, verdict)
