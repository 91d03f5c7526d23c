"""PySODMetrics' MAE, F, S, E and weighted F, run in its own environment as well as a careful user would.

Each mask is decoded once for all models, and the images are shared among processes.

    pysodmetrics_masks.py folders CORES MASKS MAPS...
    pysodmetrics_masks.py arrays FILE.npz
"""

import json
import sys
import time
import warnings
from multiprocessing import Pool
from pathlib import Path

import cv2
import numpy as np
import py_sod_metrics as peer

warnings.simplefilter("ignore")


def new_metrics():
    return [peer.MAE(), peer.Fmeasure(), peer.Smeasure(), peer.Emeasure(), peer.WeightedFmeasure()]


def score_share(masks, folders):
    metrics = {folder: new_metrics() for folder in folders}
    for path in masks:
        mask = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
        for folder in folders:
            saliency = cv2.imread(str(folder / path.name), cv2.IMREAD_GRAYSCALE)
            if saliency.shape != mask.shape:
                saliency = cv2.resize(saliency, mask.shape[::-1])
            for metric in metrics[folder]:
                metric.step(saliency, mask)
    sums = {}
    for folder in folders:
        found = {name: value for metric in metrics[folder] for name, value in metric.get_results().items()}
        scores = {"mae": found["mae"], "weighted_f": found["wfm"], "adaptive_f": found["fm"]["adp"]}
        sums |= {f"{folder.name} {name}": float(value) * len(masks) for name, value in scores.items()}
    return sums


def on_folders(cores, masks, *folders):
    paths = sorted(Path(masks).iterdir())
    shares = [(paths[core :: int(cores)], list(map(Path, folders))) for core in range(int(cores))]
    with Pool(int(cores)) as pool:
        parts = pool.starmap(score_share, shares)
    return {key: sum(part[key] for part in parts) / len(paths) for key in parts[0]}


def on_arrays(file):
    arrays = list(np.load(file).values())
    metrics, start = new_metrics(), time.process_time()
    for saliency, mask in zip(arrays[::2], arrays[1::2], strict=True):
        for metric in metrics:
            metric.step(saliency, mask, normalize=saliency.dtype == np.uint8)
    for metric in metrics:
        metric.get_results()
    return (time.process_time() - start) / (len(arrays) / 2)


if __name__ == "__main__":
    print(json.dumps({"folders": on_folders, "arrays": on_arrays}[sys.argv[1]](*sys.argv[2:])))
