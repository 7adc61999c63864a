"""The HTML template of the explorer and of shared pages, and the front end's source files."""

import base64
import hashlib
import html
from collections.abc import Iterator
from dataclasses import asdict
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
_WEB_FOLDER = Path(__file__).with_name("web")
_NEEDS_SCRIPTS = '<noscript><p class="alert">Allow JavaScript to play this run.</p></noscript>'


def read_web_files(suffix: str) -> dict[str, str]:
    """Return the text of each front-end file with this suffix, keyed by its relative path."""
    paths = {path.relative_to(_WEB_FOLDER).as_posix(): path for path in _WEB_FOLDER.rglob("*")}
    return {name: paths[name].read_text("utf-8") for name in sorted(paths) if name.endswith(suffix)}


def render_page(
    title: str, *, head: str, scripts: str, without_scripts: str = _NEEDS_SCRIPTS
) -> str:
    """Return the HTML page, with the markup of the keyword arguments inserted unescaped."""
    look = agent_look(0)
    return Template(read_web_files(".html")["index.html"]).substitute(
        title=html.escape(title),
        icon=_svg_data_url(sprite_svg(look.sprite, tint=look.color)),
        head=head,
        scripts=scripts,
        without_scripts=without_scripts,
    )


def build_stylesheet() -> str:
    """Return all of the page's CSS: the themes' colours, the icons and the front end's files."""
    return "\n".join((*_theme_and_icon_css(), *read_web_files(".css").values()))


def csp_hash(source: str) -> str:
    """Return the hash by which a content security policy allows an inline script or style."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _theme_and_icon_css() -> Iterator[str]:
    for name, theme in THEMES.items():
        colors = "".join(f"--{key}:{v};" for key, v in asdict(theme).items() if key != "name")
        yield f'[data-theme="{name}"]{{color-scheme:{name};{colors}}}'
    for name in sprite_names():
        if name.startswith("icon-"):
            url = _svg_data_url(sprite_svg(name))
            yield f'[data-icon="{name.removeprefix("icon-")}"]{{--icon:url("{url}")}}'


def _svg_data_url(svg: str) -> str:
    return f"data:image/svg+xml,{quote(svg)}"
