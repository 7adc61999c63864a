"""Reading the decisions of many steps as columns, which keep the file's dictionary encoding.

The `decisions` view repeats each inventory and label in every row, and converting those to Python
objects takes most of the time of reading it. These columns hold what the view holds.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from vmt_recorder.formats.vmtrec.layout import DECISION_COLUMNS
from vmt_recorder.formats.vmtrec.pages import IN_RANGE, PagedDatabase, SqlRow
from vmt_recorder.formats.vmtrec.schema import AGENT_BITS, decision_id_range
from vmt_recorder.model.columns import find_rows
from vmt_recorder.model.values import Categorical, id_column

Columns = dict[str, Categorical[Any]]

_STORED_COLUMNS = {
    "carrying_inventory": "carrying",
    "home_inventory": "stored",
    "choice": "choice",
    "arguments": "reason_arguments",
    "position_x": "x",
    "position_y": "y",
    "current_utility": "utility",
    "target_x": "target_x",
    "target_y": "target_y",
    "trade_partner_id": "partner",
    "expected_utility": "expected",
    "utility_gain": "gain",
    "alternatives_considered": "alternatives",
}
_CHOICE_COLUMNS = (
    *("decision_type", "target_resource", "trade_give", "trade_receive", "intent", "reason"),
    *("source", "expects_no_more"),
)
_SELECT_ROWS = f"""SELECT id, {", ".join(_STORED_COLUMNS.values())} FROM decision_rows
    WHERE id {decision_id_range(":first", ":last")}"""
_KEYS_PER_QUERY = 900


def read_decision_pages(file: PagedDatabase, first: int, last: int) -> Iterator[Columns]:
    """Yield the `DECISION_COLUMNS` in pages of whole steps, ordered by step and agent."""
    for span in file.agent_page_ranges(first, last):
        if rows := file.rows(_SELECT_ROWS, span):
            page = file.convert(_decode_page, [(file, span, rows)])[0]
            if len(page["step"].codes):
                yield page


def _decode_page(file: PagedDatabase, span: dict[str, int], rows: list[SqlRow]) -> Columns:
    ids, *stored = zip(*rows, strict=True)
    found = dict(zip(_STORED_COLUMNS, map(Categorical.from_values, stored), strict=True))
    for name in ("carrying_inventory", "home_inventory"):
        found[name] = _decode(file, "inventories", ["json"], found[name])["json"]
    found |= _decode(file, "choices", _CHOICE_COLUMNS, found["choice"])
    if found["arguments"].names != (None,):
        reasons = dict[int, Any](
            file.rows(f"SELECT id, reason FROM decisions WHERE {IN_RANGE}", span)
        )
        found["reason"] = Categorical.from_values(list(map(reasons.get, ids)))
    utility, expected = found["current_utility"], found["expected_utility"]
    is_utility = found["expects_no_more"].map(bool).equals(True)
    codes = np.where(is_utility, utility.codes, expected.codes + len(utility.names))
    found["expected_utility"] = Categorical(codes, utility.names + expected.names)

    steps, numbers = np.divmod(id_column(ids), 2**AGENT_BITS)
    known_steps = file.read(int, f"SELECT step FROM steps WHERE {IN_RANGE} ORDER BY step", span)
    agents = _look_up(file, "agents", "number", ["agent_id"], np.unique(numbers).tolist())
    known_numbers = sorted(agents, key=lambda number: _sort_key(*agents[number]))
    steps = find_rows(steps, id_column(known_steps))
    numbers = find_rows(numbers, id_column(known_numbers))
    found["step"] = Categorical(steps, tuple(known_steps))
    found["agent_id"] = Categorical(numbers, tuple(agents[each][0] for each in known_numbers))
    order = np.lexsort((numbers, steps))
    order = order[(steps[order] >= 0) & (numbers[order] >= 0)]
    return {name: found[name].take(order) for name in DECISION_COLUMNS}


def _decode(
    file: PagedDatabase, table: str, columns: Sequence[str], coded: Categorical[Any]
) -> Columns:
    """Return the `columns` that a column of codes stands for in `table`, or None if it has none."""
    found, missing = _look_up(file, table, "code", columns, coded.names), (None,) * len(columns)
    values = zip(*(found.get(code, missing) for code in coded.names), strict=True)
    return {
        name: Categorical(coded.codes, each) for name, each in zip(columns, values, strict=True)
    }


def _look_up(
    file: PagedDatabase, table: str, key: str, columns: Sequence[str], keys: Sequence[Any]
) -> dict[Any, SqlRow]:
    """Return the `columns` of the rows of `table` that have these values of `key`."""
    rows = []
    for start in range(0, len(keys), _KEYS_PER_QUERY):
        chunk = keys[start : start + _KEYS_PER_QUERY]
        condition = f"{key} IN ({', '.join('?' * len(chunk))})"
        rows += file.rows(
            f"SELECT {key}, {', '.join(columns)} FROM {table} WHERE {condition}", chunk
        )
    return {row[0]: row[1:] for row in rows}


def _sort_key(value: Any) -> tuple[bool, Any]:
    """Order values as SQLite does, with any text that damage has made of a number last."""
    return (False, value) if isinstance(value, int | float) else (True, str(value))
