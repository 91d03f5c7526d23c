"""A split file: one image on each line, perhaps beside its mask's path or a class."""

import csv
from collections.abc import Iterator
from contextlib import suppress

from salmark.errors import FileError
from salmark.io.images import PIXEL_SUFFIXES
from salmark.io.names import IMAGE_COLUMNS, NameIndex, column_of
from salmark.io.tables import Row, read_table
from salmark.io.text import read_text


def read_list(path: str, index: NameIndex, encoding: str | None = None) -> list[str]:
    """The names as they are written. Without a header, all lines are cut in the one way that finds most images."""

    def image_column(row: Row) -> int | None:
        return column_of(["" if index.find(cell) else cell for cell in row], (*IMAGE_COLUMNS, "name", "id"))

    def merit(names: list[str]) -> tuple[bool, int]:
        # Row numbers and classes may fit images that are numbered, but they have no extension.
        found = {image for name in names for image in index.find(name)}
        return 2 * len(found) > len(names) and names[0].lower().endswith(PIXEL_SUFFIXES), len(found)

    with suppress(FileError), read_table(path, lambda row: image_column(row) is not None, encoding) as table:
        column = image_column(table.header)
        if column is not None or table.has_number_cells:
            rows = [row for _, row in table.rows([column or 0])]
            cells = [table.header[0]] * (column is None) + [row[column or 0] for row in rows]
            return [cell for cell in cells if cell.strip()]
    lines = [line.strip() for line in read_text(path, encoding).splitlines()]
    return max(_columns([line for line in lines if line.strip(",;") and not line.startswith("#")]), key=merit)


def _columns(lines: list[str]) -> Iterator[list[str]]:
    yield [line.strip('"') for line in lines]
    for separator in "\t;, ":
        with suppress(csv.Error):
            rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
            if all(len(row) > 1 for row in rows):
                yield from map(list, zip(*rows, strict=False))
