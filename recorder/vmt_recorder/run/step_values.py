"""Compressed storage of every exact value of a series, for reading values by step."""

import zlib
from bisect import bisect_right
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vmt_recorder.model.values import Floats, Ints

_CHUNK_LENGTH = 4096


class RunningTotal(NamedTuple):
    """The number of values up to some step, and their sum."""

    steps: int
    sum: float


class StepValues:
    """A series' exact values, appended in order of step and compressed in chunks."""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []
        self._first_steps: list[int] = []
        """The first step of each chunk, followed by that of the values not yet compressed."""
        self._totals_before = [RunningTotal(0, 0.0)]
        self._steps: Ints = np.zeros(0, np.int64)
        self._values: Floats = np.zeros(0)

    def add(self, steps: Ints, values: Floats) -> None:
        """Append at least one value."""
        if not len(self._steps):
            self._first_steps.append(int(steps[0]))
        self._steps = np.concatenate((self._steps, steps))
        self._values = np.concatenate((self._values, values))
        if len(self._steps) >= _CHUNK_LENGTH:
            # The differences between steps are nearly all 1, and so compress to almost nothing.
            table = np.concatenate((np.diff(self._steps, prepend=0), self._values.view(np.int64)))
            self._chunks.append(zlib.compress(table.tobytes(), 1))
            count, total = self._totals_before[-1]
            total += float(self._values.sum())
            self._totals_before.append(RunningTotal(count + len(self._steps), total))
            self._steps, self._values = self._steps[:0].copy(), self._values[:0].copy()

    def latest(self, step: int) -> tuple[int, float] | None:
        """Return the last value at or before `step`, with its own step."""
        _, steps, values = self._chunk_until(step)
        return (int(steps[-1]), float(values[-1])) if len(steps) else None

    def total(self, step: int) -> RunningTotal:
        """Count and sum the values at or before `step`."""
        chunk, _, values = self._chunk_until(step)
        count, total = self._totals_before[chunk]
        return RunningTotal(count + len(values), total + float(values.sum()))

    def between(self, first: int, last: int) -> tuple[Ints, Floats]:
        """Return the steps and values from step `first` to `last`."""
        # The cache is left to the reads of single steps, which a whole series would evict.
        chunks = [*map(_decompress_chunk.__wrapped__, self._chunks), (self._steps, self._values)]
        steps, values = (np.concatenate(column) for column in zip(*chunks, strict=True))
        rows = slice(*steps.searchsorted([first, last + 1]))
        return steps[rows], values[rows]

    def _chunk_until(self, step: int) -> tuple[int, Ints, Floats]:
        """Return the index of the chunk that holds `step`, and its steps and values up to there."""
        chunk = max(bisect_right(self._first_steps, step) - 1, 0)
        steps, values = self._steps, self._values
        if chunk < len(self._chunks):
            steps, values = _decompress_chunk(self._chunks[chunk])
        end = int(np.searchsorted(steps, step, side="right"))
        return chunk, steps[:end], values[:end]


@lru_cache(maxsize=64)
def _decompress_chunk(chunk: bytes) -> tuple[Ints, Floats]:
    increments, values = np.frombuffer(zlib.decompress(chunk), np.int64).reshape(2, -1)
    return increments.cumsum(), values.view(np.float64)
