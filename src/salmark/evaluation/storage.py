"""A run as files: its description in JSON and its arrays in Parquet. docs/outputs.md describes the format."""

import dataclasses
import hashlib
import io
import json
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from salmark.atomic import reading_from
from salmark.errors import SalmarkError
from salmark.evaluation.run import Dataset, ModelScores, Run, Scores, Video
from salmark.measures.measure import Measure
from salmark.measures.protocols import PROTOCOLS, Protocol
from salmark.statistics.paired import Testing

FORMAT = 1
DESCRIPTION, ARRAYS = "run.json", "scores.parquet"

Attachments = Mapping[str, bytes]
"""Further files that are stored and checked with a run, by name."""

_Arrays = dict[tuple[int, int, str, str], np.ndarray]
_KEY = {"dataset": pl.Int32, "model": pl.Int32, "kind": pl.String, "name": pl.String}
_REMEDY = "Copy the whole folder again, or evaluate again."


def run_files(run: Run, attachments: Attachments) -> dict[str, bytes]:
    files = {ARRAYS: _as_parquet(dict(_arrays(run))), **attachments}
    description = {
        "format": FORMAT,
        "salmark": run.version,
        "signature": run.signature,
        "truth": run.protocol.truth,
        "protocol": dataclasses.asdict(run.protocol),
        "testing": dataclasses.asdict(run.testing),
        "video": run.video and dataclasses.asdict(run.video),
        "models": run.models,
        "shown": run.shown,
        "notes": run.notes,
        "measures": [_describe_measure(measure) for measure in run.measures],
        "datasets": [_describe_dataset(dataset) for dataset in run.datasets],
        "files": {name: hashlib.sha256(content).hexdigest() for name, content in files.items()},
    }
    return {**files, DESCRIPTION: _as_json({**description, "checksum": _checksum(description)})}


def read_run(location: Path) -> tuple[Run, Attachments]:
    """Read a run's folder, which its run.json may stand for."""
    folder = location.parent if location.name == DESCRIPTION else location
    with reading_from(folder):
        description = _read_description(folder)
        files = {name: _read_checked(folder, name, checksum) for name, checksum in description["files"].items()}
    try:
        return _run(description, _from_parquet(files.pop(ARRAYS))), files
    except (KeyError, TypeError, SalmarkError) as error:
        raise SalmarkError(
            f"{folder} was saved by salmark {description.get('salmark')} with a setting that this version "
            f"lacks ({error}). Upgrade salmark."
        ) from error


def _read_description(folder: Path) -> dict[str, Any]:
    path = folder / DESCRIPTION
    if not path.exists():
        if (folder / ARRAYS).exists():
            raise SalmarkError(f"The run in {folder} is incomplete: {DESCRIPTION} is missing. {_REMEDY}")
        raise SalmarkError(f"There is no saved run at {folder}. Give a folder that --out or Results.save wrote.")
    try:
        description = json.loads(_read(path))
        is_newer = description["format"] > FORMAT
        is_whole = description.pop("checksum", None) == _checksum(description)
    except SalmarkError:
        raise
    except (ValueError, KeyError, TypeError) as error:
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
    path = folder / Path(name).name
    if not path.is_file():
        raise SalmarkError(f"The run in {folder} is incomplete: {name} is missing. {_REMEDY}")
    content = _read(path)
    if hashlib.sha256(content).hexdigest() != checksum:
        raise SalmarkError(f"{path} is damaged, or belongs to another run. {_REMEDY}")
    return content


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise SalmarkError(f"{path} cannot be read ({error.strerror}). Check its rights.") from error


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
    fields = {name: value for name, value in vars(measure).items() if name != "quantity"}
    return {**fields, "range": [_finite(end) for end in measure.range]}


def _describe_dataset(dataset: Dataset) -> dict[str, Any]:
    fields = {name: value for name, value in vars(dataset).items() if name != "files"}
    fields["models"] = {
        model: {
            "scores": {
                name: {"value": _finite(scores.value), "threshold": scores.threshold}
                for name, scores in found.scores.items()
            },
            "curves": list(found.curves),
        }
        for model, found in dataset.models.items()
    }
    return fields


def _arrays(run: Run) -> Iterator[tuple[tuple[int, int, str, str], np.ndarray]]:
    for place, dataset in enumerate(run.datasets):
        for model, found in dataset.models.items():
            owner = (place, run.models.index(model))
            for name, scores in found.scores.items():
                yield (*owner, "per_image", name), scores.per_image
                if scores.replicates is not None:
                    yield (*owner, "replicates", name), scores.replicates
            for name, curve in found.curves.items():
                yield (*owner, "curve", name), curve


def _as_parquet(arrays: _Arrays) -> bytes:
    values = pl.Series("values", [pl.Series(array, dtype=pl.Float64) for array in arrays.values()])
    output = io.BytesIO()
    pl.DataFrame(list(arrays), schema=_KEY, orient="row").with_columns(values).write_parquet(output, row_group_size=64)
    return output.getvalue()


def _from_parquet(content: bytes) -> _Arrays:
    frame = pl.read_parquet(io.BytesIO(content))
    values = (series.to_numpy(writable=True) for series in frame["values"])
    return dict(zip(frame.select(list(_KEY)).rows(), values, strict=True))


def _run(description: dict[str, Any], arrays: _Arrays) -> Run:
    models = description["models"]
    datasets = []
    for place, fields in enumerate(description["datasets"]):
        found = {
            model: _model_scores(listed, arrays, (place, models.index(model)))
            for model, listed in fields["models"].items()
        }
        datasets.append(Dataset(**{**fields, "models": found}))
    return Run(
        protocol=_protocol(description["truth"], description["protocol"]),
        measures=[_measure(fields) for fields in description["measures"]],
        models=models,
        datasets=datasets,
        shown=description["shown"],
        testing=Testing(**description["testing"]),
        video=description["video"] and Video(**description["video"]),
        notes=description["notes"],
        version=description["salmark"],
    )


def _model_scores(listed: dict[str, Any], arrays: _Arrays, owner: tuple[int, int]) -> ModelScores:
    scores = {
        name: Scores(
            math.nan if fields["value"] is None else fields["value"],
            arrays[*owner, "per_image", name],
            fields["threshold"],
            arrays.get((*owner, "replicates", name)),
        )
        for name, fields in listed["scores"].items()
    }
    return ModelScores(scores, {name: arrays[*owner, "curve", name] for name in listed["curves"]})


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}


def _protocol(truth: str, fields: dict[str, Any]) -> Protocol:
    return type(PROTOCOLS[truth]["standard"])(**_with_tuples(fields))


def _measure(fields: dict[str, Any]) -> Measure:
    low, high = fields["range"]
    ends = [-math.inf if low is None else low, math.inf if high is None else high]
    return Measure(**_with_tuples({**fields, "range": ends}))
