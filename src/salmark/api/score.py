"""Scoring one map in memory."""

import warnings
from typing import Any, Unpack

from salmark.api.options import ScoreOptions
from salmark.api.public import public
from salmark.core.accumulator import Fit, fit_of, score_alone
from salmark.core.settings import Settings
from salmark.io.photos import photo_from
from salmark.tasks.choosing import choose_measures, choose_protocol, choose_task, map_reader


@public
def score(saliency: Any, **options: Unpack[ScoreOptions]) -> dict[str, float]:
    """Score one saliency map against one kind of truth.

    Parameters
    ----------
    saliency
        A NumPy array, a torch tensor or a Pillow image, as the truth may be too. They are read by the same rules as
        files, and never changed. Against scanpaths, it may also be a scanpath or a list of them.

    Returns
    -------
    dict
        The score by measure, NaN where it is undefined. Here `max_f` and the other `max_` measures take this image's
        own best threshold, so their mean over images is above a data set's score; `Meter` gives that.
    """
    task, names = choose_task(options, "Arrays"), options["measures"]
    photo = None if options["image"] is None else photo_from(options["image"], "The photo")
    protocol = choose_protocol(task, options)
    values = task.prediction_of(saliency, map_reader(task, options), photo, protocol, options)
    truth, protocol, lacking = task.of_arrays(options, values.shape, photo, protocol)
    settings = Settings(task, protocol, choose_measures(task, names), names is None)
    if fit_of(values.shape, truth.shape) == Fit.TRANSPOSED:
        warnings.warn(f"The map is {values.shape} and its truth {truth.shape}: are the axes swapped?", stacklevel=3)
    settings = task.suited(settings.without([*lacking, *["photo"] * (photo is None)]), options, [values])
    return score_alone(settings, values, truth, "The map")
