"""Removing folder names from error text, since they identify the user and recordings are shared."""

import re

_ROOT = r"(?:[A-Za-z]:|~\w*|\.\.?)?"
_ROOTED_PATH = re.compile(
    rf"""
    # A path does not start within a word, a sum or a web address.
    (?: (?<![\w/\\.…)\]]) (?!(?<=:)//) {_ROOT} | (?<=://)(?=/) )
    [\\/]++
    (?:                                 # Each folder may have spaces inside it, but
        (?!\s) [^\\/\n:;"<>|]++
        (?<![\s'(\[=~…]) (?<!\s\.) [\\/]++  # cannot end like the words before a second path.
    )+
    (?P<name> [^\\/\s:;,"'<>|()]* )
    """,
    re.VERBOSE,
)
_QUOTED_PATH = re.compile(r"""(['"])((?!\w{2,}://)[^'"\n]*[\\/])([^'"\\/\n]*)\1""")
_FILE_NAME = re.compile(r".+\.\w{1,8}")
_HOME_PARENT = re.compile(r"[\\/](home|Users)[\\/]+$")


def redact_paths(text: str) -> str:
    """Shorten each path to its file's name, as in `…/prices.csv`, and each folder to `…`."""
    return _ROOTED_PATH.sub(_shorten_path_match, _QUOTED_PATH.sub(_shorten_quoted_path_match, text))


def _shorten_path_match(match: re.Match[str]) -> str:
    name = match["name"].rstrip(".")
    folders = match[0].removesuffix(match["name"])
    return _shorten_path(folders, name) + match["name"].removeprefix(name)


def _shorten_quoted_path_match(match: re.Match[str]) -> str:
    quote, folders, name = match.groups()
    is_rooted = re.match(rf"{_ROOT}[\\/]", folders) and len(name + folders) > 2
    if not (is_rooted or _FILE_NAME.fullmatch(name)):
        return match[0]
    return f"{quote}{_shorten_path(folders, name)}{quote}"


def _shorten_path(folders: str, name: str) -> str:
    """Return `…/name` if the path ends in a file's name, and otherwise only `…`."""
    is_file = _FILE_NAME.fullmatch(name) and not _HOME_PARENT.search(folders)
    return f"…/{name}" if is_file else "…"
