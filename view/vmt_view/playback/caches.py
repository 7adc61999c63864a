"""Caches of the frames and trades that were shown most recently."""

from collections import OrderedDict
from contextlib import suppress
from dataclasses import dataclass, replace

from vmt_recorder.errors import RecordingError
from vmt_recorder.model import FrameColumns, TradeRecord
from vmt_recorder.run import MAX_TRADES_SHOWN, Overview, RunReader, recent_trades

_RECENT_TRADE_COUNT = 8
_MAX_CACHED_AGENTS = 200_000
_MIN_CACHED_FRAMES, _MAX_CACHED_FRAMES = 3, 16


@dataclass(frozen=True, slots=True, eq=False)
class Moment:
    """An instant of playback, `progress` (0 to 1) of the way from the frame `before` to `frame`.

    `index` is the clock position of `frame`.
    """

    index: int
    frame: FrameColumns
    before: FrameColumns
    progress: float


class FrameCache:
    """A least-recently-used cache of a run's frames, by step."""

    def __init__(self, run: RunReader) -> None:
        self._run = run
        self._frames: OrderedDict[int, FrameColumns] = OrderedDict()
        self.capacity = _MIN_CACHED_FRAMES

    def resize_for(self, population: int) -> None:
        """Set the capacity so that memory stays bounded with this many agents in a frame."""
        frame_count = _MAX_CACHED_AGENTS // (population + 1)
        self.capacity = min(max(frame_count, _MIN_CACHED_FRAMES), _MAX_CACHED_FRAMES)

    def get(self, step: int) -> FrameColumns:
        """Return the frame at `step`. Raise `RecordingError` if it cannot be read."""
        if step not in self._frames:
            frame = self._run.frame_or_empty(step)
            self._frames[step] = replace(frame, trades=frame.trades[-MAX_TRADES_SHOWN:])
        self._frames.move_to_end(step)
        while len(self._frames) > self.capacity:
            self._frames.popitem(last=False)
        return self._frames[step]


class RecentTrades:
    """A run's latest trades, cached so that playing forwards needs no extra reads."""

    def __init__(self, run: RunReader) -> None:
        self._run = run
        self._index = -2
        self._trades: list[TradeRecord] = []

    def up_to(self, moment: Moment) -> list[TradeRecord]:
        """Return the last few trades up to `moment`, newest first."""
        frame, overview = moment.frame, Overview.for_run(self._run)
        trades, earlier = list(frame.trades[: -_RECENT_TRADE_COUNT - 1 : -1]), self._trades
        if self._index == moment.index:
            return earlier
        if len(trades) < _RECENT_TRADE_COUNT and self._index != moment.index - 1:
            if overview.loaded_through < frame.step - 1:
                return trades
            counts = overview.series["trade_count"].trace
            with suppress(RecordingError):
                earlier = recent_trades(self._run, counts, frame.step - 1, _RECENT_TRADE_COUNT)
        self._index, self._trades = moment.index, (trades + earlier)[:_RECENT_TRADE_COUNT]
        return self._trades
