"""Damaged, unusual and oversized files."""

import struct
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from processes import linux_only, output_of
from samples import WRITERS, damaged, png, png_chunk, png_of, save_hdf5_mat
from scipy.io import savemat
from support import read_map, save

from salmark.errors import FileError, SalmarkError
from salmark.io.files import reading
from salmark.io.images import PHOTO_SUFFIXES, decode, image_shape
from salmark.io.photos import read_photo
from salmark.tasks.masks.reading import MaskReader

MUTATIONS = 50
SIDE = 20_000


def read_cut_mask(path):
    """The samples are smooth maps, which pass for masks only under a stated threshold."""
    return MaskReader(is_stated=True).read_alone(decode(path), str(path)).pixels


def read_damaged_files(folder):
    for name, write in WRITERS.items():
        path = Path(folder, name)
        write(path)
        content = path.read_bytes()
        readers = [read_map, read_cut_mask, image_shape, *[read_photo, image_shape] * name.endswith(PHOTO_SUFFIXES)]
        intact = [read(path) for read in readers]
        refusals = 0
        for seed in range(MUTATIONS):
            path.write_bytes(damaged(content, seed))
            for read, expected in zip(readers, intact, strict=True):
                try:
                    found = read(path)
                except SalmarkError:
                    refusals += 1
                else:
                    # Only PNG has checksums throughout.
                    assert not name.endswith(".png") or np.array_equal(found, expected), (name, seed, read)
        print(name, refusals > 0)


def test_damage_never_crashes_and_never_changes_a_png(tmp_path):
    code = "import runpy, sys; runpy.run_path(sys.argv[1])['read_damaged_files'](sys.argv[2])"
    assert output_of(code, __file__, tmp_path).splitlines() == [f"{name} True" for name in WRITERS]


def test_a_panic_names_the_file_and_an_interruption_passes():
    with pytest.raises(FileError, match=r"a\.png cannot be read"), reading("a.png"):
        raise type("PanicException", (BaseException,), {})
    with pytest.raises(KeyboardInterrupt), reading("a.png"):
        raise KeyboardInterrupt


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize("has_clear_colour", [False, True])
@pytest.mark.parametrize(("depth", "channels"), [(1, 1), (2, 1), (4, 1), (8, 1), (16, 1), (8, 3), (16, 3)])
def test_every_kind_of_png_gives_its_levels(tmp_path, rng, depth, channels, interlaced, has_clear_colour):
    levels = rng.integers(0, 2**depth, (13, 19))
    extra = png_chunk(b"tRNS", bytes(2 * channels)) * has_clear_colour
    content = png(np.dstack([levels] * channels), depth, channels - 1, interlaced=interlaced, extra=extra)
    (tmp_path / "a.png").write_bytes(content)
    found = read_map(tmp_path / "a.png")
    np.testing.assert_allclose(found / np.iinfo(found.dtype).max, levels / (2**depth - 1))


@pytest.mark.parametrize("mode", ["1", "L", "RGB", "LA"])
def test_an_animated_png_is_refused(tmp_path, mode):
    first, second = (Image.new("L", (9, 9), level).convert(mode) for level in (0, 255))
    first.save(tmp_path / "a.png", save_all=True, append_images=[second])
    with pytest.raises(FileError, match="several frames"):
        read_map(tmp_path / "a.png")


def write_oversized(folder):
    """True headers, with as many bytes after them as such files have. Those are holes, which take no room."""
    small = np.zeros((123, 77), np.uint8)

    def enlarged(name, layout, *, swapped=False, **options):
        sides = small.shape if swapped else small.shape[::-1]
        content = save(folder / name, small, **options).read_bytes()
        return content.replace(struct.pack(layout, *sides), struct.pack(layout, SIDE, SIDE), 1)

    tiff, webp = save(folder / "a.tif", small).read_bytes(), save(folder / "a.webp", small, lossless=True).read_bytes()
    for tag, side in ((256, 77), (257, 123)):
        tiff = tiff.replace(struct.pack("<HHII", tag, 4, 1, side), struct.pack("<HHII", tag, 4, 1, SIDE))
    savemat(folder / "a.mat", {"saliency": small})
    savemat(folder / "level-4.mat", {"saliency": small}, format="4")
    headers = {
        "a.png": png_of((SIDE, SIDE), 8, 0, b""),
        "a.jpg": enlarged("a.jpg", ">HH", swapped=True),
        "a.bmp": enlarged("a.bmp", "<II"),
        "a.gif": enlarged("a.gif", "<HH"),
        "a.tif": tiff,
        "a.pgm": b"P5 %d %d 255 " % (SIDE, SIDE),
        "a.npy": save(folder / "a.npy", small).read_bytes().replace(b"(123, 77), }     ", b"(20000, 20000), }"),
    } | {
        name: (folder / name).read_bytes().replace(struct.pack("<ii", 123, 77), struct.pack("<ii", SIDE, SIDE))
        for name in ("a.mat", "level-4.mat")
    }
    headers["a.mat"] = headers["a.mat"][:132] + struct.pack("<I", SIDE * SIDE - 136) + headers["a.mat"][136:]
    for name, header in headers.items():
        with open(folder / name, "wb") as file:
            file.write(header)
            file.truncate(SIDE * SIDE)
    (folder / "a.webp").write_bytes(webp[:21] + struct.pack("<I", 15_999 | 15_999 << 14) + webp[25:])
    save_hdf5_mat(folder / "hdf5.mat", shape=(SIDE, SIDE), dtype="f8", compression="gzip")


CAPPED = """
import pathlib, resource, sys
import h5py, PIL.Image, psutil, scipy.io
from salmark import SalmarkError
from salmark.io.images import decode

PIL.Image.init()
cap = psutil.Process().memory_info().vms + 150_000_000
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for path in pathlib.Path(sys.argv[1]).iterdir():
    try:
        decode(path)
    except SalmarkError as error:
        print(error)
"""


@linux_only
def test_an_oversized_image_is_refused_from_its_header(tmp_path):
    write_oversized(tmp_path)
    refused = [line for line in output_of(CAPPED, tmp_path).splitlines() if "above the limit of 250" in line]
    assert {line.split(" is ")[0] for line in refused} == set(map(str, tmp_path.iterdir()))


@linux_only
@pytest.mark.parametrize(("depth", "colour_type"), [(8, 0), (16, 6)])
def test_an_allowed_image_that_does_not_fit_is_explained(tmp_path, depth, colour_type):
    (tmp_path / "a.png").write_bytes(png_of((15_000, 15_000), depth, colour_type, b""))
    assert "does not fit in memory" in output_of(CAPPED, tmp_path)


def test_threads_leave_pillows_limit_and_the_warning_filters_as_they_were(tmp_path, monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    paths = [tmp_path / name for name in ("grey.jpg", "palette.png", "level-5.mat")]
    for path in paths:
        WRITERS[path.name](path)
        read_map(path)
    filters = list(warnings.filters)
    with ThreadPoolExecutor(8) as threads:
        assert {found.shape for found in threads.map(read_map, paths * 300)} == {(21, 27)}
    assert (Image.MAX_IMAGE_PIXELS, warnings.filters) == (10, filters)
