"""Scoring one map in memory."""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from salmark.arrays import as_array
from salmark.core.accumulator import Remark, first_of, observe_pair
from salmark.core.protocol import resolve_protocol
from salmark.core.resizing import resized
from salmark.errors import SalmarkError, counted
from salmark.io.memory import map_from, mask_from, photo_from
from salmark.regions.pair import MaskPair
from salmark.runs.settings import Study
from salmark.statistics.paired import Testing
from salmark.tasks.fixations.crowd import Baseline, Crowd, Points, Shape
from salmark.tasks.fixations.files.densities import refuse_points
from salmark.tasks.fixations.files.typed import width_and_height
from salmark.tasks.fixations.gaze import Gaze
from salmark.tasks.fixations.pair import FixationPair
from salmark.tasks.fixations.source import blur_protocol
from salmark.tasks.masks.reading import look, refuse_lookalikes
from salmark.tasks.masks.task import brightness, prepare_mask


def score(
    saliency: Any,
    *,
    mask: Any = None,
    fixations: Any = None,
    density: Any = None,
    sigma: float | None = None,
    pixels_per_degree: float | None = None,
    size: tuple[int, int] | None = None,
    other_fixations: Any = None,
    baseline: Any = None,
    image: Any = None,
    protocol: str = "standard",
    measures: str | Sequence[str] | None = None,
    **choices: Any,
) -> dict[str, float]:
    """Score one saliency map against a mask, or against fixations, a density or both.

    Parameters
    ----------
    saliency, mask, density
        NumPy arrays, torch tensors or Pillow images, read by the same rules as files. They are never changed.
    fixations
        Rows of (x, y), counted from 0 at the top left.
    sigma, pixels_per_degree
        The blur that turns the fixations into a density: in pixels, or in degrees if the second is given.
    size
        The width and height of the fixated image, if it is not the map's or the density's.
    other_fixations
        Rows of (x, y) from other images, on this one's scale: for shuffled AUC and the center bias.
    baseline
        A map for information gain to beat, in place of that center bias.
    image
        The photo, for measures that need it.
    protocol, measures, **choices
        As for `salmark.evaluate`.

    Returns
    -------
    dict
        The score by measure, NaN where it is undefined. Here `max_f` and its kin peak at this image's own
        best threshold, so their mean over images is above a data set's figure; `Meter` gives that.
    """
    if (mask is None) == (fixations is None and density is None):
        raise SalmarkError("Give one kind of truth: either `mask`, or `fixations`, `density` or both of those.")
    of_points = {"sigma": sigma, "pixels_per_degree": pixels_per_degree, "size": size, "baseline": baseline}
    for name, value in {**of_points, "other_fixations": other_fixations}.items():
        if value is not None and fixations is None and (name != "size" or mask is not None):
            raise SalmarkError(f"`{name}` is for `fixations`. Leave it out.")
    if density is not None and (sigma is not None or pixels_per_degree is not None):
        raise SalmarkError("`sigma` makes a density, and `density` gives one. Leave one of them out.")
    if choices.get("drop_first"):
        raise SalmarkError("`drop_first` needs the observers of a file. Leave the first fixations out of the rows.")
    values = map_from(saliency, "The map")
    photo = None if image is None else photo_from(image, "The photo")
    settings = resolve_protocol("fixations" if mask is None else "masks", protocol, choices)
    given: dict[str, Any] = {"photo": image}
    truth: Any
    if mask is not None:
        truth = _mask(mask_from(mask, "The mask"), settings, choices.get("mask_threshold") is not None, photo)
    else:
        settings = blur_protocol(settings, sigma, pixels_per_degree, is_density_given=density is not None)
        density = None if density is None else refuse_points(map_from(density, "The density"), "The density")
        shape = next(plane.shape[:2] for plane in (density, photo, values) if plane is not None)
        shape = shape if size is None else width_and_height(size, "The size")[::-1]
        truth = _gaze(shape, settings, fixations, density, other_fixations, baseline, photo)
        given |= {"points": fixations, "density": truth.has_density or None, "other images": other_fixations}
        given["baseline"] = other_fixations if baseline is None else baseline
    study = Study.of(settings, measures, Testing(), lacking=[need for need, value in given.items() if value is None])
    make_pair = FixationPair if mask is None else MaskPair
    tallies, remarks = observe_pair(values, make_pair, truth, settings, study.observers, "The map")
    if remarks & Remark.TRANSPOSED:
        warnings.warn(f"The map is {values.shape} and its truth {truth.shape}: are the axes swapped?", stacklevel=2)
    return _scores(study, dict(zip(study.observers, tallies, strict=True)), truth.share)


def _mask(levels: np.ndarray, protocol: Any, is_threshold_stated: bool, photo: np.ndarray | None) -> Any:
    if not is_threshold_stated:
        refuse_lookalikes([look(levels)], "The mask")
    has_labels = not is_threshold_stated and brightness(levels) == Remark.FAINT
    return prepare_mask(levels, protocol, has_labels=has_labels, photo=photo)


def _gaze(shape: Shape, protocol: Any, fixations: Any, density: Any, others: Any, baseline: Any, photo: Any) -> Gaze:
    if density is not None and density.shape != shape:
        raise SalmarkError(f"The density is {density.shape}, but the image is {shape}. Check `size`.")
    points = None if fixations is None else _points(fixations, shape, "fixations")
    return Gaze(
        shape,
        protocol,
        points=points,
        density=density,
        crowd=Crowd([points, _points(others, shape, "other_fixations")]) if points and others is not None else None,
        baseline=None if baseline is None else Baseline(map_from(baseline, "The baseline").astype(float), shape),
        photo=None if photo is None else resized(photo, shape, "bilinear"),
    )


def _points(given: Any, shape: Shape, name: str) -> Points:
    rows = np.atleast_2d(as_array(given))
    if rows.ndim != 2 or rows.shape[1] != 2 or not len(rows) or rows.dtype.kind not in "uif":
        raise SalmarkError(
            f"`{name}` has the shape {rows.shape}, but must be rows of (x, y). "
            "For an image of points, pass np.argwhere(image)[:, ::-1]; pass a density as `density`."
        )
    x, y = rows.T
    inside = (x >= 0) & (x < shape[1]) & (y >= 0) & (y < shape[0])
    are_fractions = rows.dtype.kind == "f" and max(shape) > 4 and (abs(rows - 0.5) <= 0.5).all() and (rows % 1).any()
    if 2 * inside.sum() < len(rows) or are_fractions:
        raise SalmarkError(
            f"`{name}` are in another frame than the image of {shape[1]}×{shape[0]}: x runs to {x.max():g} and "
            f"y to {y.max():g}. Give (x, y) in pixels, and `size` if the map is not of the image's size."
        )
    if not inside.all():
        warnings.warn(f"Dropped {counted(int((~inside).sum()), 'point')} of `{name}` outside the image.", stacklevel=4)
    return Points(x[inside], y[inside], shape)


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
