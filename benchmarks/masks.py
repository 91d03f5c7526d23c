"""Time salmark beside PySODMetrics on your own masks and maps, on equal cores.

    python -m venv peer && peer/bin/pip install pysodmetrics==1.6.2
    python benchmarks/masks.py MASKS MAPS... --peer-python peer/bin/python

Files are linked or enlarged to make each size of job. From folders salmark computes its whole default set,
with intervals and tests; the peer computes MAE, F, S, E and weighted F.
"""

import argparse
import json
import sys
import tempfile
import time
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import cv2
import loky
import numpy as np
from harness import ONE_THREAD, PEERS, SALMARK, check_agreement, floor, link, print_heading, print_row, read_map, timed

import salmark

PEER = PEERS / "pysodmetrics_masks.py"
PEERS_MEASURES = "mae,s_measure,weighted_f,adaptive_f,mean_f,max_f,adaptive_e,mean_e,max_e"
IN_PYTHON = "import salmark, sys; salmark.evaluate(sys.argv[2:], masks=sys.argv[1]).summary()"
# Every process pays for its first chunk, in which it loads the kernels.
TIMING_CHUNKS = """
import atexit, time
from salmark.cli import main
from salmark.runs import tallying

def timed_tally(chunk, tally=tallying._tally, seconds=(seconds := [])):
    start = time.perf_counter()
    found = tally(chunk)
    seconds.append(time.perf_counter() - start)
    return found

tallying._tally = timed_tally
atexit.register(lambda: print(sum(seconds[1:])))
main()
"""
PARTS = ("start", "small", "three", "ten", "large", "arrays")


def linked_job(rows, folder, images, models):
    for index, (mask, *maps) in enumerate(islice(cycle(rows), images)):
        link(mask, folder / "masks" / f"{index}.png")
        for model, path in enumerate(islice(cycle(maps), models)):
            link(path, folder / f"model{model}" / f"{index}.png")
    return folder


def enlarged_job(rows, folder, images, size, channels):
    for index, (mask, *maps) in enumerate(islice(cycle(rows), images)):
        outline = cv2.resize((read_map(mask) > 128) * np.uint8(255), size) > 128
        planes = {"masks": outline * np.uint8(255), "model0": cv2.resize(read_map(maps[index % len(maps)]), size)}
        for name, plane in planes.items():
            (folder / name).mkdir(parents=True, exist_ok=True)
            pixels = np.dstack([plane] * channels)
            cv2.imencode(".png", pixels, [cv2.IMWRITE_PNG_COMPRESSION, 6])[1].tofile(folder / name / f"{index}.png")
    return folder


def compare_commands(work, folder, options, *, repeats=1, with_python=False):
    masks, maps = folder / "masks", sorted(folder.glob("model*"))
    command = [*SALMARK, "evaluate", *maps, "--masks", masks]
    theirs = timed([options.peer_python, PEER, "folders", options.cores, masks, *maps], ONE_THREAD, repeats)
    ours, least = timed(command, repeats=3), floor(sorted(folder.glob("*/*.png")), options.cores)
    print_row(f"{work}, command", ours.seconds, theirs.seconds, least, ours.megabytes)
    if with_python:
        ours = timed([sys.executable, "-c", IN_PYTHON, masks, *maps], repeats=3)
        print_row(f"{work}, Python script", ours.seconds, theirs.seconds, least, ours.megabytes)
    found = json.loads(timed([*command, "--protocol=pysodmetrics", "--format=json"]).output)["results"]
    values = {f"{row['model']} {row['measure']}": row["value"] for row in found}
    check_agreement(values, json.loads(theirs.output), 1e-6)


