"""Agents' attributes and states as rows, which are written only where a value changes."""

import sqlite3
from typing import Any

import numpy as np

from vmt_recorder.formats.vmtrec.batch import Batch
from vmt_recorder.model.columns import AgentColumns, copy_states
from vmt_recorder.model.comparing import differs
from vmt_recorder.model.copies import only
from vmt_recorder.model.steps import Steps
from vmt_recorder.model.values import ABSENT, Coded, Ints, Mask, absent_column


class AttributeRows:
    def __init__(self, connection: sqlite3.Connection, batch: Batch) -> None:
        self._batch = batch
        self._codes = dict(connection.execute("SELECT name, code FROM attribute_names"))
        self._last = copy_states([])

    def add(self, steps: Steps) -> None:
        copies, self._last = [self._last, *steps.copies[:-1]], steps.copies[-1]
        agents = steps.agents
        if not (agents.attributes or agents.states or only(("attributes", "states"), copies[0])):
            return
        # A newborn is compared with one more row of the earlier frames, which holds nothing.
        was, rows = steps.beside(copies)
        names = {**was.attributes, **was.states, **agents.attributes, **agents.states}
        parts = []
        for name in names:
            numbers, states = _values(agents, name)
            at = _differ((numbers, states), _values(was, name, rows)).nonzero()[0]
            parts.append((steps.step[at], agents.id[at], numbers[at], states.take(at)))
        self._add_rows(list(names), parts)

    def _add_rows(self, names: list[str], parts: list[tuple[Any, Any, Any, Any]]) -> None:
        steps, ids, numbers, states = zip(*parts, strict=True)
        codes = np.repeat(list(map(self._code, names)), list(map(len, ids)))
        columns = {
            "step": np.concatenate(steps),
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
    return differs(now[0], was[0]) | differs(now[1], was[1])
