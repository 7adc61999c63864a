"""The control run: the parent's simulation, run again with no change and checked against it.

Whatever the user's own code did to the parent between steps would be missing from a fork, and would
look like an effect of the change. Such edits are not always recorded, so they are found by replay.
"""

import copy
import math
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from vmt_recorder.analysis.comparison.differences import Difference
from vmt_recorder.analysis.replay import ReplayDriftError, SimulationReplay
from vmt_recorder.forks.future import Future
from vmt_recorder.forks.plan import Plan
from vmt_recorder.model.values import as_float
from vmt_recorder.run.run import Run, open_run

_ROUNDING = 1e-9
_LIVE_PATIENCE_SECONDS = 3.0
_LIVE_POLL_SECONDS = 0.05

OnChecked = Callable[[int], None]
"""Is told a step up to which the control run agrees with the parent."""


def check_parent(plan: Plan, last_step: int, on_checked: OnChecked = lambda step: None) -> None:
    """Run the control from the start to `last_step`. Raises `ReplayDriftError` if it differs."""
    control = Future(plan.as_it_was)
    with open_run(plan.parent) as parent:

        def take_step() -> None:
            _check_metrics(parent, plan.metrics, control)
            on_checked(control.step)
            control.take_step()

        built = control.simulation, take_step
        try:
            SimulationReplay(plan.parent, lambda: built, plan.as_it_was.adapter).step_to(last_step)
            _check_metrics(parent, plan.metrics, control)
        except ReplayDriftError as drift:
            raise _explained(drift, parent.name) from None
    on_checked(last_step)


def _check_metrics(parent: Run, metrics: Mapping[str, Callable[[Any], float]], run: Future) -> None:
    """Replay leaves the user's metrics out, but a fork's summary compares them."""
    if parent.debug is None:
        return
    for step, name, recorded in parent.debug.metric_rows(metrics, run.step, run.step):
        value = math.nan
        with suppress(Exception):
            value = as_float(metrics[name](run.simulation))
        if recorded is not None and not math.isclose(recorded, value, abs_tol=_ROUNDING):
            difference = Difference(step, None, f"metric {name}", recorded, value)
            raise ReplayDriftError(
                f"The replay of {parent.path} drifts from it at step {step:,}:\n"
                f"  {difference.describe('the recording', 'the replay')}\n"
                "A metric that differs on every run, such as a timing, cannot be in metrics=.",
                step,
            )


def _explained(drift: ReplayDriftError, parent: str) -> ReplayDriftError:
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


class CopiedControl:
    """A control run of the bundled economy that starts from a copy of the fork, before its change.

    This saves running the shared steps twice, and lets the fork follow the check step by step.
    """

    def __init__(self, plan: Plan, fork: Any) -> None:
        unchanged = plan.as_it_was.factory()
        replaced = {id(fork.config): unchanged.config, id(fork._schedule): unchanged._schedule}
        self._plan, self._simulation = plan, copy.deepcopy(fork, replaced)

    def run(self, on_checked: OnChecked) -> None:
        """Check to the parent's last step. A parent that is being recorded is followed."""
        plan, simulation = self._plan, self._simulation

        def take_step() -> None:
            on_checked(simulation.steps)
            simulation.step()

        replay = _ResumedReplay(plan.parent, lambda: (simulation, take_step), None)
        checked, copy_agrees = plan.at, True
        with open_run(plan.parent) as parent:
            while (last_step := min(_grown_past(parent, checked), plan.last_step)) > checked:
                if copy_agrees:
                    try:
                        replay.step_to(last_step)
                    except ReplayDriftError:
                        copy_agrees = False
                if not copy_agrees:
                    # The copy is only a shortcut. A run from the start has the last word.
                    check_parent(plan, last_step, on_checked)
                on_checked(checked := last_step)
                if checked == plan.last_step:
                    return


class _ResumedReplay(SimulationReplay):
    """A replay whose simulation starts at a step that has been checked already."""

    def _restart(self) -> None:
        super()._restart()
        self._fresh = False


def _grown_past(parent: Run, step: int) -> int:
    """Return the parent's last step, after a short wait for one past `step` if it is live."""
    deadline = time.monotonic() + _LIVE_PATIENCE_SECONDS
    while parent.last_step <= step and parent.is_live and time.monotonic() < deadline:
        time.sleep(_LIVE_POLL_SECONDS)
        parent.refresh()
    return parent.last_step
