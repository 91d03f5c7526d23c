"""MATLAB files, of any version, to Python values."""

import io
import math
import struct
import zlib
from typing import Any

import numpy as np

from salmark.io.files import MAX_PIXELS, FilePath, check_size, open_file, size_of, without_warnings

# Element types and array classes of the level 5 format.
_MATRIX, _COMPRESSED = 14, 15
_NUMBER_TYPES = frozenset((1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18))
_CELL, _STRUCT, _OBJECT, _SPARSE, _LAST_NUMERIC = 1, 2, 3, 5, 15
_COMPLEX_FLAG = 0x800
_HEADER_BYTES = 128
_INFLATED_AT_ONCE = 1 << 16
_BEST_COMPRESSION = 1032


def read_variables(path: FilePath) -> dict[str, Any]:
    """The variables by name. Structs and cells differ between versions, so read them with `structs`."""
    from scipy.io import matlab

    with without_warnings(), open_file(path) as file:
        version = matlab.matfile_version(file)[0]
        if version == 2:
            import h5py

            with h5py.File(file) as store:
                _check_sizes(path, [entry.shape[::-1] for entry in store.values() if isinstance(entry, h5py.Dataset)])
                variables = {name: _from_hdf5(entry) for name, entry in store.items() if not name.startswith("#")}
        else:
            if size_of(path) * _BEST_COMPRESSION > MAX_PIXELS:
                _check_sizes(path, [shape for _, shape, _ in matlab.whosmat(file)])
            file.seek(0)
            content = file.read(size_of(path))
            if version == 1:
                _check_variables(memoryview(content))
            variables = matlab.loadmat(io.BytesIO(content))
    return {name: _plain(value, path) for name, value in variables.items() if not name.startswith("__")}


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
        # Version 7.3 stores a struct array as one list for each field.
        return [dict(zip(value, entry, strict=True)) for entry in zip(*value.values(), strict=True)]
    if isinstance(value, np.ndarray):
        if value.dtype.names:
            return list(value.flat) if field in value.dtype.names else []
        value = list(value.flat) if value.dtype == object else None
    return [found for cell in value for found in structs(cell, field)] if isinstance(value, list) else []


def text(value: Any) -> str:
    return str(np.asarray(value).item())


def _check_sizes(path: FilePath, shapes: list[tuple[int, ...]]) -> None:
    for shape in shapes:
        height, *others = [side for side in shape if side > 4] or [1]
        check_size(path, height, math.prod(others))


def _from_hdf5(entry: Any) -> Any:
    """Version 7.3 stores structs as groups, cells as references, and every array transposed."""
    kind = entry.attrs.get("MATLAB_class", b"")
    if "MATLAB_sparse" in entry.attrs:
        from scipy.sparse import csc_matrix

        parts = [entry[name][()] if name in entry else np.empty(0, int) for name in ("data", "ir", "jc")]
        return csc_matrix(tuple(parts), (int(entry.attrs["MATLAB_sparse"]), len(parts[2]) - 1))
    if not hasattr(entry, "dtype"):
        return {name: _from_hdf5(field) for name, field in entry.items()}
    values = np.empty(0) if entry.attrs.get("MATLAB_empty") else entry[()].T
    if values.dtype == object:
        return [_from_hdf5(entry.file[reference]) for reference in values.ravel("F")]
    if kind in (b"char", "char"):
        return values.astype("<u2").tobytes().decode("utf-16-le")
    return values.squeeze()


def _plain(value: Any, path: FilePath) -> Any:
    if hasattr(value, "toarray"):
        check_size(path, *value.shape)
        value = value.tocsc()
        value.check_format(full_check=True)
        # SciPy skips this check for a matrix that claims to be empty.
        if (np.diff(value.indptr) < 0).any():
            raise ValueError("the columns of a sparse matrix are out of order")
        return value.toarray()
    return value.squeeze() if isinstance(value, np.ndarray) else value


def _check_variables(content: memoryview) -> None:
    """Raise if a level 5 file is damaged. SciPy trusts its types and sizes, and crashes on wrong ones."""
    order = "<" if content[_HEADER_BYTES - 2 : _HEADER_BYTES] == b"IM" else ">"
    for kind, body in _elements(content[_HEADER_BYTES:], order):
        if kind != _COMPRESSED:
            _check_matrix(kind, body, order)
            continue
        # SciPy parses as it inflates, so it would meet the damage before the checksum.
        stream = zlib.decompressobj()
        for start in range(0, len(body), _INFLATED_AT_ONCE):
            stream.decompress(body[start : start + _INFLATED_AT_ONCE])
        if not stream.eof:
            raise ValueError("a compressed variable is cut short")


def _elements(content: memoryview, order: str) -> list[tuple[int, memoryview]]:
    elements, position = [], 0
    while position < len(content):
        kind, size = struct.unpack_from(order + "II", content, position)
        start = position + 8
        if kind >> 16:
            # Up to four bytes of data share their eight with the type and the size.
            kind, size, start = kind & 0xFFFF, kind >> 16, position + 4
        if start + size > len(content):
            raise ValueError("an element is cut short")
        elements.append((kind, content[start : start + size]))
        position = start + size + (0 if kind == _COMPRESSED else (position - start - size) % 8)
    return elements


def _check_matrix(kind: int, content: memoryview, order: str) -> None:
    if kind != _MATRIX:
        raise ValueError("an array is missing")
    if not content:
        return
    (_, flag_bytes), (_, sides), _, *parts = _elements(content, order)
    flags, _ = struct.unpack(order + "II", flag_bytes)
    array_class = flags & 0xFF
    if array_class > _LAST_NUMERIC:
        # Function handles and class instances wrap one array.
        _check_matrix(*parts[-1], order)
        return
    count = math.prod(np.frombuffer(sides, order + "i4").tolist())
    if len(sides) < 8 or (count > len(content) and array_class != _SPARSE):
        raise ValueError("an array has an impossible size")
    if array_class == _CELL:
        numbers, arrays = 0, count
    elif array_class in (_STRUCT, _OBJECT):
        numbers = 2 if array_class == _STRUCT else 3
        (name_length,) = struct.unpack(order + "i", parts[numbers - 2][1])
        arrays = count * (len(parts[numbers - 1][1]) // max(name_length, 1))
    else:
        numbers, arrays = (3 if array_class == _SPARSE else 1) + bool(flags & _COMPLEX_FLAG), 0
    if len(parts) != numbers + arrays or any(kind not in _NUMBER_TYPES for kind, _ in parts[:numbers]):
        raise ValueError("an array does not hold what its class and size promise")
    for part in parts[numbers:]:
        _check_matrix(*part, order)
