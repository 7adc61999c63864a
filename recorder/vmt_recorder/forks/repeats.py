"""Running both futures again from the fork, with other random streams, as a sweep's jobs."""

import random
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.forks.chance import FEWEST, MOST, SERIES_NAMES, Repeats
from vmt_recorder.forks.plan import Plan, Simulator
from vmt_recorder.forks.recording import Future
from vmt_recorder.model.columns import AgentColumns
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.model.values import Floats, Ints
from vmt_recorder.progress import Progress
from vmt_recorder.run.histories import Metrics, Overview
from vmt_recorder.run.run import Run, open_run
from vmt_recorder.run.series import Trace
from vmt_recorder.sweeps.execution import run_locally, run_on
from vmt_recorder.sweeps.measures import Measures
from vmt_recorder.sweeps.plan import Job
from vmt_recorder.sweeps.processes import packed
from vmt_recorder.sweeps.worker import Outcome

_MOST_STEPS = 120
_MOST_OF_A_SORT = 24
_LARGEST = 1e100
_COUNT = "the number with"


def check_repeats(plan: Plan, count: object, executor: Executor | None = None) -> None:
    """Refuse before the fork is recorded what `repeat` would refuse after."""
    if not isinstance(count, int) or not FEWEST <= count <= MOST:
        raise RecordingError(f"A fork is repeated from {FEWEST} to {MOST} times, not {count!r}.")
    if plan.changed.reseed is None:
        raise RecordingError(
            "Repeats need reseed=, a function (simulation, seed) that restarts the simulation’s "
            "random stream."
        )
    if executor is None:
        packed(plan)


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
    spread = np.linspace(plan.at + 1, plan.last_step, _MOST_STEPS)
    steps = np.unique(spread.round().astype(np.int64))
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
    measure = partial(_measure, steps - plan.at)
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
    def row(measures: Measures, name: str) -> Any:
        # A state that no agent is in has no count of its own.
        absent = 0 if part == "ends" and name.startswith(_COUNT) else np.nan
        return measures[part].get(name, np.full(columns, absent))

    return {
        name: np.array([row(each, name) for each in found], np.float64).reshape(2, -1, columns)
        for name in dict.fromkeys(name for each in found for name in each[part])
    }


def _measure(since_fork: Ints, run: Run) -> Measures:
    # A simulation that does not count its steps is recorded from 0.
    steps = run.first_step + since_fork
    fields = Overview.of(run).series
    traces = {name: fields[field].trace for field, name in SERIES_NAMES.items()}
    traces[SERIES_NAMES["trade_count"]] = fields["trade_count"].trace.running_total(run.first_step)
    traces |= {name: series.trace for name, series in Metrics.of(run).series.items()}
    series = {name: _sampled(trace, steps) for name, trace in traces.items() if len(trace)}
    return {"series": series, "ends": dict(_ends(run.frame(run.last_step).agents))}


def _sampled(trace: Trace, steps: Ints) -> Floats:
    """The latest value at each step."""
    return np.asarray(np.r_[np.nan, trace.mean][np.searchsorted(trace.step, steps, side="right")])


def _ends(agents: AgentColumns) -> Iterator[tuple[str, list[float]]]:
    """Each kind's utility, since what one gains another may lose; or else what agents have."""
    if not np.isnan(agents.utility).all():
        kinds = Counter(agents.kind.tolist())
        for kind in filter(None, kinds if 1 < len(kinds) <= _MOST_OF_A_SORT else ()):
            yield f"the utility of {kind}", [agents.utility[agents.kind.equals(kind)].mean()]
        return
    for name, column in islice((agents.holdings() | agents.attributes).items(), _MOST_OF_A_SORT):
        if len(values := column[np.abs(column) < _LARGEST]):
            yield f"mean {name}", [values.mean()]
            yield f"the spread of {name}", [values.std()]
    for name, texts in islice(agents.states.items(), _MOST_OF_A_SORT):
        counts = Counter(filter(None, texts.tolist()))
        for state, count in counts.items() if len(counts) <= _MOST_OF_A_SORT else ():
            yield f"{_COUNT} {name} {state}", [count]
