import os
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of real data sets, which are other people's work and so are not in the repository."""
    folder = Path(os.environ.get("SALMARK_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the real data sets are absent; SALMARK_TEST_DATA names their folder")
    return folder


@pytest.fixture
def rng():
    return np.random.default_rng(2027)


@pytest.fixture(params=["short", "long"])
def either_length(request, monkeypatch):
    """Short and long tables are split by different libraries, and must read alike."""
    if request.param == "long":
        monkeypatch.setattr("salmark.io.tables._FEW_CHARACTERS", 0)
