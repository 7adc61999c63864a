"""Rows for the values that are stored only when they change: attributes, links and model values."""

import sqlite3
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from vmt_recorder.formats.vmtrec.batch import RowBatch
from vmt_recorder.model.agent_changes import VALUE_FIELDS, differing_rows
from vmt_recorder.model.capture import Capture
from vmt_recorder.model.columns import AgentColumns, concatenate_columns, copy_states, take_rows
from vmt_recorder.model.copies import select_fields
from vmt_recorder.model.model_values import ModelValues, split_model_value
from vmt_recorder.model.steps import StepTable
from vmt_recorder.model.values import ABSENT, Categorical, Ints, absent_column

_FIELDS_OF_TABLE = {
    "attribute_rows": {"number": "attributes", "state": "states"},
    "link_rows": {"targets": "links"},
}
"""For each table, the agent field that each of its value columns stores."""


class ValueRows:
    """Adds a row to a batch for each value that differs from its value in the step before."""

    def __init__(self, connection: sqlite3.Connection, batch: RowBatch) -> None:
        self._batch = batch
        self._codes = dict(connection.execute("SELECT name, code FROM attribute_names"))
        self._last_agents = copy_states([])
        # An appended run starts by ending the stored values, and then sets those that it has.
        known = "SELECT name FROM attribute_names WHERE code IN (SELECT name FROM model_rows)"
        self._last_model: ModelValues = {name: np.nan for (name,) in connection.execute(known)}
        self._stored_keys = {
            table: connection.execute(f"SELECT DISTINCT agent_id, name FROM {table}").fetchall()
            for table in _FIELDS_OF_TABLE
        }

    def add_model_values(self, captures: Sequence[Capture]) -> None:
        """Add a row for each of the model's own values that changed in these steps."""
        for capture in captures:
            now, before = capture.model_values or {}, self._last_model
            if now != before:
                for name in {**before, **now}:
                    if (value := now.get(name)) != before.get(name):
                        row = capture.step, self._name_code(name), *split_model_value(value)
                        self._batch.add_row("model_rows", row)
            self._last_model = now

    def add_agent_values(self, steps: StepTable) -> None:
        """Add a row for each attribute, state or link of an agent that changed in these steps."""
        copies, self._last_agents = [self._last_agents, *steps.copies[:-1]], steps.copies[-1]
        while self._stored_keys:
            table, keys = self._stored_keys.popitem()
            step, living = steps.captures[0].step, set(steps.agents.id.tolist())
            for key in (key for key in keys if key[0] in living):
                self._batch.add_row(table, (step, *key, *[None] * len(_FIELDS_OF_TABLE[table])))
        has_any = any(getattr(steps.agents, field) for field in VALUE_FIELDS)
        if has_any or select_fields(VALUE_FIELDS, copies[0]):
            # A new agent has row −1, and so is compared with missing values.
            earlier, rows = steps.join_and_match(copies)
            for table, fields in _FIELDS_OF_TABLE.items():
                self._add_changes(table, fields, steps, earlier, rows)

    def _add_changes(
        self,
        table: str,
        fields: Mapping[str, str],
        steps: StepTable,
        earlier: AgentColumns,
        earlier_rows: Ints | None,
    ) -> None:
        """Add rows to `table` where any of `fields` differs between `earlier` and `steps`."""
        agents, parts = steps.agents, []
        held = (getattr(each, field) for each in (earlier, agents) for field in fields.values())
        for name in dict.fromkeys(name for columns in held for name in columns):
            now, changed = {}, np.zeros(len(agents), np.bool_)
            for column, field in fields.items():
                now[column] = _column(agents, field, name)
                changed |= differing_rows(now[column], _column(earlier, field, name, earlier_rows))
            at = changed.nonzero()[0]
            codes = np.full(len(at), self._name_code(name))
            keys = {"step": steps.step[at], "agent_id": agents.id[at], "name": codes}
            parts.append(keys | take_rows(now, at))
        if parts:
            columns = concatenate_columns(parts, [len(part["step"]) for part in parts])
            lists = {n: c.tolist() for n, c in columns.items() if isinstance(c, Categorical)}
            self._batch.add_columns(table, columns | lists)

    def _name_code(self, name: str) -> int:
        if name not in self._codes:
            self._codes[name] = len(self._codes) + 1
            self._batch.add_row("attribute_names", (self._codes[name], name))
        return int(self._codes[name])


def _column(agents: AgentColumns, field: str, name: str, rows: Ints | None = None) -> Any:
    """Return `rows` of the agents' attribute, state or link called `name`. Row −1 is missing."""
    column = getattr(agents, field).get(name)
    if field == "attributes":
        column = absent_column(len(agents)) if column is None else column
        return column if rows is None else np.append(column, ABSENT)[rows]
    column = Categorical.constant(None, len(agents)) if column is None else column
    if rows is None:
        return column
    return Categorical(np.append(column.codes, len(column.names))[rows], (*column.names, None))
