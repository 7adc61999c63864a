"""Working out what agents did from how they changed, for hosts that do not say."""

from dataclasses import replace

import numpy as np

from vmt_recorder.model.capture import holding_changes, moved
from vmt_recorder.model.columns import AgentColumns
from vmt_recorder.model.records import DECISION_TYPES, INFERRED, TradeRecord
from vmt_recorder.model.values import NO_AGENT, Coded, Mask, column_values, tidy


def infer_trades(step: int, agents: AgentColumns, earlier: AgentColumns) -> list[TradeRecord]:
    """The swaps between agents that were partners before the step and changed in opposite ways."""
    changes = holding_changes(agents, earlier)
    if len(changes) < 2:
        return []
    goods, table = list(changes), np.column_stack(list(changes.values()))
    swapped = ((table > 0).sum(axis=1) == 1) & ((table < 0).sum(axis=1) == 1)
    others = agents.rows_of(earlier.partner)
    trades = []
    for row in np.flatnonzero(swapped & (others >= 0) & (agents.id < earlier.partner)).tolist():
        other, change = others[row], table[row]
        if np.allclose(change, -table[other]):
            before, after = (
                column_values(t.utility[[row, other]], whole=False) for t in (earlier, agents)
            )
            trades.append(
                TradeRecord(
                    step,
                    int(agents.id[row]),
                    int(agents.id[other]),
                    goods[change.argmin()],
                    goods[change.argmax()],
                    *(before[0], after[0], before[1], after[1]),
                    quantity_from_agent1=tidy(float(-change.min())),
                    quantity_from_agent2=tidy(float(change.max())),
                    source=INFERRED,
                )
            )
    return trades


def _only_gained(agents: AgentColumns, earlier: AgentColumns) -> Mask:
    """Which agents got more of some good while giving up nothing."""
    table = np.column_stack([np.zeros(len(agents)), *holding_changes(agents, earlier).values()])
    gained: Mask = ~(table.min(axis=1) < 0) & (table.argmax(axis=1) > 0)
    return gained


def with_inferred_actions(
    agents: AgentColumns,
    earlier: AgentColumns,
    trades: tuple[TradeRecord, ...],
    *,
    gains_are_collections: bool,
) -> AgentColumns:
    """The agents, with an action for each that has none."""
    traders = [agent for trade in trades for agent in (trade.agent1_id, trade.agent2_id)]
    new_partner = agents.partner != earlier.partner
    collected = np.zeros(len(agents), np.bool_)
    if gains_are_collections:
        collected = _only_gained(agents, earlier)
    applies = [
        np.isin(agents.id, traders),
        collected,
        new_partner & (agents.partner != NO_AGENT),
        new_partner,
        moved(agents, earlier),
        np.ones(len(agents), np.bool_),
    ]
    given = agents.action
    codes = np.where(given.equals(None), np.argmax(applies, axis=0) + len(given.names), given.codes)
    return replace(agents, action=Coded(codes, (*given.names, *DECISION_TYPES)))


def counterparts(
    agents: AgentColumns, earlier: AgentColumns, trades: tuple[TradeRecord, ...]
) -> list[int]:
    """Whom each agent dealt with: its first trade's other side, its partner, or the one it left."""
    traded: dict[int, int] = {}
    for trade in reversed(trades):
        traded |= {trade.agent1_id: trade.agent2_id, trade.agent2_id: trade.agent1_id}
    partners = np.where(agents.partner == NO_AGENT, earlier.partner, agents.partner)
    return list(map(traded.get, agents.id.tolist(), partners.tolist()))
