"""Time series collected by scanning a whole run, such as prices or one agent's utility.

`Overview.for_run(run)` and the like return an instance that is cached on the run. In the viewer, it
loads in the background and holds only the steps read so far.
"""

from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import Self

import numpy as np

from vmt_recorder.economics.market import UNDECLARED_MARKET, Market
from vmt_recorder.model.prices import GoodPair, total_sales
from vmt_recorder.model.records import Phase, TransferRecord
from vmt_recorder.model.step_ranges import StepRanges
from vmt_recorder.model.summaries import SummaryColumns
from vmt_recorder.model.values import Floats, Ints
from vmt_recorder.progress import Job
from vmt_recorder.run.events import MAX_TRADES_SHOWN, trade_batches
from vmt_recorder.run.reader import RunReader
from vmt_recorder.run.rule_changes import named_steps
from vmt_recorder.run.series import RowLog, Series, Trace
from vmt_recorder.run.step_values import StepValues

MAX_METRICS = 24
MAX_CHARTED_MARKETS = 4
_TOTALS = "avg_utility", "trade_count", "price", "agent_count", "active", "moves", "resource_count"
_MAX_PHASES = 2000
_TREASURY_SIGNS = {"tax": 1, "tariff": 1, "subsidy": -1}
_METRIC_STEPS_PER_BATCH = 20_000


class History:
    """Base class for data collected from a run block by block, resuming when the run grows."""

    def __init__(self, run: RunReader, first_step: int) -> None:
        self.run = run
        self.loaded_through = first_step - 1
        """The last step that has been read."""

    @classmethod
    def for_run(cls, run: RunReader, *subject: Hashable) -> Self:
        """Return the run's cached history for these arguments, and start loading any new steps."""
        key = cls, *subject
        make: Callable[..., Self] = cls
        history: Self = run.history_cache.pop(key, None) or make(run, run.first_step, *subject)
        run.history_cache[key] = history
        if len(run.history_cache) > run.max_cached_histories:
            del run.history_cache[next(iter(run.history_cache))]
        if not history.complete:
            run.load(history, lambda: history.catch_up(run.last_step))
        return history

    @property
    def complete(self) -> bool:
        """Whether every step that the run has so far has been read."""
        return self.loaded_through >= self.run.last_step

    def catch_up(self, last_step: int) -> Job[None]:
        """Read the steps after `loaded_through`, up to `last_step`."""
        for block in self.run.summaries(self.loaded_through + 1, last_step):
            yield from self.add_block(block)
            self.loaded_through = block.span[1]
            yield
        self.loaded_through = last_step

    def add_block(self, block: SummaryColumns) -> Job[None]:
        """Add the data of a block of consecutive steps, given their per-step totals."""
        raise NotImplementedError


class Overview(History):
    """A series for each of a run's per-step totals, and the first step of each phase."""

    def __init__(self, run: RunReader, first_step: int) -> None:
        super().__init__(run, first_step)
        self.series = {name: Series(first_step) for name in _TOTALS}
        self.phases: list[tuple[int, Phase]] = []
        self.first_trade_step: int | None = None
        self.crowded_steps = StepRanges()
        """The steps with more than `MAX_TRADES_SHOWN` trades."""

    @property
    def named_steps(self) -> list[tuple[int, str]]:
        """The steps at which a phase begins or a rule changes, each with its name."""
        return named_steps(self.phases, self.run.changes)

    def add_block(self, block: SummaryColumns) -> Job[None]:
        """Extend the series and the list of phases with the totals of a block of steps."""
        if crowded := block.step[block.trade_count > MAX_TRADES_SHOWN].tolist():
            self.crowded_steps |= StepRanges((step, step) for step in crowded)
        for name, series in self.series.items():
            series.add(block.step, getattr(block, name))
        if self.first_trade_step is None and (block.trade_count > 0).any():
            self.first_trade_step = int(block.step[np.argmax(block.trade_count > 0)])
        for step, phase in block.phases:
            is_new = not self.phases or self.phases[-1][1] != phase
            if phase is not None and is_new and len(self.phases) < _MAX_PHASES:
                self.phases.append((step, phase))
        yield


