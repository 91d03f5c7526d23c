"""A run as files: its description in JSON and its arrays in Parquet. docs/outputs.md describes the format."""

import dataclasses
import hashlib
import io
import json
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import polars as pl

from salmark.atomic import read_file, read_whole
from salmark.core.dataset import Dataset, ModelScores, Scores
from salmark.core.measure import Measure
from salmark.core.protocol import Protocol
from salmark.errors import SalmarkError
from salmark.io.readings import Reading
from salmark.runs.run import Run
from salmark.runs.run_file import RunFile, SavedMeasure, SavedModel, SavedReading, Word
from salmark.statistics.resampling import RESAMPLES
from salmark.tasks import task_named

FORMAT = 2
DESCRIPTION, ARRAYS = "run.json", "scores.parquet"

Attachments = Mapping[str, bytes]
"""Further files that are stored and checked with a run, by name."""

_Arrays = dict[tuple[int, int, str, str], np.ndarray]
_KEY = {"dataset": pl.Int32, "model": pl.Int32, "kind": pl.String, "name": pl.String}
_REMEDY = "Copy the whole folder again, or evaluate again."


def run_files(run: Run, folder: Path, signature: str, attachments: Attachments) -> dict[str, bytes]:
    files = {ARRAYS: _as_parquet(dict(_arrays(run))), **attachments}
    description = {
        "format": FORMAT,
        "salmark": run.version,
        "signature": signature,
        "truth": run.task.name,
        "protocol": dataclasses.asdict(run.protocol),
        "choices": run.choices,
        "testing": dataclasses.asdict(run.testing),
        "video": run.video and dataclasses.asdict(run.video),
        "models": run.models,
        "shown": run.shown,
        "notes": run.notes,
        "measures": [_describe_measure(measure) for measure in run.measures],
        "datasets": [_describe_dataset(dataset, folder) for dataset in run.datasets],
        "layout": dataclasses.asdict(run.layout),
        "quotes": [dataclasses.asdict(quote) for quote in run.quotes],
        "files": {name: hashlib.sha256(content).hexdigest() for name, content in files.items()},
    }
    return {**files, DESCRIPTION: _as_json({**description, "checksum": _checksum(description)})}


def read_run(location: Path) -> tuple[Run, Attachments]:
    """Read a run's folder, which its run.json may stand for."""
    folder = location.parent if location.name == DESCRIPTION else location
    saved, files = read_whole(folder, lambda: _read_files(folder))
    with checking(folder):
        run = _run(saved, _from_parquet(files.pop(ARRAYS)))
        _check_consistent(run)
    for dataset in run.datasets:
        dataset.origins = [origin.seen_from(folder) for origin in dataset.origins]
    return _with_first_meanings(run) if saved.format == 1 else run, files


@contextmanager
def checking(folder: Path) -> Iterator[None]:
    """A checksum shows only that files belong together. Another program may have written them."""
    try:
        yield
    except (
        LookupError,
        TypeError,
        ValueError,
        msgspec.MsgspecError,
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
    ) as error:
        raise SalmarkError(
            f"The run in {folder} is damaged, or holds what this salmark does not know ({error}). "
            "Upgrade salmark, or evaluate again."
        ) from error


def _read_files(folder: Path) -> tuple[RunFile, dict[str, bytes]]:
    description = _read_description(folder)
    with checking(folder):
        saved = msgspec.convert(description, RunFile)
    return saved, {name: _read_checked(folder, name, checksum) for name, checksum in saved.files.items()}


