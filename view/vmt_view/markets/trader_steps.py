"""Where each trader's step lies on an auction's curves, so that a click on it can be explained."""

from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from vmt_recorder.errors import RecordingError
from vmt_recorder.run import RunReader
from vmt_view.diagram import Subject
from vmt_view.markets.auction_drawing import MAX_CLICKABLE_TRADERS
from vmt_view.markets.fills import period_start
from vmt_view.markets.order_book import read_limits
from vmt_view.marks import Show
from vmt_view.reveal import Reveal


@dataclass(frozen=True, slots=True)
class ShowTrader(Show):
    """A command to select a trader of one run: `side` 0 is the main run, and 1 the compared one."""

    side: int = 0


class TraderStep(NamedTuple):
    """One unit of a trader on a curve, from the quantity `left` to `right`."""

    agent: int
    left: float
    right: float
    price: float


def trader_steps(subject: Subject, reveal: Reveal) -> list[TraderStep]:
    """Return the steps of the curves that are shown, including one that a tax has moved."""
    market, steps = subject.run.market, list[TraderStep]()
    if not market.trades_single_units:
        return steps
    book, policy = read_limits(subject.frame, market), market.policy_at(subject.frame.step)
    curves = [(book.buyers, 0.0, {"demand", "buyers"}), (book.sellers, 0.0, {"supply", "sellers"})]
    if policy.buyers_tax:
        curves.append((book.buyers, -policy.tax, {"tax"}))
    elif policy.tax:
        curves.append((book.sellers, policy.tax, {"tax"}))
    for side, shift, layers in curves:
        if len(side.ids) <= MAX_CLICKABLE_TRADERS and reveal.fraction_shown(frozenset(layers)):
            columns = side.ids, side.ends - side.units, side.ends, side.prices + shift
            steps += map(TraderStep, *(column.tolist() for column in columns))
    return steps


def latest_trade_step(run: RunReader, agent: int, step: int) -> int | None:
    """Return the step of a trader's latest trade in the day so far, or None if it has made none."""
    with suppress(RecordingError):
        trades = run.trades_between(period_start(run.market, step), step)
        return max((t.step for t in trades if agent in (t.agent1_id, t.agent2_id)), default=None)
    return None
