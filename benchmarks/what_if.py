"""From Enter to two futures playing in a window; and how often repeats blame chance."""

import os
import statistics
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import pygame

from benchmarks.measuring import print_table, spread
from vmt_cli.live import BundledScenarios
from vmt_cli.recording import destination_for, record_to
from vmt_playback import fork
from vmt_sim import load_scenario
from vmt_viewer.window.app import App
from vmt_viewer.window.player import Player

ROUNDS = 3
SCENARIOS = (
    *("gains-from-trade", "edgeworth", "market", "supply-and-demand", "tax", "price-ceiling"),
    *("second-welfare-theorem", "commons"),
)
CHOOSING_SECONDS = 1.5
SEEDS, REPEATS = 40, 10


def press(key: int, text: str = "") -> None:
    pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=key, mod=0, unicode=text))
    if text:
        pygame.event.post(pygame.event.Event(pygame.TEXTINPUT, text=text))


def turn(app: App) -> float:
    """One turn of the window's loop, at its own pace. Returns the seconds of work in it."""
    start = time.perf_counter()
    app.turn(1 / 60)
    worked = time.perf_counter() - start
    time.sleep(max(1 / 60 - worked, 0))
    return worked


def ask(path: Path, choosing: float) -> tuple[float, float]:
    """The seconds from Enter to both futures, and the longest turn until the fork is recorded."""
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
        while any(run.growing or run.loader.busy for run in app.screen.run.both):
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
    """It changes nothing in the economy, but the two futures' luck is no longer the same."""
    simulation._rng.random()


def verdicts(folder: Path) -> Iterator[list[object]]:
    changes: dict[str, dict[str, Any]] = {
        "none": {"change": waste_a_draw},
        "tax": {"set": {"tax": 40}},
    }
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as executor:
        for name, at, steps in (("tax", 80, 160), ("gains-from-trade", 149, 220)):
            by_chance = dict.fromkeys(changes, 0)
            for seed in range(1, SEEDS + 1):
                scenario = load_scenario(name, {"seed": seed, "steps": steps, "changes": []})
                record_to(scenario, destination_for(scenario, folder / "parent", force=True))
                for kind, change in changes.items():
                    how = {"at": at, "repeats": REPEATS, "executor": executor, "mode": "overwrite"}
                    result = fork(folder / "parent", folder / "fork", **how, **change)
                    by_chance[kind] += not result.beyond_chance
            yield [name, *(f"{count} of {SEEDS}" for count in by_chance.values())]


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
        headings = ("Scenario", "No real change", "A tax of 40")
        print_table(
            f"Seeds in which {REPEATS} repeats blame chance", headings, verdicts(Path(name))
        )


if __name__ == "__main__":
    main()
