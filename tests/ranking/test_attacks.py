import cv2
import numpy as np
import pytest
from skimage.transform import rotate
from support import blob

from salmark.ranking.attacks import ATTACKS, draw_sample

GEOMETRIC = [key for key, attack in ATTACKS.items() if attack.family == "geometry"]


@pytest.mark.parametrize("key", GEOMETRIC)
def test_photo_and_truth_move_alike(key, rng):
    mask = blob(rng, (90, 131))
    photo = np.repeat(mask[..., None] * np.uint8(255), 3, axis=2)
    assert (ATTACKS[key].on_region(mask) == (ATTACKS[key].on_photo(photo, "a", 0)[..., 0] > 127)).all()


@pytest.mark.parametrize("key", ["rotate_left", "rotate_right", "shear"])
def test_no_pixel_comes_from_outside_the_photo(key, rng, monkeypatch):
    monkeypatch.setattr(cv2, "BORDER_REPLICATE", cv2.BORDER_CONSTANT)
    for shape in rng.integers(20, 400, (30, 2)):
        assert ATTACKS[key].move(np.full(shape, 255, np.uint8)).min() == 255


def test_rotation_is_scikit_images_and_keeps_the_largest_rectangle(rng):
    picture = cv2.GaussianBlur(rng.random((201, 301)), (0, 0), 3)
    turned = ATTACKS["rotate_left"].move(picture)
    # The rectangle whose corners touch all four sides: (w·cos − h·sin) / cos 2θ by (h·cos − w·sin) / cos 2θ.
    cosine, sine = np.cos(np.pi / 12), np.sin(np.pi / 12)
    sides = np.array([200 * cosine - 300 * sine, 300 * cosine - 200 * sine]) / np.cos(np.pi / 6)
    assert turned.shape == tuple(sides.astype(int) + 1)
    expected = cv2.getRectSubPix(rotate(picture, 15, mode="edge").astype(np.float32), turned.shape[::-1], (150, 100))
    assert abs(turned - expected).max() < 0.1 * picture.std()


def test_tiny_photos_survive_every_attack(rng):
    for shape in [(1, 1), (1, 50), (50, 1), (2, 2), (8, 8)]:
        for attack in ATTACKS.values():
            attacked = attack.on_photo(rng.integers(0, 256, (*shape, 3), np.uint8), "a", 0)
            assert attacked.shape == (*attack.on_region(np.ones(shape, bool)).shape, 3)
            assert attacked.size


def test_noise_has_its_stated_strength_and_follows_seed_and_name():
    grey = np.full((300, 400, 3), 128, np.uint8)
    assert ATTACKS["mild_noise"].on_photo(grey, "a", 0).std() == pytest.approx(0.08 * 255, rel=0.02)
    assert ATTACKS["strong_noise"].on_photo(grey, "a", 0).std() == pytest.approx(0.18 * 255, rel=0.02)
    salt = ATTACKS["salt_and_pepper"].on_photo
    assert [np.mean(salt(grey, "a", 0) == level) for level in (0, 255)] == pytest.approx([0.015, 0.015], rel=0.1)
    assert (salt(grey, "a", 0) == salt(grey, "a", 0)).all()
    assert (salt(grey, "a", 0) != salt(grey, "b", 0)).any()
    assert (salt(grey, "a", 0) != salt(grey, "a", 1)).any()
    assert (grey == 128).all()


def test_samples_nest_and_ignore_the_order_of_the_images():
    images = [str(number) for number in range(100)]
    assert draw_sample(images, 10, 0) == draw_sample(images[::-1], 30, 0)[:10] != draw_sample(images, 10, 1)
