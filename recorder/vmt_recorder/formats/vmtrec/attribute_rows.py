"""Agents' attributes and states as rows, which are written only where a value changes."""

import sqlite3
from typing import Any

import numpy as np

from vmt_recorder.formats.vmtrec.batch import Batch
from vmt_recorder.model.columns import AgentColumns
from vmt_recorder.model.values import ABSENT, Coded, Ints, Mask, absent_column, id_column


class AttributeRows:
    def __init__(self, connection: sqlite3.Connection, batch: Batch) -> None:
        self._batch = batch
        self._codes = dict(connection.execute("SELECT name, code FROM attribute_names"))
        self._last = AgentColumns.of(id_column([]))

    def add(self, step: int, agents: AgentColumns) -> None:
        was, self._last = self._last, agents
        names = {**was.attributes, **was.states, **agents.attributes, **agents.states}
        if not names:
            return
        # A newborn is compared with one more row of the earlier frame, which holds nothing.
        rows = None if agents.has_ids(was.id) else was.rows_of(agents.id)
        parts = []
        for name in names:
            numbers, states = _values(agents, name)
            changed = _differ((numbers, states), _values(was, name, rows))
            parts.append((agents.id[changed], numbers[changed], states.take(changed)))
        self._add_rows(step, list(names), parts)

    def _add_rows(self, step: int, names: list[str], parts: list[tuple[Any, Any, Any]]) -> None:
        ids, numbers, states = zip(*parts, strict=True)
        codes = np.repeat(list(map(self._code, names)), list(map(len, ids)))
        columns = {
            "step": np.full(len(codes), step),
            "agent_id": np.concatenate(ids),
            "name": codes,
        }
        values = {"number": np.concatenate(numbers), "state": Coded.join(states).tolist()}
        self._batch.add_columns("attribute_rows", columns | values)

    def _code(self, name: str) -> int:
        if name not in self._codes:
            self._codes[name] = len(self._codes) + 1
            self._batch.add_row("attribute_names", (self._codes[name], name))
        return int(self._codes[name])


def _values(agents: AgentColumns, name: str, rows: Ints | None = None) -> tuple[Any, Any]:
    """The numbers and the states of one name, for these rows. Row −1 holds neither."""
    numbers, states = agents.attributes.get(name), agents.states.get(name)
    numbers = absent_column(len(agents)) if numbers is None else numbers
    states = Coded.constant(None, len(agents)) if states is None else states
    if rows is None:
        return numbers, states
    codes = np.append(states.codes, len(states.names))[rows]
    return np.append(numbers, ABSENT)[rows], Coded(codes, (*states.names, None))


def _differ(now: tuple[Any, Any], was: tuple[Any, Any]) -> Mask:
    differ: Mask = (now[0].view(np.int64) != was[0].view(np.int64)) | now[1].differs(was[1])
    return differ
