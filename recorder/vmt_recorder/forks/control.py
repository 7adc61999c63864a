"""The control run: the parent's simulation, run again with no change and checked against it.

Whatever the user's own code did to the parent between steps would be missing from a fork, and would
look like an effect of the change. Such edits are not always recorded, so they are found by replay.
"""

import copy
import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from vmt_recorder.analysis.comparison.differences import Difference
from vmt_recorder.forks.plan import ForkPlan
from vmt_recorder.model.values import as_float
from vmt_recorder.replay.live_simulation import LiveSimulation
from vmt_recorder.replay.simulation_replay import ReplayDriftError, SimulationReplay
from vmt_recorder.run.reader import RunReader, open_reader

_TOLERANCE = 1e-9
_LIVE_TIMEOUT_SECONDS = 3.0
_LIVE_POLL_SECONDS = 0.05

OnChecked = Callable[[int], None]
"""A callback that is given a step up to which the control run matches the parent."""


def run_control(plan: ForkPlan, last_step: int, on_checked: OnChecked = lambda step: None) -> None:
    """Rerun the parent unchanged to `last_step`. Raise `ReplayDriftError` if it differs."""
    control = LiveSimulation(plan.original.factory, plan.original.adapter)
    with open_reader(plan.parent) as parent:

        def take_step() -> None:
            _check_metrics(parent, plan, control)
            on_checked(control.step)
            control.take_step()

        adapter = plan.original.adapter
        try:
            replay = SimulationReplay.from_simulation(plan.parent, control.host, take_step, adapter)
            replay.step_to(last_step)
            _check_metrics(parent, plan, control)
        except ReplayDriftError as drift:
            raise _add_fork_advice(drift, parent.name) from None
    on_checked(last_step)


def _check_metrics(parent: RunReader, plan: ForkPlan, control: LiveSimulation) -> None:
    """Compare the user's metrics with the parent's. Replay skips them, but a summary uses them."""
    if parent.debug is None:
        return
    for step, name, recorded in parent.debug.metric_rows(plan.metrics, control.step, control.step):
        value = math.nan
        with suppress(Exception):
            value = as_float(plan.metrics[name](control.host))
        if recorded is not None and not math.isclose(recorded, value, abs_tol=_TOLERANCE):
            difference = Difference(step, None, f"metric {name}", recorded, value)
            raise ReplayDriftError(
                f"The replay of {parent.path} drifts from it at step {step:,}:\n"
                f"  {difference.describe('the recording', 'the replay')}\n"
                "A metric that differs on every run, such as a timing, cannot be in metrics=.",
                step,
            )


def _add_fork_advice(drift: ReplayDriftError, parent: str) -> ReplayDriftError:
    lines = [
        f"Even with no change, {parent} does not run the same again from step {drift.step:,}, so "
        "a fork would show differences that its change did not cause.",
        str(drift),
    ]
    if "factory=" not in str(drift):
        lines.append(
            "If your code edited the simulation between steps, fork it in Python with a factory= "
            "that returns the simulation and a step function, which makes the edit, then steps."
        )
    return ReplayDriftError("\n".join(lines), drift.step)


def run_control_from_copy(plan: ForkPlan, fork: Any, on_checked: OnChecked) -> None:
    """Run the control from a copy of `fork`, the bundled economy just before its change.

    This avoids running the shared steps twice, and lets the fork follow the check step by step.
    A parent that is still being recorded is followed as it grows.
    """
    original = plan.original.factory()
    replacements = {id(fork.config): original.config, id(fork._schedule): original._schedule}
    control = copy.deepcopy(fork, replacements)

    def take_step() -> None:
        on_checked(control.steps)
        control.step()

    replay = SimulationReplay.from_simulation(plan.parent, control, take_step, check_start=False)
    checked, copy_matches = plan.at, True
    with open_reader(plan.parent) as parent:
        while (last_step := min(_wait_for_step_after(parent, checked), plan.last_step)) > checked:
            if copy_matches:
                try:
                    replay.step_to(last_step)
                except ReplayDriftError:
                    copy_matches = False
            if not copy_matches:
                # The copy is only a shortcut, so a run from the start must confirm the drift.
                run_control(plan, last_step, on_checked)
            on_checked(checked := last_step)
            if checked == plan.last_step:
                return


def _wait_for_step_after(parent: RunReader, step: int) -> int:
    """Return the parent's last step, after a short wait for one past `step` if it is live."""
    deadline = time.monotonic() + _LIVE_TIMEOUT_SECONDS
    while parent.last_step <= step and parent.is_live and time.monotonic() < deadline:
        time.sleep(_LIVE_POLL_SECONDS)
        parent.refresh()
    return parent.last_step
