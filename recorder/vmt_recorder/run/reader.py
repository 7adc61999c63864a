"""`RunReader`, through which every part of the product reads a recording."""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from vmt_recorder.economics.market import UNDECLARED_MARKET, Market, Policy
from vmt_recorder.errors import RecordingError
from vmt_recorder.formats.run_locks import is_being_recorded
from vmt_recorder.formats.vmtplay.block import AgentBlock
from vmt_recorder.formats.vmtplay.reader import PlaybackReader
from vmt_recorder.model.columns import AgentColumns, FrameColumns
from vmt_recorder.model.frames import PlaybackFrame
from vmt_recorder.model.means import mean_utility
from vmt_recorder.model.omissions import unknown_counts
from vmt_recorder.model.records import Phase, StepSummary, TradeRecord, TransferRecord
from vmt_recorder.model.summaries import SummaryColumns
from vmt_recorder.model.values import Ints
from vmt_recorder.model.world import World
from vmt_recorder.progress import Job, run_to_completion
from vmt_recorder.run.bookmarks import Bookmarks
from vmt_recorder.run.clock import ModelClock, PeriodClock
from vmt_recorder.run.clock_finder import ClockFinder
from vmt_recorder.run.contents import RunContents
from vmt_recorder.run.files import RunFiles
from vmt_recorder.run.markets import FoundMarkets, MarketFinder
from vmt_recorder.run.names import AgentNames
from vmt_recorder.run.rebuilt_frames import RebuiltFrames
from vmt_recorder.run.rule_changes import RuleChange, read_rule_changes
from vmt_recorder.run.stored_frames import StoredFrames

T = TypeVar("T")
AgentTrack = tuple[Ints, AgentColumns]

_MAX_STEPS_IN_PERIODS = 5_000_000
_KEPT_ON_REFRESH = ("names", "bookmarks")
"""The cached properties of a `RunReader` that need not be computed again when a run grows."""


