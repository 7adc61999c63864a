"""The control run: a fork's original run (its parent), redone unchanged and checked against it.

Whatever the user's own code did to the parent between steps would be missing from a fork, and would
look like an effect of the change. Such edits are not always recorded, so they are found by replay.
"""

import copy
import math
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from vmt_recorder.analysis.comparison.differences import Difference
from vmt_recorder.errors import print_to_stderr
from vmt_recorder.forks.recipes import ForkPlan
from vmt_recorder.model.values import as_float
from vmt_recorder.replay.drift import ReplayDriftError, drift_error
from vmt_recorder.replay.process import ReplayProcess
from vmt_recorder.replay.simulation_replay import TOLERANCE, SimulationReplay
from vmt_recorder.run.reader import RunReader, open_reader

_LIVE_TIMEOUT_SECONDS = 3.0
_LIVE_POLL_SECONDS = 0.05


def run_control(plan: ForkPlan, on_step: Callable[[int], object] = bool) -> None:
    """Redo a fork's original run unchanged. Raise `ReplayDriftError` if it comes out otherwise."""
    if plan.original.code is None:
        _check_every_step(plan)
        return
    with ReplayProcess(plan.original.code, plan.parent) as process:
        unchecked = process.call(partial(_check_every_step, plan), on_step)
    for sentence in unchecked:
        print_to_stderr(sentence)


def _check_every_step(plan: ForkPlan) -> tuple[str, ...]:
    """Run the control, and return the sentences on what the recording lacks."""
    control = plan.replay(plan.original)
    for _ in _control_steps(plan, plan.last_step, control):
        pass
    return control.unchecked


def _control_steps(plan: ForkPlan, last_step: int, control: SimulationReplay) -> Iterator[int]:
    """Redo a fork's original run unchanged, and yield each step that matches its recording."""
    with open_reader(plan.parent) as parent:
        try:
            for step in control.checked_steps(last_step):
                _check_metrics(parent, plan, control.live.host, step)
                yield step
        except ReplayDriftError as drift:
            message = (
                f"Even with no change, {parent.name} does not run the same again from step "
                f"{drift.step:,}, so a fork would show differences that its change did not cause."
                f"\n{drift}"
            )
            if "factory=" not in str(drift) and plan.original.code is None:
                message += (
                    "\nIf your code edited the simulation between steps, fork it in Python with a "
                    "factory= that returns the simulation and a step function, which makes the "
                    "edit, then steps."
                )
            raise ReplayDriftError(message, drift.step) from None


def _check_metrics(parent: RunReader, plan: ForkPlan, control: Any, step: int) -> None:
    """Raise if a user's metric differs at `step` between `parent` and its unchanged rerun."""
    # Replay does not check these metrics, but the summary of a fork's effect uses them.
    if parent.debug is None:
        return
    for _, name, recorded in parent.debug.metric_rows(plan.metrics, step, step):
        value = math.nan
        with suppress(Exception):
            value = as_float(plan.metrics[name](control))
        if recorded is not None and not math.isclose(recorded, value, abs_tol=TOLERANCE):
            cause = "A metric that differs on every run, such as a timing, cannot be in metrics=."
            difference = Difference(step, None, f"metric {name}", recorded, value)
            raise drift_error(parent, [difference], cause)


def control_steps_from_copy(plan: ForkPlan, fork: Any) -> Iterator[int]:
    """Run an unchanged copy of `fork`, and yield each step that matches the original recording.

    `fork` is the bundled economy just before its change. Copying it avoids running the shared steps
    twice. A parent that is still being recorded is followed as it grows.
    """
    assert callable(plan.original.factory)
    original = plan.original.factory()
    replacements = {id(fork.config): original.config, id(fork._schedule): original._schedule}
    control = SimulationReplay(plan.parent, lambda: copy.deepcopy(fork, replacements), None)
    control.next_step_to_check = plan.at + 1
    checked, copy_matches = plan.at, True
    with open_reader(plan.parent) as parent:
        while checked < plan.last_step and _wait_for_step_after(parent, checked):
            checked = min(parent.last_step, plan.last_step)
            if copy_matches:
                try:
                    yield from control.checked_steps(checked)
                except ReplayDriftError:
                    copy_matches = False
            if not copy_matches:
                # The copy is only a shortcut, so a run from the start must confirm the drift.
                yield from _control_steps(plan, checked, plan.replay(plan.original))


def _wait_for_step_after(parent: RunReader, step: int) -> bool:
    """Return whether the parent has a step after `step`, waiting briefly for one if it is live."""
    deadline = time.monotonic() + _LIVE_TIMEOUT_SECONDS
    while parent.last_step <= step and parent.is_live and time.monotonic() < deadline:
        time.sleep(_LIVE_POLL_SECONDS)
        parent.refresh()
    return parent.last_step > step
