"""Planning a fork: which run it starts from, after which step, and with what change."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from numbers import Integral
from typing import Any

from vmt_recorder.errors import RecordingError
from vmt_recorder.forks.model_settings import check_model_settings
from vmt_recorder.forks.random_streams import reseed_every_stream
from vmt_recorder.forks.recipes import ForkPlan, SimulationRecipe
from vmt_recorder.model.omissions import LATE_SERIES_KEY, stores_series_late, to_one_line
from vmt_recorder.replay.code import ModelCode, describe_how_to_name_code
from vmt_recorder.replay.live_simulation import recorded_adapter
from vmt_recorder.replay.simulation_replay import bundled_scenario
from vmt_recorder.run.lineage import FORKS_KEY, Fork, read_forks
from vmt_recorder.run.reader import RunReader
from vmt_recorder.scripts.script import SCRIPT_KEY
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

    The change is `settings`, `gifts` of goods to the bundled economy's agents, or a function. Any
    other simulation needs a `recipe` that builds it.
    """
    if recipe is not None and gifts:
        raise RecordingError(
            "Gifts are for the bundled economy. In your own model, set an agent's value, as in "
            "--set 42.money=100."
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
    data: dict[str, Any] = {}
    if recipe is not None and settings:
        data, default_name = check_model_settings(run, at, recipe.code, settings)
    elif settings or gifts:
        try:
            changed, default_name = fork_scenario(scenario, at, last_step, settings or {}, gifts)
        except ScenarioError as error:
            raise RecordingError(str(error)) from error
    name = to_one_line(name or "").strip() or default_name
    parent_id, earlier = str(run.metadata.get("run_id") or ""), read_forks(run.metadata)
    forks = [*earlier, Fork(parent_id, run.name, at, name, bool(change or data), data)]
    metadata: dict[str, Any] = {FORKS_KEY: list(map(asdict, forks))}
    if recipe is None:
        recipes = _bundled_recipe(scenario), _bundled_recipe(changed)
    else:
        recipes = _user_recipe(recipe, run, earlier), _user_recipe(recipe, run, forks)
        metadata |= {LATE_SERIES_KEY: True} if stores_series_late(run.metadata) else {}
        metadata |= {key: run.metadata[key] for key in [SCRIPT_KEY] if key in run.metadata}
    level = None if run.debug is None else run.level
    return ForkPlan(run.path.absolute(), at, last_step, name, *recipes, change, level, metadata)


def rebuild_fork_plan(parent: RunReader, fork: RunReader, code: ModelCode | None) -> ForkPlan:
    """Rebuild the plan of a fork from its files and its parent's. The user's model needs `code`."""
    last_fork = read_forks(fork.metadata)[-1]
    if code is not None and last_fork.by_function and not last_fork.settings:
        raise RecordingError(f"{fork.name} was changed by a function that is not in its file.")
    original, changed = (
        _bundled_recipe(scenario_to_fork(run))
        if code is None
        else _user_recipe(SimulationRecipe(code), run, read_forks(run.metadata))
        for run in (parent, fork)
    )
    last_step = min(parent.last_step, fork.last_step)
    return ForkPlan(parent.path, last_fork.step, last_step, last_fork.name, original, changed)


def _user_recipe(recipe: SimulationRecipe, run: RunReader, forks: list[Fork]) -> SimulationRecipe:
    """Complete a recipe for the user's model with how `run` was read, and the forks' settings."""
    # A factory's code brings its own adapter, which a new process can import only with that code.
    given = None if recipe.code else recipe.adapter
    adapter = given or recorded_adapter(run.metadata, recipe.exclude)
    reseed = recipe.reseed or (reseed_every_stream if recipe.code else None)
    return replace(recipe, adapter=adapter, reseed=reseed, forks=tuple(forks))


def scenario_to_fork(run: RunReader) -> Scenario:
    """Return a run's scenario. Raise `RecordingError` if this engine cannot reproduce the run."""
    advice = describe_how_to_name_code(run)
    if any(fork.by_function and not fork.settings for fork in read_forks(run.metadata)):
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
