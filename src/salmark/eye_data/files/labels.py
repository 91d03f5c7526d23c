"""Columns of text as small numbers."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from salmark.eye_data.files.points import compact

if TYPE_CHECKING:
    import polars as pl

_FEW = 1000


class Codes(dict[str, int]):
    """Numbers each text as it first appears."""

    _has_runs = True
    _known: "tuple[pl.Enum, np.ndarray] | None" = None
    """Some texts that were seen, and their numbers."""

    def __missing__(self, text: str) -> int:
        self[text] = len(self)
        return self[text]

    def of(self, cells: "pl.Series") -> np.ndarray:
        if not self._has_runs or len(cells) <= _FEW:
            return self._of_each(cells)
        # Labels mostly come in long runs, of which only the first needs looking up.
        lengths, heads = cells.rle().struct.unnest()
        self._has_runs = len(heads) <= max(_FEW, len(cells) / 2)
        return np.repeat(self._of_each(heads), lengths.to_numpy())

    def _of_each(self, cells: "pl.Series") -> np.ndarray:
        import polars as pl

        if len(cells) <= _FEW:
            return compact(np.array([self[text or ""] for text in cells.to_list()]))
        cells = cells.fill_null("") if cells.null_count() else cells
        if self._known is None or (found := cells.cast(self._known[0], strict=False)).null_count():
            codes = {text: self[text] for text in cells.unique(maintain_order=True).to_list()}
            # A list of all the texts serves later batches too, but must not cost more than one of them.
            codes = self if len(self) <= len(cells) else codes
            self._known = pl.Enum(list(codes)), compact(np.array(list(codes.values())))
            found = cells.cast(self._known[0])
        return self._known[1][found.to_physical().to_numpy()]

    def merge(self, column: np.ndarray, meaning: Callable[[str], str]) -> dict[str, str]:
        """Renumber a column in place, so that texts of one meaning are one. Gives each meaning's first text."""
        meanings, firsts = Codes(), dict[str, str]()
        for text in self:
            firsts.setdefault(meaning(text), text)
        if len(firsts) < len(self):
            column[:] = compact(np.array([meanings[meaning(text)] for text in self]))[column]
        return firsts
