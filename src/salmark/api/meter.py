"""Scoring maps as a training loop makes them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Self, Unpack, cast

from salmark.api.options import MeterOptions
from salmark.api.public import public
from salmark.api.results import Results
from salmark.core.accumulator import Accumulator
from salmark.core.mistakes import PROBES, Probe, probe, suspicions
from salmark.core.options import Options, given, literals_of, options_in
from salmark.core.settings import Settings
from salmark.core.task import PixelTask
from salmark.errors import SalmarkError, counted, unknown_choice
from salmark.io.memory import MemorySource, unbatched
from salmark.io.patterns import natural_order
from salmark.io.photos import photo_from
from salmark.report.scores.document import RunDocument
from salmark.runs.run import Run
from salmark.statistics.paired import Testing
from salmark.tasks import Guides, task_named
from salmark.tasks.choosing import choose_measures, choose_protocol, map_reader, refuse_other_options

_TRUTHS = literals_of(options_in(MeterOptions)["truth"][0])


class Meter:
    """Collects scores against masks or mattes, batch by batch. It keeps about 3 KB an image, and no pixels.

    Examples
    --------
    >>> meter = salmark.Meter()
    >>> meter.update(logits.sigmoid(), masks)
    >>> meter.compute().value("max_f")
    """

    @public
    def __init__(self, *, model: str = "model", dataset: str = "data", **options: Unpack[MeterOptions]) -> None:
        """The results appear under the names `model` and `dataset`."""
        self.model, self.dataset = model, dataset
        if options["truth"] not in _TRUTHS:
            raise unknown_choice("truth for a meter", options["truth"], _TRUTHS)
        task = self._task = cast(PixelTask, task_named(options["truth"]))
        names = options["measures"]
        with _naming_the_truth():
            refuse_other_options(task.name, options)
            measures = choose_measures(task, names)
        protocol = self._protocol = choose_protocol(task, options)
        if names is not None and (name := next((item.name for item in measures if "video" in item.requires), None)):
            raise SalmarkError(f"The measure {name} needs clips, which a meter does not have. Use salmark.evaluate.")
        settings = Settings(task, protocol, measures, names is None, Testing(seed=options["seed"]))
        self._settings = settings.without(["video"])
        self._readers = map_reader(task, options), task.truth_reader(protocol, options)
        self.reset()

    def __len__(self) -> int:
        return len(self._names)

    def __bool__(self) -> bool:
        return True

    def reset(self) -> None:
        """Forget all images, and keep the settings."""
        self._maps = MemorySource("What was passed as maps", self._readers[0])
        self._truths = MemorySource(f"What was passed as {self._task.name}", self._readers[1])
        self._names: list[str | None] = []
        self._batches: list[Accumulator] = []
        self._probes: list[Probe] = []

    @public
    def update(self, maps: Any, masks: Any, *, names: Any = None, images: Any = None, **guides: Unpack[Guides]) -> None:
        """Add one map or a batch. Nothing is added if any of it is refused.

        Parameters
        ----------
        maps, masks
            NumPy arrays or torch tensors shaped H×W, B×H×W or B×1×H×W, or lists of single images.
            A map of another size is resized to its mask. For a meter of mattes, `masks` are the true mattes.
        names
            One for each image. An image that comes twice under one name, as when a distributed sampler
            pads its shares, counts once.
        images
            The photos, for measures that need them.
        """
        if images is None:
            self._settings.without(["photo"])
        extras = given(guides, guides)
        with _naming_the_truth():
            refuse_other_options(self._task.name, extras)
        maps, masks, names, images, *guiding = _batch(maps, masks, names, images, extras)
        if not names:
            return
        settings = self._settings
        if (protocol := self._task.guided(self._protocol, extras)) != settings.protocol:
            if len(self):
                raise SalmarkError(f"Pass {' and '.join(guides)} with every batch or with none.")
            settings = replace(settings, protocol=protocol)
        labels = [name or len(self) + row for row, name in enumerate(names)]
        map_source, values = self._maps.extended(
            [(f"Map {label}", item) for label, item in zip(labels, maps, strict=True)]
        )
        truth_source, truths = self._truths.extended(
            [(f"Mask {label}", item) for label, item in zip(labels, masks, strict=True)]
        )
        batch, probes = Accumulator(settings, len(names)), []
        for row, label in enumerate(labels):
            photo = None if images[row] is None else photo_from(images[row], f"Photo {label}")
            own = {role: items[row] for role, items in zip(extras, guiding, strict=True)}
            truth = self._task.guided_truth(truths[row], photo, settings.protocol, own, str(label))
            batch.add_truth(row, truth)
            batch.add_map(row, "", values[row], truth, f"Map {label}")
            probes.append(probe(values[row], truth) if len(self) + row < PROBES // 4 else None)
        self._maps, self._truths, self._settings = map_source, truth_source, settings
        self._probes += filter(None, probes)
        self._names += names
        self._batches.append(batch)

    @public
    def merge(self, other: "Meter") -> Self:
        """Add another meter's images to this one, and return this one."""
        # An empty meter has not seen whether guides come with the truth.
        settings = [
            (
                (meter._settings.protocol if len(self) and len(other) else meter._protocol).signature(),
                [item.name for item in meter._settings.measures],
            )
            for meter in (self, other)
        ]
        if settings[0] != settings[1]:
            raise SalmarkError(f"These meters have different settings: {settings[0]} and {settings[1]}.")
        names = [(meter.model, meter.dataset) for meter in (self, other)]
        if names[0] != names[1] and (len(self) or names[0] != ("model", "data")):
            raise SalmarkError(
                f"These meters have different names: {names[0]} and {names[1]}. Use salmark.merge on their results."
            )
        self.model, self.dataset = names[1]
        self._settings = self._settings if len(self) else replace(self._settings, protocol=other._settings.protocol)
        self._probes = self._probes + other._probes
        self._maps, self._truths = self._maps.joined(other._maps), self._truths.joined(other._truths)
        self._names, self._batches = self._names + other._names, self._batches + other._batches
        return self

    @public
    def compute(self) -> Results:
        """The results so far. The meter can go on afterwards."""
        if not self._names:
            raise SalmarkError("The meter is empty. Call update before compute.")
        readings, notes = (self._truths.reading(), self._maps.reading()), []
        images, accumulator = self._distinct()
        if repeats := len(self) - len(images):
            notes.append(f"Left out {counted(repeats, 'repeat')} of an image that was already counted.")
        dataset = accumulator.dataset(self.dataset, images)
        dataset.reading, dataset.models[self.model].reading = readings
        notes += accumulator.notes(dataset, images)
        # An untrained network may well be worse than chance, and that must not end its training.
        if any(suspicions({self.model: self._probes}, {})):
            notes.append("The maps would score far better inverted, flipped or transposed. Check them and the masks.")
        return Results(RunDocument(Run.of(self._settings, accumulator.measures(), [self.model], [dataset], notes)))

    def _distinct(self) -> tuple[list[str], Accumulator]:
        """In an order that does not depend on how named images were shared among meters."""
        everything, start = Accumulator(self._settings, len(self)), 0
        for batch in self._batches:
            everything.insert(slice(start, start := start + len(batch)), batch)
        rows: dict[str, int] = {}
        digests = everything.truths["digest"].tolist()
        for row, name in enumerate(self._names):
            if digests[rows.setdefault(str(row) if name is None else name, row)] != digests[row]:
                raise SalmarkError(f"Two different masks are named {name!r}. Give each image its own name.")
        images, distinct = sorted(rows, key=natural_order), Accumulator(self._settings, len(rows))
        everything.stacks = {self.model: everything.stacks[""]}
        distinct.insert(slice(None), everything, [rows[image] for image in images])
        return images, distinct


