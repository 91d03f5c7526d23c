"""Each form of a mask or a map must give the pixels of the plain one, or a message that names the cause."""

import struct
import zlib

import cv2
import matplotlib
import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from scipy.io import savemat
from support import blob, noisy, read_map, read_mask, save

import salmark
from salmark.io.images import image_shape
from salmark.io.photos import read_photo


def with_palette(indices, colours):
    image = Image.fromarray(indices.astype(np.uint8))
    image.putpalette(np.array(colours, np.uint8).tobytes())
    return image


def lossless_forms(grey):
    """Writers of one 8-bit plane, by file name."""
    opaque, order = np.full_like(grey, 255), np.random.default_rng(0).permutation(256)
    arrays = {
        "grey.png": grey,
        "deep.png": grey * np.uint16(257),
        "rgb.png": np.dstack([grey] * 3),
        "rgba.png": np.dstack([grey] * 3 + [opaque]),
        "grey-alpha.png": np.dstack([grey, opaque]),
        "in-alpha.png": np.dstack([opaque, opaque * 0, opaque * 0, grey]),
        "white-in-alpha.png": np.dstack([opaque, grey]),
        "grey.bmp": grey,
        "rgb.bmp": np.dstack([grey] * 3),
        "grey.tif": grey,
        "deep.tiff": grey * np.uint16(257),
        "float.tif": np.float32(grey / 255),
        "grey.pgm": grey,
        "grey.gif": grey,
        "float.npy": grey / 255,
        "big-endian.npy": (grey / 255).astype(">f4"),
        "integer.npy": grey.astype(np.int64),
        "batch.npy": grey[None, None],
        "fortran.npy": np.asfortranarray(grey),
    }
    return {name: lambda path, pixels=pixels: save(path, pixels) for name, pixels in arrays.items()} | {
        "lossless.webp": lambda path: save(path, grey, lossless=True),
        "palette.png": lambda path: with_palette(np.argsort(order)[grey], np.repeat(order, 3)).save(path),
        "deep-rgb.png": lambda path: cv2.imencode(".png", np.dstack([grey * np.uint16(257)] * 3))[1].tofile(path),
        "matrix.mat": lambda path: savemat(path, {"saliency": grey / 255, "scale": 1.0}),
    }


def mask_forms(mask):
    classes = mask.astype(np.uint8) * 7
    class_colours = [(0, 0, 0), *[(128, 0, 0)] * 6, (128, 128, 128), *[(224, 224, 192)] * 248]
    return lossless_forms(mask * np.uint8(255)) | {
        "one-bit.png": lambda path: save(path, mask),
        "one-bit.bmp": lambda path: save(path, mask),
        "fax.tif": lambda path: save(path, mask, compression="group4"),
        "boolean.npy": lambda path: save(path, mask),
        "float-255.npy": lambda path: save(path, mask * 255.0),
        "zero-one.png": lambda path: save(path, mask.astype(np.uint8)),
        "labels.png": lambda path: save(path, np.uint8(mask * (1 + np.arange(mask.shape[1]) % 3))),
        "deep-labels.tif": lambda path: save(path, mask * np.uint16(300)),
        "classes.png": lambda path: with_palette(classes, class_colours).save(path),
        "white-first.png": lambda path: with_palette(~mask, [(255, 255, 255), (0, 0, 0)]).save(path),
        "red-first.png": lambda path: with_palette(~mask, [(200, 0, 0), (0, 0, 0)]).save(path),
        "dark-red.png": lambda path: save(path, np.uint8(mask[..., None] * (128, 0, 0))),
        "ringing.jpg": lambda path: save(path, mask * np.uint8(255), quality=85),
    }


def write_all(folder, forms):
    for name, write in forms.items():
        (folder / name).mkdir(parents=True)
        write(folder / name / f"a.{name.partition('.')[2]}")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.lowest
def test_every_form_gives_the_same_scores(seed, tmp_path):
    rng = np.random.default_rng(seed)
    mask = blob(rng, rng.integers(20, 70, 2))
    saliency = noisy(rng, mask)
    expected = salmark.score(saliency, mask=mask)
    write_all(tmp_path / "maps", lossless_forms(saliency))
    write_all(tmp_path / "masks", mask_forms(mask))
    rows = [
        *salmark.evaluate(tmp_path / "maps/*", masks=tmp_path / "masks/grey.png").per_image().to_dicts(),
        *(
            salmark.evaluate(tmp_path / "maps/grey.png", masks=folder).per_image().row(0, named=True)
            for folder in (tmp_path / "masks").iterdir()
        ),
    ]
    assert len(rows) == len(lossless_forms(saliency)) + len(mask_forms(mask))
    for row in rows:
        tolerance = 1e-7 if row["model"] in ("float.tif", "big-endian.npy") else 1e-12
        assert {name: row[name] for name in expected} == pytest.approx(expected, abs=tolerance), row


def test_pillow_images_are_read_as_files_are(rng):
    mask = blob(rng)
    palette = with_palette(~mask, [(255, 255, 255), (0, 0, 0)])
    assert salmark.score(Image.fromarray(mask), mask=palette)["mae"] == 0


def test_labels_are_decided_for_the_whole_data_set(tmp_path, rng):
    mask = blob(rng)
    for index in range(40):
        save(tmp_path / "maps" / f"{index:02}.png", mask)
        save(tmp_path / "masks" / f"{index:02}.png", mask * np.uint8(60))

    def evaluate():
        results = salmark.evaluate(tmp_path / "maps", masks=tmp_path / "masks")
        return results.per_image()["mae"][1], results.readings[0]["text"]

    assert evaluate() == (0, "labels, of which all but 0 are the object")
    save(tmp_path / "masks/39.png", mask * np.uint8(255))
    error, text = evaluate()
    assert error == pytest.approx(mask.mean())
    assert "too faint to have an object: 00, 01" in text