class RunReader(RunContents):
    """Reads a recording from its `.vmtplay`, its `.vmtrec` or both.

    It sees the steps that the files held at the last `refresh`. Ranges of steps include both ends.
    Users get the smaller `vmt_playback.Run`, which wraps one of these.
    """

    max_cached_histories = 13

    def __init__(self, files: RunFiles) -> None:
        super().__init__(files)
        main = files.main
        self.history_cache: dict[Hashable, Any] = {}
        """The time series collected from this run so far. See `History.for_run`."""
        self.recent_frames: deque[FrameColumns] = deque(maxlen=3)
        """The frames that were read last, where `names` looks first for an unknown agent."""
        self.is_live = is_being_recorded(self.path)
        """Whether the run was still being recorded at the last `refresh`."""
        self._clock_finder = ClockFinder()
        self._market_finder = MarketFinder(main, on_change=self.history_cache.clear)
        self._source = (
            StoredFrames(main) if isinstance(main, PlaybackReader) else RebuiltFrames(main)
        )

    def refresh(self) -> bool:
        """Pick up the steps that a live run has written. Return True if the `.vmtplay` grew."""
        grew, was_live = self.files.refresh(), self.is_live
        self.is_live = is_being_recorded(self.path) and not self.files.replaced
        if grew or was_live or self.is_live:
            for name, member in (vars(RunContents) | vars(RunReader)).items():
                if isinstance(member, cached_property) and name not in _KEPT_ON_REFRESH:
                    vars(self).pop(name, None)
        return grew

    def close(self) -> None:
        self.files.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def world(self) -> World:
        """The space and the goods. If no size is stored, it is measured from the frames."""
        metadata, bounds = self.metadata, self._source.bounds
        return World.from_metadata(metadata, lambda: self.frame(self.first_step), bounds)

    @cached_property
    def has_space(self) -> bool:
        """Whether agents have positions of their own, or stand on the nodes of a network."""
        frames = self.sample_frames()
        if self.metadata.get("laid_out"):
            return not self.has_playback or any(len(frame.edges) for frame in frames)
        tables = [table for frame in frames for table in (frame.agents, frame.resources)]
        return not any(map(len, tables)) or any(np.isfinite(table.x).any() for table in tables)

    @cached_property
    def clock(self) -> ModelClock | None:
        """The model's own time at each step, or None if it keeps none or has no `.vmtrec`."""
        with suppress(RecordingError):
            if self.debug is not None:
                return self._clock_finder.find(self.debug, self.metadata, self.last_step)
        return None

    @cached_property
    def shown_clock(self) -> ModelClock | None:
        """The time that axes and headings show: the model's clock, or else the trading periods."""
        market, first, last = self.market, self.first_step, self.last_step
        if self.clock or not market.period or last - first > _MAX_STEPS_IN_PERIODS:
            return self.clock
        return PeriodClock.for_steps(market.period_name, market.period, first, last)

    def series_names(self) -> list[str]:
        """Return the names of the metrics and of the model's changing numbers, except its clock."""
        names = [] if self.debug is None else self.debug.metric_names()
        return [name for name in names if self.clock is None or name != self.clock.name]

    @cached_property
    def phases(self) -> list[tuple[int, Phase]]:
        """The (first step, phase) of each named period of the run, such as one without trade."""
        return self._source.phases()

    @cached_property
    def changes(self) -> list[RuleChange]:
        """The changes that the simulation made to its own rules, up to the last recorded step."""
        return [each for each in read_rule_changes(self.metadata) if each.step <= self.last_step]

    @cached_property
    def trading(self) -> FoundMarkets:
        """The run's markets, its money, and which market's price is the run's `price`."""
        has_trades = self.has_frames and self.has_agents and self.reports_trades
        return self._market_finder.find(self.metadata, self.last_step if has_trades else None)

    @property
    def markets(self) -> list[Market]:
        """The markets that the run declares, and then those that its trades and orders imply."""
        return self.trading.markets

    @property
    def market(self) -> Market:
        """The first market, or one with no rules if the run has none."""
        return self.markets[0] if self.markets else UNDECLARED_MARKET

    def policy(self, step: int) -> Policy:
        """Return the tax and price limits in force at `step`."""
        return self.market.policy_at(step)

    @cached_property
    def names(self) -> AgentNames:
        """What to call each agent in sentences and titles."""
        return AgentNames(self)

    @cached_property
    def bookmarks(self) -> Bookmarks:
        return Bookmarks(self.path)

    @cached_property
    def frame_steps(self) -> Sequence[int]:
        """The step of every frame, a `range` unless there are gaps. Raises if there are none."""
        if not (steps := self._source.steps()):
            raise RecordingError(f"{self.path} holds no steps: its run has not begun.")
        return steps

    @property
    def first_step(self) -> int:
        return self.frame_steps[0]

    @property
    def last_step(self) -> int:
        return self.frame_steps[-1]

    def steps_between(self, first: int, last: int) -> Sequence[int]:
        """Return the steps from `first` to `last`, inclusive, that have a frame."""
        steps = self.frame_steps
        return steps[bisect_left(steps, first) : bisect_right(steps, last)]

    def index_of(self, step: int) -> int:
        """Return the index of the frame at or before `step`, or 0 if there is none."""
        return max(bisect_right(self.frame_steps, step) - 1, 0)

    def check_step(self, step: int) -> None:
        """Raise `RecordingError` if `step` is before the run's first step or after its last."""
        if not self.first_step <= step <= self.last_step:
            raise RecordingError(
                f"{self.path} has no step {step:,}. "
                f"Choose one from {self.first_step:,} to {self.last_step:,}."
            )

    def require_frame(self, step: int) -> None:
        """Raise `RecordingError` unless the agents were recorded at `step`."""
        if not self.has_agents:
            raise RecordingError(f"{self.path} holds only totals, and no agents. Use its .vmtplay.")
        self.check_step(step)
        if step in self.gaps or not self.steps_between(step, step):
            raise RecordingError(f"Step {step:,} of {self.path} is not recorded.")

    def frame(self, step: int) -> FrameColumns:
        self.recent_frames.append(frame := self._stored_frame(step))
        return frame

    def _stored_frame(self, step: int) -> FrameColumns:
        return self._source.frame(step)

    def frame_or_empty(self, step: int) -> FrameColumns:
        """Return a step's frame, or an empty frame if the run holds only totals."""
        empty = PlaybackFrame(step, [], [])
        return self.frame(step) if self.has_agents else FrameColumns.from_frame(empty)

    def frames(self, first: int, last: int, *, skip_damage: bool = False) -> Iterator[FrameColumns]:
        """Yield the frames of steps `first` to `last`. A damaged one raises unless skipped."""
        return self._source.frames(first, last, skip_damage)

    def agent_blocks(
        self, first: int, last: int, fields: Collection[str], *, skip_damage: bool = False
    ) -> Iterator[AgentBlock]:
        """Yield the agents of the frames of a range, many steps at a time.

        Only ids and `fields` need to be read, so this is much faster than `frames`.
        """
        return self._source.agent_blocks(first, last, fields, skip_damage)

    def redact(self, text: str) -> str:
        """Return recorded text unchanged. `RedactedRun` overrides this to hide credentials."""
        return text

    def sample_frames(self) -> list[FrameColumns]:
        """Return the last, middle and first frames, leaving out any that cannot be read."""
        steps, frames = self.frame_steps, []
        for step in dict.fromkeys((steps[-1], steps[(len(steps) - 1) // 2], steps[0])):
            with suppress(RecordingError):
                frames.append(self.frame(step))
        return frames

    def summaries(self, first: int, last: int) -> Iterator[SummaryColumns]:
        """Yield the per-step totals of a range in blocks, without decoding any frame.

        A `.vmtplay` stores utility and price rounded here; see `exact_summaries`.
        """
        unknown = unknown_counts(self.metadata)
        for block in self._source.summaries(first, last):
            blanks: Any = dict.fromkeys(unknown, np.full(len(block.step), np.nan))
            if not self.trading.stores_price and (block.trade_count > 0).any():
                blanks["price"] = self.trading.reprice(block, self.trades_by_step(*block.span))
            yield replace(block, **blanks) if blanks else block

    def step_summaries(self, first: int, last: int) -> Iterator[StepSummary]:
        """Yield the totals of each step in a range."""
        return (summary for block in self.summaries(first, last) for summary in block.rows())

    def exact_summaries(self, first: int, last: int) -> Iterator[StepSummary]:
        """Yield the totals of each step, with mean utility and price recomputed from its frame."""
        if self.playback is None:
            return self.step_summaries(first, last)
        blocks, steps = list(self.summaries(first, last)), self.steps_between(first, last)
        summaries = (summary for block in blocks for summary in block.rows())
        # Summaries silently leave out a damaged block, which reading its frames reports.
        is_intact = sum(len(each.step) for each in blocks) == len(steps)
        is_intact &= not self.playback.blocks.index.damaged_regions
        is_rounded = any((np.isfinite(b.avg_utility) | (b.trade_count > 0)).any() for b in blocks)
        # A summary also leaves out a utility that is too large for single precision.
        utilities = (self.frame(step).agents.utility for step in steps[-1:])
        if is_intact and not is_rounded and not any(np.isfinite(each).any() for each in utilities):
            return summaries
        means = (
            mean
            for _, counts, agents in self.agent_blocks(first, last, ["utility"])
            for mean in mean_utility(agents.utility, [0, *counts.cumsum().tolist()])
        )
        has_trades = any((block.trade_count > 0).any() for block in blocks)
        trades = self.trades_between(first, last) if has_trades else ()
        by_step = groupby(trades, attrgetter("step"))
        prices = {step: self.trading.price(list(each)) for step, each in by_step}
        return (
            replace(summary, avg_utility=mean, price=prices.get(summary.step))
            for mean, summary in zip(means, summaries, strict=True)
        )

    def track(self, agent_id: int, first: int, last: int) -> Iterator[AgentTrack]:
        """Yield batches of (steps, the agent's data at each), for the steps of its life."""
        return self._source.track(agent_id, first, last)

    def full_track(self, agent_id: int, first: int, last: int) -> Iterator[AgentTrack]:
        """Yield an agent's data at each step, as `track` does, but always with any attributes.

        This is slow for a run that has only a `.vmtrec`.
        """
        if self.has_playback or not self.has_attributes:
            yield from self.track(agent_id, first, last)
        elif self.has_agents:
            for frame in self.frames(first, last):
                if agent_id in frame.agents.id:
                    yield np.array([frame.step]), frame.agents.take(frame.agents.id == agent_id)

    def has_agent(self, agent_id: int, near: int) -> bool:
        """Return whether the agent exists at any step, searching from step `near` first."""
        spans = (near, self.last_step), (self.first_step, near)
        return -(2**63) < agent_id < 2**63 and any(any(self.track(agent_id, *s)) for s in spans)

    def trades_by_step(self, first: int, last: int) -> Iterator[Sequence[TradeRecord]]:
        """Yield the trades of each step that has any, skipping damaged frames."""
        return self._source.trades_by_step(first, last)

    def latest_trades(self, first: int, last: int, limit: int) -> list[TradeRecord]:
        """Return the last `limit` trades of a range, newest first."""
        return self._source.latest_trades(first, last, limit)

    def trades_between(self, first: int, last: int) -> Iterator[TradeRecord]:
        """Yield every trade in a range. Raises `RecordingError` at a damaged frame."""
        return self._source.trades(first, last)

    def transfers_between(self, first: int, last: int) -> Iterator[TransferRecord]:
        """Yield every transfer in a range. Raises `RecordingError` at a damaged frame."""
        return self._source.transfers(first, last)

    def load(self, key: Hashable, job: Callable[[], Job[None]]) -> None:
        """Run a long read to its end. The viewer overrides this to run it in the background."""
        run_to_completion(job())

    def run_blocking_read(self, read: Callable[[], T]) -> Job[T]:
        """Call `read`, which may block on a `.vmtrec` lock. The viewer calls it in a thread."""
        yield
        return read()


def open_reader(path: str | Path, *, debug: str | Path | None = None) -> RunReader:
    """Open a run from either of its files or their common stem. `debug` names its `.vmtrec`."""
    return RunReader(RunFiles.open(path, debug))


def omissions_with_path(run: RunReader) -> list[str]:
    """Return sentences on what the recording is missing, each prefixed with the run's path."""
    return [f"{run.path}: {sentence}" for sentence in run.omissions]
