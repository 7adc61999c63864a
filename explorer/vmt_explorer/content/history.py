"""A run along its steps, from the `.vmtplay` or, failing that, from the `.vmtrec`."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from itertools import islice
from typing import Protocol

import numpy as np

from vmt_recorder.debug.recording import SimulationRecording
from vmt_recorder.model.records import TradeRecord
from vmt_recorder.model.values import Floats, Ints, Mask
from vmt_recorder.playback import scans
from vmt_recorder.playback.reader import PlaybackReader

TOTALS = ("avg_utility", "trade_count", "price", "moves", "agent_count", "resource_count")
EVENTS = ("trade", "collect", "pair", "unpair")
_STEPS_AT_A_TIME = 2_000


@dataclass(frozen=True, slots=True, eq=False)
class Track:
    """A stretch of one agent's life. `eventful` marks the steps whose action is in `EVENTS`."""

    steps: Ints
    utility: Floats
    eventful: Mask


class History(Protocol):
    """A run, read a little at a time. Ranges include both ends."""

    @property
    def steps(self) -> Sequence[int]:
        """The step of every frame: a `range` unless there are gaps."""

    def totals(self, first: int, last: int) -> Iterator[tuple[Ints, dict[str, Floats]]]:
        """Stretches of steps, each with its columns of `TOTALS`."""

    def track(self, agent_id: int, first: int, last: int) -> Iterator[Track]: ...

    def last_trades(self, first: int, last: int, most: int) -> list[TradeRecord]:
        """The latest trades in the range, oldest first."""


def history_of(file: PlaybackReader | SimulationRecording) -> History:
    """The file must hold at least one step."""
    return _Frames(file) if isinstance(file, PlaybackReader) else _Decisions(file)


class _Frames:
    def __init__(self, reader: PlaybackReader) -> None:
        self._reader = reader
        self.steps: Sequence[int] = range(reader.first_step, reader.last_step + 1)
        if reader.last_step - reader.first_step >= len(reader):
            self.steps = [reader.step_at(index) for index in range(len(reader))]

    def totals(self, first: int, last: int) -> Iterator[tuple[Ints, dict[str, Floats]]]:
        for block in scans.summaries(self._reader, first, last):
            yield block.step, {name: getattr(block, name) for name in TOTALS}

    def track(self, agent_id: int, first: int, last: int) -> Iterator[Track]:
        for steps, rows in scans.agent_track(self._reader, agent_id, first, last):
            yield Track(steps, rows.utility, rows.action.equals(*EVENTS))

    def last_trades(self, first: int, last: int, most: int) -> list[TradeRecord]:
        newest_first = scans.trades_between(self._reader, first, last, backwards=True)
        return list(islice(newest_first, most))[::-1]


class _Decisions:
    def __init__(self, recording: SimulationRecording) -> None:
        self._recording = recording
        steps = [summary.step for summary in recording.step_summaries()]
        whole = range(steps[0], steps[-1] + 1)
        self.steps: Sequence[int] = whole if len(whole) == len(steps) else steps

    def totals(self, first: int, last: int) -> Iterator[tuple[Ints, dict[str, Floats]]]:
        summaries = self._recording.step_summaries(first, last)
        while page := list(islice(summaries, _STEPS_AT_A_TIME)):
            columns = {n: np.array([getattr(s, n) for s in page], np.float64) for n in TOTALS}
            yield np.array([s.step for s in page], np.int64), columns

    def track(self, agent_id: int, first: int, last: int) -> Iterator[Track]:
        for start, end in stretches(self.steps, first, last):
            history = self._recording.agent_history(agent_id, start, end)
            yield Track(
                np.array([d.step for d in history], np.int64),
                np.array([d.current_utility for d in history], np.float64),
                np.array([d.decision_type in EVENTS for d in history], np.bool_),
            )

    def last_trades(self, first: int, last: int, most: int) -> list[TradeRecord]:
        sql = f"""SELECT {", ".join(field.name for field in fields(TradeRecord))} FROM trades
            WHERE step BETWEEN ? AND ? ORDER BY step DESC, id DESC LIMIT ?"""
        return self._recording.pages.read(TradeRecord, sql, [first, last, most])[::-1]


def crowds(totals: dict[str, Floats]) -> list[Floats]:
    """The numbers of agents, resources and trades; zero where they were not recorded."""
    return [np.nan_to_num(totals[f"{kind}_count"]) for kind in ("agent", "resource", "trade")]


def between(steps: Sequence[int], first: int, last: int) -> Sequence[int]:
    return steps[bisect_left(steps, first) : bisect_right(steps, last)]


def stretches(steps: Sequence[int], first: int, last: int) -> list[tuple[int, int]]:
    """The recorded steps of a range, as shorter ranges that are quick to read."""
    wanted = between(steps, first, last)
    starts = range(0, len(wanted), _STEPS_AT_A_TIME)
    return [(wanted[n], wanted[min(n + _STEPS_AT_A_TIME, len(wanted)) - 1]) for n in starts]
