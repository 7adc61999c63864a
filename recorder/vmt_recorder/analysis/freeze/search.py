"""One pass over a run, which finds every kind of freeze."""

from collections.abc import Callable, Iterator
from itertools import islice, pairwise

import numpy as np

from vmt_recorder.analysis.freeze import standstills
from vmt_recorder.analysis.freeze.faults import fault
from vmt_recorder.analysis.freeze.findings import Finding
from vmt_recorder.analysis.freeze.sameness import Sameness, unchanging
from vmt_recorder.analysis.freeze.streaks import BarrenPairings, Periods, Streaks
from vmt_recorder.analysis.freeze.tracks import LOOKBACK, Tracks, tracks_of
from vmt_recorder.errors import RecordingError
from vmt_recorder.limits import MAX_STEP
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.model.values import Ints, Mask
from vmt_recorder.progress import Progress
from vmt_recorder.run.edits import edited_goods
from vmt_recorder.run.policy import auction_day
from vmt_recorder.run.run import Recording, Run, named_omissions, opened
from vmt_recorder.wording import counted

_EVERYONE = np.zeros(1, np.int64)
_SUMMARIES_AT_ONCE = 2_000
# Steps that must repeat, by period. Twelve covers cycles of 3, 4 and 6 steps too; it needs more
# repeats, because a wanderer may retrace a long path by chance.
_REPEATS = {2: standstills.PATIENCE - 2, LOOKBACK: 2 * LOOKBACK}


def find_freezes(recording: Recording, *, progress: Progress | None = None) -> list[Finding]:
    """Every period in which agents got nowhere, in order of onset. See also `not_checked`."""
    with opened(recording) as run:
        return search(run, run.first_step, run.last_step, progress)


def not_checked(recording: Recording) -> list[str]:
    """What a search for freezes cannot tell from these files."""
    with opened(recording) as run:
        return list(limits_of(run))


def sees_every_step(recording: Recording, first_step: int = 0, last_step: int = MAX_STEP) -> bool:
    """Whether finding no freeze in these steps means that there is none."""
    with opened(recording) as run:
        unseen = run.lacks.no_step_seen or run.unseen.within(first_step, last_step)
        return not unseen and not _damaged_parts(run)


def search(
    run: Run,
    first_step: int,
    last_step: int,
    progress: Progress | None = None,
    watch: Callable[[Tracks], None] | None = None,
) -> list[Finding]:
    """No finding reaches across lost steps, since anything may have happened in them."""
    found = []
    for first, last in run.unseen.complement(first_step, last_step):

        def report(done: int, _: int, before: int = first - first_step) -> None:
            if progress:
                total = max(last_step - first_step, 1)
                progress(min(before + done, total), total)

        found += _FreezeSearch(run, first, last).run(report, watch)
    return found


def limits_of(run: Run) -> Iterator[str]:
    if not run.has_agents:
        yield (
            f"{run.path} was recorded at SUMMARY and has no .vmtplay, so agents that are stuck, "
            "oscillating, idle or pairing without trade cannot be found, nor an equilibrium, nor "
            "a model in which nothing changes."
        )
    elif not run.has_playback:
        yield "Without the .vmtplay, the places of resources are those of the latest snapshot."
    elif run.level < RecordingLevel.ECONOMIC:
        yield "Without a .vmtrec at ECONOMIC or above, the agents' reasons are not known."
    yield from named_omissions(run)
    if damaged := _damaged_parts(run):
        yield f"{run.path} is damaged in {counted(damaged, 'place')}, which went unchecked."


def _damaged_parts(run: Run) -> int:
    if (reader := run.playback) is None:
        return 0
    damaged = len(reader.blocks.index.gaps)
    for number in reader.blocks.numbers(None, None):
        try:
            reader.blocks.use_head(number, bool)
        except RecordingError:
            damaged += 1
    return damaged


