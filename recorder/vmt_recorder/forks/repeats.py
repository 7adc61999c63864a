"""Rerunning a run and its fork with new seeds, to test whether their difference is just luck."""

import math
import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from vmt_recorder.analysis.comparison.rules import ComparisonRules
from vmt_recorder.analysis.repeat_results import MAX_REPEATS, MEASURE_NAMES, MIN_REPEATS, Repeats
from vmt_recorder.errors import RecordingError
from vmt_recorder.forks.random_streams import StreamUse, classify_randomness, run_reseeded
from vmt_recorder.forks.recipes import ForkPlan, SimulationRecipe
from vmt_recorder.model.columns import AgentColumns
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.model.values import Floats, Ints
from vmt_recorder.progress import Progress
from vmt_recorder.replay.live_simulation import LiveSimulation
from vmt_recorder.replay.paused_simulation import start_simulation
from vmt_recorder.replay.process import ReplayPool
from vmt_recorder.replay.simulation_replay import TOLERANCE
from vmt_recorder.run.histories import MAX_CHARTED_MARKETS, MAX_METRICS
from vmt_recorder.run.market_tables import sales_by_step
from vmt_recorder.run.reader import RunReader, open_reader
from vmt_recorder.run.stocks import means_over_time
from vmt_recorder.sweeps.execution import Workers
from vmt_recorder.sweeps.jobs import SweepJob
from vmt_recorder.sweeps.measures import Measures
from vmt_recorder.sweeps.processes import check_picklable, count_cores
from vmt_recorder.temporary_folders import scratch_folder

_MAX_SAMPLED_STEPS = 120
_MAX_CATEGORIES = 24
_MAX_MAGNITUDE = 1e100
_STATE_COUNT_PREFIX = "the number with"


def validate_repeats(plan: ForkPlan, count: object, executor: Executor | None = None) -> None:
    """Raise `RecordingError` if the planned fork could not be rerun with `count` new seeds."""
    if not isinstance(count, int) or not MIN_REPEATS <= count <= MAX_REPEATS:
        raise RecordingError(
            f"A fork is repeated from {MIN_REPEATS} to {MAX_REPEATS} times, not {count!r}."
        )
    if plan.changed.reseed is None:
        raise RecordingError(
            "Repeats need reseed=, a function (simulation, seed) that restarts the simulation’s "
            "random stream."
        )
    if plan.changed.code is not None and executor is not None:
        raise RecordingError("executor= needs change=. Repeats of set= run on this machine.")
    if executor is None:
        check_picklable(plan)


def run_repeats(
    plan: ForkPlan,
    fork: Path,
    count: int,
    *,
    executor: Executor | None = None,
    workers: int | None = None,
    on_progress: Progress = lambda *_: None,
) -> Repeats:
    """Rerun a fork and its original with `count` new seeds, and save the results beside it."""
    with open_reader(plan.parent) as parent, open_reader(fork) as fork_run:
        plan = replace(plan, last_step=min(plan.last_step, fork_run.last_step))
        even_steps = np.linspace(plan.at + 1, plan.last_step, _MAX_SAMPLED_STEPS)
        steps = np.unique(even_steps.round().astype(np.int64))
        seed_source = random.Random(f"{parent.metadata.get('seed')} {plan.at}")
        seeds = seed_source.sample(range(2**31), count)
        jobs = [_make_job(plan, side, seed, steps) for side in (0, 1) for seed in seeds]
        with ExitStack() as stack:
            if plan.changed.code is not None:
                executor = ReplayPool(plan.changed.code, plan.parent, workers or count_cores())
                stack.enter_context(executor)
            results = _run_jobs(jobs, executor, workers, on_progress)
        _check_start_states(results, fork_run, plan.at)
        uses: list[StreamUse] = [each["streams"] for each in results]
        repeats = Repeats(
            steps,
            _without_timings(_stack_series(results, len(steps)), parent, plan),
            _without_settings(_stack_measures(results, "ends", 1), plan),
            classify_randomness(uses[:count], uses[count:]),
            _without_timings(_stack_measures(results, "means", 1), parent, plan),
        )
        repeats.save(parent, fork_run)
    return repeats


def _without_timings(
    measures: dict[str, Floats], parent: RunReader, plan: ForkPlan
) -> dict[str, Floats]:
    """Leave out the values that differ on every run, which are no effect of the fork's change."""
    leaves_out = ComparisonRules({}, {}, plan.original.exclude).leaves_out_model_value
    return {name: each for name, each in measures.items() if not leaves_out(name, [parent])}


def _without_settings(measures: dict[str, Floats], plan: ForkPlan) -> dict[str, Floats]:
    """Leave out the agents' values that only stay as the fork set them, which is no effect."""
    keys = plan.changed.forks[-1].settings if plan.changed.forks else ()
    names = tuple(f" {key.partition('.')[2]}" for key in keys)
    return {
        name: table
        for name, table in measures.items()
        if not (name.endswith(names) and (table == table[:, :1]).all())
    }


def _make_job(plan: ForkPlan, side: int, seed: int, steps: Ints) -> SweepJob:
    """Return the job that reruns the original (`side` 0) or its fork (`side` 1) with `seed`."""
    recipe, change = ((plan.original, None), (plan.changed, plan.change))[side]
    run = _RepeatRun(recipe, change, plan.at, steps)
    job = SweepJob(seed, {"future": side}, run.build, run.take_steps, RecordingLevel.SUMMARY)
    return replace(job, adapter=run.recording_reader, metrics=plan.metrics, measure=run.measure)


@dataclass(eq=False)
class _RepeatRun:
    """One rerun of a fork or its original, reseeded after step `at` and measured at `steps`."""

    recipe: SimulationRecipe
    change: Callable[[Any], object] | None
    at: int
    steps: Ints
    _live: LiveSimulation | None = None
    _stream_use: StreamUse | None = None

    def build(self) -> Any:
        """Build the simulation, run it to the step of the fork, and return it."""
        self._live = start_simulation(self.recipe.factory, self.recipe.adapter, self.recipe.forks)
        self._live.skip_to(self.at)
        return self._live.host

    def recording_reader(self, _: Any) -> Any:
        assert self._live is not None
        return self._live.recording_reader()

    def take_steps(self, _: Any, seed: int) -> None:
        """Reseed the built simulation, apply any change, and run it to its last step."""
        live, self._live = self._live, None
        reseed, last = self.recipe.reseed, int(self.steps[-1])
        assert live is not None
        assert reseed is not None
        self._stream_use = run_reseeded(live, lambda host: reseed(host, seed), self.change, last)

    def measure(self, run: RunReader) -> Measures:
        """Return the rerun's values over time, at its start and end, and its use of randomness."""
        # A simulation that does not count its steps is recorded from 0.
        return {
            "series": _sample_series(run, run.first_step + self.steps - self.at),
            "means": {MEASURE_NAMES.get(n, n): [mean] for n, mean in means_over_time(run).items()},
            "model": _final_model_numbers(run),
            "start": _agent_means(run.frame(run.first_step).agents),
            "ends": dict(_final_measures(run.frame(run.last_step).agents)),
            "streams": self._stream_use,
        }


def _run_jobs(
    jobs: list[SweepJob], executor: Executor | None, workers: int | None, on_progress: Progress
) -> list[Measures]:
    """Run the jobs in parallel, and return their measures in order. Raise if any fails."""
    results: dict[str, Measures] = {}
    with scratch_folder("repeats") as scratch, Workers(jobs, executor, workers, scratch) as pool:
        for job, result in pool.run(jobs):
            if result.error:
                raise RecordingError(f"A repeat failed: {result.error}")
            results[job.name] = result.measures
            on_progress(len(results), len(jobs))
    return [results[job.name] for job in jobs]


def _check_start_states(results: Sequence[Measures], fork: RunReader, at: int) -> None:
    """Raise `RecordingError` if any rerun's agents differ from the fork's at step `at`."""
    if not fork.has_agents or at not in fork.frame_steps:
        return
    for name, expected in _agent_means(fork.frame(at).agents).items():
        for value in (each["start"].get(name, expected) for each in results):
            if not math.isclose(value, expected, abs_tol=TOLERANCE):
                raise RecordingError(
                    f"A repeat does not start where the fork does: at step {at:,}, {name} is "
                    f"{value:.12g} in place of {expected:.12g}. The factory must give the same run "
                    "in any process, and change= must alter only the simulation that it is given, "
                    "not a class or a global variable."
                )


