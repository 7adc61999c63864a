"""Planning a fork: which run it starts from, after which step, and with what change."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any

from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.adapter import HostAdapter
from vmt_recorder.model.omissions import LATE_SERIES_KEY, stores_series_late, to_one_line
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.replay.live_simulation import Factory, recorded_adapter
from vmt_recorder.replay.simulation_replay import bundled_scenario
from vmt_recorder.run.lineage import FORKS_KEY, Fork, read_forks
from vmt_recorder.run.reader import RunReader
from vmt_sim import (
    ENGINE_VERSION,
    Scenario,
    ScenarioError,
    SimulationCoordinator,
    corrections_since,
)
from vmt_sim.engine.what_if import ForkSetting as ForkSetting
from vmt_sim.engine.what_if import fork_scenario
from vmt_sim.engine.what_if import list_fork_settings as list_fork_settings


@dataclass(frozen=True, slots=True)
class SimulationRecipe:
    """The functions that build a new simulation, adapt it for recording, and reseed it."""

    factory: Factory
    adapter: Callable[[Any], HostAdapter] | None = None
    reseed: Callable[[Any, int], object] | None = None
    is_bundled: bool = False
    exclude: tuple[str, ...] = ()
    """The names of values that differ on every run, and are not checked against the parent."""


@dataclass(frozen=True, slots=True)
class ForkPlan:
    """Everything needed to record a fork: the run `parent` again, with a change after one step.

    `changed` builds the fork's simulation, and `change` is applied to it after step `at`.
    `original` builds the unchanged simulation, to check that it reproduces `parent`.
    """

    parent: Path
    at: int
    last_step: int
    name: str
    original: SimulationRecipe
    changed: SimulationRecipe
    change: Callable[[Any], object] | None = None
    level: RecordingLevel | None = None
    extra_metadata: Mapping[str, Any] = field(default_factory=dict)
    metrics: Mapping[str, Callable[[Any], float]] = field(default_factory=dict)


def plan_fork(
    run: RunReader,
    at: int,
    *,
    settings: Mapping[str, Any] | None = None,
    gifts: Sequence[Mapping[str, Any]] = (),
    recipe: SimulationRecipe | None = None,
    change: Callable[[Any], object] | None = None,
    name: str | None = None,
) -> ForkPlan:
    """Validate a change to `run` after step `at`, and return the plan for recording it.

    `settings` and `gifts` (goods given to agents) change the bundled economy. Any other simulation
    needs a `recipe` that builds it, and a function `change` that alters it.
    """
    if recipe is not None and (settings or gifts):
        raise RecordingError(
            "set= and give= are for the bundled economy. With factory=, pass change=, a function "
            "that alters the simulation."
        )
    last_step, default_name = run.last_step, "Changed"
    if recipe is None:
        scenario = changed = scenario_to_fork(run)
        last_step = max(last_step, scenario.steps) if run.is_live else last_step
    at = _validate_fork_step(run, at, last_step)
    if not (settings or gifts or change):
        raise RecordingError(
            "Nothing is changed. Give --set or --give (in Python, set=, give= or change=)."
        )
    if settings or gifts:
        try:
            changed, default_name = fork_scenario(scenario, at, last_step, settings or {}, gifts)
        except ScenarioError as error:
            raise RecordingError(str(error)) from error
    if recipe is not None and recipe.adapter is None:
        recipe = replace(recipe, adapter=recorded_adapter(run.metadata, recipe.exclude))
    recipes = (recipe, recipe) if recipe else (_bundled_recipe(scenario), _bundled_recipe(changed))
    name = to_one_line(name or "").strip() or default_name
    fork = Fork(str(run.metadata.get("run_id") or ""), run.name, at, name, change is not None)
    metadata: dict[str, Any] = {FORKS_KEY: list(map(asdict, (*read_forks(run.metadata), fork)))}
    if stores_series_late(run.metadata) and recipe is not None:
        metadata[LATE_SERIES_KEY] = True
    level = None if run.debug is None else run.level
    return ForkPlan(run.path.absolute(), at, last_step, name, *recipes, change, level, metadata)


def rebuild_fork_plan(parent: RunReader, fork: RunReader) -> ForkPlan:
    """Rebuild the plan of a fork of the bundled economy, from its files and its parent's."""
    last_fork = read_forks(fork.metadata)[-1]
    recipes = _bundled_recipe(scenario_to_fork(parent)), _bundled_recipe(scenario_to_fork(fork))
    last_step = min(parent.last_step, fork.last_step)
    return ForkPlan(parent.path, last_fork.step, last_step, last_fork.name, *recipes)


def scenario_to_fork(run: RunReader) -> Scenario:
    """Return a run's scenario. Raise `RecordingError` if this engine cannot reproduce the run."""
    advice = "In Python, vmt_playback.fork(…, factory=…, change=…) forks any simulation."
    if any(fork.by_function for fork in read_forks(run.metadata)):
        raise RecordingError(
            f"{run.name} was changed by a function that is not in its file. {advice}"
        )
    scenario = bundled_scenario(run, advice)
    # The control run finds out whether a correction since an earlier version alters this run.
    version = run.metadata["engine_version"]
    if corrections_since(version, scenario, run.last_step) is None:
        raise RecordingError(
            f"{run.name} was recorded by engine version {to_one_line(str(version))}, and this is "
            f"{ENGINE_VERSION}. Record its scenario again with `vmt run`, and fork that."
        )
    return scenario


def _validate_fork_step(run: RunReader, at: object, last_step: int) -> int:
    latest = min(run.last_step, last_step - 1)
    if latest < run.first_step:
        raise RecordingError(f"{run.name} holds one step, so it has no future to change.")
    if not isinstance(at, Integral) or not run.first_step <= int(at) <= latest:
        raise RecordingError(
            f"{run.name} cannot be forked after step {at}. "
            f"Choose a step from {run.first_step:,} to {latest:,}."
        )
    return int(at)


def _bundled_recipe(scenario: Scenario) -> SimulationRecipe:
    """Return the functions that build and reseed the bundled economy for a scenario."""
    factory = partial(SimulationCoordinator.from_config, scenario)
    return SimulationRecipe(factory, reseed=SimulationCoordinator.reseed, is_bundled=True)
