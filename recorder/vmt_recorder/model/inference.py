"""Working out what agents did from how they changed, for hosts that do not say.

The tables hold the rows of several steps, and `earlier` is row for row with `agents`. `changes`
are those in each good's holdings, apart from transfers: a gift is no harvest, and no trade.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from vmt_recorder.model.columns import AgentColumns
from vmt_recorder.model.comparing import moved
from vmt_recorder.model.records import DECISION_TYPES, INFERRED, TradeRecord
from vmt_recorder.model.values import (
    NO_AGENT,
    Coded,
    Floats,
    Ints,
    Mask,
    Texts,
    column_values,
    tidy,
)


def infer_trades(
    steps: Ints,
    agents: AgentColumns,
    earlier: AgentColumns,
    changes: Mapping[str, Floats],
    partner_rows: Ints,
) -> Iterator[TradeRecord]:
    """The swaps between agents that were partners before a step and changed in opposite ways."""
    if len(changes) < 2:
        return
    goods, table = list(changes), np.column_stack(list(changes.values()))
    swapped = ((table > 0).sum(axis=1) == 1) & ((table < 0).sum(axis=1) == 1)
    speaks = swapped & (partner_rows >= 0) & (agents.id < earlier.partner)
    for row in np.flatnonzero(speaks).tolist():
        other, change = partner_rows[row], table[row]
        if np.allclose(change, -table[other]):
            before, after = (
                column_values(t.utility[[row, other]], whole=False) for t in (earlier, agents)
            )
            yield TradeRecord(
                int(steps[row]),
                int(agents.id[row]),
                int(agents.id[other]),
                goods[change.argmin()],
                goods[change.argmax()],
                *(before[0], after[0], before[1], after[1]),
                quantity_from_agent1=tidy(float(-change.min())),
                quantity_from_agent2=tidy(float(change.max())),
                source=INFERRED,
            )


def only_gained(changes: Mapping[str, Floats], rows: int) -> Mask:
    """Which agents got more of some good while giving up nothing."""
    table = np.array([np.zeros(rows), *changes.values()])
    gained: Mask = ~(table.min(axis=0) < 0) & (table.argmax(axis=0) > 0)
    return gained


def inferred_actions(
    agents: AgentColumns, earlier: AgentColumns, traded: Mask, collected: Mask
) -> Texts:
    """The first of `DECISION_TYPES` that applies to each agent."""
    new_partner = agents.partner != earlier.partner
    paired = new_partner & (agents.partner != NO_AGENT)
    applies = [traded, collected, paired, new_partner, moved(agents, earlier)]
    none_yet, passed = np.ones(len(agents), np.bool_), np.zeros(len(agents), np.uint8)
    for mask in applies:
        none_yet &= ~mask
        passed += none_yet
    return Coded(passed.astype(np.int64), DECISION_TYPES)
