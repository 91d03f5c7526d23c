"""Photos, as models and measures take them."""

import numpy as np

from salmark.io.files import FilePath
from salmark.io.images import opened, verified

_EXIF_ORIENTATION = 0x0112
_QUARTER_TURNS = (5, 6, 7, 8)


def read_photo(path: FilePath, *, fit: tuple[int, int] | None = None) -> np.ndarray:
    """H×W×3 RGB in uint8, turned upright by its EXIF tag.

    Some annotation tools ignore that tag. If only the unturned photo has the proportions of `fit`,
    the height and width of its truth, it stays unturned.
    """
    from PIL import Image, ImageOps

    with verified(path) as image:
        orientation = image.getexif().get(_EXIF_ORIENTATION, 1)
        fits_unturned = fit is not None and (fit[0] - fit[1]) * (image.height - image.width) > 0
        if orientation != 1 and not (orientation in _QUARTER_TURNS and fits_unturned):
            image = ImageOps.exif_transpose(image)
        if image.mode.startswith(("I", "F")):
            grey = np.asarray(image, np.float32)
            white = 1 if grey.max() <= 1 and image.mode == "F" else 255 if grey.max() <= 255 else 65535
            image = Image.fromarray(np.rint(np.clip(grey * (255 / white), 0, 255)).astype(np.uint8))
        if image.mode.endswith(("A", "a")) or "transparency" in image.info:
            # What lies under transparent pixels is arbitrary; viewers show them on white.
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        return np.array(image if image.mode == "RGB" else image.convert("RGB"))


def photo_shape(path: FilePath) -> tuple[int, int]:
    """The upright photo's height and width, from its header."""
    with opened(path) as image:
        # Asking a PNG for a tag that its header lacks would decode it.
        has_tags = "exif" in image.info or image.format == "TIFF"
        is_turned = has_tags and image.getexif().get(_EXIF_ORIENTATION) in _QUARTER_TURNS
        return (image.width, image.height) if is_turned else (image.height, image.width)
