"""MATLAB files, of any version, to Python values."""

import warnings
from os import PathLike, fspath
from typing import Any

import numpy as np


def read_variables(path: str | PathLike[str]) -> dict[str, Any]:
    """The variables by name. Structs and cells differ between versions, so read them with `structs`."""
    from scipy.io import matlab
    from scipy.sparse import issparse

    with warnings.catch_warnings(action="ignore"), open(path, "rb") as file:
        if matlab.matfile_version(file)[0] == 2:
            from pymatreader import read_mat

            variables = read_mat(fspath(path))
        else:
            # pymatreader would take three times as long, to convert every struct.
            variables = matlab.loadmat(file)
    return {
        name: value.toarray() if issparse(value) else value
        for name, value in variables.items()
        if not name.startswith("__")
    }


def matrices(variables: dict[str, Any]) -> dict[str, np.ndarray]:
    """The variables that are arrays of numbers, scalars aside."""
    return {
        name: value
        for name, value in variables.items()
        if isinstance(value, np.ndarray) and value.dtype.kind in "buif" and value.size > 1
    }


def structs(value: Any, field: str) -> list[Any]:
    """The structs that have `field`, from a struct array or a cell of structs."""
    if isinstance(value, dict):
        if field not in value:
            return []
        if not isinstance(value[field], list):
            return [value]
        # pymatreader gives a struct array as one list for each field.
        return [dict(zip(value, entry, strict=True)) for entry in zip(*value.values(), strict=True)]
    if isinstance(value, np.ndarray):
        if value.dtype.names:
            return list(value.flat) if field in value.dtype.names else []
        value = list(value.flat) if value.dtype == object else None
    return [struct for cell in value for struct in structs(cell, field)] if isinstance(value, list) else []


def text(value: Any) -> str:
    return str(np.asarray(value).item())
