"""One pass over a run, which finds every kind of freeze."""

from collections.abc import Callable, Iterator
from itertools import islice, pairwise

import numpy as np

from vmt_recorder.analysis.freeze import lulls
from vmt_recorder.analysis.freeze.faults import fault
from vmt_recorder.analysis.freeze.findings import Finding
from vmt_recorder.analysis.freeze.spells import BarrenPairings, Spells, Streaks
from vmt_recorder.analysis.freeze.tracks import LOOKBACK, Tracks, tracks_of
from vmt_recorder.analysis.phrases import counted
from vmt_recorder.analysis.sources import Progress, Recording, Source, opened
from vmt_recorder.errors import RecordingError
from vmt_recorder.limits import MAX_STEP
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.model.values import Ints, Mask
from vmt_recorder.playback.reader import PlaybackReader

_EVERYONE = np.zeros(1, np.int64)
_SUMMARIES_AT_ONCE = 2_000
# Steps that must repeat, by period. Twelve covers cycles of 3, 4 and 6 steps too; it needs more
# repeats, because a wanderer may retrace a long path by chance.
_REPEATS = {2: lulls.PATIENCE - 2, LOOKBACK: 2 * LOOKBACK}


def find_freezes(run: Recording, *, progress: Progress | None = None) -> list[Finding]:
    """Every period in which agents got nowhere, in order of onset. See also `not_checked`."""
    with opened(run) as source:
        return search(source, source.first_step, source.last_step, progress)


def not_checked(run: Recording) -> list[str]:
    """What a search for freezes cannot tell from these files."""
    with opened(run) as source:
        return list(limits_of(source))


def sees_every_step(run: Recording, first_step: int = 0, last_step: int = MAX_STEP) -> bool:
    """Whether finding no freeze in these steps means that there is none."""
    with opened(run) as source:
        unseen = source.lacks.no_step_seen or source.unseen.within(first_step, last_step)
        return not unseen and not _damaged_parts(source)


def search(
    source: Source,
    first_step: int,
    last_step: int,
    progress: Progress | None = None,
    watch: Callable[[Tracks], None] | None = None,
) -> list[Finding]:
    """No finding reaches across lost steps, since anything may have happened in them."""
    found = []
    for first, last in source.stretches(first_step, last_step):

        def report(done: int, _: int, before: int = first - first_step) -> None:
            if progress:
                total = max(last_step - first_step, 1)
                progress(min(before + done, total), total)

        found += Search(source, first, last).run(report, watch)
    return found


def limits_of(source: Source) -> Iterator[str]:
    if not source.has_agents:
        yield (
            f"{source.path} was recorded at SUMMARY and has no .vmtplay, so agents that are stuck, "
            "oscillating, idle or pairing without trade cannot be found, nor an equilibrium."
        )
    elif not source.has_playback:
        yield "Without the .vmtplay, the places of resources are those of the latest snapshot."
    elif source.level < RecordingLevel.ECONOMIC:
        yield "Without a .vmtrec at ECONOMIC or above, the agents' reasons are not known."
    yield from source.omissions()
    if damaged := _damaged_parts(source):
        yield f"{source.path} is damaged in {counted(damaged, 'place')}, which went unchecked."


def _damaged_parts(source: Source) -> int:
    if not isinstance(reader := source.file, PlaybackReader):
        return 0
    damaged = len(reader.blocks.index.gaps)
    for number in reader.blocks.numbers(None, None):
        try:
            reader.blocks.use_head(number, bool)
        except RecordingError:
            damaged += 1
    return damaged


class Search:
    """Looks at the steps after `first_step`, up to `last_step`."""

    def __init__(self, source: Source, first_step: int, last_step: int) -> None:
        self._source, self._first, self._last = source, first_step, last_step
        self._stuck = Streaks(lulls.PATIENCE)
        self._circles = Spells()
        self._circling = {p: Streaks(least, self._circles) for p, least in _REPEATS.items()}
        self._pairings = BarrenPairings()
        self._gainless = Streaks(lulls.SHORTEST_LULL)
        self._still = Streaks(lulls.PATIENCE)
        self._bare = Streaks(lulls.PATIENCE)

    def run(self, report: Progress, watch: Callable[[Tracks], None] | None) -> list[Finding]:
        """`watch` is shown each table of agents as it passes."""
        source, first, last = self._source, self._first, self._last
        total = max(last - first, 1)
        if source.has_agents:
            for tracks in tracks_of(source.frames(first, last, skip_damage=True)):
                self._add_agents(tracks)
                if watch:
                    watch(tracks)
                report(int(tracks.steps[-1]) - first, total)
        for step in self._add_summaries():
            report(total if source.has_agents else step - first, total)
        findings = []
        for finding in self._findings():
            findings.append(finding)
            report(total, total)
        return sorted(findings, key=lambda finding: finding.first_step)

    def _add_agents(self, tracks: Tracks) -> None:
        ids, steps = tracks.ids, tracks.steps
        fruitless = tracks.open & tracks.alive & ~tracks.gained
        self._stuck.add(ids, steps, fruitless & ~tracks.moved & tracks.waiting())
        for period, streaks in self._circling.items():
            onsets = tracks.steps_before(period - 1)
            streaks.add(ids, steps, fruitless & tracks.circling(period), onsets)
        self._pairings.add(tracks)
        gainless = ~tracks.gained.any(axis=1)
        _add_for_all(self._gainless, steps, gainless)
        _add_for_all(self._still, steps, gainless & ~tracks.moved.any(axis=1))

    def _add_summaries(self) -> Iterator[int]:
        changes = pairwise(self._source.summaries(self._first, self._last))
        while chunk := list(islice(changes, _SUMMARIES_AT_ONCE)):
            steps = np.array([now.step for _, now in chunk], np.int64)
            bare = [now.resource_count == 0 and not now.collections for _, now in chunk]
            _add_for_all(self._bare, steps, np.array(bare))
            if not self._source.has_agents:
                gainless = [
                    not (now.trade_count or now.collections) and now.avg_utility == was.avg_utility
                    for was, now in chunk
                ]
                _add_for_all(self._gainless, steps, np.array(gainless))
            yield int(steps[-1])

    def _findings(self) -> Iterator[Finding]:
        source = self._source
        for streaks in self._circling.values():
            streaks.finish()
        found: list[Finding] = []
        for finding in self._causes(found):
            if finding is not None:
                found.append(finding)
                yield finding
        for spell in self._gainless.finish():
            after_activity = spell.first_step > source.first_step + 1
            for lull in lulls.by_phase(source, spell):
                if finding := lulls.explained(lull, found, after_activity=after_activity):
                    yield finding

    def _causes(self, found: list[Finding]) -> Iterator[Finding | None]:
        source = self._source
        yield from (fault(source, "stuck", spell) for spell in self._stuck.finish())
        yield from (fault(source, "oscillating", spell) for spell in self._circles)
        yield from (fault(source, "pairing_without_trade", s) for s in self._pairings.finish())
        for spell in self._still.finish():
            for lull in lulls.by_phase(source, spell):
                if not any(each.overlaps(lull.first_step, lull.last_step) for each in found):
                    yield lulls.idle(lull)
        for spell in self._bare.finish():
            # An economy of pure exchange never had anything to forage.
            if any(s.resource_count for s in source.summaries(source.first_step, spell.first_step)):
                yield from map(lulls.nothing_to_forage, lulls.by_phase(source, spell))


def _add_for_all(streaks: Streaks, steps: Ints, holds: Mask) -> None:
    streaks.add(_EVERYONE, steps, holds[:, np.newaxis])
