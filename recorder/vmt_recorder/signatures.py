"""File suffixes of the two recording formats, and detecting a file's format from its content."""

import sqlite3
from contextlib import closing
from pathlib import Path

from vmt_recorder.errors import RecordingError, file_errors

PLAYBACK_SUFFIX = ".vmtplay"
DEBUG_SUFFIX = ".vmtrec"
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".xls", ".xlsx", ".xlsm", ".ods", ".parquet")
"""The suffixes of the files that the viewer imports, and that `vmt import` takes from a folder."""
PLAYBACK_MAGIC = b"\x89VMTPLAY\r\n\x1a\n"
_MAGICS = {PLAYBACK_SUFFIX: PLAYBACK_MAGIC, DEBUG_SUFFIX: b"SQLite format 3\x00"}
_DATABASE_ERROR_CODES = sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_READONLY


def strip_run_suffix(path: Path) -> Path:
    """Return `path` without its `.vmtrec` or `.vmtplay` suffix, if it has one."""
    return path.with_suffix("") if path.suffix.lower() in _MAGICS else path


def run_paths(path: Path) -> tuple[Path, Path]:
    """Return the paths of a run's `.vmtrec` and `.vmtplay`, given either of them or their stem."""
    stem = strip_run_suffix(path)
    return Path(f"{stem}{DEBUG_SUFFIX}"), Path(f"{stem}{PLAYBACK_SUFFIX}")


def with_journal(paths: list[Path]) -> list[Path]:
    """Return `paths` plus the path of the SQLite journal of each `.vmtrec` among them.

    A journal left by a crash must move with its database, or SQLite would apply it to another.
    """
    return paths + [Path(f"{path}-journal") for path in paths if path.suffix == DEBUG_SUFFIX]


def detect_suffix(path: Path) -> str:
    """Return ".vmtplay" or ".vmtrec" according to the file's content, whatever its name."""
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
    if path.suffix.lower() in TABLE_SUFFIXES:
        raise RecordingError(f"{path} is a table. Make a recording of it first, with `vmt import`.")
    raise RecordingError(f"{path} is not a VMT recording. Name a .vmtplay or a .vmtrec.")


def sqlite_uri(path: Path, mode: str) -> str:
    # as_uri() puts a Windows network host in the authority, which SQLite needs to be empty.
    uri = path.absolute().as_uri()
    uri = uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)
    return f"{uri}?mode={mode}"


def _is_sqlite(path: Path) -> bool:
    """Ask SQLite whether this is a database, as a plain open and close would drop our locks."""
    if path.stat().st_size < len(_MAGICS[DEBUG_SUFFIX]):
        return False
    try:
        with closing(sqlite3.connect(sqlite_uri(path, "ro"), timeout=0, uri=True)) as connection:
            connection.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        return error.sqlite_errorcode & 0xFF in _DATABASE_ERROR_CODES
    return True


def require_format(path: Path, suffix: str) -> None:
    """Raise `RecordingError` unless the file's content is in the format that `suffix` names."""
    if (found := detect_suffix(path)) != suffix:
        raise RecordingError(f"{path} is a {found} file. Name the run's {suffix} instead.")


def version_error(path: Path, version: int, supported: int) -> RecordingError:
    return RecordingError(
        f"{path} is in format version {version}, and this vmt-playback reads up to version "
        f"{supported}. Upgrade vmt-playback to open it."
    )