class AgentHistory(History):
    """One agent's utility, holdings and trading partners over the run.

    `bundles` has a row for each change of holdings, and a column for each of the first two goods.
    """

    def __init__(self, run: RunReader, first_step: int, agent_id: int) -> None:
        super().__init__(run, first_step)
        self.agent_id = agent_id
        self.utility = Series(first_step)
        self.bundles = RowLog(2)
        self.partners = RowLog(1, dtype=np.int64)
        self._bundle = np.full((1, 2), np.nan)

    def add_block(self, block: SummaryColumns) -> Job[None]:
        """Add the agent's utility, holdings and trading partners over a block of steps."""
        agent, goods = self.agent_id, self.run.world.goods[:2]
        for steps, rows in self.run.track(agent, *block.span):
            self.utility.add(steps, rows.utility)
            if len(goods) == 2:
                held, none = rows.holdings(), np.zeros(len(steps))
                bundles = np.column_stack([held.get(good, none) for good in goods])
                changed = (bundles != np.concatenate((self._bundle, bundles[:-1]))).any(axis=1)
                self.bundles.add(steps[changed], bundles[changed])
                self._bundle = bundles[-1:]
        for trades in trade_batches(self.run, block):
            own = (trade for trade in trades if agent in (trade.agent1_id, trade.agent2_id))
            pairs = [(t.step, t.agent2_id if t.agent1_id == agent else t.agent1_id) for t in own]
            table = np.array(pairs, np.int64).reshape(-1, 2)
            self.partners.add(table[:, 0], table[:, 1:])
            yield

    def bundles_at(self, steps: Ints) -> Floats:
        """Return the agent's holdings at each of these steps, which must already be loaded."""
        known, bundles = self.bundles.until(None)
        held: Floats = bundles[np.maximum(np.searchsorted(known, steps, side="right") - 1, 0)]
        return held


class TradePairs(History):
    """The two agent ids of each trade in the run, the lower first."""

    def __init__(self, run: RunReader, first_step: int) -> None:
        super().__init__(run, first_step)
        self.pairs = RowLog(2, 20_000, np.int64)

    def add_block(self, block: SummaryColumns) -> Job[None]:
        """Add the two agents of each trade in a block of steps."""
        for trades in trade_batches(self.run, block):
            table = np.array([(t.step, t.agent1_id, t.agent2_id) for t in trades], np.int64)
            self.pairs.add(table[:, 0], np.sort(table[:, 1:], axis=1))
            yield


class TradePrices(History):
    """The prices in each of a run's first `MAX_CHARTED_MARKETS` markets, by good and money.

    `trades` has the price of each trade, sampled if there are many, and `means` that of each step.
    """

    def __init__(self, run: RunReader, first_step: int) -> None:
        super().__init__(run, first_step)
        markets = [market.goods for market in run.markets[:MAX_CHARTED_MARKETS]]
        self.trades = {goods: RowLog(1, 3000) for goods in markets}
        self.means = {goods: Series(first_step) for goods in markets}

    def add_block(self, block: SummaryColumns) -> Job[None]:
        """Add the prices of each trade and each step in a block of steps."""
        points: dict[GoodPair, list[tuple[int, float]]] = {goods: [] for goods in self.trades}
        means: dict[GoodPair, list[tuple[int, float]]] = {goods: [] for goods in self.trades}
        for trades in self.run.trades_by_step(*block.span) if (block.trade_count > 0).any() else ():
            for goods, sales in total_sales(trades, self.means).items():
                if sales.price is not None:
                    means[goods].append((trades[0].step, sales.price))
                    prices = ((t.step, t.price(goods)) for t in trades[-MAX_TRADES_SHOWN:])
                    points[goods] += [(s, p) for s, p in prices if p is not None and abs(p) < 1e12]
            yield
        for goods in self.trades:
            steps, prices_paid = np.array(points[goods]).reshape(-1, 2).T
            self.trades[goods].add(steps.astype(np.int64), prices_paid[:, None])
            steps, mean_prices = np.array(means[goods]).reshape(-1, 2).T
            self.means[goods].add(steps.astype(np.int64), mean_prices)


def price_trace(run: RunReader, market: Market) -> Trace:
    """Return the mean price of each step in one of the run's first markets."""
    if market.goods == (run.trading.priced or UNDECLARED_MARKET).goods:
        return Overview.for_run(run).series["price"].trace
    return (TradePrices.for_run(run).means.get(market.goods) or Series(run.first_step)).trace


