"""Running both futures again from the fork, with other random streams, as a sweep's jobs."""

import math
import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.forks.chance import FEWEST, MOST, SERIES_NAMES, Repeats
from vmt_recorder.forks.future import Future
from vmt_recorder.forks.plan import Plan, Simulator
from vmt_recorder.forks.streams import StreamUse, StreamWatch, randomness_of
from vmt_recorder.model.columns import AgentColumns
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.model.values import Floats, Ints
from vmt_recorder.progress import Progress
from vmt_recorder.run.histories import MOST_METRICS
from vmt_recorder.run.run import Run, open_run
from vmt_recorder.sweeps.execution import Workers
from vmt_recorder.sweeps.measures import Measures
from vmt_recorder.sweeps.plan import Job
from vmt_recorder.sweeps.processes import packed
from vmt_recorder.sweeps.worker import Outcome
from vmt_recorder.temporary_folders import scratch_folder

_MOST_STEPS = 120
_MOST_OF_A_SORT = 24
_LARGEST = 1e100
_ROUNDING = 1e-9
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
    with open_run(plan.parent) as parent, open_run(fork) as forked:
        plan = replace(plan, last_step=min(plan.last_step, forked.last_step))
        spread = np.linspace(plan.at + 1, plan.last_step, _MOST_STEPS)
        steps = np.unique(spread.round().astype(np.int64))
        chance = random.Random(f"{parent.metadata.get('seed')} {plan.at}")
        seeds = chance.sample(range(2**31), count)
        jobs = [_job(plan, side, seed, steps) for side in (0, 1) for seed in seeds]
        found = _performed(jobs, executor, workers, on_progress)
        _check_starts(found, forked, plan.at)
        uses: list[StreamUse] = [each["streams"] for each in found]
        repeats = Repeats(
            steps,
            _tables(found, "series", len(steps)),
            _tables(found, "ends", 1),
            randomness_of(uses[:count], uses[count:]),
        )
        repeats.save(parent, forked)
    return repeats


def _job(plan: Plan, side: int, seed: int, steps: Ints) -> Job:
    simulator, change = ((plan.as_it_was, None), (plan.changed, plan.change))[side]
    one = _Repeat(simulator, change, plan.at, steps)
    job = Job(seed, {"future": side}, one.build, one.drive, RecordingLevel.SUMMARY)
    return replace(job, adapter=simulator.adapter, metrics=plan.metrics, measure=one.measure)


class _Repeat:
    """One future, which is recorded only from the fork on and is measured at `steps`."""

    def __init__(
        self, simulator: Simulator, change: Callable[[Any], object] | None, at: int, steps: Ints
    ) -> None:
        self._simulator, self._change = simulator, change
        self._at, self._steps = at, steps
        self._future: Future | None = None
        self._streams: StreamUse | None = None

    def build(self) -> Any:
        self._future = Future(self._simulator)
        self._future.run_to(self._at)
        return self._future.simulation

    def drive(self, _: Any, seed: int) -> None:
        future, self._future = self._future, None
        assert future is not None
        assert self._simulator.reseed is not None
        watch = StreamWatch(future.simulation, future.step_function)
        self._simulator.reseed(future.simulation, seed)
        watch.note_reseed()
        if self._change is not None:
            self._change(future.simulation)
            watch.note_change()
        future.run_to(int(self._steps[-1]))
        self._streams = watch.use()

    def measure(self, run: Run) -> Measures:
        # A simulation that does not count its steps is recorded from 0.
        return {
            "series": _series(run, run.first_step + self._steps - self._at),
            "start": _means(run.frame(run.first_step).agents),
            "ends": dict(_ends(run.frame(run.last_step).agents)),
            "streams": self._streams,
        }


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

    with (
        scratch_folder("repeats") as scratch,
        Workers(jobs, executor, workers, scratch) as pool,
    ):
        pool.run(jobs, keep)
    return [found[job.name] for job in jobs]


def _check_starts(found: Sequence[Measures], fork: Run, at: int) -> None:
    """Refuse repeats that did not start from the state that the fork started from."""
    if not fork.has_agents or at not in fork.frame_steps:
        return
    for name, wanted in _means(fork.frame(at).agents).items():
        for value in (each["start"].get(name, wanted) for each in found):
            if not math.isclose(value, wanted, abs_tol=_ROUNDING):
                raise RecordingError(
                    f"A repeat does not start where the fork does: at step {at:,}, {name} is "
                    f"{value:.12g} in place of {wanted:.12g}. The factory must give the same run "
                    "in any process, and change= must alter only the simulation that it is given, "
                    "not a class or a global variable."
                )


def _means(agents: AgentColumns) -> dict[str, float]:
    columns = agents.holdings() | agents.attributes | {"utility": agents.utility}
    usable = {name: column[np.abs(column) < _LARGEST] for name, column in columns.items()}
    means = {f"mean {name}": float(each.mean()) for name, each in usable.items() if len(each)}
    return means | {"the number of agents": len(agents)}


def _tables(found: list[Measures], part: str, columns: int) -> dict[str, Floats]:
    def row(measures: Measures, name: str) -> Any:
        # A state that no agent is in has no count of its own.
        absent = 0 if part == "ends" and name.startswith(_COUNT) else np.nan
        return measures[part].get(name, np.full(columns, absent))

    return {
        name: np.array([row(each, name) for each in found], np.float64).reshape(2, -1, columns)
        for name in dict.fromkeys(name for each in found for name in each[part])
    }


def _series(run: Run, steps: Ints) -> dict[str, Floats]:
    """Return each series' latest value at each of the steps, for those that have any value."""
    assert run.debug is not None
    blocks = list(run.summaries(run.first_step, run.last_step))
    taken = np.concatenate([block.step for block in blocks])
    tables = {}
    for field, name in SERIES_NAMES.items():
        values = np.concatenate([getattr(block, field) for block in blocks])
        if field == "trade_count":
            values = values.cumsum() - values[0]
        tables[name] = np.column_stack((taken, values))
    for name in run.debug.metric_names()[:MOST_METRICS]:
        tables[name] = np.array(run.debug.metric_series(name))
    known = {name: table[np.isfinite(table[:, 1])] for name, table in tables.items()}
    return {
        name: np.r_[np.nan, table[:, 1]][np.searchsorted(table[:, 0], steps, side="right")]
        for name, table in known.items()
        if len(table)
    }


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
