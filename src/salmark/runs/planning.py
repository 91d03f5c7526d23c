"""From the paths and options that a user gives to each data set's truth and the protocol."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from salmark.core.protocol import resolve_protocol
from salmark.core.task import TruthSet
from salmark.errors import SalmarkError
from salmark.io.layout import Layout, Location, Maps, find_layout
from salmark.tasks.fixations.files.typed import fixation_options
from salmark.tasks.fixations.source import FixationFiles, blur_protocol, recognised_sigma
from salmark.tasks.masks.task import MaskFolder

_READING = ("columns", "one_based", "drop_first", "screen", "placement")
_OF_POINTS = (*_READING, "size", "sigma", "pixels_per_degree", "references")


class Opened(NamedTuple):
    layout: Layout
    truths: list[TruthSet]
    protocol: Any
    lacking: list[str]
    """What measures may require, but this truth cannot give."""


def open_truths(maps: Maps, locations: Mapping[str, Location | None], options: Mapping[str, Any]) -> Opened:
    """`locations` are by role. `options` are the protocol, its overridden choices and those for fixations."""
    given = {role for role, location in locations.items() if location is not None}
    if ("masks" in given) == bool(given & {"fixations", "densities"}):
        raise SalmarkError("Give one kind of truth: either --masks, or --fixations, --densities or both of those.")
    if "fixations" not in given and (
        stray := [name for name in _OF_POINTS if options.get(name) is not None and options[name] is not False]
    ):
        raise SalmarkError(f"--{stray[0].replace('_', '-')} is for --fixations. Leave it out.")
    if "densities" in given and options.get("sigma") is not None and not options.get("references"):
        raise SalmarkError("--sigma makes densities, and --densities gives them. Leave one of them out.")
    if "density" in options:
        raise SalmarkError("`density` is for one map. For folders, pass `densities`.")
    choices = {name: value for name, value in options.items() if name not in (*_OF_POINTS, "protocol")}
    kind = "masks" if "masks" in given else "fixations"
    protocol = resolve_protocol(kind, options.get("protocol", "standard"), choices)
    layout = find_layout(maps, locations)
    lacking = ["photo"] * ("images" not in given)
    if kind == "masks":
        is_stated = choices.get("mask_threshold") is not None
        folders = [MaskFolder(files.truth["masks"], is_threshold_stated=is_stated) for files in layout.datasets]
        return Opened(layout, list(folders), protocol, lacking)
    reading = fixation_options(**{name: options[name] for name in _READING if name in options})
    gazes = [
        FixationFiles(files.truth, reading, size=options.get("size"), with_references=options.get("references", False))
        for files in layout.datasets
    ]
    sigma, pixels_per_degree = options.get("sigma"), options.get("pixels_per_degree")
    if sigma is None and pixels_per_degree is None and "densities" not in given:
        sigma = recognised_sigma(gazes, layout.notes)
    protocol = blur_protocol(protocol, sigma, pixels_per_degree, is_density_given="densities" in given)
    lacking += ["points"] * ("fixations" not in given) + ["density"] * (protocol.density == "none")
    return Opened(layout, list(gazes), replace(protocol, drop_first=reading.drop_first), lacking)
