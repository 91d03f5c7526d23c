"""salmark predict"""

import sys
from contextlib import redirect_stdout
from typing import Annotated, Any

import typer

import salmark
from salmark.cli import options as shared
from salmark.cli.options import given, takes
from salmark.cli.output import tell
from salmark.errors import counted
from salmark.report.escaping import printable


@takes(shared.COMPUTE)
def predict(
    models: Annotated[
        list[str],
        typer.Argument(
            metavar="MODEL...",
            help="A built-in name, package.module:function or an .onnx file. NAME= before it renames it.",
            show_default=False,
        ),
    ],
    images: Annotated[str, typer.Option(metavar="DIR", help="The photos, with any subfolders.")],
    out: Annotated[str, typer.Option(metavar="DIR", help="Write DIR/<model>/<image>.png.")],
    **options: Any,
) -> None:
    """Run models on a folder of photos. Run it again to resume.

    Your own function runs in one process, so that it is loaded once, unless you pass --workers.

    \b
    salmark predict it gbvs rc --images photos --out maps
    salmark predict ours=mylab.net:predict u2net.onnx --images photos --out maps
    """
    with redirect_stdout(sys.stderr):
        folders = salmark.predict(models, images=images, out=out, **given(options))
    tell(folders.notes)
    kept = f" Kept {folders.kept:,} from an earlier run." if folders.kept else ""
    print(f"Wrote {counted(folders.made, 'map')} in {printable(out)}.{kept}")
