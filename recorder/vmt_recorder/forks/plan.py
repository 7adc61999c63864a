"""What a fork is to do: which run it leaves, after which step, and with what change."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any

from vmt_recorder.analysis.replay import Factory, bundled_scenario
from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.adapter import HostAdapter
from vmt_recorder.model.losses import LATE_SERIES_KEY, holds_series_late, one_line
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.run.lineage import FORKS_KEY, Fork, forks_in
from vmt_recorder.run.run import Run
from vmt_sim import (
    ENGINE_VERSION,
    Scenario,
    ScenarioError,
    SimulationCoordinator,
    corrections_since,
)
from vmt_sim.engine.what_if import Offer as Offer
from vmt_sim.engine.what_if import forked, offers

_UNNAMED = "Changed"


@dataclass(frozen=True, slots=True)
class Simulator:
    """How to build a simulation afresh, to read it, and to give it another random stream."""

    factory: Factory
    adapter: Callable[[Any], HostAdapter] | None = None
    reseed: Callable[[Any, int], object] | None = None
    is_bundled: bool = False


@dataclass(frozen=True, slots=True)
class Plan:
    """The fork is built by `changed`, and has `change` done to it after step `at`.

    `about` is what it adds to its metadata, and `metrics` are registered on it.
    """

    parent: Path
    at: int
    last_step: int
    name: str
    level: RecordingLevel | None
    as_it_was: Simulator
    changed: Simulator
    change: Callable[[Any], object] | None
    about: Mapping[str, Any]
    metrics: Mapping[str, Callable[[Any], float]] = field(default_factory=dict)


def plan_fork(
    run: Run,
    at: int,
    *,
    settings: Mapping[str, Any] | None = None,
    gifts: Sequence[Mapping[str, Any]] = (),
    simulator: Simulator | None = None,
    change: Callable[[Any], object] | None = None,
    name: str | None = None,
) -> Plan:
    """Without a `simulator`, the run must be the bundled economy's. Raises `RecordingError`."""
    if simulator is not None and (settings or gifts):
        raise RecordingError(
            "set= and give= are for the bundled economy. With factory=, pass change=, a function "
            "that alters the simulation."
        )
    last_step, own_name = run.last_step, _UNNAMED
    if simulator is None:
        scenario = changed = scenario_to_fork(run)
        last_step = max(last_step, scenario.steps) if run.is_live else last_step
    at = _checked_step(run, at, last_step)
    if not (settings or gifts or change):
        raise RecordingError(
            "Nothing is changed. Give --set or --give (in Python, set=, give= or change=)."
        )
    if settings or gifts:
        changed, own_name = _forked(scenario, at, last_step, settings or {}, gifts)
    simulators = (simulator, simulator) if simulator else (_bundled(scenario), _bundled(changed))
    name = one_line(name or "").strip() or own_name
    fork = Fork(str(run.metadata.get("run_id") or ""), run.name, at, name, change is not None)
    about: dict[str, Any] = {FORKS_KEY: [asdict(each) for each in (*forks_in(run.metadata), fork)]}
    if holds_series_late(run.metadata) and simulator is not None:
        about[LATE_SERIES_KEY] = True
    level = None if run.debug is None else run.level
    return Plan(run.path.absolute(), at, last_step, name, level, *simulators, change, about)


def plan_that_made(parent: Run, fork: Run) -> Plan:
    """Rebuild the plan of a fork of the bundled economy, from its files and its parent's."""
    made = forks_in(fork.metadata)[-1]
    simulators = _bundled(scenario_to_fork(parent)), _bundled(scenario_to_fork(fork))
    last_step = min(parent.last_step, fork.last_step)
    return Plan(parent.path, made.step, last_step, made.name, None, *simulators, None, {})


def offers_for(run: Run, at: int) -> list[Offer]:
    """The settings that a fork after this step could change. Raises `RecordingError`."""
    return offers(scenario_to_fork(run), at)


def scenario_to_fork(run: Run) -> Scenario:
    how = "In Python, vmt_playback.fork(…, factory=…, change=…) forks any simulation."
    if any(fork.by_function for fork in forks_in(run.metadata)):
        raise RecordingError(f"{run.name} was changed by a function that is not in its file. {how}")
    scenario = bundled_scenario(run, how)
    # The control run finds out whether a correction since an earlier version alters this run.
    version = run.metadata["engine_version"]
    if corrections_since(version, scenario, run.last_step) is None:
        raise RecordingError(
            f"{run.name} was recorded by engine version {one_line(str(version))}, and this is "
            f"{ENGINE_VERSION}. Record its scenario again with `vmt run`, and fork that."
        )
    return scenario


def _checked_step(run: Run, at: object, last_step: int) -> int:
    latest = min(run.last_step, last_step - 1)
    if latest < run.first_step:
        raise RecordingError(f"{run.name} holds one step, so it has no future to change.")
    if not isinstance(at, Integral) or not run.first_step <= int(at) <= latest:
        raise RecordingError(
            f"{run.name} cannot be forked after step {at}. "
            f"Choose a step from {run.first_step:,} to {latest:,}."
        )
    return int(at)


def _forked(scenario: Scenario, *change: Any) -> tuple[Scenario, str]:
    try:
        return forked(scenario, *change)
    except ScenarioError as error:
        raise RecordingError(str(error)) from error


def _bundled(scenario: Scenario) -> Simulator:
    factory = partial(SimulationCoordinator.from_config, scenario)
    return Simulator(factory, reseed=SimulationCoordinator.reseed, is_bundled=True)
