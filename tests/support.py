"""What many tests share: small generated data sets, and the installed command."""

import json
import subprocess
import sys

import numpy as np
from PIL import Image

from salmark.io.images import decode
from salmark.io.maps import MapReader


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".npy":
        np.save(path, pixels)
    else:
        Image.fromarray(pixels).save(path, **options)
    return path


def read_map(path):
    """As a source of its own."""
    return MapReader().read_alone(decode(path), str(path))


def blob(rng, shape=(48, 64)):
    """A boolean ellipse that touches no border."""
    rows, columns = np.indices(shape) / np.reshape(shape, (2, 1, 1))
    (row, column), (height, width) = rng.uniform(0.4, 0.6, 2), rng.uniform(0.15, 0.3, 2)
    return ((rows - row) / height) ** 2 + ((columns - column) / width) ** 2 < 1


def noisy(rng, mask, noise=0.2):
    """An 8-bit map that is the worse the larger `noise` is."""
    return np.rint(255 * np.clip(0.2 + 0.6 * mask + rng.normal(0, noise, mask.shape), 0, 1)).astype(np.uint8)


def write_dataset(folder, rng, names=6, models=("good", "poor")):
    """Write folder/masks and folder/maps/<model>, each model noisier than the last. Returns maps and masks."""
    for name in [f"{index:03}" for index in range(names)] if isinstance(names, int) else names:
        mask = blob(rng)
        save(folder / "masks" / f"{name}.png", mask.astype(np.uint8) * 255)
        for rank, model in enumerate(models):
            save(folder / "maps" / model / f"{name}.png", noisy(rng, mask, 0.1 + 0.2 * rank))
    return {model: folder / "maps" / model for model in models}, folder / "masks"


def write_video(folder, rng, clips="xyz", frames=3, shape=(30, 40)):
    """Point images in which each clip has a place of its own, and noisy maps of that place. Returns both patterns."""
    for clip in clips:
        place = blob(rng, shape) & blob(rng, shape)
        for frame in range(frames):
            save(folder / "maps" / clip / f"{frame}.png", noisy(rng, place))
            save(folder / "points" / clip / f"{frame}.png", rng.uniform(size=shape) < 0.002 + 0.08 * place)
    return folder / "maps" / "{clip}", folder / "points" / "{clip}"


def salmark_command(*arguments, status=0, **options):
    """Run the command in a process of its own, and check its status and that it shows no traceback."""
    command = [sys.executable, "-m", "salmark", *map(str, arguments)]
    finished = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=280, **options)
    assert "Traceback" not in finished.stderr, finished.stderr
    assert finished.returncode == status, finished.stderr
    return finished


def salmark_json(*arguments, **options):
    return json.loads(salmark_command(*arguments, "--format", "json", **options).stdout)


def read_mask(path):
    """The object in a mask that is a source of its own."""
    from salmark.io.images import decode
    from salmark.tasks.masks.reading import MaskReader

    return MaskReader().read_alone(decode(path), str(path)).pixels