@contextmanager
def _naming_the_truth() -> Iterator[None]:
    """Elsewhere an option gives the truth and so chooses the task, and messages name that option."""
    try:
        yield
    except SalmarkError as error:
        raise SalmarkError(re.sub(rf"--({'|'.join(_TRUTHS)})\b", r'Meter(truth="\1")', str(error))) from None


def _batch(maps: Any, masks: Any, names: Any, images: Any, guides: Options) -> list[Sequence[Any]]:
    """Each of these as a list with an item for each image."""
    batch = {"maps": unbatched(maps), "masks": unbatched(masks)}
    count = len(batch["maps"])
    if isinstance(names, str) or names is None:
        batch["names"] = [None] * count if names is None else [names]
    else:
        batch["names"] = [str(name) for name in (names.tolist() if hasattr(names, "tolist") else names)]
    is_one_photo = images is not None and len(getattr(images, "shape", ())) == 3 and count == 1
    batch["images"] = [None] * count if images is None else [images] if is_one_photo else unbatched(images)
    batch |= {role: unbatched(values) for role, values in guides.items()}
    for role, items in batch.items():
        if len(items) != count:
            raise SalmarkError(
                f"There are {counted(count, 'map')} but {len(items)} {role}. Shape each batch B×H×W or B×1×H×W."
            )
    return list(batch.values())
