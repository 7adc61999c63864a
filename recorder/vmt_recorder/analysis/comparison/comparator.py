"""Comparison of two whole recordings, and the report of the result."""

import heapq
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from operator import itemgetter

from vmt_recorder.analysis.comparison.differences import Difference
from vmt_recorder.analysis.comparison.model_values import stopwatch_advice, stored_model_values
from vmt_recorder.analysis.comparison.outcomes import (
    ValuePairs,
    compare_outcomes,
    differing_settings,
)
from vmt_recorder.analysis.comparison.rules import as_names, describe_timings, describe_unread
from vmt_recorder.analysis.comparison.scans import RunPair, StepScan
from vmt_recorder.errors import RecordingError
from vmt_recorder.model.changing_values import CHANGING_VALUES_KEY
from vmt_recorder.model.large_integers import EXACT_SUFFIX
from vmt_recorder.model.omissions import MINOR_VERSION_KEY, is_version_1_2_or_later
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.model.world import metadata_names
from vmt_recorder.progress import Progress
from vmt_recorder.run.agent_lookup import AgentReference, find_agent
from vmt_recorder.run.reader import omissions_with_path
from vmt_recorder.run.sources import RunSource, as_reader
from vmt_recorder.wording import format_exact, join_words

_MAX_LINES_SHOWN = 10
_STEPS_PER_PROGRESS_UPDATE = 64


@dataclass(frozen=True, slots=True)
class Comparison:
    """The result of comparing run A with run B. Each pair of values is (A, B).

    `differences` holds the differences at the first step that has any.
    """

    paths: tuple[str, str]
    steps: tuple[tuple[int, int], tuple[int, int]]
    """Each run's first and last step."""
    differences: tuple[Difference, ...]
    settings: ValuePairs
    outcomes: ValuePairs
    """The final results of each run, such as its trade count; empty if no difference was found."""
    unchecked: tuple[str, ...]
    """Sentences that say what could not be compared, and why."""
    tolerance: float
    _recordings: tuple[RunSource, RunSource] = field(repr=False, compare=False)
    whole: bool = True
    """False if either run is missing steps or decisions, which `unchecked` then names."""
    not_compared: tuple[str, ...] = ()
    """The names of the values that only one run holds, that were excluded, or that are timings."""
    _exclude: tuple[str, ...] = field(default=(), repr=False)
    _next_difference: Difference | None = field(default=None, repr=False)
    """The first difference outside the model's own values, if `differences` are all in those."""

    @property
    def identical(self) -> bool:
        """Whether both runs cover the same steps, with nothing missing and no difference."""
        return self.whole and not self.differences and self.steps[0] == self.steps[1]

    @property
    def first_difference(self) -> Difference | None:
        """The earliest difference, or None if the runs agree at every step that both recorded."""
        return self.differences[0] if self.differences else None

    def agent_differences(self, agent_id: AgentReference) -> Iterator[Difference]:
        """Yield all the differences of the agent with this id or label, in step order."""
        with as_reader(self._recordings[0]) as a, as_reader(self._recordings[1]) as b:
            if not (a.has_agents and b.has_agents):
                raise RecordingError(self.unchecked[0])
            if isinstance(agent_id, str):
                agent_id = find_agent([a, b], agent_id)
            pair = RunPair(a, b, self.tolerance, agent_id, self._exclude)
            scans = (scan(pair.last_step) for scan in pair.scans())
            for _, differences in heapq.merge(*scans, key=itemgetter(0)):
                yield from _with_names(pair, differences)

    def show_agent_differences(self, agent_id: AgentReference, *, limit: int = 40) -> None:
        """Print one agent's first `limit` differences."""
        print(self.agent_report(agent_id, limit=limit))

    def agent_report(self, agent_id: AgentReference, *, limit: int = 40) -> str:
        """Return one agent's first `limit` differences between the runs as text, one per line."""
        found = list(islice(self.agent_differences(agent_id), limit + 1))
        lines = [f"Step {each.step:,}: {each.describe()}" for each in found[:limit]]
        if len(found) > limit:
            lines.append(f"There are more, from step {found[limit].step:,}.")
        return "\n".join(lines) or f"No agent {agent_id} differs between the recordings."

    def report(self) -> str:
        """Return a text report of the first differences, the differing settings and outcomes."""
        if self.identical:
            within = f" within {self.tolerance:g}" if self.tolerance else ""
            names = join_words(self.not_compared)
            rest = f", apart from what was not compared: {names}" if names else ""
            return f"Recordings are identical{within}{rest}"
        parts = [[f"A: {self.paths[0]}", f"B: {self.paths[1]}"], list(self._describe_divergence())]
        if self.settings:
            settings = dict(islice(self.settings.items(), _MAX_LINES_SHOWN))
            parts.append(_format_table("Set-up", settings))
        if self.outcomes:
            parts.append(_format_table("Outcome", self.outcomes))
        return "\n\n".join("\n".join(lines) for lines in parts)

    def _describe_divergence(self) -> Iterator[str]:
        """Yield the report lines that say where the runs first differ, or that they agree."""
        (a_first, a_last), (b_first, b_last) = self.steps
        first, last = max(a_first, b_first), min(a_last, b_last)
        if self.differences:
            yield f"First difference at step {self.differences[0].step:,}:"
            yield from (f"  {each.describe()}" for each in self.differences[:_MAX_LINES_SHOWN])
            if rest := self.differences[_MAX_LINES_SHOWN:]:
                agents = sorted({each.agent_id for each in rest if each.agent_id is not None})
                yield "  and more" + (f", in agents {join_words(agents)}" if agents else "")
            yield from self._describe_rest_of_run()
        elif first <= last:
            held = "" if self.whole and not self.not_compared else ", in all that both hold"
            yield f"The recordings agree from step {first:,} to {last:,}{held}."
        else:
            yield "The recordings have no step in common."
        if self.steps[0] != self.steps[1]:
            yield f"A has steps {a_first:,} to {a_last:,}, and B has {b_first:,} to {b_last:,}."
        if not self.whole:
            yield "Steps or decisions are missing, and the runs may differ there."

    def _describe_rest_of_run(self) -> Iterator[str]:
        """If only the model's own values differ at first, say what else differs, and when."""
        if advice := stopwatch_advice(self.differences, "--exclude (in Python, exclude=)"):
            if later := self._next_difference:
                yield f"Apart from the model's values, they first differ at step {later.step:,}:"
                yield f"  {later.describe()}"
            else:
                yield "Only the model's own values differ."
            yield advice


