"""Running a sweep, or the rest of one."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import Any

from vmt_recorder.errors import RecordingError, tell
from vmt_recorder.hosts.adapter import HostAdapter
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.progress import Progress
from vmt_recorder.settings import Settings
from vmt_recorder.sweeps.execution import run_locally, run_on
from vmt_recorder.sweeps.folder import open_folder
from vmt_recorder.sweeps.measures import BUILT_IN
from vmt_recorder.sweeps.plan import Drive, Job, combinations
from vmt_recorder.sweeps.results import SweepResult, write_table
from vmt_recorder.sweeps.worker import Outcome
from vmt_recorder.wording import counted


def run_sweep(
    factory: Callable[..., Any],
    folder: str | Path,
    *,
    steps: int | Drive,
    seeds: Iterable[int],
    vary: Mapping[str, Iterable[Any]] | None = None,
    metrics: Mapping[str, Callable[[Any], float]] | None = None,
    adapter: Callable[[Any], HostAdapter] | None = None,
    level: RecordingLevel | str | None = None,
    executor: Executor | None = None,
    force: bool = False,
    on_progress: Progress | None = None,
) -> SweepResult:
    """Record `factory(seed=seed, **setting)` for every seed and every combination in `vary`.

    `steps` is a count, or a function `(simulation, seed)` that takes all the steps itself. The last
    value of each of `metrics` becomes a column of the table. Without an `executor`, each core gets
    a process. Runs that `folder` already holds are not done again, unless `force` discards them.
    """
    if not (callable(steps) or (isinstance(steps, int) and steps >= 0)):
        raise RecordingError(f"steps is {steps!r}. Give a count, or a function that takes them.")
    metrics = dict(metrics or {})
    if taken := sorted(metrics.keys() & {*BUILT_IN, "seed", "file", "error"}):
        raise RecordingError(f"The table already has a column {taken[0]}. Rename that metric.")
    seeds, settings = combinations(seeds, vary or {})
    depth = Settings.from_environment(level=level).level
    jobs = [
        Job(seed, setting, partial(factory, seed=seed, **setting), steps, depth, adapter, metrics)
        for setting in settings
        for seed in seeds
    ]
    identity = {"factory": _named(factory), "steps": _named(steps), "metrics": sorted(metrics)}
    result = complete(
        jobs, Path(folder), identity, executor=executor, force=force, on_progress=on_progress
    )
    if result.reused:
        # In a notebook, a model is often edited and swept again under the same name.
        kept = counted(result.reused, "earlier run")
        tell(f"Kept {kept} in {folder}. If the model has changed since, pass force=True.")
    return result


def _named(function: Any) -> object:
    if isinstance(function, partial):
        return [_named(function.func), function.args, function.keywords]
    return getattr(function, "__qualname__", function)


def complete(
    jobs: Sequence[Job],
    path: Path,
    identity: Mapping[str, Any],
    *,
    executor: Executor | None = None,
    workers: int | None = None,
    force: bool = False,
    on_progress: Progress | None = None,
) -> SweepResult:
    """Do the jobs that the folder lacks. `identity` is whatever else decides what a run gives."""
    shared = {
        "level": (jobs[0].level or RecordingLevel.ECONOMIC).name,
        "list of varied keys": sorted(jobs[0].setting),
    }
    report = on_progress or (lambda *_: None)
    with open_folder(path) as folder:
        folder.claim({**shared, **identity}, jobs, force=force)
        finished = {name for name, run in folder.runs().items() if not run.error}
        missing = [job for job in jobs if job.name not in finished]
        done = reused = len(jobs) - len(missing)

        def keep(job: Job, outcome: Outcome) -> None:
            nonlocal done
            folder.keep(job, outcome)
            done += 1
            report(done, len(jobs))

        try:
            report(done, len(jobs))
            if executor is None:
                run_locally(missing, keep, workers, folder.scratch)
            else:
                run_on(executor, missing, keep)
        finally:
            held = folder.runs()
            asked = [held.pop(job.name) for job in jobs if job.name in held]
            write_table([*asked, *held.values()], folder.table, folder.scratch)
    return SweepResult(asked, folder.table, reused)
