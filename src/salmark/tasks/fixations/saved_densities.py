"""Writing the fixation densities of a run as images."""

from pathlib import Path
from typing import Any

import numpy as np

from salmark.io.marked_images import earlier_recipes, refuse_stray_names, write_marked
from salmark.io.patterns import fill, has
from salmark.parallel.workers import Compute, run_chunks
from salmark.runs.run import Run

_CHUNK = 8


def save_densities(run: Run, folder: str, compute: Compute) -> None:
    """As 16-bit PNG, because 8 bits would cut off the tails on which KL depends."""
    datasets = [dataset for dataset in run.datasets if dataset.files]
    if len(datasets) > 1 and not has(folder, "dataset"):
        folder += "/{dataset}"
    jobs = [
        (
            run.protocol,
            source._replace(crowd=None, clip=None),
            Path(fill(folder, "dataset", dataset.name), f"{image}.png").absolute(),
        )
        for dataset in datasets
        if dataset.files
        for image, source in dataset.files.truths.items()
    ]
    refuse_stray_names((image for dataset in datasets for image in dataset.images), folder)
    earlier_recipes((path for _, _, path in jobs), "density")
    chunks = [jobs[start : start + _CHUNK] for start in range(0, len(jobs), _CHUNK)]
    for finished, _ in enumerate(run_chunks(_write, chunks, compute, seconds=0.03 * len(jobs), memory=0), start=1):
        compute.progress("Saving densities", min(finished * _CHUNK, len(jobs)), len(jobs))


def _write(jobs: list[tuple[Any, Any, Path]]) -> None:
    for protocol, source, path in jobs:
        density = source.load(protocol)[0].density
        write_marked(path, np.rint(density.values * (65535 / (density.high or 1))).astype(np.uint16), "density")
