"""How time and memory grow with the number of pairs, and what 100-megapixel pairs take.

    python benchmarks/scale.py [--parts pairs,large] [--pairs 30000,300000] [--models 3,10]

It generates its own images. Each row is one whole command, with statistics and --out. The costs of a pair
are the growth from the row with the next fewer pairs.
"""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import psutil
from harness import SALMARK, link

# NTFS allows 1,023 links to a file.
DISTINCT_IMAGES = 200
SMALL, LARGE = (48, 64), (10_000, 10_000)
LARGE_IMAGES = 3


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float
    peak_bytes: int
    """Of all processes together."""


def measured(*arguments: object) -> Cost:
    start, peak, processor = time.perf_counter(), 0, {}
    with tempfile.TemporaryFile() as output:
        command = psutil.Popen([*SALMARK, "evaluate", *map(str, arguments)], stdout=output, stderr=subprocess.STDOUT)
        while command.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = [command, *command.children(recursive=True)]
                peak = max(peak, sum(process.memory_info().rss for process in family))
                processor |= {process.pid: sum(process.cpu_times()[:2]) for process in family}
            time.sleep(0.1)
        if command.returncode:
            output.seek(0)
            sys.exit(f"{arguments} failed:\n{output.read().decode(errors='replace')}")
    return Cost(time.perf_counter() - start, sum(processor.values()), peak)


def write_scene(folder: Path, name: str, shape: tuple[int, int], models: int, random: np.random.Generator) -> None:
    """An ellipse as the mask, and for each model a noisier map of it."""
    size = np.array(shape[::-1])
    centre, axes = (size * random.uniform(0.4, 0.6, 2)).astype(int), (size * random.uniform(0.1, 0.3, 2)).astype(int)
    mask = cv2.ellipse(np.zeros(shape, np.uint8), centre.tolist(), axes.tolist(), 0, 0, 360, 255, -1)
    files = {"masks": mask}
    for model in range(models):
        noise = cv2.resize(random.integers(0, 256, SMALL, np.uint8), shape[::-1])
        share = 0.3 + 0.04 * model
        files[f"maps/{model}"] = cv2.addWeighted(mask, 1 - share, noise, share, 0)
    for subfolder, pixels in files.items():
        (folder / subfolder).mkdir(parents=True, exist_ok=True)
        cv2.imencode(".png", pixels)[1].tofile(folder / subfolder / f"{name}.png")


def grow(folder: Path, present: int, wanted: int, models: int) -> None:
    random = np.random.default_rng(0)
    for index in range(present, wanted):
        if index < DISTINCT_IMAGES:
            write_scene(folder, str(index), SMALL, models, random)
            continue
        for subfolder in (folder / "masks", *(folder / "maps" / str(model) for model in range(models))):
            link(subfolder / f"{index % DISTINCT_IMAGES}.png", subfolder / f"{index}.png")


def many_pairs(counts: list[int], model_counts: list[int], protocols: list[str]) -> None:
    print("| Pairs | Models | Protocol | Time | Processor time | Peak memory | Time a pair | Memory a pair |")
    print("|--:|--:|---|--:|--:|--:|--:|--:|")
    for models in model_counts:
        with tempfile.TemporaryDirectory() as name:
            folder, present = Path(name), 0
            earlier: dict[str, Cost] = {}
            for pairs in sorted(counts):
                grow(folder, present, pairs // models, models)
                job = [folder / "maps" / "{model}", "--masks", folder / "masks", "--out", folder / "out"]
                for protocol in protocols:
                    cost, growth = measured(*job, "--protocol", protocol), " | "
                    if protocol in earlier:
                        _, seconds, memory = np.subtract(cost, earlier[protocol]) / (pairs - present * models)
                        growth = f"{seconds * 1000:.2f} ms | {memory / 1000:.1f} KB"
                    print(f"| {pairs:,} | {models} | {protocol} | {cells(cost)} | {growth} |", flush=True)
                    earlier[protocol] = cost
                present = pairs // models
    print()


def large_pairs() -> None:
    print(f"| {LARGE_IMAGES} pairs of 100 megapixels | Time | Processor time | Peak memory |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        folder, random = Path(name), np.random.default_rng(0)
        rows = ["image,x,y"]
        for index in range(LARGE_IMAGES):
            write_scene(folder, str(index), LARGE, 1, random)
            rows += [f"{index},{x},{y}" for x, y in random.integers(2000, 8000, (200, 2))]
        (folder / "gaze.csv").write_text("\n".join(rows))
        truths = {
            "Masks": ["--masks", folder / "masks"],
            "Fixations": ["--fixations", folder / "gaze.csv", "--size", "maps", "--sigma", 300],
        }
        for label, truth in truths.items():
            print(
                f"| {label} | {cells(measured(folder / 'maps' / '0', *truth, '--out', folder / 'out'))} |", flush=True
            )


def cells(cost: Cost) -> str:
    return f"{cost.seconds:.1f} s | {cost.processor_seconds:.1f} s | {cost.peak_bytes / 1e6:,.0f} MB"


def numbers(text: str) -> list[int]:
    return [int(part) for part in text.split(",")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--parts", default="pairs,large")
    parser.add_argument("--pairs", type=numbers, default=[30_000, 300_000])
    parser.add_argument("--models", type=numbers, default=[3, 10])
    parser.add_argument("--protocols", default="standard,basnet")
    options = parser.parse_args()
    print(f"{os.cpu_count()} cores, {psutil.virtual_memory().total / 1e9:.0f} GB\n")
    if "pairs" in options.parts:
        many_pairs(options.pairs, options.models, options.protocols.split(","))
    if "large" in options.parts:
        large_pairs()


if __name__ == "__main__":
    main()
