"""The front end's own modules, made loadable from inside one file."""

import base64
import json
import posixpath
import re

from vmt_explorer.shell import web_files

_IMPORT = re.compile(r'(?<=\bfrom ")\.\.?/[\w./-]+\.js(?=";)')
PREFIX = "vmt/"


def import_map(entry: str) -> str:
    """An import map that holds `entry` and all that it imports, each named `PREFIX` + its path."""
    sources, waiting = web_files(".js"), [entry]
    imports: dict[str, str] = {}
    while waiting:
        name = waiting.pop()
        if PREFIX + name not in imports:
            source, needed = _with_mapped_imports(name, sources[name])
            encoded = base64.b64encode(source.encode()).decode()
            imports[PREFIX + name] = f"data:text/javascript;base64,{encoded}"
            waiting += needed
    return json.dumps({"imports": imports})


def _with_mapped_imports(name: str, source: str) -> tuple[str, list[str]]:
    """A module at a data: address has no folder, so its relative imports would lead nowhere."""

    def path(relative: str) -> str:
        return posixpath.normpath(posixpath.join(posixpath.dirname(name), relative))

    mapped = _IMPORT.sub(lambda match: PREFIX + path(match[0]), source)
    return mapped, list(map(path, _IMPORT.findall(source)))
