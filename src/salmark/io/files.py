"""The one way to the user's input files, which may lie in a zip archive."""

import errno
import io
import os
import stat
import threading
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

from salmark.errors import FileError, SalmarkError, counted, some
from salmark.io import archives, lfs

FilePath = str | os.PathLike[str]

MAX_PIXELS = 250_000_000
UNREADABLE = "cannot be read: it is empty, cut short, damaged or not an image. Write or copy it again."
ABSENT = f"cannot be opened ({os.strerror(errno.ENOENT)}). Check the path."

_MOST_MEMBER_BYTES = 8 * MAX_PIXELS + 10**6
_GLOBAL_SETTINGS = threading.RLock()


def exists(path: FilePath) -> bool:
    found = archives.inside(os.fspath(path))
    return found[1] is not None if found else os.path.lexists(path)


def is_file(path: FilePath) -> bool:
    return exists(path) and not is_folder(path)


def is_folder(path: FilePath) -> bool:
    found = archives.inside(os.fspath(path))
    return found[1] in found[0].folders if found else os.path.isdir(path)


def resolved(path: str) -> str:
    """An archive stands in for a missing folder of its name."""
    parts = path.split("/")
    for depth in () if exists(path) else range(1, len(parts) + 1):
        head = "/".join(parts[:depth])
        for suffix in archives.SUFFIXES if head and not os.path.lexists(head) else ():
            if os.path.isfile(head + suffix):
                return head + suffix + path[len(head) :]
    return path


def folder_name(path: str) -> str:
    """The path as `resolved` takes it: without an archive's extension, unless a folder has that name."""
    plain = path.rpartition(".")[0]
    return plain if path.endswith(archives.SUFFIXES) and not os.path.lexists(plain) else path


def entries(folder: str) -> dict[str, bool]:
    """By name, whether each thing in a folder is a folder too. Clutter is left out."""
    if not is_folder(folder):
        return {}
    if found := archives.inside(folder):
        archive, inner = found
        is_namesake = archive.wrapper.lower() + archives.SUFFIX == os.path.basename(archive.path).lower()
        listing = archive.folders[inner or archive.wrapper * is_namesake]
        return {name: is_subfolder for name, is_subfolder in listing.items() if not archives.is_clutter(name)}
    try:
        with os.scandir(folder) as things:
            return {entry.name: _is_subfolder(entry) for entry in things if not archives.is_clutter(entry.name)}
    except OSError as error:
        raise SalmarkError(f"{folder} cannot be listed ({error.strerror}). Check its rights.") from error


def walk(folder: str, *, nested: bool = True, above: tuple[str, ...] = ()) -> Iterator[str]:
    """The files in a folder, as paths below it with forward slashes. An archive among them is not entered."""
    if (found := archives.inside(folder)) and found[1] == "" and found[0].wrapper:
        folder = f"{folder}/{found[0].wrapper}"
    if (real := os.path.realpath(folder)) in above:
        raise SalmarkError(f"{folder} is a link that loops: it leads to a folder above itself. Remove it.")
    for name, is_subfolder in entries(folder).items():
        if not is_subfolder:
            yield name
        elif nested:
            yield from (f"{name}/{below}" for below in walk(os.path.join(folder, name), above=(*above, real)))


def open_file(path: FilePath) -> IO[bytes]:
    return open_sized(path)[0]


def open_sized(path: FilePath) -> tuple[IO[bytes], int]:
    """Read with that size, or a member that understates its own would be expanded whole."""
    if found := archives.inside(os.fspath(path)):
        archive, inner = found
        if inner is None or inner not in archive.members:
            raise FileNotFoundError(path)
        if (size := archive.members[inner].file_size) > _MOST_MEMBER_BYTES:
            raise FileError(path, f"expands to {size / 1e9:.1f} GB, which is above the limit. Extract the archive.")
        file: Any = archive.open(inner)
    else:
        status = os.stat(path)
        if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
            raise FileError(path, "is a pipe or a device, not a file. Save its content as a file.")
        # A stated buffer saves asking whether the file is a terminal.
        file, size = open(path, "rb", io.DEFAULT_BUFFER_SIZE), status.st_size  # noqa: SIM115
    if size < lfs.POINTER_BYTES:
        with ExitStack() as on_error:
            lfs.refuse_pointer(path, on_error.enter_context(file).peek(size))
            on_error.pop_all()
    return file, size


