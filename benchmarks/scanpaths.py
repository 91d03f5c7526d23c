"""Time the scanpath measures beside multimatch-gaze on your own fixations, in CPU time on one core.

    python -m venv peer
    peer/bin/pip install multimatch-gaze==0.1.3
    python benchmarks/scanpaths.py FIXATIONS --size 800x600 --peer-python peer/bin/python

The file needs observers and durations. On each image, the first observer is the prediction for the others. salmark's
time is that of a whole `evaluate`, with reading both tables, on the images repeated as needed. The peer's is that of
its comparisons alone, on the first 40 images.
"""

import argparse
import json
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from harness import ONE_THREAD, PEERS, check_agreement, print_heading, print_row, timed

import salmark
from salmark.eye_data.files import read_fixations
from salmark.eye_data.files.typed import width_and_height
from salmark.tasks.scanpaths.catalogue import SETS
from salmark.tasks.scanpaths.reading import scanpaths_in

PEER_IMAGES = 40
# Measured once on OSIE: multimatch-gaze, the ScanMatch, SED and STDE of chenxy99/Scanpaths, and fastdtw.
SECONDS_OF_ALL_REFERENCES = 0.008


def evaluate(folder, images, size, measures, samples=1):
    """The results, and the least CPU time of a pair in three runs. The prediction is given `samples` times."""
    tables = {name: ["image,observer,x,y,duration"] for name in ("model", "truth")}
    for image, (first, *others) in enumerate(images):
        for name, paths in ("model", [first] * samples), ("truth", others):
            tables[name] += [f"{image},{who},{x},{y},{t}" for who, path in enumerate(paths) for x, y, t in path]
    for name, lines in tables.items():
        (folder / f"{name}.csv").write_text("\n".join(lines))
    times = []
    for _ in range(3):
        start = time.process_time()
        results = salmark.evaluate(
            folder / "model.csv", scanpaths=folder / "truth.csv", size=size, measures=measures, workers=1
        )
        times.append(time.process_time() - start)
    return results, min(times) / (samples * sum(len(paths) - 1 for paths in images))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("fixations")
    for name in ("--size", "--peer-python"):
        parser.add_argument(name, required=True)
    parser.add_argument("--images", type=int, default=700)
    options = parser.parse_args()
    size, recording = width_and_height(options.size, "--size"), read_fixations(options.fixations)
    placed = recording.place(dict.fromkeys(recording.images, size[::-1])).fixations.values()
    images = [
        [path.tolist() for path in scanpaths_in(found, [], found.shape).split()] for found in placed if len(found.x)
    ]
    print_heading("references", 1)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "pairs.json").write_text(json.dumps(images[:PEER_IMAGES]))
        command = [options.peer_python, PEERS / "multimatch_scanpaths.py", folder / "pairs.json", *size]
        peer = json.loads(timed(command, ONE_THREAD).output)
        results, _ = evaluate(folder, images[:PEER_IMAGES], size, "multimatch")
        theirs = dict(zip(SETS["multimatch"], peer["means"], strict=True))
        check_agreement({name: results.value(name) for name in theirs}, theirs, 1e-9)
        many = list(islice(cycle(images), options.images))
        for samples in (1, 10):
            work = f"A pair, in {len(many)} images × {samples}"
            ours = evaluate(folder, many, size, "multimatch", samples)[1]
            print_row(f"{work}: MultiMatch, beside multimatch-gaze", ours, peer["seconds"])
            ours = evaluate(folder, many, size, "default", samples)[1]
            print_row(f"{work}: all ten measures, beside the recorded 8 ms", ours, SECONDS_OF_ALL_REFERENCES)


if __name__ == "__main__":
    main()