class RecordingComparator:
    """Compares two recordings, and finds the first step at which they differ."""

    @staticmethod
    def compare(
        a: RunSource,
        b: RunSource,
        *,
        tolerance: float = 0.0,
        progress: Progress | None = None,
        exclude: Iterable[str] = (),
    ) -> Comparison:
        """Compare everything that both runs recorded, except timestamps, timings and run ids.

        Two numbers count as equal if they are at most `tolerance` apart. `exclude` names
        attributes, links, series and model values to leave out.
        """
        if not 0 <= tolerance < math.inf:
            raise RecordingError(f"The tolerance is {tolerance}. Give a number from 0 up.")
        with as_reader(a) as run_a, as_reader(b) as run_b:
            pair = RunPair(run_a, run_b, tolerance, exclude=(excluded := as_names(exclude)))
            others = _with_names(pair, _earliest_differences(pair, pair.scans(), progress))
            differences = _with_model_values(pair, others)
            steps = (run_a.first_step, run_a.last_step), (run_b.first_step, run_b.last_step)
            left_out = pair.rules.excluded | pair.rules.unread | pair.rules.timings
            return Comparison(
                (str(run_a.path), str(run_b.path)),
                steps,
                tuple(differences),
                _differing_settings(pair),
                compare_outcomes(run_a, run_b) if differences or steps[0] != steps[1] else {},
                tuple(_describe_unchecked(pair)),
                tolerance,
                (a, b),
                pair.is_whole,
                tuple(sorted(left_out.union(_unmatched_model_values(pair)))),
                excluded,
                next(iter(others), None),
            )


def first_divergent_step(
    a: RunSource, b: RunSource, *, tolerance: float = 0.0, progress: Progress | None = None
) -> int | None:
    """Return the first step at which two runs' frames differ or, if none, their model values."""
    with as_reader(a) as run_a, as_reader(b) as run_b:
        pair = RunPair(run_a, run_b, tolerance)
        differences = _earliest_differences(pair, [pair.scan_states], progress)
        differences = differences or _with_model_values(pair, [])
    return differences[0].step if differences else None


def _with_model_values(pair: RunPair, others: list[Difference]) -> list[Difference]:
    """Return the earliest differences in the model's values or in `others`, or both in a tie."""
    last = others[0].step if others else pair.last_step
    found = next((each for _, each in pair.scan_model_values(last) if each), [])
    return found if found and found[0].step < last else others + found


def _with_names(pair: RunPair, differences: Sequence[Difference]) -> list[Difference]:
    """Return the differences with the names of their agents, which need the runs to be open."""
    return [each.with_names(*(run.names for run in pair.runs)) for each in differences]


def _differing_settings(pair: RunPair) -> ValuePairs:
    """Return the metadata and the model's constant values that differ between two runs."""
    settings, constants = differing_settings(*pair.runs), pair.differing_constants.items()
    return settings | {n: values for n, values in constants if f"parameters.{n}" not in settings}


