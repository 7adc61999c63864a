"""Search a run for every kind of freeze in one pass over its frames."""

from collections.abc import Callable, Iterator
from itertools import islice, pairwise

import numpy as np

from vmt_recorder.analysis.freeze import standstills
from vmt_recorder.analysis.freeze.faults import fault_finding
from vmt_recorder.analysis.freeze.findings import Finding
from vmt_recorder.analysis.freeze.streaks import PairingsWithoutTrade, Periods, Streaks
from vmt_recorder.analysis.freeze.tracks import LOOKBACK_FRAMES, Tracks, batch_tracks
from vmt_recorder.analysis.freeze.unchanged import UnchangedPeriods, unchanging_finding
from vmt_recorder.errors import RecordingError
from vmt_recorder.limits import MAX_STEP
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.model.values import Ints, Mask
from vmt_recorder.progress import Progress
from vmt_recorder.run.edits import edited_goods
from vmt_recorder.run.reader import RunReader, RunSource, as_reader, omissions_with_path
from vmt_recorder.wording import format_count

_WHOLE_POPULATION = np.zeros(1, np.int64)
_SUMMARIES_PER_BATCH = 2_000
# How many steps a cycle of each length must last. Twelve also covers cycles of 3, 4 and 6 steps.
# It must last longer, because an agent that walks at random may retrace a path by chance.
_MIN_STEPS_BY_CYCLE = {2: standstills.MIN_FREEZE_STEPS - 2, LOOKBACK_FRAMES: 2 * LOOKBACK_FRAMES}


def find_freezes(recording: RunSource, *, progress: Progress | None = None) -> list[Finding]:
    """List every period in which agents made no progress, in order. See also `not_checked`."""
    with as_reader(recording) as run:
        return search_steps(run, run.first_step, run.last_step, progress)


def not_checked(recording: RunSource) -> list[str]:
    """List, in sentences, what a search for freezes cannot check in these files."""
    with as_reader(recording) as run:
        return list(_search_limits(run))


def can_check_every_step(
    recording: RunSource, first_step: int = 0, last_step: int = MAX_STEP
) -> bool:
    """Return whether these steps have no gaps or damage, so that a search misses no freeze."""
    with as_reader(recording) as run:
        unseen = run.coverage.no_step_recorded or run.gaps.within(first_step, last_step)
        return not unseen and not _count_damaged_blocks(run)


def search_steps(
    run: RunReader,
    first_step: int,
    last_step: int,
    progress: Progress | None = None,
    on_tracks: Callable[[Tracks], None] | None = None,
) -> list[Finding]:
    """Find the freezes in a range. No finding spans a gap, where anything may have happened."""
    found = []
    for first, last in run.gaps.complement(first_step, last_step):

        def report(done: int, _: int, before: int = first - first_step) -> None:
            if progress:
                total = max(last_step - first_step, 1)
                progress(min(before + done, total), total)

        found += _FreezeDetector(run, first, last).find(report, on_tracks)
    return found


def _search_limits(run: RunReader) -> Iterator[str]:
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
    yield from omissions_with_path(run)
    if damaged := _count_damaged_blocks(run):
        yield f"{run.path} is damaged in {format_count(damaged, 'place')}, which went unchecked."


def _count_damaged_blocks(run: RunReader) -> int:
    if (reader := run.playback) is None:
        return 0
    damaged = len(reader.blocks.index.damaged_regions)
    for number in reader.blocks.block_numbers(None, None):
        try:
            reader.blocks.read_head(number, bool)
        except RecordingError:
            damaged += 1
    return damaged


