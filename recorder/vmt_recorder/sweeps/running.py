"""Running a sweep, or resuming one that is partly done."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.adapter import HostAdapter
from vmt_recorder.hosts.object_adapter import ObjectAdapter
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.progress import Progress
from vmt_recorder.settings import RecordingSettings
from vmt_recorder.sweeps.jobs import (
    Setting,
    StepFunction,
    SweepJob,
    SweptModel,
    expand_grid,
    value_label,
)
from vmt_recorder.sweeps.measures import RESERVED_COLUMNS
from vmt_recorder.sweeps.results import SweepResult

if TYPE_CHECKING:
    from concurrent.futures import Executor


def run_sweep(
    factory: Callable[..., Any],
    folder: str | Path,
    *,
    steps: int | StepFunction,
    seeds: Iterable[int],
    vary: Mapping[str, Iterable[Any]] | None = None,
    metrics: Mapping[str, Callable[[Any], float]] | None = None,
    step_method: str | None = None,
    agents: Callable[[Any], Any] | None = None,
    include: Collection[str] = (),
    exclude: Collection[str] = (),
    adapter: Callable[[Any], HostAdapter] | None = None,
    level: RecordingLevel | str | None = None,
    executor: "Executor | None" = None,
    force: bool = False,
    on_progress: Progress | None = None,
) -> SweepResult:
    """Record `factory(seed=seed, **setting)` for every seed and every combination in `vary`.

    `steps` is a count, or a function `(simulation, seed)` that takes all the steps itself. The last
    value of each of `metrics` becomes a column of the table. Without an `executor`, each core gets
    a process. Runs that `folder` already holds are kept if the model still gives them. If it does
    not, this raises `RecordingError`, unless `force` replaces them. `step_method`, `agents`,
    `include`, `exclude` and `adapter` say how to read the simulation, as for `record`.
    """
    if not (callable(steps) or (isinstance(steps, Integral) and steps >= 0)):
        raise RecordingError(f"steps is {steps!r}. Give a count, or a function that takes them.")
    metrics = dict(metrics or {})
    if taken := sorted(metrics.keys() & RESERVED_COLUMNS):
        raise RecordingError(f"The table already has a column {taken[0]}. Rename that metric.")
    adapter = _choose_adapter(
        adapter, step_method=step_method, agents=agents, include=include, exclude=exclude
    )
    seeds, settings = expand_grid(seeds, vary or {})
    level = RecordingSettings.from_environment(level=level).level
    values = {(key, value_label(each[key], key)): each[key] for each in settings for key in each}

    def make_job(seed: int, setting: Setting) -> SweepJob:
        build = partial(factory, seed=seed, **setting)
        return SweepJob(seed, setting, build, steps, level, adapter, metrics, tracks_inputs=True)

    def rebuild_job(seed: int, stored: Setting) -> SweepJob | None:
        setting = {key: values.get((key, value_label(cell)), cell) for key, cell in stored.items()}
        # A value that is no longer requested can be recovered only if it is a number.
        is_lost = any(isinstance(stored[k], str) and (k, stored[k]) not in values for k in stored)
        return None if is_lost else make_job(seed, setting)

    roots = {
        "the factory": factory,
        "the steps function": steps if callable(steps) else None,
        "the adapter": adapter,
        **{f"the metric {name}": metric for name, metric in metrics.items()},
        **{f"the value {key}={text}": value for (key, text), value in values.items()},
    }
    count = getattr(steps, "__qualname__", "a function") if callable(steps) else steps
    return run_unfinished_jobs(
        [make_job(seed, setting) for setting in settings for seed in seeds],
        Path(folder),
        {"steps": count, "metrics": sorted(metrics)},
        model=SweptModel(roots, rebuild_job),
        executor=executor,
        force=force,
        on_progress=on_progress,
    )


def _choose_adapter(
    adapter: Callable[[Any], HostAdapter] | None, **options: Any
) -> Callable[[Any], HostAdapter] | None:
    """Return the user's adapter, or one that reads plain objects with any `options` given."""
    given = {name: value for name, value in options.items() if value}
    if given and adapter is not None:
        raise RecordingError(f"Give {next(iter(given))}= to the adapter, or leave out adapter=.")
    return partial(ObjectAdapter, **given) if given else adapter


def run_unfinished_jobs(
    jobs: Sequence[SweepJob],
    path: Path,
    identity: Mapping[str, Any],
    *,
    model: SweptModel | None = None,
    executor: "Executor | None" = None,
    workers: int | None = None,
    force: bool = False,
    on_progress: Progress | None = None,
) -> SweepResult:
    """Run the jobs that are not yet finished in the folder at `path`, and write its table.

    Earlier runs are reused only if they were made with the same `identity` (the options that all
    runs share, such as the number of steps) and `model` (the user's code).
    """
    # These modules are slow to import, and most programs that record never run a sweep.
    from vmt_recorder.sweeps.execution import Workers
    from vmt_recorder.sweeps.folder import lock_folder
    from vmt_recorder.sweeps.resuming import ModelChangeCheck
    from vmt_recorder.sweeps.worker import JobResult

    shared = {
        "level": (jobs[0].level or RecordingLevel.ECONOMIC).name,
        "list of varied keys": sorted(jobs[0].setting),
    }
    report = on_progress or (lambda *_: None)
    with lock_folder(path) as folder, Workers(jobs, executor, workers, folder.scratch) as pool:
        folder.claim({**shared, **identity}, jobs, force=force)
        check = None if model is None else ModelChangeCheck(model, folder, pool)
        done = len(jobs) - len(folder.unfinished_jobs(jobs))

        def save(job: SweepJob, result: JobResult) -> None:
            nonlocal done
            folder.save_run(job, result)
            if check:
                check.add_inputs(result.input_digests)
            done += 1
            report(done, len(jobs))

        report(done, len(jobs))
        for job, result in check.check_earlier_runs(jobs) if check else ():
            save(job, result)
        reused = done
        try:
            for job, result in pool.run(folder.unfinished_jobs(jobs)):
                save(job, result)
            if folder.is_replacing:
                raise RecordingError(
                    f"Every run failed, so the earlier results in {path} are kept. "
                    f"The first error was {folder.failures[0][1].error}"
                )
            if check:
                check.check_for_edits_during_sweep()
        finally:
            requested = [] if folder.is_replacing else folder.write_table(jobs)
    return SweepResult(requested, folder.table, reused)
