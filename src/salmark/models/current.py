"""Making sure that every process of a run has the model as it is now.

A notebook or a cluster's worker outlives a run, and keeps the code and weights that it once loaded. No file shows
that, so the process's maps are compared with those of one that is known to be current.
"""

import os
import pickle
import secrets
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from salmark.errors import SalmarkError
from salmark.models.cards import Card
from salmark.models.functions import GivenFunction, ImportedFunction
from salmark.models.model import Model, Prediction, Predictor
from salmark.models.onnx_file import OnnxFile

Photos = Sequence[Callable[[], np.ndarray]]
"""Each reads a photo."""

_STEP = 4
"""Maps are compared on every fourth row and column, which keeps those that travel to workers small."""
_IN_A_NEW_PROCESS = """
import pickle, sys
sys.path[:] = pickle.load(sys.stdin.buffer)
from salmark.models.current import answer
answer(*pickle.load(sys.stdin.buffer))
"""

_lock = threading.Lock()
_confirmed: set[str] = set()
_imported_for: dict[str, str] = {}
"""By module, the run for which this process imported it."""


def new_run() -> str:
    return secrets.token_hex(8)


def for_run(model: Model, run: str, photos: Photos, *, travels: bool) -> Model:
    """The model for one run over these photos. It `travels` if other processes may run it."""
    predictor = model.predictor
    if isinstance(predictor, OnnxFile):
        # The photos are shared among processes, so more threads would only compete.
        return replace(model, predictor=replace(predictor, edition=run, threads=1))
    if isinstance(predictor, ImportedFunction):
        return replace(model, predictor=_Confirmed(predictor, run, new_run(), photos))
    if isinstance(predictor, GivenFunction) and travels:
        # What the caller holds is the model. A worker imports its code by name, and may find something else.
        confirmed = _Confirmed(predictor, run, new_run(), photos, _maps(model, photos))
        _confirmed.add(confirmed.key)
        return replace(model, predictor=confirmed)
    return model


@dataclass(frozen=True, eq=False)
class _Confirmed:
    predictor: Predictor
    run_name: str
    key: str
    photos: Photos
    expected: list[np.ndarray] | None = None

    def run(self, rgb: np.ndarray) -> Prediction:
        with _lock:
            if self.key not in _confirmed:
                self._confirm()
                _confirmed.add(self.key)
        return self.predictor.run(rgb)

    def _confirm(self) -> None:
        if isinstance(self.predictor, ImportedFunction):
            if _may_be_outdated(self.predictor.module, self.run_name) and self._differs(self._in_a_new_process()):
                raise SalmarkError(
                    f"Process {os.getpid()} imported {self.predictor.module} before this run, and its maps are not "
                    "those of the code and weights on disk. Restart Python, or the cluster's workers. To run what is "
                    "in memory, pass the function itself."
                )
        elif self.expected is not None and self._differs(self.expected):
            raise SalmarkError(
                "A worker's maps are not those of the calling process, so one of them has outdated code or weights. "
                "Restart Python and the cluster's workers, or use one worker."
            )

    def _differs(self, expected: list[np.ndarray]) -> bool:
        """A model that draws random numbers may differ from another process as much as from itself."""
        own = _maps(self.predictor, self.photos)
        gap = _gap(own, expected)
        return gap > 1 / 255 and gap > 3 * _gap(own, _maps(self.predictor, self.photos))

    def _in_a_new_process(self) -> list[np.ndarray]:
        # A cluster's worker is a daemon, to which multiprocessing allows no child.
        with tempfile.TemporaryDirectory(prefix="salmark-") as folder:
            path = Path(folder, "answer")
            work = pickle.dumps(sys.path) + pickle.dumps((self.predictor, self.photos, path))
            finished = subprocess.run([sys.executable, "-c", _IN_A_NEW_PROCESS], input=work, capture_output=True)
            found = pickle.loads(path.read_bytes()) if path.exists() else f"It ended with status {finished.returncode}."
        if isinstance(found, str):
            raise SalmarkError(
                f"It fails in a new process, so this one may hold outdated code. {found} "
                "Mend that, or pass the function itself to run what is in memory."
            )
        return found


def answer(predictor: Predictor, photos: Photos, path: Path) -> None:
    """What the new process does."""
    try:
        path.write_bytes(pickle.dumps(_maps(Model("new", Card(), predictor), photos)))
    except SalmarkError as error:
        path.write_bytes(pickle.dumps(str(error).removeprefix("Model 'new': ")))


def _may_be_outdated(module: str, run: str) -> bool:
    importer = _imported_for.setdefault(module, "" if module in sys.modules else run)
    return (module in sys.modules and importer != run) or _is_any_module_edited()


def _is_any_module_edited() -> bool:
    """Whether the file of any loaded module, which the model may import, is newer than this process."""
    import psutil

    start = psutil.Process().create_time()
    for name, module in list(sys.modules.items()):
        with suppress(KeyError, OSError, TypeError):
            if name != "__main__" and os.path.getmtime(vars(module)["__file__"]) > start:
                return True
    return False


def _maps(model: Predictor, photos: Photos) -> list[np.ndarray]:
    return [model.run(read()).saliency[::_STEP, ::_STEP].copy() for read in photos]


def _gap(first: list[np.ndarray], second: list[np.ndarray]) -> float:
    return max((float(abs(one - other).max()) for one, other in zip(first, second, strict=True)), default=0)
