"""What all figures share: type, a look for each model, layout in inches, and saving."""

import io
import logging
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path

from salmark.errors import some, unknown_choice
from salmark.parallel.garbage import collecting_seldom
from salmark.report.escaping import printable
from salmark.report.figures.fonts import fonts_for
from salmark.runs.run import Run

PAGE_WIDTH, COLUMN_WIDTH, PAGE_HEIGHT = 7.0, 3.4, 9.0
"""In inches, of a two-column paper."""
FONT_SIZE = 7
BLUE, VERMILION, GRID = "#0072B2", "#D55E00", "#E4E4E4"

# Okabe and Ito's colours for colour-blind readers. Dash and marker alone also tell any two models apart.
_COLOURS = (BLUE, VERMILION, "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#666666")
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.2, 1, 1.2)), (0, (8, 3)), (0, (4, 1, 1, 1, 1, 1)))
_MARKERS = "os^DvPX<>ph"
_LONGEST_NAME = 36
_BELOW, _BESIDE = 0.2, 0.36
"""How far an axis' label stands from its panel, in inches."""

_STYLE: dict[Any, Any] = {
    "font.size": FONT_SIZE,
    "text.parse_math": False,
    "axes.titlesize": FONT_SIZE + 1,
    "axes.titley": 1.0,
    "axes.titlepad": 4,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.axisbelow": True,
    "grid.color": GRID,
    "grid.linewidth": 0.5,
    "legend.frameon": False,
    "svg.hashsalt": "salmark",
    "savefig.dpi": 300,
}
_SAVING: dict[str, dict[str, Any]] = {
    "pdf": {"metadata": {"CreationDate": None}},
    "svg": {"metadata": {"Date": None}},
    "png": {"pil_kwargs": {"compress_level": 2}},
}


class Canvas:
    """Make and save figures within `styled()`, and pass users' names through `label`."""

    def __init__(self, models: Sequence[str], others: Iterable[str], highlight: str | None = None) -> None:
        """`others` are the further names that the figures will show."""
        if highlight is not None and highlight not in models:
            raise unknown_choice("model to highlight", highlight, models)
        self.models, self.highlight, names = list(models), highlight, [*models, *others]
        with _quiet_fonts():
            self._fonts = fonts_for(printable("".join(names)))
        if self._fonts.missing:
            warnings.warn(
                f"No installed font has {some(sorted(self._fonts.missing))}, so the figures show their Unicode "
                "numbers. For Chinese, install Noto Sans CJK (fonts-noto-cjk on Debian and Ubuntu).",
                stacklevel=2,
            )

    @classmethod
    def of(cls, run: Run, highlight: str | None = None) -> "Canvas":
        return cls(
            run.models, [*(item.name for item in run.datasets), *(item.label for item in run.measures)], highlight
        )

    @contextmanager
    def styled(self) -> Iterator[None]:
        """The user's own settings are out of force meanwhile, and then as they were."""
        # Publishers refuse Type 3 fonts, but Matplotlib can embed only TrueType outlines as Type 42.
        fonts: dict[Any, Any] = {
            "font.family": self._fonts.families,
            "pdf.fonttype": 42 if self._fonts.are_truetype else 3,
        }
        with matplotlib.rc_context(), _quiet_fonts(), collecting_seldom():
            matplotlib.rcdefaults()
            matplotlib.rcParams.update(_STYLE | fonts)
            yield

    def files(self, figures: Iterable[tuple[str, Figure]], formats: Sequence[str]) -> dict[tuple[str, str], bytes]:
        """By the figure's name and the format."""
        with self.styled():
            return {(name, suffix): saved(figure, suffix) for name, figure in figures for suffix in formats}

    def label(self, name: str) -> str:
        if len(name) > _LONGEST_NAME:
            name = f"{name[: _LONGEST_NAME // 2 - 1]}…{name[-_LONGEST_NAME // 2 :]}"
        return "".join(ascii(sign)[1:-1] if sign in self._fonts.missing else sign for sign in printable(name))

    def width_of(self, labels: Iterable[str]) -> float:
        """Of the widest, in inches."""
        font = FontProperties(family=self._fonts.families, size=FONT_SIZE)
        return max(text_to_path.get_text_width_height_descent(label, font, False)[0] for label in labels) / 72

    def line_style(self, model: str) -> dict[str, Any]:
        """The same in every figure, and whichever other model is highlighted."""
        if model == self.highlight:
            return {"color": "black", "linewidth": 1.8, "marker": "*", "markersize": 6, "zorder": 3}
        index = self.models.index(model)
        return {
            "color": _COLOURS[index % len(_COLOURS)],
            "linestyle": _DASHES[index // len(_COLOURS) % len(_DASHES)],
            "linewidth": 0.9,
            "marker": _MARKERS[index % len(_MARKERS)],
            "markersize": 3.2,
            "markeredgewidth": 0,
        }

    def legend_size(self, models: Sequence[str], width: float) -> tuple[int, float]:
        """The columns that fit this width, and the height that they then need."""
        columns = max(1, min(len(models), int(width / (self.width_of(map(self.label, models)) + 0.55))))
        return columns, -(-len(models) // columns) * 0.15 + 0.1

    def add_legend(self, figure: Figure, models: Sequence[str], **placement: Any) -> None:
        handles = [Line2D([], [], **self.line_style(model)) for model in models]
        blanks = [" "] * len(models)
        legend = figure.legend(handles, blanks, handlelength=3.2, columnspacing=1.2, labelspacing=0.35, **placement)
        # Before 3.10, Matplotlib would leave out a name that starts with an underscore.
        for text, model in zip(legend.texts, models, strict=True):
            text.set_text(self.label(model))


def add_panel(figure: Figure, left: float, top: float, width: float, height: float) -> Axes:
    """Axes at a place in inches. Matplotlib's layout engines would take longer than all the drawing."""
    full_width, full_height = figure.get_size_inches()
    axes = figure.add_axes(
        (left / full_width, 1 - (top + height) / full_height, width / full_width, height / full_height)
    )
    axes.tick_params(length=2, width=0.6, pad=2, labelsize=FONT_SIZE - 0.5)
    # Left to find these places, Matplotlib would lay out all ticks once more for each file.
    axes.xaxis.set_label_coords(0.5, -_BELOW / height)
    axes.yaxis.set_label_coords(-_BESIDE / width, 0.5)
    return axes


def add_text(figure: Figure, left: float, top: float, text: str, **style: Any) -> None:
    width, height = figure.get_size_inches()
    figure.text(left / width, 1 - top / height, text, **{"verticalalignment": "center", **style})


def saved(figure: Figure, suffix: str) -> bytes:
    output = io.BytesIO()
    figure.savefig(output, format=suffix, **_SAVING[suffix])
    return output.getvalue()


@contextmanager
def _quiet_fonts() -> Iterator[None]:
    """These log each table of a font that they skip, and each weight that a font lacks."""
    loggers = [logging.getLogger(name) for name in ("fontTools", "matplotlib.font_manager")]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
