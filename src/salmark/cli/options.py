"""Options that several commands share. Each has the name of the Python argument that it becomes."""

from pathlib import Path

import click

from salmark.cli.commands import flag, option, section

FORMAT = section(
    "Output",
    click.Option(
        ["--format", "output_format"],
        type=click.Choice(["table", "json", "csv", "markdown", "latex"]),
        default="table",
        help="What goes to standard output.",
    ),
)

FOLDER = section(
    "Output",
    option("--out", "DIR", "Write the report, tables, figures and saved run here.", type=Path),
    option("--highlight", "MODEL", "Make this model stand out in the figures."),
)

MASKS = section(
    "Truth",
    option("--masks", "DIR", "The object masks."),
    option("--images", "DIR", "The photos: for their sizes, the report's gallery and measures that need them."),
)

FIXATIONS = section(
    "Fixations",
    option("--fixations", "PATH", "Eye fixations: a table, a .mat or .json file, or a folder of them or of images."),
    option("--densities", "DIR", "Ready-made fixation densities, alone or with --fixations."),
    option("--size", "WxH|maps", "The size of the fixated images, if there is no --images."),
    option("--sigma", "PIXELS", "The blur that turns fixations into a density.", type=float),
    option("--pixels-per-degree", "NUMBER", "Read --sigma as degrees of visual angle.", type=float),
    option("--columns", "ROLE=NAME,...", "A table's columns for image, x, y and observer."),
    flag("--one-based", "The table calls the first pixel 1."),
    flag("--drop-first", "Drop each observer's first fixation on each image."),
    option("--screen", "WxH", "The coordinates are those of a screen of this size."),
    option("--placement", "centre|fit|stretch|X,Y,W,H", "Where the images lay on that screen."),
)

FROM_FIXATIONS = section(
    "Fixations",
    flag("--references", "Add rows for the center bias and the human ceiling."),
    option("--save-densities", "DIR", "Write the fixation densities here, as 16-bit PNG."),
)

SELECTION = section(
    "What is scored",
    option("--measures", "A,B,C", "Measures or named sets; `salmark measures` lists them."),
    option(
        "--missing",
        "error|common",
        "If a model lacks maps: stop (the default), or score the images that all models have.",
    ),
)

BREAKDOWN = section(
    "What is scored",
    option("--by", "subfolder|size|TABLE", "Also score groups of images apart. May be repeated.", multiple=True),
    flag("--pool-frames", "For video, average over all frames, not over the clips' means."),
    option("--trim-frames", "N", "For video, drop the first and last N frames of each clip.", type=int),
)

PROTOCOL = section(
    "Protocol",
    option(
        "--protocol", "NAME", "standard (the default); for masks pysodmetrics, basnet or achanta; for fixations mit."
    ),
)

CHOICES = section(
    "Protocol",
    option("--scaling", "min-max|max|none", "How a map is scaled to 0..1."),
    option("--mask-threshold", "LEVEL|half-max", "The object is above this level of 255."),
    option("--adaptive-rule", "capped|strict", "Select p ≥ min(2·mean, 1), or p > 2·mean."),
    option("--blank-map", "nothing|everything", "What the adaptive threshold selects in a blank map."),
    option("--averaging", "per-image|f-of-means|pooled", "How images make a data set's F, IoU and so on."),
    option("--levels", "exact|truncated", "The curves' 256 levels; truncated repeats PySODMetrics' rounding."),
    option("--e-divisor", "n|n-1", "The E-measure's divisor."),
    option("--empty-masks", "undefined|zero|skip", "How an image without an object counts."),
    option("--beta-squared", "NUMBER", "F's β².", type=float),
    option("--resizing", "bilinear|bicubic|nearest", "How a map is resized to its truth."),
    option("--border", "mirrored|cyclic", "The border of the fixations' blur."),
    option("--repeats", "count|merge", "Whether two fixations on one pixel count twice."),
    option("--shuffling", "exact|tenths", "Shuffled AUC exactly, or with MIT's 11 thresholds."),
    option("--nss-divisor", "n|n-1", "The divisor of the deviation in NSS."),
    option("--distributions", "plain|min-max", "Whether SIM and information gain take off the minimum."),
    option("--epsilon", "NUMBER", "The ε of KL and information gain.", type=float),
    option("--uniform-share", "SHARE", "Mixed into the maps for information gain.", type=float),
    option("--center-bandwidth", "SHARE", "The center bias' blur, as a share of each side.", type=float),
)

TESTS = section(
    "Tests",
    option("--test", "t|wilcoxon|permutation", "The paired test between models. Default: t."),
    option("--alpha", "LEVEL", "The significance level, after Holm's correction. Default: 0.05.", type=float),
    option("--seed", "N", "The seed of all resampling. Default: 0.", type=int),
)

COMPUTE = section(
    "Computing",
    option("--workers", "N", "The number of processes. Default: the usable cores.", type=int),
    option("--scheduler", "ADDRESS", "Run on a Dask cluster that shares this file system."),
)
