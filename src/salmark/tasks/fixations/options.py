"""The options and protocols of fixations."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypedDict

from salmark.core.options import Location, Option, Options, flag_of
from salmark.errors import SalmarkError
from salmark.eye_data.options import EyeFiles, ImageSize, ReferenceRows
from salmark.regions.protocol import RegionChoices, RegionProtocol

ROLES = {"Files": ("fixations", "densities"), "Arrays": ("fixations", "density")}
"""The options that give the truth."""
DENSITY = ("density", "sigma", "border", "repeats")
"""The choices behind the density."""
_MOST_DEGREES = 3


class _Blur(TypedDict, total=False):
    sigma: Annotated[float | None, Option("The blur that turns fixations into a density.", "PIXELS")]
    pixels_per_degree: Annotated[float | None, Option("Read --sigma as degrees of visual angle.", "NUMBER")]


class _Locations(TypedDict, total=False):
    fixations: Annotated[
        Location | None,
        Option("Eye fixations: a table, a .mat or .json file, or a folder of them or of images.", "PATH"),
    ]
    densities: Annotated[Location | None, Option("Ready-made fixation densities, alone or with --fixations.", "DIR")]


class Files(_Locations, EyeFiles, _Blur, total=False):
    pass


class Extras(ReferenceRows, total=False):
    baseline: Annotated[
        Location | None, Option("Maps or log densities for information gain to beat. Default: the center bias.", "DIR")
    ]
    save_densities: Annotated[Location | None, Option("Write the fixation densities here, as 16-bit PNG.", "DIR")]


class Arrays(ImageSize, _Blur, total=False):
    fixations: Annotated[Any, Option("Rows of (x, y), counted from 0 at the top left.")]
    density: Annotated[Any, Option("A ready-made fixation density.")]
    other_fixations: Annotated[Any, Option("Rows of (x, y) from other images, for shuffled AUC and the center bias.")]
    baseline: Annotated[Any, Option("A map for information gain to beat, in place of that center bias.")]
    other_maps: Annotated[Any, Option("Beside a log density, the model's log densities of those other images.")]


class Choices(RegionChoices, total=False):
    border: Annotated[Literal["mirrored", "cyclic"] | None, Option("The border of the fixations' blur.")]
    repeats: Annotated[Literal["count", "merge"] | None, Option("Whether two fixations on one pixel count twice.")]
    shuffling: Annotated[
        Literal["exact", "tenths"] | None, Option("Shuffled AUC exactly, or with MIT's 11 thresholds.")
    ]
    nss_divisor: Annotated[Literal["n", "n-1"] | None, Option("The divisor of the deviation in NSS.")]
    distributions: Annotated[
        Literal["plain", "min-max"] | None, Option("Whether SIM and information gain take off the minimum.")
    ]
    epsilon: Annotated[float | None, Option("The ε of KL and information gain.", "NUMBER")]
    uniform_share: Annotated[float | None, Option("Mixed into the maps, so that information gain is finite.", "SHARE")]
    center_bandwidth: Annotated[float | None, Option("The center bias' blur, as a share of each side.", "SHARE")]
    gold_bandwidth: Annotated[float | None, Option("The gold standard's blur, as a share of the longer side.", "SHARE")]


@dataclass(frozen=True)
class FixationProtocol(RegionProtocol):
    """`density`, `sigma`, `baseline` and `drop_first` describe the truth, so they leave the protocol its name."""

    options = Choices
    always = ("resizing", "drop_first")
    of_share = (*DENSITY, "empty_masks")

    density: Literal["blurred", "given", "none"] = "none"
    sigma: float | None = None
    border: str = "mirrored"
    repeats: str = "count"
    shuffling: str = "exact"
    nss_divisor: str = "n"
    distributions: str = "plain"
    epsilon: float = 2.2204e-16
    uniform_share: float = 1e-3
    center_bandwidth: float = 0.05
    gold_bandwidth: float = 0.02
    baseline: Literal["center-bias", "given"] = "center-bias"
    drop_first: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("sigma", "epsilon", "center_bandwidth", "gold_bandwidth", "uniform_share"):
            value, highest = getattr(self, name), 10_000 if name == "sigma" else 1
            if value is not None and not (0 < value < highest or (name, value) == ("uniform_share", 0)):
                raise SalmarkError(f"{flag_of(name)} is {value}, but must lie between 0 and {highest}.")


PROTOCOLS = (
    FixationProtocol(),
    FixationProtocol(
        "mit",
        resizing="bicubic",
        border="cyclic",
        repeats="merge",
        shuffling="tenths",
        nss_divisor="n-1",
        distributions="min-max",
        epsilon=2.0**-52,
        uniform_share=0.0,
    ),
)


def sigma_in_pixels(options: Options) -> float | None:
    return options["sigma"] if options["pixels_per_degree"] is None else None


def doubt_of_unit(sigma: float | None, shape: tuple[int, int]) -> str | None:
    """Papers blur by a degree or two, which is several hundredths of an image's side."""
    if sigma is None or sigma > min(_MOST_DEGREES, max(shape) / 200):
        return None
    return (
        f"--sigma {sigma:g} is in pixels, and hardly blurs an image of {shape[1]}×{shape[0]}. "
        "If it is in degrees, pass --pixels-per-degree too."
    )
