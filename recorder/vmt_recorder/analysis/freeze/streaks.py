"""Track streaks, the consecutive steps in which a condition holds, across batches of frames."""

from dataclasses import dataclass, field

import numpy as np

from vmt_recorder.analysis.freeze.tracks import Tracks
from vmt_recorder.model.values import NO_AGENT, Ints, Mask

_MIN_PARTINGS = 5
_MAX_STEPS_BETWEEN_PAIRINGS = 30


@dataclass(slots=True)
class Period:
    """A range of steps in which a condition held for at least one agent.

    `spans` gives the first and last step of each agent's earliest streak.
    """

    first_step: int
    last_step: int
    spans: dict[int, tuple[int, int]] = field(default_factory=dict)

    def agents(self) -> tuple[int, ...]:
        """Return the ids of the agents for which the condition held, the earliest first."""
        return tuple(sorted(self.spans, key=lambda agent: (self.spans[agent][0], agent)))


class Periods(list[Period]):
    """A list of periods in order of time, in which overlapping periods are merged."""

    def add(self, agent_id: int, first_step: int, last_step: int) -> None:
        """Add a range of steps for one agent, merging it with any periods that it overlaps."""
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
    """Collects in `periods` the times when a condition holds for `min_frames` frames in a row."""

    def __init__(self, min_frames: int, periods: Periods | None = None) -> None:
        self.periods = Periods() if periods is None else periods
        self._min_frames, self._latest_step = min_frames, 0
        self._running: dict[int, tuple[int, int]] = {}
        """The first step and the length so far of each agent's unfinished streak."""

    def add(self, ids: Ints, steps: Ints, holds: Mask, onsets: Ints | None = None) -> None:
        """Note for which agents the condition `holds`, given a row per step and a column per id.

        A streak that starts at row r is dated `onsets[r]`, by default `steps[r]`.
        """
        edges = np.diff(holds.T.astype(np.int8), axis=1, prepend=0, append=0)
        (columns, starts), (_, stops) = np.nonzero(edges > 0), np.nonzero(edges < 0)
        relevant = (stops - starts >= self._min_frames) | (starts == 0) | (stops == len(steps))
        earlier, self._running = self._running, {}
        streaks = (ids[columns], starts, stops, (steps if onsets is None else onsets)[starts])
        for agent, start, stop, onset in zip(*(c[relevant].tolist() for c in streaks), strict=True):
            first, frames = earlier.pop(agent, (onset, 0)) if start == 0 else (onset, 0)
            if stop == len(steps):
                self._running[agent] = first, frames + stop - start
            elif frames + stop - start >= self._min_frames:
                self.periods.add(agent, first, int(steps[stop - 1]))
        self._end_streaks(earlier)
        self._latest_step = int(steps[-1])

    def add_for_population(self, steps: Ints, holds: Mask) -> None:
        """Note at which of `steps` a condition that is about all agents together `holds`."""
        self.add(np.zeros(1, np.int64), steps, holds[:, np.newaxis])

    def finish(self) -> Periods:
        """End the streaks still running, and return every period in which the condition held."""
        self._end_streaks(self._running)
        self._running = {}
        return self.periods

    def _end_streaks(self, streaks: dict[int, tuple[int, int]]) -> None:
        """Add to `periods` each of these runs of consecutive steps that lasted long enough."""
        for agent, (first, frames) in streaks.items():
            if frames >= self._min_frames:
                self.periods.add(agent, first, self._latest_step)


@dataclass(slots=True)
class _PairingStreak:
    """An agent's pairings since its last trade."""

    first_step: int
    last_step: int
    partings: int = 0


class PairingsWithoutTrade:
    """Finds agents that repeatedly pair and part with no trade in between."""

    def __init__(self) -> None:
        self._periods = Periods()
        self._streaks: dict[int, _PairingStreak] = {}

    def add(self, tracks: Tracks, *, transfers_count: bool) -> None:
        """Count each agent's pairings, partings and trades in one batch of frames.

        With `transfers_count`, a payment between agents, such as a wage, is as good as a trade.
        """
        before, after = tracks.partners()
        changed = (before != after) & tracks.alive
        dealt = tracks.traded
        if transfers_count and (self._streaks or changed.any()):
            dealt = dealt | tracks.paid()
        rows, columns = cells = np.nonzero(changed | dealt)
        parted, paired = before[cells] != NO_AGENT, after[cells] != NO_AGENT
        events = tracks.steps[rows], tracks.ids[columns], dealt[cells], parted, paired
        for step, agent, traded, parted, paired in zip(*(e.tolist() for e in events), strict=True):
            if traded:
                self._end_streak(agent)
            else:
                self._change_partner(step, agent, parted=parted, paired=paired)
        for agent in self._streaks.keys() - tracks.ids.tolist():
            self._end_streak(agent)

    def finish(self) -> Periods:
        """Stop counting, and return the periods in which agents kept pairing without a trade."""
        for agent in list(self._streaks):
            self._end_streak(agent)
        return self._periods

    def _change_partner(self, step: int, agent: int, *, parted: bool, paired: bool) -> None:
        """Count that an agent left a partner, took a new one, or both, without trading."""
        streak = self._streaks.get(agent)
        if streak and parted:
            # Until the first parting, the pair might yet have traded.
            streak.first_step = streak.first_step if streak.partings else step
            streak.partings += 1
            streak.last_step = step
        if paired and (not streak or step - streak.last_step > _MAX_STEPS_BETWEEN_PAIRINGS):
            self._end_streak(agent)
            self._streaks[agent] = _PairingStreak(step, step)

    def _end_streak(self, agent: int) -> None:
        """Stop counting an agent's pairings, and keep their period if it parted often enough."""
        streak = self._streaks.pop(agent, None)
        if streak and streak.partings >= _MIN_PARTINGS:
            self._periods.add(agent, streak.first_step, streak.last_step)
