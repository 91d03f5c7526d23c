"""The errors that salmark raises on purpose, and the wording that their messages share."""

import importlib
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from types import ModuleType

GO_AHEAD = "If nothing is wrong, --as-given goes ahead."


class SalmarkError(ValueError):
    """A problem that the user can mend. The message names the cause and the remedy."""

    original: "SalmarkError | None" = None
    """The same error, before its options were spelled for Python."""

    @property
    def in_shell(self) -> str:
        return str(self.original or self)


class FileError(SalmarkError):
    """A fault in one file, as in "a.png is empty." The parts stay apart so that files can be listed by cause."""

    def __init__(self, path: object, cause: str) -> None:
        super().__init__(path, cause)
        self.path, self.cause = str(path), cause

    def __str__(self) -> str:
        return f"{self.path} {self.cause}"


class MissingExtraError(SalmarkError):
    """No file is at fault: an optional dependency is not installed."""


def some(names: Iterable[object], limit: int = 5) -> str:
    """List the first few names and count the rest."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - limit:,} more" if len(texts) > limit else ""
    return ", ".join(texts[:limit]) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def unknown_choice(what: str, given: object, choices: Collection[str]) -> SalmarkError:
    close = get_close_matches(str(given), choices, n=1)
    guess = f" Did you mean {close[0]!r}?" if close else ""
    return SalmarkError(f"Unknown {what} {given!r}.{guess} The choices are: {', '.join(choices)}.")


def import_extra(module: str, *, extra: str, package: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f'{purpose} needs the "{extra}" extra. Install it with: pip install "{package}"'
        ) from error
