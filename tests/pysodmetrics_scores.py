"""Run in PySODMetrics' own environment: print its scores for the pairs in an .npz file."""

import json
import sys
import warnings

import numpy as np
import py_sod_metrics as peer


def scores(saliency, mask):
    metrics = [peer.MAE(), peer.Smeasure(), peer.WeightedFmeasure(), peer.Fmeasure(), peer.Emeasure()]
    found = {}
    for metric in metrics:
        metric.step(saliency, mask)
        found |= metric.get_results()
    named = {"mae": found["mae"], "s_measure": found["sm"], "weighted_f": found["wfm"]}
    for name, result in (("f", found["fm"]), ("e", found["em"])):
        curve = result["curve"]
        named |= {f"adaptive_{name}": result["adp"], f"max_{name}": curve.max(), f"mean_{name}": curve.mean()}
    return {name: float(value) for name, value in named.items()}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    arrays = np.load(sys.argv[1])
    print(json.dumps([scores(arrays[f"map{index}"], arrays[f"mask{index}"]) for index in range(len(arrays) // 2)]))
