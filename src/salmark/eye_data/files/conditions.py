"""The conditions of --where."""

import operator
import re
from typing import NamedTuple

import numpy as np

from salmark.errors import SalmarkError
from salmark.io.names import label_key

_COMPARISONS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_SYNONYMS = {"true": "1", "false": "0"}


class Condition(NamedTuple):
    column: str
    sign: str
    value: str

    @classmethod
    def typed(cls, text: str) -> "Condition":
        # A column's name may hold a sign in brackets, as in TIMETICK(f=10000000).
        found = re.fullmatch(r"\s*((?:\([^)]*\)|[^=!<>])+?)\s*(<=|>=|!=|==|=|<|>)\s*(.*?)\s*", str(text))
        if not found or (found[2] in _COMPARISONS and not isinstance(_meaning(found[3]), float)):
            raise SalmarkError(
                f"--where is {text!r}. Give a column and a value, such as group=ASD or 'duration>=80'. "
                "In a shell, < and > need the quotes."
            )
        return cls(found[1], found[2].replace("==", "="), found[3])

    def __str__(self) -> str:
        return "".join(self)

    @property
    def compares(self) -> bool:
        return self.sign in _COMPARISONS

    def holds_for_numbers(self, values: np.ndarray) -> np.ndarray:
        return _COMPARISONS[self.sign](values, np.float64(_meaning(self.value)))

    def holds_for_label(self, text: str) -> bool:
        wanted = {_meaning(value) for value in (self.value, *self.value.split(","))}
        return (_meaning(text) in wanted) == (self.sign == "=")


def _meaning(text: str) -> str | float:
    """1, 1.0 and TRUE are one value."""
    key = label_key(text)
    key = _SYNONYMS.get(key, key)
    return float(key.replace(",", ".")) if re.fullmatch(r"[+-]?(\d*\.?\d+|\d+,\d+)", key) else key
