"""Options that several commands share. Each has the name of the Python argument that it becomes."""

import inspect
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

Command = Callable[..., None]
Group = dict[str, tuple[Any, Any]]
"""By parameter name, its annotation and default."""


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"
    markdown = "markdown"
    latex = "latex"


MapsArgument = Annotated[
    list[str],
    typer.Argument(
        metavar="MAPS...",
        help="A folder of maps for each model, or NAME=folder. Paths may hold {model}, {dataset}, {clip} and {image}.",
        show_default=False,
    ),
]
FormatOption = Annotated[Format, typer.Option("--format", help="What goes to standard output.")]
OutOption = Annotated[
    Path | None,
    typer.Option("--out", metavar="DIR", help="Write the report, tables, figures and saved run here."),
]
HighlightOption = Annotated[
    str | None, typer.Option("--highlight", metavar="MODEL", help="Make this model stand out in the figures.")
]


def option(kind: Any, metavar: str | None, text: str, default: Any = None) -> tuple[Any, Any]:
    return Annotated[kind | None, typer.Option(metavar=metavar, help=text)], default


def flag(name: str, text: str) -> tuple[Any, Any]:
    return Annotated[bool, typer.Option(name, help=text)], False


def takes(*groups: Group) -> Callable[[Command], Command]:
    """Give a command these options after its arguments. It receives them in `**options`."""

    def extend(command: Command) -> Command:
        own = list(inspect.signature(command).parameters.values())[:-1]
        shared = [
            inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=default, annotation=annotation)
            for group in groups
            for name, (annotation, default) in group.items()
        ]
        parameters = sorted(shared + own, key=lambda parameter: parameter.default is not parameter.empty)
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return extend


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user set, so that each default stands once, in the Python API."""
    return {name: value for name, value in options.items() if value is not None and value is not False}


MASKS: Group = {
    "masks": option(str, "DIR", "The object masks."),
    "images": option(str, "DIR", "The photos: for their sizes, the report's gallery and measures that need them."),
}

FIXATIONS: Group = {
    "fixations": option(str, "PATH", "Eye fixations: a table, a .mat or .json file, or a folder of them or of images."),
    "densities": option(str, "DIR", "Ready-made fixation densities, alone or with --fixations."),
    "size": option(str, "WxH|maps", "The size of the fixated images, if there is no --images."),
    "sigma": option(float, "PIXELS", "The blur that turns fixations into a density."),
    "pixels_per_degree": option(float, "NUMBER", "Read --sigma as degrees of visual angle."),
    "columns": option(str, "ROLE=NAME,...", "A table's columns for image, x, y and observer."),
    "one_based": flag("--one-based", "The table calls the first pixel 1."),
    "drop_first": flag("--drop-first", "Drop each observer's first fixation on each image."),
    "screen": option(str, "WxH", "The coordinates are those of a screen of this size."),
    "placement": option(str, "centre|fit|stretch|X,Y,W,H", "Where the images lay on that screen."),
}

FROM_FIXATIONS: Group = {
    "references": flag("--references", "Add rows for the center bias and the human ceiling."),
    "save_densities": option(str, "DIR", "Write the fixation densities here, as 16-bit PNG."),
}

SELECTION: Group = {
    "measures": option(str, "A,B,C", "Measures or named sets; `salmark measures` lists them."),
    "missing": option(
        str,
        "error|common",
        "If a model lacks maps: stop (the default), or score the images that all models have.",
    ),
}

BREAKDOWN: Group = {
    "by": option(list[str], "subfolder|size|TABLE", "Also score groups of images apart. May be repeated."),
    "pool_frames": flag("--pool-frames", "For video, average over all frames, not over the clips' means."),
    "trim_frames": option(int, "N", "For video, drop the first and last N frames of each clip."),
}

PROTOCOL: Group = {
    "protocol": option(
        str, "NAME", "standard (the default); for masks pysodmetrics, basnet or achanta; for fixations mit."
    ),
}

CHOICES: Group = {
    "scaling": option(str, "min-max|max|none", "How a map is scaled to 0..1."),
    "mask_threshold": option(str, "LEVEL|half-max", "The object is above this level of 255."),
    "adaptive_rule": option(str, "capped|strict", "Select p ≥ min(2·mean, 1), or p > 2·mean."),
    "blank_map": option(str, "nothing|everything", "What the adaptive threshold selects in a blank map."),
    "averaging": option(str, "per-image|f-of-means|pooled", "How images make a data set's F, IoU and so on."),
    "levels": option(str, "exact|truncated", "The curves' 256 levels; truncated repeats PySODMetrics' rounding."),
    "e_divisor": option(str, "n|n-1", "The E-measure's divisor."),
    "empty_masks": option(str, "undefined|zero|skip", "How an image without an object counts."),
    "beta_squared": option(float, "NUMBER", "F's β²."),
    "resizing": option(str, "bilinear|bicubic|nearest", "How a map is resized to its truth."),
    "border": option(str, "mirrored|cyclic", "The border of the fixations' blur."),
    "repeats": option(str, "count|merge", "Whether two fixations on one pixel count twice."),
    "shuffling": option(str, "exact|tenths", "Shuffled AUC exactly, or with MIT's 11 thresholds."),
    "nss_divisor": option(str, "n|n-1", "The divisor of the deviation in NSS."),
    "distributions": option(str, "plain|min-max", "Whether SIM and information gain take off the minimum."),
    "epsilon": option(float, "NUMBER", "The ε of KL and information gain."),
    "uniform_share": option(float, "SHARE", "Mixed into the maps for information gain."),
    "center_bandwidth": option(float, "SHARE", "The center bias' blur, as a share of each side."),
}

TESTS: Group = {
    "test": option(str, "t|wilcoxon|permutation", "The paired test between models. Default: t."),
    "alpha": option(float, "LEVEL", "The significance level, after Holm's correction. Default: 0.05."),
    "seed": option(int, "N", "The seed of all resampling. Default: 0."),
}

COMPUTE: Group = {
    "workers": option(int, "N", "The number of processes. Default: the usable cores."),
    "scheduler": option(str, "ADDRESS", "Run on a Dask cluster that shares this file system."),
}
