"""Keeping users' text as text in each output."""

import re

FORMULA_START = r"^[=+\-@\t\r]"


def printable(text: str) -> str:
    """Spell out control characters, which a terminal would obey, and bytes that are not text."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda found: ascii(found[0])[1:-1], text)


def for_spreadsheet(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the text as a formula."""
    return re.sub(FORMULA_START, r"'\g<0>", text)


def for_markdown(text: str) -> str:
    escaped = re.sub(r"[\\`*_\[\]|$~#!]", r"\\\g<0>", printable(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