class _FreezeDetector:
    """Finds the freezes in the steps after `first_step`, up to `last_step`, which have no gap."""

    def __init__(self, run: RunReader, first_step: int, last_step: int) -> None:
        self._run, self._first, self._last = run, first_step, last_step
        self._stuck = Streaks(standstills.MIN_FREEZE_STEPS)
        self._circles = Periods()
        self._circling = {
            p: Streaks(min_steps, self._circles) for p, min_steps in _MIN_STEPS_BY_CYCLE.items()
        }
        self._pairings = PairingsWithoutTrade()
        self._without_gain = Streaks(standstills.MIN_STANDSTILL_STEPS)
        self._motionless = Streaks(standstills.MIN_FREEZE_STEPS)
        self._without_resources = Streaks(standstills.MIN_FREEZE_STEPS)
        self._unchanged = UnchangedPeriods()

    def find(self, report: Progress, on_tracks: Callable[[Tracks], None] | None) -> list[Finding]:
        """Return the findings in order. `on_tracks` is called with each batch of agent tracks."""
        run, first, last = self._run, self._first, self._last
        total = max(last - first, 1)
        if run.has_agents:
            frames = self._unchanged.scan(run.frames(first, last, skip_damage=True))
            for tracks in batch_tracks(frames, edited_goods(run, first, last)):
                self._add_agents(tracks)
                if on_tracks:
                    on_tracks(tracks)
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
        could_gain = tracks.phase_open & tracks.alive & ~tracks.gained
        self._stuck.add(
            ids, steps, could_gain & ~(tracks.moved | tracks.state_changed) & tracks.waiting()
        )
        for period, streaks in self._circling.items():
            onsets = tracks.steps_before(period - 1)
            streaks.add(ids, steps, could_gain & ~tracks.active & tracks.circling(period), onsets)
        self._pairings.add(tracks)
        # Everyone rightly waits while an auctioneer is calling prices.
        without_gain = ~tracks.gained.any(axis=1) & ~tracks.has_attribute(
            self._run.market.called_price_attribute
        )
        _add_population_condition(self._without_gain, steps, without_gain)
        _add_population_condition(
            self._motionless, steps, without_gain & ~(tracks.moved | tracks.active).any(axis=1)
        )

    def _add_summaries(self) -> Iterator[int]:
        changes = pairwise(self._run.step_summaries(self._first, self._last))
        while chunk := list(islice(changes, _SUMMARIES_PER_BATCH)):
            steps = np.array([now.step for _, now in chunk], np.int64)
            without_resources = [
                now.resource_count == 0 and not now.collections for _, now in chunk
            ]
            _add_population_condition(self._without_resources, steps, np.array(without_resources))
            if not self._run.has_agents:
                without_gain = [
                    not (now.trade_count or now.collections) and now.avg_utility == was.avg_utility
                    for was, now in chunk
                ]
                _add_population_condition(self._without_gain, steps, np.array(without_gain))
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
        for period in self._without_gain.finish():
            after_activity = period.first_step > run.first_step + 1
            for standstill in standstills.split_into_standstills(run, period):
                if finding := standstills.explain_standstill(
                    standstill, found, after_activity=after_activity
                ):
                    found.append(finding)
                    yield finding
        for ends in self._unchanged.periods:
            is_explained = any(each.overlaps(*ends) for each in found)
            is_explained |= ends[1] - ends[0] < (run.market.period or 0)
            if not is_explained and (finding := unchanging_finding(run, *ends)):
                yield finding

    def _causes(self, found: list[Finding]) -> Iterator[Finding | None]:
        run = self._run
        yield from (fault_finding(run, "stuck", period) for period in self._stuck.finish())
        yield from (fault_finding(run, "oscillating", period) for period in self._circles)
        yield from (fault_finding(run, "pairing_without_trade", s) for s in self._pairings.finish())
        for period in self._motionless.finish():
            for standstill in standstills.split_into_standstills(run, period):
                if not any(
                    each.overlaps(standstill.first_step, standstill.last_step) for each in found
                ):
                    yield standstills.idle_finding(standstill)
        for period in self._without_resources.finish():
            # An economy of pure exchange never had anything to forage.
            if any(s.resource_count for s in run.step_summaries(run.first_step, period.first_step)):
                yield from map(
                    standstills.nothing_to_forage_finding,
                    standstills.split_into_standstills(run, period),
                )


def _add_population_condition(streaks: Streaks, steps: Ints, holds: Mask) -> None:
    streaks.add(_WHOLE_POPULATION, steps, holds[:, np.newaxis])
