"""salmark models"""

import warnings
from typing import Annotated

import typer

from salmark.cli.output import console, tell


def models(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[MODEL]...", help="Show these models' whole cards.", show_default=False),
    ] = None,
) -> None:
    """List the built-in and registered models, or show their cards."""
    from salmark.models import available_models, resolve_model
    from salmark.report import model_list

    with warnings.catch_warnings(record=True) as caught:
        found = [resolve_model(name) for name in names] if names else list(available_models().values())
    tell(str(warning.message) for warning in caught)
    for part in model_list.cards(found) if names else model_list.overview(found):
        console().print(part)
