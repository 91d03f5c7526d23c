"""Writing a folder whole or not at all, with harm to no file but salmark's own.

A folder's new files are drafted out of sight. Once the draft has its inventory it is the folder's content: readers
look there first, and a write that was killed while moving it into place is finished by the next.

A folder may come from someone else. So files are found by the patterns of salmark's own names and never through a
link, and an inventory only tells whether one was changed.
"""

import errno
import hashlib
import json
import os
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TypeVar

from salmark.errors import SalmarkError, some

Content = bytes | Iterable[bytes]
"""A file's bytes, whole or in pieces."""
Result = TypeVar("Result")

INVENTORY = "salmark-files.json"
"""The checksum of each file that salmark wrote in a folder. Any other file there is the user's."""

_DRAFT, _LOCK = ".salmark/draft", ".salmark/lock"
_LEAST_FREE_BYTES = 2_000_000


@contextmanager
def writing_to(target: Path) -> Iterator[None]:
    """Turn a full disk or a read-only folder into a message."""
    try:
        yield
    except OSError as error:
        is_forbidden = isinstance(error, PermissionError) or error.errno == errno.EROFS
        remedy = "Make it writable, close it in programs such as Excel," if is_forbidden else "Free some space"
        raise SalmarkError(
            f"Cannot write {target}: {error.strerror or error}. {remedy} or choose another folder."
        ) from error


def replace_file(path: Path, content: bytes) -> None:
    """Write one file in one step."""
    draft = path.with_name(f".salmark-{secrets.token_hex(8)}.part")
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def check_replaceable(folder: Path, patterns: Sequence[str], coming: Iterable[str]) -> None:
    """Raise now what `replace_files` would raise later for files that fit `coming`. Nothing is created."""
    with writing_to(folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
        if not nearest.is_dir():
            raise SalmarkError(f"{nearest} is not a folder. Choose another place for the output.")
        tempfile.TemporaryFile(dir=nearest).close()
        if shutil.disk_usage(nearest).free < _LEAST_FREE_BYTES:
            raise SalmarkError(f"The disk that holds {folder} is full. Free some space or choose another folder.")
        with _locked(folder, patterns) if os.path.lexists(folder / _LOCK) else nullcontext():
            _refuse_clashes(folder, patterns, coming)


def replace_files(folder: Path, patterns: Sequence[str], files: Iterable[tuple[str, Content]]) -> None:
    """Put these files in place of those that salmark wrote in the folder before. Any such file fits `patterns`."""
    with writing_to(folder), _locked(folder, patterns):
        try:
            inventory = {name: _write(folder, f"{_DRAFT}/{name}", content) for name, content in files}
            _refuse_clashes(folder, patterns, inventory)
            _write(folder, f"{_DRAFT}/{INVENTORY}", json.dumps(inventory, indent=1).encode())
        finally:
            _settle(folder, patterns)


def read_file(folder: Path, name: str) -> bytes | None:
    """The latest whole write's file, or None if there is none. Call it within `read_whole`."""
    for place in [folder / _DRAFT] * (name in _inventory(folder / _DRAFT)) + [folder]:
        with suppress(FileNotFoundError):
            if (place / name).is_file():
                return (place / name).read_bytes()
    return None


def read_whole(folder: Path, read: Callable[[], Result]) -> Result:
    """Repeat a reading that fails while the folder is being written. A lock would change the folder."""
    while True:
        before = _inventory(folder / _DRAFT), _inventory(folder)
        try:
            return read()
        except SalmarkError:
            if (_inventory(folder / _DRAFT), _inventory(folder)) == before:
                raise


@contextmanager
def _locked(folder: Path, patterns: Sequence[str]) -> Iterator[None]:
    from filelock import FileLock

    with FileLock(_place_for(folder, _LOCK)):
        _place_for(folder, f"{_DRAFT}/{INVENTORY}")
        _settle(folder, patterns)
        yield


def _write(folder: Path, name: str, content: Content) -> str:
    checksum = hashlib.sha256()
    with _place_for(folder, name).open("xb") as file:
        for piece in [content] if isinstance(content, bytes) else content:
            file.write(piece)
            checksum.update(piece)
        file.flush()
        os.fsync(file.fileno())
    return checksum.hexdigest()


def _settle(folder: Path, patterns: Sequence[str]) -> None:
    """Move a whole draft into place, and drop any other. It may be killed and begun again at any point."""
    draft = folder / _DRAFT
    if _inventory(draft):
        # All the earlier files go before any new one comes, so that the folder never shows a mixture.
        _remove(folder, _own_files(folder, patterns))
        for name in _own_files(draft, patterns):
            if not os.path.lexists(folder / name):
                (draft / name).rename(_place_for(folder, name))
    _remove(draft, _files(draft, [*patterns, INVENTORY]))


def _remove(folder: Path, names: list[str]) -> None:
    for name in names:
        (folder / name).unlink()
    for subfolder in {(folder / name).parent for name in names} - {folder}:
        with suppress(OSError):
            subfolder.rmdir()


def _inventory(folder: Path) -> dict[str, str]:
    with suppress(OSError, ValueError, RecursionError):
        if (folder / INVENTORY).is_file() and isinstance(found := json.loads((folder / INVENTORY).read_bytes()), dict):
            return found
    return {}


def _own_files(folder: Path, patterns: Sequence[str]) -> list[str]:
    """What salmark wrote here and nobody has changed since. The inventory comes last."""
    inventory = _inventory(folder)
    listed = (name for name in _files(folder, patterns) if name in inventory)
    own = [name for name in listed if hashlib.sha256((folder / name).read_bytes()).hexdigest() == inventory[name]]
    return own + _files(folder, [INVENTORY]) if inventory else []


def _files(folder: Path, patterns: Iterable[str]) -> list[str]:
    return [name for name in _found(folder, patterns) if not _obstacles(folder, name)]


def _found(folder: Path, patterns: Iterable[str]) -> list[str]:
    return [*dict.fromkeys(path.relative_to(folder).as_posix() for each in patterns for path in folder.glob(each))]


def _obstacles(folder: Path, name: str) -> list[str]:
    """Whatever keeps a name from being that of a regular file below real folders."""
    kinds = {**dict.fromkeys(Path(name).parents[:-1], Path.is_dir), Path(name): Path.is_file}
    return [
        part.as_posix()
        for part, is_of_kind in kinds.items()
        if os.path.lexists(folder / part)
        and not (is_of_kind(folder / part) and (folder / part).resolve() == folder.resolve() / part)
    ]


def _place_for(folder: Path, name: str) -> Path:
    _refuse(folder, _obstacles(folder, name))
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    return folder / name


def _refuse_clashes(folder: Path, patterns: Sequence[str], coming: Iterable[str]) -> None:
    coming, own = [*coming, INVENTORY], _own_files(folder, patterns)
    obstacles = {obstacle for name in coming for obstacle in _obstacles(folder, name)}
    _refuse(folder, sorted(obstacles.union(_found(folder, coming)).difference(own)))
    for name in own:
        with writing_to(folder / name):
            (folder / name).open("r+b").close()


def _refuse(folder: Path, names: list[str]) -> None:
    if names:
        raise SalmarkError(
            f"{folder} holds links, or files that salmark did not write or that were changed since: {some(names)}. "
            "Move them or choose another folder."
        )
