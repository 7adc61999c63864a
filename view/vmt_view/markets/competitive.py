"""The competitive price of each market over a run, and the filled orders that it rests on."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from vmt_recorder.economics import Market
from vmt_recorder.model import FrameColumns, SummaryColumns
from vmt_recorder.progress import Job
from vmt_recorder.run import MAX_CHARTED_MARKETS, History, RunReader, frame_if_readable
from vmt_view.markets.fills import Fills
from vmt_view.markets.order_book import read_limits, read_quotes
from vmt_view.markets.reading import find_endowment
from vmt_view.markets.theory import AuctionBook, Equilibrium, equilibrium

_MAX_SAMPLES = 200
_MAX_SAMPLED_AGENTS = 100_000


def charted_markets(run: RunReader) -> list[Market]:
    """Return the markets that diagrams show, which are the first few."""
    return run.markets[:MAX_CHARTED_MARKETS] or [run.market]


class MarketTheory:
    """What has been read so far of one market's equilibrium and orders."""

    def __init__(self, market: Market) -> None:
        self.market = market
        self.rows: list[tuple[int, float, float]] = []
        """The step, lowest and highest price of each sample, with NaN for no equilibrium."""
        self.fills = Fills(market) if market.has_orders and not market.trades_single_units else None
        self.extent = np.zeros((0, 2))
        """Points of quantity and price that span the curves at the sampled steps."""
        # A market of single units is not scanned for quotes, so its declaration is trusted.
        self.has_quotes = market.trades_single_units and market.bid_attribute is not None
        self.fullest: tuple[int, AuctionBook] | None = None
        """The first sampled step at which the most traders had limits, and those limits."""

    def add_sample(self, run: RunReader, step: int, frame: FrameColumns | None) -> None:
        """Append the equilibrium price at a step, whose `frame` is None if it is unreadable."""
        found = self._equilibrium(run, frame) if frame else None
        is_one_price = found and found.is_one_price and not found.excess
        is_known = found is not None and (found.quantity > 1e-3 or is_one_price)
        self.rows.append((step, *(found[1:3] if found and is_known else (math.nan, math.nan))))

    def _equilibrium(self, run: RunReader, frame: FrameColumns) -> Equilibrium | None:
        market, policy = self.market, self.market.policy_at(frame.step)
        if market.has_orders:
            book, quotes = read_limits(frame, market, self.fills), read_quotes(frame, market)
            if book.trader_count > (self.fullest[1].trader_count if self.fullest else 0):
                self.fullest = frame.step, book
            self.has_quotes |= bool(quotes)
            corners = np.r_[self.extent, (book or quotes).corners()]
            self.extent = np.array([corners.min(0), corners.max(0)]) if len(corners) else corners
            return equilibrium(book, policy)
        is_reversed = market.goods[::-1] == run.world.goods and not policy.description
        if market.has_production or (market.goods != run.world.goods and not is_reversed):
            return None
        economy = find_endowment(run, frame)[1]
        found = equilibrium(economy, policy) if economy else None
        if found and is_reversed:
            return Equilibrium(found.quantity * found.price, 1 / found.high, 1 / found.low)
        return found


class CompetitivePrices(History):
    """A `MarketTheory` for each market that diagrams show, by its good and money."""

    def __init__(self, run: RunReader, first_step: int, population: int) -> None:
        super().__init__(run, first_step)
        self.markets = {market.goods: MarketTheory(market) for market in charted_markets(run)}
        self._samples = min(_MAX_SAMPLES, _MAX_SAMPLED_AGENTS // max(population, 1) + 1)
        self._next = first_step

    def add_block(self, block: SummaryColumns) -> Job[None]:
        """Note a block's filled orders, and the equilibrium at some of its steps."""
        run, changed = self.run, self._steps_of_changes()
        fills = [each.fills for each in self.markets.values() if each.fills]
        read = _frame_reader(
            run, block, is_dense=bool(fills) and (block.trade_count > 0).mean() > 0.1
        )
        steps = zip(block.step.tolist(), (block.trade_count > 0).tolist(), strict=True)
        for step, has_trades in steps if run.has_agents else ():
            is_sampled = step >= self._next or step in changed
            if not (is_sampled or (has_trades and fills)):
                continue
            before, frame = read(step - 1) if has_trades and fills else None, read(step)
            if frame and has_trades:
                for each in fills:
                    each.add(before, frame)
            if is_sampled:
                self._next = step + math.ceil((run.last_step - run.first_step + 1) / self._samples)
                for theory in self.markets.values():
                    theory.add_sample(run, step, frame)
            yield

    def _steps_of_changes(self) -> set[int]:
        """Return the steps at which a rule or a policy may move an equilibrium."""
        markets = [theory.market for theory in self.markets.values()]
        changed = {change.step for change in self.run.changes}
        changed.update(step for market in markets for step in market.policies if step)
        # An agent that has traded keeps its value or cost until the next period.
        return changed | {n + (1 - n) % m.period for n in changed for m in markets if m.period}


def _frame_reader(
    run: RunReader, block: SummaryColumns, *, is_dense: bool
) -> Callable[[int], FrameColumns | None]:
    """Return a function that reads a step's frame. If `is_dense`, the block is decoded at once."""
    whole = run.frames(*block.span, skip_damage=True) if is_dense and run.has_playback else ()
    frames = {frame.step: frame for frame in whole if frame.step not in run.gaps}
    return lru_cache(2)(lambda step: frames.get(step) or frame_if_readable(run, step))
