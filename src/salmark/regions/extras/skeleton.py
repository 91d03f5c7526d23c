"""The skeleton that `skimage.morphology.skeletonize` gives, in a time that grows with the object's area.

scikit-image sweeps the whole image once for each layer that it peels. Here a pixel is looked at again only
when one of its neighbours has gone.
"""

import numpy as np
from numpy import uint8, uint64

from salmark.jit import kernel

# A neighbourhood has one bit for each neighbour, clockwise from the top left. Two passes take turns, and these
# are the neighbourhoods whose centre they remove in scikit-image's variant of Zhang and Suen's thinning.
_IN_BOTH_PASSES = (7, 10, 15, 28, 30, 31, 40, 60, 112, 120, 124, 130, 135, 160, 193, 195, 199, 225, 240, 241)
_IN_FIRST_PASS = (3, 6, 11, 12, 14, 131, 134, 143, 159, 161, 194, 198, 207, 227, 231, 243)
_IN_SECOND_PASS = (24, 26, 56, 62, 63, 96, 104, 108, 126, 176, 192, 224, 248, 249, 252)
_PASSES = np.zeros(256, uint8)
_PASSES[list(_IN_FIRST_PASS)], _PASSES[list(_IN_SECOND_PASS)], _PASSES[list(_IN_BOTH_PASSES)] = 1, 2, 3

_GONE, _RESTING, _QUEUED = range(3)


def skeleton(pixels: np.ndarray) -> np.ndarray:
    states = np.pad(pixels, 1).astype(uint8)
    _thin(states.reshape(-1), states.shape[1], np.count_nonzero(pixels))
    return states[1:-1, 1:-1] != _GONE


@kernel
def _thin(states: np.ndarray, width: int, area: int) -> None:
    steps = (-width - 1, -width, -width + 1, 1, width + 1, width, width - 1, -1)
    neighbourhoods = _neighbourhoods(states, steps)
    queue, doomed = np.empty(area + 1, np.uint32), np.empty(area + 1, np.uint32)
    queued = 0
    for pixel in range(uint64(len(states))):
        if states[pixel] and neighbourhoods[pixel] != 255:
            states[pixel], queue[queued] = _QUEUED, pixel
            queued += 1
    this_pass = 1
    while queued:
        waiting = removed = 0
        for index in range(uint64(queued)):
            pixel = queue[index]
            passes = _PASSES[neighbourhoods[pixel]]
            if passes & this_pass:
                states[pixel], doomed[removed] = _GONE, pixel
                removed += 1
            elif passes:
                queue[waiting] = pixel
                waiting += 1
            else:
                states[pixel] = _RESTING
        for index in range(uint64(removed)):
            for bit in range(8):
                seen_from = uint64(np.int64(doomed[index]) - steps[bit])
                neighbourhoods[seen_from] &= uint8(255 - (1 << bit))
                if states[seen_from] == _RESTING:
                    states[seen_from], queue[uint64(waiting)] = _QUEUED, seen_from
                    waiting += 1
        queued, this_pass = waiting, 3 - this_pass


@kernel
def _neighbourhoods(states: np.ndarray, steps: tuple) -> np.ndarray:
    neighbourhoods, margin = np.zeros(len(states), uint8), -steps[0]
    inner = neighbourhoods[margin:-margin]
    for bit in range(8):
        neighbours = states[margin + steps[bit] :]
        for pixel in range(uint64(len(inner))):
            inner[pixel] |= uint8(1 << bit) if neighbours[pixel] else uint8(0)
    return neighbourhoods
