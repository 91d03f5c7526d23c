"""Time salmark beside pysaliency on your own fixations and maps, on equal cores.

    python -m venv peer
    peer/bin/pip install pysaliency==0.2.22 "setuptools<81" "numpy<2.4" pandas scikit-learn h5py torch
    python benchmarks/fixations.py FIXATIONS MAPS... --size 800x600 --sigma 24 --peer-python peer/bin/python

The fixations and the PNG maps, which must have that size, are repeated as needed to make each size of job.
Both sides compute AUC, shuffled AUC, NSS, CC, SIM and KL.
"""

import argparse
import json
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

import cv2
import loky
import numpy as np
from harness import ONE_THREAD, PEERS, SALMARK, check_agreement, floor, link, print_heading, print_row, read_map, timed
from scipy.io import savemat

from salmark.eye_data.files import read_fixations
from salmark.eye_data.files.typed import width_and_height
from salmark.io.sources import list_images

MEASURES = "auc,shuffled_auc,nss,cc,sim,kl"
IN_PYTHON = (
    "import salmark, sys; table, size, sigma, *maps = sys.argv[1:]; "
    f"salmark.evaluate(maps, fixations=table, size=size, sigma=float(sigma), measures='{MEASURES}').summary()"
)


def write_fixations(options, table, images):
    width, height = width_and_height(options.size, "--size")
    recording = read_fixations(options.fixations)
    placed = recording.place(dict.fromkeys(recording.images, (height, width))).fixations.values()
    lines = ["image,x,y"]
    for index, points in enumerate(islice(cycle(found for found in placed if len(found.x)), images)):
        lines += [
            f"{index},{np.floor(x * 100) / 100},{np.floor(y * 100) / 100}" for x, y in zip(*points[:2], strict=True)
        ]
    table.parent.mkdir(exist_ok=True)
    table.write_text("\n".join(lines))
    return width, height


def compare(options, folder, images, models):
    table = folder / "fixations.csv"
    width, height = write_fixations(options, table, images)
    maps = [folder / f"model{model}" for model in range(models)]
    for target, source in zip(maps, cycle(options.maps)):
        for index, path in enumerate(islice(cycle(sorted(list_images(source, "map").files.values())), images)):
            link(Path(path), target / f"{index}.png")
    job = [options.cores, table, width, height, options.sigma, *maps]
    theirs = timed([options.peer_python, PEERS / "pysaliency_fixations.py", *job], ONE_THREAD)
    command = [*SALMARK, "evaluate", *maps, "--fixations", table, "--size", options.size, "--sigma", options.sigma]
    least, work = floor(sorted(folder.glob("*/*.png")), options.cores), f"{images} images × {models}"
    for label, arguments in {
        "command": [*command, "--measures", MEASURES],
        "Python script": [sys.executable, "-c", IN_PYTHON, table, options.size, options.sigma, *maps],
        "command with all 14 default measures": command,
    }.items():
        ours = timed(arguments, repeats=3)
        print_row(f"{work}, {label}", ours.seconds, theirs.seconds, least, ours.megabytes)
    found = json.loads(timed([*command, "--format=json"]).output)["results"]
    values = {f"{row['model']} {row['measure']}": row["value"] for row in found}
    check_agreement(values, json.loads(theirs.output), 1e-6)


def time_mouse_data(options, folder):
    """Generated files in SALICON's form and at its scale, where the peer would take hours."""
    random = np.random.default_rng(0)
    paths = sorted(list_images(options.maps[0], "map").files.values())[:40]
    (folder / "points").mkdir(parents=True)
    for index, path in enumerate(paths):
        cv2.imencode(".png", cv2.resize(read_map(path), (640, 480)))[1].tofile(folder / f"{index}.png")
    start = 0
    for images in (1250, 2500, 5000):
        for index in range(start, images):
            link(folder / f"{index % len(paths)}.png", folder / "model" / f"{index}.png")
            gaze = np.empty((50, 1), [("fixations", object)])
            for viewer in gaze[:, 0]:
                viewer["fixations"] = np.uint16(1 + random.beta(2, 2, (140, 2)) * (640, 480))
            savemat(folder / "points" / f"{index}.mat", {"gaze": gaze, "resolution": [480, 640]})
        start = images
        command = ["evaluate", folder / "model", "--fixations", folder / "points", "--sigma=19", "--measures", MEASURES]
        ours = timed([*SALMARK, *command])
        print_row(f"{images:,} images of 7,000 points × 1, command", ours.seconds, None, None, ours.megabytes)


def time_many_sizes(options, folder):
    """Shuffled AUC where each image has a size of its own, so that all points are scaled again for each."""
    random = np.random.default_rng(0)
    example = read_map(min(list_images(options.maps[0], "map").files.values()))
    (folder / "model").mkdir(parents=True)
    start, table = 0, folder / "fixations.csv"
    table.write_text("image,x,y\n")
    for images in (500, 1000, 2000):
        with table.open("a") as file:
            for index in range(start, images):
                size = 600 + index // 50, 440 + index % 50
                cv2.imencode(".png", cv2.resize(example, size))[1].tofile(folder / "model" / f"{index}.png")
                file.writelines(f"{index},{x},{y}\n" for x, y in np.int32(random.beta(2, 2, (2000, 2)) * size).tolist())
        start = images
        command = ["evaluate", folder / "model", "--fixations", table, "--size=maps", "--measures=shuffled_auc"]
        ours = timed([*SALMARK, *command])
        print_row(f"{images:,} images of as many sizes and 2,000 points, CPU time", ours.cpu_seconds, None)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("fixations")
    parser.add_argument("maps", nargs="+")
    for name in ("--size", "--sigma", "--peer-python"):
        parser.add_argument(name, required=True)
    parts = ("small", "large", "mouse", "sizes")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    options.cores = loky.cpu_count()
    print_heading("pysaliency", options.cores)
    with tempfile.TemporaryDirectory() as scratch:
        for part, images, models in (("small", 20, 1), ("large", 700, 3)):
            if part in options.only:
                compare(options, Path(scratch, part), images, models)
        if "mouse" in options.only:
            time_mouse_data(options, Path(scratch, "mouse"))
        if "sizes" in options.only:
            time_many_sizes(options, Path(scratch, "sizes"))


if __name__ == "__main__":
    main()
