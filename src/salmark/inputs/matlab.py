"""MATLAB files, of any version, to Python values."""

import warnings
from os import PathLike, fspath
from typing import Any

from pymatreader import read_mat


def read_variables(path: str | PathLike[str]) -> dict[str, Any]:
    with warnings.catch_warnings(action="ignore"):
        variables = read_mat(fspath(path))
    return {name: value for name, value in variables.items() if not name.startswith("__")}
