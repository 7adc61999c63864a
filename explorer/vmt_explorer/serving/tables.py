"""What the SQL console says of a run's tables, and the queries that it offers."""

import re
from typing import NamedTuple

from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.run.run import Run


class Table(NamedTuple):
    about: str
    kept_from: RecordingLevel = RecordingLevel.ECONOMIC


TABLES = {
    "decisions": Table("What each agent did in each step, and why"),
    "attributes": Table("Each agent’s own numbers and states at each step"),
    "trades": Table("Every exchange, with each side’s utility"),
    "transfers": Table("Gifts, taxes and other goods that moved one way"),
    "steps": Table("Each step in a few numbers", RecordingLevel.SUMMARY),
    "options": Table("What each agent weighed (FULL_DEBUG)", RecordingLevel.FULL_DEBUG),
    "events": Table("Collecting, storing, pairing, births and deaths"),
    "partnerships": Table("Who paired and parted"),
    "metrics": Table("Custom metrics", RecordingLevel.SUMMARY),
    "phases": Table("The first step of each phase", RecordingLevel.SUMMARY),
    "agents": Table("The first and last step of each life"),
    "calls": Table("The simulation’s own calls (TRACE)", RecordingLevel.TRACE),
    "snapshots": Table("The whole world, every so many steps"),
    "metadata": Table("The run’s settings", RecordingLevel.SUMMARY),
}
EXAMPLES = {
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


def explain_empty(run: Run, table: str) -> str | None:
    """Why the table has no rows, whatever happened in the run; None if it can have some."""
    if run.level < (needed := TABLES[table].kept_from):
        return (
            f"The table {table} is empty because this run was recorded at {run.level.name}. "
            f"It is filled from {needed.name} up."
        )
    if table == "trades" and not run.knows_trades:
        return "The table trades is empty because this simulation does not report its trades."
    return None


def notes_on(run: Run, sql: str) -> list[str]:
    """The same, for each table that a query names."""
    named = re.findall(r"""(?:\bfrom|\bjoin|,)\s*["`\[]?(?:main\.)?(\w+)""", sql.lower())
    return [why for table in TABLES if table in named and (why := explain_empty(run, table))]
