"""Zip archives and HDF5 files, read in place. A path leads into one as into a folder: maps.zip/ours/cat.png."""

import io
import os
import posixpath
import re
import zipfile
from collections import defaultdict
from functools import lru_cache
from typing import IO, Any

from salmark.errors import FileError, SalmarkError
from salmark.io import hdf5, lfs

SUFFIX = ".zip"
SUFFIXES = (SUFFIX, *hdf5.SUFFIXES)
OTHER_SUFFIXES = (".tar", ".gz", ".tgz", ".bz2", ".xz", ".rar", ".7z")

_END = re.compile(r"\.(zip|hdf5|h5)(?=[/\\]|$)", re.IGNORECASE)
_IS_ENCRYPTED, _HAS_UTF8_NAME = 0x1, 0x800
# These methods expand all that they are given at once, so nothing could stop a member that is too large.
_UNBOUNDED, _MOST_UNBOUNDED_BYTES = (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA), 200_000_000


class Archive:
    def __init__(self, path: str) -> None:
        self.path = path
        self._zip = hdf5.Hdf5File(path) if path.lower().endswith(hdf5.SUFFIXES) else zipfile.ZipFile(_Reopened(path))
        self.members: dict[str, zipfile.ZipInfo] = {}
        self.folders: dict[str, dict[str, bool]] = defaultdict(dict, {"": {}})
        """By folder and name, whether each thing in it is a folder too."""
        for member, name in _names(self._zip.infolist()).items():
            is_folder = name.endswith(("/", "\\"))
            name = posixpath.normpath("/" + name.replace("\\", "/")).lstrip("/")
            if not is_folder and self.members.setdefault(name, member).CRC != member.CRC:
                raise SalmarkError(f"{path} holds two different files called {name}. Make the archive again.")
            while name:
                name, _, last = name.rpartition("/")
                self.folders[name][last], is_folder = is_folder, True
        tops = {name: is_folder for name, is_folder in self.folders[""].items() if not is_clutter(name)}
        self.wrapper = next(iter(tops)) if list(tops.values()) == [True] else ""
        """The one folder that holds everything, which a path may leave out."""

    def find(self, inner: str) -> str | None:
        names = (inner, f"{self.wrapper}/{inner}")
        return next((name for name in names if name in self.members or name in self.folders), None)

    def open(self, name: str) -> IO[bytes]:
        member = self.members[name]
        if member.flag_bits & _IS_ENCRYPTED:
            raise SalmarkError(f"{self.path} needs a password. Extract it, and give the folder.")
        try:
            if member.compress_type in _UNBOUNDED and member.file_size > _MOST_UNBOUNDED_BYTES:
                raise NotImplementedError
            return self._zip.open(member)
        except NotImplementedError as error:
            raise SalmarkError(f"{self.path} uses an unusual compression. Extract it, and give the folder.") from error


def _names(members: list[zipfile.ZipInfo]) -> dict[zipfile.ZipInfo, str]:
    """Names in an unknown encoding keep their bytes, as on a Linux disk, unless all of them are UTF-8.

    One name would not tell: some words in GBK are valid UTF-8.
    """
    unknown = {
        member: member.filename.encode("cp437")
        for member in members
        if not member.flag_bits & _HAS_UTF8_NAME and member.filename == member.orig_filename.replace(os.sep, "/")
    }
    try:
        names = {member: name.decode() for member, name in unknown.items()}
    except UnicodeDecodeError:
        names = {member: name.decode("ascii", "surrogateescape") for member, name in unknown.items()}
    return {member: names.get(member, member.filename) for member in members}


def is_clutter(name: str) -> bool:
    """Whether an operating system or an archiver left this file or folder."""
    return name.startswith(".") or name in ("__MACOSX", "__pycache__", "@eaDir", "Thumbs.db", "desktop.ini")


def inside(path: str) -> tuple[Archive, str | None] | None:
    """The archive that a path leads into, and what it names there, if anything."""
    # Every file is asked for, and the expression is slow.
    if ".zip" not in (lower := path.lower()) and ".h" not in lower:
        return None
    for end in _END.finditer(path):
        if os.path.isfile(outer := path[: end.end()]):
            status = os.stat(outer)
            archive = _archive(os.path.abspath(outer), status.st_mtime_ns, status.st_size)
            return archive, archive.find(path[end.end() :].replace(os.sep, "/").strip("/"))
    return None


@lru_cache(256)
def _archive(path: str, *edition: int) -> Archive:
    try:
        with open(path, "rb") as file:
            lfs.refuse_pointer(path, file.read(lfs.POINTER_BYTES))
        return Archive(path)
    except SalmarkError:
        raise
    except (zipfile.BadZipFile, OSError, ValueError, KeyError, RuntimeError) as error:
        kind = "an HDF5 file" if path.lower().endswith(hdf5.SUFFIXES) else "a zip archive"
        raise FileError(path, f"cannot be read as {kind} ({error}). Download or copy it again.") from error


class _Reopened(io.RawIOBase):
    """A file that is open only while it is read. So Windows can replace it, and forked processes share no position."""

    def __init__(self, path: str) -> None:
        self._path, self._position, self._size = path, 0, os.path.getsize(path)

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        if (position := offset + (0, self._position, self._size)[whence]) < 0:
            raise OSError("the file is too short")
        self._position = position
        return position

    def read(self, size: int = -1) -> Any:
        with open(self._path, "rb", buffering=0) as file:
            file.seek(self._position)
            content = file.read(min(size, self._size))
        self._position += len(content)
        return content
