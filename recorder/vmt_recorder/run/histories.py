"""What is gathered by walking through a whole run: its overview, an agent's life, the traffic.

`Overview.of(run)` and the like give the one that the run keeps. In the viewer, that holds what has
been loaded so far.
"""

from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import Self

import numpy as np

from vmt_recorder.model.records import Phase, TransferRecord
from vmt_recorder.model.step_ranges import StepRanges
from vmt_recorder.model.summaries import Summaries
from vmt_recorder.model.values import Floats, Ints
from vmt_recorder.progress import Job
from vmt_recorder.run.events import MOST_TRADES, trades_in
from vmt_recorder.run.policy import auction_day, named_steps
from vmt_recorder.run.run import Run
from vmt_recorder.run.series import Log, Series
from vmt_recorder.run.step_values import StepValues

MOST_METRICS = 24
_MOST_PHASES = 2000
_MOST_KEPT = 13
_TREASURY_SIGNS = {"tax": 1, "subsidy": -1}
_METRIC_STEPS_AT_A_TIME = 20_000


class History:
    """Takes in a run a few steps at a time, and goes on from where it was when the run grows."""

    def __init__(self, run: Run, first_step: int) -> None:
        self.run = run
        self.through = first_step - 1

    @classmethod
    def of(cls, run: Run, *subject: Hashable) -> Self:
        key = cls, *subject
        make: Callable[..., Self] = cls
        history: Self = run.kept.pop(key, None) or make(run, run.first_step, *subject)
        run.kept[key] = history
        if len(run.kept) > _MOST_KEPT:
            del run.kept[next(iter(run.kept))]
        if not history.complete:
            run.load(history, lambda: history.catch_up(run.last_step))
        return history

    @property
    def complete(self) -> bool:
        return self.through >= self.run.last_step

    def catch_up(self, last_step: int) -> Job[None]:
        for block in self.run.summaries(self.through + 1, last_step):
            yield from self.take_in(block)
            self.through = block.span[1]
            yield
        self.through = last_step

    def take_in(self, block: Summaries) -> Job[None]:
        raise NotImplementedError


class Overview(History):
    """The summaries of all steps, by their field names, and the step at which each phase begins."""

    FIELDS = (
        "avg_utility",
        "trade_count",
        "price",
        "agent_count",
        "active",
        "moves",
        "resource_count",
    )

    def __init__(self, run: Run, first_step: int) -> None:
        super().__init__(run, first_step)
        self.series = {name: Series(first_step) for name in self.FIELDS}
        self.phases: list[tuple[int, Phase]] = []
        self.first_trade_step: int | None = None
        self.crowded = StepRanges()
        """The steps with more trades than a front end takes."""

    @property
    def named_steps(self) -> list[tuple[int, str]]:
        """Those at which a phase begins or a change is made."""
        return named_steps(self.phases, self.run.changes)

    def take_in(self, block: Summaries) -> Job[None]:
        if crowded := block.step[block.trade_count > MOST_TRADES].tolist():
            self.crowded |= StepRanges((step, step) for step in crowded)
        for name, series in self.series.items():
            series.add(block.step, getattr(block, name))
        if self.first_trade_step is None and (block.trade_count > 0).any():
            self.first_trade_step = int(block.step[np.argmax(block.trade_count > 0)])
        for step, phase in block.phases:
            is_new = not self.phases or self.phases[-1][1] != phase
            if phase is not None and is_new and len(self.phases) < _MOST_PHASES:
                self.phases.append((step, phase))
        yield


class Life(History):
    """One agent's utility, each bundle that it came to hold, and each partner that it traded with.

    `bundles` has a column for each of the first two goods.
    """

    def __init__(self, run: Run, first_step: int, agent_id: int) -> None:
        super().__init__(run, first_step)
        self.agent_id = agent_id
        self.utility = Series(first_step)
        self.bundles = Log(2)
        self.partners = Log(1, dtype=np.int64)
        self.first_step: int | None = None
        self.last_step: int | None = None
        self._bundle = np.full((1, 2), np.nan)

    def take_in(self, block: Summaries) -> Job[None]:
        for steps, rows in self.run.track(self.agent_id, *block.span):
            self.first_step = int(steps[0]) if self.first_step is None else self.first_step
            self.last_step = int(steps[-1])
            self.utility.add(steps, rows.utility)
            held, goods = rows.holdings(), self.run.world.goods[:2]
            if len(goods) == 2:
                none = np.zeros(len(steps))
                self._add_bundles(steps, np.column_stack([held.get(g, none) for g in goods]))
        for trades in trades_in(self.run, block):
            deals = [
                (t.step, t.agent2_id if t.agent1_id == self.agent_id else t.agent1_id)
                for t in trades
                if self.agent_id in (t.agent1_id, t.agent2_id)
            ]
            table = np.array(deals, np.int64).reshape(-1, 2)
            self.partners.add(table[:, 0], table[:, 1:])
            yield

    def bundles_at(self, steps: Ints) -> Floats:
        """What it held at each of these steps, which must lie in the part taken in so far."""
        known, bundles = self.bundles.until(None)
        held: Floats = bundles[np.maximum(np.searchsorted(known, steps, side="right") - 1, 0)]
        return held

    def partner_near(self, step: int) -> int | None:
        """Whom it last traded with or, before its first trade, whom that will be with."""
        steps, partners = self.partners.until(None)
        rank = max(int(np.searchsorted(steps, step, side="right")) - 1, 0)
        return int(partners[rank, 0]) if len(steps) else None

    def _add_bundles(self, steps: Ints, bundles: Floats) -> None:
        changed = (bundles != np.concatenate((self._bundle, bundles[:-1]))).any(axis=1)
        self.bundles.add(steps[changed], bundles[changed])
        self._bundle = bundles[-1:]


