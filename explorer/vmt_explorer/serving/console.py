"""The SQL console. The recorder's read-only layer does the refusing; this shapes the answers."""

import csv
import io
import math

from vmt_explorer.content.plain import Json
from vmt_recorder.analysis.spreadsheets import without_formulas
from vmt_recorder.debug.recording import SimulationRecording
from vmt_recorder.errors import RecordingError
from vmt_recorder.model.values import LARGEST_EXACT_INTEGER

SECONDS = 5.0
MOST_ROWS_SHOWN = 1_000
MOST_ROWS_SAVED = 250_000
MOST_CHARACTERS_SHOWN = 500
MOST_SQL_CHARACTERS = 100_000

_TABLES = {
    "decisions": "What each agent did in each step, and why",
    "trades": "Every exchange, with each side’s utility",
    "steps": "Each step in a few numbers",
    "options": "What each agent weighed (FULL_DEBUG)",
    "events": "Collecting, storing, pairing, births and deaths",
    "partnerships": "Who paired and parted",
    "metrics": "Custom metrics",
    "phases": "The first step of each phase",
    "agents": "The first and last step of each life",
    "calls": "The simulation’s own calls (TRACE)",
    "snapshots": "The whole world, every so many steps",
    "metadata": "The run’s settings",
}
_EXAMPLES = {
    "Latest trades": """SELECT step, agent1_id, agent2_id, quantity_from_agent1, good_from_agent1,
       quantity_from_agent2, good_from_agent2
FROM trades
ORDER BY step DESC
LIMIT 100""",
    "Who gained most": """SELECT agent_id, count(*) AS trades, round(sum(gain), 2) AS gain
FROM (
  SELECT agent1_id AS agent_id, agent1_utility_after - agent1_utility_before AS gain FROM trades
  UNION ALL
  SELECT agent2_id, agent2_utility_after - agent2_utility_before FROM trades
)
GROUP BY agent_id
ORDER BY gain DESC""",
    "What agents did lately, and why": """SELECT decision_type, reason, count(*) AS decisions
FROM decisions
WHERE step > (SELECT max(step) FROM steps) - 100
GROUP BY decision_type, reason
ORDER BY decisions DESC""",
    "One agent’s story": """SELECT step, agent_id, decision_type, reason, current_utility
FROM decisions
WHERE agent_id = (SELECT min(agent_id) FROM agents)
LIMIT 500""",
    "The quietest steps": """SELECT step, active, moves, trade_count
FROM steps
WHERE step > (SELECT min(step) FROM steps)
ORDER BY active, step
LIMIT 20""",
}


def schema(recording: SimulationRecording) -> Json:
    present = {name for (name,) in recording.query("SELECT name FROM sqlite_master").rows}
    tables = [
        {
            "name": n,
            "about": about,
            "columns": recording.query(f"SELECT * FROM {n} LIMIT 0").columns,
        }
        for n, about in _TABLES.items()
        if n in present
    ]
    examples = [{"title": title, "sql": sql} for title, sql in _EXAMPLES.items()]
    return {"tables": tables, "examples": examples}


def answer(recording: SimulationRecording, sql: str) -> Json:
    result = recording.query(_checked(sql), max_rows=MOST_ROWS_SHOWN, seconds=SECONDS)
    rows = [list(map(_shown, row)) for row in result.rows]
    return {"columns": result.columns, "rows": rows, "truncated": result.truncated}


def answer_as_csv(recording: SimulationRecording, sql: str) -> tuple[bytes, int | None]:
    """The file and, if rows were left out, how many it holds."""
    result = recording.query(_checked(sql), max_rows=MOST_ROWS_SAVED, seconds=SECONDS)
    text = io.StringIO()
    rows = (result.columns, *result.rows)
    csv.writer(text).writerows(map(_saved, without_formulas(row)) for row in rows)
    return text.getvalue().encode("utf-8-sig"), len(result.rows) if result.truncated else None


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
