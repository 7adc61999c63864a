"""The table descriptions and example queries that the SQL console shows."""

import re
from typing import NamedTuple

from vmt_recorder.model import RecordingLevel, is_version_1_2_or_later
from vmt_recorder.run import RunReader


class TableInfo(NamedTuple):
    """A SQL table's description, and the lowest recording level at which it gets rows."""

    about: str
    min_level: RecordingLevel = RecordingLevel.ECONOMIC


TABLE_INFO = {
    "decisions": TableInfo("What each agent did in each step, and why"),
    "attributes": TableInfo("Each agent’s own numbers and states at each step"),
    "links": TableInfo("The ids that each agent links to at each step, by name"),
    "model_values": TableInfo(
        "The model’s own numbers and text at each step", RecordingLevel.SUMMARY
    ),
    "trades": TableInfo("Every exchange, with each side’s utility"),
    "transfers": TableInfo("Gifts, taxes and other goods that moved one way"),
    "steps": TableInfo("Each step in a few numbers", RecordingLevel.SUMMARY),
    "options": TableInfo("What each agent weighed (FULL_DEBUG)", RecordingLevel.FULL_DEBUG),
    "events": TableInfo("Collecting, storing, pairing, births and deaths"),
    "partnerships": TableInfo("Who paired and parted"),
    "metrics": TableInfo("Custom metrics", RecordingLevel.SUMMARY),
    "phases": TableInfo("The first step of each phase", RecordingLevel.SUMMARY),
    "agents": TableInfo("The first and last step of each life"),
    "calls": TableInfo("The simulation’s own calls (TRACE)", RecordingLevel.TRACE),
    "snapshots": TableInfo("The whole world, every so many steps"),
    "metadata": TableInfo("The run’s settings", RecordingLevel.SUMMARY),
}
EXAMPLE_QUERIES = {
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


def explain_empty_table(run: RunReader, table: str) -> str | None:
    """Return why this run cannot have rows in `table`, or None if it can."""
    if run.level < (needed := TABLE_INFO[table].min_level):
        return (
            f"The table {table} is empty because this run was recorded at {run.level.name}. "
            f"It is filled from {needed.name} up."
        )
    if table in ("links", "model_values") and not is_version_1_2_or_later(run.metadata):
        return (
            f"The table {table} is empty because this run is from a release that did not fill it."
        )
    if table == "trades" and not run.reports_trades:
        return "The table trades is empty because this simulation does not report its trades."
    return None


def empty_table_notices(run: RunReader, sql: str) -> list[str]:
    """Return a notice for each table named in `sql` that cannot have rows in this run."""
    named = re.findall(r"""(?:\bfrom|\bjoin|,)\s*["`\[]?(?:main\.)?(\w+)""", sql.lower())
    return [
        why for table in TABLE_INFO if table in named and (why := explain_empty_table(run, table))
    ]
