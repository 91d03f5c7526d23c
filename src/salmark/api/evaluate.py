"""Scoring folders of maps."""

import os
from collections.abc import Sequence
from concurrent.futures import Executor
from typing import Any

from salmark.api.computing import computing
from salmark.api.results import Results
from salmark.errors import SalmarkError
from salmark.evaluation.engine import evaluate_layout
from salmark.evaluation.mask_truth import MaskFolder
from salmark.evaluation.run import Video
from salmark.evaluation.study import Study
from salmark.inputs.layout import Location, Maps, find_layout
from salmark.measures.protocols import resolve_protocol
from salmark.statistics.paired import Testing


def evaluate(
    maps: Maps,
    *,
    masks: Location | None = None,
    images: Location | None = None,
    protocol: str = "standard",
    measures: str | Sequence[str] | None = None,
    missing: str = "error",
    by: Location | Sequence[Location] = (),
    pool_frames: bool = False,
    trim_frames: int = 0,
    test: str = "t",
    alpha: float = 0.05,
    seed: int = 0,
    workers: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    **choices: Any,
) -> Results:
    if masks is None:
        raise SalmarkError("There is no truth to score against. Pass --masks, --fixations or --densities.")
    study = Study.of(
        resolve_protocol("masks", protocol, choices),
        measures,
        Testing(test, alpha, seed),
        Video(pool_frames, trim_frames),
    )
    study.check_photos(images is not None)
    layout = find_layout(maps, {"masks": masks, "images": images})
    with computing(workers, executor, scheduler, progress) as compute:
        run = evaluate_layout(
            layout,
            lambda files: MaskFolder(
                files.truth["masks"],
                is_threshold_stated=choices.get("mask_threshold") is not None,
                needs_photos=bool(study.requiring("photo")),
            ),
            study,
            compute,
            missing=missing,
            by=[by] if isinstance(by, str | os.PathLike) else by,
        )
    return Results.of(run)
