"""From a photo to a saliency map: the built-in models, the user's own, and their cards.

Importing this package and reading cards loads none of Numba, OpenCV and SciPy. They are imported
when a model first runs.
"""

from salmark.models.cards import Card, folder_card, read_card, read_cards
from salmark.models.model import Model, Prediction
from salmark.models.registry import ModelSpec, available_models, resolve_model

__all__ = [
    "Card",
    "Model",
    "ModelSpec",
    "Prediction",
    "available_models",
    "folder_card",
    "read_card",
    "read_cards",
    "resolve_model",
]
