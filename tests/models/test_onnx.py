"""A network whose outputs are its first input channels, so that expected values follow by hand."""

import pickle
import sys

import numpy as np
import pytest
from PIL import Image
from processes import posix_only
from support import save

import salmark
from salmark.errors import SalmarkError
from salmark.models import resolve_model

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")

PHOTO = np.full((6, 8, 3), (51, 102, 204), np.uint8)
PLAIN = {"mean": 0, "std": 1, "activation": "'none'"}


@pytest.fixture
def network(tmp_path):
    def write(shape=("n", 3, "h", "w"), element="FLOAT", card="", **settings):
        helper, kind, axis = onnx.helper, getattr(onnx.TensorProto, element), list(shape).index(3)
        picks = {"first": [0], "pair": [0, 1], "last": [2]}
        graph = helper.make_graph(
            [helper.make_node("Gather", ["photo", f"{name}_at"], [name], axis=axis) for name in picks],
            "channels",
            [helper.make_tensor_value_info("photo", kind, shape)],
            [helper.make_tensor_value_info(name, kind, None) for name in picks],
            [onnx.numpy_helper.from_array(np.array(at), f"{name}_at") for name, at in picks.items()],
        )
        path = tmp_path / "网络[1].onnx"
        model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])
        path.write_bytes(model.SerializeToString())
        lines = [f"{key} = {value}" for key, value in (PLAIN | settings).items() if value is not None]
        path.with_suffix(".toml").write_text("\n".join([card, "[onnx]", *lines]))
        return path

    return write


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, 0.2),
        ({"mean": [0.1, 0, 0], "std": [0.25, 1, 1]}, 0.4),
        ({"divide_by": 1, "mean": 50, "std": 4}, 0.25),
        ({"channels": "'BGR'"}, 0.8),
        ({"output": "'last'"}, 0.8),
        ({"output": -1}, 0.8),
        ({"activation": "'sigmoid'"}, 1 / (1 + np.exp(-0.2))),
        ({"activation": "'softmax'", "output": 1}, np.exp(0.4) / (np.exp(0.2) + np.exp(0.4))),
        ({"activation": "'exp'"}, 1),
        ({"shape": (1, 5, 5, 3), "layout": "'nhwc'"}, 0.2),
        ({"element": "FLOAT16"}, 0.2),
        ({"element": "UINT8", "divide_by": 1}, 0.2),
        ({"element": "UINT8"}, 0.2),
    ],
)
@pytest.mark.lowest
def test_the_card_sets_input_and_output(network, settings, expected):
    saliency = resolve_model(network(**settings)).predict(PHOTO)
    assert saliency == pytest.approx(np.full((6, 8), expected), abs=1e-4)


@pytest.mark.parametrize(
    ("settings", "full_resolution"),
    [({}, True), ({"width": 4, "height": 3}, False), ({"shape": (1, 3, 8, 6)}, False)],
)
def test_the_map_lines_up_with_the_photo_at_any_input_size(network, settings, full_resolution):
    photo = np.zeros_like(PHOTO)
    photo[:, 4:] = 255
    prediction = resolve_model(network(**settings)).run(photo)
    assert np.array_equal(prediction.saliency > 0.5, photo[..., 0] > 0)
    assert prediction.full_resolution == full_resolution


def test_the_model_has_its_card_and_pickles_after_use(network):
    model = resolve_model(str(network(card="training = true")))
    assert (model.name, model.card.training) == ("网络[1]", True)
    saliency = model.predict(PHOTO)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(PHOTO), saliency)


def export(folder, weights):
    helper, kind = onnx.helper, onnx.TensorProto.FLOAT
    tensors = [helper.make_tensor_value_info(name, kind, None) for name in ("photo", "map")]
    kernel = onnx.numpy_helper.from_array(np.float32(weights).reshape(1, 3, 1, 1), "kernel")
    graph = helper.make_graph(
        [helper.make_node("Conv", ["photo", "kernel"], ["map"])], "g", tensors[:1], tensors[1:], [kernel]
    )
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save_model(model, folder / "net.onnx", save_as_external_data=True, location="w.bin", size_threshold=0)
    (folder / "net.toml").write_text("[onnx]\nmean = 0\nstd = 1\nactivation = 'none'")


