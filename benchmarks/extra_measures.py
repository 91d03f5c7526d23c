"""Time the measures that are computed on request against PySODMetrics, on one core.

    python benchmarks/extra_measures.py MASKS MAPS... [--images DIR] --peer-python PATH

PATH is the Python of an environment with PySODMetrics, which cannot be installed beside salmark's NumPy and OpenCV.
This file runs there too, so at the top it imports only what both have. Each row is timed alone, from decoded images
to the data set's figures for every model, and both tools get the same images.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

ROUNDS = 3
MODES = ("max", "mean", "adaptive", "binary")
HANDLERS = {
    "iou": "IOUHandler",
    "dice": "DICEHandler",
    "f1": "FmeasureHandler",
    "specificity": "SpecificityHandler",
    "fpr": "FPRHandler",
    "accuracy": "OverallAccuracyHandler",
    "ber": "BERHandler",
    "kappa": "KappaHandler",
}


class Case(NamedTuple):
    mask: np.ndarray
    maps: np.ndarray
    photo: np.ndarray


class Row(NamedTuple):
    measures: list[str]
    peer_metric: Callable[[Any], Any] | None = None
    """Takes the PySODMetrics module and returns a fresh metric."""
    averaging: str = "per-image"


def confusion(names: Sequence[str], peer: Any, *, is_pooled: bool = False, kind: str = "FmeasureV2") -> Any:
    modes = {"with_dynamic": not is_pooled, "with_adaptive": not is_pooled, "with_binary": True}
    handlers = {}
    for name in names:
        options = {"beta": 1} if name == "f1" else {}
        handler = getattr(peer, HANDLERS.get(name, "FmeasureHandler"))
        handlers[name] = handler(**modes, **options, sample_based=not is_pooled)
    return getattr(peer, kind)(handlers)


def in_every_mode(*names: str) -> list[str]:
    return [f"{mode}_{name}" for name in names for mode in MODES]


ROWS = {
    **{f"`{name}`, four modes": Row(in_every_mode(name), partial(confusion, [name])) for name in HANDLERS},
    "All eight, four modes": Row(in_every_mode(*HANDLERS), partial(confusion, list(HANDLERS))),
    "All eight, binary and pooled": Row(
        [f"binary_{name}" for name in HANDLERS], partial(confusion, list(HANDLERS), is_pooled=True), "pooled"
    ),
    "`hce`": Row(["hce"], lambda peer: peer.HumanCorrectionEffortMeasure()),
    "`max_msiou`, `mean_msiou`": Row(["max_msiou", "mean_msiou"], lambda peer: peer.MSIoU(True, False)),
    "`adaptive_msiou`": Row(["adaptive_msiou"], lambda peer: peer.MSIoU(False, True)),
    "`binary_msiou`": Row(["binary_msiou"], lambda peer: peer.MSIoU(False, False, with_binary=True)),
    "`si_mae`": Row(["si_mae"], lambda peer: peer.SizeInvarianceMAE()),
    "`si_f`, four modes": Row(in_every_mode("si_f"), partial(confusion, ["f"], kind="SizeInvarianceFmeasureV2")),
    "`context`": Row(["context"], lambda peer: peer.ContextMeasure()),
    "`camouflage_context`": Row(["camouflage_context"], lambda peer: peer.CamouflageContextMeasure()),
    "`boundary_f`": Row(["boundary_f"]),
    "`boundary_iou`, `mean_boundary_iou`": Row(["boundary_iou", "mean_boundary_iou"]),
    "`mba`": Row(["mba"]),
}


def seconds_of(work: Callable[..., object], *arguments: Any) -> float:
    with threadpool_limits(1):
        start = time.process_time()
        work(*arguments)
        return time.process_time() - start


def score_with_salmark(row: Row, cases: list[Case]) -> None:
    from salmark.core.accumulator import Accumulator
    from salmark.core.settings import Settings
    from salmark.tasks.choosing import choose_measures
    from salmark.tasks.masks.reading import Region
    from salmark.tasks.masks.task import TASK

    protocol = TASK.protocols["pysodmetrics"].overridden(averaging=row.averaging)
    accumulator = Accumulator(Settings(TASK, protocol, choose_measures(TASK, row.measures)), len(cases))
    for index, (levels, maps, photo) in enumerate(cases):
        mask = TASK.truth_of(Region(levels > 128, None), photo if photo.size else None)
        accumulator.add_truth(index, mask)
        for model, values in enumerate(maps):
            accumulator.add_map(index, str(model), values, mask, "A map")
    accumulator.dataset("benchmark", [str(index) for index in range(len(cases))])


def time_peer(row: Row, cases: list[Case], budget: float) -> tuple[int, float]:
    """How many images PySODMetrics scored before the budget ran out, and in how many seconds."""
    import py_sod_metrics

    assert row.peer_metric is not None
    warm_up, *metrics = (row.peer_metric(py_sod_metrics) for _ in range(1 + len(cases[0].maps)))

    def step(metrics: list[Any], mask: np.ndarray, maps: np.ndarray, photo: np.ndarray) -> None:
        for metric, values in zip(metrics, maps, strict=False):
            metric.step(values, mask, **({"img": photo} if "camouflage_context" in row.measures else {}))

    mask, maps, photo = cases[0]
    step([warm_up], mask[::4, ::4], maps[:, ::4, ::4], photo[::4, ::4].copy())
    count, seconds = 0, 0.0
    while count < len(cases) and seconds < budget:
        seconds += seconds_of(step, metrics, *cases[count])
        count += 1
    return count, seconds + seconds_of(lambda: [metric.get_results() for metric in metrics])


def read_cases(options: argparse.Namespace) -> list[Case]:
    from salmark.io.photos import read_photo
    from salmark.io.sources import list_images

    def read(path: str, size: Sequence[int] | None = None) -> np.ndarray:
        pixels: Any = cv2.imread(path, cv2.IMREAD_GRAYSCALE)
        return pixels if size is None else cv2.resize(pixels, size)

    masks = list_images(options.masks, "mask").files
    models = [list_images(folder, "map").files for folder in options.maps]
    photos = list_images(options.images, "photo").files if options.images else {}
    cases = []
    for name in sorted(set(masks).intersection(*models, photos or masks))[: options.limit]:
        mask = read(masks[name], options.size)
        size = mask.shape[::-1]
        photo = cv2.resize(read_photo(photos[name]), size) if photos else np.zeros((0, 0, 3), np.uint8)
        cases.append(Case(mask, np.stack([read(files[name], size) for files in models]), photo))
    return cases


def table_row(label: str, cases: list[Case], options: argparse.Namespace, saved_cases: Path) -> str:
    row, peer_seconds = ROWS[label], None
    if row.peer_metric:
        command = [options.peer_python, __file__, "--as-peer", saved_cases, label, str(options.budget)]
        count, seconds = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split()
        cases, peer_seconds = cases[: int(count)], float(seconds)
    score_with_salmark(row, cases[:1])
    own_seconds = float(np.median([seconds_of(score_with_salmark, row, cases) for _ in range(ROUNDS)]))
    per_map = 1000 / (len(cases) * len(options.maps))
    beside = f"{peer_seconds * per_map:,.2f} | {peer_seconds / own_seconds:,.1f}×" if peer_seconds else "absent |"
    return f"| {label} | {len(cases)} | {own_seconds * per_map:.2f} | {beside} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("masks", metavar="MASKS")
    parser.add_argument("maps", metavar="MAPS", nargs="+", help="a folder for each model, named like the masks")
    parser.add_argument("--images", metavar="DIR", help="the photos, for camouflage_context")
    parser.add_argument("--peer-python", metavar="PATH", required=True)
    parser.add_argument("--size", metavar="WxH", type=lambda text: tuple(map(int, text.split("x"))), help="resize all")
    parser.add_argument("--limit", type=int, default=50, help="the most images to use (default: 50)")
    parser.add_argument("--budget", type=float, default=5, help="the peer's seconds for each row (default: 5)")
    parser.add_argument("--only", metavar="TEXT", default="", help="time just the rows whose name holds this")
    options = parser.parse_args()

    if not (cases := read_cases(options)):
        parser.error("no image has the same name in every folder")
    pixels = np.mean([case.mask.size for case in cases])
    print(f"CPU time on one core, in ms per map; {len(options.maps)} models, {pixels:,.0f} pixels on average.\n")
    print("| Measure | Images | salmark | PySODMetrics | Speed-up |", "|---|--:|--:|--:|--:|", sep="\n")
    with tempfile.TemporaryDirectory() as folder:
        saved_cases = Path(folder, "cases.npz")
        np.savez(saved_cases, *(array for case in cases for array in case))
        for label, row in ROWS.items():
            if options.only in label and (options.images or "camouflage_context" not in row.measures):
                print(table_row(label, cases, options, saved_cases), flush=True)


def main_as_peer(saved_cases: str, label: str, budget: str) -> None:
    arrays = list(np.load(saved_cases).values())
    cases = [Case(*arrays[start : start + 3]) for start in range(0, len(arrays), 3)]
    print(*time_peer(ROWS[label], cases, float(budget)))


if __name__ == "__main__":
    cv2.setNumThreads(1)
    if sys.argv[1:2] == ["--as-peer"]:
        main_as_peer(*sys.argv[2:])
    else:
        main()
