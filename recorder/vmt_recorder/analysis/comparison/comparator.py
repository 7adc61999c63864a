"""Comparing two recordings from end to end."""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from operator import attrgetter

from vmt_recorder.analysis.comparison.differences import Difference
from vmt_recorder.analysis.comparison.outcomes import Sides, differing_settings, outcomes
from vmt_recorder.analysis.comparison.walks import RunPair, Walk
from vmt_recorder.errors import RecordingError
from vmt_recorder.model.large_integers import EXACT_SUFFIX
from vmt_recorder.model.losses import MINOR_VERSION_KEY, is_from_1_2
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.progress import Progress
from vmt_recorder.run.run import Recording, named_omissions, opened
from vmt_recorder.wording import in_full, listed

_MOST_SHOWN = 10
_STEPS_A_REPORT = 64


@dataclass(frozen=True, slots=True)
class Comparison:
    """`differences` are those of the first step that has any. Pairs of values are (A, B)."""

    paths: tuple[str, str]
    steps: tuple[tuple[int, int], tuple[int, int]]
    """Each run's first and last step."""
    differences: tuple[Difference, ...]
    settings: Sides
    outcomes: Sides
    """Empty if no difference was found."""
    unchecked: tuple[str, ...]
    tolerance: float
    _recordings: tuple[Recording, Recording] = field(repr=False, compare=False)
    whole: bool = True
    """False if either run lacks steps or decisions, which `unchecked` then names."""

    @property
    def identical(self) -> bool:
        return self.whole and not self.differences and self.steps[0] == self.steps[1]

    @property
    def first_difference(self) -> Difference | None:
        """None if the runs agree at every step that both hold."""
        return self.differences[0] if self.differences else None

    def agent_differences(self, agent_id: int) -> Iterator[Difference]:
        """All of one agent's differences, step by step. This reads the recordings again."""
        with opened(self._recordings[0]) as a, opened(self._recordings[1]) as b:
            pair = RunPair(a, b, self.tolerance, agent_id)
            if not pair.has_agents:
                raise RecordingError(self.unchecked[0])
            walks = (_flattened(walk(pair.last_step)) for walk in pair.walks().values())
            yield from heapq.merge(*walks, key=attrgetter("step"))

    def show_agent_differences(self, agent_id: int, *, limit: int = 40) -> None:
        """Print one agent's first `limit` differences."""
        print(self.agent_report(agent_id, limit=limit))

    def agent_report(self, agent_id: int, *, limit: int = 40) -> str:
        found = list(islice(self.agent_differences(agent_id), limit + 1))
        lines = [f"Step {each.step:,}: {each.describe()}" for each in found[:limit]]
        if len(found) > limit:
            lines.append(f"There are more, from step {found[limit].step:,}.")
        return "\n".join(lines) or f"No agent {agent_id} differs between the recordings."

    def report(self) -> str:
        if self.identical:
            within = f" within {self.tolerance:g}" if self.tolerance else ""
            return f"Recordings are identical{within}"
        parts = [[f"A: {self.paths[0]}", f"B: {self.paths[1]}"], list(self._divergence())]
        if self.settings:
            parts.append(_table("Set-up", dict(islice(self.settings.items(), _MOST_SHOWN))))
        if self.outcomes:
            parts.append(_table("Outcome", self.outcomes))
        return "\n\n".join("\n".join(lines) for lines in parts)

    def _divergence(self) -> Iterator[str]:
        (a_first, a_last), (b_first, b_last) = self.steps
        first, last = max(a_first, b_first), min(a_last, b_last)
        if self.differences:
            yield f"First difference at step {self.differences[0].step:,}:"
            yield from (f"  {each.describe()}" for each in self.differences[:_MOST_SHOWN])
            if rest := self.differences[_MOST_SHOWN:]:
                agents = sorted({each.agent_id for each in rest if each.agent_id is not None})
                yield "  and more" + (f", in agents {listed(agents)}" if agents else "")
        elif first <= last:
            held = "" if self.whole else ", in all that both hold"
            yield f"The recordings agree from step {first:,} to {last:,}{held}."
        else:
            yield "The recordings have no step in common."
        if self.steps[0] != self.steps[1]:
            yield f"A has steps {a_first:,} to {a_last:,}, and B has {b_first:,} to {b_last:,}."
        if not self.whole:
            yield "Steps or decisions are missing, and the runs may differ there."


