"""Looking at inputs before they are scored."""

from pathlib import Path
from typing import Any, Unpack

from salmark.api.computing import computing
from salmark.api.options import EvaluateOptions, InspectOptions
from salmark.api.public import defaults_of, public
from salmark.api.results import Shown
from salmark.core.options import Location
from salmark.io.layout import Maps, find_models
from salmark.report.inspection import InspectionDocument
from salmark.runs.inspecting import look_at
from salmark.tasks.choosing import choose_task


class Inspection(Shown):
    """How each source is paired and read."""

    _document: InspectionDocument

    @property
    def readings(self) -> list[dict[str, Any]]:
        """For each source: its dataset, source, images, sizes, kind and text."""
        return self._document.records()

    @property
    def problems(self) -> list[str]:
        """What would stop an evaluation, with the options as the shell spells them."""
        return self._document.look.problems

    def save(self, folder: Location) -> list[Path]:
        """Draw a contact sheet for each data set, and return their paths."""
        return self._document.write_sheets(Path(folder).expanduser())


@public
def inspect(maps: Maps = (), *, out: Location | None = None, **options: Unpack[InspectOptions]) -> Inspection:
    """Read every file as `evaluate` would, and say how, without scoring.

    Parameters
    ----------
    maps
        As for `evaluate`. Without them, the truth alone is read.
    out
        A folder for the contact sheets.
    """
    settled = defaults_of(EvaluateOptions) | dict(options)
    with computing(options) as compute:
        look = look_at(find_models(maps, choose_task(settled).model_files) if maps else {}, settled, compute)
    found = Inspection(InspectionDocument(look))
    if out is not None:
        found.save(out)
    return found