def test_one_crowded_image_does_not_empty_a_data_set_of_labels(tmp_path):
    for index in range(30):
        cells = np.arange(1, 197).reshape(14, 14) * (np.arange(196).reshape(14, 14) < (190 if index == 1 else 60))
        labels = np.uint8(np.kron(cells, np.pad(np.ones((6, 6)), 1)))
        save(tmp_path / "masks" / f"{index:02}.png", labels)
        save(tmp_path / "maps" / f"{index:02}.png", labels > 0)
    with pytest.raises(salmark.SalmarkError, match='object_labels="all"'):
        salmark.evaluate(tmp_path / "maps", masks=tmp_path / "masks")
    assert salmark.evaluate(tmp_path / "maps", masks=tmp_path / "masks", object_labels="all").value("mae") == 0


def test_soft_edges_and_grades_are_cut_at_the_midpoint(rng):
    soft = np.uint8(ndimage.gaussian_filter(255.0 * blob(rng), 1))
    graded = np.uint8(blob(rng) * 85 + blob(rng) * 170)
    for levels in (soft, graded):
        assert salmark.score(levels > 128, mask=levels)["mae"] == 0


def test_colour_labels_saved_as_jpeg(tmp_path, rng):
    mask = blob(rng, (200, 300))
    found = read_mask(save(tmp_path / "a.jpg", np.uint8(mask[..., None] * (128, 0, 0)), quality=80))
    assert (found != mask).mean() < 0.005


def test_what_is_no_mask_is_refused(rng):
    mask = blob(rng, (120, 160))
    smooth = ndimage.gaussian_filter(1.0 * mask, 10)
    photo = np.uint8(ndimage.gaussian_filter(rng.random((120, 160, 3)) * 255, (1, 1, 0)))
    for given, message in ((smooth, "smooth saliency maps"), (photo, "photo")):
        with pytest.raises(salmark.SalmarkError, match=message):
            salmark.score(mask, mask=given)
    assert salmark.score(smooth > 128 / 255, mask=smooth, mask_threshold=128)["mae"] == 0


def test_what_is_no_map_is_refused(tmp_path, rng):
    saliency = noisy(rng, blob(rng))
    files = {
        save(tmp_path / f"{name}.png", matplotlib.colormaps[name](saliency, bytes=True)): "heat map"
        for name in ("jet", "viridis")
    }
    files[save(tmp_path / "nan.npy", np.where(saliency > 9, 0.5, np.nan))] = "NaN"
    files[save(tmp_path / "inf.tif", np.float32(np.where(saliency > 9, 0.5, np.inf)))] = "infinity"
    files[save(tmp_path / "stack.npy", np.zeros((8, 20, 20)))] = r"shape \(8, 20, 20\)"
    savemat(tmp_path / "two.mat", {"a": saliency, "b": saliency})
    for path, message in (files | {tmp_path / "two.mat": "several matrices"}).items():
        with pytest.raises(salmark.SalmarkError, match=f"{path.name}.*{message}"):
            read_map(path)


def test_16_bits_keep_their_precision(tmp_path, rng):
    deep = rng.integers(0, 65536, (9, 11), dtype=np.uint16)
    for name in ("a.png", "a.tif"):
        assert (read_map(save(tmp_path / name, deep)) == deep).all()


def test_an_oversized_image_is_refused_from_its_header(tmp_path):
    header = b"IHDR" + struct.pack(">IIBBBBB", 20_000, 12_501, 8, 0, 0, 0, 0)
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\r" + header + struct.pack(">I", zlib.crc32(header)))
    (tmp_path / "a.pgm").write_bytes(b"P5 20000 12501 255 ")
    for name in ("a.png", "a.pgm"):
        with pytest.raises(salmark.SalmarkError, match="20000×12501, above the limit of 250 megapixels"):
            read_map(tmp_path / name)


@pytest.mark.lowest
def test_a_photo_is_turned_to_fit_its_mask(tmp_path, rng):
    stored, tags = rng.integers(0, 256, (20, 30, 3), dtype=np.uint8), Image.Exif()
    tags[0x0112] = 6
    path = save(tmp_path / "a.png", stored, exif=tags)
    assert image_shape(path) == (30, 20)
    assert (read_photo(path) == np.rot90(stored, -1)).all()
    assert (read_photo(path, fit=(60, 40)) == np.rot90(stored, -1)).all()
    assert (read_photo(path, fit=(20, 30)) == stored).all()


@pytest.mark.parametrize(
    ("name", "rule"),
    [
        *(
            (name, lambda image: np.array(image.convert("L")) > 128)
            for name in ("antialiased-rgb.png", "graded.png", "grey.bmp", "jpeg-ringing.jpg", "rgba.png")
        ),
        *(
            (name, lambda image: np.array(image) > 0)
            for name in ("instance-labels.png", "labels-16bit.tif", "zero-one.png")
        ),
        ("palette.png", lambda image: ~np.isin(image, (0, 255))),
    ],
)
def test_real_masks_against_pillow(data, name, rule, tmp_path):
    path = data / "formats/masks" / name
    expected = rule(Image.open(path))
    assert 0 < expected.mean() < 1
    assert salmark.evaluate(save(tmp_path / f"{path.stem}.png", expected), masks=path).value("mae") == 0


def test_real_maps_against_pillow(data):
    deep, cutout = (data / "formats/maps" / name for name in ("16bit.png", "cutout-rgba.png"))
    assert (read_map(deep) == np.array(Image.open(deep))).all()
    assert (read_map(cutout) == np.array(Image.open(cutout).getchannel("A"))).all()
