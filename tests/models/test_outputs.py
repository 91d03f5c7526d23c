"""What becomes of the things that a user's function returns. Expected values are worked by hand."""

import sys

import numpy as np
import pytest

from salmark.errors import SalmarkError
from salmark.models import resolve_model

PHOTO = np.zeros((2, 4, 3), np.uint8)
RAMP = np.arange(8).reshape(2, 4)


def run(output, photo=PHOTO):
    return resolve_model(lambda rgb: output, name="mine").run(photo)


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (RAMP / 10, RAMP / 10),
        ((RAMP / 8).astype(np.float16), RAMP / 8),
        (RAMP - 3.0, RAMP / 7),
        (RAMP * 1e200, RAMP / 7),
        (RAMP.astype(np.uint8), RAMP / 255),
        (RAMP.astype(np.uint16), RAMP / 65535),
        (RAMP > 3, RAMP > 3),
        (RAMP // 4, RAMP // 4),
        (RAMP * 30, RAMP / 7),
        (np.full((2, 4), 5.0), RAMP * 0),
        (RAMP.reshape(1, 1, 2, 4) / 10, RAMP / 10),
        (RAMP.reshape(2, 4, 1) / 10, RAMP / 10),
        ((RAMP / 10).tolist(), RAMP / 10),
    ],
)
def test_outputs_are_scaled(output, expected):
    saliency, full_resolution, *_ = run(output)
    assert saliency.dtype == np.float32
    assert saliency == pytest.approx(expected.astype(float))
    assert full_resolution


@pytest.mark.parametrize(
    ("output", "row"),
    [([[0.0, 1.0]] * 2, [0, 0.25, 0.75, 1]), (np.tile([0, 0, 0, 1.0], (4, 2)), [0, 0.5, 0, 0.5])],
)
def test_another_size_is_resized_and_reported(output, row):
    saliency, full_resolution, *_ = run(output)
    assert saliency == pytest.approx(np.array([row, row]))
    assert not full_resolution


def test_a_one_row_photo_may_have_a_one_row_map():
    assert run(np.full((1, 1, 1, 4), 0.5), PHOTO[:1]).saliency.tolist() == [[0.5] * 4]


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (RAMP.T, r"shape \(4, 2\).*transpose"),
        (PHOTO, "one channel"),
        (np.zeros((1, 2, 2, 4)), "one channel"),
        (RAMP.ravel(), "rows and columns"),
        (np.zeros((1, 1000)), "rows and columns"),
        (np.zeros((0, 5)), "rows and columns"),
        (0.5, "rows and columns"),
        (np.where(RAMP == 5, np.nan, 0), "NaN"),
        (np.where(RAMP == 5, -np.inf, 0), "infinity"),
        (None, "NoneType"),
        ({"map": RAMP}, "dict"),
        ((RAMP, RAMP[:1]), "tuple"),
        (RAMP * 1j, "complex"),
    ],
)
def test_what_is_no_map_is_an_error_that_names_the_model(output, message):
    with pytest.raises(SalmarkError, match=f"Model 'mine': .*{message}"):
        run(output)


@pytest.mark.parametrize(
    ("function", "kind"), [(lambda rgb: 1 / 0, ZeroDivisionError), (lambda rgb: sys.exit(3), SystemExit)]
)
def test_an_exception_names_the_model_and_keeps_its_cause(function, kind):
    with pytest.raises(SalmarkError, match=f"Model 'lambda': It raised {kind.__name__}") as raised:
        resolve_model(function).predict(PHOTO)
    assert isinstance(raised.value.__cause__, kind)


@pytest.mark.parametrize("photo", [PHOTO / 255, PHOTO[..., 0], PHOTO[:0], np.zeros((2, 4, 4), np.uint8)])
def test_a_photo_must_be_rgb_bytes(photo):
    with pytest.raises(SalmarkError, match="H×W×3 array of uint8"):
        resolve_model("ft").predict(photo)


def test_a_function_cannot_spoil_the_photo_for_other_models():
    def careless(rgb):
        rgb += 51
        return rgb[..., 0]

    assert resolve_model(careless).predict(PHOTO) == pytest.approx(0.2)
    assert not PHOTO.any()


@pytest.mark.parametrize("precision", ["float32", "float16", "bfloat16"])
def test_torch_tensors_with_gradients(precision):
    torch = pytest.importorskip("torch")
    tensor = torch.tensor(RAMP / 8, dtype=getattr(torch, precision), requires_grad=True)
    assert run(tensor[None, None]).saliency == pytest.approx(RAMP / 8)
