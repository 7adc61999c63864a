"""Check one period that a user suspects of being a freeze, in which agents make no progress."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from vmt_recorder.analysis.freeze.findings import Finding
from vmt_recorder.analysis.freeze.search import agents_can_walk, not_checked, search_steps
from vmt_recorder.analysis.freeze.tracks import OnTracks, Tracks
from vmt_recorder.errors import RecordingError
from vmt_recorder.progress import Progress
from vmt_recorder.run.reader import RunReader
from vmt_recorder.run.sources import RunSource, as_reader
from vmt_recorder.wording import format_count, join_words

# A freeze is recognised by its length, so the steps around a short period are searched too.
_MARGIN_STEPS = 100
_MAX_PATTERNS = 5


@dataclass(frozen=True, slots=True)
class FreezeCheck:
    """The result of one check for a sign that agents make no progress, and who shows the sign.

    `stalled` is None if the recording does not hold what the check needs.
    """

    stalled: bool | None
    summary: str
    agents: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class FreezeAnalysis:
    """Whether movement, trade, decisions and utility stalled in a period, and what may be why."""

    start_step: int
    end_step: int
    movement: FreezeCheck
    trade_activity: FreezeCheck
    decision_diversity: FreezeCheck
    utility_progression: FreezeCheck
    common_patterns: tuple[tuple[str, float], ...]
    """The most common decisions, such as "move (forage)", each with its share of all decisions."""
    potential_causes: tuple[Finding, ...]
    unchecked: tuple[str, ...]
    _changed: frozenset[int] = field(default=frozenset(), repr=False)

    @property
    def affected_agents(self) -> tuple[int, ...]:
        """The agents that seem to be caught in a bug, or did not move, change or gain utility."""
        in_fault = {agent for finding in self.potential_causes for agent in finding.agents}
        inactive = set(self.movement.agents) - self._changed
        if self.utility_progression.stalled is not None:
            inactive &= set(self.utility_progression.agents)
        return tuple(sorted(in_fault | inactive))

    def checks(self) -> dict[str, FreezeCheck]:
        """Return the checks for stalled movement, trade, decisions and utility, by name."""
        return {
            "movement": self.movement,
            "trade": self.trade_activity,
            "decisions": self.decision_diversity,
            "utility": self.utility_progression,
        }

    def describe_checks(self) -> str:
        """Return a text table of each check, the commonest decisions and the affected agents."""
        lines = {name.title(): check.summary for name, check in self.checks().items()}
        lines["Commonest"] = ", ".join(f"{name} {part:.0%}" for name, part in self.common_patterns)
        lines["Affected"] = join_words(self.affected_agents)
        rows = (f"  {name:<10} {text}" for name, text in lines.items() if text)
        return "\n".join((f"Steps {self.start_step:,} to {self.end_step:,}", *rows))

    def report(self) -> str:
        """Return as text what stalled in the period, why, and what could not be checked."""
        causes = [finding.describe() for finding in self.potential_causes] or ["No freeze found."]
        return "\n\n".join((self.describe_checks(), *causes, *self.unchecked))


def analyze_freeze(
    recording: RunSource, start_step: int, end_step: int, *, progress: Progress | None = None
) -> FreezeAnalysis:
    """Check whether movement, trade, variety of decisions and utility stalled between two steps."""
    with as_reader(recording) as run:
        first, last = run.first_step, run.last_step
        start, end = max(start_step, first + 1), min(end_step, last)
        if start > end:
            raise RecordingError(
                f"{run.path} has no step from {start_step:,} to {end_step:,} to analyse. "
                f"Its steps run from {first:,} to {last:,}."
            )
        tally = _ActivityTally(start, end)
        causes = _find_causes(run, start, end, tally.add, progress)
        movement, decisions, utility = tally.checks()
        if run.has_agents and not agents_can_walk(run) and movement.stalled:
            movement = FreezeCheck(None, "the agents have no place to move to", movement.agents)
        checks = movement, _check_whether_trade_stalled(run, start, end), decisions, utility
        unchecked, changed = tuple(not_checked(run)), frozenset(tally.agents["changed"])
    commonest = tally.commonest_decisions()
    return FreezeAnalysis(start, end, *checks, commonest, causes, unchecked, changed)


def _find_causes(
    run: RunReader, start: int, end: int, on_tracks: OnTracks | None, progress: Progress | None
) -> tuple[Finding, ...]:
    """Return the periods without progress that overlap these steps, each with its cause.

    The search widens until it covers them whole. `on_tracks` gets each batch of agent activity.
    """
    before = after = _MARGIN_STEPS
    while True:
        first, last = max(run.first_step, start - before), min(run.last_step, end + after)
        found = search_steps(run, first, last, progress, on_tracks)
        causes = tuple(finding for finding in found if finding.overlaps(start, end))
        # The first search covers the whole period, so later ones must not count its steps again.
        on_tracks, margin = None, _MARGIN_STEPS // 2
        if first > run.first_step and any(each.first_step < first + margin for each in causes):
            before *= 8
        elif last < run.last_step and any(each.last_step > last - margin for each in causes):
            after *= 8
        else:
            return causes


def _check_whether_trade_stalled(run: RunReader, start: int, end: int) -> FreezeCheck:
    if not run.reports_trades:
        return FreezeCheck(None, "the simulation does not report its trades")
    trades, latest = 0, None
    for summary in run.step_summaries(run.first_step, end):
        if summary.trade_count:
            latest = summary.step
            trades += summary.trade_count if summary.step >= start else 0
    if not trades and (gaps := run.coverage.gaps.within(start, end)):
        return FreezeCheck(None, f"no trade was recorded, but {gaps} went unseen")
    if latest is None:
        before = "recorded before" if run.coverage.gaps.within(0, start) else "before"
        return FreezeCheck(True, f"no trade, nor any {before}")
    text = f"{format_count(trades, 'trade')}; the latest was at step {latest:,}"
    return FreezeCheck(not trades, text)


class _ActivityTally:
    """Records which agents moved, varied their decisions or gained utility in a range of steps."""

    def __init__(self, start: int, end: int) -> None:
        self._start, self._end = start, end
        self.agents: dict[str, set[int]] = defaultdict(set)
        self._patterns: Counter[str] = Counter()
        self._has_utility = False

    def add(self, tracks: Tracks) -> None:
        """Count the moves, decisions and utility gains in one batch of frames."""
        rows = (tracks.steps >= self._start) & (tracks.steps <= self._end)
        codes, names = tracks.decisions()
        varied = tracks.drop_overlap(codes != np.roll(codes, 1, axis=0)) | tracks.active
        varied &= (tracks.steps_before(1) >= self._start)[:, np.newaxis]
        masks = {"alive": tracks.alive, "moved": tracks.moved, "changed": tracks.active}
        for name, mask in (masks | {"varied": varied, "improved": tracks.gained_utility()}).items():
            self.agents[name].update(tracks.ids[mask[rows].any(axis=0)].tolist())
        self._has_utility |= tracks.has_utility()
        within = tracks.drop_overlap(codes)[rows]
        for code, count in zip(*np.unique(within[within >= 0], return_counts=True), strict=True):
            action, intent = names[code]
            self._patterns[f"{action} ({intent})" if intent else str(action)] += int(count)

    def commonest_decisions(self) -> tuple[tuple[str, float], ...]:
        """Return the most common decisions, each with its share of all decisions."""
        total = self._patterns.total()
        return tuple((name, n / total) for name, n in self._patterns.most_common(_MAX_PATTERNS))

    def checks(self) -> Iterator[FreezeCheck]:
        """Yield whether most agents never moved, never varied, and never gained utility."""
        alive = self.agents["alive"]
        for name, sign, known in (
            ("moved", "never moved", alive),
            ("varied", "repeated one decision throughout", self._patterns),
            ("improved", "never gained utility", self._has_utility),
        ):
            agents = tuple(sorted(alive - self.agents[name]))
            summary = f"{len(agents):,} of {format_count(len(alive), 'agent')} {sign}"
            check = FreezeCheck(2 * len(agents) > len(alive), summary, agents)
            yield check if known else FreezeCheck(None, "not recorded")
