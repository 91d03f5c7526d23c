"""Time salmark beside a plain OpenCV and NumPy version of the matte errors, on equal cores.

    python benchmarks/mattes.py MATTES TRIMAPS MAPS

The three folders hold PNG files of the same names, which are linked to make a job of --images images. The default
is the size of the Composition-1k test set. Both sides report SAD, MSE, Grad and Conn.
"""

import argparse
import json
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

import loky
from harness import ONE_THREAD, PEERS, SALMARK, check_agreement, floor, link, print_heading, print_row, timed


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("mattes", "trimaps", "maps"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--images", type=int, default=1000)
    parser.add_argument("--models", type=int, default=1)
    parser.add_argument("--cores", type=int, default=loky.cpu_count())
    options = parser.parse_args()
    sources = {"mattes": options.mattes, "trimaps": options.trimaps}
    sources |= {f"model{model}": options.maps for model in range(options.models)}
    print_heading("OpenCV and NumPy", options.cores)
    with tempfile.TemporaryDirectory() as scratch:
        for index, path in enumerate(islice(cycle(sorted(options.maps.glob("*.png"))), options.images)):
            for role, folder in sources.items():
                link(folder / path.name, Path(scratch, role, f"{index}.png"))
        mattes, trimaps, *maps = (Path(scratch, role) for role in sources)
        command = [*SALMARK, "evaluate", *maps, "--mattes", mattes, "--trimaps", trimaps, "--workers", options.cores]
        ours = timed([*command, "--format=json"], repeats=3)
        theirs = timed([sys.executable, PEERS / "plain_mattes.py", options.cores, mattes, trimaps, *maps], ONE_THREAD)
        values = {f"{row['model']} {row['measure']}": row["value"] for row in json.loads(ours.output)["results"]}
        expected = json.loads(theirs.output)
        check_agreement({key: values[key] / expected[key] for key in expected}, dict.fromkeys(expected, 1), 1e-6)
        work = f"{options.images:,} mattes × {options.models} models"
        least = floor(sorted(Path(scratch).glob("*/*.png")), options.cores)
        print_row(f"{work}, command", ours.seconds, theirs.seconds, least, ours.megabytes)
        print_row("The same, CPU time", ours.cpu_seconds, theirs.cpu_seconds)


if __name__ == "__main__":
    main()
