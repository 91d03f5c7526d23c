"""ONNX networks as models. The card beside the file says how to feed and read the network."""

from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta

from salmark.errors import SalmarkError, import_extra, unknown_choice
from salmark.models.cards import card_from, checked, located, read_toml
from salmark.models.model import Model, Prediction

_EXAMPLE = """
[onnx]
width = 320
height = 320
mean = [0.485, 0.456, 0.406]
std = [0.229, 0.224, 0.225]
activation = "sigmoid\""""
_sessions: dict[tuple, tuple[str, Any]] = {}
_INPUT_TYPES = {"tensor(float16)": np.float16, "tensor(double)": np.float64, "tensor(uint8)": np.uint8}
_Side = Annotated[int, Meta(ge=1)]
_Number = Annotated[float, Meta(gt=-1e30, lt=1e30)]
_Divisor = Annotated[float, Meta(gt=0, lt=1e30)]


@dataclass(frozen=True, kw_only=True)
class OnnxSettings:
    """The card's [onnx] table. What cannot be read from the network or safely assumed has no default."""

    mean: tuple[_Number, ...]
    std: tuple[_Divisor, ...]
    activation: Literal["none", "sigmoid", "softmax", "exp"]
    width: _Side | None = None
    height: _Side | None = None
    divide_by: tuple[_Divisor, ...] | None = None
    channels: Literal["rgb", "bgr"] = "rgb"
    layout: Literal["nchw", "nhwc"] = "nchw"
    output: int | str = 0
    providers: tuple[str, ...] = ("CPUExecutionProvider",)


def onnx_model(path: Path) -> Model:
    card_path = path.with_suffix(".toml")
    if not path.is_file():
        raise SalmarkError(f"There is no file {path}. Check the path.")
    table = read_toml(card_path) if card_path.exists() else {}
    settings = table.pop("onnx", None)
    if not isinstance(settings, dict):
        raise SalmarkError(
            f"{path} needs a card that says how to run it. Put a table like this in {card_path}:{_EXAMPLE}"
        )
    with located(f"{card_path}, [onnx]"):
        predictor = OnnxFile(path.absolute(), _settings_from(settings), str(path.stat().st_mtime_ns))
    with located(card_path):
        card = card_from(table)
    # Reports a missing extra now, before any work starts.
    _runtime()
    return Model(path.stem, card, predictor)


def _settings_from(table: dict[str, Any]) -> OnnxSettings:
    values = checked(table, OnnxSettings)
    if missing := [key for key in ("mean", "std", "activation") if key not in values]:
        raise SalmarkError(f"State {' and '.join(missing)} as in training. For example:{_EXAMPLE}")
    for key in ("mean", "std", "divide_by"):
        if len(values.get(key, [1])) not in (1, 3):
            raise SalmarkError(f"{key} is {table[key]!r}, but must be one number or a list of three.")
    if ("width" in values) != ("height" in values):
        raise SalmarkError("State both width and height, or neither.")
    return OnnxSettings(**values)


def _runtime() -> ModuleType:
    return import_extra("onnxruntime", extra="onnx", package="salmark[onnx]", purpose="An ONNX model")


