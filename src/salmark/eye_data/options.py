"""The options of every task whose truth is eye data. This module loads nothing heavy."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal, TypedDict

from salmark.core.options import Option


class ImageSize(TypedDict, total=False):
    size: Annotated[
        str | tuple[int, int] | None,
        Option("The width and height of the fixated images, if no photo tells.", "WxH|maps"),
    ]


class EyeFiles(ImageSize, total=False):
    columns: Annotated[
        str | Mapping[str, str] | None,
        Option("A table's columns for image, x, y, observer, order, duration, trial, clip and frame.", "ROLE=NAME,..."),
    ]
    where: Annotated[
        str | Sequence[str] | None,
        Option("Keep only these rows, as in group=ASD or 'duration>=80'.", "COLUMN=VALUE", repeats=True),
    ]
    keep_samples: Annotated[bool, Option("Count every row, although the rows are samples of gaze.", default=False)]
    one_based: Annotated[bool, Option("The table calls the first pixel 1.", default=False)]
    origin: Annotated[
        Literal["top-left", "bottom-left", "centre"] | None,
        Option("Where x and y are 0. From the last two, y runs upward. Default: the format's own."),
    ]
    swap_xy: Annotated[bool, Option("Exchange x and y before anything else.", default=False)]
    drop_first: Annotated[bool, Option("Drop each observer's first fixation on each image.", default=False)]
    screen: Annotated[
        str | tuple[int, int] | None, Option("The coordinates are those of a screen of this size.", "WxH")
    ]
    placement: Annotated[
        str | Sequence[float] | None, Option("Where the images lay on that screen.", "centre|fit|stretch|X,Y,W,H")
    ]


class ReferenceRows(TypedDict, total=False):
    references: Annotated[bool, Option("Add a human row and, for fixations, one for the center bias.", default=False)]
