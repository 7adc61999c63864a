"""Benchmark drawing large crowds at 1080p with panels, against blitting one sprite per agent."""

import itertools
import tempfile
from pathlib import Path

import pygame

from benchmarks.measuring import in_turn, print_table, ratio, spread
from benchmarks.synthetic import record_crowd
from vmt_view.playback.run_set import RunSet
from vmt_view.playback.viewed_run import ViewedRun
from vmt_view.state.view import ViewState
from vmt_viewer.paint.canvas import new_surface
from vmt_viewer.paint.sprites import sprite
from vmt_viewer.picture import draw

STEPS = 24
PICTURES_PER_STEP = 15
"""Normal speed is four steps a second, at 60 pictures a second."""


def blit_each(surface: pygame.Surface, run: ViewedRun) -> None:
    """Draw the baseline: one sprite for each agent and resource, from a frame already loaded."""
    frame, image = run.frame_at(0), sprite("agent-round", 32, "#ffffff")
    cell = surface.get_height() / run.world.height
    image = pygame.transform.scale(image, (max(round(cell), 1),) * 2)
    surface.fill("black")
    for table in (frame.resources, frame.agents):
        places = zip((table.x * cell).tolist(), (table.y * cell).tolist(), strict=True)
        surface.blits(zip(itertools.repeat(image), places), False)


def measure(stem: Path) -> list[dict[str, float]]:
    surface, view = new_surface((1920, 1080)), ViewState()
    with RunSet.open(stem) as runs, RunSet.open(stem) as held:
        steps = itertools.cycle(range(STEPS))

        def play_a_step() -> None:
            step = next(steps)
            for picture in range(1, PICTURES_PER_STEP + 1):
                draw(surface, runs, view.at(step + picture / PICTURES_PER_STEP))

        play_a_step()
        tasks = {"ours": play_a_step, "plain": lambda: blit_each(surface, held.main)}
        rounds = [in_turn(tasks, 6) for _ in range(5)]
    return [each | {"ours": each["ours"] / PICTURES_PER_STEP} for each in rounds]


def row(agents: int) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        record_crowd(Path(folder, "crowd"), agents, STEPS, "SUMMARY")
        rounds = measure(Path(folder, "crowd"))
    times = [spread((each[name] * 1e3 for each in rounds), ".1f") for name in ("ours", "plain")]
    return [f"{agents:,}", *times, ratio(rounds, "plain", "ours")]


def main() -> None:
    headings = ["Agents", "Ours, ms a picture", "One sprite and `blits`, ms", "Theirs over ours"]
    print_table("Drawing at 1080p (synthetic agents)", headings, map(row, (10_000, 100_000)))


if __name__ == "__main__":
    main()
