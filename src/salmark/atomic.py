"""Writes that happen whole or not at all."""

import errno
import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path, PureWindowsPath

from salmark.errors import SalmarkError, some

Content = bytes | Iterable[bytes]
"""A file's bytes, whole or in pieces."""

INVENTORY = "salmark-files.json"
"""The checksum of each file that salmark wrote in a folder. Any other file there is the user's."""

_WORKSHOP = ".salmark"
_LEAST_FREE_BYTES = 2_000_000


@contextmanager
def writing_to(target: Path) -> Iterator[None]:
    """Turn a full disk or a read-only folder into a message."""
    try:
        yield
    except OSError as error:
        is_forbidden = isinstance(error, PermissionError) or error.errno == errno.EROFS
        remedy = "Make it writable" if is_forbidden else "Free some space"
        raise SalmarkError(
            f"Cannot write {target}: {error.strerror or error}. {remedy} or choose another folder."
        ) from error


def write_bytes(path: Path, content: bytes) -> None:
    """Replace `path` in one step, creating its folder if need be."""
    draft = path.with_name(f".salmark-{os.getpid()}-{secrets.token_hex(4)}.part")
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def check_replaceable(folder: Path, patterns: Iterable[str]) -> None:
    """Raise now what `replace_files` is known to raise later for names that fit these patterns. Nothing is created."""
    import tempfile

    with writing_to(folder), reading_from(folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
        if not nearest.is_dir():
            raise SalmarkError(f"{nearest} is not a folder. Choose another place for the output.")
        tempfile.TemporaryFile(dir=nearest).close()
        if shutil.disk_usage(nearest).free < _LEAST_FREE_BYTES:
            raise SalmarkError(f"The disk that holds {folder} is full. Free some space or choose another folder.")
        own = _own_files(folder)
        _refuse_clashes(folder, [path for pattern in patterns for path in _in_the_way(folder, pattern)], own)
        for name in own:
            with _replacing(folder / name):
                (folder / name).open("r+b").close()


def replace_files(folder: Path, files: Iterable[tuple[str, Content]]) -> None:
    """Put these files in place of all that salmark wrote in the folder before, or else change nothing.

    They are drafted out of sight. Then the earlier files move out before any new one moves in, so that the
    folder never shows a mixture. If the process is killed between those renames, the next one undoes them.
    """
    draft = folder / _WORKSHOP / "draft"
    with writing_to(folder):
        draft.parent.mkdir(parents=True, exist_ok=True)
        with _locked(folder):
            _settle(folder)
            try:
                inventory = {name: _write(draft / name, content) for name, content in files}
                _write(draft / INVENTORY, json.dumps(inventory, indent=1).encode())
                _swap(folder, [*inventory, INVENTORY])
            finally:
                _settle(folder)


@contextmanager
def reading_from(folder: Path) -> Iterator[None]:
    """Wait for a write in progress, or undo a killed one, and keep other writers out meanwhile."""
    if not os.access(folder / _WORKSHOP / "lock", os.W_OK):
        yield
        return
    with _locked(folder):
        with writing_to(folder):
            _settle(folder)
        yield


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """SQLite's is the standard library's one file lock that works on every system and ends with its process."""
    import sqlite3

    try:
        with closing(sqlite3.connect(folder / _WORKSHOP / "lock", timeout=0.2, isolation_level=None)) as lock:
            # Short waits leave room for Ctrl-C.
            while not lock.in_transaction:
                try:
                    lock.execute("PRAGMA journal_mode = OFF")
                    lock.execute("BEGIN EXCLUSIVE")
                except sqlite3.OperationalError as error:
                    if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                        raise
            yield
    except sqlite3.Error as error:
        raise SalmarkError(f"Cannot lock {folder} ({error}). Check its rights or choose another folder.") from error


def _write(path: Path, content: Content) -> str:
    checksum = hashlib.sha256()
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        for piece in [content] if isinstance(content, bytes) else content:
            file.write(piece)
            checksum.update(piece)
        file.flush()
        os.fsync(file.fileno())
    return checksum.hexdigest()


def _swap(folder: Path, names: list[str]) -> None:
    workshop, own = folder / _WORKSHOP, _own_files(folder)
    _refuse_clashes(folder, [path for name in names for path in _in_the_way(folder, name)], own)
    _write(workshop / "draft" / ".undo", json.dumps({"earlier": own, "new": names}).encode())
    _move(workshop / "draft" / ".undo", workshop / "undo.json")
    for name in own:
        with _replacing(folder / name):
            _move(folder / name, workshop / "earlier" / name)
    for name in names:
        _move(workshop / "draft" / name, folder / name)
    (workshop / "undo.json").unlink()
    for subfolder in {(folder / name).parent for name in own} - {folder}:
        with suppress(OSError):
            subfolder.rmdir()


def _settle(folder: Path) -> None:
    """Undo an unfinished swap and clear the workshop. It may be interrupted and begun again at any point."""
    workshop = folder / _WORKSHOP
    if (workshop / "undo.json").exists():
        moves = json.loads((workshop / "undo.json").read_bytes())
        for source, target, names in (
            (folder, workshop / "draft", moves["new"]),
            (workshop / "earlier", folder, moves["earlier"]),
        ):
            for name in filter(_stays_inside, names):
                if (source / name).exists() and not (target / name).exists():
                    _move(source / name, target / name)
        (workshop / "undo.json").unlink()
    for name in ("draft", "earlier"):
        shutil.rmtree(workshop / name, ignore_errors=True)


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)


@contextmanager
def _replacing(path: Path) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise SalmarkError(
            f"Cannot replace {path}: it is read-only, or open in a program such as Excel. "
            "Close it or choose another folder."
        ) from error


def _own_files(folder: Path) -> list[str]:
    """What salmark wrote here and nobody has changed since."""
    try:
        checksums = dict(json.loads((folder / INVENTORY).read_bytes()))
    except (OSError, ValueError, TypeError):
        return []
    return [INVENTORY, *(name for name in filter(_stays_inside, checksums) if _has(folder / name, checksums[name]))]


def _has(path: Path, checksum: str) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == checksum


def _stays_inside(name: str) -> bool:
    """A folder may come from someone else, so the names in its lists are not trusted."""
    path = PureWindowsPath(name)
    return not path.anchor and ".." not in path.parts


def _in_the_way(folder: Path, pattern: str) -> list[Path]:
    subfolder = (folder / pattern).parent
    if subfolder != folder and os.path.lexists(subfolder) and not subfolder.is_dir():
        return [subfolder]
    return list(folder.glob(pattern))


def _refuse_clashes(folder: Path, paths: list[Path], own: list[str]) -> None:
    if clashes := sorted({path.relative_to(folder).as_posix() for path in paths} - set(own)):
        raise SalmarkError(
            f"{folder} holds files that salmark did not write, or that were changed since: {some(clashes)}. "
            "They would be overwritten. Move them or choose another folder."
        )
