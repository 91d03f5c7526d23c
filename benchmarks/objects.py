"""Time salmark beside vos-benchmark on your own clips, on equal cores.

    python -m venv peer && peer/bin/pip install vos-benchmark==0.1.0
    python benchmarks/objects.py TRUTH RESULTS --peer-python peer/bin/python

Both folders hold a folder for each clip. The clips are repeated until there are --frames frames; the default is the
size of the DAVIS 2017 validation set. salmark also computes recall, decay and intervals.
"""

import argparse
import json
import tempfile
from itertools import cycle
from pathlib import Path

import loky
import numpy as np
from harness import ONE_THREAD, PEERS, SALMARK, check_agreement, floor, link, print_heading, print_row, timed
from PIL import Image


def numbered(clip, folder):
    """vos-benchmark would not pair a white object with the number 1."""
    folder.mkdir(parents=True)
    for path in clip.glob("*.png"):
        with Image.open(path) as image:
            if image.mode == "P":
                link(path, folder / path.name)
            else:
                labels = Image.fromarray((np.asarray(image.convert("L")) > 0).astype(np.uint8))
                labels.putpalette([0, 0, 0, 128, 0, 0, *[255] * 762])
                labels.save(folder / path.name)
    return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("truth", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--peer-python", required=True)
    parser.add_argument("--frames", type=int, default=2000)
    parser.add_argument("--cores", type=int, default=loky.cpu_count())
    options = parser.parse_args()
    print_heading("vos-benchmark", options.cores)
    with tempfile.TemporaryDirectory() as scratch:
        truth, results, frames = Path(scratch, "truth"), Path(scratch, "results"), 0
        clips = [
            (numbered(options.truth / clip.name, Path(scratch, "numbered", clip.name)), clip)
            for clip in sorted(filter(Path.is_dir, options.results.iterdir()))
        ]
        for index, sides in enumerate(cycle(clips)):
            if frames >= options.frames:
                break
            for path in sides[0].iterdir():
                frames += 1
                for side, folder in zip(sides, (truth, results), strict=True):
                    link(side / path.name, folder / str(index) / path.name)
        ours = timed(
            [*SALMARK, "evaluate", results, "--objects", truth, "--workers", options.cores, "--format=json"], repeats=3
        )
        theirs = timed([options.peer_python, PEERS / "vos_objects.py", options.cores, truth, results], ONE_THREAD)
        values = {row["measure"]: row["value"] for row in json.loads(ours.output)["results"]}
        check_agreement(values, json.loads(theirs.output.splitlines()[-1]), 1e-6)
        least = floor(sorted([*truth.glob("*/*.png"), *results.glob("*/*.png")]), options.cores)
        print_row(f"{frames:,} frames, command", ours.seconds, theirs.seconds, least, ours.megabytes)
        print_row("The same, CPU time", ours.cpu_seconds, theirs.cpu_seconds)


if __name__ == "__main__":
    main()
