"""Scoring folders of maps."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from typing import Any

from salmark.api.computing import computing
from salmark.api.results import Results
from salmark.core.protocol import Protocol
from salmark.errors import SalmarkError
from salmark.io.layout import Location, Maps
from salmark.runs.engine import evaluate_layout
from salmark.runs.planning import open_truths
from salmark.runs.run import Video
from salmark.runs.settings import Study
from salmark.statistics.paired import Testing


def evaluate(
    maps: Maps,
    *,
    masks: Location | None = None,
    fixations: Location | None = None,
    densities: Location | None = None,
    images: Location | None = None,
    protocol: str | Protocol = "standard",
    measures: str | Sequence[str] | None = None,
    missing: str = "error",
    by: Location | Sequence[Location] = (),
    pool_frames: bool = False,
    trim_frames: int = 0,
    size: str | tuple[int, int] | None = None,
    sigma: float | None = None,
    pixels_per_degree: float | None = None,
    columns: str | Mapping[str, str] | None = None,
    one_based: bool = False,
    drop_first: bool = False,
    screen: str | tuple[int, int] | None = None,
    placement: str | Sequence[float] | None = None,
    references: bool = False,
    save_densities: Location | None = None,
    test: str = "t",
    alpha: float = 0.05,
    seed: int = 0,
    workers: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    **choices: Any,
) -> Results:
    """Score folders of saliency maps against masks, or against fixations and their densities.

    Parameters
    ----------
    maps
        A mapping from model name to folder, a list of folders, or one path. Any path may hold {model},
        {dataset}, {clip} and {image}.
    masks, fixations, densities
        The truth. Fixations and densities may come together.
    images
        The photos: for their sizes, the report's gallery and measures that need them.
    protocol
        "standard"; for masks "pysodmetrics", "basnet" or "achanta"; for fixations "mit".
    measures
        Names of measures or sets.
    missing
        "error", or "common" to score the images that all models have.
    by
        Also score groups apart: "subfolder", "size", a table of image attributes, or a list of these.
    pool_frames, trim_frames
        For video: average over all frames instead of over clips; drop this many at each end of a clip.
    size
        The width and height of the fixated images, or "maps" if each map has its image's size.
    sigma, pixels_per_degree
        The blur that turns fixations into a density: in pixels, or in degrees if the second is given.
    columns, one_based, drop_first, screen, placement
        How a fixation file is read.
    references
        Add rows for the center bias and the human ceiling.
    save_densities
        A folder to write the densities to.
    test, alpha, seed
        "t", "wilcoxon" or "permutation"; the significance level; the seed of all resampling.
    workers, executor, scheduler
        The number of local processes, any `concurrent.futures` executor, or a Dask scheduler's address.
    **choices
        Fields of the protocol to override, such as ``averaging="pooled"``.

    Raises
    ------
    SalmarkError
        For any bad input, with the file and the remedy.
    """
    testing, video = Testing(test, alpha, seed), Video(pool_frames, trim_frames)
    options = {
        "protocol": protocol,
        "size": size,
        "sigma": sigma,
        "pixels_per_degree": pixels_per_degree,
        "columns": columns,
        "one_based": one_based,
        "drop_first": drop_first,
        "screen": screen,
        "placement": placement,
        "references": references,
    }
    locations = {"masks": masks, "fixations": fixations, "densities": densities, "images": images}
    layout, truths, settings, lacking = open_truths(maps, locations, options | choices)
    if save_densities is not None and (masks is not None or settings.density != "blurred"):
        raise SalmarkError("--save-densities writes blurred fixations. Pass --fixations and --sigma, not --densities.")
    study = Study.of(settings, measures, testing, video, lacking)
    if study.is_default_set and "density" in lacking:
        layout.notes.append("For CC, SIM, KL and the measures of regions, pass --sigma PIXELS or --densities DIR.")
    with computing(workers, executor, scheduler, progress) as compute:
        keys = [by] if isinstance(by, str | os.PathLike) else by
        run = evaluate_layout(layout, truths, study, compute, missing=missing, by=keys)
        if save_densities is not None:
            from salmark.tasks.fixations import saved_densities

            saved_densities.save_densities(run, os.fspath(save_densities), compute)
    return Results.of(run, workers)
