"""Creating and identifying a `.vmtrec`, and encoding its metadata. Tables are in `schema.sql`."""

import json
import sqlite3
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import Any

from vmt_recorder.errors import RecordingError
from vmt_recorder.model.messages import check_nesting
from vmt_recorder.signatures import version_error

APPLICATION_ID = int.from_bytes(b"VMTR", "big")
VERSION = 1
SELECT_METADATA = "SELECT key, value, is_json FROM metadata"
AGENT_BITS = 24
"""A decision's id is its step shifted left by this many bits, plus its agent's number."""


def decision_id_range(first_step: str, last_step: str) -> str:
    """Return the SQL `BETWEEN` test for the decision ids of a range of steps."""
    return f"BETWEEN {first_step} << {AGENT_BITS} AND (({last_step} + 1) << {AGENT_BITS}) - 1"


def create_tables(connection: sqlite3.Connection) -> None:
    pragmas = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {VERSION};"
    tables = f"{_read_sql_file('schema')} {_read_sql_file('additions')}"
    connection.executescript(f"BEGIN; {pragmas} {tables} COMMIT;")


def add_newer_tables(connection: sqlite3.Connection) -> None:
    """Add the tables that a file of an earlier version lacks, so that it can be appended to."""
    connection.executescript(f"BEGIN; {_read_sql_file('additions')} COMMIT;")


def _read_sql_file(name: str) -> str:
    return files(__package__).joinpath(f"{name}.sql").read_text(encoding="utf-8")


def check_format(connection: sqlite3.Connection, path: Path) -> None:
    """Raise `RecordingError` unless the database is a `.vmtrec` of a supported version."""
    if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise RecordingError(f"{path} is a SQLite database, but not a VMT recording.")
    if (version := connection.execute("PRAGMA user_version").fetchone()[0]) > VERSION:
        raise version_error(path, version, VERSION)


def metadata_rows(metadata: dict[str, Any]) -> list[tuple[str, str, bool]]:
    """Convert metadata to (key, text, whether the text is JSON) rows for the `metadata` table."""
    return [
        (key, value, False) if isinstance(value, str) else (key, json.dumps(value), True)
        for key, value in metadata.items()
    ]


def parse_metadata(rows: Iterable[tuple[Any, ...]]) -> dict[str, Any]:
    metadata = {str(key): json.loads(text) if is_json else str(text) for key, text, is_json in rows}
    check_nesting(metadata)
    return metadata


def is_busy(error: Exception) -> bool:
    """Return whether `error` means that another connection has the database locked."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY
