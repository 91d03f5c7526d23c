"""salmark predict"""

import sys
from contextlib import redirect_stdout
from typing import Any

import click

import salmark
from salmark.cli import options as shared
from salmark.cli.commands import command, option, section
from salmark.cli.output import tell
from salmark.errors import counted
from salmark.report.escaping import printable


@command(
    section(
        "Files",
        option("--images", "DIR", "The photos, with any subfolders.", required=True),
        option("--out", "DIR", "Write DIR/<model>/<image>.png or .npy.", required=True),
        option("--map-format", "png|png16|npy", "How maps are stored. Default: npy for densities, and else png."),
    ),
    shared.COMPUTE,
)
@click.argument("models", nargs=-1, required=True)
def predict(models: tuple[str, ...], images: str, out: str, **options: Any) -> None:
    """Run models on a folder of photos. Run it again to resume.

    A model is a built-in name, package.module:function or an .onnx file. NAME= before it renames it.

    Your own function runs in one process, so that it is loaded once, unless you pass --workers.

    \b
    salmark predict it gbvs rc --images photos --out maps
    salmark predict ours=mylab.net:predict u2net.onnx --images photos --out maps
    """
    with redirect_stdout(sys.stderr):
        folders = salmark.predict(models, images=images, out=out, **options)
    tell(folders.notes)
    kept = f" Kept {folders.kept:,} from an earlier run." if folders.kept else ""
    print(f"Wrote {counted(folders.made, 'map')} in {printable(out)}.{kept}")
