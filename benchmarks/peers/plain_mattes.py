"""SAD, MSE, Grad and Conn in plain OpenCV and NumPy, by mmagic's conventions, with the images shared among processes.

plain_mattes.py CORES MATTES TRIMAPS MAPS...
"""

import json
import sys
from multiprocessing import Pool
from pathlib import Path

import cv2
import numpy as np

OFFSETS = np.arange(-4, 5)
BELL = np.exp(-(OFFSETS**2) / (2 * 1.4**2))
KERNEL = np.outer(BELL, OFFSETS * BELL) / np.linalg.norm(np.outer(BELL, OFFSETS * BELL))


def slopes(plane):
    plane = cv2.normalize(plane, None, 1.0, 0.0, cv2.NORM_MINMAX)
    across, down = (cv2.filter2D(plane, -1, kernel, borderType=cv2.BORDER_REPLICATE) for kernel in (KERNEL, KERNEL.T))
    return np.sqrt(across**2 + down**2)


def connectivity_gaps(p, g):
    level, cuts = np.full(p.shape, -1.0), np.arange(0, 1.1, 0.1)
    for step in range(1, 11):
        shared = ((p >= cuts[step]) & (g >= cuts[step])).astype(np.uint8)
        count, labels, stats, _ = cv2.connectedComponentsWithStats(shared, connectivity=4)
        largest = 1 + stats[1:, cv2.CC_STAT_AREA].argmax() if count > 1 else -1
        level[(level == -1) & (labels != largest)] = cuts[step - 1]
    level[level == -1] = 1
    p, g = p - level, g - level
    return np.abs(p * (p >= 0.15) - g * (g >= 0.15))


def errors(matte, trimap, saliency):
    g, trimap, p = (cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in (matte, trimap, saliency))
    unknown = trimap == 128
    p, g = np.where(unknown, p, trimap) / 255, g / 255
    return {
        "sad": np.abs(p - g).sum() / 1000,
        "mse": ((p - g) ** 2).sum() / unknown.sum(),
        "grad": ((slopes(p) - slopes(g)) ** 2)[unknown].sum() / 1000,
        "conn": connectivity_gaps(p, g)[unknown].sum() / 1000,
    }


def main(cores, mattes, trimaps, *folders):
    names, means = sorted(path.name for path in Path(mattes).iterdir()), {}
    with Pool(int(cores)) as pool:
        for folder in map(Path, folders):
            found = pool.starmap(errors, [(Path(mattes, name), Path(trimaps, name), folder / name) for name in names])
            means |= {f"{folder.name} {name}": np.mean([item[name] for item in found]) for name in found[0]}
    return means


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