class VisitedPlaces(History):
    """The positions where agents stood and where they traded, for the heat map overlays."""

    def __init__(self, run: RunReader, first_step: int) -> None:
        super().__init__(run, first_step)
        self.visits = RowLog(2, 250_000)
        self.trades = RowLog(2, 250_000)

    def add_block(self, block: SummaryColumns) -> Job[None]:
        """Add the positions at which agents stood and traded in a block of steps."""
        for frame in self.run.frames(*block.span, skip_damage=True) if self.run.has_agents else ():
            places = np.column_stack((frame.agents.x, frame.agents.y))
            self.visits.add(np.full(len(places), frame.step), places)
            if trades := frame.trades[-MAX_TRADES_SHOWN:]:
                ids = np.array([(t.agent1_id, t.agent2_id) for t in trades]).ravel()
                rows = frame.agents.rows_of(ids)
                traded = places[rows[rows >= 0]]
                self.trades.add(np.full(len(traded), frame.step), traded)
                yield


class TaxRevenue(History):
    """The taxes raised in each step, less the subsidies paid."""

    def __init__(self, run: RunReader, first_step: int) -> None:
        super().__init__(run, first_step)
        self._revenue = StepValues()

    def revenue(self, after: int, last: int) -> float | None:
        """Sum the revenue of steps `after` + 1 to `last`. Return None if any of them is unknown."""
        start, end = self._revenue.total(after), self._revenue.total(last)
        return end.sum - start.sum if end.steps - start.steps == last - after else None

    def add_block(self, block: SummaryColumns) -> Job[None]:
        """Add the net tax revenue of each step in a block of steps, where it is known."""
        run, steps, (first, last) = self.run, block.step, block.span
        taxes = np.full(len(steps), float(run.policy(first).tax))
        for start in (step for step in run.market.policies if first < step <= last):
            taxes[steps >= start] = run.policy(start).tax
        # Where each trade is of one unit, the count of trades is enough and no frame need be read.
        revenue = taxes * block.trade_count
        has_tariff = any(each.tariff for each in run.market.policies.values())
        if has_tariff or (
            revenue.any() and (run.markets[1:] or not run.market.trades_single_units)
        ):
            frames = run.frames(first, last, skip_damage=True)
            raised = {frame.step: _taxes_less_subsidies(frame.transfers) for frame in frames}
            revenue = np.array([raised.get(step, np.nan) for step in steps.tolist()])
        for start, end in (run.gaps | run.steps_after_gaps).within(first, last):
            revenue[(steps >= start) & (steps <= end)] = np.nan
        if (known := np.isfinite(revenue)).any():
            self._revenue.add(steps[known], revenue[known])
        yield


def _taxes_less_subsidies(transfers: Iterable[TransferRecord]) -> float:
    return sum(each.quantity * _TREASURY_SIGNS.get(each.kind, 0) for each in transfers)


class MetricSeries(History):
    """The custom time series that the simulation reported, by name, up to `MAX_METRICS` of them."""

    def __init__(self, run: RunReader, first_step: int) -> None:
        super().__init__(run, first_step)
        self.series: dict[str, Series] = {}
        self.left_out: list[str] = []
        self._first_step = first_step
        self._steps_at_last_read: object = None

    @property
    def complete(self) -> bool:
        """Whether all the metric values that the `.vmtrec` has so far have been read."""
        # A live .vmtrec may be behind the frames, so it is asked again after each refresh.
        return super().complete or self._steps_at_last_read is self.run.frame_steps

    def catch_up(self, last_step: int) -> Job[None]:
        """Read the metric values that are not loaded yet, up to `last_step`."""
        steps = self.run.frame_steps
        while self.loaded_through < last_step:
            read = partial(self._read_batch, last_step)
            loaded_through, found = yield from self.run.run_blocking_read(read)
            if loaded_through <= self.loaded_through:
                break
            for name, table in found.items():
                series = self.series.setdefault(name, Series(self._first_step))
                series.add(table[:, 0].astype(np.int64), table[:, 1])
            self.loaded_through = loaded_through
        self._steps_at_last_read = steps

    def _read_batch(self, last_step: int) -> tuple[int, dict[str, Floats]]:
        """Read the next steps. Return the last one read, and each metric's (step, value) rows."""
        debug, first = self.run.debug, self.loaded_through + 1
        if debug is None or (last := debug.last_step) is None:
            return -1, {}
        names = self.run.series_names()
        names, self.left_out = names[:MAX_METRICS], names[MAX_METRICS:]
        last = min(last, last_step)
        if names and (steps := self.run.steps_between(first, last)[:_METRIC_STEPS_PER_BATCH]):
            last = steps[-1]
        rows = {name: debug.metric_series(name, first, last) for name in names}
        return last, {name: np.array(rows[name], np.float64).reshape(-1, 2) for name in names}
