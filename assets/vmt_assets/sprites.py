"""Sprites and icons as SVG text. They are drawn in greys, and tinted when asked for."""

import re
from functools import cache
from importlib.resources import files

from vmt_assets.palette import mix

_FOLDER = files("vmt_assets") / "svg"
_GREY = re.compile(r"#([0-9a-f]{2})\1\1")


def sprite_names() -> list[str]:
    return sorted(file.name.removesuffix(".svg") for file in _FOLDER.iterdir())


def sprite_svg(name: str, *, size: int = 64, tint: str = "#ffffff") -> str:
    """A square sprite of `size` pixels, in which white has become `tint` and greys its shades."""
    svg = _source(name).replace("<svg ", f'<svg width="{size}" height="{size}" ', 1)
    return _GREY.sub(lambda grey: mix("#000000", tint, int(grey[1], 16) / 255), svg)


@cache
def _source(name: str) -> str:
    return (_FOLDER / f"{name}.svg").read_text(encoding="utf-8")
