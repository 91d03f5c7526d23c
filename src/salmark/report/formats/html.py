"""Blocks to HTML."""

import base64
import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup, escape

from salmark.report.blocks import Block, Cell, Drawing, Section
from salmark.report.escaping import printable

_SCRIPTS = ("common", "tables", "plot", "curves", "viewer", "images")
_FIGURE_BYTES = 2_600_000
# Type of 7 points suits paper. On a screen, figures are shown this many pixels to the point.
_ZOOM = 1.9


def as_page(
    title: str, subtitle: str, sections: Sequence[Section], drawings: Mapping[str, bytes], data: dict[str, Any]
) -> str:
    """`drawings` are SVG files, by the figure's name. `data` is for the script."""
    pages = _embedded(drawings)
    kept = [
        section
        for section in sections
        if any(not isinstance(block, Drawing) or block.name in pages for block in section.blocks)
    ]
    script = "".join(_asset(f"{name}.js") for name in _SCRIPTS)
    return _template("page.html").render(
        title=title,
        subtitle=subtitle,
        sections=kept,
        drawings=pages,
        style=Markup(_asset("page.css")),
        data=Markup(json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")),
        is_served=data["run"] is not None,
        script=Markup(script),
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
    )


def as_fragment(blocks: Sequence[Block]) -> str:
    """For a notebook, which brings its own style."""
    return _template("fragment.html").render(blocks=blocks)


def _embedded(drawings: Mapping[str, bytes]) -> dict[str, list[dict[str, Any]]]:
    """Each figure's pages. The largest stay out if the page cannot hold them all."""
    sources = {name: _svg_address(svg) for name, svg in drawings.items()}
    while sum(map(len, sources.values())) > _FIGURE_BYTES:
        del sources[max(sources, key=lambda name: len(sources[name]))]
    pages: dict[str, list[dict[str, Any]]] = {}
    for name, svg in drawings.items():
        points = float(re.findall(rb'width="([\d.]+)pt"', svg[:2000])[0])
        page = {"name": name, "source": sources.get(name), "width": round(points * _ZOOM)}
        pages.setdefault(re.sub(r"-\d+$", "", name), []).append(page)
    return pages


def _svg_address(svg: bytes) -> str:
    """A hundredth of a point is finer than any screen, and halves the size."""
    body = re.sub(rb"<metadata>.*?</metadata>|<!--.*?-->|<!DOCTYPE.*?>", b"", svg, flags=re.DOTALL)
    body = re.sub(rb'd="M[^"]*"', lambda path: re.sub(rb"(\.\d\d)\d+", rb"\1", path[0]), body)
    return f"data:image/svg+xml;base64,{_base64(b' '.join(body.split()))}"


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _asset(name: str) -> str:
    return files("salmark.report.page").joinpath(name).read_text(encoding="utf-8")


@cache
def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        finalize=_as_text,
    )
    environment.filters |= {"base64": lambda content: Markup(_base64(content)), "kind": lambda x: type(x).__name__}
    environment.filters["attribute"] = lambda text: escape(printable(text))
    environment.tests["number_cell"] = lambda cell: isinstance(cell, Cell) and cell.order is not None
    return environment.get_template(name)


def _as_text(value: Any) -> Any:
    if type(value) is not str:
        return value
    text = printable(value)
    # Notebooks typeset whatever stands between two dollar signs in one element.
    return Markup("<span>$</span>").join(text.split("$")) if "$" in text else text
