"""Time HD, HD95 and ASSD beside MedPy on your own masks and maps: the whole command, on equal cores.

    python -m venv peer && peer/bin/pip install medpy==0.5.2 pillow
    python benchmarks/distances.py MASKS MAPS... --peer-python peer/bin/python

Files are linked to make the job. The maps must be of their masks' size, and neither may be blank, for MedPy's sake.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path

import loky
from harness import ONE_THREAD, PEERS, SALMARK, check_agreement, floor, print_heading, print_row, timed
from masks import linked_job


def with_cpu_time(*arguments):
    before = os.times()
    timing, after = timed(*arguments), os.times()
    return timing, after.children_user + after.children_system - before.children_user - before.children_system


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("masks", type=Path)
    parser.add_argument("maps", type=Path, nargs="+")
    parser.add_argument("--peer-python", required=True)
    parser.add_argument("--images", type=int, default=3000, help="the masks in the job")
    parser.add_argument("--cores", type=int, default=loky.cpu_count())
    options = parser.parse_args()
    rows = [[mask, *(folder / mask.name for folder in options.maps)] for mask in sorted(options.masks.glob("*.png"))]
    print_heading("MedPy", options.cores)
    with tempfile.TemporaryDirectory() as scratch:
        job = linked_job(rows, Path(scratch), options.images, len(options.maps))
        masks, maps = job / "masks", sorted(job.glob("model*"))
        command = [*SALMARK, "evaluate", *maps, "--masks", masks, "--measures=hd,hd95,assd", "--format=json"]
        command.append(f"--workers={options.cores}")
        # The first run may compile.
        timed(command)
        ours, our_cpu = with_cpu_time(command)
        peer = [options.peer_python, PEERS / "medpy_distances.py", options.cores, masks, *maps]
        theirs, their_cpu = with_cpu_time(peer, ONE_THREAD)
        values = {f"{row['model']} {row['measure']}": row["value"] for row in json.loads(ours.output)["results"]}
        check_agreement(values, json.loads(theirs.output), 1e-9)
        work, least = f"{options.images:,} masks × {len(maps)} models", floor(sorted(job.glob("*/*")), options.cores)
        print_row(f"{work}, command", ours.seconds, theirs.seconds, least, ours.megabytes)
        print_row(f"{work}, CPU time", our_cpu, their_cpu)


if __name__ == "__main__":
    main()
