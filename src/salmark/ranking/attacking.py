"""Running the attacks: each attacked image is made once, and every model's map of it is scored."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from salmark.core.accumulator import TruthSource, first_of, observe_pair, raise_for
from salmark.core.protocol import Protocol
from salmark.core.resizing import resized
from salmark.core.task import pixels_in
from salmark.errors import FileError
from salmark.io.maps import read_map
from salmark.io.marked_images import write_marked
from salmark.models import Model
from salmark.models.cards import located
from salmark.parallel.workers import Compute, run_chunks
from salmark.prediction.models import BYTES_PER_PIXEL, SECONDS_PER_MEGAPIXEL, eight_bits
from salmark.prediction.resuming import Photo
from salmark.ranking.attacks import ATTACKS, attacked_name
from salmark.regions.mask import Mask
from salmark.regions.pair import MaskPair
from salmark.tasks.measures import MEASURES

Scores = dict[str, dict[str, tuple[tuple[float, float] | None, float]]]
"""By model and attack: the clean and the attacked F if an object is left, and the consistency."""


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
    rgb = photo.read()
    size = (rgb.shape[0], rgb.shape[1])
    truth: Any = ordeal.truth.load(protocol)[0]
    region = resized((truth if isinstance(truth, Mask) else truth.region).picture(), size, "nearest") > 0
    clean = {name: resized(read_map(path), size, protocol.resizing) for name, path in ordeal.clean_maps.items()}
    scores: Scores = {name: {} for name in clean}
    errors = []
    for key, attack in ATTACKS.items():
        attacked, mask = attack.on_photo(rgb, photo.name, ordeal.seed), Mask(attack.on_region(region))
        if ordeal.export is not None:
            write_marked(exported_path(ordeal.export, photo.name, key), attacked, "attack")
        maps = {}
        for model in ordeal.models:
            with located(f"{photo.path}, {attack.description}"):
                maps[model.name] = eight_bits(model.predict(attacked))
        for name, paths in ordeal.returned_maps.items():
            try:
                maps[name] = resized(read_map(paths[key]), mask.shape, protocol.resizing)
            except FileError as error:
                errors.append(FileError(error.path, error.cause))
        for name, after in maps.items():
            before, f_scores = attack.move(clean[name]), None
            if mask.area:
                origin = ordeal.returned_maps.get(name, {}).get(key, photo.path)
                f_scores = _adaptive_f(before, mask, protocol, photo.path), _adaptive_f(after, mask, protocol, origin)
            scores[name][key] = f_scores, consistency(before, after)
    return scores, errors


def consistency(before: np.ndarray, after: np.ndarray) -> float:
    """Pearson's correlation. A flat map has none: it agrees with another flat map, and with no other."""
    first, second = (values - values.mean(dtype=np.float64) for values in (before, after))
    are_flat = [values.min() == values.max() for values in (before, after)]
    if any(are_flat):
        return float(all(are_flat))
    # Not a dot product, whose last digits depend on the number of threads.
    return float(np.clip((first * second).sum() / np.sqrt((first**2).sum() * (second**2).sum()), -1, 1))


def _adaptive_f(values: np.ndarray, mask: Mask, protocol: Protocol, origin: str) -> float:
    quantity = MEASURES["masks"]["adaptive_f"].quantity
    assert quantity is not None
    (tally,), _ = observe_pair(values, MaskPair, mask, protocol, [quantity.observe], origin)
    return float(quantity.scores(first_of(tally), protocol)[0, 0])
