"""Running the attacks: each attacked image is made once, and every model's map of it is scored."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from salmark.core.accumulator import score_alone
from salmark.core.plan import Plan
from salmark.core.resizing import resized
from salmark.core.settings import Settings
from salmark.errors import FileError
from salmark.io.files import collecting, raise_for
from salmark.io.images import pixels_in
from salmark.io.marked_images import write_marked
from salmark.io.sources import Source
from salmark.models import Model
from salmark.models.cards import located
from salmark.parallel.workers import Compute, run_chunks
from salmark.prediction.models import BYTES_PER_PIXEL, SECONDS_PER_MEGAPIXEL
from salmark.prediction.resuming import Photo
from salmark.prediction.storing import stored
from salmark.ranking.attacks import ATTACKS, attacked_name
from salmark.regions.mask import Mask
from salmark.regions.registry import MEASURES

Outcomes = dict[str, dict[str, tuple[tuple[float, float] | None, float]]]
"""By model and attack: the clean and the attacked F if an object is left, and the consistency."""


class Ordeal(NamedTuple):
    """The work on one image."""

    photo: Photo
    plan: Plan
    settings: Settings
    models: Sequence[Model]
    returned: Mapping[str, Source]
    """The maps of the attacked images, by each model that ran elsewhere."""
    export: Path | None


def exported_path(folder: Path, image: str, attack: str) -> Path:
    return folder.absolute() / f"{attacked_name(image, attack)}.png"


def run_attacks(ordeals: Sequence[Ordeal], compute: Compute) -> list[Outcomes]:
    usual, largest = pixels_in([ordeal.photo.path for ordeal in ordeals])
    seconds = usual / 1e6 * SECONDS_PER_MEGAPIXEL * len(ATTACKS) * len(ordeals) * (1 + len(ordeals[0].models))
    found: dict[int, Outcomes] = {}
    errors = []
    memory = largest * (BYTES_PER_PIXEL + len(ordeals[0].plan.maps))
    with closing(run_chunks(_attack, ordeals, compute, seconds=seconds, memory=memory)) as results:
        for index, (outcomes, faults) in results:
            found[index] = outcomes
            errors += faults
            compute.progress("Attacking", len(found), len(ordeals))
    raise_for(errors)
    return [found[index] for index in range(len(ordeals))]


def _attack(ordeal: Ordeal) -> tuple[Outcomes, list[FileError]]:
    photo, plan, protocol = ordeal.photo, ordeal.plan, ordeal.settings.protocol
    settings = replace(ordeal.settings, measures=[MEASURES["adaptive_f"]])
    rgb = photo.read()
    size = (rgb.shape[0], rgb.shape[1])
    truth: Any = plan.truth.load(photo.name, protocol)[0]
    region, void = resized(truth.region.pixels.view(np.uint8), size, "nearest") > 0, truth.region.void
    void = None if void is None else resized(void.view(np.uint8), size, "nearest") > 0
    names = [*(model.name for model in ordeal.models), *ordeal.returned]
    clean = {name: resized(plan.maps[name].read(photo.name)[0], size, protocol.resizing) for name in names}
    outcomes: Outcomes = {name: {} for name in names}
    errors: list[FileError] = []
    for key, attack in ATTACKS.items():
        attacked, moved = attack.on_photo(rgb, photo.name, settings.testing.seed), attack.on_region(region)
        mask = Mask(moved, None, None if void is None else attack.on_region(void) & ~moved)
        if ordeal.export is not None:
            write_marked(exported_path(ordeal.export, photo.name, key), attacked, "attack")
        maps = {}
        for model in ordeal.models:
            with located(f"{photo.path}, {attack.description}"):
                prediction = model.run(attacked)
            is_density = clean[model.name].dtype.kind == "f"
            maps[model.name] = prediction.saliency if is_density else stored(prediction, "png")
        for name, source in ordeal.returned.items():
            with collecting(errors):
                maps[name] = resized(source.read(attacked_name(photo.name, key))[0], mask.shape, protocol.resizing)
        for name, after in maps.items():
            before, origin = attack.move(clean[name]), f"The map of {name} for {attacked_name(photo.name, key)}"
            f_scores = [
                score_alone(settings, values, mask, origin)["adaptive_f"] for values in (before, after) if mask.area
            ]
            outcomes[name][key] = (f_scores[0], f_scores[1]) if f_scores else None, consistency(before, after)
    return outcomes, errors


def consistency(before: np.ndarray, after: np.ndarray) -> float:
    """Pearson's correlation. A flat map has none: it agrees with another flat map, and with no other."""
    first, second = (values - values.mean(dtype=np.float64) for values in (before, after))
    are_flat = [values.min() == values.max() for values in (before, after)]
    if any(are_flat):
        return float(all(are_flat))
    # Not a dot product, whose last digits depend on the number of threads.
    return float(np.clip((first * second).sum() / np.sqrt((first**2).sum() * (second**2).sum()), -1, 1))