class Network(History):
    """The two ids of each trade, the lower first."""

    def __init__(self, run: Run, first_step: int) -> None:
        super().__init__(run, first_step)
        self.pairs = Log(2, 20_000, np.int64)

    def take_in(self, block: Summaries) -> Job[None]:
        for trades in trades_in(self.run, block):
            table = np.array([(t.step, t.agent1_id, t.agent2_id) for t in trades], np.int64)
            self.pairs.add(table[:, 0], np.sort(table[:, 1:], axis=1))
            yield


class Prices(History):
    """The price of each trade that has one."""

    def __init__(self, run: Run, first_step: int) -> None:
        super().__init__(run, first_step)
        self.each = Log(1, 3000)

    def take_in(self, block: Summaries) -> Job[None]:
        for trades in trades_in(self.run, block):
            prices = [(t.step, t.price(self.run.world.goods) or 0) for t in trades]
            if usable := [(step, price) for step, price in prices if 1e-12 < price < 1e12]:
                steps, values = zip(*usable, strict=True)
                self.each.add(np.array(steps, np.int64), np.array(values, np.float64)[:, None])
            yield


class Traffic(History):
    """The places where agents stood, and those where they traded."""

    def __init__(self, run: Run, first_step: int) -> None:
        super().__init__(run, first_step)
        self.visits = Log(2, 250_000)
        self.trades = Log(2, 250_000)

    def take_in(self, block: Summaries) -> Job[None]:
        for frame in self.run.frames(*block.span, skip_damage=True) if self.run.has_agents else ():
            places = np.column_stack((frame.agents.x, frame.agents.y))
            self.visits.add(np.full(len(places), frame.step), places)
            if trades := frame.trades[-MOST_TRADES:]:
                ids = np.array([(t.agent1_id, t.agent2_id) for t in trades]).ravel()
                rows = frame.agents.rows_of(ids)
                traded = places[rows[rows >= 0]]
                self.trades.add(np.full(len(traded), frame.step), traded)
                yield


class Treasury(History):
    """The taxes that each step raised, less its subsidies."""

    def __init__(self, run: Run, first_step: int) -> None:
        super().__init__(run, first_step)
        self._revenue = StepValues()

    def revenue(self, after: int, last: int) -> float | None:
        """Add up the steps from `after` + 1 to `last`. None if any of them is not known."""
        before, through = self._revenue.total(after), self._revenue.total(last)
        return through.sum - before.sum if through.steps - before.steps == last - after else None

    def take_in(self, block: Summaries) -> Job[None]:
        run, steps, (first, last) = self.run, block.step, block.span
        taxes = np.full(len(steps), float(run.policy(first).tax))
        for start in sorted({change.step for change in run.changes if first < change.step <= last}):
            taxes[steps >= start] = run.policy(start).tax
        # In an auction each trade is of one unit, so no frame need be read.
        revenue = taxes * block.trade_count
        if revenue.any() and not auction_day(run.metadata):
            frames = run.frames(first, last, skip_damage=True)
            raised = {frame.step: _raised(frame.transfers) for frame in frames}
            revenue = np.array([raised.get(step, np.nan) for step in steps.tolist()])
        for start, end in (run.unseen | run.unexplained).within(first, last):
            revenue[(steps >= start) & (steps <= end)] = np.nan
        if (known := np.isfinite(revenue)).any():
            self._revenue.add(steps[known], revenue[known])
        yield


def _raised(transfers: Iterable[TransferRecord]) -> float:
    return sum(each.quantity * _TREASURY_SIGNS.get(each.kind, 0) for each in transfers)


class Metrics(History):
    """The first `MOST_METRICS` of the user's own series, by name."""

    def __init__(self, run: Run, first_step: int) -> None:
        super().__init__(run, first_step)
        self.series: dict[str, Series] = {}
        self.left_out: list[str] = []
        self._first_step = first_step
        self._asked_with: object = None

    @property
    def complete(self) -> bool:
        # A live .vmtrec may be behind the frames, so it is asked again after each refresh.
        return super().complete or self._asked_with is self.run.frame_steps

    def catch_up(self, last_step: int) -> Job[None]:
        steps = self.run.frame_steps
        while self.through < last_step:
            through, found = yield from self.run.waiting_for(partial(self._read, last_step))
            if through <= self.through:
                break
            for name, table in found.items():
                series = self.series.setdefault(name, Series(self._first_step))
                series.add(table[:, 0].astype(np.int64), table[:, 1])
            self.through = through
        self._asked_with = steps

    def _read(self, last_step: int) -> tuple[int, dict[str, Floats]]:
        debug, first = self.run.debug, self.through + 1
        if debug is None or (last := debug.last_step) is None:
            return -1, {}
        names = debug.metric_names()
        names, self.left_out = names[:MOST_METRICS], names[MOST_METRICS:]
        last = min(last, last_step)
        if names and (steps := self.run.steps_between(first, last)[:_METRIC_STEPS_AT_A_TIME]):
            last = steps[-1]
        found = {name: debug.metric_series(name, first, last) for name in names}
        return last, {
            name: np.array(rows, np.float64).reshape(-1, 2) for name, rows in found.items()
        }
