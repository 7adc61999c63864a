"""Parsing the arguments of `vmt sweep`, and making its jobs."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import chain
from typing import Any

from vmt_cli.terminal import BadInputError, parse_toml_value
from vmt_recorder.settings import RecordingSettings
from vmt_recorder.sweeps import SweepJob, expand_grid
from vmt_sim import ENGINE_VERSION, Scenario, SimulationCoordinator, load_scenario

_IGNORED_ON_RESUME = ("seed", "title", "description")


def parse_seeds(text: str) -> Iterator[int]:
    """Parse a list of seeds such as 3,7,10..20. A range includes both its ends."""
    ranges = []
    for part in filter(str.strip, text.split(",")):
        match = re.fullmatch(r"\s*(\d{1,30})\s*(?:\.\.\s*(\d{1,30})\s*)?", part)
        if not match:
            raise BadInputError(
                f"--seeds takes numbers and ranges, such as 1..200 or 3,7,10..20, not {part!r}."
            )
        first, last = int(match[1]), int(match[2] or match[1])
        if last < first:
            raise BadInputError(f"--seeds {first}..{last} runs backwards. Write {last}..{first}.")
        ranges.append(range(first, last + 1))
    return chain.from_iterable(ranges)


def parse_vary(options: list[str]) -> dict[str, list[Any]]:
    """Parse each KEY=A,B,C of `--vary`. Values are TOML, but words need no quotes."""
    varied: dict[str, list[Any]] = {}
    for option in options:
        key, equals, values = option.partition("=")
        if not (key := key.strip().lower()) or not equals:
            raise BadInputError(f"--vary takes KEY=A,B,C, such as sight=2,4,8, not {option!r}.")
        if key in varied:
            raise BadInputError(f"--vary has {key} twice. List all its values once: {key}=A,B,C.")
        parsed = parse_toml_value(f"[{values}]")
        if not isinstance(parsed, list):
            parsed = [parse_toml_value(word.strip()) for word in values.split(",") if word.strip()]
        varied[key] = parsed
    return varied


def make_scenario_jobs(
    source: str,
    seeds: Iterable[int],
    vary: Mapping[str, list[Any]],
    steps: int | None,
    level: str | None,
) -> tuple[list[SweepJob], dict[str, Any]]:
    """Return a job for each seed and combination in `vary`, of the scenario named by `source`.

    Also return the values that an earlier sweep must share with this one, to be resumed by it.
    """
    fixed = {} if steps is None else {"steps": steps}
    base = load_scenario(source, fixed).to_dict()
    run_level = RecordingSettings.from_environment(level=level).level
    seeds, settings = expand_grid(seeds, vary)
    load_scenario(source, {"seed": max(seeds)})
    jobs = []
    for setting in settings:
        scenario = load_scenario(source, {**fixed, **setting})
        # The whole scenario travels with each job, so a worker needs no copy of its file.
        build = partial(_build_economy, scenario.to_dict())
        for seed in seeds:
            jobs.append(SweepJob(seed, setting, partial(build, seed), scenario.steps, run_level))
    identity = {key: base[key] for key in base if key not in (*_IGNORED_ON_RESUME, *vary)}
    return jobs, identity | {"version of the economy": ENGINE_VERSION}


def _build_economy(scenario: dict[str, Any], seed: int) -> SimulationCoordinator:
    return SimulationCoordinator.from_config(Scenario.from_dict(scenario | {"seed": seed}))
