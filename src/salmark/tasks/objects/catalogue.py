"""The measures of objects in video."""

from collections.abc import Iterator

from salmark.core.measure import Measure, Quantity
from salmark.tasks.objects.clips import Statistic, decay, mean, recall
from salmark.tasks.objects.frame import overlaps

_PERAZZI = (
    "Perazzi, Pont-Tuset, McWilliams, Van Gool, Gross and Sorkine-Hornung (2016), "
    "A benchmark dataset and evaluation methodology for video object segmentation, CVPR"
)
_PONT_TUSET = (
    "Pont-Tuset, Perazzi, Caelles, Arbeláez, Sorkine-Hornung and Van Gool (2017), "
    "The 2017 DAVIS challenge on video object segmentation, arXiv:1704.00675"
)
# A frame alone does not give its stored score.
_WHOLE_CLIP = ("clip",)


def _measures() -> Iterator[Measure]:
    both = Quantity(overlaps, Statistic(mean, (0, 1)))
    absent = "A frame from which the object is rightly absent counts as 1."
    yield Measure(
        "jf_mean", "J&F", "higher", (0, 1), "(j_mean + f_mean) / 2", _PONT_TUSET, absent, both, requires=_WHOLE_CLIP
    )
    for side, letter in enumerate("JF"):
        for of_frames, formula, blind_spot in (
            (mean, f"The mean of {letter} over an object's frames", absent),
            (recall, f"The share of an object's frames with {letter} > 0.5", "0.51 counts as much as 1."),
            (
                decay,
                f"Mean {letter} in the first quarter of the frames less that in the last",
                "A model that fails from the start has none.",
            ),
        ):
            name, is_decay = of_frames.__name__, of_frames is decay
            yield Measure(
                f"{letter.lower()}_{name}",
                f"{letter} {name}",
                "lower" if is_decay else "higher",
                (-1 if is_decay else 0, 1),
                formula,
                _PERAZZI,
                blind_spot,
                Quantity(overlaps, Statistic(of_frames, (side,))),
                requires=_WHOLE_CLIP,
            )


MEASURES = {measure.name: measure for measure in _measures()}
