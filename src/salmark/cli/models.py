"""salmark models"""

import warnings

import click

from salmark.cli.commands import command
from salmark.cli.output import print_blocks, tell


@command()
@click.argument("names", nargs=-1)
def models(names: tuple[str, ...] = ()) -> None:
    """List the built-in and registered models, or show the named ones' cards."""
    from salmark.models import available_models, resolve_model
    from salmark.report import model_list

    with warnings.catch_warnings(record=True) as caught:
        found = [resolve_model(name) for name in names] if names else list(available_models().values())
    tell(str(warning.message) for warning in caught)
    print_blocks(model_list.cards(found) if names else model_list.overview(found))