class _FreezeSearch:
    """Looks at the steps after `first_step`, up to `last_step`."""

    def __init__(self, run: Run, first_step: int, last_step: int) -> None:
        self._run, self._first, self._last = run, first_step, last_step
        self._stuck = Streaks(standstills.PATIENCE)
        self._circles = Periods()
        self._circling = {p: Streaks(least, self._circles) for p, least in _REPEATS.items()}
        self._pairings = BarrenPairings()
        self._gainless = Streaks(standstills.SHORTEST_STANDSTILL)
        self._still = Streaks(standstills.PATIENCE)
        self._bare = Streaks(standstills.PATIENCE)
        self._sameness = Sameness()

    def run(self, report: Progress, watch: Callable[[Tracks], None] | None) -> list[Finding]:
        """`watch` is shown each table of agents as it passes."""
        run, first, last = self._run, self._first, self._last
        total = max(last - first, 1)
        if run.has_agents:
            frames = self._sameness.watching(run.frames(first, last, skip_damage=True))
            for tracks in tracks_of(frames, edited_goods(run, first, last)):
                self._add_agents(tracks)
                if watch:
                    watch(tracks)
                report(int(tracks.steps[-1]) - first, total)
        for step in self._add_summaries():
            report(total if run.has_agents else step - first, total)
        findings = []
        for finding in self._findings():
            findings.append(finding)
            report(total, total)
        return sorted(findings, key=lambda finding: finding.first_step)

    def _add_agents(self, tracks: Tracks) -> None:
        ids, steps = tracks.ids, tracks.steps
        fruitless = tracks.open & tracks.alive & ~tracks.gained
        self._stuck.add(
            ids, steps, fruitless & ~(tracks.moved | tracks.switched) & tracks.waiting()
        )
        for period, streaks in self._circling.items():
            onsets = tracks.steps_before(period - 1)
            streaks.add(ids, steps, fruitless & ~tracks.lively & tracks.circling(period), onsets)
        self._pairings.add(tracks)
        gainless = ~tracks.gained.any(axis=1) & ~tracks.calling()
        _add_for_all(self._gainless, steps, gainless)
        _add_for_all(self._still, steps, gainless & ~(tracks.moved | tracks.lively).any(axis=1))

    def _add_summaries(self) -> Iterator[int]:
        changes = pairwise(self._run.step_summaries(self._first, self._last))
        while chunk := list(islice(changes, _SUMMARIES_AT_ONCE)):
            steps = np.array([now.step for _, now in chunk], np.int64)
            bare = [now.resource_count == 0 and not now.collections for _, now in chunk]
            _add_for_all(self._bare, steps, np.array(bare))
            if not self._run.has_agents:
                gainless = [
                    not (now.trade_count or now.collections) and now.avg_utility == was.avg_utility
                    for was, now in chunk
                ]
                _add_for_all(self._gainless, steps, np.array(gainless))
            yield int(steps[-1])

    def _findings(self) -> Iterator[Finding]:
        run = self._run
        for streaks in self._circling.values():
            streaks.finish()
        found: list[Finding] = []
        for finding in self._causes(found):
            if finding is not None:
                found.append(finding)
                yield finding
        for period in self._gainless.finish():
            after_activity = period.first_step > run.first_step + 1
            for standstill in standstills.by_phase(run, period):
                if finding := standstills.explained(
                    standstill, found, after_activity=after_activity
                ):
                    found.append(finding)
                    yield finding
        for ends in self._sameness.periods:
            is_explained = any(each.overlaps(*ends) for each in found)
            is_explained |= ends[1] - ends[0] < (auction_day(run.metadata) or 0)
            if not is_explained and (finding := unchanging(run, *ends)):
                yield finding

    def _causes(self, found: list[Finding]) -> Iterator[Finding | None]:
        run = self._run
        yield from (fault(run, "stuck", period) for period in self._stuck.finish())
        yield from (fault(run, "oscillating", period) for period in self._circles)
        yield from (fault(run, "pairing_without_trade", s) for s in self._pairings.finish())
        for period in self._still.finish():
            for standstill in standstills.by_phase(run, period):
                if not any(
                    each.overlaps(standstill.first_step, standstill.last_step) for each in found
                ):
                    yield standstills.idle(standstill)
        for period in self._bare.finish():
            # An economy of pure exchange never had anything to forage.
            if any(s.resource_count for s in run.step_summaries(run.first_step, period.first_step)):
                yield from map(standstills.nothing_to_forage, standstills.by_phase(run, period))


def _add_for_all(streaks: Streaks, steps: Ints, holds: Mask) -> None:
    streaks.add(_EVERYONE, steps, holds[:, np.newaxis])
