"""Running both futures again from the fork, with other random streams, as a sweep's jobs."""

import pickle
import random
import tempfile
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.forks.chance import FEWEST, MOST, SERIES_NAMES, Repeats
from vmt_recorder.forks.plan import Plan, Simulator
from vmt_recorder.forks.recording import Future
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.model.values import Floats, Ints
from vmt_recorder.progress import Progress
from vmt_recorder.run.histories import Metrics, Overview
from vmt_recorder.run.run import Run, open_run
from vmt_recorder.run.series import Trace
from vmt_recorder.sweeps.execution import run_locally, run_on
from vmt_recorder.sweeps.measures import Measures
from vmt_recorder.sweeps.plan import Job
from vmt_recorder.sweeps.worker import Outcome

_MOST_STEPS = 120
_MOST_KINDS = 12


def check_repeats(plan: Plan, count: object, executor: Executor | None = None) -> None:
    """Refuse before the fork is recorded what `repeat` would refuse after."""
    if not isinstance(count, int) or not FEWEST <= count <= MOST:
        raise RecordingError(f"A fork is repeated from {FEWEST} to {MOST} times, not {count!r}.")
    if plan.changed.reseed is None:
        raise RecordingError(
            "Repeats need reseed=, a function (simulation, seed) that restarts the simulation’s "
            "random stream."
        )
    try:
        pickle.dumps(None if executor else plan)
    except (pickle.PicklingError, AttributeError, TypeError):
        raise RecordingError(
            "Repeats run in other processes, which cannot load a lambda or a nested function. "
            "Define the functions at the top level of a file, or pass an executor=."
        ) from None


def repeat(
    plan: Plan,
    fork: Path,
    count: int,
    *,
    executor: Executor | None = None,
    workers: int | None = None,
    on_progress: Progress | None = None,
) -> Repeats:
    """Run both futures `count` times, and save what they gave beside the fork."""
    check_repeats(plan, count, executor)
    steps = np.unique(np.linspace(plan.at, plan.last_step, _MOST_STEPS).round().astype(np.int64))
    with open_run(plan.parent) as parent, open_run(fork) as forked:
        chance = random.Random(f"{parent.metadata.get('seed')} {plan.at}")
        seeds = chance.sample(range(2**31), count)
        jobs = [_job(plan, side, seed, steps) for side in (0, 1) for seed in seeds]
        found = _performed(jobs, executor, workers, on_progress)
        repeats = Repeats(steps, _tables(found, "series", len(steps)), _tables(found, "ends", 1))
        repeats.save(parent, forked)
    return repeats


def _job(plan: Plan, side: int, seed: int, steps: Ints) -> Job:
    simulator, change = ((plan.as_it_was, None), (plan.changed, plan.change))[side]
    one = _Repeat(simulator, change, plan.at, plan.last_step)
    job = Job(seed, {"future": side}, one.build, one.drive, RecordingLevel.SUMMARY)
    measure = partial(_measure, steps)
    return replace(job, adapter=simulator.adapter, metrics=plan.metrics, measure=measure)


class _Repeat:
    """One future. It is recorded only from the fork on."""

    def __init__(
        self, simulator: Simulator, change: Callable[[Any], object] | None, at: int, last_step: int
    ) -> None:
        self._simulator, self._change = simulator, change
        self._at, self._last_step = at, last_step
        self._future: Future | None = None

    def build(self) -> Any:
        self._future = Future(self._simulator)
        self._future.run_to(self._at)
        return self._future.simulation

    def drive(self, _: Any, seed: int) -> None:
        future, self._future = self._future, None
        assert future is not None
        assert self._simulator.reseed is not None
        self._simulator.reseed(future.simulation, seed)
        if self._change is not None:
            self._change(future.simulation)
        future.run_to(self._last_step)


def _performed(
    jobs: list[Job], executor: Executor | None, workers: int | None, on_progress: Progress | None
) -> list[Measures]:
    found: dict[str, Measures] = {}

    def keep(job: Job, outcome: Outcome) -> None:
        for file in outcome.files.values():
            if isinstance(file, Path):
                file.unlink()
        if outcome.error:
            raise RecordingError(f"A repeat failed: {outcome.error}")
        found[job.name] = outcome.measures
        if on_progress:
            on_progress(len(found), len(jobs))

    if executor is not None:
        run_on(executor, jobs, keep)
    else:
        with tempfile.TemporaryDirectory("-vmt", ignore_cleanup_errors=True) as scratch:
            run_locally(jobs, keep, workers, Path(scratch))
    return [found[job.name] for job in jobs]


def _tables(found: list[Measures], part: str, columns: int) -> dict[str, Floats]:
    unknown = np.full(columns, np.nan)
    return {
        name: np.array([each[part].get(name, unknown) for each in found]).reshape(2, -1, columns)
        for name in dict.fromkeys(name for each in found for name in each[part])
    }


def _measure(steps: Ints, run: Run) -> Measures:
    # A simulation that does not count its steps is recorded from 0.
    steps = steps - steps[0] + run.first_step
    fields = Overview.of(run).series
    traces = {name: fields[field].trace for field, name in SERIES_NAMES.items()}
    traces[SERIES_NAMES["trade_count"]] = fields["trade_count"].trace.running_total(run.first_step)
    traces |= {name: series.trace for name, series in Metrics.of(run).series.items()}
    series = {name: _sampled(trace, steps) for name, trace in traces.items() if len(trace)}
    return {"series": series, "ends": _utilities(run)}


def _sampled(trace: Trace, steps: Ints) -> Floats:
    """The latest value at each step."""
    return np.asarray(np.r_[np.nan, trace.mean][np.searchsorted(trace.step, steps, side="right")])


def _utilities(run: Run) -> Mapping[str, list[float]]:
    """Of each kind of agent at the end, since what one gains another may lose."""
    agents = run.frame(run.last_step).agents
    kinds = [kind for kind in dict.fromkeys(agents.kind.names) if kind]
    if not 1 < len(kinds) <= _MOST_KINDS:
        return {}
    utilities = {kind: agents.utility[agents.kind.equals(kind)] for kind in kinds}
    return {
        f"the utility of {kind}": [some.mean()] for kind, some in utilities.items() if len(some)
    }
