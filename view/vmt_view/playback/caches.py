"""An instant of playback between two frames, and a cache of the latest trades."""

from contextlib import suppress
from dataclasses import dataclass

from vmt_recorder.errors import RecordingError
from vmt_recorder.model import FrameColumns, TradeRecord
from vmt_recorder.run import Overview, RunReader, recent_trades

_RECENT_TRADE_COUNT = 8


@dataclass(frozen=True, slots=True)
class Moment:
    """An instant of playback, `progress` (0 to 1) of the way from the frame `before` to `frame`.

    `index` is the clock position of `frame`.
    """

    index: int
    frame: FrameColumns
    before: FrameColumns
    progress: float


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
