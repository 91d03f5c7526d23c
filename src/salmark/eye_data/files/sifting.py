"""Which rows of a table count, by its dialect and by --where."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from salmark.errors import FileError, counted, some
from salmark.eye_data.files import samples
from salmark.eye_data.files.columns import Header
from salmark.eye_data.files.dialects import SECONDS, Dialect
from salmark.eye_data.files.labels import Codes
from salmark.eye_data.files.options import FixationOptions
from salmark.eye_data.files.points import compact
from salmark.eye_data.files.samples import Columns, taken
from salmark.io.names import label_key
from salmark.io.tables import Sheet, column_key

_SHORTEST_FIXATION_MS = 10


class Sieve:
    """Counts what it leaves out, over any number of tables. The column of condition N has the role "where N"."""

    def __init__(self, options: FixationOptions, codes: Mapping[str, Codes]) -> None:
        self.options, self._codes = options, codes
        self._counts: Counter[str] = Counter()
        self._mixed_rows: dict[str, int] = {}
        """By file, for those that have more than fixations."""

    def fixations(self, columns: Columns, header: Header, table: Sheet) -> Columns:
        """One row for each fixation. The new column `wanted` has the result of any comparisons."""
        dialect = header.dialect
        if dialect.restarts and "order" in columns and "observer" not in columns and "image" not in header.columns:
            numbers = np.cumsum(columns["order"] == 0)
            columns["observer"] = compact(np.array([self._codes["observer"][str(number)] for number in numbers]))
        columns = self._counting(columns, dialect, table.path)
        if dialect.first_is_forced and not self.options.as_scanpaths:
            columns = self._only(columns["order"] > 0, columns, "forced")
        if "eye" in columns and len(columns["x"]):
            is_left = self._passing("eye", columns, lambda text: label_key(text)[:1] in ("l", "0"))
            columns = self._only(samples.of_one_eye(columns, is_left), columns, "other eye")
        if "duration" in columns:
            key = column_key(table.header[header.columns["duration"]]) if "duration" in header.columns else ""
            columns["duration"] = _in_milliseconds(columns["duration"], key, dialect)
        for index, condition in enumerate(self.options.where):
            if condition.compares:
                if (values := columns.pop(f"where {index}", columns.get("duration"))) is None:
                    raise FileError(table.path, "has no column that is known as durations. Name it in --where.")
                columns["wanted"] = condition.holds_for_numbers(values) & columns.get("wanted", True)
        return columns

    def notes(self, *, is_empty: bool) -> Iterator[str]:
        counts, rows = self._counts, sum(self._mixed_rows.values())
        for index, condition in enumerate(self.options.where):
            if not condition.compares:
                yield f"--where {condition} left out {counted(counts[f'where {index}'], 'row')}."
                if is_empty:
                    yield f"Its column has {some(map(repr, self._codes[f'where {index}']), 10)}."
        if rows > counts["found"]:
            yield f"Found {counted(counts['found'], 'fixation')} in {counted(rows, 'row')} of samples and events."
        if counts["forced"]:
            yield f"Dropped {counted(counts['forced'], 'first fixation')}: people were told to look at the centre."
        if counts["other eye"]:
            yield (
                f"Dropped {counted(counts['other eye'], 'row')} of the second eye. The eye with more fixations "
                "counts, or else the left; --where eye=R takes the right."
            )

    def _counting(self, columns: Columns, dialect: Dialect, path: str) -> Columns:
        is_mixed, counts = "event" in columns or dialect.joining, np.ones(len(columns["x"]), bool)
        if "event" in columns:
            counts = self._passing("event", columns, lambda text: label_key(text) in dialect.events)
        for index, condition in enumerate(self.options.where):
            if not condition.compares:
                holds = self._passing(f"where {index}", columns, condition.holds_for_label)
                self._counts[f"where {index}"] += int(np.count_nonzero(counts & ~holds))
                counts &= holds
        if dialect.joining and not self.options.keep_samples:
            columns = samples.joined(columns, counts, dialect)
        else:
            if dialect.zero_is_lost:
                counts &= (columns["x"] != 0) | (columns["y"] != 0)
            columns = taken(columns, counts)
            if dialect.may_be_samples and not self.options.keep_samples:
                samples.refuse_samples(columns, path)
        if is_mixed:
            self._mixed_rows[path] = len(counts)
            self._counts["found"] += len(columns["x"])
        return columns

    def _passing(self, role: str, columns: Columns, test: Callable[[str], bool]) -> np.ndarray:
        """Uses up a column of text."""
        return np.array([test(text) for text in self._codes[role]], bool)[columns.pop(role)]

    def _only(self, is_kept: np.ndarray, columns: Columns, reason: str) -> Columns:
        self._counts[reason] += int(np.count_nonzero(~is_kept))
        return taken(columns, is_kept)


def _in_milliseconds(values: np.ndarray, key: str, dialect: Dialect) -> np.ndarray:
    # No eye rests for so few milliseconds, so such values are seconds unless the column's name says otherwise.
    are_small = 2 * np.count_nonzero(values < _SHORTEST_FIXATION_MS) > np.count_nonzero(np.isfinite(values))
    factor = dialect.milliseconds or (1000 if key in SECONDS or (are_small and not key.endswith("ms")) else 1)
    return values if factor == 1 else compact(np.round(values.astype(np.float64) * factor, 6))
