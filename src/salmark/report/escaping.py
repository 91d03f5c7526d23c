"""Keeping users' text as text in each output."""

import re

FORMULA_START = r"^[=+\-@\t\r]"

_LATEX_WORDS = {
    "\\": "textbackslash",
    "~": "textasciitilde",
    "^": "textasciicircum",
    "<": "textless",
    ">": "textgreater",
    "|": "textbar",
    "`": "textasciigrave",
    "†": "dag",
}
_SYMBOL_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi psi "
    "omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega uparrow downarrow rightarrow leq geq"
)
_LATEX_SYMBOLS = {
    **{
        sign: f"\\{name}"
        for sign, name in zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ↑↓→≤≥", _SYMBOL_NAMES.split(), strict=True)
    },
    "−": "-",
    '"': "\\texttt{\\char34}",
}


def printable(text: str) -> str:
    """Spell out control characters, which a terminal would obey, and bytes that are not text."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda found: ascii(found[0])[1:-1], text)


def encodable(text: str) -> str:
    """Spell out the bytes of a file name that are not text, which UTF-8 cannot hold."""
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()


def for_spreadsheet(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the text as a formula."""
    return re.sub(FORMULA_START, r"'\g<0>", text)


def for_markdown(text: str) -> str:
    escaped = re.sub(r"[\\`*_\[\]|$~#!]", r"\\\g<0>", printable(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def for_latex(text: str) -> str:
    """Plain LaTeX needs no package for the result, unless it holds letters of a script such as Chinese."""
    escaped = "".join(map(_latex_character, printable(text)))
    # TeX would join -- into a dash, '' into a quotation mark, and so on.
    return re.sub(r"([-',])(?=\1)", r"\1{}", escaped)


def _latex_character(character: str) -> str:
    if character in "&%$#_{}":
        return f"\\{character}"
    if character in _LATEX_WORDS:
        return f"\\{_LATEX_WORDS[character]}{{}}"
    if character in _LATEX_SYMBOLS:
        return f"\\ensuremath{{{_LATEX_SYMBOLS[character]}}}"
    return character
