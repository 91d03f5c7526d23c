"""Records as JSON or CSV."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from typing import Any

from salmark.report.escaping import for_spreadsheet


def as_json(document: dict[str, Any]) -> str:
    """A record on each line, which reads well and is several times quicker to write than indented JSON."""
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
    members = (
        f"{encode(key)}: [\n  " + ",\n  ".join(map(encode, value)) + "\n ]"
        if isinstance(value, list) and value
        else f"{encode(key)}: {encode(value)}"
        for key, value in document.items()
    )
    return "{\n " + ",\n ".join(members) + "\n}\n"


def as_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(map(for_spreadsheet, rows[0] if rows else ()))
    writer.writerows(
        [for_spreadsheet(item) if isinstance(item, str) else item for item in row.values()] for row in rows
    )
    return output.getvalue()
