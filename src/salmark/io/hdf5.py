"""pysaliency's HDF5 files, which hold one array for each image. They are shown as zip archives of .npy files."""

import io
import re
import zipfile
from typing import Any

import numpy as np

SUFFIXES = (".hdf5", ".h5")

_EXTENSION = re.compile(r"\.(jpe?g|jfif|png|bmp|tiff?|webp|gif|p[gpb]m|npy|mat)$", re.IGNORECASE)
_HAS_UTF8_NAME = 0x800


class Hdf5File:
    """It has the two methods of `ZipFile` that an archive uses, and is open only while it is read."""

    def __init__(self, path: str) -> None:
        import h5py

        self._path = path
        self._members: dict[zipfile.ZipInfo, tuple[str, bytes]] = {}
        with h5py.File(path, "r") as store:
            store.visititems(lambda key, entry: self._add(key, entry) if isinstance(entry, h5py.Dataset) else None)

    def infolist(self) -> list[zipfile.ZipInfo]:
        return list(self._members)

    def open(self, member: zipfile.ZipInfo) -> io.BytesIO:
        return _Npy(self._path, *self._members[member])

    def _add(self, key: str, entry: Any) -> None:
        header, member = io.BytesIO(), zipfile.ZipInfo(_EXTENSION.sub("", key) + ".npy")
        layout = {"descr": entry.dtype.str, "fortran_order": False, "shape": entry.shape or ()}
        np.lib.format.write_array_header_1_0(header, layout)
        member.flag_bits, member.CRC = _HAS_UTF8_NAME, len(self._members)
        member.file_size = header.tell() + (entry.size or 0) * entry.dtype.itemsize
        self._members[member] = key, header.getvalue()


class _Npy(io.BytesIO):
    """The array is unpacked only for a reader that goes beyond the header."""

    def __init__(self, path: str, key: str, header: bytes) -> None:
        super().__init__(header)
        self._path, self._key, self._is_whole = path, key, False

    def peek(self, size: int) -> bytes:
        return self.getvalue()[:size]

    def read(self, size: int | None = -1) -> bytes:
        import h5py

        if (content := super().read(size)) or self._is_whole:
            return content
        start, self._is_whole = self.tell(), True
        with h5py.File(self._path, "r") as store:
            self.write(store[self._key][()])
        self.seek(start)
        return super().read(size)
