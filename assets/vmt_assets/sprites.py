"""Sprites and icons as SVG text. They are drawn in greys, and tinted when asked for."""

import re
from functools import cache
from importlib.resources import files

from vmt_assets.palette import mix

_FOLDER = files("vmt_assets") / "svg"
_GREY = re.compile(r"#([0-9a-f]{2})\1\1")


def sprite_names() -> list[str]:
    return sorted(file.name.removesuffix(".svg") for file in _FOLDER.iterdir())


def sprite_svg(name: str, *, size: int = 64, tint: str = "#ffffff", hollow: bool = False) -> str:
    """A square sprite of `size` pixels, in which white has become `tint` and greys its shades.

    The tint may be `currentColor`, for a browser to fill in. A `hollow` sprite is an outline.
    """
    svg = _outline(name) if hollow else _source(name)
    # pygame on Windows does not scale a view box, so the shapes are scaled to fit one of this size.
    box = f'width="{size}" height="{size}" viewBox="0 0 {size} {size}"'
    svg = svg.replace('viewBox="0 0 64 64">', f'{box}><g transform="scale({size / 64})">')
    svg = svg.replace("</svg>", "</g></svg>")
    return _GREY.sub(lambda grey: _shade(tint, int(grey[1], 16) / 255), svg)


def _shade(tint: str, brightness: float) -> str:
    if tint == "currentColor":
        return f"color-mix(in srgb, currentColor {brightness:.0%}, black)"
    return mix("#000000", tint, brightness)


def _outline(name: str) -> str:
    """The sprite's first shape, which is its body."""
    head, body = _source(name).splitlines()[:2]
    shape = body.partition(" fill=")[0]
    stroke = 'fill="none" stroke="#e0e0e0" stroke-width="10" stroke-linejoin="round"'
    return f'{head}{shape} {stroke} transform="translate(5 5) scale(0.844)"/></svg>'


@cache
def _source(name: str) -> str:
    return (_FOLDER / f"{name}.svg").read_text(encoding="utf-8")
