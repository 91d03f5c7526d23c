"""What a larger result, such as a scorecard, adds to the outputs of its run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from salmark.report.document import Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from salmark.report.figures.canvas import Canvas


@dataclass(frozen=True)
class Additions:
    title: str = "Saliency evaluation"
    findings: Sequence[str] = ()
    """Sentences that come before the run's own."""
    sections: Sequence[Section] = ()
    """These stand between the tests and the gallery."""
    methods: Sequence[str] = ()
    """Sentences that end the methods paragraph."""
    sources: Sequence[str] = ()
    figures: Mapping[str, Callable[["Canvas"], "Figure"]] = field(default_factory=dict)
    """By name, how to draw each. It is saved in every format, and a `Drawing` of that name shows it on the page."""
    files: Mapping[str, bytes] = field(default_factory=dict)
    sheets: Mapping[str, Sequence[dict[str, Any]]] = field(default_factory=dict)
    """Records for the workbook, by sheet name."""
    json: Mapping[str, Any] = field(default_factory=dict)
    """Further keys of results.json."""
    attachments: Mapping[str, bytes] = field(default_factory=dict)
    """Files that belong to the saved run, which `read_run` checks and hands back."""
