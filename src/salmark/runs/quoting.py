"""A table of numbers from other papers: a row for each model and data set."""

import math
import os
import re
import unicodedata

from salmark.core.measure import Measure
from salmark.core.options import Location
from salmark.errors import FileError, SalmarkError, some
from salmark.io.names import column_of, label_key, plain_label
from salmark.io.tables import column_key, read_table
from salmark.runs.run import Quote, Run
from salmark.tasks.choosing import catalogued

MODEL_COLUMNS = ("model", "method", "name", "algorithm", "模型", "方法")
_NOTHING = re.compile(r"[-–—?./]*|n\.?/?a\.?|nan|null|none|#n/a", re.IGNORECASE)
_DATASET_COLUMNS = ("dataset", "data", "testset", "数据集")


def quote(run: Run, location: Location, encoding: str | None) -> None:
    """Add the table's rows to the run, in place of earlier ones for the same model and data set."""
    if not run.datasets:
        raise SalmarkError("This run holds published numbers alone. Add the rows to their table, in place of --quoted.")
    path = os.path.expanduser(location)
    with read_table(path, lambda row: column_of(row, MODEL_COLUMNS) is not None, encoding) as table:
        header, rows = table.header, table.rows()
    model_column, dataset_column = column_of(header, MODEL_COLUMNS), column_of(header, _DATASET_COLUMNS)
    if model_column is None or (dataset_column is None and len(run.wholes) > 1):
        raise FileError(path, f"has the columns {some(header, 12)}. It needs model and dataset, and then measures.")
    columns = {index: name for index, name in enumerate(header) if name and index not in (model_column, dataset_column)}
    measures = {index: measure for index, name in columns.items() if (measure := _measure(path, run, name))}
    if len({measure.name for measure in measures.values()}) < len(measures):
        raise FileError(
            path, f"has two columns for one measure ({some(columns[index] for index in measures)}). Remove one."
        )
    numbers = {
        index: _numbers(path, columns[index], measure, [(number, row[index]) for number, row in rows])
        for index, measure in measures.items()
    }
    datasets = {column_key(item.name): item.name for item in run.wholes}
    quotes: dict[tuple[str, str], Quote] = {}
    strays = []
    for place, (number, row) in enumerate(rows):
        model, written = (
            " ".join(plain_label(row[model_column]).split()),
            "" if dataset_column is None else plain_label(row[dataset_column]),
        )
        scores = {
            measures[index].name: values[place] for index, values in numbers.items() if not math.isnan(values[place])
        }
        others = {
            name: row[index].strip()
            for index, name in columns.items()
            if index not in measures and not _NOTHING.fullmatch(row[index].strip())
        }
        if not model or (scores and not written and len(run.wholes) > 1):
            raise FileError(path, f"names no {'data set' if model else 'model'} in row {number}. Fill in every row.")
        dataset = datasets.get(column_key(written)) if written else run.wholes[0].name * bool(scores)
        model = (
            model
            if model in run.models
            else next((name for name in run.models if label_key(name) == label_key(model)), model)
        )
        if dataset is None:
            strays.append(written)
        elif quotes.setdefault((model, dataset), found := Quote(model, dataset, scores, others)) != found:
            raise FileError(path, f"has {model} on {dataset or 'all data sets'} again in row {number}. Keep one row.")
    if not quotes:
        raise FileError(
            path,
            f"has no row for {some(datasets.values())}; its data sets are {some(dict.fromkeys(strays)) or 'none'}. "
            "Use the run's names.",
        )
    run.quotes = list(({(item.model, item.dataset): item for item in run.quotes} | quotes).values())
    measured = [
        f"{item.model} on {item.dataset}"
        for item in quotes.values()
        for dataset in run.wholes
        if item.scores and item.dataset == dataset.name and item.model in dataset.models
    ]
    remarks = {
        "Left out the quoted rows of data sets that this run lacks": dict.fromkeys(strays),
        "These quoted columns are shown as text, as they name no measure that was computed": [
            name for index, name in columns.items() if index not in measures
        ],
        "The table shows the measured scores, and not the quoted ones, for": measured,
    }
    notes = [*table.notes, *(f"{words}: {some(names, 8)}." for words, names in remarks.items() if names)]
    run.notes += [note for note in notes if note not in run.notes]


def _measure(path: str, run: Run, heading: str) -> Measure | None:
    key, name = column_key(heading), column_key(catalogued(heading))
    # Papers also write the mode last, as in Fmax.
    keys = {key, name, column_key(catalogued(re.sub(r"^([fe])(max|mean|adp)$", r"\2\1", key)))}
    found = [item for spell in ("name", "label") for item in run.measures if column_key(getattr(item, spell)) in keys]
    stem = "recall" if "sensitivity".startswith(key) else name
    forms = [item.name for item in run.measures if item.name.rpartition("_")[2].startswith(stem)]
    if not found and forms and len(key) > 2:
        raise FileError(
            path,
            f"has the column {heading}, which papers compute in several ways. Head it {' or '.join(forms)} if these "
            f"numbers were computed so. A heading such as 'quoted {heading}' shows them as text.",
        )
    return found[0] if found else None


def _numbers(path: str, column: str, measure: Measure, cells: list[tuple[int, str]]) -> list[float]:
    """Papers give shares or percentages. A column that mixes them would rank the papers, not the models."""
    values = []
    for number, cell in cells:
        text = unicodedata.normalize("NFKC", cell).strip().strip("*†").replace("−", "-")
        try:
            values.append(math.nan if _NOTHING.fullmatch(text) else read_number(text, is_share=measure.range[1] <= 1))
        except SalmarkError as error:
            raise FileError(path, f"has {cell!r} as {column} in row {number}. {error}") from error
    known, (low, high) = [value for value in values if not math.isnan(value)], measure.range
    if known and high == 1 and all(1 < value <= 100 for value in known):
        return [round(value / 100, 12) for value in values]
    if not all(low <= value <= high for value in known):
        raise FileError(
            path,
            f"has {column} outside {low:g} to {high:g}. "
            "Write the whole column as shares, or with % after each percentage.",
        )
    return values


def read_number(text: str, *, is_share: bool) -> float:
    """As a paper prints it: .847, 0,847, 84.7% or 0.847±0.002."""
    text = text.partition("±")[0].strip()
    if not is_share and re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise SalmarkError("Write it without a comma, which may mark thousands or decimals.")
    if not re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})? ?%?", text):
        raise SalmarkError("Write one plain number, or nothing.")
    return round(float(text.rstrip(" %").replace(",", ".")) / (100 if text.endswith("%") else 1), 12)
