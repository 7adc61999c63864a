"""A scenario of the bundled economy as the jobs of a sweep."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from vmt_recorder.settings import Settings
from vmt_recorder.sweeps.plan import Job, combinations
from vmt_sim import ENGINE_VERSION, Scenario, SimulationCoordinator, load_scenario

_FREE_TO_CHANGE = ("seed", "title", "description")


def scenario_jobs(
    source: str,
    seeds: Iterable[int],
    vary: Mapping[str, list[Any]],
    steps: int | None,
    level: str | None,
) -> tuple[list[Job], dict[str, Any]]:
    """Check every combination. Returns the jobs, and what tells this sweep from another."""
    fixed = {} if steps is None else {"steps": steps}
    base = load_scenario(source, fixed).to_dict()
    depth = Settings.from_environment(level=level).level
    seeds, settings = combinations(seeds, vary)
    load_scenario(source, {"seed": max(seeds)})
    jobs = []
    for setting in settings:
        scenario = load_scenario(source, {**fixed, **setting})
        # The whole scenario travels with each job, so a worker needs no copy of its file.
        build = partial(_economy, scenario.to_dict())
        jobs += [Job(seed, setting, partial(build, seed), scenario.steps, depth) for seed in seeds]
    identity = {key: value for key, value in base.items() if key not in (*_FREE_TO_CHANGE, *vary)}
    return jobs, identity | {"version of the economy": ENGINE_VERSION}


def _economy(scenario: dict[str, Any], seed: int) -> SimulationCoordinator:
    return SimulationCoordinator.from_config(Scenario.from_dict(scenario | {"seed": seed}))
