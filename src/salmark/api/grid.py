"""A paper's figure of example images."""

from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from salmark.api.layouts import chosen_names
from salmark.api.options import EvaluateOptions, GridOptions
from salmark.api.public import defaults_of, public
from salmark.api.results import Results
from salmark.api.saved_runs import load
from salmark.atomic import replace_file
from salmark.core.options import Location, comma_parts, literals_of, options_in
from salmark.errors import SalmarkError, some, unknown_choice
from salmark.report import picking
from salmark.report.blocks import number
from salmark.report.destination import FIGURE_FORMATS, refuse_inside
from salmark.report.figures.canvas import Canvas, saved
from salmark.report.figures.grid import grid_figure
from salmark.report.scenes import Scene
from salmark.report.scores.tables import shown_lead
from salmark.runs.reopening import changes, reopen
from salmark.tasks.choosing import typed_names

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_ROWS = 40


@public
def grid(run: Results | Location, *, out: Location | None = None, **options: Unpack[GridOptions]) -> "Figure":
    """Draw rows of images under columns of photo, truth and each model. The figure's label says how they were chosen.

    Parameters
    ----------
    run
        Results, or the folder of a saved run whose inputs are still in place.
    out
        A PDF, SVG or PNG file to write.
    """
    document, path = (run if isinstance(run, Results) else load(run))._document, Path(out).expanduser() if out else None
    whole, shown = document.whole, document.run
    if path and path.suffix.lower()[1:] not in FIGURE_FORMATS:
        raise SalmarkError(f"--out is {out}, but must end in .pdf, .svg or .png.")
    if not whole.datasets:
        raise SalmarkError("Published numbers have no images. Give a run of evaluate.")
    if options["rule"] not in (rules := literals_of(options_in(GridOptions)["rule"][0])):
        raise unknown_choice("rule", options["rule"], rules)
    models = chosen_names(options["models"] or shown.rivals, "model", whole.rivals)
    names = chosen_names(
        options["datasets"] or [item.name for item in shown.wholes], "data set", [item.name for item in whole.wholes]
    )
    datasets = [dataset for name in names for dataset in whole.wholes if dataset.name == name]
    stored = [measure.name for measure in whole.measures]
    measure = whole.measure(
        chosen_names(typed_names(options["measure"] or shown_lead(shown).name), "stored measure", stored)[0]
    )
    if isinstance(pick := options["pick"], str):
        pick = comma_parts(pick)
    if not 1 <= (len(pick) if pick else options["rows"]) <= _MOST_ROWS:
        raise SalmarkError(f"A figure has from 1 to {_MOST_ROWS} rows. Mend --rows or --pick.")
    picks, caption = (
        (picking.by_name(datasets, pick), "")
        if pick
        else picking.by_rule(datasets, models, measure, options["rule"], options["rows"])
    )

    plans, labels = {}, {}
    for dataset, row in picks:
        present, image = [model for model in models if model in dataset.models], dataset.images[row]
        if dataset.name not in plans:
            plans[dataset.name] = reopen(whole, dataset, defaults_of(EvaluateOptions))
        plan, problems = plans[dataset.name]
        if (
            plan is None
            or not all(model in plan.maps for model in present)
            or (problems and not plan.photos and any("images" in item.truth for item in dataset.origins))
        ):
            raise SalmarkError(
                "\n".join(problems)
                or f"The run does not say where the maps of {some(present)} are. Evaluate their folders."
            )
        if image not in plan.images or any(image not in plan.maps[model].files for model in present):
            raise SalmarkError(f"A file of the image {image} has gone since the run. Put it back, or evaluate again.")
        if path:
            refuse_inside(path, plan.locations)
        scene = Scene(plan, whole.protocol, image)
        predictions = {model: scene.prediction(model) for model in present}
        if changed := changes(whole, dataset, plan, row, scene.truth, predictions):
            raise SalmarkError(f"The file of {some(changed)} for {image} has changed since the run. Evaluate again.")
        labels[scene] = {
            model: number(dataset.models[model].scores[measure.name].per_image[row], whole.layout.decimals)
            for model in present
            if model in dataset.having(measure.name)
        }
    caption += (
        f" Numbers are {measure.label}." * options["scores"]
        + " Maps are those of each model's first seed." * shown.has_seeds
    )
    canvas = Canvas(models, [caption, *(scene.image for scene in labels)], options["highlight"])
    with canvas.styled():
        label_of = (lambda scene, model: labels[scene].get(model, "–")) if options["scores"] else None
        figure = grid_figure(canvas, list(labels), models, label_of, caption.strip())
        figure.set_label(f"{caption} Rows: {', '.join(scene.image for scene in labels)}.".strip())
        if path:
            replace_file(path, saved(figure, path.suffix.lower()[1:]))
    return figure
