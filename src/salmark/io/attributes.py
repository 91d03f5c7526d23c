"""A table of image attributes, by which scores are broken down."""

from salmark.errors import FileError, some
from salmark.io.files import FilePath
from salmark.io.images import PIXEL_SUFFIXES
from salmark.io.names import IMAGE_COLUMNS, column_of, image_names, label_key, plain_label
from salmark.io.tables import Row, read_table


def read_attributes(path: FilePath, encoding: str | None = None) -> dict[str, dict[str, str]]:
    """Value by image name, for each attribute. An empty cell gives its image no value for that attribute.

    The images are in the column with a name such as `image` or `file`, or else in the first.
    """
    with read_table(path, lambda row: column_of(row, IMAGE_COLUMNS) is not None, encoding) as table:
        header = table.header
        named = [index for index, name in enumerate(header) if name]
        if len(named) < 2 or any(name.lower().endswith(PIXEL_SUFFIXES) for name in header):
            raise FileError(
                path, f"starts with {some(filter(None, header))}. It needs a header such as image,category."
            )
        if len({header[index] for index in named}) < len(named):
            raise FileError(path, f"repeats a column name ({', '.join(header)}). Give each its own.")
        rows = table.rows()
    image_column = column_of(header, IMAGE_COLUMNS)
    if image_column is None:
        image_column = 0 if any(row[0].strip() for _, row in rows) else named[0]
    names = image_names({row[image_column] for _, row in rows}, whole=True)
    attributes = {
        header[column]: _values(path, header[column], rows, column, image_column, names)
        for column in named
        if column != image_column
    }
    if not any(attributes.values()):
        raise FileError(path, "has no values below its header. Give one row for each image.")
    return attributes


def _values(
    path: FilePath,
    attribute: str,
    rows: list[tuple[int, Row]],
    column: int,
    image_column: int,
    names: dict[str, str],
) -> dict[str, str]:
    values: dict[str, str] = {}
    spellings: dict[str, str] = {}
    for row_number, row in rows:
        value = " ".join(plain_label(row[column]).split())
        if not value:
            continue
        # "Indoor" and "indoor" are one group, under the spelling that comes first.
        value = spellings.setdefault(label_key(value), value)
        image = names[row[image_column]]
        if not image:
            raise FileError(path, f"has {value!r} but no image in row {row_number}. Name it or remove the row.")
        if values.setdefault(image, value) != value:
            raise FileError(
                path,
                f"gives {image} the {attribute} {value!r} in row {row_number}, but {values[image]!r} above. "
                "Keep one row for each image.",
            )
    return values