class RecordingComparator:
    @staticmethod
    def compare(
        a: Recording, b: Recording, *, tolerance: float = 0.0, progress: Progress | None = None
    ) -> Comparison:
        """Compare all that both runs hold, but for timestamps, timings and the ids of the runs.

        Two numbers are alike if they are at most `tolerance` apart.
        """
        if not 0 <= tolerance < math.inf:
            raise RecordingError(f"The tolerance is {tolerance}. Give a number from 0 up.")
        with opened(a) as ours, opened(b) as theirs:
            pair = RunPair(ours, theirs, tolerance)
            differences = _earliest(pair, len(pair.walks()), progress)
            steps = (ours.first_step, ours.last_step), (theirs.first_step, theirs.last_step)
            return Comparison(
                (str(ours.path), str(theirs.path)),
                steps,
                tuple(differences),
                differing_settings(ours, theirs),
                outcomes(ours, theirs) if differences or steps[0] != steps[1] else {},
                tuple(_unchecked(pair)),
                tolerance,
                (a, b),
                pair.is_whole,
            )


def first_divergent_step(
    a: Recording, b: Recording, *, tolerance: float = 0.0, progress: Progress | None = None
) -> int | None:
    """The first step, within both runs, at which their frames differ; None if there is none."""
    with opened(a) as ours, opened(b) as theirs:
        differences = _earliest(RunPair(ours, theirs, tolerance), 1, progress)
    return differences[0].step if differences else None


def _earliest(pair: RunPair, walks: int, progress: Progress | None) -> list[Difference]:
    """The differences of the earliest step that has any, in the first `walks` of the pair's walks.

    Each walk stops before the step at which an earlier walk found one.
    """
    first, last = pair.first_step, pair.last_step
    length = max(last - first + 1, 1)
    earliest: list[Difference] = []
    for number, walk in enumerate(islice(pair.walks().values(), walks)):
        for count, (step, differences) in enumerate(walk(last)):
            if progress and count % _STEPS_A_REPORT == 0:
                progress(number * length + step - first, walks * length)
            if differences:
                earliest, last = differences, step - 1
                break
    if progress:
        progress(walks * length, walks * length)
    return earliest


def _flattened(walk: Walk) -> Iterator[Difference]:
    return (difference for _, differences in walk for difference in differences)


def _unchecked(pair: RunPair) -> Iterator[str]:
    for side in (pair.a, pair.b):
        if not side.has_agents:
            yield f"{side.path} holds no agents, so only the summaries of steps can be compared."
    for side in (pair.a, pair.b):
        yield from named_omissions(side)
    if pair.series_names and "series" not in pair.walks():
        yield "The model's own series are not compared: that needs both .vmtrec files."
    yield from _unchecked_for_age(pair)
    if not pair.has_agents:
        return
    if not (pair.a.has_playback and pair.b.has_playback):
        yield "Without both .vmtplay files, resources and preferences are seen at snapshots only."
    if pair.level < RecordingLevel.ECONOMIC:
        yield "Reasons are not compared: that needs both .vmtrec files, at ECONOMIC or above."
    elif pair.a.level != pair.b.level:
        levels = f"{pair.a.level.name} and {pair.b.level.name}"
        yield f"The levels are {levels}, so only what both hold alike is compared."


def _unchecked_for_age(pair: RunPair) -> Iterator[str]:
    """What cannot be compared because an earlier release recorded one of the runs."""
    if pair.shifted_series:
        names = listed(pair.shifted_series)
        yield f"Series that the older recording holds a step late are not compared: {names}."
    if is_from_1_2(pair.a.metadata) != is_from_1_2(pair.b.metadata) and pair.has_agents:
        frames = (*pair.a.samples(), *pair.b.samples())
        if any(name.endswith(EXACT_SUFFIX) for frame in frames for name in frame.agents.states):
            yield "The older recording rounds large integers, so only 16 digits are compared."
    older = [run for run in (pair.a, pair.b) if MINOR_VERSION_KEY not in run.metadata]
    if len(older) == 1 and any("parameters" in run.metadata for run in (pair.a, pair.b)):
        yield f"{older[0].path} holds no states, properties or edges, so those are not compared."


def _table(title: str, sides: Sides) -> list[str]:
    rows = [(title, "A", "B")]
    for name, values in sides.items():
        short = [f"{value:.6g}" if isinstance(value, float) else in_full(value) for value in values]
        a, b = map(in_full, values) if short[0] == short[1] and values[0] != values[1] else short
        rows.append((f"  {name}", a, b))
    names, firsts = (max(len(row[column]) for row in rows) for column in (0, 1))
    return [f"{name:<{names}}  {a:<{firsts}}  {b}" for name, a, b in rows]
