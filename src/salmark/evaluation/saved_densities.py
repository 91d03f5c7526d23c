"""Writing the fixation densities of a run as images."""

import io
from pathlib import Path
from typing import Any

import numpy as np

from salmark.atomic import write_bytes
from salmark.errors import FileError, SalmarkError, some
from salmark.evaluation.run import Run
from salmark.evaluation.workers import Compute, run_chunks
from salmark.inputs.decoding import opened
from salmark.inputs.patterns import fill, has

_MARK = ("Software", "salmark density")
_CHUNK = 8


def save_densities(run: Run, folder: str, compute: Compute) -> None:
    """As 16-bit PNG, because 8 bits would cut off the tails on which KL depends."""
    datasets = [dataset for dataset in run.datasets if dataset.files]
    if len(datasets) > 1 and not has(folder, "dataset"):
        folder += "/{dataset}"
    jobs = [
        (
            run.protocol,
            source._replace(crowd=None),
            Path(fill(folder, "dataset", dataset.name), f"{image}.png").absolute(),
        )
        for dataset in datasets
        if dataset.files
        for image, source in dataset.files.truths.items()
    ]
    if strays := [image for dataset in datasets for image in dataset.images if {"", ".."} & set(image.split("/"))]:
        raise SalmarkError(f"These images' names lead out of {folder}: {some(strays)}. Rename them.")
    if foreign := [path for _, _, path in jobs if path.exists() and not _is_ours(path)]:
        raise SalmarkError(f"salmark did not write {some(foreign)}, and will not replace it. Choose another folder.")
    chunks = [jobs[start : start + _CHUNK] for start in range(0, len(jobs), _CHUNK)]
    for finished, _ in enumerate(run_chunks(_write, chunks, compute, seconds=0.03 * len(jobs), memory=0), start=1):
        compute.progress("Saving densities", min(finished * _CHUNK, len(jobs)), len(jobs))


def _is_ours(path: Path) -> bool:
    try:
        with opened(path) as image:
            return image.info.get(_MARK[0]) == _MARK[1]
    except FileError:
        return False


def _write(jobs: list[tuple[Any, Any, Path]]) -> None:
    from PIL import Image, PngImagePlugin

    text = PngImagePlugin.PngInfo()
    text.add_text(*_MARK)
    for protocol, source, path in jobs:
        density = source.load(protocol)[0].density
        content = io.BytesIO()
        levels = np.rint(density.values * (65535 / (density.high or 1))).astype(np.uint16)
        Image.fromarray(levels).save(content, "PNG", pnginfo=text, compress_level=1)
        write_bytes(path, content.getvalue())
