"""The measurements behind the table, in order: check, time, predict, score, attack."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from salmark.core.dataset import Dataset
from salmark.core.plan import Plan
from salmark.core.settings import Settings
from salmark.errors import FileError, SalmarkError, counted, some, unknown_choice
from salmark.io.files import collecting, raise_for
from salmark.io.images import image_shape
from salmark.io.maps import AS_WRITTEN, MapReader
from salmark.io.marked_images import earlier_recipes, refuse_stray_names
from salmark.io.pairing import pair
from salmark.io.sources import Source, list_images
from salmark.parallel.workers import Compute
from salmark.prediction.folders import Target, predict_photos, prepared
from salmark.prediction.models import safe_compute
from salmark.prediction.resuming import Photo
from salmark.ranking.attacking import Ordeal, exported_path, run_attacks
from salmark.ranking.attacks import ATTACKS, attacked_name, draw_sample
from salmark.ranking.entries import Candidate
from salmark.ranking.evidence import FIGURES, Entrant, Evidence
from salmark.ranking.first_hit import FIRST_HIT
from salmark.ranking.rules import Rules
from salmark.ranking.timing import MOST_PHOTOS, time_models
from salmark.regions.extras.catalogue import boundary_f
from salmark.regions.registry import MEASURES
from salmark.runs.engine import evaluate_plans
from salmark.runs.run import Run
from salmark.runs.tallying import tally_plans
from salmark.tasks.choosing import choose_measures

RANKED = [FIGURES[name] for name in ("f", "recall", "precision", "auc", "rmse")]


def widened(settings: Settings, rules: Rules, notes: list[str]) -> Settings:
    """With the measures that the table needs."""
    task = settings.task
    if "area_bias" not in task.measures and task.on_region(MEASURES["area_bias"]) is None:
        raise SalmarkError(f"A scorecard judges the region that a map selects, so {task.truth} cannot be its truth.")
    needed = choose_measures(task, [*RANKED, "area_bias"])
    of_region = [boundary_f(rules.boundary_tolerance), FIRST_HIT]
    if "points" in settings.lacking:
        of_region.append(MEASURES["auc"])
        notes.append("Densities hold no fixation points, so AUC is taken against the region that draws the gaze.")
    by_name = {item.name: item for item in (*settings.measures, *needed, *filter(None, map(task.on_region, of_region)))}
    return replace(settings, measures=list(by_name.values()), is_default_set=False).without(settings.lacking)


@dataclass
class Trial:
    candidates: Sequence[Candidate]
    plan: Plan
    """With the folders of finished maps."""
    settings: Settings
    rules: Rules
    returned: Mapping[str, str]
    """By model, the folder with its maps of the attacked images."""
    export: Path | None
    notes: list[str]

    def __post_init__(self) -> None:
        self.models = [candidate.model for candidate in self.candidates if candidate.model]
        for name in self.returned:
            if name not in self.plan.maps:
                raise unknown_choice("folder of finished maps in --attacked", name, self.plan.maps or ["none"])
        if (self.models or self.returned or self.export) and not self.plan.photos:
            raise SalmarkError("Running or attacking a model needs the photos. Pass --images DIR.")
        if (self.returned or self.export) and not self.rules.sample:
            raise SalmarkError("--sample 0 attacks no image. Leave it out to export or score attacked images.")

    def run(self, workshop: Path, compute: Compute) -> tuple[Run, Evidence]:
        """The models' maps go to `workshop`."""
        plan, seed = self.plan, self.settings.testing.seed
        model_compute = safe_compute(compute, self.models, self.notes)
        photos, with_object = self._check(compute)
        sample = draw_sample(with_object, self.rules.sample if self.models or self.returned or self.export else 0, seed)
        returned = {model: self._returned_maps(model, sample) for model in self.returned}
        if self.export:
            refuse_stray_names(sample, self.export)
            earlier_recipes((exported_path(self.export, image, key) for image in sample for key in ATTACKS), "attack")
        models = prepared(self.models, list(photos.values()), model_compute)
        # Timing comes first: no worker exists yet, and the kernels that it compiles are cached for the workers.
        timings = time_models(
            models, [photos[name] for name in draw_sample(photos, MOST_PHOTOS, seed)], compute.progress
        )
        if targets := [Target(model, workshop / _folder_name(model.name)) for model in models]:
            predict_photos(targets, list(photos.values()), model_compute, self.notes)
        plan.maps = {target.model.name: _maps_of(target, photos, self.settings) for target in targets} | plan.maps
        run = evaluate_plans([plan], self.settings, compute, list(plan.maps), self.notes)
        entrants = [
            Entrant(name, card, _figures(run.datasets[0], name), timings.get(name))
            for name, card, *_ in self.candidates
        ]
        ordeals = []
        for image in sample:
            back = {
                model: source.part(attacked_name(image, key) for key in ATTACKS) for model, source in returned.items()
            }
            export = self.export and self.export.absolute()
            ordeals.append(Ordeal(photos[image], plan.part([image]), self.settings, models, back, export))
        outcomes = run_attacks(ordeals, model_compute) if sample else [{}]
        for entrant in entrants:
            if entrant.name in outcomes[0]:
                entrant.attacked = {key: [found[entrant.name][key][0] for found in outcomes] for key in ATTACKS}
                entrant.consistencies = {key: [found[entrant.name][key][1] for found in outcomes] for key in ATTACKS}
        if self.export:
            run.notes.append(
                f"Wrote {counted(len(sample) * len(ATTACKS), 'attacked image')} in {self.export}. Run your model on "
                "them, keep their names, and repeat this command with --attacked NAME=folder."
            )
        return run, Evidence(self.rules, entrants, sample)

    def _check(self, compute: Compute) -> tuple[dict[str, Photo], list[str]]:
        """Read every file and settle the readings before any model runs. Returns the photos, and those with objects."""
        plan = self.plan
        (seen,) = tally_plans([plan], replace(self.settings, measures=[]), compute, "Checking")
        with_object = [image for image, share in zip(plan.images, seen.shares, strict=True) if share > 0]
        if not with_object:
            raise SalmarkError(f"No image of {plan.name} has an object, so nothing can be ranked. Check the truth.")
        shapes = dict(zip(plan.images, seen.truths["shape"].tolist(), strict=True))
        photos = {name: Photo(name, plan.photos.files[name], (h, w)) for name, (h, w) in shapes.items() if plan.photos}
        errors: list[FileError] = []
        for photo in photos.values():
            with collecting(errors):
                image_shape(photo.path)
        raise_for(errors)
        return photos, with_object

    def _returned_maps(self, model: str, sample: Sequence[str]) -> Source:
        """They are read as the model's clean maps are."""
        names, clean = [attacked_name(image, attack) for image in sample for attack in ATTACKS], self.plan.maps[model]
        source = pair(names, list_images(self.returned[model], "map", clean.reader))
        if lacking := [name for name in names if name not in source.files]:
            raise SalmarkError(
                f"{model} lacks {len(lacking):,} of {counted(len(names), 'map')} of attacked images in "
                f"{source.location}: {some(lacking)}. "
                "Add them, or pass the --sample and --seed of the run that exported the images."
            )
        self.notes += source.notes
        return replace(source, reading=clean.reading, corrections=clean.corrections)


def _maps_of(target: Target, photos: Mapping[str, Photo], settings: Settings) -> Source:
    files = {name: str(next(filter(Path.exists, target.places(photo)))) for name, photo in photos.items()}
    if any(path.endswith(".npy") for path in files.values()):
        return Source(
            str(target.folder), files, reader=settings.task.map_reader(None, target.model.name), is_computed=True
        )
    return Source(str(target.folder), files, reader=MapReader(), reading=AS_WRITTEN, is_computed=True)


def _folder_name(model: str) -> str:
    return re.sub(r'[<>:"/\\|?*{}%\x00-\x1f]|^[. ]|[. ]$', lambda sign: f"%{ord(sign[0]):02X}", model)


def _figures(dataset: Dataset, model: str) -> dict[str, float]:
    figures = {name: dataset.estimate(model, measure).value for name, measure in FIGURES.items()}
    figures["spread"] = dataset.estimate(model, FIGURES["f"]).std
    return {name: value for name, value in figures.items() if value is not None}
