"""How much longer a simulation takes when it is recorded, opening and closing included.

A recorded and a plain twin take turns of a few steps, so that noise falls on both alike. VMT
EconSim is measured too where it is importable.
"""

import random
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.measuring import Stopwatch, in_turn, print_table, side_by_side, spread
from tests.hosts.econsims import mixed_economy, real_engine
from vmt_recorder import DebugRecorder, PlaybackRecorder, SimulationObserver
from vmt_sim import SimulationCoordinator, load_scenario

STANDARD = (
    "baseline",
    "sparse",
    "high-density",
    "large-world",
    "cobb-douglas",
    "leontief",
    "substitutes",
)
SETTINGS = {
    "SUMMARY": ("SUMMARY", False),
    "ECONOMIC": ("ECONOMIC", False),
    "FULL_DEBUG": ("FULL_DEBUG", False),
    "TRACE": ("TRACE", False),
    "Frames": (None, True),
    "Frames and ECONOMIC": ("ECONOMIC", True),
    "Frames and FULL_DEBUG": ("FULL_DEBUG", True),
}


def bundled(name: str) -> Any:
    return SimulationCoordinator.from_config(load_scenario(name))


def econsim() -> Any:
    """Real VMT on the grid, agents and density of `benchmark`, foraging and trading."""
    engine = real_engine()
    sim = mixed_economy(engine, 11111, size=30, agents=100)
    sim.configure_behavior(engine.SimulationFeatures(True, True, True))
    return sim


def take_steps(sim: Any, count: int) -> None:
    rng = random.Random(sim.steps)
    for _ in range(count):
        sim.step(rng)


def stepping(sim: Any) -> Callable[[], object]:
    rng = random.Random(0)
    return lambda: sim.step(rng)


def overhead(build: Callable[[], Any], steps: int, level: str | None, frames: bool) -> float:
    plain_sim, recorded_sim, ends = build(), build(), Stopwatch()
    with tempfile.TemporaryDirectory() as folder:
        with ends:
            debug = DebugRecorder(Path(folder, "run.vmtrec"), level) if level else None
            playback = PlaybackRecorder(Path(folder, "run.vmtplay")) if frames else None
            observer = SimulationObserver(recorded_sim, debug, playback)
        twins = [stepping(sim) for sim in (plain_sim, recorded_sim)]
        plain, recorded = side_by_side(twins, steps)
        with ends:
            observer.recording_close()
    return 100 * ((recorded + ends.seconds) / plain - 1)


def settings_rows(rounds: int) -> Iterator[list[str]]:
    for name, setting in SETTINGS.items():
        ours = (overhead(partial(bundled, "benchmark"), 1_000, *setting) for _ in range(rounds))
        real = (overhead(econsim, 100, *setting) for _ in range(rounds))
        yield [
            name,
            spread(real, ".1f", "%") if real_engine() else "not importable",
            spread(ours, ".0f", "%"),
        ]


def scenario_rows(rounds: int) -> Iterator[list[str]]:
    for name in STANDARD:
        build = partial(bundled, name)
        step_seconds = in_turn({"step": build().step}, 200)["step"]
        both = (overhead(build, 1_000, "ECONOMIC", True) for _ in range(rounds))
        yield [name, f"{step_seconds * 1e6:,.0f}", spread(both, ".0f", "%")]


def main(rounds: int = 3) -> None:
    print_table(
        "Overhead with 100 agents",
        ["Recording", "VMT EconSim", "Bundled engine"],
        settings_rows(rounds),
    )
    print_table(
        "Overhead of the default",
        ["Scenario", "A plain step, µs", "Frames and ECONOMIC"],
        scenario_rows(rounds),
    )
    if real_engine():
        sims = {"ours": bundled("benchmark"), "real": econsim()}
        turns = {name: partial(take_steps, sim, 20) for name, sim in sims.items()}
        seconds = {name: each / 20 for name, each in in_turn(turns, 15).items()}
        row = [
            *(f"{seconds[name] * 1e3:.1f}" for name in seconds),
            f"{seconds['real'] / seconds['ours']:.1f}×",
        ]
        print_table(
            "An unrecorded step", ["Bundled, ms", "VMT EconSim, ms", "Theirs over ours"], [row]
        )


if __name__ == "__main__":
    main()
