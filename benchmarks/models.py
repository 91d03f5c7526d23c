"""Time the built-in models on one core, against the time that OpenCV takes to decode the same JPEGs.

    python benchmarks/models.py PHOTOS_DIR [--peer-python PATH]

PATH is the Python of an environment with opencv-contrib-python-headless, which cannot be installed
beside salmark's OpenCV. This file runs there too, so at the top it imports only what both have.
"""

import argparse
import json
import statistics
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np

ROUNDS = 5
DECODE = "JPEG decode"
Job = tuple[Callable[[np.ndarray], object], list[np.ndarray]]


def milliseconds_per_photo(jobs: dict[str, Job]) -> dict[str, float]:
    """Median CPU time over rounds in which the jobs take turns, so that other load touches all alike."""
    rounds: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(ROUNDS):
        for name, (function, inputs) in jobs.items():
            function(inputs[0])
            start = time.process_time()
            for item in inputs:
                function(item)
            rounds[name].append(1000 * (time.process_time() - start) / len(inputs))
    return {name: statistics.median(times) for name, times in rounds.items()}


def time_models(decoding: Job, photos: list[np.ndarray]) -> dict[str, float]:
    from threadpoolctl import threadpool_limits

    from salmark.models.built_in import built_in_models

    rgb = [cv2.cvtColor(photo, cv2.COLOR_BGR2RGB) for photo in photos]
    jobs = {f"`{name}`": (model.predict, rgb) for name, model in built_in_models().items()}
    with threadpool_limits(1):
        return milliseconds_per_photo({DECODE: decoding, **jobs})


def time_peer(decoding: Job, photos: list[np.ndarray]) -> dict[str, float]:
    peer = cv2.saliency.StaticSaliencySpectralResidual_create()  # type: ignore[attr-defined]
    name = f"Spectral residual of OpenCV contrib {cv2.__version__}"
    return milliseconds_per_photo({DECODE: decoding, name: (peer.computeSaliency, photos)})


def table_rows(times: dict[str, float]) -> list[str]:
    return [f"| {name} | {taken:.2f} | {taken / times[DECODE]:.2f} |" for name, taken in times.items()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photos", type=Path, metavar="PHOTOS_DIR")
    parser.add_argument("--peer-python", type=Path, metavar="PATH")
    parser.add_argument("--limit", type=int, default=50, help="how many photos to use (default: 50)")
    parser.add_argument("--as-peer", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()

    paths = sorted(path for path in options.photos.glob("*") if path.suffix.lower() in (".jpg", ".jpeg"))
    if not paths:
        parser.error(f"there are no JPEG files in {options.photos}")
    cv2.setNumThreads(1)
    files = [np.fromfile(path, np.uint8) for path in paths[: options.limit]]
    decode: Callable = partial(cv2.imdecode, flags=cv2.IMREAD_COLOR)
    photos = [decode(file) for file in files]
    if options.as_peer:
        print(json.dumps(time_peer((decode, files), photos)))
        return

    rows = table_rows(time_models((decode, files), photos))
    if options.peer_python:
        command = [options.peer_python, __file__, options.photos, f"--limit={options.limit}", "--as-peer"]
        peer = subprocess.run(command, check=True, stdout=subprocess.PIPE)
        rows += table_rows(json.loads(peer.stdout))[1:]
    pixels = statistics.mean(photo.size / 3 for photo in photos)
    print(f"CPU time on one core; {len(photos)} photos of {pixels:,.0f} pixels on average.\n")
    print("| Model | ms per photo | Times the decode |", "|---|--:|--:|", *rows, sep="\n")


if __name__ == "__main__":
    main()
