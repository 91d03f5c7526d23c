"""What the page asks for when it is served: a run's images by number, as panes and as facts."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from salmark.core.options import Options
from salmark.core.plan import Plan
from salmark.errors import SalmarkError, some
from salmark.regions.mask import Mask
from salmark.report.scenes import Scene, Window, encoded
from salmark.report.scores.tables import lead_measure
from salmark.runs.reopening import changes, reopen
from salmark.runs.run import Run

_SCENES_KEPT = 3
_CANDIDATES, _SMALL_SIDE = 200, 96
_LEAST_AGREEMENT, _LEAST_GAP = 0.7, 0.25


class Viewing:
    """Data sets, images and models are known by their place in the run. Any other number raises LookupError."""

    def __init__(self, run: Run, defaults: Options) -> None:
        self.run = run
        self.plans: list[tuple[Plan | None, list[str]]] = [reopen(run, dataset, defaults) for dataset in run.wholes]
        self._loading = threading.Lock()
        self._loaded = lru_cache(_SCENES_KEPT)(self._load_with_locks)
        self.doubts = lru_cache(None)(self._doubts)

    @property
    def problems(self) -> list[str]:
        return [problem for _, problems in self.plans for problem in problems]

    def image(self, place: int, row: int) -> dict[str, Any]:
        scene = self._scene(place, row)[0]
        models = [index for index, model in enumerate(self.run.models) if model in self._models(place, scene)]
        height, width = map(int, scene.truth.shape)
        has_photo = bool(scene.plan.photos and scene.image in scene.plan.photos.files)
        return {
            "width": width,
            "height": height,
            "photo": has_photo,
            "models": models,
            "cuts": _is_cut(scene),
            "problems": self.plans[place][1],
        }

    def pane(self, place: int, row: int, kind: str, model: int, side: int, window: Window, threshold: float) -> bytes:
        scene, locks = self._scene(place, row)
        size, name = scene.size(side), self.run.models[model]
        # Two panes of one file must not read it twice.
        with locks[name if kind in ("map", "errors") else kind]:
            picture = {
                "photo": lambda: scene.photo(size, window),
                "truth": lambda: scene.truth_picture(size, window),
                "map": lambda: scene.map_picture(name, size, window),
                "errors": lambda: scene.errors(name, size, window, threshold if _is_cut(scene) else None),
            }[kind]()
        if picture is None:
            raise SalmarkError("The photo cannot be read.")
        return encoded(picture, quality=90) if kind == "photo" else encoded(picture, ".png")

    def check(self, place: int, row: int) -> dict[str, Any]:
        scene = self._scene(place, row)[0]
        predictions = {model: scene.prediction(model) for model in self._models(place, scene)}
        changed = changes(self.run, self.run.wholes[place], scene.plan, row, scene.truth, predictions)
        warning = (
            f"The file of {some(changed)} has changed since the run, so the scores are not those of these pictures."
        )
        return {"problems": [warning] * bool(changed)}

    def _doubts(self, place: int) -> dict[str, Any]:
        """The images on which all models agree with each other, and not with the truth."""
        dataset, measure = self.run.wholes[place], lead_measure(self.run)
        models = [model for model in dataset.having(measure.name) if model in self.run.rivals]
        best = np.fmax.reduce(
            [measure.merit(dataset.models[model].scores[measure.name].per_image) for model in models], initial=-np.inf
        )
        rows = []
        for row in np.argsort(best, kind="stable")[:_CANDIDATES].tolist():
            scene = self._load(place, row)
            present, size = self._models(place, scene), scene.size(_SMALL_SIDE)
            if (
                len(present) > 1
                and not scene.truth.paths()
                and is_doubtful(scene.truth_levels(size), [scene.levels(model, size) for model in present])
            ):
                rows.append(row)
        among = f" Only the {_CANDIDATES} images with the worst {measure.label} were compared." * (
            len(best) > _CANDIDATES
        )
        rule = (
            f"On these, every two maps correlate by {_LEAST_AGREEMENT} or more, "
            f"and each by {_LEAST_GAP} less with the truth."
        )
        return {"rows": rows, "rule": rule + among, "problems": []}

    def _scene(self, place: int, row: int) -> tuple[Scene, dict[str, threading.Lock]]:
        with self._loading:
            return self._loaded(place, row)

    def _load_with_locks(self, place: int, row: int) -> tuple[Scene, dict[str, threading.Lock]]:
        return self._load(place, row), defaultdict(threading.Lock)

    def _load(self, place: int, row: int) -> Scene:
        (plan, problems), image = self.plans[place], self.run.wholes[place].images[row]
        if plan is None or image not in plan.images:
            raise SalmarkError(" ".join(problems) or f"A file of {image} has gone since the run.")
        return Scene(plan, self.run.protocol, image)

    def _models(self, place: int, scene: Scene) -> list[str]:
        return [model for model in self.run.wholes[place].models if model in scene.plan.maps]


def is_doubtful(truth: np.ndarray, maps: Sequence[np.ndarray]) -> bool:
    """A blank picture agrees with another blank one, and with nothing else."""
    planes = np.array([truth, *maps], float).reshape(1 + len(maps), -1)
    is_blank = planes.max(axis=1) < 64
    planes -= planes.mean(axis=1, keepdims=True)
    planes /= np.where(is_blank, np.inf, np.linalg.norm(planes, axis=1) + 1e-9)[:, None]
    agreement = np.where(is_blank[:, None] & is_blank, 1, planes @ planes.T)
    least = agreement[1:, 1:].min()
    return bool(least >= _LEAST_AGREEMENT and agreement[0, 1:].max() <= least - _LEAST_GAP)


def _is_cut(scene: Scene) -> bool:
    return isinstance(scene.truth, Mask) or scene.truth.dots() is not None
