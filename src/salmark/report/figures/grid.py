"""Rows of images under columns of photo, truth and models."""

import textwrap
from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.figure import Figure

from salmark.report.figures.canvas import FONT_SIZE, PAGE_WIDTH, VERMILION, Canvas, add_text
from salmark.report.scenes import Scene

_MOST_COLUMNS, _WIDEST = 10, 2.2
_GAP, _LINE, _LEFT = 0.03, 0.13, 0.16
_DOTS_AN_INCH = 300


def grid_figure(
    canvas: Canvas,
    scenes: Sequence[Scene],
    models: Sequence[str],
    label_of: Callable[[Scene, str], str] | None,
    caption: str,
) -> Figure:
    """Rows have one height, and no image is stretched. Models that do not fit across go on below."""
    lead = ["photo"] * any(scene.plan.photos for scene in scenes) + ["truth"]
    band_count = max(1, -(-len(models) // (_MOST_COLUMNS - len(lead))))
    bands = [part.tolist() for part in np.array_split(np.array(models, object), band_count)]
    columns = len(lead) + len(bands[0])
    width = min(1.6, (PAGE_WIDTH - _LEFT) / columns - _GAP)
    height = width / min(_WIDEST, max(scene.truth.shape[1] / scene.truth.shape[0] for scene in scenes))
    pitch, full_width = height + _GAP + _LINE * (label_of is not None), _LEFT + columns * (width + _GAP)
    lines = textwrap.wrap(caption, int(22 * full_width))
    band_height = 1.5 * _LINE + len(scenes) * pitch
    figure = Figure((full_width, band_count * band_height + _LINE * len(lines) + _GAP))
    for band, members in enumerate(bands):
        top = band * band_height + 1.5 * _LINE
        for column, name in enumerate([*lead, *members]):
            middle, is_model = _LEFT + column * (width + _GAP) + width / 2, column >= len(lead)
            title = canvas.label(name) if is_model else name.capitalize()
            style = {"ha": "center", "color": VERMILION if is_model and name == canvas.highlight else "black"}
            add_text(
                figure,
                middle,
                top - 0.6 * _LINE,
                title,
                size=FONT_SIZE * min(1, width / canvas.width_of([title])),
                **style,
            )
            for row, scene in enumerate(scenes):
                scale = min(height / scene.truth.shape[0], width / scene.truth.shape[1])
                size = scene.size(round(_DOTS_AN_INCH * scale * max(scene.truth.shape)))
                if is_model and scene.image not in getattr(scene.plan.maps.get(name), "files", ()):
                    continue
                picture = (
                    scene.map_picture(name, size)
                    if is_model
                    else scene.photo(size)
                    if name == "photo"
                    else scene.truth_picture(size)
                )
                if picture is not None:
                    _add_picture(
                        figure, picture, middle, top + row * pitch + height / 2, scale * np.array(scene.truth.shape)
                    )
                if is_model and label_of is not None:
                    add_text(
                        figure,
                        middle,
                        top + row * pitch + height + _LINE / 2,
                        label_of(scene, name),
                        size=FONT_SIZE - 1.5,
                        **style,
                    )
        for row, scene in enumerate(scenes):
            name = canvas.label(scene.image)
            size_that_fits = min(FONT_SIZE - 2, FONT_SIZE * height / canvas.width_of([name]))
            add_text(
                figure, _LEFT / 2, top + row * pitch + height / 2, name, rotation=90, ha="center", size=size_that_fits
            )
    for place, line in enumerate(lines):
        add_text(
            figure,
            _LEFT,
            band_count * band_height + (place + 0.5) * _LINE,
            "".join(map(canvas.label, line)),
            size=FONT_SIZE - 1.5,
            color="#555555",
        )
    return figure


def _add_picture(figure: Figure, picture: np.ndarray, across: float, down: float, inches: np.ndarray) -> None:
    (full_width, full_height), (height, width) = figure.get_size_inches(), inches
    place = (
        (across - width / 2) / full_width,
        1 - (down + height / 2) / full_height,
        width / full_width,
        height / full_height,
    )
    axes = figure.add_axes(place, frameon=False)
    axes.set_axis_off()
    axes.imshow(picture, cmap="gray", vmin=0, vmax=255, interpolation="none", aspect="auto")
