"""What run.json holds. A run may come from anyone, so every field has a type that reading enforces."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from salmark.core.dataset import Video
from salmark.core.measure import Direction
from salmark.core.origin import Origin
from salmark.runs.run import Layout, Quote
from salmark.statistics.paired import Testing

Name = Annotated[str, Meta(pattern=r"\A[a-z][a-z0-9_]*\Z")]
Word = Annotated[str, Meta(pattern=r"\A[\w.,+-]+\Z")]
"""These reach outputs as they are, in signatures and column names."""


class SavedMeasure(Struct):
    name: Name
    label: str
    direction: Direction
    range: tuple[float | None, float | None]
    formula: str
    source: str
    blind_spot: str
    at_peak: bool
    requires: tuple[str, ...]
    effort: float
    is_outdated: bool = False


class SavedScores(Struct):
    value: float | None
    threshold: Annotated[int, Meta(ge=0, le=256)] | None
    truth_area: float | None = None


class SavedReading(Struct):
    kind: Word
    text: str
    rule: Any = None


class SavedModel(Struct):
    scores: dict[Name, SavedScores]
    curves: list[Name]
    reading: SavedReading | None = None


class SavedDataset(Struct):
    name: str
    images: Annotated[list[str], Meta(min_length=1)]
    fingerprint: str
    digests: list[str]
    models: dict[str, SavedModel]
    clips: list[str] | None
    parent: str | None
    has_own_truth: bool = False
    reading: SavedReading | None = None
    origins: list[Origin] = []


class RunFile(Struct, kw_only=True):
    format: int
    salmark: Word
    truth: str
    protocol: dict[str, Any]
    testing: Testing
    video: Video | None
    models: Annotated[list[str], Meta(min_length=1)]
    shown: list[Name]
    notes: list[str]
    measures: list[SavedMeasure]
    datasets: list[SavedDataset]
    choices: list[Name] | None = None
    layout: Layout = Layout()
    quotes: list[Quote] = []
    files: dict[Annotated[str, Meta(pattern=r"\A[a-z]+\.[a-z]+\Z")], str]
