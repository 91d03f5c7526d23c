"""A scorecard's truth, which must be opened before there are any maps."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from salmark.errors import SalmarkError
from salmark.evaluation.fixation_truth import FixationFiles, blur_protocol, recognised_sigma
from salmark.evaluation.mask_truth import MaskFolder
from salmark.evaluation.truths import TruthSet
from salmark.inputs import patterns, toolkit
from salmark.inputs.layout import DatasetFiles, Location, find_layout
from salmark.inputs.typed import fixation_options
from salmark.measures.protocols import Protocol, resolve_protocol

_READING: dict[str, Any] = {"columns": None, "one_based": False, "drop_first": False, "screen": None, "placement": None}
_OF_POINTS = (*_READING, "size", "sigma", "pixels_per_degree")


def open_truth(
    locations: Mapping[str, Location | None], options: Mapping[str, Any], notes: list[str]
) -> tuple[DatasetFiles, TruthSet, Protocol, list[str]]:
    """The data set's files, its truth, the protocol, and what measures cannot have. Options are `evaluate`'s."""
    given = {role: patterns.normalised(location) for role, location in locations.items() if location is not None}
    if ("masks" in given) == ("fixations" in given or "densities" in given):
        raise SalmarkError("Give one kind of truth, --masks or --fixations, or else a table with --published.")
    if any(patterns.has(location, "dataset") for location in given.values()) or toolkit.is_config(
        given.get("masks", "")
    ):
        raise SalmarkError("A scorecard ranks models on one data set. Give the path of that one.")
    of_points = {name: value for name, value in options.items() if name in _OF_POINTS and value not in (None, False)}
    if of_points and "fixations" not in given:
        raise SalmarkError(f"--{next(iter(of_points)).replace('_', '-')} is for --fixations. Leave it out.")
    choices = {name: value for name, value in options.items() if name not in (*_OF_POINTS, "protocol")}
    kind = "masks" if "masks" in given else "fixations"
    protocol = resolve_protocol(kind, options.get("protocol", "standard"), choices)
    (files,) = find_layout({"none yet": "."}, given).datasets
    lacking = ["photo"] * ("images" not in given)
    if kind == "masks":
        masks = MaskFolder(given["masks"], is_threshold_stated=choices.get("mask_threshold") is not None)
        return files, masks, protocol, lacking
    reading: dict[str, Any] = {name: of_points.get(name, default) for name, default in _READING.items()}
    gaze = FixationFiles(given, fixation_options(*reading.values()), size=of_points.get("size"), with_references=False)
    sigma, per_degree = options.get("sigma"), options.get("pixels_per_degree")
    if sigma is None and per_degree is None and "densities" not in given:
        sigma = recognised_sigma([gaze], notes)
    protocol = blur_protocol(protocol, sigma, per_degree, is_density_given="densities" in given)
    lacking += ["points"] * ("fixations" not in given) + ["density"] * (protocol.density == "none")
    return files, gaze, replace(protocol, drop_first=reading["drop_first"]), lacking
