"""Totals of the goods that each agent received and gave through trades and transfers."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from vmt_recorder.model.agent_changes import holding_changes
from vmt_recorder.model.columns import AgentColumns, amounts_of
from vmt_recorder.model.records import TradeRecord, TransferRecord
from vmt_recorder.model.values import Floats

_Movement = tuple[int | None, int | None, str, float | None]
"""One movement of goods: the giver's id, the receiver's id, the good and its quantity."""

_RELATIVE_TOLERANCE = 1e-12


class Flow(NamedTuple):
    """The amount of one good that each agent received and gave. NaN marks an unknown quantity."""

    received: Floats
    given: Floats


class FlowTotals:
    """Running totals of goods traded and transferred, with one row per agent per step."""

    def __init__(self, rows: int) -> None:
        self.by_good: dict[str, Flow] = defaultdict(lambda: Flow(np.zeros(rows), np.zeros(rows)))

    def add(
        self,
        row_of: Mapping[Any, int],
        trades: Iterable[TradeRecord],
        transfers: Iterable[TransferRecord],
        first_row: int = 0,
    ) -> None:
        """Add a step's trades and transfers. `row_of` maps ids to offsets from `first_row`."""
        for giver, receiver, good, quantity in _movements(trades, transfers):
            received, given = self.by_good[good]
            units = math.nan if quantity is None else quantity
            if giver in row_of:
                given[first_row + row_of[giver]] += units
            if receiver in row_of:
                received[first_row + row_of[receiver]] += units

    def net(self) -> dict[str, Floats]:
        """Return the amount received minus the amount given, for each good and row."""
        return {good: flow.received - flow.given for good, flow in self.by_good.items()}


def net_flows(
    agents: AgentColumns, trades: Iterable[TradeRecord], transfers: Iterable[TransferRecord]
) -> dict[str, Floats]:
    """Return each agent's amount received minus amount given, by good. NaN marks unknown."""
    flows, trades, transfers = FlowTotals(len(agents)), list(trades), list(transfers)
    if trades or transfers:
        flows.add({agent: row for row, agent in enumerate(agents.id.tolist())}, trades, transfers)
    return flows.net()


def unexplained_changes(
    flows: Mapping[str, Floats], agents: AgentColumns, earlier: AgentColumns
) -> dict[str, Floats]:
    """Return the change in each agent's goods beyond its net trades and transfers (`flows`)."""
    changes = holding_changes(agents, earlier)
    if not flows:
        return changes
    held = agents.holdings()
    for good, change in changes.items():
        flow, now = flows.get(good, np.zeros(len(agents))), amounts_of(held, good, len(agents))
        changes[good] = round_near_integers(change - flow, abs(now) + abs(change) + abs(flow))
    return changes


def round_near_integers(units: Floats, scale: Floats) -> Floats:
    """Round amounts that are within floating-point error of an integer, relative to `scale`.

    A harvest of one unit on top of a fractional holding is then exactly 1, and no change is 0.
    """
    with np.errstate(invalid="ignore"):
        whole = np.rint(units)
        return np.where(abs(units - whole) <= _RELATIVE_TOLERANCE * abs(scale), whole, units)


def _movements(
    trades: Iterable[TradeRecord], transfers: Iterable[TransferRecord]
) -> Iterator[_Movement]:
    """Yield (giver id, receiver id, good, quantity) for each transfer and each side of a trade."""
    for trade in trades:
        yield trade.agent1_id, trade.agent2_id, trade.good_from_agent1, trade.quantity_from_agent1
        yield trade.agent2_id, trade.agent1_id, trade.good_from_agent2, trade.quantity_from_agent2
    for transfer in transfers:
        yield transfer.giver_id, transfer.receiver_id, transfer.good, transfer.quantity