def test_a_run_sees_new_weights_under_any_name_and_takes_one_thread(tmp_path, rng, monkeypatch):
    export(tmp_path, [1, 0, 0])
    photo = rng.integers(0, 256, (9, 9, 3), np.uint8)
    save(tmp_path / "photos" / "a.png", photo)
    threads, session = [], onnxruntime.InferenceSession

    def recording(path, options, **more):
        threads.append(options.intra_op_num_threads)
        return session(path, options, **more)

    monkeypatch.setattr(onnxruntime, "InferenceSession", recording)
    for channel in (0, 2):
        (tmp_path / "w.bin").write_bytes(np.eye(3, dtype="<f4")[channel].tobytes())
        folder = salmark.predict(tmp_path / "net.onnx", images=tmp_path / "photos", out=tmp_path / "maps")["net"]
        assert (np.array(Image.open(folder / "a.png")) == photo[..., channel]).all()
    assert threads == [1, 1]


@posix_only
@pytest.mark.parametrize("linked", [["w.bin", "net.onnx"], ["net.onnx"]])
def test_files_may_be_links_as_in_a_model_cache(tmp_path, linked):
    export(tmp_path, [0, 0, 1])
    (tmp_path / "blobs").mkdir()
    folder = tmp_path / "snapshot"
    folder.mkdir()
    for name in ("net.onnx", "net.toml", "w.bin"):
        (tmp_path / name).rename(folder / name)
    for place, name in enumerate(linked):
        (folder / name).symlink_to((folder / name).rename(tmp_path / "blobs" / str(place)))
    assert resolve_model(folder / "net.onnx").predict(PHOTO) == pytest.approx(0.8)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"mean": None}, "State mean"),
        ({"width": 4}, "both width and height"),
        ({"width": 0, "height": 4}, "width is 0.*>= 1"),
        ({"std": 0}, "std is 0.*> 0"),
        ({"mean": [1, 2]}, "list of three"),
        ({"activation": "'relu'"}, "none, sigmoid, softmax, exp"),
        ({"size": 4}, "Unknown key 'size'.*width, height"),
        ({"card": "basis = 'deep'"}, "biological"),
        ({"output": 3}, "first, pair, last"),
        ({"output": "'logits'"}, "first, pair, last"),
        ({"activation": "'softmax'"}, "two channels"),
        ({"shape": (1, 3, 5, 5), "width": 4, "height": 4}, r"takes shape \[1, 3, 5, 5\]"),
        ({"shape": (1, 5, 5, 3)}, "layout"),
    ],
)
def test_a_wrong_card_is_named(network, settings, message):
    with pytest.raises(SalmarkError, match=rf"\.toml.*{message}"):
        resolve_model(network(**settings)).predict(PHOTO)


def test_a_missing_card_is_answered_with_one_that_works(network):
    path = network()
    path.with_suffix(".toml").unlink()
    with pytest.raises(SalmarkError, match="needs a card") as raised:
        resolve_model(path)
    path.with_suffix(".toml").write_text(str(raised.value).partition("\n")[2])
    expected = 1 / (1 + np.exp((0.485 - 0.2) / 0.229))
    assert resolve_model(path).predict(PHOTO) == pytest.approx(expected, abs=1e-4)


def test_a_damaged_network_is_named(network):
    path = network()
    path.write_bytes(b"half a download")
    with pytest.raises(SalmarkError, match=r"cannot load .*\.onnx"):
        resolve_model(path).predict(PHOTO)


def test_a_missing_runtime_names_the_extra(network, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(SalmarkError, match=r"salmark\[onnx\]"):
        resolve_model(network())
