"""The record of alpha mattes as the truth."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from types import MappingProxyType
from typing import Any

import numpy as np

from salmark.core.accumulator import Accumulator, chosen
from salmark.core.dataset import Dataset
from salmark.core.measure import Measure, Quantity
from salmark.core.options import Options, given
from salmark.core.pixel_truths import PixelTruths
from salmark.core.task import PixelTask
from salmark.errors import SalmarkError, some
from salmark.io import patterns
from salmark.io.layout import Inputs
from salmark.io.sources import list_images
from salmark.regions.registry import UserMeasure
from salmark.tasks.mattes.catalogue import MEASURES, OfUser
from salmark.tasks.mattes.matte import Matte
from salmark.tasks.mattes.options import PROTOCOLS, MatteProtocol
from salmark.tasks.mattes.reading import MatteReader, TrimapReader
from salmark.tasks.mattes.source import MattesWithTrimaps

_REGIONS = {
    "whole": "Errors are over the whole image.",
    "unknown": "Errors are over the trimap's unknown region, with the prediction clamped outside it.",
    "mixed": "SAD, MSE and MAD are over the trimap's unknown region, and Grad and Conn over the whole image.",
}
_GRADIENTS = {
    "min-max": "a 9×9 Gaussian derivative, after min-max scaling of each matte",
    "unscaled": "a 9×9 Gaussian derivative, without scaling",
    "p3m": "the 13×13 Gaussian derivative of P3M, without scaling",
}


class MatteTask(PixelTask):
    name, truth = "mattes", "alpha mattes"
    notation = (
        "p is the predicted matte and g the true one, both in 0..1. U is the trimap's unknown region, or the whole "
        "image without a trimap. Outside U, p is set to the trimap's 0 or 1."
    )
    protocols, measures = {item.name: item for item in PROTOCOLS}, MEASURES
    sets, curves = MappingProxyType({"default": tuple(MEASURES)}), MappingProxyType({})
    headline = ("sad", "mse", "grad", "conn", "dtssd", "mad")
    leads = ("sad", "mad", "mse")

    def open(
        self, inputs: Sequence[Inputs], protocol: MatteProtocol, options: Options, notes: list[str]
    ) -> tuple[list[PixelTruths], MatteProtocol, list[str]]:
        if options["mattes"] is None:
            raise SalmarkError("Trimaps alone are no truth. Pass --mattes too.")
        if options["trimaps"] is not None and protocol.region == "whole":
            notes.append(f"The {protocol.name} protocol scores the whole image, so the trimaps were not used.")
        protocol = self.guided(protocol, given(options, ["trimaps"]))
        is_video = all(
            any(patterns.has(location, "clip") for location in (item.truth["mattes"], *item.maps.values()))
            for item in inputs
        )
        return [self._truths(item, protocol, options) for item in inputs], protocol, ["video"] * (not is_video)

    def _truths(self, inputs: Inputs, protocol: MatteProtocol, options: Options) -> PixelTruths:
        mattes = list_images(inputs.truth["mattes"], "matte", MatteReader()).decoded(options.get("encoding"))
        if protocol.region == "whole":
            return PixelTruths(self, mattes)
        trimaps = list_images(inputs.truth["trimaps"], "trimap", TrimapReader()).decoded(options.get("encoding"))
        may_lack = options["missing"] == "common" and options["list"] is None
        return MattesWithTrimaps(self, mattes, trimaps=trimaps, may_lack=may_lack)

    def of_arrays(
        self, options: Options, shape: tuple[int, int], photo: np.ndarray | None, protocol: MatteProtocol
    ) -> tuple[Matte, MatteProtocol, list[str]]:
        if options["matte"] is None:
            raise SalmarkError("A trimap alone is no truth. Pass --matte too.")
        protocol = self.guided(protocol, given(options, ["trimap"]))
        alpha = MatteReader().read_alone(options["matte"], "The matte")
        return self.guided_truth(alpha, photo, protocol, {"trimaps": options["trimap"]}, ""), protocol, ["video"]

    def truth_reader(self, protocol: MatteProtocol, options: Options) -> MatteReader:
        return MatteReader()

    def truth_of(self, pixels: np.ndarray, photo: np.ndarray | None) -> Matte:
        return Matte(pixels)

    def guided(self, protocol: MatteProtocol, guides: Collection[str]) -> MatteProtocol:
        return protocol if guides else replace(protocol, region="whole")

    def guided_truth(
        self, pixels: Any, photo: np.ndarray | None, protocol: MatteProtocol, guides: Options, name: str
    ) -> Matte:
        if protocol.region == "whole":
            return Matte(pixels)
        origin = f"Trimap {name}" if name else "The trimap"
        return Matte(pixels, TrimapReader().read_alone(guides["trimaps"], origin), origin)

    def on_region(self, measure: Measure) -> Measure | None:
        if measure.quantity and isinstance(tally := measure.quantity.tally, UserMeasure):
            return replace(measure, quantity=Quantity(OfUser(tally)))
        return None

    def notes(self, accumulator: Accumulator, dataset: Dataset, images: Sequence[str]) -> Iterator[str]:
        for model in dataset.having("dtssd")[:1]:
            if frames := chosen(images, np.isnan(dataset.models[model].scores["dtssd"].per_image)):
                yield f"dtSSD leaves out frames of another size than the one before: {some(frames)}."

    def legend(self, protocol: MatteProtocol, measures: Collection[str]) -> str:
        means = "unscaled" if protocol.mean_scale == 1 else f"multiplied by {protocol.mean_scale:g}"
        return (
            f"{_REGIONS[protocol.region]} SAD and Conn are divided by {protocol.sum_divisor:g}, and Grad by "
            f"{protocol.grad_divisor:g}. MSE and MAD are {means}."
        ) + " dtSSD is over the whole frame, and multiplied by 100." * ("dtssd" in measures)

    def methods(self, protocol: MatteProtocol) -> Iterator[str]:
        yield f"A map of another size was resized to its truth ({protocol.resizing}), and none was stretched."
        yield self.legend(protocol, ())
        yield f"Grad uses {_GRADIENTS[protocol.gradient]}."


TASK = MatteTask()
