"""Columns of text as small numbers."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from salmark.io.names import label_key, plain_label
from salmark.tasks.fixations.files.points import compact

if TYPE_CHECKING:
    import polars as pl


class Codes(dict[str, int]):
    """Numbers each text as it first appears."""

    def __missing__(self, text: str) -> int:
        self[text] = len(self)
        return self[text]

    def of(self, cells: "pl.Series") -> np.ndarray:
        # Labels mostly come in long runs, of which only the first needs looking up.
        starts = np.flatnonzero(np.append(True, cells[1:].ne_missing(cells[:-1]).to_numpy()))
        heads = cells.gather(starts).fill_null("")
        texts = heads.unique(maintain_order=True).to_list()
        codes = [self[text] for text in texts]
        found = np.array(codes) if len(codes) == len(heads) else heads.replace_strict(texts, codes).to_numpy()
        return np.repeat(compact(found), np.diff(starts, append=len(cells)))

    def merged(self, meaning: Callable[[str], str] = label_key) -> tuple[np.ndarray, list[str]]:
        """New codes, by old code, under which texts of one meaning are one; and the first text of each."""
        meanings, firsts = Codes(), dict[int, str]()
        codes = [meanings[meaning(text)] for text in self]
        for code, text in zip(codes, self, strict=True):
            firsts.setdefault(code, plain_label(text))
        return compact(np.array(codes)), list(firsts.values())
