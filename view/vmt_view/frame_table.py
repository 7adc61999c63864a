"""Many frames as one table, so that a diagram can work on all their steps at once."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.model import (
    AgentColumns,
    Floats,
    FrameColumns,
    Ints,
    Mask,
    SummaryColumns,
    TradeRecord,
)
from vmt_recorder.run import RedactedRun, RunFiles, RunReader

_MAX_CACHED_HISTORIES = 256


@dataclass(frozen=True, slots=True)
class Crowd:
    """The agents of some steps in one table, with the number of each row's step, from 0."""

    agents: AgentColumns
    step_of_row: Ints
    step_count: int

    def count(self, rows: Mask) -> Ints:
        """Return how many of the `rows` each step has."""
        return np.bincount(self.step_of_row[rows], minlength=self.step_count)

    def count_levels(self, levels: Ints, level_count: int, rows: Mask) -> Ints:
        """Return how many of the `rows` are at each level, in a row for each step."""
        cells = (self.step_of_row * level_count + levels)[rows]
        return np.bincount(cells, minlength=self.step_count * level_count).reshape(-1, level_count)

    def by_step(self, column: Floats, rows: Mask | None = None) -> Floats:
        """Return the `rows` of a column, by default all, in a NaN-padded row for each step."""
        rows = np.ones(len(column), np.bool_) if rows is None else rows
        counts = self.count(rows)
        table = np.full((self.step_count, counts.max(initial=1)), np.nan)
        table[np.arange(table.shape[1]) < counts[:, None]] = column[rows]
        return table


class FrameTable:
    """The `frames` of some steps in order, with all their agents in one table."""

    def __init__(self, frames: Sequence[FrameColumns]) -> None:
        self.frames = frames
        self.steps: Ints = np.array([frame.step for frame in frames], np.int64)
        self.counts: Ints = np.array([len(frame.agents) for frame in frames], np.int64)
        """The number of agents in each frame."""
        self.starts: Ints = self.counts.cumsum() - self.counts
        """The row of `agents` at which each frame begins."""
        self.cache: dict[object, Any] = {}
        """What has been computed from all the frames, for as long as the table is in use."""

    @cached_property
    def agents(self) -> AgentColumns:
        first, *others = (frame.agents for frame in self.frames)
        return first.concatenate(*others) if others else first

    @cached_property
    def frame_of_row(self) -> Ints:
        """The index of the frame that each row of `agents` comes from."""
        return np.arange(len(self.frames)).repeat(self.counts)

    def crowd(self, indexes: Ints) -> "Crowd":
        """Return the agents of the frames with these indexes, which are in ascending order."""
        counts = self.counts[indexes]
        step_of_row = np.arange(len(counts)).repeat(counts)
        if len(indexes) in (1, len(self.frames)):
            agents = self.agents if len(indexes) > 1 else self.frames[indexes[0]].agents
            return Crowd(agents, step_of_row, len(counts))
        offsets = self.starts[indexes] - (counts.cumsum() - counts)
        rows = np.arange(len(step_of_row)) + offsets[step_of_row]
        return Crowd(self.agents.take(rows), step_of_row, len(counts))

    def rows_of(self, ids: Ints, frames: Ints) -> Ints:
        """Return the row of each agent id in the frame with the index beside it, or −1."""
        found = np.full(len(ids), -1)
        for agent_id in set(ids.tolist()):
            rows = np.flatnonzero(self.agents.id == agent_id)
            by_frame = np.full_like(self.steps, -1)
            by_frame[self.frame_of_row[rows[::-1]]] = rows[::-1]
            found[ids == agent_id] = by_frame[frames[ids == agent_id]]
        return found


class LoadedRun(RedactedRun):
    """A run that keeps some of its frames in memory, for a page that reads them many times."""

    def __init__(self, files: RunFiles) -> None:
        super().__init__(files)
        self.table = FrameTable(())
        self._indexes: dict[int, int] = {}
        self._loaded = range(0)
        """The range of steps of which the table lacks nothing that the files have."""

    def load_frames(self, steps: Sequence[int]) -> None:
        """Read the frames of consecutive `steps` into `table`, leaving out unreadable ones."""
        self._loaded, self._indexes, self.max_cached_histories = range(0), {}, _MAX_CACHED_HISTORIES
        frames: list[FrameColumns] = []
        if self.has_playback:
            frames += self.frames(steps[0], steps[-1], skip_damage=True)
        for step in () if self.has_playback else steps:
            with suppress(RecordingError):
                frames.append(self.frame_or_empty(step))
        self.table = FrameTable(frames)
        self._indexes = {frame.step: index for index, frame in enumerate(frames)}
        if self.has_playback and len(frames) == len(steps):
            self._loaded = range(steps[0], steps[-1] + 1)

    def index_in_table(self, step: int) -> int | None:
        return self._indexes.get(step)

    def frame(self, step: int) -> FrameColumns:
        if (index := self._indexes.get(step)) is None or not self.has_agents:
            return super().frame(step)
        self.recent_frames.append(frame := self.table.frames[index])
        return frame

    def frames(self, first: int, last: int, *, skip_damage: bool = False) -> Iterator[FrameColumns]:
        if first not in self._loaded or last not in self._loaded:
            return super().frames(first, last, skip_damage=skip_damage)
        return iter(self.table.frames[slice(*self.table.steps.searchsorted([first, last + 1]))])

    def summaries(self, first: int, last: int) -> Iterator[SummaryColumns]:
        if not self._loaded:
            return super().summaries(first, last)
        if (key := ("summaries", first, last)) not in self.table.cache:
            self.table.cache[key] = [*super().summaries(first, last)]
        return iter(list[SummaryColumns](self.table.cache[key]))

    def track(self, agent_id: int, first: int, last: int) -> Iterator[tuple[Ints, AgentColumns]]:
        if first not in self._loaded or last not in self._loaded:
            return super().track(agent_id, first, last)
        frames = np.arange(*self.table.steps.searchsorted([first, last + 1]))
        rows = self.table.rows_of(np.full(len(frames), agent_id), frames)
        track = self.table.steps[frames[rows >= 0]], self.table.agents.take(rows[rows >= 0])
        return iter([track] if len(track[0]) else [])

    def trades_by_step(self, first: int, last: int) -> Iterator[Sequence[TradeRecord]]:
        if first not in self._loaded or last not in self._loaded:
            return super().trades_by_step(first, last)
        return (frame.trades for frame in self.frames(first, last) if frame.trades)


def locate_frame(run: RunReader, frame: FrameColumns) -> tuple[FrameTable, int]:
    """Return a table that holds a frame of `run`, and the frame's index in it."""
    if isinstance(run, LoadedRun):
        index = run.index_in_table(frame.step)
        if index is not None and run.table.frames[index] is frame:
            return run.table, index
    return _table_of_one(frame), 0


@lru_cache(maxsize=8)
def _table_of_one(frame: FrameColumns) -> FrameTable:
    return FrameTable([frame])
