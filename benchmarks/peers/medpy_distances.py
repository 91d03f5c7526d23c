"""MedPy's HD, HD95 and ASSD, run in its own environment as well as a careful user would.

Each mask is decoded once for all models, and the images are shared among processes.

    medpy_distances.py CORES MASKS MAPS...
"""

import json
import sys
from functools import partial
from multiprocessing import Pool
from pathlib import Path

import numpy as np
from medpy.metric import assd, hd, hd95
from PIL import Image


def read(path):
    return np.asarray(Image.open(path).convert("L"), np.int16)


def score_image(folders, path):
    mask, scores = read(path) > 128, {}
    for folder in folders:
        saliency = read(folder / path.name)
        selected = 2 * (saliency - saliency.min()) > np.ptp(saliency)
        scores |= {f"{folder.name} {measure.__name__}": measure(selected, mask) for measure in (hd, hd95, assd)}
    return scores


if __name__ == "__main__":
    cores, masks, *folders = sys.argv[1:]
    with Pool(int(cores)) as pool:
        rows = pool.map(partial(score_image, list(map(Path, folders))), sorted(Path(masks).iterdir()))
    print(json.dumps({key: float(np.mean([row[key] for row in rows])) for key in rows[0]}))
