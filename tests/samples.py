"""A small file of every format that salmark reads, and seeded damage to it."""

import struct
import zlib

import cv2
import h5py
import numpy as np
from PIL import Image
from scipy.io import savemat
from scipy.sparse import csc_array
from support import blob, noisy, save

# The first row and column, and the steps between rows and between columns, of each pass.
ADAM7 = ((0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1))


def png_chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def png_of(shape, depth, colour_type, rows, *, interlaced=False, extra=b""):
    header = struct.pack(">IIBBBBB", shape[1], shape[0], depth, colour_type, 0, 0, interlaced)
    chunks = [png_chunk(b"IHDR", header), extra, png_chunk(b"IDAT", zlib.compress(rows)), png_chunk(b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunks)


def png(samples, depth=8, colour_type=0, *, interlaced=False, extra=b""):
    """The kinds of PNG that Pillow and OpenCV do not write."""

    def packed(row):
        bits = np.unpackbits(np.ascontiguousarray(row, ">u2").view(np.uint8)).reshape(-1, 16)
        return b"\0" + np.packbits(bits[:, -depth:]).tobytes()

    passes = [samples[top::down, left::across] for top, left, down, across in ADAM7] if interlaced else [samples]
    rows = b"".join(packed(row) for part in passes if part.size for row in part)
    return png_of(samples.shape, depth, colour_type, rows, interlaced=interlaced, extra=extra)


def save_hdf5_mat(path, name="saliency", **dataset):
    with h5py.File(path, "w", userblock_size=512) as file:
        file.create_dataset(name, track_times=False, **dataset).attrs["MATLAB_class"] = np.bytes_("double")
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def _writers():
    rng = np.random.default_rng(0)
    mask = blob(rng, (21, 27))
    grey = noisy(rng, mask)
    rgb, deep = np.dstack([grey] * 3), grey * np.uint16(257)
    turned = Image.Exif()
    turned[0x0112] = 6
    plain = {
        "grey.png": (grey, {}),
        "deep.png": (deep, {}),
        "rgb.png": (rgb, {}),
        "rgba.png": (np.dstack([rgb, grey]), {}),
        "grey-alpha.png": (np.dstack([grey, grey]), {}),
        "one-bit.png": (mask, {}),
        "grey.jpg": (grey, {}),
        "turned.jpg": (rgb, {"progressive": True, "exif": turned}),
        "grey.bmp": (grey, {}),
        "rgb.bmp": (rgb, {}),
        "grey.tif": (grey, {}),
        "float.tif": (np.float32(grey / 255), {"compression": "tiff_adobe_deflate"}),
        "lzw.tif": (rgb, {"compression": "tiff_lzw"}),
        "fax.tif": (mask, {"compression": "group4"}),
        "lossy.webp": (rgb, {}),
        "lossless.webp": (grey, {"lossless": True}),
        "grey.gif": (grey, {}),
        "deep.pgm": (deep.astype(np.int32), {}),
        "rgb.ppm": (rgb, {}),
        "bits.pbm": (mask, {}),
        "float.npy": (np.float32(grey / 255), {}),
    }
    return {name: lambda path, form=form: save(path, form[0], **form[1]) for name, form in plain.items()} | {
        "palette.png": lambda path: Image.fromarray(rgb).quantize(16).save(path),
        "deep-rgb.png": lambda path: cv2.imencode(".png", np.dstack([deep] * 3))[1].tofile(path),
        "interlaced.png": lambda path: path.write_bytes(png(grey, interlaced=True)),
        "four-bit.png": lambda path: path.write_bytes(png(grey >> 4, 4)),
        "level-4.mat": lambda path: savemat(path, {"saliency": grey}, format="4"),
        "level-5.mat": lambda path: savemat(path, {"saliency": grey}),
        "compressed.mat": lambda path: savemat(path, {"saliency": grey / 255}, do_compression=True),
        "sparse.mat": lambda path: savemat(path, {"saliency": csc_array(mask * 1.0)}),
        "hdf5.mat": lambda path: save_hdf5_mat(path, data=grey.T / 255, compression="gzip"),
    }


WRITERS = _writers()


def damaged(content, seed):
    """Cut short, or with bits flipped, or with bytes overwritten, dropped or repeated; half the time near the start."""
    rng = np.random.default_rng(seed)
    start = int(rng.integers(len(content) if rng.random() < 0.5 else min(len(content), 200)))
    stop = start + int(rng.integers(1, 9))
    head, part, tail = content[:start], content[start:stop], content[stop:]
    flipped = bytes([part[0] ^ 1 << int(rng.integers(8))]) + part[1:]
    middles = [flipped, flipped, rng.bytes(len(part)), b"\xff" * len(part), bytes(len(part)), b"", part * 2]
    choice = rng.integers(len(middles) + 1)
    return head if choice == len(middles) else head + middles[choice] + tail
