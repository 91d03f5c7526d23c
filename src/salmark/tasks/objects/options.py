"""The options and protocols of objects in video."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypedDict

from salmark.core.options import Location, Option
from salmark.core.protocol import Protocol

ROLES = {"Files": ("objects",), "Arrays": ("objects",)}
"""The options that give the truth."""


class Files(TypedDict, total=False):
    objects: Annotated[
        Location | None, Option("Label images of the objects in video, in a folder for each clip.", "DIR")
    ]


class Arrays(TypedDict, total=False):
    objects: Annotated[Any, Option("The label image of one frame's objects.")]


class Choices(TypedDict, total=False):
    object_pairing: Annotated[
        Literal["number", "best", "merged"] | None,
        Option("Pair objects in video by number or by the best assignment, or merge them all into one."),
    ]
    end_frames: Annotated[
        Literal["dropped", "scored"] | None, Option("For objects in video, each clip's first and last frame.")
    ]
    void_pixels: Annotated[
        Literal["background", "removed"] | None, Option("For objects in video, how the truth's void counts.")
    ]


@dataclass(frozen=True)
class ObjectProtocol(Protocol):
    options = Choices
    always = ("object_pairing", "end_frames", "void_pixels")

    object_pairing: str = "number"
    end_frames: str = "dropped"
    void_pixels: str = "background"

    @property
    def trim_frames(self) -> int:
        return int(self.end_frames == "dropped")


PROTOCOLS = (
    ObjectProtocol(),
    ObjectProtocol("unsupervised", object_pairing="best", end_frames="scored", void_pixels="removed"),
    ObjectProtocol("davis2016", object_pairing="merged"),
)
