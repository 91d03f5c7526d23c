"""Finding installed fonts for the letters in users' names."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from matplotlib import font_manager

_BASE = "DejaVu Sans"
_CJK = (
    *("Microsoft YaHei", "SimHei", "DengXian", "SimSun", "Microsoft JhengHei", "Yu Gothic", "Malgun Gothic"),
    *("Arial Unicode MS", "Heiti SC", "Heiti TC", "STHeiti", "Hiragino Sans GB", "PingFang SC", "Songti SC"),
    *("WenQuanYi Micro Hei", "WenQuanYi Zen Hei", "Noto Sans SC", "Noto Sans CJK SC", "Noto Sans CJK JP"),
    *("Source Han Sans SC", "Source Han Sans CN", "Droid Sans Fallback", "Noto Serif CJK SC", "AR PL UMing CN"),
)


class Fonts(NamedTuple):
    families: list[str]
    missing: set[str]
    """The characters that no installed font has."""
    are_truetype: bool


def fonts_for(text: str) -> Fonts:
    families, missing, are_truetype = [], set(text), True
    for family in _installed_families():
        path = font_manager.findfont(font_manager.FontProperties(family=[family]), fallback_to_default=False)
        font = font_manager.get_font(path)
        covered = {character for character in missing if font.get_char_index(ord(character))}
        if covered or family == _BASE:
            families.append(family)
            missing -= covered
            # Only fonts with PostScript outlines have version 0.5 of this table.
            are_truetype &= (font.get_sfnt_table("maxp") or {"version": (0, 0)})["version"][0] == 1
        if not missing:
            break
    return Fonts(families, missing, are_truetype)


def add_fonts(paths: Iterable[str]) -> None:
    manager = font_manager.fontManager
    for path in set(paths) - {font.fname for font in manager.ttflist}:
        with suppress(OSError, RuntimeError):
            manager.addfont(path)


def _installed_families() -> Iterator[str]:
    yield _BASE
    # Matplotlib lists the fonts once and for all, so it does not know of one that was installed since.
    add_fonts(font_manager.findSystemFonts())
    names = set(font_manager.fontManager.get_font_names())
    yield from (family for family in _CJK if family in names)