def read_file(path: FilePath) -> bytes:
    with reading(path):
        file, size = open_sized(path)
        with file:
            return file.read(size + 1)


def size_of(path: FilePath) -> int:
    """0 for a file that cannot be opened."""
    try:
        found = archives.inside(os.fspath(path))
        return found[0].members[found[1] or ""].file_size if found else os.stat(path).st_size
    except (OSError, KeyError):
        return 0


def _is_subfolder(entry: os.DirEntry[str]) -> bool:
    # A broken link to a file is named if that file is needed. One to a folder would hide files in silence.
    if entry.is_symlink() and not os.path.exists(entry):
        if "." not in entry.name:
            raise SalmarkError(f"{entry.path} is a link that loops or leads nowhere. Mend or remove it.")
        return False
    return entry.is_dir()


def check_size(path: FilePath, height: int, width: int) -> None:
    if height * width > MAX_PIXELS:
        raise FileError(
            path, f"is {width}×{height}, above the limit of {MAX_PIXELS // 10**6} megapixels. Shrink or tile it."
        )


@contextmanager
def reading(path: FilePath) -> Iterator[None]:
    """Name the file in whatever a decoder raises; damaged files raise errors of many types."""
    try:
        yield
    except SalmarkError:
        raise
    except FileNotFoundError as error:
        raise FileError(path, "is a link that leads nowhere. Mend it." if os.path.islink(path) else ABSENT) from error
    except (PermissionError, IsADirectoryError) as error:
        raise FileError(path, f"cannot be opened ({error.strerror}). Check the path and its rights.") from error
    except MemoryError as error:
        raise FileError(path, "does not fit in memory. Close other programs or use fewer --workers.") from error
    except BaseException as error:
        if isinstance(error, OSError) and error.errno == errno.ELOOP:
            raise FileError(path, "is a link that loops. Mend or remove it.") from error
        # A panic in Rust is no Exception, and its class cannot be imported.
        if isinstance(error, Exception) or type(error).__name__ == "PanicException":
            raise FileError(path, UNREADABLE) from error
        raise


@contextmanager
def without_warnings() -> Iterator[None]:
    """One thread at a time, or each would restore the filters that another had changed."""
    with _GLOBAL_SETTINGS, warnings.catch_warnings(action="ignore"):
        yield


@contextmanager
def collecting(errors: list[FileError]) -> Iterator[None]:
    """Keep a bad file's error for `raise_for`, so that one run names them all."""
    try:
        yield
    except FileError as error:
        # A fresh error, because a traceback would keep the images in memory.
        errors.append(FileError(error.path, error.cause))


def raise_for_unshared(errors: Iterable[FileError]) -> None:
    if unseen := sorted({error.path for error in errors if error.cause == ABSENT and is_file(error.path)}):
        raise SalmarkError(
            f"A worker lacks files that are here: {some(unseen, 3)}. "
            "Every worker needs them at the same paths, on a shared file system."
        )


def raise_for(errors: Iterable[FileError]) -> None:
    """Name every bad file, grouped by cause."""
    errors = list(errors)
    raise_for_unshared(errors)
    paths = defaultdict(set)
    for error in errors:
        paths[error.cause].add(error.path)
    paragraphs = [
        f"{min(group)} {cause}"
        if len(group) == 1
        else f"Each of these {counted(len(group), 'file')} {cause}\n  " + "\n  ".join(sorted(group))
        for cause, group in paths.items()
    ]
    if paragraphs:
        raise SalmarkError("\n".join(sorted(paragraphs)))
