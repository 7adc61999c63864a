"""Inferring agents' trades and actions from changes in their state, for hosts that report none.

The tables hold the rows of several steps, and `earlier` has the same row order as `agents`.
`changes` gives the change in holdings of each good without transfers, so that a gift is not
mistaken for a harvest or a trade.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from vmt_recorder.model.agent_changes import moved_rows
from vmt_recorder.model.columns import AgentColumns
from vmt_recorder.model.records import DECISION_TYPES, INFERRED, TradeRecord
from vmt_recorder.model.values import (
    NO_AGENT,
    Categorical,
    Floats,
    Ints,
    Mask,
    Texts,
    column_values,
    int_if_whole,
)


def infer_trades(
    steps: Ints,
    agents: AgentColumns,
    earlier: AgentColumns,
    changes: Mapping[str, Floats],
    partner_rows: Ints,
) -> Iterator[TradeRecord]:
    """Yield a trade for each two partners whose holdings changed by opposite amounts in a step."""
    if len(changes) < 2:
        return
    goods, table = list(changes), np.column_stack(list(changes.values()))
    swapped = ((table > 0).sum(axis=1) == 1) & ((table < 0).sum(axis=1) == 1)
    is_lower_id = swapped & (partner_rows >= 0) & (agents.id < earlier.partner)
    for row in np.flatnonzero(is_lower_id).tolist():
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
                quantity_from_agent1=int_if_whole(float(-change.min())),
                quantity_from_agent2=int_if_whole(float(change.max())),
                source=INFERRED,
            )


def gained_only_rows(changes: Mapping[str, Floats], rows: int) -> Mask:
    """Return a mask of the agents that gained some good and gave up none."""
    table = np.array([np.zeros(rows), *changes.values()])
    gained: Mask = ~(table.min(axis=0) < 0) & (table.argmax(axis=0) > 0)
    return gained


def infer_actions(
    agents: AgentColumns, earlier: AgentColumns, traded: Mask, collected: Mask
) -> Texts:
    """Return each agent's action: the first of `DECISION_TYPES` that fits how it changed."""
    new_partner = agents.partner != earlier.partner
    paired = new_partner & (agents.partner != NO_AGENT)
    applies = [traded, collected, paired, new_partner, moved_rows(agents, earlier)]
    unmatched, codes = np.ones(len(agents), np.bool_), np.zeros(len(agents), np.uint8)
    for mask in applies:
        unmatched &= ~mask
        codes += unmatched
    return Categorical(codes.astype(np.int64), DECISION_TYPES)
