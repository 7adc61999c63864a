"""Embedding the front end's JavaScript modules in one file, through an import map."""

import base64
import json
import posixpath
import re

from vmt_explorer.front_end import read_web_files

_RELATIVE_IMPORT = re.compile(r'(?<=\bfrom ")\.\.?/[\w./-]+\.js(?=";)')
_JSDOC = re.compile(r"^ */\*\*.*?\*/", re.MULTILINE | re.DOTALL)
MODULE_PREFIX = "vmt/"


def build_import_map(entry: str) -> str:
    """Return an import map that embeds `entry` and its imports as `MODULE_PREFIX` + its path."""
    sources, pending = read_web_files(".js"), [entry]
    imports: dict[str, str] = {}
    while pending:
        name = pending.pop()
        if MODULE_PREFIX + name not in imports:
            source, needed = _rewrite_imports(name, _JSDOC.sub("", sources[name]))
            encoded = base64.b64encode(source.encode()).decode()
            imports[MODULE_PREFIX + name] = f"data:text/javascript;base64,{encoded}"
            pending += needed
    return json.dumps({"imports": imports})


def _rewrite_imports(name: str, source: str) -> tuple[str, list[str]]:
    """Return `source` with import-map names for its relative imports, and the imported paths.

    A module loaded from a data: URL has no folder, so relative imports would fail.
    """

    def path(relative: str) -> str:
        return posixpath.normpath(posixpath.join(posixpath.dirname(name), relative))

    mapped = _RELATIVE_IMPORT.sub(lambda match: MODULE_PREFIX + path(match[0]), source)
    return mapped, list(map(path, _RELATIVE_IMPORT.findall(source)))
