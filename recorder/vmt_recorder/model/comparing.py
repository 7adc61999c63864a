"""Agents beside their earlier selves, row for row."""

from typing import Any

import numpy as np

from vmt_recorder.model.columns import AgentColumns, amounts, blank_like
from vmt_recorder.model.values import Coded, Floats, Ints, Mask


def earlier_state(agents: AgentColumns, before: AgentColumns) -> AgentColumns:
    """`before`, row for row with `agents`. A newborn's row repeats its present state."""
    if agents.has_ids(before.id):
        return before
    return rows_or_present(before, before.rows_of(agents.id), agents)


def rows_or_present(before: AgentColumns, rows: Ints, agents: AgentColumns) -> AgentColumns:
    """These rows of `before` and, in place of each −1, the same row of `agents`."""
    newborn = np.arange(len(agents)) + len(before)
    return before.joined(agents).take(np.where(rows < 0, newborn, rows))


def holding_changes(agents: AgentColumns, earlier: AgentColumns) -> dict[str, Floats]:
    """The change in each agent's load plus store."""
    now, then, count = agents.holdings(), earlier.holdings(), len(agents)
    return {g: amounts(now, g, count) - amounts(then, g, count) for g in sorted({*now, *then})}


def differs(now: Any, was: Any) -> Mask:
    """Of two columns of one sort. Bits are compared, so that staying absent is no change."""
    if isinstance(now, Coded):
        return now.differs(was)
    return np.asarray(now.view(np.int64) != was.view(np.int64))


def moved(agents: AgentColumns, earlier: AgentColumns) -> Mask:
    return differs(agents.x, earlier.x) | differs(agents.y, earlier.y)


def changed(agents: AgentColumns, earlier: AgentColumns) -> Mask:
    """Which agents have another attribute or state than they had."""
    mask = np.zeros(len(agents), np.bool_)
    for field in ("attributes", "states"):
        sides = getattr(agents, field), getattr(earlier, field)
        for name, example in {**sides[0], **sides[1]}.items():
            mask |= differs(
                *(s[name] if name in s else blank_like(example, len(mask)) for s in sides)
            )
    return mask
