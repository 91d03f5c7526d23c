"""From the options that shape a paper's table to a run's quotes and layout."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from salmark.core.options import Options, comma_parts, given
from salmark.errors import SalmarkError, unknown_choice
from salmark.runs.run import Run


def lay_out(run: Run, options: Options) -> Run:
    if options["quoted"] is not None:
        from salmark.runs.quoting import quote

        quote(run, options["quoted"], options["encoding"])
    changes: dict[str, Any] = given(options, ("decimals", "no_letters"))
    if options["letters"]:
        changes["no_letters"] = False
    datasets = [dataset.name for dataset in run.datasets]
    for name, what, known in (("models", "model", run.rows), ("datasets", "data set", datasets)):
        if options[name] is not None:
            is_all = options[name] == "all" and "all" not in known
            changes[name] = None if is_all else chosen_names(options[name], what, known)
    if changes.get("models") and not set(changes["models"]) & set(run.rivals):
        raise SalmarkError("--models names no measured model. Add one.")
    labels = options["latex_label"] or {}
    if not isinstance(labels, Mapping):
        labels = dict(_named_label(text, run.rows) for text in ([labels] if isinstance(labels, str) else labels))
    for model in labels:
        chosen_names([model], "model", run.rows)
    run.layout = replace(run.layout, latex_labels=run.layout.latex_labels | dict(labels), **changes)
    return run


def chosen_names(typed: Any, what: str, known: Collection[str]) -> list[str]:
    """From a list, or from one text with commas. A name may hold a comma itself."""
    if isinstance(typed, str):
        typed = [typed] if typed in known else comma_parts(typed)
    names = list(typed)
    for name in names or [""]:
        if name not in known:
            raise unknown_choice(what, name, known)
    return list(dict.fromkeys(names))


def _named_label(text: str, models: Collection[str]) -> tuple[str, str]:
    model = max((model for model in models if text.startswith(f"{model}=")), key=len, default=text.partition("=")[0])
    return model, text[len(model) + 1 :]
