"""The error for a replay that differs from its recording, and advice on the cause."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import pairwise
from typing import Any

from vmt_recorder.analysis.comparison.differences import Difference
from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.mesa.model import is_mesa_model
from vmt_recorder.model.omissions import is_version_1_2_or_later, to_one_line
from vmt_recorder.run.reader import RunReader
from vmt_recorder.wording import join_words

_USUAL_CAUSES = (
    "The code, its random stream or an edit between steps differs from the recorded run."
)
_REMOVED_AGENTS_CAUSE = (
    "The cause may also be the earlier release that recorded it, which let a Mesa agent that was "
    "removed during a step still act in that step. If so, record the run again."
)


class ReplayDriftError(RecordingError):
    """A replayed simulation differs from its recording, first at `step`."""

    def __init__(self, message: str, step: int) -> None:
        super().__init__(message)
        self.step = step

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.step)


def drift_error(run: RunReader, differences: list[Difference], cause: str) -> ReplayDriftError:
    """Return the error that lists how a replay differs from `run` at one step."""
    step = differences[0].step
    lines = [f"The replay of {run.path} drifts from it at step {step:,}:"]
    named = (each.with_names(run.names) for each in differences)
    lines += (f"  {each.describe('the recording', 'the replay')}" for each in named)
    return ReplayDriftError("\n".join([*lines, cause]), step)


def describe_likely_cause(
    run: RunReader, step: int, host: Any, live_metadata: Mapping[str, Any]
) -> str:
    """Return advice on why a replay of `host` probably differs from the recording at `step`."""
    events = [] if run.debug is None else run.debug.events_at_step(step)
    if edited := sorted({event.agent_id for event in events if event.kind == "edit"}):
        return (
            f"Before this step, the recorded run's agents were edited ({join_words(edited)}). "
            "Pass a factory= whose step function makes the same edit."
        )
    old = run.metadata.get("engine_version")
    new = live_metadata.get("engine_version")
    if old != new and (corrections := _corrections_since(run, step)) != []:
        cause = f"It was recorded by engine version {to_one_line(old)}, and this is {new}."
        advice = "Use that version, or record the scenario again."
        return " ".join([cause, *(corrections or ()), advice])
    is_old_mesa = is_mesa_model(host) and not is_version_1_2_or_later(run.metadata)
    if is_old_mesa and _has_removed_agents(run, step):
        return f"{_USUAL_CAUSES} {_REMOVED_AGENTS_CAUSE}"
    return _USUAL_CAUSES


def _has_removed_agents(run: RunReader, last_step: int) -> bool:
    """Return whether any agent has left a run by `last_step`."""
    if not run.has_agents:
        summaries = run.step_summaries(run.first_step, last_step)
        return any(b.agent_count < a.agent_count for a, b in pairwise(summaries))
    frames = run.frames(run.first_step, last_step, skip_damage=True)
    return any((b.agents.rows_of(a.agents.id) < 0).any() for a, b in pairwise(frames))


def _corrections_since(run: RunReader, last_step: int) -> list[str] | None:
    """Describe the engine's later bug fixes that can alter a run.

    None if its version is unknown.
    """
    from vmt_sim import Scenario, ScenarioError, corrections_since

    version, scenario = run.metadata.get("engine_version"), run.metadata.get("scenario")
    if isinstance(scenario, dict):
        with suppress(ScenarioError):
            return corrections_since(version, Scenario.from_dict(scenario), last_step)
    return None
