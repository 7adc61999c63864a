"""Search a run for freezes, the periods in which agents make no progress, in one pass."""

from collections.abc import Callable, Iterator
from itertools import chain, islice, pairwise

import numpy as np

from vmt_recorder.analysis.freeze import standstills
from vmt_recorder.analysis.freeze.faults import fault_finding
from vmt_recorder.analysis.freeze.findings import MIN_FREEZE_STEPS, Finding
from vmt_recorder.analysis.freeze.streaks import PairingsWithoutTrade, Periods, Streaks
from vmt_recorder.analysis.freeze.tracks import LOOKBACK_FRAMES, OnTracks, Tracks, batch_tracks
from vmt_recorder.analysis.freeze.unchanged import UnchangedPeriods, unchanging_finding
from vmt_recorder.errors import RecordingError
from vmt_recorder.limits import MAX_STEP
from vmt_recorder.model.agent_changes import align_earlier_state, moved_rows
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.progress import Progress
from vmt_recorder.run.events import edited_goods
from vmt_recorder.run.reader import RunReader, omissions_with_path
from vmt_recorder.run.sources import RunSource, as_reader
from vmt_recorder.wording import format_count

_SUMMARIES_PER_BATCH = 2_000
# How many steps a cycle of each length must last. Twelve also covers cycles of 3, 4 and 6 steps.
# It must last longer, because an agent that walks at random may retrace a path by chance.
_MIN_CYCLE_STEPS = {2: MIN_FREEZE_STEPS - 2, LOOKBACK_FRAMES: 2 * LOOKBACK_FRAMES}


def find_freezes(recording: RunSource, *, progress: Progress | None = None) -> list[Finding]:
    """List every period in which agents made no progress, in order. See also `not_checked`."""
    with as_reader(recording) as run:
        return search_steps(run, run.first_step, run.last_step, progress)


def not_checked(recording: RunSource) -> list[str]:
    """List, in sentences, what a search for stalled agents cannot check in these files."""
    with as_reader(recording) as run:
        return list(_describe_unchecked(run))


def can_check_every_step(
    recording: RunSource, first_step: int = 0, last_step: int = MAX_STEP
) -> bool:
    """Return whether these steps have no gaps or damage that could hide stalled agents."""
    with as_reader(recording) as run:
        has_gaps = run.coverage.no_step_recorded or run.gaps.within(first_step, last_step)
        return not has_gaps and not _count_damaged_blocks(run)


def search_steps(
    run: RunReader,
    first_step: int,
    last_step: int,
    progress: Progress | None = None,
    on_tracks: OnTracks | None = None,
) -> list[Finding]:
    """Return the periods within these steps in which agents made no progress, with causes.

    No period spans a gap in the recording. `on_tracks` gets each batch of agent activity.
    """

    def on_step(step: int) -> None:
        if progress:
            total = max(last_step - first_step, 1)
            progress(min(step - first_step, total), total)

    found = []
    for first, last in run.gaps.complement(first_step, last_step):
        found += _FreezeDetector(run, first, last, on_step).find(on_tracks)
    return found


def agents_can_walk(run: RunReader) -> bool:
    """Return whether agents have a space to move in, as opposed to none or a place in a network."""
    if not (run.has_agents and run.has_space) or run.metadata.get("laid_out"):
        return False
    frames = run.sample_frames()
    return not any(len(frame.edges) for frame in frames) or any(
        moved_rows(one.agents, align_earlier_state(one.agents, other.agents)).any()
        for one, other in pairwise(frames)
    )


