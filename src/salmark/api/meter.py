"""Scoring maps as a training loop makes them."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from salmark.api.results import Results
from salmark.core.accumulator import Observations, Observed, Remark, observe_pair
from salmark.core.protocol import resolve_protocol
from salmark.errors import SalmarkError, counted
from salmark.io.memory import map_from, mask_from, photo_from, unbatched
from salmark.io.patterns import natural_order
from salmark.regions.pair import MaskPair
from salmark.runs.settings import Study
from salmark.statistics.paired import Testing
from salmark.tasks.masks.reading import SAMPLE, look, refuse_lookalikes
from salmark.tasks.masks.task import READ_AS_LABELS, brightness, prepare_mask


class _Reading(NamedTuple):
    share: float
    digest: bytes
    observed: Observed


class _Entry(NamedTuple):
    name: str | None
    brightness: int
    reading: _Reading
    as_labels: _Reading | None
    """A faint mask is scored both ways, as only the whole data set shows whether it holds labels."""


class Meter:
    """Collects scores against masks, batch by batch. It keeps about 3 KB an image, and no pixels.

    Parameters
    ----------
    model, dataset
        The names under which the results appear.
    protocol, measures, seed, **choices
        As for `salmark.evaluate`.

    Examples
    --------
    >>> meter = salmark.Meter()
    >>> meter.update(logits.sigmoid(), masks)
    >>> meter.compute().value("max_f")
    """

    def __init__(
        self,
        *,
        model: str = "model",
        dataset: str = "data",
        protocol: str = "standard",
        measures: str | Sequence[str] | None = None,
        seed: int = 0,
        **choices: Any,
    ) -> None:
        self.model, self.dataset = model, dataset
        self._study = Study.of(resolve_protocol("masks", protocol, choices), measures, Testing(seed=seed))
        self._is_threshold_stated = choices.get("mask_threshold") is not None
        self.reset()

    def __len__(self) -> int:
        return len(self._entries)

    def __bool__(self) -> bool:
        return True

    def reset(self) -> None:
        self._entries: list[_Entry] = []
        self._looks: list[str] = []

    def update(self, maps: Any, masks: Any, *, names: Any = None, images: Any = None) -> None:
        """Add one map or a batch. Nothing is added if any of it is refused.

        Parameters
        ----------
        maps, masks
            NumPy arrays or torch tensors shaped H×W, B×H×W or B×1×H×W, or lists of single images.
            A map of another size is resized to its mask.
        names
            One for each image. An image that comes twice under one name, as when a distributed sampler
            pads its shares, counts once.
        images
            The photos, for measures that need them.
        """
        self._study.refuse_lacking(["photo"] if images is None else [])
        batch = {"maps": unbatched(maps), "masks": unbatched(masks)}
        count = len(batch["maps"])
        if isinstance(names, str) or names is None:
            batch["names"] = [None] * count if names is None else [names]
        else:
            batch["names"] = [str(name) for name in (names.tolist() if hasattr(names, "tolist") else names)]
        is_one_photo = images is not None and len(getattr(images, "shape", ())) == 3 and count == 1
        batch["images"] = [None] * count if images is None else [images] if is_one_photo else unbatched(images)
        for role, items in batch.items():
            if len(items) != count:
                raise SalmarkError(
                    f"There are {counted(count, 'map')} but {len(items)} {role}. Shape each batch B×H×W or B×1×H×W."
                )
        looks = list(self._looks)
        entries = [
            self._entry(len(self) + index, looks, *item) for index, item in enumerate(zip(*batch.values(), strict=True))
        ]
        if len(looks) == SAMPLE:
            refuse_lookalikes(looks, "What was passed as masks")
        self._entries += entries
        self._looks = looks

    def merge(self, other: "Meter") -> Self:
        """Add another meter's images to this one, and return this one."""
        settings = [
            (meter._study.protocol.signature, [item.name for item in meter._study.measures]) for meter in (self, other)
        ]
        if settings[0] != settings[1]:
            raise SalmarkError(f"These meters have different settings: {settings[0]} and {settings[1]}.")
        self._entries = self._entries + other._entries
        self._looks = (self._looks + other._looks)[:SAMPLE]
        return self

    def compute(self) -> Results:
        """The results so far. The meter can go on afterwards."""
        if not self._entries:
            raise SalmarkError("The meter is empty. Call update before compute.")
        refuse_lookalikes(self._looks, "What was passed as masks")
        entries = self._distinct()
        seen = {entry.brightness for entry in entries.values()}
        has_labels = Remark.FAINT in seen and Remark.BRIGHT not in seen
        observations = Observations.blank(len(entries))
        for index, entry in enumerate(entries.values()):
            share, digest, observed = (entry.as_labels if has_labels else None) or entry.reading
            observations.record_truth(index, share, digest, entry.brightness)
            observations.record_pair(index, self.model, observed)
        dataset = self._study.dataset(self.dataset, list(entries), observations)
        notes = [READ_AS_LABELS] if has_labels else []
        if repeats := len(self) - len(entries):
            notes.append(f"Left out {counted(repeats, 'repeat')} of an image that was already counted.")
        notes += self._study.notes(dataset, list(entries), observations)
        return Results.of(self._study.run([self.model], [dataset], notes))

    def _entry(self, index: int, looks: list[str], saliency: Any, mask: Any, name: str | None, image: Any) -> _Entry:
        origin = name or index
        values, levels = map_from(saliency, f"Map {origin}"), mask_from(mask, f"Mask {origin}")
        photo = None if image is None else photo_from(image, f"Photo {origin}")
        remark = 0 if self._is_threshold_stated else brightness(levels)
        if len(looks) < SAMPLE and not self._is_threshold_stated:
            looks.append(look(levels))
        if remark != Remark.FAINT:
            return _Entry(name, remark, self._read(values, levels, photo, False, origin), None)
        as_labels = self._read(values, levels, photo, True, origin)
        try:
            return _Entry(name, remark, self._read(values, levels, photo, False, origin), as_labels)
        except SalmarkError as error:
            raise SalmarkError(f"{error} If the masks hold labels, pass mask_threshold=0.") from error

    def _read(
        self,
        values: np.ndarray,
        levels: np.ndarray,
        photo: np.ndarray | None,
        has_labels: bool,
        origin: object,
    ) -> _Reading:
        protocol = self._study.protocol
        mask = prepare_mask(levels, protocol, has_labels=has_labels, photo=photo)
        observed = observe_pair(values, MaskPair, mask, protocol, self._study.observers, f"Map {origin}")
        return _Reading(mask.share, mask.digest(), observed)

    def _distinct(self) -> dict[str, _Entry]:
        """By name, in an order that does not depend on how named images were shared among meters."""
        entries: dict[str, _Entry] = {}
        for index, entry in enumerate(self._entries):
            name = str(index) if entry.name is None else entry.name
            if entries.setdefault(name, entry).reading.digest != entry.reading.digest:
                raise SalmarkError(f"Two different masks are named {name!r}. Give each image its own name.")
        return {name: entries[name] for name in sorted(entries, key=natural_order)}
