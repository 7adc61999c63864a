"""Unbroken runs of a condition, followed from one table of steps to the next."""

from dataclasses import dataclass, field

import numpy as np

from vmt_recorder.analysis.freeze.tracks import Tracks
from vmt_recorder.model.values import NO_AGENT, Ints, Mask

_BARREN_PAIRINGS = 5
_MOST_STEPS_BETWEEN_PAIRINGS = 30


@dataclass(slots=True)
class Period:
    """Steps in which a condition held for some agent. `spans` has each agent's earliest streak."""

    first_step: int
    last_step: int
    spans: dict[int, tuple[int, int]] = field(default_factory=dict)

    def agents(self) -> tuple[int, ...]:
        return tuple(sorted(self.spans, key=lambda agent: (self.spans[agent][0], agent)))


class Periods(list[Period]):
    """Periods in order of time. Those that overlap become one."""

    def add(self, agent_id: int, first_step: int, last_step: int) -> None:
        at = len(self)
        while at and self[at - 1].last_step >= first_step:
            at -= 1
        end = at
        while end < len(self) and self[end].first_step <= last_step:
            end += 1
        added = Period(first_step, last_step, {agent_id: (first_step, last_step)})
        period, *others = [*self[at:end], added]
        for other in others:
            period.first_step = min(period.first_step, other.first_step)
            period.last_step = max(period.last_step, other.last_step)
            for agent, span in other.spans.items():
                period.spans[agent] = min(span, period.spans.get(agent, span))
        self[at:end] = [period]


class Streaks:
    """Adds to `periods` each run of a condition that lasts for at least `least` frames."""

    def __init__(self, least: int, periods: Periods | None = None) -> None:
        self.periods = Periods() if periods is None else periods
        self._least, self._latest_step = least, 0
        self._running: dict[int, tuple[int, int]] = {}
        """For each run that is not over, its first step and its frames so far."""

    def add(self, ids: Ints, steps: Ints, holds: Mask, onsets: Ints | None = None) -> None:
        """`holds` has a row a step and a column an id. A run from row r began at `onsets[r]`."""
        edges = np.diff(holds.T.astype(np.int8), axis=1, prepend=0, append=0)
        (columns, starts), (_, stops) = np.nonzero(edges > 0), np.nonzero(edges < 0)
        matter = (stops - starts >= self._least) | (starts == 0) | (stops == len(steps))
        earlier, self._running = self._running, {}
        runs = (ids[columns], starts, stops, (steps if onsets is None else onsets)[starts])
        for agent, start, stop, onset in zip(*(c[matter].tolist() for c in runs), strict=True):
            first, frames = earlier.pop(agent, (onset, 0)) if start == 0 else (onset, 0)
            if stop == len(steps):
                self._running[agent] = first, frames + stop - start
            elif frames + stop - start >= self._least:
                self.periods.add(agent, first, int(steps[stop - 1]))
        self._end(earlier)
        self._latest_step = int(steps[-1])

    def finish(self) -> Periods:
        self._end(self._running)
        self._running = {}
        return self.periods

    def _end(self, runs: dict[int, tuple[int, int]]) -> None:
        for agent, (first, frames) in runs.items():
            if frames >= self._least:
                self.periods.add(agent, first, self._latest_step)


@dataclass(slots=True)
class _Courtship:
    """An agent's pairings since it last traded."""

    first_step: int
    last_step: int
    partings: int = 0


class BarrenPairings:
    """Finds agents that pair and part again and again, with no trade in between."""

    def __init__(self) -> None:
        self._periods = Periods()
        self._courting: dict[int, _Courtship] = {}

    def add(self, tracks: Tracks) -> None:
        before, after = tracks.partners()
        changed = (before != after) & tracks.alive
        rows, columns = cells = np.nonzero(changed | tracks.traded)
        events = (
            tracks.steps[rows],
            tracks.ids[columns],
            tracks.traded[cells],
            before[cells] != NO_AGENT,
            after[cells] != NO_AGENT,
        )
        for step, agent, traded, parted, paired in zip(*(e.tolist() for e in events), strict=True):
            if traded:
                self._end(agent)
            else:
                self._change_partner(step, agent, parted=parted, paired=paired)
        for agent in self._courting.keys() - tracks.ids.tolist():
            self._end(agent)

    def finish(self) -> Periods:
        for agent in list(self._courting):
            self._end(agent)
        return self._periods

    def _change_partner(self, step: int, agent: int, *, parted: bool, paired: bool) -> None:
        courtship = self._courting.get(agent)
        if courtship and parted:
            # Until the first parting, the pair might yet have traded.
            courtship.first_step = courtship.first_step if courtship.partings else step
            courtship.partings += 1
            courtship.last_step = step
        if paired and (not courtship or step - courtship.last_step > _MOST_STEPS_BETWEEN_PAIRINGS):
            self._end(agent)
            self._courting[agent] = _Courtship(step, step)

    def _end(self, agent: int) -> None:
        courtship = self._courting.pop(agent, None)
        if courtship and courtship.partings >= _BARREN_PAIRINGS:
            self._periods.add(agent, courtship.first_step, courtship.last_step)
