"""The document that both pages start from, and the files of the front end."""

import base64
import hashlib
import html
from collections.abc import Iterator
from dataclasses import asdict
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from string import Template
from urllib.parse import quote

import fontpkg_fira_sans

from vmt_assets.palette import agent_look
from vmt_assets.sprites import sprite_names, sprite_svg
from vmt_assets.themes import THEMES

FONTS: dict[str, Path] = {
    weight: fontpkg_fira_sans.ROOT / "files" / f"FiraSans-{name}.ttf"
    for weight, name in (("400", "Regular"), ("600", "SemiBold"))
}
_WEB = files("vmt_explorer") / "web"


def web_files(suffix: str) -> dict[str, str]:
    """The text of the front end's files of one kind, by their paths within it."""
    found = sorted(_walk(_WEB, ""))
    return {name: file.read_text(encoding="utf-8") for name, file in found if name.endswith(suffix)}


def document(title: str, *, head: str, scripts: str) -> str:
    """The page, with its styles inside it. `head` and `scripts` are markup."""
    look = agent_look(0)
    return Template(web_files(".html")["index.html"]).substitute(
        title=html.escape(title),
        icon=_svg_url(sprite_svg(look.sprite, tint=look.colour)),
        head=head,
        style="\n".join((*_look_rules(), *web_files(".css").values())),
        scripts=scripts,
    )


def script_hash(script: str) -> str:
    """How a content security policy names an inline script."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"


def _walk(folder: Traversable, prefix: str) -> Iterator[tuple[str, Traversable]]:
    for entry in folder.iterdir():
        if entry.is_dir():
            yield from _walk(entry, f"{prefix}{entry.name}/")
        else:
            yield prefix + entry.name, entry


def _look_rules() -> Iterator[str]:
    for name, theme in THEMES.items():
        colours = "".join(f"--{key}:{v};" for key, v in asdict(theme).items() if key != "name")
        yield f'[data-theme="{name}"]{{color-scheme:{name};{colours}}}'
    for name in sprite_names():
        if name.startswith("icon-"):
            url = _svg_url(sprite_svg(name))
            yield f'[data-icon="{name.removeprefix("icon-")}"]{{--icon:url("{url}")}}'


def _svg_url(svg: str) -> str:
    return f"data:image/svg+xml,{quote(svg)}"
