"""The models that come with salmark: one module of `classic` for each table in its cards.toml."""

import importlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from salmark.models.cards import read_cards
from salmark.models.model import Model, Prediction


@dataclass(frozen=True)
class BuiltIn:
    name: str

    def run(self, rgb: np.ndarray) -> Prediction:
        from salmark.models.scaling import min_max, resize

        native = importlib.import_module(f"salmark.models.classic.{self.name}").saliency(rgb)
        if native.shape == rgb.shape[:2]:
            return Prediction(native, full_resolution=True)
        # Bicubic enlargement overshoots.
        return Prediction(min_max(resize(native, rgb.shape[:2])), full_resolution=False)


@cache
def built_in_models() -> dict[str, Model]:
    cards = read_cards(Path(__file__).with_name("classic") / "cards.toml")
    return {name: Model(name, card, BuiltIn(name)) for name, card in cards.items()}
