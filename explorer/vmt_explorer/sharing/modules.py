"""Joining the front end's JavaScript modules into one script, for a page to hold inline.

Sites such as Canvas allow an inline script, but no module from a `data:` or `blob:` URL. Modules
must use only named imports and exported declarations, and must not import each other in a cycle.
"""

import json
import posixpath
import re
from graphlib import TopologicalSorter

from vmt_explorer.front_end import read_web_files

_IMPORT = re.compile(r'^import (\{[^}]*\}) from "(\.[\w./-]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:async function|function|class|const)\*? (\w+))", re.MULTILINE)
_JSDOC = re.compile(r"^ */\*\*.*?\*/\n?", re.MULTILINE | re.DOTALL)
_UNSAFE_IN_HTML = re.compile(r"[^\x00-\x7f]|<(?=/script|!--)", re.IGNORECASE)


def build_script(entry: str) -> str:
    """Return a script that runs the module `entry` after all that it imports.

    The script is ASCII, so that its hash stays valid if a server declares the wrong encoding.
    """
    sources, bodies, imports = read_web_files(".js"), dict[str, str](), dict[str, list[str]]()
    pending = [entry]
    while pending:
        if (path := pending.pop()) not in bodies:
            bodies[path], imports[path] = _link_module(path, sources[path])
            pending += imports[path]
    ordered = (bodies[path] for path in TopologicalSorter(imports).static_order())
    return _UNSAFE_IN_HTML.sub(_escape, "const modules = {};\n" + "".join(ordered))


def _link_module(path: str, source: str) -> tuple[str, list[str]]:
    """Return a statement that runs a module and stores its exports, and the paths it imports."""
    imported = list[str]()

    def link(match: re.Match[str]) -> str:
        imported.append(posixpath.normpath(posixpath.join(posixpath.dirname(path), match[2])))
        return f'const {match[1].replace(" as ", ": ")} = modules["vmt/{imported[-1]}"];'

    source = _IMPORT.sub(link, _JSDOC.sub("", source))
    body = f"{_EXPORT.sub('', source)}return {{ {', '.join(_EXPORT.findall(source))} }};"
    return f'modules["vmt/{path}"] = await (async () => {{\n{body}\n}})();\n', imported


def _escape(match: re.Match[str]) -> str:
    return r"\x3c" if match[0] == "<" else json.dumps(match[0])[1:-1]
