"""Running the attacks: each attacked image is made once, and every model's map of it is scored."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from salmark.errors import FileError
from salmark.evaluation.marked_images import write_marked
from salmark.evaluation.observing import TruthSource, first_of, observe_pair, raise_for
from salmark.evaluation.prediction import Photo
from salmark.evaluation.prediction_models import BYTES_PER_PIXEL, SECONDS_PER_MEGAPIXEL, eight_bits
from salmark.evaluation.truths import pixels_in
from salmark.evaluation.workers import Compute, run_chunks
from salmark.inputs.maps import read_map
from salmark.inputs.photos import read_photo
from salmark.measures.masks.pair import MaskPair
from salmark.measures.masks.truth import Mask
from salmark.measures.protocols import Protocol
from salmark.measures.registry import MEASURES
from salmark.measures.resizing import resized
from salmark.models import Model
from salmark.models.cards import located
from salmark.ranking.attacks import ATTACKS, attacked_name

Scores = dict[str, dict[str, tuple[float, float] | None]]
"""By model and attack, the clean and the attacked F."""


class Ordeal(NamedTuple):
    """The work on one image."""

    photo: Photo
    truth: TruthSource
    protocol: Protocol
    seed: int
    clean_maps: Mapping[str, str]
    models: Sequence[Model]
    returned_maps: Mapping[str, Mapping[str, str]]
    """By model and attack, for the models that ran elsewhere."""
    export: Path | None


def exported_path(folder: Path, image: str, attack: str) -> Path:
    return folder.absolute() / f"{attacked_name(image, attack)}.png"


def run_attacks(ordeals: Sequence[Ordeal], compute: Compute) -> list[Scores]:
    usual, largest = pixels_in([ordeal.photo.path for ordeal in ordeals])
    seconds = usual / 1e6 * SECONDS_PER_MEGAPIXEL * len(ATTACKS) * len(ordeals) * (1 + len(ordeals[0].models))
    found: dict[int, Scores] = {}
    errors = []
    memory = largest * (BYTES_PER_PIXEL + len(ordeals[0].clean_maps))
    with closing(run_chunks(_attack, ordeals, compute, seconds=seconds, memory=memory)) as results:
        for index, (scores, faults) in results:
            found[index] = scores
            errors += faults
            compute.progress("Attacking", len(found), len(ordeals))
    raise_for(errors)
    return [found[index] for index in range(len(ordeals))]


def _attack(ordeal: Ordeal) -> tuple[Scores, list[FileError]]:
    photo, protocol = ordeal.photo, ordeal.protocol
    rgb = read_photo(photo.path, fit=photo.fit)
    size = (rgb.shape[0], rgb.shape[1])
    truth: Any = ordeal.truth.load(protocol)[0]
    region = resized((truth if isinstance(truth, Mask) else truth.region).picture(), size, "nearest") > 0
    clean = {name: resized(read_map(path), size, protocol.resizing) for name, path in ordeal.clean_maps.items()}
    scores: Scores = {name: dict.fromkeys(ATTACKS) for name in clean}
    errors = []
    for key, attack in ATTACKS.items():
        attacked, mask = attack.on_photo(rgb, photo.name, ordeal.seed), Mask(attack.on_region(region))
        if ordeal.export is not None:
            write_marked(exported_path(ordeal.export, photo.name, key), attacked, "attack")
        if not mask.area:
            continue
        before = {name: _adaptive_f(attack.move(clean[name]), mask, protocol, photo.path) for name in clean}
        for model in ordeal.models:
            with located(f"{photo.path}, {attack.description}"):
                values = eight_bits(model.predict(attacked))
            scores[model.name][key] = before[model.name], _adaptive_f(values, mask, protocol, photo.path)
        for name, paths in ordeal.returned_maps.items():
            try:
                scores[name][key] = before[name], _adaptive_f(read_map(paths[key]), mask, protocol, paths[key])
            except FileError as error:
                errors.append(FileError(error.path, error.cause))
    return scores, errors


def _adaptive_f(values: np.ndarray, mask: Mask, protocol: Protocol, origin: str) -> float:
    quantity = MEASURES["masks"]["adaptive_f"].quantity
    assert quantity is not None
    (tally,), _ = observe_pair(values, MaskPair, mask, protocol, [quantity.observe], origin)
    return float(quantity.scores(first_of(tally), protocol)[0, 0])
