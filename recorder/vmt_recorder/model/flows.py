"""What trades and transfers did to each agent's holdings."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from vmt_recorder.model.columns import AgentColumns
from vmt_recorder.model.records import TradeRecord, TransferRecord
from vmt_recorder.model.values import Floats

_Move = tuple[int | None, int | None, str, float | None]
"""The giver, the receiver, the good and its quantity."""


def net_flows(
    agents: AgentColumns, trades: Iterable[TradeRecord], transfers: Iterable[TransferRecord]
) -> dict[str, Floats]:
    """For each good that moved, what each agent got less what it gave; NaN if unknown."""
    flows: dict[str, Floats] = defaultdict(lambda: np.zeros(len(agents)))
    moves = list(_moves(trades, transfers))
    rows = {agent: row for row, agent in enumerate(agents.id.tolist())} if moves else {}
    for giver, receiver, good, quantity in moves:
        column, units = flows[good], math.nan if quantity is None else quantity
        if giver in rows:
            column[rows[giver]] -= units
        if receiver in rows:
            column[rows[receiver]] += units
    return dict(flows)


def _moves(trades: Iterable[TradeRecord], transfers: Iterable[TransferRecord]) -> Iterator[_Move]:
    for trade in trades:
        yield trade.agent1_id, trade.agent2_id, trade.good_from_agent1, trade.quantity_from_agent1
        yield trade.agent2_id, trade.agent1_id, trade.good_from_agent2, trade.quantity_from_agent2
    for transfer in transfers:
        yield transfer.giver_id, transfer.receiver_id, transfer.good, transfer.quantity
