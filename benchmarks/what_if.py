"""Benchmark how long a fork takes to start playing, and how often repeats find an effect."""

import os
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pygame

from benchmarks.measuring import print_table, spread
from vmt_cli.live import BundledScenarios
from vmt_cli.recording import record_scenario, scenario_destination
from vmt_playback import HostAdapter, fork, record
from vmt_recorder import PlaybackAgentState
from vmt_recorder.analysis.repeat_results import Repeats
from vmt_sim import load_scenario
from vmt_viewer.window.app import App
from vmt_viewer.window.player import Player

ROUNDS = 3
SCENARIOS = (
    *("gains-from-trade", "edgeworth", "market", "supply-and-demand", "tax", "price-ceiling"),
    *("second-welfare-theorem", "commons"),
)
CHOOSING_SECONDS = 1.5
SEEDS, FISHING_SEEDS, REPEATS = 20, 300, 10
TRIALS, MEASURES = 4000, 12
COUNTS = (2, 5, 8, 10, 20, 100)


def press(key: int, text: str = "") -> None:
    pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=key, mod=0, unicode=text))
    if text:
        pygame.event.post(pygame.event.Event(pygame.TEXTINPUT, text=text))


def turn(app: App) -> float:
    """Run one pass of the window's event loop at its normal pace. Return its seconds of work."""
    start = time.perf_counter()
    app.turn(1 / 60)
    worked = time.perf_counter() - start
    time.sleep(max(1 / 60 - worked, 0))
    return worked


