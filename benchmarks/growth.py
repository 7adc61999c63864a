"""How time and peak memory grow with ten times the steps, and ten times the agents."""

import multiprocessing
import random
import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.measuring import print_table
from benchmarks.synthetic import record_crowd
from vmt_view.playback.run_set import RunSet
from vmt_view.state.view import ViewState
from vmt_viewer.paint.canvas import new_surface
from vmt_viewer.picture import draw

GROWTHS = {
    "5,000 to 50,000 steps of 100 agents": ((100, 5_000), (100, 50_000)),
    "1,000 to 10,000 agents for 300 steps": ((1_000, 300), (10_000, 300)),
}


def scrub(stem: Path) -> None:
    """Open a run, load all its plots, and draw it at 200 random steps with an agent selected."""
    surface, chance = new_surface((1280, 720)), random.Random(0)
    with RunSet.open(stem) as runs:
        for panel in ("economy", "inspector") * 100:
            view = ViewState(selection=(1,), panel=panel)
            draw(surface, runs, view.at(chance.randint(0, runs.main.last_position)))


def _cost(task: Callable[..., None], *arguments: Any) -> tuple[float, float]:
    start = time.perf_counter()
    task(*arguments)
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def in_fresh_process(task: Callable[..., None], *arguments: Any) -> tuple[float, float]:
    """Return a task's seconds and peak memory. A fork server keeps the parent's peak out of it."""
    with multiprocessing.get_context("forkserver").Pool(1) as pool:
        return pool.apply(_cost, (task, *arguments))


def rows() -> Iterator[list[str]]:
    for title, sizes in GROWTHS.items():
        with tempfile.TemporaryDirectory() as folder:
            stems = Path(folder, "small"), Path(folder, "large")
            costs = {
                "Recording": [
                    in_fresh_process(record_crowd, stem, *size)
                    for stem, size in zip(stems, sizes, strict=True)
                ],
                "Viewing": [in_fresh_process(scrub, stem) for stem in stems],
            }
        for what, (small, large) in costs.items():
            yield [
                title,
                what,
                *(f"{big / little:.2f}×" for little, big in zip(small, large, strict=True)),
            ]


def main() -> None:
    print_table("Growth (synthetic agents)", ["From, to", "What", "Time", "Peak memory"], rows())


if __name__ == "__main__":
    main()
