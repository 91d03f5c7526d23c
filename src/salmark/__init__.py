"""Score saliency models against what people mark or look at, test the differences, and rank the models."""

import importlib
from typing import TYPE_CHECKING, Any

from salmark.errors import SalmarkError
from salmark.version import __version__

if TYPE_CHECKING:
    from salmark.api.evaluate import evaluate
    from salmark.api.gate import gate
    from salmark.api.grid import grid
    from salmark.api.inspect import inspect
    from salmark.api.measures import register_measure
    from salmark.api.meter import Meter
    from salmark.api.predict import predict
    from salmark.api.protocols import compare_protocols
    from salmark.api.results import Results
    from salmark.api.saved_runs import load, merge
    from salmark.api.score import score
    from salmark.api.scorecard import scorecard
    from salmark.api.scorecard_results import Scorecard
    from salmark.api.view import view

__all__ = [
    "Meter",
    "Results",
    "SalmarkError",
    "Scorecard",
    "__version__",
    "compare_protocols",
    "evaluate",
    "gate",
    "grid",
    "inspect",
    "load",
    "merge",
    "predict",
    "register_measure",
    "score",
    "scorecard",
    "view",
]

_HOMES = {
    "Meter": "api.meter",
    "Results": "api.results",
    "Scorecard": "api.scorecard_results",
    "compare_protocols": "api.protocols",
    "evaluate": "api.evaluate",
    "gate": "api.gate",
    "grid": "api.grid",
    "inspect": "api.inspect",
    "view": "api.view",
    "load": "api.saved_runs",
    "merge": "api.saved_runs",
    "predict": "api.predict",
    "register_measure": "api.measures",
    "score": "api.score",
    "scorecard": "api.scorecard",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `import salmark` loads nothing heavy."""
    if name not in _HOMES:
        raise AttributeError(f"module 'salmark' has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(f"salmark.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return list(__all__)
