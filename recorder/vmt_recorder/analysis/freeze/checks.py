"""A close look at one period that is suspected of being a freeze."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from vmt_recorder.analysis.freeze.findings import Finding
from vmt_recorder.analysis.freeze.search import limits_of, search
from vmt_recorder.analysis.freeze.tracks import Tracks
from vmt_recorder.errors import RecordingError
from vmt_recorder.progress import Progress
from vmt_recorder.run.run import Recording, Run, opened
from vmt_recorder.wording import counted, listed

# A freeze is known by its length, so a short period is searched together with its surroundings.
_MARGIN = 100
_MOST_PATTERNS = 5


@dataclass(frozen=True, slots=True)
class Check:
    """`stalled` is None where the recording cannot say. `agents` are those that show the sign."""

    stalled: bool | None
    summary: str
    agents: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class FreezeAnalysis:
    """Four checks of a period, and the findings that overlap it as its `potential_causes`."""

    start_step: int
    end_step: int
    movement: Check
    trade_activity: Check
    decision_diversity: Check
    utility_progression: Check
    common_patterns: tuple[tuple[str, float], ...]
    """The commonest decisions, such as "move (forage)", each with its share of all."""
    potential_causes: tuple[Finding, ...]
    unchecked: tuple[str, ...]
    _changed: frozenset[int] = field(default=frozenset(), repr=False)

    @property
    def affected_agents(self) -> tuple[int, ...]:
        """Those that are caught in a fault, or that neither moved, changed nor improved."""
        caught = {agent for finding in self.potential_causes for agent in finding.agents}
        inert = set(self.movement.agents) - self._changed
        if self.utility_progression.stalled is not None:
            inert &= set(self.utility_progression.agents)
        return tuple(sorted(caught | inert))

    def checks(self) -> dict[str, Check]:
        return {
            "movement": self.movement,
            "trade": self.trade_activity,
            "decisions": self.decision_diversity,
            "utility": self.utility_progression,
        }

    def describe_checks(self) -> str:
        lines = {name.title(): check.summary for name, check in self.checks().items()}
        lines["Commonest"] = ", ".join(
            f"{name} {share:.0%}" for name, share in self.common_patterns
        )
        lines["Affected"] = listed(self.affected_agents)
        rows = (f"  {name:<10} {text}" for name, text in lines.items() if text)
        return "\n".join((f"Steps {self.start_step:,} to {self.end_step:,}", *rows))

    def report(self) -> str:
        causes = [finding.describe() for finding in self.potential_causes] or ["No freeze found."]
        return "\n\n".join((self.describe_checks(), *causes, *self.unchecked))


def analyze_freeze(
    recording: Recording, start_step: int, end_step: int, *, progress: Progress | None = None
) -> FreezeAnalysis:
    """Check movement, trade, the variety of decisions and utility from one step to another."""
    with opened(recording) as run:
        first, last = run.first_step, run.last_step
        start, end = max(start_step, first + 1), min(end_step, last)
        if start > end:
            raise RecordingError(
                f"{run.path} has no step from {start_step:,} to {end_step:,} to analyse. "
                f"Its steps run from {first:,} to {last:,}."
            )
        tally = _Tally(start, end)
        causes = _causes(run, start, end, tally.add, progress)
        movement, decisions, utility = tally.checks()
        trade = _trade_activity(run, start, end)
        unchecked = tuple(limits_of(run))
    return FreezeAnalysis(
        start,
        end,
        movement,
        trade,
        decisions,
        utility,
        tally.patterns(),
        causes,
        unchecked,
        tally.changed,
    )


def _causes(
    run: Run, start: int, end: int, watch: Callable[[Tracks], None], progress: Progress | None
) -> tuple[Finding, ...]:
    """The findings that overlap the period. The search widens until it holds both their ends."""
    before = after = _MARGIN
    while True:
        first, last = max(run.first_step, start - before), min(run.last_step, end + after)
        found = search(run, first, last, progress, watch if before + after == 2 * _MARGIN else None)
        causes = tuple(finding for finding in found if finding.overlaps(start, end))
        if first > run.first_step and any(c.first_step < first + _MARGIN // 2 for c in causes):
            before *= 8
        elif last < run.last_step and any(c.last_step > last - _MARGIN // 2 for c in causes):
            after *= 8
        else:
            return causes


def _trade_activity(run: Run, start: int, end: int) -> Check:
    if not run.knows_trades:
        return Check(None, "the simulation does not report its trades")
    trades, latest = 0, None
    for summary in run.step_summaries(run.first_step, end):
        if summary.trade_count:
            latest = summary.step
            trades += summary.trade_count if summary.step >= start else 0
    if not trades and (lost := run.lacks.lost.within(start, end)):
        return Check(None, f"no trade was recorded, but {lost} went unseen")
    if latest is None:
        before = "recorded before" if run.lacks.lost.within(0, start) else "before"
        return Check(True, f"no trade, nor any {before}")
    return Check(not trades, f"{counted(trades, 'trade')}; the latest was at step {latest:,}")


class _Tally:
    """Who did what within a range of steps."""

    def __init__(self, start: int, end: int) -> None:
        self._start, self._end = start, end
        self._agents: dict[str, set[int]] = {
            name: set() for name in ("alive", "moved", "varied", "improved", "changed")
        }
        self._patterns: Counter[str] = Counter()
        self._has_utility = False

    def add(self, tracks: Tracks) -> None:
        rows = (tracks.steps >= self._start) & (tracks.steps <= self._end)
        codes, names = tracks.decisions()
        varied = tracks.now(codes != np.roll(codes, 1, axis=0)) | tracks.lively
        varied &= (tracks.steps_before(1) >= self._start)[:, np.newaxis]
        masks = tracks.alive, tracks.moved, varied, tracks.improved(), tracks.lively
        for agents, mask in zip(self._agents.values(), masks, strict=True):
            agents.update(tracks.ids[mask[rows].any(axis=0)].tolist())
        self._has_utility |= tracks.has_utility()
        within = tracks.now(codes)[rows]
        for code, count in zip(*np.unique(within[within >= 0], return_counts=True), strict=True):
            action, intent = names[code]
            self._patterns[f"{action} ({intent})" if intent else str(action)] += int(count)

    @property
    def changed(self) -> frozenset[int]:
        return frozenset(self._agents["changed"])

    def patterns(self) -> tuple[tuple[str, float], ...]:
        total = self._patterns.total()
        return tuple((name, n / total) for name, n in self._patterns.most_common(_MOST_PATTERNS))

    def checks(self) -> Iterator[Check]:
        alive = self._agents["alive"]
        for name, sign, known in (
            ("moved", "never moved", alive),
            ("varied", "repeated one decision throughout", self._patterns),
            ("improved", "never gained utility", self._has_utility),
        ):
            agents = tuple(sorted(alive - self._agents[name]))
            summary = f"{len(agents):,} of {counted(len(alive), 'agent')} {sign}"
            stalled = 2 * len(agents) > len(alive)
            yield Check(stalled, summary, agents) if known else Check(None, "not recorded")
