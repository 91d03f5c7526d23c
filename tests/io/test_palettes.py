import numpy as np
import pytest
from PIL import Image

from salmark.errors import SalmarkError
from salmark.io.images import decode
from salmark.io.pictures import picture_of


@pytest.mark.parametrize("options", [{}, {"transparency": 3}, {"transparency": bytes([0, 90, 255, 7])}])
@pytest.mark.parametrize("count", [40, 256])
def test_a_palette_png_reads_as_in_pillow_unless_it_is_damaged(tmp_path, rng, count, options):
    image, path = Image.fromarray(rng.integers(0, count, (9, 13), np.uint8)), tmp_path / "labels.png"
    image.putpalette(rng.bytes(3 * count))
    image.save(path, **options)
    with Image.open(path) as saved:
        expected = picture_of(saved)
    np.testing.assert_equal(decode(path), expected)
    content = path.read_bytes()
    place = content.index(b"PLTE") + 9
    for damaged in (
        content[:place],
        content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :],
        content[:-40],
    ):
        path.write_bytes(damaged)
        with pytest.raises(SalmarkError, match="labels"):
            decode(path)
