"""Fixations from the .mat files of OSIE, SALICON, MIT, CAT2000 and DHF1K."""

from typing import Any

import numpy as np

from salmark.errors import FileError, some
from salmark.eye_data.files import sigmas
from salmark.eye_data.files.options import FixationOptions
from salmark.eye_data.files.point_images import lit_points
from salmark.eye_data.files.points import Contents, from_scanpaths
from salmark.io import matlab
from salmark.io.files import reading
from salmark.io.names import image_names
from salmark.io.pictures import Picture

_MATRIX_NAMES = ("fixLocs", "fixations", "I")


def read_matlab(path: str, name: str, options: FixationOptions) -> Contents:
    """Read one file; `name` is its image, unless it names its images itself."""
    with reading(path):
        variables = matlab.read_variables(path)
        if images := matlab.structs(variables.get("fixations"), "subjects"):
            return _osie(images)
        if "gaze" in variables and "resolution" in variables:
            return _salicon(variables, path, name, options.columns.get("x"))
        return _matrix(variables, path, name, options.swap_xy)


def _osie(images: list[Any]) -> Contents:
    written = [matlab.text(image["img"]) for image in images]
    names = image_names(written)
    scanpaths: dict[str, list[np.ndarray]] = {name: [] for name in map(names.__getitem__, written)}
    for text, image in zip(written, images, strict=True):
        scanpaths[names[text]] += map(_osie_scanpath, matlab.structs(image["subjects"], "fix_x"))
    points = {name: from_scanpaths(paths) for name, paths in scanpaths.items()}
    return Contents("OSIE's .mat layout", points, sigma=sigmas.OSIE, on_image=True)


def _osie_scanpath(subject: Any) -> np.ndarray:
    # OSIE's authors round to the pixel, so 1.0 is the centre of the first, which is our 0.5.
    points = np.array([subject["fix_x"], subject["fix_y"]], np.float64).reshape(2, -1).T - 0.5
    fields = subject if isinstance(subject, dict) else subject.dtype.names
    durations = np.ravel(subject["fix_duration"] if "fix_duration" in fields else [])
    return np.column_stack([points, durations if len(durations) == len(points) else np.full(len(points), np.nan)])


def _salicon(variables: dict[str, Any], path: str, name: str, chosen: str | None) -> Contents:
    gaze = variables["gaze"]
    field = chosen or ("fixations" if matlab.structs(gaze, "fixations") else "location")
    viewers = matlab.structs(gaze, field)
    if not viewers and np.size(gaze):
        raise FileError(path, f"has no field gaze.{field}. Use --columns x=fixations or x=location.")
    scanpaths = [np.atleast_2d(np.asarray(viewer[field], np.float64)) for viewer in viewers]
    height, width = (int(side) for side in np.ravel(variables["resolution"]))
    if min(height, width) < 1 or any(points.size and points.shape[1:] != (2,) for points in scanpaths):
        raise FileError(path, f"needs a resolution and rows of x and y in gaze.{field}. Copy it again.")
    note = "Read SALICON's fixations; --columns x=location reads its mouse samples instead."
    return Contents(
        f"SALICON's .mat layout, field {field}",
        {name: from_scanpaths([points.reshape(-1, 2) - 1 for points in scanpaths])},
        {name: (height, width)},
        sigma=sigmas.SALICON,
        notes=[note] if field == "fixations" and not chosen else [],
        on_image=True,
    )


def _matrix(variables: dict[str, Any], path: str, name: str, swap_xy: bool) -> Contents:
    # A matrix with a short side is a list of coordinates or a size, not an image.
    matrices = {key: value for key, value in matlab.matrices(variables).items() if sorted([0, *value.shape])[-2] > 4}
    keys = [key for key in _MATRIX_NAMES if key in matrices] or list(matrices)
    if len(keys) != 1:
        raise FileError(
            path,
            f"holds {some(variables) or 'nothing'}, which is not one image-sized matrix of points, nor the "
            "layout of OSIE or SALICON. For MIT1003 pass ALLFIXATIONMAPS and for CAT2000 FIXATIONLOCS; "
            "save other fixations as a table with the columns image, x and y.",
        )
    points, shape = lit_points(Picture(matrices[keys[0]]), path)
    shape, sigma = shape[::-1] if swap_xy else shape, None
    if keys == ["fixLocs"]:
        sigma = sigmas.CAT2000
    # Anyone might choose these two names, so the size must be the data set's too.
    elif keys == ["fixations"] and max(shape) == 1024:
        sigma = sigmas.MIT
    elif keys == ["I"] and shape == (360, 640):
        sigma = sigmas.DHF1K
    return Contents("matrices of points", {name: points}, {name: shape}, sigma=sigma, on_image=True)
