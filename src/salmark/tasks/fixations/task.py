"""The record of eye fixations as the truth."""

import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from salmark.arrays import as_array
from salmark.core.accumulator import Accumulator
from salmark.core.dataset import Dataset
from salmark.core.measure import Measure
from salmark.core.options import Options, flag_of, given
from salmark.core.settings import Settings
from salmark.core.task import Task
from salmark.errors import SalmarkError, counted
from salmark.eye_data.files.densities import refuse_points
from salmark.eye_data.files.typed import width_and_height
from salmark.io import patterns
from salmark.io.layout import Inputs
from salmark.io.maps import MapReader
from salmark.log_density import is_log_density
from salmark.regions import notes
from salmark.regions.confusion import selected_pixels
from salmark.regions.extras.catalogue import SURFACES
from salmark.regions.registry import MEASURES
from salmark.tasks.fixations import catalogue, probabilistic
from salmark.tasks.fixations.crowd import Crowd, Points, Shape
from salmark.tasks.fixations.gaze import Gaze
from salmark.tasks.fixations.options import PROTOCOLS, FixationProtocol, doubt_of_unit, sigma_in_pixels
from salmark.tasks.fixations.references import CENTER_BIAS, HUMAN
from salmark.tasks.fixations.source import GazeSource

_BLUR = ("sigma", "pixels_per_degree")
_OF_POINTS = (
    *_BLUR,
    *("columns", "where", "keep_samples", "one_based", "origin", "swap_xy", "drop_first", "screen", "placement"),
    *("references", "other_fixations", "other_maps", "baseline"),
)
_REFERENCES = {CENTER_BIAS: "The center bias alone scores", HUMAN: "Other observers score"}
_REMEDIES = {
    "points": "fixation points, which densities do not hold. Pass --fixations",
    "density": "a density. Pass --sigma, the blur in pixels (24 is usual at 800×600), or --densities",
    "other images": "the fixations of other images. Pass --other-fixations",
    "other maps": "the model's log densities of the other images. Pass --other-maps",
    "baseline": "a baseline. Pass --baseline or --other-fixations",
    "observers": "other observers. Evaluate a file of fixations that tells them apart, or name the column in --columns",
}


class FixationTask(Task):
    name, truth = "fixations", "eye fixations"
    notation = (
        "S is the map, G the fixation density, and Ŝ and Ĝ the two scaled to sum to 1. Every measure of "
        "masks works here too: its object is the region where G is at least twice its mean."
    )
    protocols, measures = {item.name: item for item in PROTOCOLS}, {item.name: item for item in catalogue.MEASURES}
    sets, curves, references, remedies = catalogue.SETS, catalogue.CURVES, _REFERENCES, _REMEDIES
    headline = (
        *catalogue.OF_LOG_DENSITIES,
        "auc",
        "shuffled_auc",
        "nss",
        "cc",
        "kl",
        "sim",
        "auc_judd",
        "info_gain",
        "rmse",
        "adaptive_f",
    )
    leads = ("nss", "cc")

    def open(
        self, inputs: Sequence[Inputs], protocol: FixationProtocol, options: Options, notes: list[str]
    ) -> tuple[list[GazeSource], FixationProtocol, list[str]]:
        has_densities, out = options["densities"] is not None, options.get("save_densities")
        _refuse_strays(options, (*_OF_POINTS, "size"))
        if out is not None:
            out = os.path.abspath(os.path.expanduser(out))
            out += "/{dataset}" * (len(inputs) > 1 and not patterns.has(out, "dataset"))
        truths = [GazeSource(item, options, out and patterns.fill(out, "dataset", item.name)) for item in inputs]
        if not has_densities and not given(options, _BLUR):
            options = {**options, "sigma": _recognised_sigma(truths, inputs, notes)}
        protocol = replace(_with_blur(protocol, options, has_densities), drop_first=options["drop_first"])
        protocol = protocol if options.get("baseline") is None else replace(protocol, baseline="given")
        if out is not None and protocol.density != "blurred":
            raise SalmarkError(
                "--save-densities writes blurred fixations. Pass --fixations and --sigma, not --densities."
            )
        if protocol.density == "none" and options["measures"] is None:
            notes.append("For CC, SIM, KL and the measures of regions, pass --sigma PIXELS or --densities DIR.")
        recorded = (points for truth in truths if truth.recording for points in truth.recording.points.values())
        offers = {"points": options["fixations"] is not None, "density": protocol.density != "none"}
        offers["observers"] = any(points.observers is not None for points in recorded)
        return truths, protocol, [need for need, offer in offers.items() if not offer]

    def of_arrays(
        self, options: Options, shape: Shape, photo: np.ndarray | None, protocol: FixationProtocol
    ) -> tuple[Gaze, FixationProtocol, list[str]]:
        fixations, others, baseline = (options[name] for name in ("fixations", "other_fixations", "baseline"))
        density = options["density"]
        _refuse_strays(options, _OF_POINTS)
        protocol = _with_blur(protocol, options, density is not None)
        if density is not None:
            density = refuse_points(MapReader().read_alone(density, "The density"), "The density")
        shape = next((plane.shape[:2] for plane in (density, photo) if plane is not None), shape)
        shape = shape if options["size"] is None else width_and_height(options["size"], "--size")[::-1]
        if density is not None and density.shape != shape:
            raise SalmarkError(f"The density is {density.shape}, but the image is {shape}. Check --size.")
        if doubt := doubt_of_unit(sigma_in_pixels(options), shape):
            warnings.warn(
                doubt.replace("--sigma ", "sigma=").replace("--pixels-per-degree", "pixels_per_degree"), stacklevel=4
            )
        points = None if fixations is None else _points(fixations, shape, "fixations")
        crowd = Crowd([points, _points(others, shape, "other_fixations")]) if points and others is not None else None
        found: dict[str, Any] = {"points": points, "density": density, "crowd": crowd, "photo": photo}
        found["baseline"] = None if baseline is None else MapReader().read_alone(baseline, "The baseline")
        found["other_maps"] = probabilistic.other_maps(options)
        gaze = probabilistic.refuse_zeros(Gaze(shape, protocol, **found), "The baseline")
        has_baseline = baseline is not None or crowd
        offers = {"points": points, "density": gaze.has_density, "other images": crowd, "baseline": has_baseline}
        return gaze, protocol, ["observers", *(need for need, offer in offers.items() if not offer)]

    def map_reader(self, kind: str | None, model: str = "") -> MapReader:
        return probabilistic.GazeMapReader(kind, model, signed_are_logits=False)

    def suited(self, settings: Settings, options: Options, examples: Iterable[np.ndarray]) -> Settings:
        if any(map(is_log_density, examples)):
            return probabilistic.suited(settings, options)
        is_idle = settings.protocol.density == "given" and given(options, _BLUR) and not options.get("references")
        if is_idle and settings.measures:
            raise SalmarkError("--sigma makes a density, and --densities gives one. Leave one of them out.")
        return settings

    def on_region(self, measure: Measure) -> Measure:
        return catalogue.on_region(measure)

    def implied(self, protocol: FixationProtocol, shares: np.ndarray) -> list[Measure]:
        is_due = protocol.empty_masks == "undefined" and (shares == 0).any()
        return [self.on_region(MEASURES["false_alarm"])] if is_due else []

    def notes(self, accumulator: Accumulator, dataset: Dataset, images: Sequence[str]) -> Iterator[str]:
        yield from probabilistic.notes(accumulator, dataset, images)
        if (counts := catalogue.OnRegion(selected_pixels)) in accumulator.settings.talliers:
            yield from notes.on_empty_masks(accumulator, dataset, images)
            yield from notes.on_thresholds(accumulator, counts)
        yield from notes.on_distances(accumulator, catalogue.OnRegion(SURFACES), images)

    def methods(self, protocol: FixationProtocol) -> Iterator[str]:
        yield f"A map of another size was resized to its truth ({protocol.resizing})."
        if protocol.baseline == "given":
            yield "Information gain is relative to a given baseline."
        if protocol.density == "blurred" and protocol.sigma:
            yield f"Densities were made by blurring the fixations with a Gaussian of σ = {protocol.sigma:g} px."


