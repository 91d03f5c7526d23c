"""The columns that a table's headers ask for, as arrays."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager

import numpy as np

from salmark.errors import FileError
from salmark.eye_data.files.columns import Header
from salmark.eye_data.files.labels import Codes
from salmark.eye_data.files.numbers import NumberColumn
from salmark.eye_data.files.points import Growing
from salmark.eye_data.files.samples import Columns
from salmark.io.tables import Sheet

_NEVER_SHOWN = ("observer", "trial", "event", "eye")


def parse(table: Sheet, headers: list[Header], codes: Mapping[str, Codes], optional: Collection[str]) -> list[Columns]:
    """One pass serves all the headers. The roles in `codes` are text, and the others numbers.

    An `optional` role is left out if it holds anything else: few measures need it, so it must not stop a run.
    """
    wanted = sorted({item for header in headers for item in header.columns.items()})
    labels = {(role, index): Growing() for role, index in wanted if role in codes}
    numbers = {index: NumberColumn(table, index) for role, index in wanted if role not in codes}
    required = {index for role, index in wanted if role not in (*optional, *codes)}

    @contextmanager
    def unless_optional(index: int) -> Iterator[None]:
        try:
            yield
        except FileError:
            if index in required:
                raise
            del numbers[index]
            table.notes.append(f"Passed over the column {table.header[index]}, as not all its cells are plain numbers.")

    for batch in table.batches:
        for index in list(numbers):
            with unless_optional(index):
                numbers[index].add(batch)
        for (role, index), found in labels.items():
            found.add(codes[role].of(batch.column(index)))
    marks, values = set().union(*(numbers[headers[0].columns[axis]].marks for axis in "xy")), {}
    for index in list(numbers):
        with unless_optional(index):
            values[index] = numbers[index].values(marks)
    for (role, _), found in labels.items():
        if table.has_undecoded and role not in _NEVER_SHOWN:
            texts = list(codes[role])
            table.require_legible(texts[code] for code in np.unique(found.values))
    if not len(values[headers[0].columns["x"]]):
        table.notes.append(f"{table.path} has no rows below its header.")
    return [
        {
            role: labels[role, index].values if role in codes else values[index]
            for role, index in header.columns.items()
            if role in codes or index in values
        }
        for header in headers
    ]
