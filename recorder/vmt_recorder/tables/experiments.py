"""The layouts of two programs for experiments: z-Tree's session file and oTree's wide export."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import pandas as pd

from vmt_recorder.errors import RecordingError
from vmt_recorder.tables.agent_run import RunTables
from vmt_recorder.tables.files import TextSource
from vmt_recorder.tables.report import Report, list_names
from vmt_recorder.tables.table import Table, describe_files, with_mixed_columns_as_text

_ZTREE_HEADER = re.compile(r"[^\t,;\n]+([\t,;])-?\d+\1\w+\1Period\b")
_ZTREE_OWN_TABLES = ("clients", "participations", "treatments", "session", "sessionglobals")
_OTREE_ROUND_COLUMN = re.compile(r"(\w+)\.(\d+)\.((?:player|group|subsession)\..+)")


def is_ztree_session(source: TextSource) -> bool:
    return bool(_ZTREE_HEADER.match(source.start))


def read_ztree_sessions(sources: Sequence[TextSource], report: Report) -> RunTables:
    """Read the subjects as agents and the globals as series. Each treatment is a run."""
    rows: dict[str, dict[tuple[str, int], dict[str, str]]] = defaultdict(dict)
    for source in sources:
        for name, number, row in _ztree_rows(source):
            rows[name][source.name, number] = row
    name = describe_files([source.name for source in sources])
    if "subjects" not in rows:
        raise RecordingError(f"There are no agents in {name}: its subjects table has no rows.")
    others = rows.keys() - {"subjects", "globals", *_ZTREE_OWN_TABLES}
    if unread := [n for n in sorted(others) if any(len(row) > 3 for row in rows[n].values())]:
        report.omissions.append(f"z-Tree’s other tables are left out: {list_names(unread)}.")
    options, known = sources[0].options, {"step": "Period", "id": "Subject"}

    def table(title: str) -> Table:
        data = pd.DataFrame(rows[title].values(), pd.MultiIndex.from_tuples(rows[title]))
        return Table(name, data.astype("category"), options, report, "point", known_columns=known)

    return RunTables(table("subjects"), [table("globals")] if "globals" in rows else [])


def _ztree_rows(source: TextSource) -> list[tuple[str, int, dict[str, str]]]:
    """Return the table's name, the line's number and the values of each row that is no header."""
    separator = match[1] if (match := _ZTREE_HEADER.match(source.start)) else "\t"
    headers: dict[str, list[str]] = {}
    found = []
    try:
        lines = list(csv.reader(io.StringIO(source.read_text()), delimiter=separator))
    except csv.Error as error:
        raise RecordingError(f"{source.name} is not a z-Tree session file: {error}.") from None
    for number, line in enumerate(lines, 1):
        if len(line) < 4:
            continue
        session, treatment, name, *cells = line
        if cells[0] == "Period":
            headers[name] = cells
        elif name in headers:
            values = {n: cell for n, cell in zip(headers[name], cells, strict=False) if n and cell}
            found.append((name, number, {"session": session, "treatment": treatment, **values}))
    return found


def with_row_for_each_round(table: Table) -> Table:
    """Reshape oTree's export of all apps, which has columns such as `auction.3.player.bid`.

    Any other table is returned unchanged. Each app becomes a run.
    """
    rounds: dict[tuple[str, int], dict[str, str]] = defaultdict(dict)
    for match in filter(None, map(_OTREE_ROUND_COLUMN.fullmatch, table.columns)):
        rounds[match[1], int(match[2])][match[0]] = match[3]
    if not rounds:
        return table
    shared = table.without(name for columns in rounds.values() for name in columns).data
    parts: list[Any] = []
    for (app, number), names in rounds.items():
        own = table.data[list(names)].rename(columns=names)
        keys = {"app": app, "subsession.round_number": number}
        # A participant of another session has nothing in the rounds of this one's apps.
        parts.append(pd.concat([shared, own], axis=1).assign(**keys)[own.notna().any(axis=1)])
    data = pd.concat(parts)
    return table.with_data(with_mixed_columns_as_text(data))
