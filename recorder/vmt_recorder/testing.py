"""Assertions about a recorded run, whose failures give the step, the agent and the values.

Each takes a run's path, or an open `SimulationRecording` or `PlaybackReader`. If the recording is
missing steps or other data that an assertion needs, it raises `RecordingError` instead of passing.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from vmt_recorder.analysis.comparison import RecordingComparator, as_names
from vmt_recorder.analysis.freeze import can_check_every_step, find_freezes, not_checked
from vmt_recorder.analysis.invariants import (
    Violation,
    find_harmful_trades,
    find_total_changes,
    find_unconserved_goods,
)
from vmt_recorder.errors import RecordingError, print_to_stderr
from vmt_recorder.run.reader import RunReader, omissions_with_path
from vmt_recorder.run.sources import RunSource, as_reader
from vmt_recorder.wording import join_words, viewer_command

__all__ = [
    "assert_goods_conserved",
    "assert_no_freeze",
    "assert_same_run",
    "assert_trades_help_both",
    "assert_unchanged",
]

_MAX_VIOLATIONS_SHOWN = 5


def assert_goods_conserved(recording: RunSource) -> None:
    """Assert that agents' goods change only by trades, transfers and collecting resources."""
    __tracebackhide__ = True
    with _open_with_agents(recording) as run:
        _assert_no_violations(run, "Goods are not conserved", find_unconserved_goods(run))


def assert_unchanged(recording: RunSource, name: str, *others: str) -> None:
    """Assert that the total of these attributes, goods and model values never changes."""
    __tracebackhide__ = True
    with _open_with_agents(recording) as run:
        title = f"The total of {join_words([name, *others])} changes"
        _assert_no_violations(run, title, find_total_changes(run, name, *others))


def assert_trades_help_both(recording: RunSource, *, strictly: bool = True) -> None:
    """Assert that every trade raises both utilities or, if not `strictly`, lowers neither."""
    __tracebackhide__ = True
    with _open_with_agents(recording) as run:
        violations = find_harmful_trades(run, strictly)
        _assert_no_violations(run, "A trade does not help both sides", violations)


def assert_no_freeze(recording: RunSource) -> None:
    """Assert that agents never get stuck. An equilibrium or an idle phase does not count."""
    __tracebackhide__ = True
    with _open_with_agents(recording) as run:
        violations = (
            Violation(finding.first_step, next(iter(finding.agents), None), finding.describe())
            for finding in find_freezes(run)
            if finding.is_fault
        )
        _assert_no_violations(run, "Agents freeze", violations)
        if not can_check_every_step(run):
            raise _incomplete_check_error(not_checked(run))


def assert_same_run(
    recording: RunSource,
    reference: RunSource,
    *,
    tolerance: float = 0.0,
    exclude: Iterable[str] = (),
) -> None:
    """Assert that a run is identical to a reference run, which a failure calls B.

    `exclude` names values to leave out. Other values that only one run holds are named on stderr.
    """
    __tracebackhide__ = True
    comparison = RecordingComparator.compare(
        recording, reference, tolerance=tolerance, exclude=exclude
    )
    if comparison.differences or (comparison.whole and not comparison.identical):
        raise AssertionError(f"The run (A) differs from its reference (B).\n{comparison.report()}")
    if not comparison.whole:
        raise _incomplete_check_error(comparison.unchecked)
    if set(comparison.not_compared).difference(as_names(exclude)):
        print_to_stderr(comparison.report())


@contextmanager
def _open_with_agents(recording: RunSource) -> Iterator[RunReader]:
    """Open a run, raising `RecordingError` if it was recorded without per-agent data."""
    with as_reader(recording) as run:
        if not run.has_agents:
            raise RecordingError(
                f"{run.path} was recorded at SUMMARY, which keeps no agents to check. "
                "Record at ECONOMIC, or with a .vmtplay."
            )
        yield run


def _assert_no_violations(run: RunReader, title: str, violations: Iterator[Violation]) -> None:
    __tracebackhide__ = True
    if found := list(islice(violations, _MAX_VIOLATIONS_SHOWN + 1)):
        lines = [f"{title} in {run.path}:", *(each.text for each in found[:_MAX_VIOLATIONS_SHOWN])]
        if len(found) > _MAX_VIOLATIONS_SHOWN:
            lines.append("There are more.")
        if run.has_playback:
            agent = run.names.as_option(found[0].agent_id)
            lines.append(f"See it: {viewer_command(run.path, found[0].step, agent)}")
        raise AssertionError("\n".join(lines))
    if not run.is_complete or run.coverage.skipped:
        raise _incomplete_check_error(omissions_with_path(run))
    for sentence in omissions_with_path(run):
        print_to_stderr(sentence)


def _incomplete_check_error(causes: Iterable[str]) -> RecordingError:
    """Return the error for an assertion that found no fault but could not check every step."""
    lead = "Nothing is amiss in what was recorded, but not every step could be checked."
    return RecordingError("\n".join((lead, *causes)))
