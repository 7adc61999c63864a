"""The SQL console's results, as JSON and CSV. The recorder enforces read-only access."""

import csv
import io
import math
import threading
from pathlib import Path

from vmt_explorer.content.json_values import Json
from vmt_explorer.content.pager import explain_no_sql
from vmt_explorer.serving.tables import (
    EXAMPLE_QUERIES,
    TABLE_INFO,
    empty_table_notices,
    explain_empty_table,
)
from vmt_recorder.analysis import escape_formulas
from vmt_recorder.errors import RecordingError
from vmt_recorder.formats import Database, QueryResult
from vmt_recorder.model import MAX_EXACT_INTEGER
from vmt_recorder.run import RunReader

QUERY_TIMEOUT_SECONDS = 5.0
MAX_DISPLAYED_ROWS = 1_000
MAX_CSV_ROWS = 250_000
MAX_DISPLAYED_BYTES = 2**24
MAX_CSV_BYTES = 2**26
MAX_CELL_CHARACTERS = 500
MAX_SQL_CHARACTERS = 100_000


class SqlConsole:
    """Runs users' SQL on a separate connection, so that closing it interrupts a running query."""

    def __init__(self, run: RunReader) -> None:
        self._run = run
        self._lock = threading.Lock()
        # Queries run one at a time, so that only one result is in memory.
        self._query_lock = threading.Lock()
        self._connection: Database | None = None
        self._closed = False

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._connection is not None:
                self._connection.close()

    def schema(self) -> Json:
        """Return the database's tables and columns, and example queries that suit this run."""
        database = self._get_or_open_database()
        tables = [
            {
                "name": name,
                "about": table.about,
                "columns": [column[1] for column in columns],
                "empty": explain_empty_table(self._run, name),
            }
            for name, table in TABLE_INFO.items()
            if (columns := database.rows(f"PRAGMA table_info({name})"))
        ]
        examples = [
            {"title": title, "sql": sql}
            for title, sql in EXAMPLE_QUERIES.items()
            if not empty_table_notices(self._run, sql)
        ]
        return {"tables": tables, "examples": examples}

    def answer(self, sql: str) -> Json:
        """Run `sql` and return its columns and first rows as JSON."""
        with self._query_lock:
            result = self._query(sql, MAX_DISPLAYED_ROWS, MAX_DISPLAYED_BYTES)
            rows = [list(map(_display_value, row)) for row in result.rows]
        return {
            "columns": result.columns,
            "rows": rows,
            "truncated": result.truncated,
            "notes": empty_table_notices(self._run, sql),
        }

    def answer_as_csv(self, sql: str) -> tuple[bytes, int | None]:
        """Run `sql` and return the CSV file, and its row count if it was truncated."""
        content = io.BytesIO()
        with self._query_lock, io.TextIOWrapper(content, "utf-8-sig", newline="") as text:
            result = self._query(sql, MAX_CSV_ROWS, MAX_CSV_BYTES)
            writer = csv.writer(text)
            for row in (result.columns, *result.rows):
                self._raise_if_closed()
                writer.writerow(map(_hex_if_bytes, escape_formulas(row)))
            text.flush()
            return content.getvalue(), len(result.rows) if result.truncated else None

    def _query(self, sql: str, max_rows: int, max_bytes: int) -> QueryResult:
        return self._get_or_open_database().query(
            _validate_sql(sql), (), max_rows, QUERY_TIMEOUT_SECONDS, max_bytes
        )

    def _get_or_open_database(self) -> Database:
        with self._lock:
            self._raise_if_closed()
            if self._connection is None:
                self._connection = self._open_database()
            return self._connection

    def _open_database(self) -> Database:
        if self._run.debug is None:
            raise RecordingError(explain_no_sql(self._run))
        if not self._run.files.replaced:
            database = Database(Path(self._run.debug.filepath))
            if not self._run.files.replaced:
                return database
            database.close()
        raise RecordingError(
            "SQL cannot reach this run, because its files have been replaced or removed. "
            "Start vmt-explorer again to query what is there now."
        )

    def _raise_if_closed(self) -> None:
        if self._closed:
            raise RecordingError("The explorer has stopped.")


def _validate_sql(sql: str) -> str:
    """Return `sql` unchanged. Raises `RecordingError` if it is blank or too long."""
    if not sql.strip():
        raise RecordingError("There is no query. Type a SELECT, or choose an example.")
    if len(sql) > MAX_SQL_CHARACTERS:
        raise RecordingError(f"A query has at most {MAX_SQL_CHARACTERS:,} characters. Shorten it.")
    return sql


def _display_value(value: object) -> object:
    """Return a cell's value for the page, with blobs, long text and huge numbers as strings."""
    if isinstance(value, bytes):
        return f"({len(value):,} bytes)"
    if isinstance(value, str) and len(value) > MAX_CELL_CHARACTERS:
        return f"{value[:MAX_CELL_CHARACTERS]}… ({len(value):,} characters)"
    if isinstance(value, int) and abs(value) > MAX_EXACT_INTEGER:
        return str(value)
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _hex_if_bytes(value: object) -> object:
    return f"0x{value.hex()}" if isinstance(value, bytes) else value
