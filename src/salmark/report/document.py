"""A document: what a result has to say, before any format is chosen."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

from salmark.report.blocks import Block, Bullets
from salmark.report.formats import data, latex, markdown

Record = dict[str, Any]


class Document(ABC):
    @property
    @abstractmethod
    def notes(self) -> list[str]: ...

    @abstractmethod
    def blocks(self) -> Iterable[Block]:
        """Its short form, for a terminal or a paper."""

    @abstractmethod
    def records(self) -> list[Record]:
        """Its main table, for CSV."""

    @abstractmethod
    def json(self) -> dict[str, Any]: ...

    def as_text(self, output_format: str) -> str:
        """Beside the formats of --format, "plain" is for repr and "html" for a notebook."""
        if output_format == "plain":
            from salmark.report.formats.terminal import as_plain_text

            return as_plain_text([*self.blocks(), *(f"Note: {note}" for note in self.notes)])
        if output_format == "html":
            from salmark.report.formats.html import as_fragment

            return as_fragment([*self.blocks(), Bullets(self.notes)])
        if output_format in ("json", "csv"):
            return data.as_json(self.json()) if output_format == "json" else data.as_csv(self.records())
        return {"markdown": markdown.as_markdown, "latex": latex.as_latex}[output_format](self.blocks())
