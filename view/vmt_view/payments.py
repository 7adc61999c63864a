"""The payments of one step that a picture draws as arrows: its trades and its transfers."""

import sys
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vmt_recorder.model import NO_AGENT, FrameColumns


class Payment(NamedTuple):
    """An amount of a `good` that goes from one agent's row to another's. −1 is the outside.

    `weight` is its size relative to the step's largest payment of that good, from 0 to 1.
    """

    payer: int
    payee: int
    good: str
    weight: float
    is_trade: bool


@lru_cache(maxsize=4)
def frame_payments(frame: FrameColumns, moneys: tuple[str, ...]) -> tuple[Payment, ...]:
    """Return a frame's payments, the largest first, summed for each payer, payee and good.

    Of a trade in which one good is among the `moneys`, only the money counts.
    """
    totals: dict[tuple[int, int, str, bool], float] = {}
    for payer, payee, good, quantity, is_trade in _movements(frame, moneys):
        key = (payer, payee, good, is_trade) if quantity > 0 else (payee, payer, good, is_trade)
        if 0 < abs(quantity) < np.inf and payer != payee:
            totals[key] = min(totals.get(key, 0) + abs(quantity), sys.float_info.max)
    largest: dict[str, float] = {}
    for (_, _, good, _), total in totals.items():
        largest[good] = max(largest.get(good, 0), total)
    ids = np.array([key[:2] for key in totals], np.int64).ravel()
    rows = frame.agents.rows_of(ids).reshape(-1, 2).tolist()
    payments = [
        Payment(payer, payee, good, total / largest[good], is_trade)
        for (payer, payee), ((_, _, good, is_trade), total) in zip(
            rows, totals.items(), strict=True
        )
        if max(payer, payee) >= 0
    ]
    return tuple(sorted(payments, key=lambda payment: -payment.weight))


def _movements(
    frame: FrameColumns, moneys: tuple[str, ...]
) -> Iterator[tuple[int, int, str, float, bool]]:
    """Yield the giver's and receiver's ids, the good, its quantity, and whether it was traded."""
    for trade in frame.trades:
        one, other = trade.agent1_id, trade.agent2_id
        sides = [
            (one, other, trade.good_from_agent1, trade.quantity_from_agent1),
            (other, one, trade.good_from_agent2, trade.quantity_from_agent2),
        ]
        for giver, receiver, good, quantity in [s for s in sides if s[2] in moneys] or sides:
            yield giver, receiver, good, 1 if quantity is None else quantity, True
    for each in frame.transfers:
        giver, receiver = (NO_AGENT if n is None else n for n in (each.giver_id, each.receiver_id))
        yield giver, receiver, each.good, each.quantity, False
