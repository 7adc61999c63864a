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
    sources, imports = read_web_files(".js"), dict[str, str]()

    def embed(path: str) -> str:
        """Embed a module and those that it imports, and return its name in the import map."""
        name, folder = MODULE_PREFIX + path, posixpath.dirname(path)
        if name not in imports:
            imports[name] = ""  # Modules may import each other.
            # A module loaded from a data: URL has no folder, so relative imports would fail.
            source = _RELATIVE_IMPORT.sub(
                lambda match: embed(posixpath.normpath(posixpath.join(folder, match[0]))),
                _JSDOC.sub("", sources[path]),
            )
            encoded = base64.b64encode(source.encode()).decode()
            imports[name] = f"data:text/javascript;base64,{encoded}"
        return name

    embed(entry)
    return json.dumps({"imports": imports})
