"""The whole job, on generated scenes."""

import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from salmark.api.demo_scenes import scene
from salmark.api.scorecard import scorecard
from salmark.api.scorecard_results import Scorecard
from salmark.atomic import check_replaceable, replace_files
from salmark.models.built_in import built_in_models

SCENES, _ATTACKED = 24, 8
_FILES = ("images/scene*.jpg", "masks/scene*.png", "fixations.csv")


def run_demo(folder: Path, *, workers: int | None = None) -> Scorecard:
    """Write the scenes to folder/data and every built-in model's maps to folder/maps, and rank the models."""
    data = folder / "data"
    # The scenes must not join a data set of the user's that has the same layout.
    check_replaceable(data, _FILES, [f"{kind}/*.{suffix}" for kind in ("images", "masks") for suffix in ("jpg", "png")])
    replace_files(data, _FILES, _data_files())
    found = scorecard(
        list(built_in_models()),
        images=data / "images",
        masks=data / "masks",
        sample=_ATTACKED,
        keep_maps=folder / "maps",
        workers=workers,
    )
    found.notes.insert(0, f"The {SCENES} scenes are synthetic: they show how salmark works, not which model is best.")
    return found


def _data_files() -> Iterator[tuple[str, bytes]]:
    rows = ["image,observer,x,y"]
    for index in range(SCENES):
        name = f"scene{index + 1:02}"
        photo, mask, fixations = scene(index)
        yield f"images/{name}.jpg", _encoded(photo, "JPEG", quality=95, subsampling=0)
        yield f"masks/{name}.png", _encoded(mask * np.uint8(255), "PNG")
        rows += [f"{name},{observer},{x:.0f},{y:.0f}" for observer, path in enumerate(fixations, 1) for x, y in path]
    yield "fixations.csv", "\n".join([*rows, ""]).encode()


def _encoded(pixels: np.ndarray, file_format: str, **options: int) -> bytes:
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, file_format, **options)
    return content.getvalue()