def _describe_unchecked(run: RunReader) -> Iterator[str]:
    """Yield a sentence for each thing that a search for stalled agents cannot check in a run."""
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
    """Return the number of places in the run's .vmtplay file that cannot be read."""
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
    """Finds the periods without progress after step `first`, up to `last`, all of them recorded."""

    def __init__(self, run: RunReader, first: int, last: int, on_step: Callable[[int], None]):
        self._run, self._first, self._last, self._on_step = run, first, last, on_step
        self._can_walk = agents_can_walk(run)
        self._stuck = Streaks(MIN_FREEZE_STEPS)
        self._cycles = Periods()
        self._circling = {n: Streaks(steps, self._cycles) for n, steps in _MIN_CYCLE_STEPS.items()}
        self._pairings = PairingsWithoutTrade()
        self._without_gain = Streaks(standstills.MIN_STANDSTILL_STEPS)
        self._motionless = Streaks(MIN_FREEZE_STEPS)
        self._without_resources = Streaks(MIN_FREEZE_STEPS)
        self._unchanged = UnchangedPeriods()
        self._found: list[Finding] = []

    def find(self, on_tracks: OnTracks | None) -> list[Finding]:
        """Return the periods without progress. `on_tracks` gets each batch of agent activity."""
        run, first, last = self._run, self._first, self._last
        if run.has_agents:
            frames = self._unchanged.scan(run.frames(first, last, skip_damage=True))
            for tracks in batch_tracks(frames, edited_goods(run, first, last)):
                self._scan_agent_activity(tracks)
                if on_tracks:
                    on_tracks(tracks)
                self._on_step(int(tracks.steps[-1]))
        self._scan_step_totals()
        # Each is explained only after the earlier ones are in `_found`, which it may overlap.
        for finding in chain(self._fault_findings(), self._standstill_findings()):
            if finding:
                self._found.append(finding)
                self._on_step(last)
        return sorted(self._found, key=lambda finding: finding.first_step)

    def _scan_agent_activity(self, tracks: Tracks) -> None:
        """Note who is stuck, circling, pairing in vain or idle in one batch of frames."""
        ids, steps = tracks.ids, tracks.steps
        could_gain = tracks.phase_open & tracks.alive & ~tracks.gained
        is_still = ~(tracks.moved | tracks.state_changed)
        if self._can_walk:
            self._stuck.add(ids, steps, could_gain & is_still & tracks.waiting())
        for period, streaks in self._circling.items() if self._run.has_space else ():
            onsets = tracks.steps_before(period - 1)
            streaks.add(ids, steps, could_gain & ~tracks.active & tracks.circling(period), onsets)
        if self._can_walk or self._run.reports_trades:
            self._pairings.add(tracks, transfers_count=not self._can_walk)
        # Everyone rightly waits while an auctioneer is calling prices.
        is_calling = tracks.has_attribute(self._run.market.called_price_attribute)
        without_gain = ~tracks.gained.any(axis=1) & ~is_calling
        is_busy = tracks.moved | tracks.active if self._can_walk else tracks.changed()
        motionless = without_gain & ~is_busy.any(axis=1)
        self._without_gain.add_for_population(steps, without_gain)
        self._motionless.add_for_population(steps, motionless)

    def _scan_step_totals(self) -> None:
        """Note the steps with no resources and, if no agents were recorded, with no gains."""
        changes = pairwise(self._run.step_summaries(self._first, self._last))
        while batch := list(islice(changes, _SUMMARIES_PER_BATCH)):
            steps = np.array([now.step for _, now in batch], np.int64)
            is_bare = [now.resource_count == 0 and not now.collections for _, now in batch]
            self._without_resources.add_for_population(steps, np.array(is_bare))
            if not self._run.has_agents:
                without_gain = [
                    not (now.trade_count or now.collections) and now.avg_utility == was.avg_utility
                    for was, now in batch
                ]
                self._without_gain.add_for_population(steps, np.array(without_gain))
            self._on_step(self._last if self._run.has_agents else int(steps[-1]))

    def _fault_findings(self) -> Iterator[Finding | None]:
        """Yield the periods in which agents were stuck, circling, pairing in vain or idle."""
        run = self._run
        for streaks in self._circling.values():
            streaks.finish()
        yield from (fault_finding(run, "stuck", period) for period in self._stuck.finish())
        yield from (fault_finding(run, "oscillating", period) for period in self._cycles)
        yield from (fault_finding(run, "pairing_without_trade", p) for p in self._pairings.finish())
        for period in self._motionless.finish():
            for each in standstills.split_into_standstills(run, period):
                is_pause = each.is_short_pause and not self._can_walk
                if not (is_pause or self._is_explained(each.first_step, each.last_step)):
                    yield standstills.idle_finding(each)

    def _standstill_findings(self) -> Iterator[Finding | None]:
        """Yield the periods in which nothing was gained or changed, with any cause found."""
        run = self._run
        for period in self._without_resources.finish():
            # An economy of pure exchange never had anything to forage.
            if any(s.resource_count for s in run.step_summaries(run.first_step, period.first_step)):
                for each in standstills.split_into_standstills(run, period):
                    yield standstills.nothing_to_forage_finding(each)
        for period in self._without_gain.finish():
            after_activity = period.first_step > run.first_step + 1
            for each in standstills.split_into_standstills(run, period):
                if finding := standstills.explain_standstill(each):
                    yield finding
                elif after_activity and not self._is_explained(each.first_step, each.last_step):
                    yield standstills.quiet_finding(each)
        period_steps = standstills.trading_period(run)
        for first, last in self._unchanged.periods.items():
            if last - first >= period_steps and not self._is_explained(first, last):
                yield unchanging_finding(run, first, last)

    def _is_explained(self, first: int, last: int) -> bool:
        """Return whether a period that was already found overlaps these steps."""
        return any(finding.overlaps(first, last) for finding in self._found)