def _agent_means(agents: AgentColumns) -> dict[str, float]:
    """Return the number of agents, and the mean of each good, attribute and utility."""
    columns = agents.holdings() | agents.attributes | {"utility": agents.utility}
    usable = {name: column[np.abs(column) < _MAX_MAGNITUDE] for name, column in columns.items()}
    means = {f"mean {name}": float(each.mean()) for name, each in usable.items() if len(each)}
    return means | {"the number of agents": len(agents)}


def _stack_measures(results: list[Measures], part: str, columns: int) -> dict[str, Floats]:
    """Return each measure under the key `part` as an array: [original or fork, seed, step]."""
    tables = {}
    for name in dict.fromkeys(name for each in results for name in each[part]):
        # A state that no agent is in has no count of its own.
        absent = 0 if part == "ends" and name.startswith(_STATE_COUNT_PREFIX) else np.nan
        rows = [each[part].get(name, np.full(columns, absent)) for each in results]
        tables[name] = np.array(rows, np.float64).reshape(2, -1, columns)
    return tables


def _stack_series(results: list[Measures], columns: int) -> dict[str, Floats]:
    """Return each series as `_stack_measures` does, with the model's numbers that change in any."""
    names = {name for each in results for name in each["series"]}
    filled = []
    for each in results:
        constants = {n: np.full(columns, value) for n, value in each["model"].items() if n in names}
        filled.append({"series": constants | each["series"]})
    # A number that stays as the change set it, such as a tax rate, is a cause and not an effect.
    return {
        name: table
        for name, table in _stack_measures(filled, "series", columns).items()
        if name not in results[-1]["model"] or (table != table[:, :1, :1]).any()
    }


def _final_model_numbers(run: RunReader) -> dict[str, Any]:
    """Return the model's own numbers at a run's last step, apart from any that it measures."""
    assert run.debug is not None
    numbers = run.debug.model_values.at(run.last_step, "number")
    measured = run.debug.measured_names()
    return {name: value for name, value in numbers.items() if name not in measured}


def _sample_series(run: RunReader, steps: Ints) -> dict[str, Floats]:
    """Return the latest value of each per-step total and metric at each of `steps`."""
    assert run.debug is not None
    blocks = list(run.summaries(run.first_step, run.last_step))
    recorded_steps = np.concatenate([block.step for block in blocks])
    tables = {}
    for field, name in MEASURE_NAMES.items():
        values = np.concatenate([getattr(block, field) for block in blocks])
        if field == "trade_count":
            values = values.cumsum() - values[0]
        tables[name] = np.column_stack((recorded_steps, values))
    if run.markets[1:]:
        sold = list(sales_by_step(run, run.first_step, run.last_step))
        for market in run.markets[:MAX_CHARTED_MARKETS]:
            prices = [(step, sales.price) for step, goods, sales in sold if goods == market.goods]
            tables[run.trading.price_name(market)] = np.array(prices).reshape(-1, 2)
    for name in run.series_names()[:MAX_METRICS]:
        tables[name] = np.array(run.debug.metric_series(name))
    known = {name: table[np.isfinite(table[:, 1])] for name, table in tables.items()}
    return {
        name: np.r_[np.nan, table[:, 1]][np.searchsorted(table[:, 0], steps, side="right")]
        for name, table in known.items()
        if len(table)
    }


def _final_measures(agents: AgentColumns) -> Iterator[tuple[str, list[float]]]:
    """Yield each kind of agent's mean utility or, without utility, statistics of attributes."""
    if not np.isnan(agents.utility).all():
        kinds = Counter(agents.kind.tolist())
        for kind in filter(None, kinds if 1 < len(kinds) <= _MAX_CATEGORIES else ()):
            yield f"the utility of {kind}", [agents.utility[agents.kind.equals(kind)].mean()]
        return
    for name, column in islice((agents.holdings() | agents.attributes).items(), _MAX_CATEGORIES):
        if len(values := column[np.abs(column) < _MAX_MAGNITUDE]):
            yield f"mean {name}", [values.mean()]
            yield f"the spread of {name}", [values.std()]
    for name, texts in islice(agents.states.items(), _MAX_CATEGORIES):
        counts = Counter(filter(None, texts.tolist()))
        for state, count in counts.items() if len(counts) <= _MAX_CATEGORIES else ():
            yield f"{_STATE_COUNT_PREFIX} {name} {state}", [count]
