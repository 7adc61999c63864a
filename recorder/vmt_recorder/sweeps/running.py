"""Running a sweep, or resuming one that is partly done."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any

from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.adapter import HostAdapter
from vmt_recorder.interrupts import InterruptsDeferred
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.progress import Progress
from vmt_recorder.settings import RecordingSettings
from vmt_recorder.sweeps.execution import Workers
from vmt_recorder.sweeps.folder import SweepFolder, lock_folder
from vmt_recorder.sweeps.jobs import Setting, StepFunction, SweepJob, expand_grid, value_label
from vmt_recorder.sweeps.measures import RESERVED_COLUMNS
from vmt_recorder.sweeps.results import SweepResult, SweepRun, write_table
from vmt_recorder.sweeps.resuming import ModelChangeCheck, SweptModel
from vmt_recorder.sweeps.worker import JobResult


def run_sweep(
    factory: Callable[..., Any],
    folder: str | Path,
    *,
    steps: int | StepFunction,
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
    a process. Runs that `folder` already holds are kept if the model still gives them. If it does
    not, this raises `RecordingError`, unless `force` replaces them.
    """
    if not (callable(steps) or (isinstance(steps, Integral) and steps >= 0)):
        raise RecordingError(f"steps is {steps!r}. Give a count, or a function that takes them.")
    metrics = dict(metrics or {})
    if taken := sorted(metrics.keys() & RESERVED_COLUMNS):
        raise RecordingError(f"The table already has a column {taken[0]}. Rename that metric.")
    seeds, settings = expand_grid(seeds, vary or {})
    level = RecordingSettings.from_environment(level=level).level

    def make_job(seed: int, setting: Setting) -> SweepJob:
        build = partial(factory, seed=seed, **setting)
        return SweepJob(seed, setting, build, steps, level, adapter, metrics, tracks_inputs=True)

    values = {(key, value_label(each[key], key)): each[key] for each in settings for key in each}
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
        model=SweptModel(roots, partial(_rebuild_job, make_job, values)),
        executor=executor,
        force=force,
        on_progress=on_progress,
    )


def _rebuild_job(
    make_job: Callable[[int, Setting], SweepJob],
    values: Mapping[tuple[str, str], Any],
    run: SweepRun,
) -> SweepJob | None:
    """Rebuild the job of an earlier run, if possible. `values` is keyed by (key, value as text)."""
    setting = {}
    for key, stored in run.setting.items():
        # A value that is no longer requested can be recovered only if it is a number.
        if isinstance(stored, str) and (key, stored) not in values:
            return None
        setting[key] = values.get((key, value_label(stored)), stored)
    return make_job(run.seed, setting)


def run_unfinished_jobs(
    jobs: Sequence[SweepJob],
    path: Path,
    identity: Mapping[str, Any],
    *,
    model: SweptModel | None = None,
    executor: Executor | None = None,
    workers: int | None = None,
    force: bool = False,
    on_progress: Progress | None = None,
) -> SweepResult:
    """Run the jobs that are not yet finished in the folder at `path`, and write its table.

    Earlier runs are reused only if they were made with the same `identity` and `model`.
    """
    shared = {
        "level": (jobs[0].level or RecordingLevel.ECONOMIC).name,
        "list of varied keys": sorted(jobs[0].setting),
    }
    report = on_progress or (lambda *_: None)
    with lock_folder(path) as folder, Workers(jobs, executor, workers, folder.scratch) as pool:
        folder.claim({**shared, **identity}, jobs, force=force)
        check = None if model is None else ModelChangeCheck(model, folder, pool)
        done = len(jobs) - len(_unfinished_jobs(jobs, folder))

        def save_result(job: SweepJob, result: JobResult) -> None:
            nonlocal done
            folder.save_run(job, result)
            if check:
                check.add_inputs(result.input_digests)
            done += 1
            report(done, len(jobs))

        report(done, len(jobs))
        if check:
            check.check_earlier_runs(jobs, save_result)
        reused = done
        try:
            pool.run(_unfinished_jobs(jobs, folder), save_result)
            if folder.is_replacing:
                raise RecordingError(
                    f"Every run failed, so the earlier results in {path} are kept. "
                    f"The first error was {folder.failures[0][1].error}"
                )
            if check:
                check.check_for_edits_during_sweep()
        finally:
            requested = [] if folder.is_replacing else _write_results_table(jobs, folder)
    return SweepResult(requested, folder.table, reused)


def _unfinished_jobs(jobs: Sequence[SweepJob], folder: SweepFolder) -> list[SweepJob]:
    finished = {name for name, run in folder.runs().items() if not run.error}
    return [job for job in jobs if job.name not in finished]


def _write_results_table(jobs: Sequence[SweepJob], folder: SweepFolder) -> list[SweepRun]:
    """Write a row for each job's run, then for any earlier runs. Return the runs of `jobs`."""
    with InterruptsDeferred():
        stored = folder.runs()
        requested = [stored.pop(job.name) for job in jobs if job.name in stored]
        write_table([*requested, *stored.values()], folder.table, folder.scratch)
    return requested
