"""What identifies a `.vmtrec`, and how its metadata is kept. The tables are in `schema.sql`."""

import json
import sqlite3
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import Any

from vmt_recorder.errors import RecordingError
from vmt_recorder.model.messages import check_nesting
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.signatures import too_new

APPLICATION_ID = int.from_bytes(b"VMTR", "big")
VERSION = 1
AGENT_BITS = 24
"""A decision's id is its step, shifted by this much, plus its agent's number."""

SNAPSHOT_INTERVALS = {
    RecordingLevel.ECONOMIC: 100,
    RecordingLevel.FULL_DEBUG: 50,
    RecordingLevel.TRACE: 10,
}


def create_tables(connection: sqlite3.Connection) -> None:
    marks = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {VERSION};"
    connection.executescript(f"BEGIN; {marks} {_sql('schema')} {_sql('additions')} COMMIT;")


def add_newer_tables(connection: sqlite3.Connection) -> None:
    """Bring a file of version 1.0 up to date, so that a run can go on in it."""
    connection.executescript(f"BEGIN; {_sql('additions')} COMMIT;")


def _sql(name: str) -> str:
    return files(__package__).joinpath(f"{name}.sql").read_text(encoding="utf-8")


def check_identity(connection: sqlite3.Connection, path: Path) -> None:
    if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise RecordingError(f"{path} is a SQLite database, but not a VMT recording.")
    if (version := connection.execute("PRAGMA user_version").fetchone()[0]) > VERSION:
        raise too_new(path, version, VERSION)


def metadata_rows(metadata: dict[str, Any]) -> list[tuple[str, str, bool]]:
    return [
        (key, value, False) if isinstance(value, str) else (key, json.dumps(value), True)
        for key, value in metadata.items()
    ]


def metadata_from(rows: Iterable[tuple[Any, ...]]) -> dict[str, Any]:
    metadata = {str(key): json.loads(text) if is_json else str(text) for key, text, is_json in rows}
    check_nesting(metadata)
    return metadata


def is_busy(error: Exception) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY
