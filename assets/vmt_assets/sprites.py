"""Sprites and icons as SVG text, stored in greyscale and tinted on request."""

import re
from functools import cache
from importlib.resources import files

from vmt_assets.palette import mix_colors

_SVG_FOLDER = files("vmt_assets") / "svg"
_GREY_PATTERN = re.compile(r"#([0-9a-f]{2})\1\1")


def sprite_names() -> list[str]:
    return sorted(file.name.removesuffix(".svg") for file in _SVG_FOLDER.iterdir())


def sprite_svg(name: str, *, size: int = 64, tint: str = "#ffffff", hollow: bool = False) -> str:
    """Return the SVG of a square sprite of `size` pixels, with its greys as shades of `tint`.

    `tint` may be `currentColor`, for a browser to fill in. A `hollow` sprite is only an outline.
    """
    svg = _outline_svg(name) if hollow else _read_svg(name)
    # pygame on Windows does not scale a view box, so the shapes are scaled to fit one of this size.
    box = f'width="{size}" height="{size}" viewBox="0 0 {size} {size}"'
    svg = svg.replace('viewBox="0 0 64 64">', f'{box}><g transform="scale({size / 64})">')
    svg = svg.replace("</svg>", "</g></svg>")
    return _GREY_PATTERN.sub(lambda grey: _darken_color(tint, int(grey[1], 16) / 255), svg)


def _darken_color(tint: str, brightness: float) -> str:
    if tint == "currentColor":
        return f"color-mix(in srgb, currentColor {brightness:.0%}, black)"
    return mix_colors("#000000", tint, brightness)


def _outline_svg(name: str) -> str:
    """Return an SVG of the outline of a sprite's first shape, which is its body."""
    head, body = _read_svg(name).splitlines()[:2]
    shape = body.partition(" fill=")[0]
    stroke = 'fill="none" stroke="#e0e0e0" stroke-width="10" stroke-linejoin="round"'
    return f'{head}{shape} {stroke} transform="translate(5 5) scale(0.844)"/></svg>'


@cache
def _read_svg(name: str) -> str:
    return (_SVG_FOLDER / f"{name}.svg").read_text(encoding="utf-8")
