"""Synthetic scenes with their masks and fixations: a bright thing or two in a painted landscape."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

HEIGHT, WIDTH = 240, 320
_ROWS, _COLUMNS = np.indices((HEIGHT, WIDTH), sparse=True)
_OBSERVERS, _FIXATIONS_EACH = 8, 5
# Shapes are drawn this many times larger and then shrunk, which smooths their edges.
_FINE = 3

# The top of the sky, the horizon, the far hills and the near ground.
_LANDSCAPES = (
    ((104, 160, 214), (214, 230, 238), (122, 156, 150), (74, 120, 68)),
    ((86, 92, 146), (238, 190, 160), (140, 114, 134), (62, 64, 88)),
    ((132, 178, 208), (238, 228, 204), (206, 178, 140), (168, 128, 88)),
    ((150, 176, 204), (230, 234, 240), (164, 180, 202), (208, 218, 230)),
    ((70, 132, 176), (190, 222, 226), (84, 150, 166), (36, 92, 120)),
)
_PAINTS = ((222, 58, 52), (246, 190, 40), (236, 122, 36), (196, 62, 150), (46, 104, 208), (32, 160, 132), (120, 74, 54))


class DemoScene(NamedTuple):
    photo: np.ndarray
    mask: np.ndarray
    fixations: np.ndarray
    """Observers × fixations × (x, y)."""


def scene(index: int) -> DemoScene:
    """The same for one index, every time."""
    random = np.random.RandomState(index)
    photo, mask = _landscape(random, _LANDSCAPES[index % len(_LANDSCAPES)]), np.zeros((HEIGHT, WIDTH), bool)
    places = [(random.uniform(0.28, 0.72), random.uniform(42, 66))]
    if index % 4 == 3:
        places = [(random.uniform(0.25, 0.35), random.uniform(44, 56)), (random.uniform(0.7, 0.82), 28)]
    for order, (across, radius) in enumerate(places):
        centre = np.array([across * WIDTH, random.uniform(0.36, 0.6) * HEIGHT])
        paint, trim = np.array(_PAINTS)[random.choice(len(_PAINTS), 2, replace=False)]
        for part, outline in enumerate(_THINGS[(index + order) % len(_THINGS)]()):
            tilt = 0.5 * np.sin(3.0 * index + order)
            turn = np.array([[np.cos(tilt), np.sin(tilt)], [-np.sin(tilt), np.cos(tilt)]])
            cover = _cover(outline @ turn * radius + centre)
            light = 1.12 - 0.3 * _distances(centre - 0.4 * radius) / radius
            colour = paint if part % 2 == 0 else 0.5 * trim + 127
            _paint(photo, cover, light.clip(0.6)[..., None], colour)
            mask |= cover > 0.5
    photo += 7 * _texture(random, 80)[..., None] + random.normal(0, 2, photo.shape)
    return DemoScene(np.rint(photo.clip(0, 255)).astype(np.uint8), mask, _gaze(random, mask))


def _landscape(random: np.random.RandomState, colours: tuple[tuple[int, int, int], ...]) -> np.ndarray:
    top, horizon, far, near = np.array(colours, float)
    photo = (top + (horizon - top) * np.minimum(_ROWS / (0.6 * HEIGHT), 1)[..., None]).repeat(WIDTH, axis=1)
    clouds = (_texture(random, 5) + 0.4 * _texture(random, 14) - 0.5).clip(0, 0.7)
    photo += clouds[..., None] * (245 - photo)
    for depth in np.linspace(0, 1, 4):
        waves = sum(random.uniform(6, 16) / k * np.sin(k * _COLUMNS / 70 + random.uniform(0, 7)) for k in (1, 2, 5))
        ridge = HEIGHT * (0.52 + 0.33 * depth) + waves
        ground = far + depth * (near - far) + (3 + 7 * depth) * _texture(random, 36)[..., None]
        _paint(photo, (_ROWS - ridge).clip(0, 1), ground, 1)
        for x in random.randint(0, WIDTH, random.randint(0, 4)):
            tree = np.array([(-1, 0.3), (0, -3.2), (1, 0.3)]) * (4 + 6 * depth) + (x, ridge[0, x] + 3)
            _paint(photo, _cover(tree), 0.62 * ground, np.array((0.8, 1, 0.85)))
    return photo


def _paint(photo: np.ndarray, cover: np.ndarray, light: np.ndarray, colour: np.ndarray | int) -> None:
    rows = cover.any(axis=1)
    photo[rows] += cover[rows, :, None] * (light[rows] * colour - photo[rows])


def _texture(random: np.random.RandomState, cells: int) -> np.ndarray:
    return cv2.resize(random.normal(0, 0.6, (cells, cells)), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)


def _distances(point: np.ndarray) -> np.ndarray:
    return np.hypot(_COLUMNS - point[0], _ROWS - point[1])


def _cover(outline: np.ndarray) -> np.ndarray:
    fine = np.zeros((HEIGHT * _FINE, WIDTH * _FINE), np.uint8)
    cv2.fillPoly(fine, [np.rint(outline * _FINE).astype(np.int32)], (255,))
    return cv2.resize(fine, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA) / 255


def _gaze(random: np.random.RandomState, mask: np.ndarray) -> np.ndarray:
    """Most fixations fall on the objects, and the rest around the centre."""
    shape = (_OBSERVERS, _FIXATIONS_EACH)
    inside = np.argwhere(mask)[:, ::-1]
    on_object = inside[random.randint(len(inside), size=shape)] + random.normal(0, 4, (*shape, 2))
    wandering = random.normal(0.5, 0.18, (*shape, 2)) * (WIDTH, HEIGHT)
    return np.where(random.rand(*shape, 1) < 0.75, on_object, wandering).clip(0, (WIDTH - 1, HEIGHT - 1))


def _round(width: float, height: float, x: float = 0, y: float = 0, lobes: int = 0, depth: float = 0) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, 120, endpoint=False)
    radii = 1 - depth * (1 - abs(np.cos(lobes * angles / 2)))
    return np.column_stack([x + width * radii * np.sin(angles), y - height * radii * np.cos(angles)])


def _balloon() -> Iterator[np.ndarray]:
    envelope = _round(0.85, 0.95, y=-0.2)
    envelope[:, 0] *= 1 - 0.55 * (envelope[:, 1] + 0.2).clip(0) ** 2
    yield from (envelope * (width, 1) for width in (1, 0.62, 0.24))
    yield np.array([(-0.17, 0.72), (0.17, 0.72), (0.13, 1.05), (-0.13, 1.05)])


def _flower() -> Iterator[np.ndarray]:
    yield from (_round(1, 1, lobes=7, depth=0.45), _round(0.28, 0.28))


def _kite() -> Iterator[np.ndarray]:
    corners = np.array([(0, -1), (0.75, -0.25), (0, 1.15), (-0.75, -0.25)])
    yield from (np.array([(0, -0.25), corners[side - 1], corners[side]]) for side in range(4))


def _fish() -> Iterator[np.ndarray]:
    yield _round(0.95, 0.58)
    yield np.array([(0.8, 0), (1.4, -0.5), (1.25, 0), (1.4, 0.5)])
    yield np.array([(-0.3, -0.5), (0.25, -0.88), (0.45, -0.45)])
    yield _round(0.1, 0.1, -0.55, -0.14)


def _boat() -> Iterator[np.ndarray]:
    yield np.array([(-1.05, 0.5), (1.05, 0.5), (0.7, 0.95), (-0.75, 0.95)])
    yield np.array([(0, -0.85), (0, 0.52), (-0.8, 0.42)])
    yield np.array([(0, -1.15), (0.95, 0.4), (0, 0.52)])


def _butterfly() -> Iterator[np.ndarray]:
    for x, y, size in ((-0.52, -0.3, 0.55), (0.52, -0.3, 0.55), (-0.38, 0.42, 0.4), (0.38, 0.42, 0.4)):
        yield from (_round(size, size, x, y), _round(0.35 * size, 0.35 * size, 1.2 * x, 1.2 * y))
    yield _round(0.1, 0.7)


_THINGS = (_balloon, _flower, _kite, _fish, _boat, _butterfly)
