"""Run in PySODMetrics' own environment: score the cases in an .npz file, and print the scores as JSON.

For each i the file holds `mask_i`, a stack `maps_i` of one map for each model, and `photo_i`. The output has, for
each measure, a value or a curve for each case and model, or the name of the error that PySODMetrics raised.
"""

import json
import sys
import warnings

import cv2
import numpy as np
import py_sod_metrics as peer

HANDLERS = {
    "iou": peer.IOUHandler,
    "dice": peer.DICEHandler,
    "f1": lambda *modes, **options: peer.FmeasureHandler(*modes, **options, beta=1),
    "f": lambda *modes, **options: peer.FmeasureHandler(*modes, **options, beta=0.3),
    "precision": peer.PrecisionHandler,
    "recall": peer.RecallHandler,
    "specificity": peer.SpecificityHandler,
    "fpr": peer.FPRHandler,
    "accuracy": peer.OverallAccuracyHandler,
    "ber": peer.BERHandler,
    "kappa": peer.KappaHandler,
}


class ExactMSIoU(peer.MSIoU):
    """Counts edges in float64, where PySODMetrics uses float16."""

    def get_edge(self, mask):
        return super().get_edge(mask).astype(np.float64)


def results_of(metric, saliency, mask, **options):
    metric.step(saliency, mask, **options)
    return metric.get_results()


def confusion(saliency, mask, photo):
    metric = peer.FmeasureV2({name: make(True, True, with_binary=True) for name, make in HANDLERS.items()})
    return {
        f"{mode}_{name}": value[::-1] if mode == "dynamic" else value
        for name, modes in results_of(metric, saliency, mask).items()
        for mode, value in modes.items()
    }


def size_invariant_f(saliency, mask, photo):
    metric = peer.SizeInvarianceFmeasureV2({"f": HANDLERS["f"](True, True, with_binary=True)})
    found = results_of(metric, saliency, mask)["f"]
    (curves,) = found.pop("dynamic")
    found |= {"max": curves.max(axis=1).mean(), "mean": curves.mean()}
    return {f"{mode}_si_f": value for mode, value in found.items()}


def multiscale(kind, with_curve):
    def scores(saliency, mask, photo):
        found = results_of(kind(with_curve, True, with_binary=True), saliency, mask)
        return {f"{mode}_msiou": value for mode, value in found.items()}

    return scores


def single(name, kind):
    def scores(saliency, mask, photo):
        options = {"img": photo} if kind is peer.CamouflageContextMeasure else {}
        (value,) = results_of(kind(), saliency, mask, **options).values()
        return {name: value}

    return scores


FAMILIES = {
    "confusion": confusion,
    "si_f": size_invariant_f,
    "msiou": multiscale(ExactMSIoU, with_curve=False),
    "msiou_curve": multiscale(ExactMSIoU, with_curve=True),
    "msiou_as_released": multiscale(peer.MSIoU, with_curve=False),
    "si_mae": single("si_mae", peer.SizeInvarianceMAE),
    "hce": single("hce", peer.HumanCorrectionEffortMeasure),
    "context": single("context", peer.ContextMeasure),
    "camouflage_context": single("camouflage_context", peer.CamouflageContextMeasure),
}


def attempt(family, *case):
    try:
        return FAMILIES[family](*case)
    except (AssertionError, OverflowError, np.linalg.LinAlgError) as error:
        return {"error": type(error).__name__}


def pooled(cases, model):
    handlers = {name: make(False, False, with_binary=True, sample_based=False) for name, make in HANDLERS.items()}
    metric = peer.FmeasureV2(handlers)
    for mask, maps, _ in cases:
        metric.step(maps[model], mask)
    return {f"binary_{name}": found["binary"] for name, found in metric.get_results().items()}


def main(path, *families):
    warnings.simplefilter("ignore")
    arrays = np.load(path)
    cases = [[arrays[f"{part}_{index}"] for part in ("mask", "maps", "photo")] for index in range(len(arrays) // 3)]
    scores = {"opencv": cv2.__version__}
    for family in families:
        if family == "pooled":
            scores[family] = [pooled(cases, model) for model in range(len(cases[0][1]))]
        else:
            scores[family] = [
                [attempt(family, saliency, mask, photo) for saliency in maps] for mask, maps, photo in cases
            ]
    print(json.dumps(scores, default=lambda values: values.tolist()))


if __name__ == "__main__":
    main(*sys.argv[1:])