@dataclass(frozen=True)
class OnnxFile:
    path: Path
    settings: OnnxSettings
    edition: str
    """A session serves only while this stays the same, so that a network that is exported again is loaded again."""
    threads: int = 0
    """0 leaves the number to ONNX Runtime, which takes every core."""

    def run(self, rgb: np.ndarray) -> Prediction:
        import cv2

        from salmark.models.outputs import to_prediction
        from salmark.models.scaling import resize

        session = _session(self)
        (inlet,) = session.get_inputs()
        size = self._input_size(inlet.shape, rgb.shape[:2])
        batch = self._batch(resize(rgb, size, cv2.INTER_LINEAR), takes_bytes=inlet.type == "tensor(uint8)")
        feed = {inlet.name: np.ascontiguousarray(batch, _INPUT_TYPES.get(inlet.type, np.float32))}
        (output,) = session.run([self._output_name(session)], feed)
        return to_prediction(self._activated(output), input_size=size, photo_size=rgb.shape[:2])

    def _mismatch(self, problem: object) -> SalmarkError:
        return SalmarkError(f"{self.path.with_suffix('.toml')}, [onnx]: {problem}")

    def _input_size(self, shape: list[Any], photo_size: tuple[int, ...]) -> tuple[int, ...]:
        """The card's size, else the network's fixed size, else the photo's."""
        settings = self.settings
        # A free side is a name or None, and a network that declares no shape has an empty list.
        fixed = {axis: side for axis, side in zip(settings.layout, shape, strict=False) if type(side) is int}
        height = settings.height or fixed.get("h", photo_size[0])
        width = settings.width or fixed.get("w", photo_size[1])
        fed = {"n": 1, "c": 3, "h": height, "w": width}
        if len(shape) not in (0, 4) or any(fed[axis] != side for axis, side in fixed.items()):
            raise self._mismatch(
                f"The network takes shape {shape}, but this card gives it "
                f"{[fed[axis] for axis in settings.layout]}. Check width, height and layout."
            )
        return height, width

    def _batch(self, rgb: np.ndarray, *, takes_bytes: bool) -> np.ndarray:
        settings = self.settings
        pixels = (rgb if settings.channels == "rgb" else rgb[..., ::-1]).astype(np.float32)
        if takes_bytes and (any(settings.mean) or {*settings.std, *(settings.divide_by or ())} != {1}):
            raise self._mismatch(
                "The network takes 8-bit pixels as they are. State mean = 0 and std = 1, and no divide_by."
            )
        pixels /= np.array(settings.divide_by or (1 if takes_bytes else 255), np.float32)
        pixels -= np.array(settings.mean, np.float32)
        pixels /= np.array(settings.std, np.float32)
        return (pixels.transpose(2, 0, 1) if settings.layout == "nchw" else pixels)[np.newaxis]

    def _output_name(self, session: Any) -> str:
        names = [outlet.name for outlet in session.get_outputs()]
        wanted = self.settings.output
        if isinstance(wanted, int) and -len(names) <= wanted < len(names):
            return names[wanted]
        if wanted not in names:
            raise self._mismatch(unknown_choice("output", wanted, names))
        return str(wanted)

    def _activated(self, output: np.ndarray) -> np.ndarray:
        activation = self.settings.activation
        if activation == "none":
            return output
        output = output.astype(np.float32)
        if activation == "exp":
            shifted = output - output.max()
            return shifted - np.log(np.exp(shifted).sum())
        if activation == "softmax":
            class_axis = self.settings.layout.index("c")
            if output.ndim != 4 or output.shape[class_axis] != 2:
                raise self._mismatch(
                    f"softmax needs two channels, background and object, but the output has shape "
                    f"{output.shape}. For one channel, choose sigmoid or exp."
                )
            # The softmax of two classes is the sigmoid of their difference.
            output = np.diff(output, axis=class_axis)
        return np.exp(-np.logaddexp(0, -output))


def _session(network: OnnxFile) -> Any:
    key = network.path, network.settings, network.threads
    if _sessions.get(key, [None])[0] != network.edition:
        _sessions[key] = network.edition, _loaded(network)
    return _sessions[key][1]


def _loaded(network: OnnxFile) -> Any:
    runtime = _runtime()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = network.threads
    try:
        session = runtime.InferenceSession(network.path, options, providers=list(network.settings.providers))
    except Exception as error:
        raise SalmarkError(f"ONNX Runtime cannot load {network.path}: {error} Export it again.") from error
    if len(inlets := session.get_inputs()) != 1:
        raise SalmarkError(
            f"{network.path} takes the inputs {[inlet.name for inlet in inlets]}. "
            "Export it with the photo as its only input, or wrap it in a Python function."
        )
    return session