def _read_description(folder: Path) -> dict[str, Any]:
    path, content = folder / DESCRIPTION, _read(folder, DESCRIPTION)
    if content is None:
        if (folder / ARRAYS).exists():
            raise SalmarkError(f"The run in {folder} is incomplete: {DESCRIPTION} is missing. {_REMEDY}")
        raise SalmarkError(f"There is no saved run at {folder}. Give a folder that salmark evaluate --out wrote.")
    try:
        description = json.loads(content)
        is_newer = description["format"] > FORMAT
        is_whole = description.pop("checksum", None) == _checksum(description)
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise SalmarkError(f"{path} is damaged, or is not salmark's. {_REMEDY}") from error
    if is_newer:
        raise SalmarkError(
            f"{folder} is in format version {description['format']}, from a newer salmark; this one reads "
            f"up to version {FORMAT}. Upgrade salmark."
        )
    if not is_whole:
        raise SalmarkError(f"{path} is damaged or was edited: it does not match its checksum. {_REMEDY}")
    return description


def _read_checked(folder: Path, name: str, checksum: str) -> bytes:
    content = _read(folder, name)
    if content is None:
        raise SalmarkError(f"The run in {folder} is incomplete: {name} is missing. {_REMEDY}")
    if hashlib.sha256(content).hexdigest() != checksum:
        raise SalmarkError(f"{folder / name} is damaged, or belongs to another run. {_REMEDY}")
    return content


def _read(folder: Path, name: str) -> bytes | None:
    try:
        return read_file(folder, name)
    except OSError as error:
        raise SalmarkError(f"{folder / name} cannot be read ({error.strerror}). Check its rights.") from error


def _as_json(description: dict[str, Any]) -> bytes:
    text = json.dumps(description, indent=1, ensure_ascii=False, allow_nan=False, default=lambda number: number.item())
    # A file name that is not valid text becomes \udcXX, which is also JSON's escape for it.
    return text.encode("utf-8", "backslashreplace")


def _checksum(description: dict[str, Any]) -> str:
    """Of the content, not of the file, whose line ends Git may change."""
    return hashlib.sha256(_as_json(description)).hexdigest()


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _describe_measure(measure: Measure) -> dict[str, Any]:
    fields = {name: value for name, value in vars(measure).items() if name in SavedMeasure.__struct_fields__}
    return {**fields, "range": [_finite(end) for end in measure.range]}


def _describe_dataset(dataset: Dataset, folder: Path) -> dict[str, Any]:
    fields = {name: value for name, value in vars(dataset).items() if name != "plan"}
    fields["origins"] = [dataclasses.asdict(origin.relative_to(folder)) for origin in dataset.origins]
    fields["reading"] = _describe_reading(dataset.reading)
    fields["models"] = {
        model: {
            "scores": {
                name: {"value": _finite(scores.value), "threshold": scores.threshold, "truth_area": scores.truth_area}
                for name, scores in found.scores.items()
            },
            "curves": list(found.curves),
            "reading": _describe_reading(found.reading),
        }
        for model, found in dataset.models.items()
    }
    return fields


def _describe_reading(reading: Reading | None) -> dict[str, Any] | None:
    return reading and reading._asdict()


def _reading(saved: SavedReading | None) -> Reading | None:
    return None if saved is None else Reading(saved.kind, saved.text, saved.rule)


def _arrays(run: Run) -> Iterator[tuple[tuple[int, int, str, str], np.ndarray]]:
    for place, dataset in enumerate(run.datasets):
        for model, found in dataset.models.items():
            owner = (place, run.models.index(model))
            for name, scores in found.scores.items():
                yield (*owner, "per_image", name), scores.per_image
                if scores.replicates is not None:
                    yield (*owner, "replicates", name), scores.replicates
                if scores.seeds is not None:
                    yield (*owner, "seeds", name), scores.seeds
            for name, curve in found.curves.items():
                yield (*owner, "curve", name), curve


def _as_parquet(arrays: _Arrays) -> bytes:
    values = pl.Series("values", [pl.Series(array, dtype=pl.Float64) for array in arrays.values()])
    output = io.BytesIO()
    pl.DataFrame(list(arrays), schema=_KEY, orient="row").with_columns(values).write_parquet(output, row_group_size=64)
    return output.getvalue()


def _from_parquet(content: bytes) -> _Arrays:
    frame = pl.read_parquet(io.BytesIO(content))
    values = (series.to_numpy(writable=True) for series in frame["values"].cast(pl.List(pl.Float64)).fill_null([]))
    return dict(zip(frame.select(list(_KEY)).rows(), values, strict=True))


