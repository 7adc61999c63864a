"""Building the rows for agents' attributes and states, which are stored only when they change."""

import sqlite3
from typing import Any

import numpy as np

from vmt_recorder.formats.vmtrec.batch import RowBatch
from vmt_recorder.model.agent_changes import differing_rows
from vmt_recorder.model.columns import AgentColumns, copy_states
from vmt_recorder.model.copies import select_fields
from vmt_recorder.model.steps import StepTable
from vmt_recorder.model.values import ABSENT, Categorical, Ints, absent_column


class AttributeRows:
    def __init__(self, connection: sqlite3.Connection, batch: RowBatch) -> None:
        self._batch = batch
        self._codes = dict(connection.execute("SELECT name, code FROM attribute_names"))
        self._last_agents = copy_states([])

    def add(self, steps: StepTable) -> None:
        copies, self._last_agents = [self._last_agents, *steps.copies[:-1]], steps.copies[-1]
        agents = steps.agents
        had_any = select_fields(("attributes", "states"), copies[0])
        if not (agents.attributes or agents.states or had_any):
            return
        # A new agent has row −1, and so is compared with missing values.
        earlier, rows = steps.join_and_match(copies)
        names = {**earlier.attributes, **earlier.states, **agents.attributes, **agents.states}
        parts = []
        for name in names:
            numbers, states = _named_columns(agents, name)
            old_numbers, old_states = _named_columns(earlier, name, rows)
            changed = differing_rows(numbers, old_numbers) | differing_rows(states, old_states)
            at = changed.nonzero()[0]
            parts.append((steps.step[at], agents.id[at], numbers[at], states.take(at)))
        self._add_rows(list(names), parts)

    def _add_rows(self, names: list[str], parts: list[tuple[Any, Any, Any, Any]]) -> None:
        steps, ids, numbers, states = zip(*parts, strict=True)
        codes = np.repeat(list(map(self._name_code, names)), list(map(len, ids)))
        keys = {"step": np.concatenate(steps), "agent_id": np.concatenate(ids), "name": codes}
        values = {"number": np.concatenate(numbers), "state": Categorical.join(states).tolist()}
        self._batch.add_columns("attribute_rows", keys | values)

    def _name_code(self, name: str) -> int:
        if name not in self._codes:
            self._codes[name] = len(self._codes) + 1
            self._batch.add_row("attribute_names", (self._codes[name], name))
        return int(self._codes[name])


def _named_columns(agents: AgentColumns, name: str, rows: Ints | None = None) -> tuple[Any, Any]:
    """Return the number and text columns called `name` at `rows`. Row −1 is missing in both."""
    numbers, states = agents.attributes.get(name), agents.states.get(name)
    numbers = absent_column(len(agents)) if numbers is None else numbers
    states = Categorical.constant(None, len(agents)) if states is None else states
    if rows is None:
        return numbers, states
    codes = np.append(states.codes, len(states.names))[rows]
    return np.append(numbers, ABSENT)[rows], Categorical(codes, (*states.names, None))
