"""The measures of scanpaths."""

from math import inf

from salmark.core.measure import Measure, Quantity
from salmark.tasks.scanpaths import formulas

_JARODZKA = "Jarodzka, Holmqvist and Nyström (2010), A vector-based, multidimensional scanpath similarity measure, ETRA"
_CRISTINO = (
    "Cristino, Mathôt, Theeuwes and Gilchrist (2010), ScanMatch: a novel method for comparing fixation sequences, "
    "Behavior Research Methods"
)
_GRID = ("scanmatch_columns", "scanmatch_rows", "scanmatch_threshold")
_ANYWHERE = "It ignores where on the image the saccades lie, and unrelated scanpaths score about 0.9."
_MULTIMATCH = {
    "shape": ("‖u − v‖ / 2D", _ANYWHERE),
    "direction": ("the angle between u and v, over π", "A saccade of length 0 counts as pointing to the right."),
    "length": ("|‖u‖ − ‖v‖| / D", _ANYWHERE),
    "position": ("the distance between their starting fixations, over D", "Staying at the center scores well."),
    "duration": (
        "|t − t′| / max(t, t′) of their starting fixations",
        "The last fixation is never compared, and one constant duration scores well.",
    ),
}

MEASURES = [
    *(
        Measure(
            f"multimatch_{name}",
            f"MM {name}",
            "higher",
            (0, 1),
            f"1 − the median, over aligned saccades, of {difference}",
            _JARODZKA,
            blind_spot,
            Quantity(formulas.multimatch, columns=(column, column + 1)),
            requires=("durations",) * (name == "duration"),
        )
        for column, (name, (difference, blind_spot)) in enumerate(_MULTIMATCH.items())
    ),
    Measure(
        "scanmatch",
        "ScanMatch",
        "higher",
        (0, 1),
        "the best alignment of two strings of grid cells, where two cells score θ less their distance and a gap 0, "
        "over θ times the longer string's length",
        _CRISTINO,
        "It depends on the grid, and a scanpath of the wrong length cannot score well.",
        Quantity(formulas.scanmatch),
        choices=_GRID,
    ),
    Measure(
        "scanmatch_timed",
        "timed ScanMatch",
        "higher",
        (0, 1),
        "the same, with each cell repeated once for each time bin of its fixation",
        _CRISTINO,
        "A fixation of up to half a bin vanishes.",
        Quantity(formulas.scanmatch_timed),
        requires=("durations",),
        choices=(*_GRID, "time_bin"),
    ),
    Measure(
        "string_edit",
        "string edit",
        "lower",
        (0, inf),
        "the fewest insertions, deletions and substitutions that turn one string of grid cells into the other",
        "Levenshtein (1966), Binary codes capable of correcting deletions, insertions, and reversals, "
        "Soviet Physics Doklady",
        "A near miss costs as much as a far one. It favours short predictions, so a model can beat the observers.",
        Quantity(formulas.string_edit),
        choices=("edit_grid", "edit_cells"),
    ),
    Measure(
        "dtw",
        "DTW",
        "lower",
        (0, inf),
        "the least sum of distances, in pixels, between fixations that are aligned in order",
        "Sakoe and Chiba (1978), Dynamic programming algorithm optimization for spoken word recognition, "
        "IEEE Transactions on Acoustics, Speech, and Signal Processing",
        "It grows with the image's size and with the scanpaths' length.",
        Quantity(formulas.dtw),
    ),
    Measure(
        "stde",
        "STDE",
        "higher",
        (0, 1),
        "the mean over k of exp(−d), where d is the mean distance from each k predicted fixations in a row to the "
        "nearest k human ones, over the image's longer side",
        "Wang, Chen, Wang, Jiang, Fang and Yao (2011), Simulating human saccadic scanpaths on natural images, CVPR",
        "It is not symmetric, and it rewards short predictions.",
        Quantity(formulas.stde),
    ),
]

CURVES: dict[str, Quantity] = {}
SETS = {"default": [item.name for item in MEASURES], "multimatch": [f"multimatch_{name}" for name in _MULTIMATCH]}
