"""The options that are no task's own, and those of each function. This module loads nothing heavy."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from typing import Annotated, Any, Literal, Protocol, TypedDict

from salmark import tasks
from salmark.core.options import MAP_KINDS, MISTAKES, Location, Option
from salmark.ranking.rules import Rules, Weights

TestName = Literal["t", "wilcoxon", "permutation"]
Names = str | Sequence[str]
Targets = str | Mapping[str, str | float]
ByModel = Names | Mapping[str, str]


class DaskClient(Protocol):
    def get_executor(self) -> Any: ...


class Photos(TypedDict, total=False):
    images: Annotated[
        Location | None, Option("The photos: for their sizes, for pictures, and for measures that need them.", "DIR")
    ]


class Measures(TypedDict, total=False):
    measures: Annotated[Names | None, Option("Measures or named sets; `salmark measures` lists them.", "A,B,C")]


class Kinds(TypedDict, total=False):
    map_kind: Annotated[
        ByModel | None,
        Option(
            f"What the maps hold, where the files leave it open: {', '.join(MAP_KINDS)}.", "[MODEL=]KIND", None, True
        ),
    ]


class Doubts(Kinds, total=False):
    correct: Annotated[
        ByModel | None,
        Option(
            f"Undo a mistake in a model's files or the truth's: {', '.join(MISTAKES)}.",
            "MODEL|truth=MISTAKE",
            None,
            True,
        ),
    ]
    as_given: Annotated[bool, Option("Go ahead although a simple mistake would explain the scores.", default=False)]


class Selection(Measures, total=False):
    list: Annotated[Location | None, Option("Score the images that this file names, and require them all.", "FILE")]
    missing: Annotated[
        Literal["error", "common"],
        Option("If a model lacks maps: stop, or score the images that all models have.", default="error"),
    ]
    encoding: Annotated[str | None, Option("The encoding of tables and lists that are not UTF-8, such as gbk.", "NAME")]


class Groups(TypedDict, total=False):
    by: Annotated[
        Location | Sequence[Location],
        Option("Also score groups of images or fixations apart.", "subfolder|size|TABLE|COLUMN", (), True),
    ]
    pool_frames: Annotated[bool, Option("For video, average over all frames, not over clips.", default=False)]
    trim_frames: Annotated[int, Option("For video, drop the first and last N frames of each clip.", "N", 0)]


class Convention(TypedDict, total=False):
    protocol: Annotated[str, Option(f"The conventions to follow: {tasks.PROTOCOL_NAMES}.", "NAME", "standard")]


class Seed(TypedDict, total=False):
    seed: Annotated[int, Option("The seed of all resampling.", "N", 0)]


class Tests(Seed, total=False):
    test: Annotated[TestName, Option("The paired test between models.", default="t")]
    alpha: Annotated[float, Option("The significance level, after Holm's correction.", "LEVEL", 0.05)]


class Workers(TypedDict, total=False):
    workers: Annotated[int | None, Option("The number of processes. Default: the usable cores.", "N")]
    scheduler: Annotated[str | None, Option("Run on a Dask cluster that shares this file system.", "ADDRESS")]


class Computing(Workers, total=False):
    executor: Annotated[Executor | DaskClient | None, Option("Any concurrent.futures executor, or a Dask client.")]
    progress: Annotated[bool, Option("Whether long work shows its progress on standard error.", default=True)]


class Facts(TypedDict, total=False):
    cards: Annotated[
        Location | Mapping[str, Any] | None, Option("A TOML file with a table of facts for each model.", "FILE")
    ]
    published: Annotated[Location | None, Option("Rank numbers from papers, in place of models and truth.", "TABLE")]


class Awards(TypedDict, total=False):
    weights: Annotated[
        Weights | None, Option("Seven weights, or some by name, as in shape=2,speed=0.", "1,1,...|NAME=W,...")
    ]
    deviation: Annotated[
        Literal["rmse", "spread"], Option("σ is the RMSE against the truth, or the spread of F.", "", Rules.deviation)
    ]
    good_shape: Annotated[float, Option("The boundary F that earns two points.", "F", Rules.good_shape)]
    rough_shape: Annotated[float, Option("The boundary F that earns one point.", "F", Rules.rough_shape)]
    real_time_ms: Annotated[float, Option("The median time that counts as real time.", "MS", Rules.real_time_ms)]


class Trials(TypedDict, total=False):
    boundary_tolerance: Annotated[
        float, Option("Contours match within this share of the diagonal.", "SHARE", Rules.boundary_tolerance)
    ]
    retention: Annotated[
        float, Option("The share of its F that a model must keep under attack.", "SHARE", Rules.retention)
    ]
    consistency: Annotated[
        float, Option("How well an attacked map must correlate with the clean one.", "R", Rules.consistency)
    ]
    sample: Annotated[int, Option("How many images are attacked; 0 for none.", "N", Rules.sample)]
    export_attacks: Annotated[
        Location | None, Option("Write the attacked images here, for a model that runs elsewhere.", "DIR")
    ]
    attacked: Annotated[
        Location | Iterable[Location] | Mapping[str, Location],
        Option("That model's maps of the attacked images.", "NAME=DIR", (), True),
    ]
    keep_maps: Annotated[
        Location | None, Option("Keep the models' maps here, and reuse those of an earlier run.", "DIR")
    ]


class Paper(TypedDict, total=False):
    quoted: Annotated[
        Location | None, Option("Rivals from other papers: columns model, dataset and measures.", "TABLE")
    ]
    models: Annotated[Names | None, Option("The models that tables show, in order.", "A,B|all")]
    datasets: Annotated[Names | None, Option("The data sets that tables show, in order.", "A,B|all")]
    decimals: Annotated[int | None, Option("The decimals in tables. Default: 3.", "N")]
    no_letters: Annotated[bool, Option("Leave the significance letters out.", default=False)]
    letters: Annotated[bool, Option("Bring the letters back to a run that was saved without.", default=False)]
    latex_label: Annotated[ByModel | None, Option("LaTeX to stand for a model's name.", "MODEL=LATEX", None, True)]


class Scoring(tasks.Files, Photos, Selection, Doubts, Groups, tasks.Extras, tasks.Choices, Tests, Computing):
    pass


class Matching(TypedDict, total=False):
    match: Annotated[
        Targets | None, Option("Find the conventions that give these numbers, to their digits.", "max_f=0.847,...")
    ]


class ProtocolOptions(Scoring, Matching):
    pass


class EvaluateOptions(Scoring, Convention, Paper):
    pass


class InspectOptions(tasks.Files, Photos, Selection, Doubts, Groups, Convention, tasks.Choices, Computing):
    pass


class ScorecardOptions(
    tasks.Files, Photos, Facts, Awards, Trials, Selection, Doubts, Convention, tasks.Choices, Tests, Computing
):
    pass


class ScoreOptions(tasks.Arrays, Measures, Kinds, Convention, tasks.Choices, total=False):
    image: Annotated[Any, Option("The photo, for measures that need it.")]


class MeterOptions(Measures, Kinds, Convention, Seed, tasks.MeterChoices):
    pass


class Merging(TypedDict, total=False):
    replace: Annotated[bool, Option("A later run's model takes the place of an earlier one's.", default=False)]
    encoding: Annotated[str | None, Option("The encoding of a quoted table that is not UTF-8.", "NAME")]
    measures: Annotated[Names | None, Option("The stored measures or sets that tables and figures show.", "A,B,C")]
    test: Annotated[TestName | None, Option("The paired test between models. Default: the first run's.")]
    alpha: Annotated[float | None, Option("The significance level. Default: the first run's.", "LEVEL")]


class MergeOptions(Merging, Paper):
    pass


class GateOptions(TypedDict, total=False):
    datasets: Annotated[Names | None, Option("The data sets that must pass. Default: all.", "A,B")]
    alpha: Annotated[float, Option("The level of each one-sided test.", "LEVEL", 0.05)]


class GridOptions(TypedDict, total=False):
    pick: Annotated[Names | None, Option("The images, by name or as DATASET/name.", "A,B,C")]
    rule: Annotated[
        Literal["typical", "best", "worst", "disagreement"],
        Option("How images are chosen without --pick, by the mean of the drawn models.", default="typical"),
    ]
    rows: Annotated[int, Option("How many images the rule chooses.", "N", 5)]
    models: Annotated[Names | None, Option("The models, in order. Default: those of the run's tables.", "A,B")]
    datasets: Annotated[
        Names | None, Option("The data sets to choose from. Default: those of the run's tables.", "A,B")
    ]
    measure: Annotated[str | None, Option("The measure for the rule and the scores.", "NAME")]
    scores: Annotated[bool, Option("Write each map's score below it.", default=False)]
    highlight: Annotated[str | None, Option("Make this model's name stand out.", "MODEL")]
