"""Benchmark explanations by the code that ran, against running the script to the same step."""

import compileall
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import vmt_cli
import vmt_recorder
from benchmarks.measuring import print_table, spread
from vmt_playback import open_run
from vmt_recorder.replay import model_code
from vmt_viewer.window.app import App
from vmt_viewer.window.player import Player

ROUNDS = 3
SCRIPT = """
import sys
sys.path.append({examples!r})
{imports}
model = {build}
for _ in range(int(sys.argv[1])):
    model.step()
"""
MESA, ECONOMY = "from mesa.examples import *", "from economy import Economy"
MODELS = (
    ("`examples/economy.py`", ECONOMY, "Economy()", (20, 5000)),
    ("Boltzmann, 100 agents", MESA, "BoltzmannWealth(seed=1)", (20, 5000)),
    ("Boltzmann, 10,000 agents", MESA, "BoltzmannWealth(10_000, 100, 100, seed=1)", (100,)),
    ("Virus, 1,000 agents", MESA, "VirusOnNetwork(1000, initial_outbreak_size=20)", (20,)),
    ("Schelling", MESA, "Schelling(seed=1)", (200,)),
    ("Sugarscape", MESA, "SugarscapeG1mt(seed=1)", (100,)),
    ("Epstein", MESA, "EpsteinCivilViolence(seed=1)", (5, 100)),
)
HEADINGS = [
    *("Model", "Step", "`python`, s", "`vmt why`, s", "Over 1.5 × `python` + 2 s"),
    *("Another agent, s", "Next step, s", "Longest turn, ms"),
]
VMT = Path(sys.executable).with_name("vmt")


def seconds(task: Callable[[], object]) -> float:
    start = time.perf_counter()
    task()
    return time.perf_counter() - start


def command(*words: object) -> None:
    subprocess.run(list(map(str, words)), check=True, capture_output=True)


def longest_turn(stem: Path, script: Path, step: int, agent: int) -> float:
    """Return the window's longest pass of its loop, from a click until the code is shown."""
    with closing(App()) as app:
        app.open_file(stem)
        app.show((1920, 1080))
        player = app.screen
        assert isinstance(player, Player)
        player.go_to(step)
        player.select((agent,))
        player.change(panel="inspector")
        while app.turn(0) or player.run.loader.busy:
            pass
        player.runs.use_code(partial(model_code, script=script))
        turns = []
        while player.run.code_reports.get(step, agent) is None:
            turns.append(seconds(lambda: app.turn(1 / 60)))
            time.sleep(1 / 60)
        return max(turns)


def rows(folder: Path) -> Iterator[list[str]]:
    examples, script = str(Path(__file__).parents[1] / "examples"), folder / "model.py"
    for name, imports, build, steps in MODELS:
        script.write_text(SCRIPT.format(examples=examples, imports=imports, build=build))
        command(VMT, "record", script, "-o", stem := folder / "run", "--force", "--", steps[-1] + 1)
        for step in steps:
            with open_run(stem) as run:
                first, second = (each.id for each in run.frame(step).agents[:2])
                ask = partial(run.explain, script=script)
                ask(step, agent=first)
                later = [seconds(partial(ask, n, agent=second)) for n in (step, step + 1)]
            why = VMT, "why", stem, "--step", step, "--agent", first, "--script", script
            tasks = partial(command, sys.executable, script, step), partial(command, *why)
            rounds = [list(map(seconds, tasks)) for _ in range(ROUNDS)]
            yield [
                *(name, f"{step:,}"),
                *(f"{sorted(times)[ROUNDS // 2]:.1f}" for times in zip(*rounds, strict=True)),
                spread((ours / (1.5 * plain + 2) for plain, ours in rounds), unit="×"),
                *(f"{each:.2f}" for each in later),
                f"{longest_turn(stem, script, step, first) * 1000:.0f}",
            ]


if __name__ == "__main__":
    os.environ["SDL_VIDEODRIVER"] = "dummy"
    # An installed copy has its bytecode, which a clone may have been told not to write.
    for package in (vmt_cli, vmt_recorder):
        compileall.compile_dir(package.__path__[0], quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        print_table("The code that ran", HEADINGS, rows(Path(folder)))