def ask(path: Path, choosing: float) -> tuple[float, float]:
    """Return the seconds from Enter until the fork plays, and the longest pause of the window."""
    app = App()
    app.open_file(path)
    app.show((1920, 1080))
    try:
        player = app.screen
        assert isinstance(player, Player)
        player.go_to(player.run.last_step * 9 // 10)
        for _ in range(60):
            turn(app)
        press(pygame.K_w, "w")
        press(pygame.K_1, "1")
        until = time.perf_counter() + choosing
        while time.perf_counter() < until:
            turn(app)
        press(pygame.K_RETURN)
        start, turns = time.perf_counter(), []
        while app.screen is player:
            turns.append(turn(app))
        waited = time.perf_counter() - start
        assert isinstance(app.screen, Player)
        while any(run.growing or run.loader.busy for run in app.screen.runs):
            turns.append(turn(app))
        return waited, max(turns)
    finally:
        app.close()


def waits(folder: Path) -> Iterator[list[object]]:
    for name in SCENARIOS:
        start, recording = time.perf_counter(), BundledScenarios().record(name, None, folder / name)
        recording.wait()
        again = time.perf_counter() - start
        assert recording.path is not None
        usual = [ask(recording.path, CHOOSING_SECONDS) for _ in range(ROUNDS)]
        hasty = [ask(recording.path, 0)[0] for _ in range(ROUNDS)]
        seconds = [waited for waited, _ in usual]
        longest = max(each for _, each in usual)
        share = statistics.median(seconds) / again
        yield [name, spread(seconds), f"{share:.2f}×", spread(hasty), f"{longest * 1000:.0f}"]


def waste_a_draw(simulation: Any) -> None:
    """Draw one random number, so that a fork differs from its parent only by chance."""
    simulation._rng.random()


class Fishers:
    """A model with small counts: each of three fishers catches a fish now and then."""

    def __init__(self, seed: int) -> None:
        self.seed, self._rng = seed, random.Random(seed)
        self.fish, self.skill = [0, 0, 0], 0.1

    def step(self) -> None:
        self.fish = [fish + (self._rng.random() < self.skill) for fish in self.fish]

    def reseed(self, seed: int) -> None:
        self._rng.seed(seed)

    def waste_draws(self) -> None:
        for _ in range(15):
            self._rng.random()

    def buy_nets(self) -> None:
        self.skill = 0.4


class FishersAdapter(HostAdapter):
    def metadata(self) -> dict[str, Any]:
        return {"seed": self.host.seed}

    def agents(self) -> Iterator[PlaybackAgentState]:
        for number, fish in enumerate(self.host.fish):
            states = {"larder": "stocked" if fish else "empty"}
            yield PlaybackAgentState(number, number, 0, attributes={"fish": fish}, states=states)


def record_economy(name: str, at: int, steps: int, seed: int, stem: Path) -> list[dict[str, Any]]:
    """Record a parent. Return the arguments of a fork without a real change, and of one with."""
    scenario = load_scenario(name, {"seed": seed, "steps": steps, "changes": []})
    record_scenario(scenario, scenario_destination(scenario, stem, force=True))
    return [{"at": at, "change": waste_a_draw}, {"at": at, "set": {"tax": 40}}]


def record_fishers(seed: int, stem: Path) -> list[dict[str, Any]]:
    with record(Fishers(seed), stem, adapter=FishersAdapter, mode="overwrite") as fishers:
        for _ in range(6):
            fishers.step()
    how = {"factory": partial(Fishers, seed), "adapter": FishersAdapter, "reseed": Fishers.reseed}
    return [how | {"at": 1, "change": change} for change in (Fishers.waste_draws, Fishers.buy_nets)]


def verdicts(folder: Path, executor: Executor) -> Iterator[list[object]]:
    models: dict[str, tuple[int, Callable[[int, Path], list[dict[str, Any]]]]] = {
        "fishers": (FISHING_SEEDS, record_fishers),
        "tax": (SEEDS, partial(record_economy, "tax", 80, 160)),
        "gains-from-trade": (SEEDS, partial(record_economy, "gains-from-trade", 149, 220)),
    }
    how: dict[str, Any] = {"repeats": REPEATS, "executor": executor, "mode": "overwrite"}
    for name, (seeds, record_parent) in models.items():
        found = [0, 0]
        for seed in range(1, seeds + 1):
            for number, change in enumerate(record_parent(seed, folder / "parent")):
                result = fork(folder / "parent", folder / "fork", **how, **change)
                found[number] += bool(result.beyond_chance)
        yield [name, *(f"{count} of {seeds}" for count in found)]


def synthetic_rates() -> Iterator[list[object]]:
    """Yield how often any measure is judged beyond chance, in tables of synthetic measures."""
    rng = np.random.default_rng(1)

    def shifted(size: float, shape: tuple[int, ...]) -> Any:
        """The first measure moves by `size` standard deviations of a repeat's difference."""
        tables = rng.normal(size=shape)
        tables[0, 1] += size * 2**0.5
        return tables

    def opposed(shape: tuple[int, ...]) -> Any:
        parent = rng.integers(2, size=(1, *shape[2:]))
        return np.stack((parent, 1 - parent), axis=1)

    kinds: dict[str, Callable[[tuple[int, ...]], Any]] = {
        "None: normal": partial(shifted, 0),
        "None: heavy tails": lambda shape: rng.lognormal(0, 2, shape),
        "None: small counts": partial(rng.poisson, 1),
        "None: rare events": partial(rng.binomial, 1, 0.05),
        "None: one coin, which falls the other way in the fork": opposed,
        **{f"{size} deviations in one measure": partial(shifted, size) for size in (1, 2, 3)},
    }
    for kind, draw in kinds.items():
        shares = []
        for count in COUNTS:
            drawn = (draw((MEASURES, 2, count, 1)).astype(float) for _ in range(TRIALS))
            named = ({str(n): table for n, table in enumerate(tables)} for tables in drawn)
            judged = (Repeats(np.array([1]), each, {}, "reseeded") for each in named)
            shares.append(sum(bool(each.beyond_chance) for each in judged) / TRIALS)
        yield [kind, *(f"{share:.1%}" for share in shares)]


def main() -> None:
    os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
    with tempfile.TemporaryDirectory() as name:
        headings = (
            "Scenario",
            "Seconds",
            "Over recording it anew",
            "With no pause",
            "Longest turn, ms",
        )
        print_table("From Enter to both futures, at 1080p", headings, waits(Path(name)))
        with ProcessPoolExecutor(mp_context=get_context("spawn")) as executor:
            print_table(
                f"Seeds in which {REPEATS} repeats find an effect",
                ("Model", "No real change", "A real change"),
                verdicts(Path(name), executor),
            )
    headings = ("Effect", *(f"{count} repeats" for count in COUNTS))
    print_table(
        f"Trials that find an effect among {MEASURES} measures", headings, synthetic_rates()
    )


if __name__ == "__main__":
    main()
