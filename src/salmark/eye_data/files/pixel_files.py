"""Fixations from a folder of point images or .mat files, most of which hold one image each."""

import os

from salmark.errors import FileError, some
from salmark.eye_data.files import sigmas
from salmark.eye_data.files.matlab_files import read_matlab
from salmark.eye_data.files.options import FixationOptions
from salmark.eye_data.files.point_images import lit_points
from salmark.eye_data.files.points import Contents
from salmark.io.files import raise_for
from salmark.io.images import decode
from salmark.io.sources import image_key, list_images


def read_pixel_files(location: str, options: FixationOptions) -> Contents:
    listing = list_images(location, "point image")
    files = listing.files
    stems = {image_key(name.rpartition("/")[2]) for name in files}
    if len(stems) == len(files) and not listing.clips:
        files = {name.rpartition("/")[2]: path for name, path in files.items()}
    whole = Contents("", clips=listing.clips, notes=listing.notes, on_image=True)
    blurs, formats = set(), set()
    errors: list[FileError] = []
    for name, path in sorted(files.items()):
        try:
            part = _read_file(path, name, options)
        except FileError as error:
            errors.append(FileError(error.path, error.cause))
            continue
        if repeated := sorted(image for image in part.points if image in whole.points):
            raise FileError(path, f"repeats the images {some(repeated)} of another file. Pass just one of them.")
        whole.points |= part.points
        whole.shapes |= part.shapes
        whole.notes += [note for note in part.notes if note not in whole.notes]
        blurs.add(part.sigma)
        formats.add(part.format)
    raise_for(errors)
    whole.format = " and ".join(sorted(formats))
    whole.sigma = blurs.pop() if len(blurs) == 1 else None
    return whole


def _read_file(path: str, name: str, options: FixationOptions) -> Contents:
    stem, extension = os.path.splitext(path.lower())
    if extension == ".mat":
        return read_matlab(path, name, options)
    points, shape = lit_points(decode(path), path)
    is_mit = stem.endswith("_fixpts") and max(shape) == 1024
    shape = shape[::-1] if options.swap_xy else shape
    return Contents("point images", {name: points}, {name: shape}, sigma=sigmas.MIT if is_mit else None)
