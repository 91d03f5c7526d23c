"""The record of scanpaths as the truth."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from salmark.core.options import Options, flag_of
from salmark.core.task import Task
from salmark.errors import SalmarkError, unknown_choice
from salmark.eye_data.files.typed import width_and_height
from salmark.io.layout import Inputs
from salmark.io.maps import MapReader
from salmark.io.pictures import Shape
from salmark.io.readings import Reader
from salmark.io.sources import Source
from salmark.tasks.scanpaths import catalogue, frames
from salmark.tasks.scanpaths.options import PROTOCOLS, ScanpathProtocol
from salmark.tasks.scanpaths.pair import Viewings
from salmark.tasks.scanpaths.paths import Scanpaths
from salmark.tasks.scanpaths.predictions import (
    MODEL_FILES,
    MapsAsScanpaths,
    by_model,
    frame_of,
    holds_scanpaths,
    read_scanpaths,
)
from salmark.tasks.scanpaths.reading import arrays_of, scanpaths_from
from salmark.tasks.scanpaths.source import HUMAN, ScanpathSource
from salmark.tasks.scanpaths.winners import usual_length, winners

_REFERENCES = {HUMAN: "Observers among themselves score"}
_REMEDIES = {"durations": "the durations of the observers' fixations. Give them with the truth"}


class ScanpathTask(Task):
    name, truth, prediction, model_files = "scanpaths", "scanpaths", "prediction", MODEL_FILES
    notation = (
        "u and v are a human saccade and a predicted one, t and t′ durations, and D the image's diagonal. MultiMatch "
        "aligns saccades so that the sum of ‖u − v‖ is least. An image's score is the mean over its pairs of scanpaths."
    )
    protocols, measures = {item.name: item for item in PROTOCOLS}, {item.name: item for item in catalogue.MEASURES}
    sets, curves, references, remedies = catalogue.SETS, catalogue.CURVES, _REFERENCES, _REMEDIES
    headline = ("scanmatch", "multimatch_shape", "string_edit", "dtw", "stde")
    leads = ("scanmatch", "multimatch_position")

    def open(
        self, inputs: Sequence[Inputs], protocol: ScanpathProtocol, options: Options, notes: list[str]
    ) -> tuple[list[ScanpathSource], ScanpathProtocol, list[str]]:
        models = dict.fromkeys(item.owner(model) for item in inputs for model in item.maps)
        for name in ("predicted_size", "observer_shift"):
            for model in by_model(options, name).keys() - {"", *models}:
                # A saved run is opened as given, and perhaps without some of its models.
                if not options["as_given"]:
                    raise unknown_choice(f"name in {flag_of(name)}", model, models)
                notes.append(f"{flag_of(name)} names {model}, which is not among the models.")
        if options["observer_shift"] is not None and protocol.compare_with != "own":
            raise SalmarkError("--observer-shift goes with --compare-with own. Add that, or leave it out.")
        truths = [ScanpathSource(item.truth["scanpaths"], options) for item in inputs]
        lacking = ["durations"] * (not any(truth.has_durations for truth in truths))
        return truths, replace(protocol, drop_first=options["drop_first"]), lacking

    def open_predictions(
        self, model: str, location: str, reader: Reader, truth: ScanpathSource, protocol: Any, options: Options
    ) -> Source:
        if holds_scanpaths(location):
            return read_scanpaths(model, location, options)
        maps = super().open_predictions(model, location, reader, truth, protocol, options)
        count = truth.usual_length if protocol.path_length == "median" else protocol.path_length
        return MapsAsScanpaths(**vars(maps), count=int(count), radius=protocol.inhibition_radius)

    def of_arrays(
        self, options: Options, shape: Shape, photo: np.ndarray | None, protocol: ScanpathProtocol
    ) -> tuple[Viewings, ScanpathProtocol, list[str]]:
        human = _observers(options, photo, shape)
        return Viewings(human, protocol), protocol, ["durations"] * (not human.has_durations)

    def prediction_of(
        self, values: Any, reader: Reader, photo: np.ndarray | None, protocol: Any, options: Options
    ) -> Scanpaths:
        if not _are_scanpaths(values):
            saliency = reader.read_alone(values, "The map")
            human = _observers(options, photo, saliency.shape)
            count = usual_length(human.lengths) if protocol.path_length == "median" else protocol.path_length
            return winners(saliency, human.shape, int(count), protocol.inhibition_radius)
        human = _observers(options, photo, None)
        predicted = scanpaths_from(values, frame_of("", options) or human.shape, "The prediction")
        if sign := frames.outside([predicted]):
            raise SalmarkError(frames.refusal("The prediction", sign, [predicted], "--predicted-size WxH"))
        if protocol.compare_with == "own" and len(predicted) != len(human):
            raise SalmarkError(f"--compare-with own needs {len(human)} predicted scanpaths, one for each observer.")
        return predicted.scaled(human.shape)

    def map_reader(self, kind: str | None, model: str = "") -> MapReader:
        return MapReader(kind, model, signed_are_logits=False)

    def methods(self, protocol: ScanpathProtocol) -> Iterator[str]:
        whom = "its own observer's" if protocol.compare_with == "own" else "every observer's"
        yield f"Each predicted scanpath was compared with {whom}, and the scores were averaged within each image."


TASK = ScanpathTask()


def _are_scanpaths(values: Any) -> bool:
    """No map is a list of lists, or at most three pixels wide. A colour picture holds bytes."""
    if isinstance(values, list | tuple):
        return True
    array = arrays_of(values)[0] if hasattr(values, "shape") else None
    return array is not None and array.shape[-1:] in ((2,), (3,)) and (values.ndim == 2 or array.dtype != np.uint8)


def _observers(options: Options, photo: np.ndarray | None, of_map: Shape | None) -> Scanpaths:
    shape = of_map if photo is None else photo.shape[:2]
    if options["size"] is not None:
        shape = width_and_height(options["size"], "--size")[::-1]
    if shape is None:
        raise SalmarkError("Scanpaths do not say how large their image is. Pass --size WxH.")
    human = scanpaths_from(options["scanpaths"], shape, "`scanpaths`")
    if sign := frames.outside([human]):
        raise SalmarkError(frames.refusal("`scanpaths`", sign, [human], "--size WxH"))
    return human
