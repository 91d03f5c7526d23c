"""pysaliency's seven measures of a probabilistic model, each on its best map, as on the MIT/Tübingen benchmark.

SIM takes the map of CC, and there is no gold standard: pysaliency's ways to those take minutes for each image.

    pysaliency_densities.py FIXATIONS.csv WIDTH HEIGHT SIGMA DENSITIES
"""

import json
import sys
import time

import numpy as np
import pandas as pd
import pysaliency
from pysaliency.baseline_utils import CrossvalidatedBaselineModel
from pysaliency.models import ShuffledAUCSaliencyMapModel, ShuffledBaselineModel
from pysaliency_fixations import EPSILON, placeholder


class Files(pysaliency.Model):
    def __init__(self, location):
        super().__init__()
        self.location = location

    def _log_density(self, stimulus):
        index = stimulus[0, :4].view(np.uint32)[0]
        if not self.location.endswith(".hdf5"):
            return np.load(f"{self.location}/{index}.npy")
        import h5py

        with h5py.File(self.location) as store:
            return store[f"{index}.jpg"][()]


def score(rows, width, height, sigma, location):
    stimuli = pysaliency.Stimuli([placeholder(index, width, height) for index in range(rows.image.max() + 1)])
    fixations = pysaliency.Fixations.create_without_history(rows.x.values, rows.y.values, rows.image.values)
    model, truth = Files(location), pysaliency.FixationMap(stimuli, fixations, kernel_size=sigma)
    density = pysaliency.DensitySaliencyMapModel(model)
    blurred = pysaliency.BluringSaliencyMapModel(density, kernel_size=sigma, mode="constant")
    others = ShuffledBaselineModel(model, stimuli, compute_size=(height, width), library="numpy")
    baseline = CrossvalidatedBaselineModel(stimuli, fixations, bandwidth=0.05)
    regular = {"minimum_value": 0, "log_regularization": EPSILON, "quotient_regularization": EPSILON}
    return {
        "info_gain": model.information_gain(stimuli, fixations, baseline_model=baseline, average="image"),
        "auc": density.AUC(stimuli, fixations, average="image"),
        "shuffled_auc": ShuffledAUCSaliencyMapModel(model, others).sAUC(stimuli, fixations, average="image"),
        "nss": density.NSS(stimuli, fixations, average="image"),
        "cc": blurred.CC(stimuli, truth),
        "kl": blurred.KLDiv(stimuli, truth, **regular),
        "sim": blurred.SIM(stimuli, truth),
    }


if __name__ == "__main__":
    table, width, height, sigma, location = sys.argv[1:]
    rows, job = pd.read_csv(table), (int(width), int(height), float(sigma), location)
    score(rows[rows.image < 2], *job)
    start = time.process_time()
    scores = score(rows, *job)
    print(json.dumps([time.process_time() - start, {name: float(value) for name, value in scores.items()}]))
