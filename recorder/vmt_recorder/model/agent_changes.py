"""Comparing agents with their state at an earlier step, row by row."""

from typing import Any

import numpy as np

from vmt_recorder.model.columns import AgentColumns, amounts_of, empty_column_like
from vmt_recorder.model.values import Categorical, Floats, Ints, Mask

VALUE_FIELDS = ("attributes", "states", "links")
"""The agent fields that hold the simulation's own named values."""


def align_earlier_state(agents: AgentColumns, before: AgentColumns) -> AgentColumns:
    """Reorder `before` to match the rows of `agents`. A new agent gets its current state."""
    if agents.has_ids(before.id):
        return before
    return take_earlier_rows(before, before.rows_of(agents.id), agents)


def take_earlier_rows(before: AgentColumns, rows: Ints, agents: AgentColumns) -> AgentColumns:
    """Return the given rows of `before`. Where a row is −1, use that row of `agents` instead."""
    newborn = np.arange(len(agents)) + len(before)
    return before.concatenate(agents).take(np.where(rows < 0, newborn, rows))


def holding_changes(agents: AgentColumns, earlier: AgentColumns) -> dict[str, Floats]:
    """Return the change in each agent's carried plus stored amount of each good."""
    now, then, count = agents.holdings(), earlier.holdings(), len(agents)
    goods = sorted({*now, *then})
    return {good: amounts_of(now, good, count) - amounts_of(then, good, count) for good in goods}


def differing_rows(now: Any, before: Any) -> Mask:
    """Return a mask of the rows in which two columns of the same type differ.

    Numbers are compared bit for bit, so a value that stays missing (NaN) is unchanged.
    """
    if isinstance(now, Categorical):
        return now.differs(before)
    return np.asarray(now.view(np.int64) != before.view(np.int64))


def moved_rows(agents: AgentColumns, earlier: AgentColumns) -> Mask:
    """Return a mask of the agents whose position differs from `earlier`."""
    return differing_rows(agents.x, earlier.x) | differing_rows(agents.y, earlier.y)


def changed_rows(agents: AgentColumns, earlier: AgentColumns) -> Mask:
    """Return a mask of the agents with an attribute, state or link that differs from `earlier`."""
    mask = np.zeros(len(agents), np.bool_)
    for field in VALUE_FIELDS:
        sides = getattr(agents, field), getattr(earlier, field)
        for name, example in {**sides[0], **sides[1]}.items():
            empty = empty_column_like(example, len(mask))
            mask |= differing_rows(*(side.get(name, empty) for side in sides))
    return mask
