"""A run as Polars data frames, with null where a score is undefined."""

import numpy as np
import polars as pl

from salmark.report.document import Record
from salmark.report.escaping import encodable
from salmark.report.scores import records
from salmark.runs.run import Run

_TEXTS = (
    *("dataset", "model", "measure", "a", "b", "test", "winner", "verdict"),
    *("criterion", "source", "reason", "attack", "family"),
)
_COUNTS = ("n", "seeds", "threshold", "wins", "ties", "losses", "rank", "rank_low", "rank_high", "timed_photos")
_TEST = ("difference", "ci_low", "ci_high", "statistic", "p")


def summary(run: Run) -> pl.DataFrame:
    columns = (
        "dataset",
        "model",
        "measure",
        "value",
        "n",
        "std",
        "ci_low",
        "ci_high",
        "threshold",
        "seeds",
        "seed_std",
        "quoted",
    )
    return of_records(records.summary_records(run), columns)


def comparisons(run: Run) -> pl.DataFrame:
    columns = (
        "dataset",
        "measure",
        "a",
        "b",
        *_TEST,
        "p_adjusted",
        "test",
        "n",
        "wins",
        "ties",
        "losses",
        "winner",
        "detectable",
    )
    return of_records(records.comparison_records(run), columns)


def segmentation(run: Run) -> pl.DataFrame:
    return of_records(records.segmentation_records(run), ("dataset", "model", *_TEST, "test", "n", "verdict"))


def overall(rows: list[Record]) -> pl.DataFrame:
    schema = {"model": pl.String, **dict.fromkeys(("mean_rank", "rank_low", "rank_high", "first"), pl.Float64)}
    return pl.DataFrame([row | {"model": encodable(row["model"])} for row in rows], schema=schema)


def per_image(run: Run) -> pl.DataFrame:
    return pl.DataFrame(records.per_image_columns(run), nan_to_null=True)


def curves(run: Run) -> pl.DataFrame:
    """A row for each data set, model and threshold, and a column for each curve.

    The `roc` of fixations runs over false positive rates, not thresholds, so they stand beside it as `roc_fpr`.
    """
    parts = [
        pl.DataFrame({"threshold": np.arange(256), **found.curves}, nan_to_null=True).select(
            pl.lit(encodable(dataset.name)).alias("dataset"), pl.lit(encodable(model)).alias("model"), pl.all()
        )
        for dataset in run.datasets
        for model, found in dataset.models.items()
        if found.curves
    ]
    empty = pl.DataFrame(schema={"dataset": pl.String, "model": pl.String, "threshold": pl.Int64})
    frame = pl.concat([empty, *parts], how="diagonal")
    return frame.with_columns(roc_fpr=pl.col("threshold") / 255) if "roc" in frame.columns else frame


def of_records(rows: list[Record], columns: tuple[str, ...]) -> pl.DataFrame:
    schema = {
        name: pl.String
        if name in _TEXTS
        else pl.Int64
        if name in _COUNTS
        else pl.Boolean
        if name == "quoted"
        else pl.Float64
        for name in columns
    }
    values = {name: [row[name] for row in rows] for name in columns}
    for name in set(columns) & set(_TEXTS):
        values[name] = [text and encodable(text) for text in values[name]]
    return pl.DataFrame(values, schema=schema)
