"""The measurements behind the table, in order: check, time, predict, score, attack."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from salmark.core.task import TruthSet
from salmark.errors import SalmarkError, counted, unknown_choice
from salmark.io.layout import DatasetFiles, Layout
from salmark.io.marked_images import earlier_recipes, refuse_stray_names
from salmark.models import Model
from salmark.parallel.workers import Compute
from salmark.prediction.folders import Target, predict_photos, prepared
from salmark.prediction.models import safe_compute
from salmark.ranking.attacking import Ordeal, exported_path, run_attacks
from salmark.ranking.attacks import ATTACKS, attacked_name, draw_sample
from salmark.ranking.entries import Candidate
from salmark.ranking.evidence import FIGURES, Entrant, Evidence
from salmark.ranking.first_hit import FIRST_HIT
from salmark.ranking.lineup import Lineup, line_up, returned_maps
from salmark.ranking.rules import Rules
from salmark.ranking.timing import MOST_PHOTOS, time_models
from salmark.regions.extras.catalogue import boundary_f
from salmark.runs.engine import evaluate_layout
from salmark.runs.run import Dataset, Run
from salmark.runs.settings import Study
from salmark.tasks.measures import MEASURES

_RANKED = [FIGURES[name] for name in ("f", "recall", "precision", "auc", "rmse")]


def widened(study: Study, rules: Rules, lacking: Collection[str], notes: list[str]) -> Study:
    """The study, with the measures that the table needs added."""
    needed = [name for name in (*_RANKED, "area_bias") if name != "auc" or "points" not in lacking]
    measures = [*study.measures, *Study.of(study.protocol, needed, study.testing, lacking=lacking).measures]
    if "points" in lacking:
        measures.append(MEASURES["masks"]["auc"])
        notes.append("Densities hold no fixation points, so AUC is taken against the region that draws the gaze.")
    by_name = {measure.name: measure for measure in (*measures, boundary_f(rules.boundary_tolerance), FIRST_HIT)}
    return replace(study, measures=list(by_name.values()))


@dataclass
class Trial:
    entries: Sequence[Candidate]
    files: DatasetFiles
    truth: TruthSet
    study: Study
    rules: Rules
    shown: Sequence[str]
    """Measures for the tables, beyond the ranked ones."""
    missing: str
    returned: dict[str, str]
    """By model, the folder with its maps of the attacked images."""
    export: Path | None
    notes: list[str]

    def __post_init__(self) -> None:
        self.models: list[Model] = [entry.model for entry in self.entries if entry.model]
        self.files.maps = {entry.name: entry.folder for entry in self.entries if entry.folder}
        for name in self.returned:
            if name not in self.files.maps:
                raise unknown_choice("folder of finished maps in --attacked", name, self.files.maps or ["none"])
        if (self.models or self.returned or self.export) and "images" not in self.files.truth:
            raise SalmarkError("Running or attacking a model needs the photos. Pass --images DIR.")
        if (self.returned or self.export) and not self.rules.sample:
            raise SalmarkError("--sample 0 attacks no image. Leave it out to export or score attacked images.")

    def run(self, workshop: Path, compute: Compute) -> tuple[Run, Evidence]:
        """The models' maps go to `workshop`."""
        seed = self.study.testing.seed
        model_compute = safe_compute(compute, self.models, self.notes)
        lineup = line_up(self.files, self.truth, self.study, self.missing, compute, self.notes)
        is_attacked = self.models or self.returned or self.export
        sample = draw_sample(lineup.with_object, self.rules.sample if is_attacked else 0, seed)
        returned = returned_maps(self.returned, sample, self.notes)
        if self.export:
            refuse_stray_names(sample, self.export)
            earlier_recipes((exported_path(self.export, image, key) for image in sample for key in ATTACKS), "attack")
        self.models = prepared(self.models, list(lineup.photos.values()), model_compute)
        timed = [lineup.photos[image] for image in draw_sample(lineup.photos, MOST_PHOTOS, seed)]
        # Timing comes first: no worker exists yet, and the kernels that it compiles are cached for the workers.
        timings = time_models(self.models, timed, compute.progress)
        targets = [Target(model, workshop / _folder_name(model.name)) for model in self.models]
        if targets:
            predict_photos(targets, list(lineup.photos.values()), model_compute, self.notes)
        run = self._score(targets, lineup, compute)
        (dataset,) = run.datasets
        entrants = [
            Entrant(entry.name, entry.card, _figures(dataset, entry.name), timings.get(entry.name))
            for entry in self.entries
        ]
        if sample:
            scores = run_attacks([self._ordeal(image, lineup, dataset, returned) for image in sample], model_compute)
            for entrant in entrants:
                if entrant.name in scores[0]:
                    entrant.attacked = {key: [found[entrant.name][key][0] for found in scores] for key in ATTACKS}
                    entrant.consistencies = {key: [found[entrant.name][key][1] for found in scores] for key in ATTACKS}
        if self.export:
            run.notes.append(
                f"Wrote {counted(len(sample) * len(ATTACKS), 'attacked image')} in {self.export}. Run your model on "
                "them, keep their names, and repeat this command with --attacked NAME=folder."
            )
        return run, Evidence(self.rules, entrants, sample)

    def _score(self, targets: Sequence[Target], lineup: Lineup, compute: Compute) -> Run:
        maps = {target.model.name: target.folder.as_posix() for target in targets} | self.files.maps
        files = replace(self.files, maps=maps, only=lineup.images)
        run = evaluate_layout(Layout(list(maps), [files], self.notes), [self.truth], self.study, compute)
        run.shown = list(dict.fromkeys([*_RANKED, *self.shown]))
        return run

    def _ordeal(self, image: str, lineup: Lineup, dataset: Dataset, returned: dict[str, dict[str, str]]) -> Ordeal:
        assert dataset.files is not None
        names = [*(model.name for model in self.models), *returned]
        return Ordeal(
            lineup.photos[image],
            dataset.files.truths[image],
            self.study.protocol,
            self.study.testing.seed,
            {name: dataset.files.maps[name][image] for name in names},
            self.models,
            {name: {key: paths[attacked_name(image, key)] for key in ATTACKS} for name, paths in returned.items()},
            self.export and self.export.absolute(),
        )


def _folder_name(model: str) -> str:
    return re.sub(r'[<>:"/\\|?*{}%\x00-\x1f]|^[. ]|[. ]$', lambda sign: f"%{ord(sign[0]):02X}", model)


def _figures(dataset: Dataset, model: str) -> dict[str, float]:
    figures = {name: dataset.estimate(model, measure).value for name, measure in FIGURES.items()}
    figures["spread"] = dataset.estimate(model, FIGURES["f"]).std
    return {name: value for name, value in figures.items() if value is not None}
