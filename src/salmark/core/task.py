"""What the pipeline asks of a kind of truth."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from salmark.core.measure import Measure, Quantity, Tallier
from salmark.core.options import Options
from salmark.core.pair import Truth
from salmark.core.protocol import Protocol
from salmark.core.summarising import Summariser
from salmark.errors import SalmarkError
from salmark.io.layout import Inputs
from salmark.io.maps import MapReader
from salmark.io.readings import Reader, Reading
from salmark.io.sources import Source, list_images
from salmark.parallel.workers import Compute

if TYPE_CHECKING:
    from salmark.core.accumulator import Accumulator
    from salmark.core.dataset import Dataset
    from salmark.core.plan import Plan
    from salmark.core.settings import Settings

Reference = Callable[[Any, Sequence[Tallier]], list[Any]]
"""Makes a row's tallies from the truth alone."""


class TruthSource(ABC):
    """One data set's truth."""

    images: list[str]
    clips: dict[str, str]
    """Clip by image; empty unless the truth is video."""
    notes: list[str]
    reading: Reading | None = None
    """Known once it is settled."""
    references: Mapping[str, Reference] = {}
    """By name, the rows that come from the truth alone."""
    choices: tuple[str, ...] = ()
    """The protocol's fields that can affect those rows."""
    corrections: Mapping[str, str] = {}
    """For the mistakes that this truth may hold, the option that undoes each."""
    shares_maps = False
    """Whether images of one name in several folders are one photo, so that one map may serve them all."""
    columns: Collection[str] = ()
    """The values of --by that divide the truth itself, and not its images."""

    @abstractmethod
    def narrow(self, plan: "Plan", settings: "Settings") -> list[str]:
        """Get ready for the plan's images, which have all their files, and return the ones that can be scored."""

    @abstractmethod
    def part(self, images: Sequence[str]) -> "TruthSource":
        """What a worker needs to load these images."""

    @abstractmethod
    def load(self, image: str, protocol: Any) -> tuple[Truth, Hashable]:
        """The truth, and the facts of its file."""

    @abstractmethod
    def settle(self, facts: Mapping[str, Any]) -> list[str]:
        """Decide the reading from the facts of every image, and return those that were loaded otherwise."""

    def resume(self, reading: Reading | None) -> None:
        """Take the reading that an earlier run decided."""
        self.reading = reading

    def prepare(self, plan: "Plan", settings: "Settings", compute: Compute) -> None:
        """Learn what the measures need to know of all the maps, before any is scored."""
        return

    def correct(self, mistakes: Collection[str]) -> None:
        """Undo these mistakes in every file."""
        own = " or ".join(self.corrections.values())
        raise SalmarkError(f"--correct does not serve this truth. {f'Pass {own}.' if own else 'Mend its files.'}")

    def groups(self, settings: "Settings") -> Mapping[str, "TruthSource"]:
        """Once it is narrowed, the truth of each value in those columns, by a name such as group=ASD."""
        return {}

    def path_of(self, image: str) -> str | None:
        """The image file that holds an image's truth, if there is one."""
        return None

    @abstractmethod
    def pixels(self) -> tuple[int, int]:
        """Roughly, the pixels in a usual image and in the largest."""

    def finish(self, images: Sequence[str], protocol: Any, compute: Compute) -> None:
        """Write whatever the options ask for, once the run is scored."""
        return


class Task(ABC):
    """One kind of truth. It has no state, so it travels to workers by name."""

    name: str
    truth: str
    """In words, such as "object masks"."""
    prediction = "map"
    """What a model gives for one image, in a word."""
    model_files: tuple[str, ...] = ()
    """The extensions of files that hold all of one model's predictions."""
    notation: str
    """What the letters in its formulas mean."""
    protocols: Mapping[str, Protocol]
    measures: Mapping[str, Measure]
    sets: Mapping[str, Sequence[str]]
    curves: Mapping[str, Quantity]
    headline: Sequence[str]
    """A table shows the first five of these that were computed, unless measures are named."""
    leads: Sequence[str]
    """The first of these that was computed orders the gallery and leads the findings."""
    references: Mapping[str, str] = {}
    """The rows that are no models, each with the words that introduce its score."""
    remedies: Mapping[str, str] = {}
    """For what a measure may require, how to give it."""
    unit = "clip"
    """What weighs the same in the score of a video data set."""

    @abstractmethod
    def open(
        self, inputs: Sequence[Inputs], protocol: Any, options: Options, notes: list[str]
    ) -> tuple[Sequence[TruthSource], Protocol, list[str]]:
        """Each data set's truth, the protocol with what the files add to it, and what they lack."""

    @abstractmethod
    def of_arrays(
        self, options: Options, shape: tuple[int, int], photo: np.ndarray | None, protocol: Any
    ) -> tuple[Truth, Protocol, list[str]]:
        """The same for one image in memory, whose map has this shape."""

    def map_reader(self, kind: str | None, model: str = "") -> Reader:
        """For one model's maps, whose kind the user may state."""
        return MapReader(kind, model)

    def open_predictions(
        self, model: str, location: str, reader: Reader, truth: Any, protocol: Any, options: Options
    ) -> Source:
        """One model's predictions for this truth, under their own names. `reader` is for its maps."""
        return list_images(location, "map", reader)

    def prediction_of(
        self, values: Any, reader: Reader, photo: np.ndarray | None, protocol: Any, options: Options
    ) -> Any:
        """The same for one image in memory."""
        return reader.read_alone(values, "The map")

    def suited(self, settings: "Settings", options: Options, examples: Iterable[np.ndarray]) -> "Settings":
        """The settings for models that give such maps."""
        return settings

    def summariser(
        self, rows: np.ndarray, shares: np.ndarray, settings: "Settings", clips: Sequence[str] | None
    ) -> Summariser:
        return Summariser(rows, shares, settings, clips)

    def legend(self, protocol: Any, measures: Collection[str]) -> str:
        """What must stand below every table, because its scores mean little without it."""
        return ""

    @abstractmethod
    def methods(self, protocol: Any) -> Iterable[str]:
        """Sentences for a paper."""

    def on_region(self, measure: Measure) -> Measure | None:
        """A measure of masks as it applies here, if this truth has a region."""
        return None

    def implied(self, protocol: Any, shares: np.ndarray) -> Iterable[Measure]:
        """Measures that are reported unasked for images with these shares, if their tallies are there."""
        return ()

    def notes(self, accumulator: "Accumulator", dataset: "Dataset", images: Sequence[str]) -> Iterable[str]:
        """What a reader of this data set's scores should know."""
        return ()


class PixelTask(Task):
    """A task whose truth is one image file or array for each map. A `Meter` can serve it."""

    @abstractmethod
    def truth_reader(self, protocol: Any, options: Options) -> Reader: ...

    @abstractmethod
    def truth_of(self, pixels: Any, photo: np.ndarray | None) -> Truth:
        """From what that reader gives."""

    def guided(self, protocol: Any, guides: Collection[str]) -> Protocol:
        """The protocol if these further pictures come with each truth. Its options module calls them `Guides`."""
        return protocol

    def guided_truth(self, pixels: Any, photo: np.ndarray | None, protocol: Any, guides: Options, name: str) -> Truth:
        """With the guides of the image `name`, as arrays that have not been read yet."""
        return self.truth_of(pixels, photo)
