"""Running a sweep, or the rest of one."""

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
from vmt_recorder.settings import Settings
from vmt_recorder.sweeps.execution import Workers
from vmt_recorder.sweeps.folder import SweepFolder, open_folder
from vmt_recorder.sweeps.measures import RESERVED
from vmt_recorder.sweeps.plan import Drive, Job, Setting, combinations, label
from vmt_recorder.sweeps.results import SweepResult, SweepRun, write_table
from vmt_recorder.sweeps.resuming import Model, ModelCheck
from vmt_recorder.sweeps.worker import Outcome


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
    a process. Runs that `folder` already holds are kept if the model still gives them. If it does
    not, this raises `RecordingError`, unless `force` replaces them.
    """
    if not (callable(steps) or (isinstance(steps, Integral) and steps >= 0)):
        raise RecordingError(f"steps is {steps!r}. Give a count, or a function that takes them.")
    metrics = dict(metrics or {})
    if taken := sorted(metrics.keys() & RESERVED):
        raise RecordingError(f"The table already has a column {taken[0]}. Rename that metric.")
    seeds, settings = combinations(seeds, vary or {})
    depth = Settings.from_environment(level=level).level

    def job(seed: int, setting: Setting) -> Job:
        build = partial(factory, seed=seed, **setting)
        return Job(seed, setting, build, steps, depth, adapter, metrics, notes_inputs=True)

    values = {(key, label(value, key)): value for each in settings for key, value in each.items()}
    roots = {
        "the factory": factory,
        "the steps function": steps if callable(steps) else None,
        "the adapter": adapter,
        **{f"the metric {name}": metric for name, metric in metrics.items()},
        **{f"the value {key}={text}": value for (key, text), value in values.items()},
    }
    count = getattr(steps, "__qualname__", "a function") if callable(steps) else steps
    return complete(
        [job(seed, setting) for setting in settings for seed in seeds],
        Path(folder),
        {"steps": count, "metrics": sorted(metrics)},
        model=Model(roots, partial(_earlier_job, job, values)),
        executor=executor,
        force=force,
        on_progress=on_progress,
    )


def _earlier_job(
    job: Callable[[int, Setting], Job], values: Mapping[tuple[str, str], Any], run: SweepRun
) -> Job | None:
    """Rebuild a run's job from the varied `values`, which are by key and label."""
    setting = {}
    for key, held in run.setting.items():
        # Of a value that is no longer asked for, only a number can be read back.
        if isinstance(held, str) and (key, held) not in values:
            return None
        setting[key] = values.get((key, label(held)), held)
    return job(run.seed, setting)


def complete(
    jobs: Sequence[Job],
    path: Path,
    identity: Mapping[str, Any],
    *,
    model: Model | None = None,
    executor: Executor | None = None,
    workers: int | None = None,
    force: bool = False,
    on_progress: Progress | None = None,
) -> SweepResult:
    """Do the jobs that the folder lacks. `identity` and `model` decide what else a run gives."""
    shared = {
        "level": (jobs[0].level or RecordingLevel.ECONOMIC).name,
        "list of varied keys": sorted(jobs[0].setting),
    }
    report = on_progress or (lambda *_: None)
    with open_folder(path) as folder, Workers(jobs, executor, workers, folder.scratch) as pool:
        folder.claim({**shared, **identity}, jobs, force=force)
        check = None if model is None else ModelCheck(model, folder, pool)
        done = len(jobs) - len(_missing(jobs, folder))

        def keep(job: Job, outcome: Outcome) -> None:
            nonlocal done
            folder.keep(job, outcome)
            if check:
                check.add_inputs(outcome.inputs)
            done += 1
            report(done, len(jobs))

        report(done, len(jobs))
        if check:
            check.before(jobs, keep)
        reused = done
        try:
            pool.run(_missing(jobs, folder), keep)
            if folder.is_replacing:
                raise RecordingError(
                    f"Every run failed, so the earlier results in {path} are kept. "
                    f"The first error was {folder.failures[0][1].error}"
                )
            if check:
                check.after()
        finally:
            asked = [] if folder.is_replacing else _write_table(jobs, folder)
    return SweepResult(asked, folder.table, reused)


def _missing(jobs: Sequence[Job], folder: SweepFolder) -> list[Job]:
    finished = {name for name, run in folder.runs().items() if not run.error}
    return [job for job in jobs if job.name not in finished]


def _write_table(jobs: Sequence[Job], folder: SweepFolder) -> list[SweepRun]:
    """Write the runs of these jobs and then any earlier ones. Returns the runs of these jobs."""
    with InterruptsDeferred():
        held = folder.runs()
        asked = [held.pop(job.name) for job in jobs if job.name in held]
        write_table([*asked, *held.values()], folder.table, folder.scratch)
    return asked