def compare_arrays(rows, folder, options):
    for size, count in ((None, 150), ((2048, 1024), 6)):
        pairs = []
        for index, (mask, *maps) in enumerate(islice(cycle(rows), count)):
            mask = (read_map(mask) > 128) * np.uint8(255)
            mask = cv2.resize(mask, size or mask.shape[::-1], interpolation=cv2.INTER_NEAREST)
            pairs.append((cv2.resize(read_map(maps[index % len(maps)]), mask.shape[::-1]), mask))
        floats = [(np.float32(saliency / 255), mask > 128) for saliency, mask in pairs]
        for kind, arrays in (("8-bit", pairs), ("float32", floats)):
            np.savez(folder / "arrays.npz", *(array for pair in arrays for array in pair))
            theirs = float(timed([options.peer_python, PEER, "arrays", folder / "arrays.npz"], ONE_THREAD).output)
            work = f"{kind}, {'×'.join(map(str, size)) if size else 'as given'}, one core, per pair"
            print_row(f"`score`, {work}", per_pair(score_each, arrays), theirs)
            print_row(
                "The same with the default measures", per_pair(partial(score_each, measures=None), arrays), theirs
            )
            print_row(f"`Meter`, {work}", per_pair(meter_each, arrays), theirs)


def score_each(pairs, measures=PEERS_MEASURES):
    for saliency, mask in pairs:
        salmark.score(saliency, mask=mask, measures=measures)


def meter_each(pairs):
    meter = salmark.Meter(measures=PEERS_MEASURES)
    for saliency, mask in pairs:
        meter.update(saliency, mask)
    meter.compute()


def per_pair(function, pairs):
    times = []
    for _ in range(5):
        start = time.thread_time()
        function(pairs)
        times.append((time.thread_time() - start) / len(pairs))
    return float(np.median(times))


def print_serial_share(folder):
    command = [sys.executable, "-c", TIMING_CHUNKS, "evaluate", *folder.glob("model*"), "--masks", folder / "masks"]
    found = timed([*command, "--workers=1"], repeats=3)
    serial = found.seconds - float(found.output.split()[-1])
    work = f"The same on one core, of which {serial / found.seconds:.0%} cannot be shared"
    print_row(work, found.seconds, None, serial)


def time_start_up(folder):
    print_row("`salmark --help`", timed([*SALMARK, "--help"], repeats=9).seconds, None, _import_time("click"))
    command = [*SALMARK, "evaluate", folder / "model0", "--masks", folder / "masks"]
    first = timed(command, {"NUMBA_CACHE_DIR": str(folder / "cache")})
    print_row("20 pairs, first run, with compilation", first.seconds, None, None, first.megabytes)


def _import_time(module):
    return timed([sys.executable, "-c", f"import {module}"], repeats=9).seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("masks")
    parser.add_argument("maps", nargs="+")
    parser.add_argument("--peer-python", required=True)
    parser.add_argument("--images", type=int, default=3000, help="the masks in the jobs of three and ten models")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    options.cores = loky.cpu_count()
    plan = salmark.evaluate(options.maps, masks=options.masks)._run.datasets[0].plan
    rows = [[Path(source.files[image]) for source in (plan.truth.source, *plan.maps.values())] for image in plan.images]
    print_heading("PySODMetrics", options.cores)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        small = linked_job(rows, folder / "small", 20, 1)
        if "start" in options.only:
            time_start_up(small)
        if "small" in options.only:
            compare_commands("20 pairs", small, options, repeats=3, with_python=True)
        for part, models in (("three", 3), ("ten", 10)):
            if part in options.only:
                job = linked_job(rows, folder / part, options.images, models)
                compare_commands(f"{options.images:,} masks × {models} models", job, options, with_python=models == 3)
                print_serial_share(job)
        for size, images in (((2048, 1024), 300), ((4000, 3000), 60)) if "large" in options.only else ():
            for kind, channels in (("grey", 1), ("RGB", 3)):
                job = enlarged_job(rows, folder / f"{kind}{images}", images, size, channels)
                compare_commands(f"{images} pairs of {size[0]}×{size[1]}, {kind}", job, options)
        if "arrays" in options.only:
            compare_arrays(rows, folder, options)


if __name__ == "__main__":
    main()