def _unmatched_model_values(pair: RunPair) -> list[str]:
    """Return the names of the model's changing values, if either run does not hold them."""
    if pair.has_model_values:
        return []
    names = set[str]()
    for run in pair.runs:
        if file := stored_model_values(run):
            names.update(file.changing_names("value"))
        else:
            names.update(metadata_names(run.metadata, CHANGING_VALUES_KEY))
    return sorted(name for name in names if not pair.rules.is_excluded(name))


def _earliest_differences(
    pair: RunPair, scans: list[StepScan], progress: Progress | None
) -> list[Difference]:
    """Return the differences between two runs at the earliest step that has any.

    Each of `scans` compares one kind of data, and stops before any difference already found.
    """
    first, last = pair.first_step, pair.last_step
    length = max(last - first + 1, 1)
    earliest: list[Difference] = []
    for index, scan in enumerate(scans):
        for count, (step, differences) in enumerate(scan(last)):
            if progress and count % _STEPS_PER_PROGRESS_UPDATE == 0:
                progress(index * length + step - first, len(scans) * length)
            if differences:
                earliest, last = differences, step - 1
                break
    if progress:
        progress(len(scans) * length, len(scans) * length)
    return earliest


def _describe_unchecked(pair: RunPair) -> Iterator[str]:
    """Yield a sentence for each part of the two runs that cannot be compared."""
    a, b = runs = pair.runs
    for run in runs:
        if not run.has_agents:
            yield f"{run.path} holds no agents, so only the summaries of steps can be compared."
    yield from (*omissions_with_path(a), *omissions_with_path(b))
    if pair.series_names and not pair.has_decision_files:
        yield "The model's own series are not compared: that needs both .vmtrec files."
    yield from _describe_unchecked_values(pair)
    yield from _describe_format_limits(pair)
    if not pair.has_agents:
        return
    if not (a.has_playback and b.has_playback):
        yield "Without both .vmtplay files, resources and preferences are seen at snapshots only."
    if pair.level < RecordingLevel.ECONOMIC:
        yield "Reasons are not compared: that needs both .vmtrec files, at ECONOMIC or above."
    elif a.level != b.level:
        levels = f"{a.level.name} and {b.level.name}"
        yield f"The levels are {levels}, so only what both hold alike is compared."


def _describe_unchecked_values(pair: RunPair) -> Iterator[str]:
    """Yield sentences on the named values, of agents or of the model, that are not compared."""
    rules, model_values = pair.rules, _unmatched_model_values(pair)
    if rules.older is not None and (unread := {*rules.unread, *model_values}):
        yield describe_unread(pair.runs[rules.older].path, unread)
    elif names := join_words(model_values):
        yield f"The model's own values are not compared without both .vmtrec files: {names}."
    if names := join_words(sorted(rules.excluded)):
        yield f"These are excluded from one run or both, and are not compared: {names}."
    if rules.timings:
        yield describe_timings(rules.timings)
    if names := join_words(list(pair.differing_constants)):
        yield f"These are set differently but never change, and so count as set-up: {names}."


def _describe_format_limits(pair: RunPair) -> Iterator[str]:
    """Yield a sentence for each part that cannot be compared because one file format is older."""
    if names := join_words(pair.shifted_series):
        yield f"Series that the older recording holds a step late are not compared: {names}."
    if pair.has_agents and sum(is_version_1_2_or_later(run.metadata) for run in pair.runs) == 1:
        frames = (frame for run in pair.runs for frame in run.sample_frames())
        if any(name.endswith(EXACT_SUFFIX) for frame in frames for name in frame.agents.states):
            yield "The older recording rounds large integers, so only 16 digits are compared."
    older = [run for run in pair.runs if MINOR_VERSION_KEY not in run.metadata]
    if len(older) == 1 and any("parameters" in run.metadata for run in pair.runs):
        yield f"{older[0].path} holds no states, properties or edges, so those are not compared."


def _format_table(title: str, pairs: ValuePairs) -> list[str]:
    """Return the lines of a text table that shows each named value in run A and in run B."""
    rows = [(title, "A", "B")]
    for name, values in pairs.items():
        a, b = (f"{each:.6g}" if isinstance(each, float) else format_exact(each) for each in values)
        if a == b and values[0] != values[1]:
            a, b = map(format_exact, values)
        rows.append((f"  {name}", a, b))
    name_width, a_width = (max(len(row[column]) for row in rows) for column in (0, 1))
    return [f"{name:<{name_width}}  {a:<{a_width}}  {b}" for name, a, b in rows]