def _run(saved: RunFile, arrays: _Arrays) -> Run:
    datasets = []
    for place, dataset in enumerate(saved.datasets):
        models = {
            model: _model_scores(listed, arrays, (place, saved.models.index(model)))
            for model, listed in dataset.models.items()
        }
        fields: dict[str, Any] = {
            **msgspec.structs.asdict(dataset),
            "models": models,
            "reading": _reading(dataset.reading),
        }
        datasets.append(Dataset(**fields))
    task = task_named(saved.truth)
    protocol: Protocol = msgspec.convert(saved.protocol, type(task.protocols["standard"]))
    msgspec.convert(protocol.name, Word)
    measures = [_measure(measure) for measure in saved.measures]
    tests = saved.shown, saved.testing, saved.video
    return Run(
        task,
        protocol,
        measures,
        saved.models,
        datasets,
        *tests,
        saved.notes,
        saved.salmark,
        saved.choices,
        saved.layout,
        saved.quotes,
    )


def _model_scores(listed: SavedModel, arrays: _Arrays, owner: tuple[int, int]) -> ModelScores:
    scores = {
        name: Scores(
            math.nan if saved.value is None else saved.value,
            arrays[*owner, "per_image", name],
            saved.threshold,
            arrays.get((*owner, "replicates", name)),
            saved.truth_area,
            arrays.get((*owner, "seeds", name)),
        )
        for name, saved in listed.scores.items()
    }
    return ModelScores(
        scores, {name: arrays[*owner, "curve", name] for name in listed.curves}, _reading(listed.reading)
    )


def _measure(saved: SavedMeasure) -> Measure:
    low, high = saved.range
    ends = (-math.inf if low is None else low, math.inf if high is None else high)
    fields: dict[str, Any] = {**msgspec.structs.asdict(saved), "range": ends}
    return Measure(**fields)


def _check_consistent(run: Run) -> None:
    measures, wholes = {measure.name for measure in run.measures}, set[str | None]([None])
    facts = [measures.issuperset(run.shown), bool(run.shown) or not run.datasets]
    facts += [
        measures.issuperset(quote.scores) and all(map(math.isfinite, quote.scores.values())) for quote in run.quotes
    ]
    facts.append(
        run.layout.models is None
        or (set(run.layout.models) <= set(run.rows) and bool(set(run.layout.models) & set(run.models)))
    )
    facts.append(set(run.layout.datasets or ()) <= {dataset.name for dataset in run.datasets})
    for dataset in run.datasets:
        count = len(dataset.images)
        facts += [
            dataset.parent in wholes,
            len(dataset.digests) == count,
            len(dataset.clips or dataset.images) == count,
        ]
        wholes.add(dataset.parent or dataset.name)
        for found in dataset.models.values():
            facts += [measures.issuperset(found.scores), *(len(curve) == 256 for curve in found.curves.values())]
            for scores in found.scores.values():
                facts += [len(scores.per_image) == count, not np.isinf(scores.per_image).any()]
                facts.append(scores.replicates is None or len(scores.replicates) == RESAMPLES)
                facts.append(scores.seeds is None or (len(scores.seeds) > 1 and not np.isinf(scores.seeds).any()))
    if not all(facts):
        raise ValueError("its parts do not fit together")


def _with_first_meanings(run: Run) -> Run:
    """Mark the measures that format 1 defined otherwise. Their scores cannot be converted without the maps."""
    meanings = {"area_bias": "the area was taken at the adaptive threshold"}
    if run.video:
        meanings |= dict.fromkeys(("shuffled_auc", "info_gain"), "the frame's own clip counted as other images")
    for place, measure in enumerate(run.measures):
        if meaning := meanings.get(measure.name):
            run.measures[place] = dataclasses.replace(measure, is_outdated=True)
            run.notes.append(f"In {measure.name} of salmark {run.version}, {meaning}. Evaluate again for today's.")
    return run
