"""How large the fixated images are. Few files of eye data say."""

from typing import Any

from salmark.errors import FileError, SalmarkError
from salmark.eye_data.files import Recording
from salmark.eye_data.files.typed import width_and_height
from salmark.io.files import check_size, collecting, raise_for
from salmark.io.images import image_shape
from salmark.io.pictures import Shape
from salmark.io.sources import Source


def stated_shapes(
    recording: Recording, size: Any, images: list[str], maps: list[Source], photos: Source | None
) -> dict[str, Shape] | None:
    """By --size, or else by the photos, or else by the recording."""
    if size is not None and not (isinstance(size, str) and size == "maps"):
        width, height = width_and_height(size, "--size")
        check_size("--size", height, width)
        firsts = [source.files[images[0]] for source in maps]
        if width != height and firsts and all(image_shape(path) == (width, height) for path in firsts):
            raise SalmarkError(f"--size is {width}x{height}, but the maps are {height}x{width}. Give the width first.")
        return dict.fromkeys(images, (height, width))
    if size is not None and maps:
        return agreed_shapes(images, maps)
    if photos:
        return agreed_shapes(images, [photos])
    if all(image in recording.shapes for image in images):
        return {image: recording.shapes[image] for image in images}
    return None


def agreed_shapes(images: list[str], sources: list[Source]) -> dict[str, Shape]:
    shapes: dict[str, Shape] = {}
    errors: list[FileError] = []
    for source in sources:
        for image in images:
            with collecting(errors):
                shape = image_shape(source.files[image])
                if shapes.setdefault(image, shape) != shape:
                    raise SalmarkError(
                        f"The maps of {image} differ in size, so --size maps cannot tell the image's. "
                        "Pass --images DIR or --size WxH."
                    )
    raise_for(errors)
    return shapes
