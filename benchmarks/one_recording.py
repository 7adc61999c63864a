"""Times one model, plain and recorded, and prints the figures as JSON.

Usage: one_recording.py MODEL STEPS LEVEL. It uses only what the last release has too.
"""

import json
import random
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import nullcontext, redirect_stderr
from io import StringIO
from pathlib import Path
from typing import Any

from vmt_recorder import record
from vmt_sim import SimulationCoordinator, load_scenario


def build(name: str) -> tuple[Any, Callable[[], object]]:
    """Return a new model, and the function that takes its step."""
    if name == "Boltzmann":
        from mesa.examples import BoltzmannWealth

        model = BoltzmannWealth(seed=1)
    elif name == "VMT EconSim":
        from tests.hosts.econsims import mixed_economy, real_engine

        # The grid, agents and density of `benchmark`, foraging and trading.
        model, rng = mixed_economy(real_engine(), 11111, size=30, agents=100), random.Random(0)
        model.configure_behavior(real_engine().SimulationFeatures(True, True, True))
        return model, lambda: model.step(rng)
    else:
        model = SimulationCoordinator.from_config(load_scenario(name))
    return model, lambda: model.step()


def seconds_now() -> list[float]:
    return [time.perf_counter(), time.process_time()]


def timed_run(name: str, steps: int, level: str | None) -> list[float]:
    model, step = build(name)
    with tempfile.TemporaryDirectory() as folder, redirect_stderr(StringIO()):
        start = seconds_now()
        with record(model, Path(folder, "run"), level=level) if level else nullcontext():
            for _ in range(steps):
                step()
        return [end - begin for begin, end in zip(start, seconds_now(), strict=True)]


def main(name: str, steps: int, level: str) -> None:
    # Imports are paid for once in a program's life, so they are not counted.
    timed_run(name, 1, level)
    before, recorded, after = (timed_run(name, steps, each) for each in (None, level, None))
    plain = ((first + second) / 2 for first, second in zip(before, after, strict=True))
    names = "plain wall", "plain processor", "wall", "processor"
    print(json.dumps(dict(zip(names, (*plain, *recorded), strict=True))))


if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).parent.parent))
    main(sys.argv[1], int(sys.argv[2]), sys.argv[3])
