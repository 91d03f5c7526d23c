"""Python callables as models, given as objects or by name."""

import importlib
import importlib.util
import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from salmark.errors import SalmarkError, unknown_choice
from salmark.models.model import Prediction

MapFunction = Callable[[np.ndarray], Any]


def _run(function: MapFunction, rgb: np.ndarray) -> Prediction:
    from salmark.models.outputs import to_prediction

    # A copy, because the same photo goes to other models and a function may change its argument.
    return to_prediction(function(rgb.copy()), input_size=rgb.shape[:2], photo_size=rgb.shape[:2])


@dataclass(frozen=True)
class GivenFunction:
    """A callable object, which travels to workers by pickling."""

    function: MapFunction

    @property
    def name(self) -> str:
        inner = getattr(self.function, "func", self.function)
        return getattr(inner, "__name__", type(inner).__name__).strip("<>")

    def run(self, rgb: np.ndarray) -> Prediction:
        return _run(self.function, rgb)


@dataclass(frozen=True)
class ImportedFunction:
    """`package.module:function`, imported only by the process that runs it."""

    module: str
    attribute: str
    folder: Path | None = None
    """Searched before the installed packages."""

    @classmethod
    def parse(cls, text: str) -> "ImportedFunction":
        module, _, attribute = text.rpartition(":")
        if module.endswith(".py") or "/" in module or "\\" in module:
            raise SalmarkError(
                f"{text!r} names a file, not a module. Run salmark in the file's folder "
                f"and write {Path(module).stem}:{attribute}."
            )
        if not all(module.split(".")) or not all(part.isidentifier() for part in attribute.split(".")):
            raise SalmarkError(f"{text!r} does not name a function. Write it as package.module:function.")
        function = cls(module, attribute, Path.cwd())
        function._extend_search_path()
        # Reports a missing module now, before any work starts, and without running any of it.
        if importlib.util.find_spec(top_level := module.partition(".")[0]) is None:
            raise SalmarkError(
                f"There is no module {top_level!r} in {function.folder} or among the installed packages. "
                "Run salmark in the folder that holds it, or install it."
            )
        return function

    def run(self, rgb: np.ndarray) -> Prediction:
        return _run(self._load(), rgb)

    def _extend_search_path(self) -> None:
        # It stays there, since the function may import its neighbours at any time.
        if self.folder and str(self.folder) not in sys.path:
            sys.path.insert(0, str(self.folder))

    def _load(self) -> MapFunction:
        self._extend_search_path()
        function = reduce(_member, self.attribute.split("."), importlib.import_module(self.module))
        if not callable(function) or inspect.isclass(function):
            raise SalmarkError(
                f"{self.module}:{self.attribute} is not a function. "
                "Name a function or an object that takes an RGB array and returns a map."
            )
        return function


def _member(owner: Any, name: str) -> Any:
    if not hasattr(owner, name):
        functions = [found for found, _ in inspect.getmembers(owner, callable) if not found.startswith("_")]
        raise unknown_choice("function", name, functions)
    return getattr(owner, name)
