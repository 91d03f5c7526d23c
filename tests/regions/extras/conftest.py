import json
import os
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from PIL import Image

from salmark.regions.mask import Mask, MaskPair
from salmark.regions.registry import MEASURES
from salmark.tasks.masks.task import TASK


class Case(NamedTuple):
    name: str
    mask: np.ndarray
    maps: np.ndarray
    photo: np.ndarray


@pytest.fixture(scope="session")
def peer(tmp_path_factory):
    """Scores (mask, maps, photo) cases with PySODMetrics, as pysodmetrics_scores.py describes."""
    python = os.environ.get("SALMARK_TEST_PYSODMETRICS")
    if not python:
        pytest.skip("PySODMetrics is absent; SALMARK_TEST_PYSODMETRICS names the Python of its environment")

    def scores(cases, *families):
        path = tmp_path_factory.mktemp("peer") / "cases.npz"
        arrays = {}
        for index, (mask, maps, photo) in enumerate(cases):
            arrays |= {f"mask_{index}": mask * np.uint8(255), f"maps_{index}": maps, f"photo_{index}": photo}
        np.savez(path, **arrays)
        command = [python, Path(__file__).with_name("pysodmetrics_scores.py"), path, *families]
        one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE, env=one_thread).stdout)

    return scores


@pytest.fixture(scope="session")
def sod_models(data):
    return {model: data / "sod" / "maps" / model for model in ("Amulet", "DSS", "PiCANet")}


@pytest.fixture(scope="session")
def sod_cases(data, sod_models):
    """A seeded few of the SOD sample's images."""

    def read(folder, name, mode="L"):
        with Image.open(next(folder.glob(f"{name}.*"))) as image:
            return np.array(image.convert(mode))

    names = sorted(path.stem for path in (data / "sod" / "masks").iterdir())
    return [
        Case(
            name,
            read(data / "sod" / "masks", name) > 128,
            np.stack([read(folder, name) for folder in sod_models.values()]),
            read(data / "sod" / "images", name, "RGB"),
        )
        for name in sorted(np.random.default_rng(2027).choice(names, 3, replace=False).tolist())
    ]


@pytest.fixture(scope="session")
def curve_of():
    """A measure's score at each threshold, for a map and a boolean mask."""

    def curve(name, saliency, mask, protocol="pysodmetrics"):
        quantity, settings = MEASURES[name].quantity, TASK.protocols[protocol]
        return quantity.scores(quantity.tally(MaskPair(saliency, Mask(mask), settings))[None], settings)[0]

    return curve
