"""Time log densities beside pysaliency, with the seven measures of the MIT/Tübingen benchmark.

    python benchmarks/densities.py FIXATIONS MAPS --size 800x600 --sigma 24 --peer-python peer/bin/python

fixations.py says how to install the peer. Each map becomes a log density. Both sides run in one process, after a
first run that loads their code, and the time is the processor's. pysaliency keeps all its maps in memory.
"""

import argparse
import json
import os
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from harness import ONE_THREAD, PEERS, check_agreement, print_heading, print_row, timed

# NumPy and OpenCV read these when they are imported, so that happens later.
os.environ.update(ONE_THREAD)


def write_densities(maps, folder, images, store):
    import cv2
    import h5py
    import numpy as np
    from harness import read_map
    from scipy.special import logsumexp

    from salmark.io.sources import list_images

    folder.mkdir()
    with h5py.File(folder.with_suffix(".hdf5"), "w") as file:
        for index, path in enumerate(islice(cycle(sorted(list_images(maps, "map").files.values())), images)):
            # The blur gives every pixel a value of its own, as a network does.
            logits = cv2.GaussianBlur(read_map(path) / 64, (0, 0), 2)
            np.save(folder / f"{index}.npy", logits - logsumexp(logits))
            if store == "hdf5":
                file.create_dataset(f"{index}.jpg", data=logits - logsumexp(logits), compression=4)
    return folder.with_suffix(".hdf5") if store == "hdf5" else folder


def main():
    from fixations import write_fixations

    import salmark

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("fixations")
    parser.add_argument("maps")
    for name in ("--size", "--sigma", "--peer-python"):
        parser.add_argument(name, required=True)
    parser.add_argument("--images", type=int, default=40)
    parser.add_argument("--store", choices=("npy", "hdf5"), default="npy")
    options = parser.parse_args()
    print_heading("pysaliency", 1)
    with tempfile.TemporaryDirectory() as scratch:
        table = Path(scratch, "fixations.csv")
        width, height = write_fixations(options, table, options.images)
        model = write_densities(options.maps, Path(scratch, "model"), options.images, options.store)
        peer = [options.peer_python, PEERS / "pysaliency_densities.py", table, width, height, options.sigma, model]
        theirs, expected = json.loads(timed(peer).output)
        truth = {"fixations": table, "size": options.size, "sigma": float(options.sigma), "workers": 1}
        seconds = []
        for _ in range(4):
            start = time.process_time()
            results = salmark.evaluate(model, **truth, measures="tuebingen")
            seconds.append(time.process_time() - start)
        print_row(f"{options.images} log densities in {options.store}", sorted(seconds[1:])[1], theirs)
        check_agreement({name: results.value(name) for name in expected}, expected, 1e-4)


if __name__ == "__main__":
    main()
