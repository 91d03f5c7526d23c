"""The record of objects in video as the truth."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np

from salmark.core.accumulator import Accumulator
from salmark.core.dataset import Dataset
from salmark.core.options import Options
from salmark.core.settings import Settings
from salmark.core.task import PixelTask
from salmark.errors import SalmarkError, counted, some
from salmark.io.layout import Inputs
from salmark.io.sources import list_images
from salmark.tasks.objects.catalogue import MEASURES
from salmark.tasks.objects.clips import ObjectSummariser
from salmark.tasks.objects.frame import LabelledFrame, overlaps
from salmark.tasks.objects.options import PROTOCOLS, ObjectProtocol
from salmark.tasks.objects.reading import LabelReader
from salmark.tasks.objects.source import ObjectClips

_PAIRING = {
    "number": "Objects were paired by their numbers",
    "best": "Each object was assigned one proposal, so as to maximise the clip's J&F",
    "merged": "All objects of a clip were merged into one",
}


class ObjectTask(PixelTask):
    name, truth, unit = "objects", "object labels", "object"
    notation = (
        "For one object in one frame, J is intersection over union, and F is the F-measure of the contours' pixels, "
        "which match within 0.8% of the diagonal. A data set's score is the mean over its objects."
    )
    protocols, measures = {item.name: item for item in PROTOCOLS}, MEASURES
    sets, curves = MappingProxyType({"default": tuple(MEASURES)}), MappingProxyType({})
    headline = ("jf_mean", "j_mean", "j_recall", "f_mean", "f_recall")
    leads = ("jf_mean", "j_mean", "f_mean")

    def open(
        self, inputs: Sequence[Inputs], protocol: ObjectProtocol, options: Options, notes: list[str]
    ) -> tuple[list[ObjectClips], ObjectProtocol, list[str]]:
        if options.get("pool_frames"):
            raise SalmarkError("Each object weighs the same, whatever its clip's length. Leave --pool-frames out.")
        truths = []
        for item in inputs:
            source = list_images(item.truth["objects"], "mask", self.truth_reader(protocol, options))
            source = source.decoded(options.get("encoding"))
            source.clips = source.clips or {image: image.rpartition("/")[0] or item.name for image in source.files}
            truths.append(ObjectClips(self, source))
        return truths, protocol, []

    def of_arrays(
        self, options: Options, shape: tuple[int, int], photo: np.ndarray | None, protocol: ObjectProtocol
    ) -> tuple[LabelledFrame, ObjectProtocol, list[str]]:
        labels = self.truth_reader(protocol, options).read_alone(options["objects"], "The truth")
        return LabelledFrame(labels, protocol), protocol, []

    def truth_reader(self, protocol: ObjectProtocol, options: Options) -> LabelReader:
        is_merged = protocol.object_pairing == "merged"
        return LabelReader(None if is_merged else "--protocol davis2016 if all but 0 is one object")

    def truth_of(self, pixels: Any, photo: np.ndarray | None) -> LabelledFrame:
        return LabelledFrame(pixels, PROTOCOLS[0])

    def map_reader(self, kind: str | None, model: str = "") -> LabelReader:
        if kind not in (None, "labels"):
            raise SalmarkError(f"Objects are predicted as label images. Leave --map-kind {kind} out.")
        return LabelReader(None if kind else "--map-kind labels if all but 0 is one object")

    def summariser(
        self, rows: np.ndarray, shares: np.ndarray, settings: Settings, clips: Sequence[str] | None
    ) -> ObjectSummariser:
        return ObjectSummariser(rows, shares, settings, clips)

    def notes(self, accumulator: Accumulator, dataset: Dataset, images: Sequence[str]) -> Iterator[str]:
        objects, present = {}, defaultdict[str, set[int]](set)
        for frame in accumulator.tallies(next(iter(accumulator.stacks)))[overlaps][:, 0]:
            objects[frame.clip] = set(frame.objects)
            present[frame.clip].update(frame.present)
        if late := _named({clip: present[clip] - own for clip, own in objects.items()}):
            yield f"Left out {counted(len(late), 'object')} that the first frame lacks, as DAVIS does: {some(late)}."
        if absent := _named({clip: own - present[clip] for clip, own in objects.items()}):
            yield (
                f"No scored frame shows {counted(len(absent), 'object')}, where predicting nothing scores 1, "
                f"as in DAVIS: {some(absent)}."
            )

    def legend(self, protocol: ObjectProtocol, measures: Collection[str]) -> str:
        return "Each object weighs the same."

    def methods(self, protocol: ObjectProtocol) -> Iterator[str]:
        void = "removed from both sides" if protocol.void_pixels == "removed" else "taken as background"
        yield f"{_PAIRING[protocol.object_pairing]}, and void pixels were {void}."
        yield f"The first and last frame of each clip were {protocol.end_frames}."


TASK = ObjectTask()


def _named(objects: dict[str, set[int]]) -> list[str]:
    return [f"{number} in {clip}" for clip, numbers in objects.items() for number in sorted(numbers)]
