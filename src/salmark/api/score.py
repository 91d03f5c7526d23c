"""Scoring one map in memory."""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from salmark.errors import SalmarkError
from salmark.evaluation.mask_truth import brightness, prepare_mask
from salmark.evaluation.observing import Remark, first_of, observe_pair
from salmark.evaluation.study import Study
from salmark.inputs.masks import look, refuse_lookalikes
from salmark.inputs.memory import map_from, mask_from, photo_from
from salmark.measures.masks.pair import MaskPair
from salmark.measures.protocols import resolve_protocol
from salmark.statistics.paired import Testing


def score(
    saliency: Any,
    *,
    mask: Any = None,
    image: Any = None,
    protocol: str = "standard",
    measures: str | Sequence[str] | None = None,
    **choices: Any,
) -> dict[str, float]:
    if mask is None:
        raise SalmarkError("There is no truth to score against. Pass `mask`, `fixations` or `density`.")
    values = map_from(saliency, "The map")
    study = Study.of(resolve_protocol("masks", protocol, choices), measures, Testing())
    study.check_photos(image is not None)
    levels = mask_from(mask, "The mask")
    is_guessed = choices.get("mask_threshold") is None
    if is_guessed:
        refuse_lookalikes([look(levels)], "The mask")
    photo = None if image is None else photo_from(image, "The photo")
    has_labels = is_guessed and brightness(levels) == Remark.FAINT
    truth = prepare_mask(levels, study.protocol, has_labels=has_labels, photo=photo)
    tallies, remarks = observe_pair(values, MaskPair, truth, study.protocol, study.observers, "The map")
    if remarks & Remark.TRANSPOSED:
        warnings.warn(f"The map is {values.shape} and its truth {truth.shape}: are the axes swapped?", stacklevel=2)
    return _scores(study, dict(zip(study.observers, tallies, strict=True)), truth.share)


def _scores(study: Study, tallies: dict[Any, Any], share: float) -> dict[str, float]:
    """Each measure's score, as it would be in a data set of this one image."""
    is_skipped = share == 0 and study.protocol.empty_masks == "skip"
    curves: dict[Any, np.ndarray] = {}
    scores = dict.fromkeys((measure.name for measure in study.measures), math.nan)
    for measure in study.measures:
        quantity = measure.quantity
        if quantity and not is_skipped and quantity.is_defined(share, study.protocol):
            if quantity not in curves:
                curves[quantity] = quantity.scores(first_of(tallies[quantity.observe]), study.protocol)[0]
            curve = curves[quantity]
            scores[measure.name] = float(
                curve[0] if len(curve) == 1 else curve.max() if measure.at_peak else curve.sum() / len(curve)
            )
    return scores
