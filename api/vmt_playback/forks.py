"""`fork`: record a run again from Python, with a change after one of its steps."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from vmt_playback.run import Run
from vmt_recorder import HostAdapter, RecordingError
from vmt_recorder.analysis import as_names
from vmt_recorder.forks import (
    SimulationRecipe,
    plan_fork,
    record_fork,
    run_repeats,
    validate_repeats,
)
from vmt_recorder.replay import model_code
from vmt_recorder.run import as_reader
from vmt_view.summary import summarise_fork_files


@dataclass(frozen=True, slots=True)
class ForkResult:
    """The result of `fork`: the path of the new `.vmtplay`, and a summary of the change's effect.

    `beyond_chance` names the measures that changed significantly over reruns with new seeds. It is
    None if `fork` was given no `repeats`.
    """

    path: Path
    summary: str
    beyond_chance: tuple[str, ...] | None


def fork(
    run: str | Path | Run,
    stem: str | Path,
    *,
    at: int,
    set: Mapping[str, Any] | None = None,
    give: Mapping[str, Any] | Sequence[Mapping[str, Any]] = (),
    script: str | Path | None = None,
    factory: Callable[[], Any] | None = None,
    change: Callable[[Any], object] | None = None,
    adapter: Callable[[Any], HostAdapter] | None = None,
    metrics: Mapping[str, Callable[[Any], float]] | None = None,
    name: str | None = None,
    repeats: int | None = None,
    reseed: Callable[[Any, int], object] | None = None,
    executor: Executor | None = None,
    mode: Literal["create", "overwrite"] = "create",
    exclude: Iterable[str] = (),
) -> ForkResult:
    """Record the run again at `stem`: the same up to step `at`, and changed from then on.

    `set` changes the bundled economy, as `give` does, or the values of a model of your own. That
    needs its `script`, or a `factory` as replay does, which then runs in a child process. With a
    function `change`, the factory runs in this process, and `repeats` need `reseed(simulation,
    seed)`. `metrics` are those that were registered on the run, whose functions no file holds.
    `exclude` names values that differ on every run, and so are not to be checked.
    Raises `RecordingError`, also if the simulation does not reproduce the run.
    """
    if script is None and factory is None and (adapter or reseed or exclude):
        raise RecordingError(
            "adapter=, reseed= and exclude= are for a simulation that factory= builds."
        )
    if script is not None and change is not None:
        raise RecordingError("change= needs factory=. With script=, give the change as set=.")
    with as_reader(run) as parent:
        # A function may rely on this process's state, so it is called here.
        source = factory if change else model_code(parent, script, factory, adapter)
        recipe = None
        if source is not None:
            recipe = SimulationRecipe(source, adapter, reseed, exclude=as_names(exclude))
        plan = plan_fork(
            parent,
            at,
            settings=set,
            gifts=[give] if isinstance(give, Mapping) else give,
            recipe=recipe,
            change=change,
            name=name,
        )
    plan = replace(plan, metrics=dict(metrics or {}))
    if repeats is not None:
        validate_repeats(plan, repeats, executor)
    _, path = record_fork(plan, stem, mode)
    moved = run_repeats(plan, path, repeats, executor=executor).beyond_chance if repeats else None
    return ForkResult(path, summarise_fork_files(plan.parent, path), moved)
