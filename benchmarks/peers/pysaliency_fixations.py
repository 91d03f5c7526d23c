"""pysaliency's AUC, shuffled AUC, NSS, CC, SIM and KL with the MIT/Tübingen benchmark's settings.

Images are shared among processes, and go in small batches so that each map is decoded and each density
blurred only once.

    pysaliency_fixations.py CORES FIXATIONS.csv WIDTH HEIGHT SIGMA MAPS...
"""

import json
import sys
import warnings
from multiprocessing import Pool
from pathlib import Path

import numpy as np
import pandas as pd
import pysaliency
from PIL import Image
from pysaliency.saliency_map_models import FullShuffledNonfixationProvider

warnings.simplefilter("ignore")
EPSILON = 2.2204e-16
BATCH = 10


class Folder(pysaliency.SaliencyMapModel):
    def __init__(self, folder):
        super().__init__(memory_cache_size=BATCH)
        self.folder = folder

    def _saliency_map(self, stimulus):
        return np.array(Image.open(self.folder / f"{stimulus[0, :4].view(np.uint32)[0]}.png"), float)


def placeholder(index, width, height):
    """pysaliency tells images apart by their pixels."""
    pixels = np.zeros((height, width), np.uint8)
    pixels[0, :4] = np.array([index], np.uint32).view(np.uint8)
    return pixels


def score_share(core, cores, table, width, height, sigma, folders):
    rows = pd.read_csv(table)
    count = rows.image.max() + 1
    stimuli = pysaliency.Stimuli([placeholder(index, width, height) for index in range(count)])
    fixations = pysaliency.Fixations.create_without_history(rows.x.values, rows.y.values, rows.image.values)
    others = FullShuffledNonfixationProvider(stimuli, fixations, max_fixations_in_cache=BATCH * len(rows))
    density = pysaliency.FixationMap(stimuli, fixations, kernel_size=sigma, memory_cache_size=BATCH)
    models, sums = list(map(Folder, folders)), {}
    for start in range(core * BATCH, count, cores * BATCH):
        indices = list(range(start, min(start + BATCH, count)))
        points, batch = fixations[np.isin(fixations.n, indices)], stimuli[indices]
        for model in models:
            scores = {
                "auc": model.AUC(stimuli, points, average="image"),
                "shuffled_auc": model.AUC(stimuli, points, nonfixations=others, average="image"),
                "nss": model.NSS(stimuli, points, average="image"),
                "cc": model.CC(batch, density),
                "sim": model.SIM(batch, density),
                "kl": model.KLDiv(
                    batch, density, minimum_value=0, log_regularization=EPSILON, quotient_regularization=EPSILON
                ),
            }
            for name, value in scores.items():
                key = f"{model.folder.name} {name}"
                sums[key] = sums.get(key, 0) + float(value) * len(indices) / count
    return sums


if __name__ == "__main__":
    cores, table, width, height, sigma, *folders = sys.argv[1:]
    job = (int(cores), table, int(width), int(height), float(sigma), list(map(Path, folders)))
    with Pool(int(cores)) as pool:
        parts = pool.starmap(score_share, [(core, *job) for core in range(int(cores))])
    print(json.dumps({key: sum(part.get(key, 0) for part in parts) for key in parts[0]}))
