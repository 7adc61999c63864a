"""Telling the two kinds of recording apart by their first bytes."""

import sqlite3
from contextlib import closing
from pathlib import Path

from vmt_recorder.errors import RecordingError, file_errors

PLAYBACK_SUFFIX = ".vmtplay"
DEBUG_SUFFIX = ".vmtrec"
PLAYBACK_MAGIC = b"\x89VMTPLAY\r\n\x1a\n"
_MAGICS = {PLAYBACK_SUFFIX: PLAYBACK_MAGIC, DEBUG_SUFFIX: b"SQLite format 3\x00"}
_ERRORS_OF_A_DATABASE = sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_READONLY


def stem_of(path: Path) -> Path:
    """The path without the suffix of a recording, if it has one."""
    return path.with_suffix("") if path.suffix.lower() in _MAGICS else path


def suffix_by_content(path: Path) -> str:
    """Which kind of recording the file is, whatever it is called."""
    with file_errors(path, "read"):
        if not path.exists():
            raise RecordingError(f"There is no recording at {path}. Check the name and the folder.")
        if not path.is_file():
            raise RecordingError(f"{path} is not a file. Name a .vmtplay or a .vmtrec.")
        if path.suffix != PLAYBACK_SUFFIX and _is_sqlite(path):
            return DEBUG_SUFFIX
        with path.open("rb") as file:
            start = file.read(16)
    if not start:
        raise RecordingError(f"{path} is empty. Copy it again, or record the run again.")
    for suffix, magic in _MAGICS.items():
        if start.startswith(magic):
            return suffix
    raise RecordingError(f"{path} is not a VMT recording. Name a .vmtplay or a .vmtrec.")


def sqlite_uri(path: Path, mode: str) -> str:
    # An empty authority lets a Windows network path through, whose host as_uri() puts there.
    uri = path.absolute().as_uri()
    uri = uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)
    return f"{uri}?mode={mode}"


def _is_sqlite(path: Path) -> bool:
    """Only SQLite can close a database without dropping this process's locks on it."""
    if path.stat().st_size < len(_MAGICS[DEBUG_SUFFIX]):
        return False
    try:
        with closing(sqlite3.connect(sqlite_uri(path, "ro"), timeout=0, uri=True)) as connection:
            connection.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        return error.sqlite_errorcode & 0xFF in _ERRORS_OF_A_DATABASE
    return True


def require_kind(path: Path, suffix: str) -> None:
    if (found := suffix_by_content(path)) != suffix:
        raise RecordingError(f"{path} is a {found} file. Name the run's {suffix} instead.")


def too_new(path: Path, version: int, supported: int) -> RecordingError:
    return RecordingError(
        f"{path} is in format version {version}, and this vmt-playback reads up to version "
        f"{supported}. Upgrade vmt-playback to open it."
    )