TASK = FixationTask()


def _refuse_strays(options: Options, of_points: Sequence[str]) -> None:
    for name in given(options, of_points) if options["fixations"] is None else ():
        raise SalmarkError(f"{flag_of(name)} is for --fixations. Leave it out.")


def _recognised_sigma(truths: Sequence[GazeSource], inputs: Sequence[Inputs], notes: list[str]) -> float | None:
    """The blur that the files' data set is known to use."""
    sigmas = {truth.usual_sigma(item) for truth, item in zip(truths, inputs, strict=True)}
    if len(sigmas) > 1:
        raise SalmarkError("These data sets use different blurs. Evaluate them apart, or pass one --sigma for all.")
    if (sigma := sigmas.pop()) is not None:
        notes.append(
            f"The blur is σ = {sigma:g} pixels, as is usual for this data set at this size. --sigma sets another."
        )
    return sigma


def _with_blur(protocol: FixationProtocol, options: Options, has_density: bool) -> FixationProtocol:
    sigma, pixels_per_degree = (options[name] for name in _BLUR)
    if pixels_per_degree is not None:
        if sigma is None or not pixels_per_degree > 0:
            raise SalmarkError("--pixels-per-degree must be above 0, and goes with --sigma in degrees, such as 1.")
        sigma *= pixels_per_degree
    density: Any = "given" if has_density else "none" if sigma is None else "blurred"
    return replace(protocol, density=density, sigma=None if sigma is None else float(sigma))


def _points(values: Any, shape: Shape, name: str) -> Points:
    rows = np.atleast_2d(as_array(values))
    if rows.ndim != 2 or rows.shape[1] != 2 or not len(rows) or rows.dtype.kind not in "uif":
        raise SalmarkError(
            f"`{name}` has the shape {rows.shape}, but must be rows of (x, y). "
            "For an image of points, pass np.argwhere(image)[:, ::-1]; pass a density as --densities."
        )
    x, y = rows.T
    inside = (x >= 0) & (x < shape[1]) & (y >= 0) & (y < shape[0])
    are_fractions = rows.dtype.kind == "f" and max(shape) > 4 and (abs(rows - 0.5) <= 0.5).all() and (rows % 1).any()
    if 2 * inside.sum() < len(rows) or are_fractions:
        raise SalmarkError(
            f"`{name}` are in another frame than the image of {shape[1]}×{shape[0]}: x runs to {x.max():g} and "
            f"y to {y.max():g}. Give (x, y) in pixels, and --size if the map is not of the image's size."
        )
    if not inside.all():
        warnings.warn(f"Dropped {counted(int((~inside).sum()), 'point')} of `{name}` outside the image.", stacklevel=5)
    return Points(x[inside], y[inside], shape)
