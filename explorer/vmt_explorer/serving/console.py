"""The SQL console. The recorder's read-only layer does the refusing; this shapes the answers."""

import csv
import io
import math
import threading
from pathlib import Path

from vmt_explorer.content.pager import explain_no_sql
from vmt_explorer.content.plain import Json
from vmt_explorer.serving.tables import EXAMPLES, TABLES, explain_empty, notes_on
from vmt_recorder.analysis.table_files import without_formulas
from vmt_recorder.errors import RecordingError
from vmt_recorder.formats.vmtrec.database import Database, QueryResult
from vmt_recorder.model.values import LARGEST_EXACT_INTEGER
from vmt_recorder.run.run import Run

SECONDS = 5.0
MOST_ROWS_SHOWN = 1_000
MOST_ROWS_SAVED = 250_000
MOST_BYTES_SHOWN = 2**24
MOST_BYTES_SAVED = 2**26
MOST_CHARACTERS_SHOWN = 500
MOST_SQL_CHARACTERS = 100_000


class Console:
    """Has a connection of its own, so that closing it ends the query that is under way."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._lock = threading.Lock()
        # One answer is in memory at a time, however many are asked for.
        self._turn = threading.Lock()
        self._opened: Database | None = None
        self._closed = False

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._opened is not None:
                self._opened.close()

    def schema(self) -> Json:
        database = self._database()
        tables = [
            {
                "name": name,
                "about": table.about,
                "columns": [column[1] for column in columns],
                "empty": explain_empty(self._run, name),
            }
            for name, table in TABLES.items()
            if (columns := database.rows(f"PRAGMA table_info({name})"))
        ]
        examples = [
            {"title": title, "sql": sql}
            for title, sql in EXAMPLES.items()
            if not notes_on(self._run, sql)
        ]
        return {"tables": tables, "examples": examples}

    def answer(self, sql: str) -> Json:
        with self._turn:
            result = self._query(sql, MOST_ROWS_SHOWN, MOST_BYTES_SHOWN)
            rows = [list(map(_shown, row)) for row in result.rows]
        return {
            "columns": result.columns,
            "rows": rows,
            "truncated": result.truncated,
            "notes": notes_on(self._run, sql),
        }

    def answer_as_csv(self, sql: str) -> tuple[bytes, int | None]:
        """The file and, if rows were left out, how many it holds."""
        content = io.BytesIO()
        with self._turn, io.TextIOWrapper(content, "utf-8-sig", newline="") as text:
            result = self._query(sql, MOST_ROWS_SAVED, MOST_BYTES_SAVED)
            writer = csv.writer(text)
            for row in (result.columns, *result.rows):
                self._require_open()
                writer.writerow(map(_saved, without_formulas(row)))
            text.flush()
            return content.getvalue(), len(result.rows) if result.truncated else None

    def _query(self, sql: str, most_rows: int, most_bytes: int) -> QueryResult:
        return self._database().query(_checked(sql), (), most_rows, SECONDS, most_bytes)

    def _database(self) -> Database:
        with self._lock:
            self._require_open()
            if self._opened is None:
                self._opened = self._open()
            return self._opened

    def _open(self) -> Database:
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

    def _require_open(self) -> None:
        if self._closed:
            raise RecordingError("The explorer has stopped.")


def _checked(sql: str) -> str:
    if not sql.strip():
        raise RecordingError("There is no query. Type a SELECT, or choose an example.")
    if len(sql) > MOST_SQL_CHARACTERS:
        raise RecordingError(f"A query has at most {MOST_SQL_CHARACTERS:,} characters. Shorten it.")
    return sql


def _shown(value: object) -> object:
    if isinstance(value, bytes):
        return f"({len(value):,} bytes)"
    if isinstance(value, str) and len(value) > MOST_CHARACTERS_SHOWN:
        return f"{value[:MOST_CHARACTERS_SHOWN]}… ({len(value):,} characters)"
    if isinstance(value, int) and abs(value) > LARGEST_EXACT_INTEGER:
        return str(value)
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _saved(value: object) -> object:
    return f"0x{value.hex()}" if isinstance(value, bytes) else value
