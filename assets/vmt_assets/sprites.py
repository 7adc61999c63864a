"""Sprites and icons as SVG text, stored in greyscale and tinted on request."""

import re
from functools import cache
from importlib.resources import files

from vmt_assets.palette import mix_colors

_SVG_FOLDER = files("vmt_assets") / "svg"
_GREY_PATTERN = re.compile(r"#([0-9a-f]{2})\1\1")
_SMILE_PATTERN = re.compile(r'd="M([\d.]+) (\d+) Q32 \d+ ([\d.]+) \d+"')
_TEAR = 'q-5 7 0 8.5 q5 -1.5 0 -8.5" fill="#2f86d6" stroke="#eaf4ff" stroke-width="1.2"/>'

EXPRESSIONS = "glad", "plain", "sad"
"""The faces that an agent's sprite can have. It is stored with the first."""


def sprite_names() -> list[str]:
    return sorted(file.name.removesuffix(".svg") for file in _SVG_FOLDER.iterdir())


def with_expression(sprite: str, expression: str) -> str:
    """Return the name of an agent's sprite with another face. Other sprites have none."""
    has_face = sprite.startswith("agent-") and expression != EXPRESSIONS[0]
    return f"{sprite}:{expression}" if has_face else sprite


def split_sprite_name(name: str) -> tuple[str, str]:
    """Return the stored sprite that a name refers to, and any other expression that it has."""
    stem, _, expression = name.partition(":")
    return stem, expression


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
    stem, expression = split_sprite_name(name)
    svg = (_SVG_FOLDER / f"{stem}.svg").read_text(encoding="utf-8")
    if not (smile := expression and _SMILE_PATTERN.search(svg)):
        return svg
    left, y, right = map(float, smile.groups())
    if expression == "plain":
        return svg.replace(smile[0], f'd="M{left + 1} {y + 3} H{right - 1}"')
    svg = svg.replace(smile[0], f'd="M{left} {y + 7} Q32 {y - 3} {right} {y + 7}"')
    return svg.replace("</svg>", f'  <path d="M{right + 5} {y - 8} {_TEAR}\n</svg>')
