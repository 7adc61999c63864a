"""Checking the step and the agent at which a shared run's page should open."""

from collections.abc import Sequence
from numbers import Integral

from vmt_explorer.content.json_values import Json, id_to_json
from vmt_recorder.errors import RecordingError
from vmt_recorder.model import StepRanges
from vmt_recorder.run import RunReader, find_agent


def check_whole_step(step: object) -> None:
    """Raise `RecordingError` unless `step` is None or an integer."""
    if step is not None and (isinstance(step, bool) or not isinstance(step, Integral)):
        raise RecordingError(f"A step is a whole number, such as 40, and not {step!r}.")


def opening_to_json(
    run: RunReader, steps: Sequence[int], step: int | None, agent: int | str | None
) -> Json:
    """Return the step and selection that a page of these `steps` opens with.

    The step defaults to the first at which the agent is alive. Raises `RecordingError`.
    """
    check_whole_step(step)
    first, last = steps[0], steps[-1]
    held = StepRanges([(first, last)])
    if step is not None:
        if not first <= step <= last:
            raise RecordingError(
                f"The page holds {held} of {run.name}, and cannot open at step {step:,}. "
                "Choose one of those."
            )
        if (before := run.frame_steps[run.index_of(step)]) != step:
            raise RecordingError(
                f"Step {step:,} of {run.name} is not recorded. Choose another, such as {before:,}."
            )
    if agent is None:
        return {"step": first if step is None else int(step)}
    agent_id = find_agent([run], agent, step)
    alive = (int(found[0]) for found, _ in run.track(agent_id, first, last) if len(found))
    if (first_alive := next(alive, None)) is None:
        raise RecordingError(
            f"{run.names.title(agent_id)} is not alive in {held} of {run.name}. "
            "Choose another agent, or other steps."
        )
    step = first_alive if step is None else int(step)
    return {"step": step, "state": {"agent": id_to_json(agent_id)}}
