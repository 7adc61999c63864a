"""What is gathered by walking through a whole run: its overview, an agent's life, the traffic."""

import numpy as np

from vmt_recorder.model.records import Phase
from vmt_recorder.model.step_ranges import StepRanges
from vmt_recorder.model.values import Floats, Ints
from vmt_recorder.playback import scans
from vmt_recorder.playback.block import BlockSummary
from vmt_recorder.playback.reader import PlaybackReader
from vmt_viewer.data.events import MOST_TRADES, trades_in
from vmt_viewer.data.loader import Job
from vmt_viewer.data.series import Log, Series

_MOST_PHASES = 2000


class History:
    """Takes in a run block by block, and goes on from where it was when the run grows."""

    def __init__(self, reader: PlaybackReader) -> None:
        self.reader = reader
        self.through = reader.first_step - 1

    @property
    def complete(self) -> bool:
        return self.through >= self.reader.last_step

    def catch_up(self) -> Job:
        last = self.reader.last_step
        for block in scans.summaries(self.reader, self.through + 1, last):
            yield from self.take_in(block, int(block.step[0]), int(block.step[-1]))
            self.through = int(block.step[-1])
            yield
        self.through = last

    def take_in(self, block: BlockSummary, first: int, last: int) -> Job:
        raise NotImplementedError


class Overview(History):
    """The summaries of all steps, by their field names, and the step at which each phase begins."""

    FIELDS = ("avg_utility", "trade_count", "price", "agent_count", "active", "resource_count")

    def __init__(self, reader: PlaybackReader) -> None:
        super().__init__(reader)
        self.series = {name: Series(reader.first_step) for name in self.FIELDS}
        self.phases: list[tuple[int, Phase]] = []
        self.first_trade_step: int | None = None
        self.crowded = StepRanges()
        """The steps with more trades than the viewer takes."""

    def take_in(self, block: BlockSummary, first: int, last: int) -> Job:
        if crowded := block.step[block.trade_count > MOST_TRADES].tolist():
            self.crowded |= StepRanges((step, step) for step in crowded)
        for name, series in self.series.items():
            series.add(block.step, getattr(block, name))
        if self.first_trade_step is None and block.trade_count.any():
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

    def __init__(self, reader: PlaybackReader, agent_id: int) -> None:
        super().__init__(reader)
        self.agent_id = agent_id
        self.utility = Series(reader.first_step)
        self.bundles = Log(2, 100_000)
        self.partners = Log(1, 100_000, np.int64)
        self.first_step: int | None = None
        self.last_step: int | None = None
        self._bundle = np.full((1, 2), np.nan)

    def take_in(self, block: BlockSummary, first: int, last: int) -> Job:
        for steps, rows in scans.agent_track(self.reader, self.agent_id, first, last):
            self.first_step = int(steps[0]) if self.first_step is None else self.first_step
            self.last_step = int(steps[-1])
            self.utility.add(steps, rows.utility)
            held, goods = rows.holdings(), self.reader.world.goods[:2]
            if len(goods) == 2:
                none = np.zeros(len(steps))
                self._add_bundles(steps, np.column_stack([held.get(g, none) for g in goods]))
        for trades in trades_in(self.reader, block):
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

    def __init__(self, reader: PlaybackReader) -> None:
        super().__init__(reader)
        self.pairs = Log(2, 20_000, np.int64)

    def take_in(self, block: BlockSummary, first: int, last: int) -> Job:
        for trades in trades_in(self.reader, block):
            table = np.array([(t.step, t.agent1_id, t.agent2_id) for t in trades], np.int64)
            self.pairs.add(table[:, 0], np.sort(table[:, 1:], axis=1))
            yield


class Prices(History):
    """The price of each trade that has one."""

    def __init__(self, reader: PlaybackReader) -> None:
        super().__init__(reader)
        self.each = Log(1, 3000)

    def take_in(self, block: BlockSummary, first: int, last: int) -> Job:
        for trades in trades_in(self.reader, block):
            prices = [(t.step, t.price(self.reader.world.goods) or 0) for t in trades]
            if usable := [(step, price) for step, price in prices if 1e-12 < price < 1e12]:
                steps, values = zip(*usable, strict=True)
                self.each.add(np.array(steps, np.int64), np.array(values, np.float64)[:, None])
            yield


class Traffic(History):
    """The places where agents stood, and those where they traded."""

    def __init__(self, reader: PlaybackReader) -> None:
        super().__init__(reader)
        self.visits = Log(2, 250_000)
        self.trades = Log(2, 250_000)

    def take_in(self, block: BlockSummary, first: int, last: int) -> Job:
        for frame in scans.frames_between(self.reader, first, last):
            places = np.column_stack((frame.agents.x, frame.agents.y))
            self.visits.add(np.full(len(places), frame.step), places)
            if trades := frame.trades[-MOST_TRADES:]:
                ids = np.array([(t.agent1_id, t.agent2_id) for t in trades]).ravel()
                rows = frame.agents.rows_of(ids)
                traded = places[rows[rows >= 0]]
                self.trades.add(np.full(len(traded), frame.step), traded)
                yield
