"""A run as the front end asks for it: an outline, and frames a page at a time."""

import math
from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from vmt_assets.sprites import sprite_svg
from vmt_explorer.content.diagrams import menu_of
from vmt_explorer.content.frame_data import MOST_AGENTS, MOST_RESOURCES, frame_data, trade_data
from vmt_explorer.content.legend import Legend
from vmt_explorer.content.looks_data import LooksData
from vmt_explorer.content.plain import Json
from vmt_explorer.content.series import GATHERING, model_plots
from vmt_recorder.errors import RecordingError
from vmt_recorder.limits import MAX_RESOURCES
from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.frames import PlaybackFrame
from vmt_recorder.model.summaries import Summaries
from vmt_recorder.model.values import Floats
from vmt_recorder.run.displayed import DisplayedRun
from vmt_recorder.run.events import MOST_TRADES
from vmt_recorder.run.explanation import explain_missing
from vmt_recorder.run.policy import named_steps
from vmt_recorder.run.run import Run
from vmt_view.looks import Looks
from vmt_view.pair import Pair
from vmt_view.plane import plane_of
from vmt_view.world_rules import RULES, most_zoom

MOST_PAGE_FRAMES = 64
MOST_PHASES = 500
LATEST_TRADES = 6
_TRADE_MEMORY_STEPS = 200
_PAGE_ROWS = 24_000
# Frames rebuilt from decisions cost a query each, and the first to be shown waits for its page.
_REBUILT_PAGE_FRAMES = 8


class Pager:
    """Sizes its pages for the frames that the run holds now. By default its `looks` are its own."""

    def __init__(self, run: Run, looks: Looks | None = None) -> None:
        self.run, samples, world = run, run.samples(), run.world
        self._whole_run = run
        self.looks = looks or Looks.of(run)
        self._looks_data = LooksData(self.looks)
        self.colourings = [each.color_by for each in self._looks_data.colours]
        self.sizings = [each.size_by for each in self._looks_data.sizes]
        ids = {each for frame in samples for each in frame.agents.id[:MOST_AGENTS].tolist()}
        self._names = {str(each): name for each in sorted(ids) if (name := run.names.own(each))}
        agents, resources, trades = _largest_crowds(run, samples)
        self.overcrowded = agents > MOST_AGENTS or resources > MOST_RESOURCES
        edges = max((len(frame.edges) for frame in samples), default=0)
        rows = agents * 4 + resources + edges + min(trades, MOST_TRADES)
        most = MOST_PAGE_FRAMES if run.has_playback else _REBUILT_PAGE_FRAMES
        self.page_frames = min(max(_PAGE_ROWS // (rows + 1), 1), most)
        # Enough to place an agent within a hundred-thousandth of the world, wherever that lies.
        side = min(world.width, world.height)
        reach = max(abs(world.x_min) + world.width, abs(world.y_min) + world.height)
        self._place_digits = min(5 + math.ceil(math.log10(reach) - math.log10(side)), 17)

    def until(self, last_step: int) -> "Pager":
        """A pager of the run as if it had ended at `last_step`, so that nothing later can show."""
        shortened = DisplayedRun(self.run.files)
        shortened.frame_steps = self.run.steps_between(self.run.first_step, last_step)
        pager = Pager(shortened)
        pager._whole_run = self._whole_run
        return pager

    def outline(self, steps: Sequence[int], pair: Pair | None = None) -> Json:
        """What the page needs before any frame, for these steps of the run."""
        run, first, last = self.run, steps[0], steps[-1]
        level = None if run.debug is None else run.level
        seed = run.metadata.get("seed")
        named = named_steps(run.phases, run.changes)
        phases = [{"step": step, "name": name} for step, name in named if first <= step <= last]
        with GATHERING:
            diagrams = menu_of(run, self.looks, pair)
        return {
            "title": run.title,
            "seed": None if seed is None else str(seed),
            "notice": _notice(run),
            "excerpt": _describe_excerpt(self._whole_run, first, last),
            "omissions": list(run.omissions),
            "world": asdict(run.world)
            | {"most_zoom": most_zoom(run.world), "plane": asdict(plane_of(run.world))},
            "looks": self._looks_data.outline(),
            "diagrams": diagrams,
            "is_economy": self.looks.is_economy,
            "knows_trades": run.knows_trades,
            "rules": asdict(RULES),
            "population": self.looks.population,
            "names": self._names,
            "home_svg": sprite_svg("home"),
            "first_step": first,
            "last_step": last,
            "steps": None if len(steps) == last - first + 1 else list(steps),
            "page_frames": self.page_frames,
            "phases": phases[:MOST_PHASES],
            "bookmarks": [
                {"step": mark.step, "name": mark.name}
                for mark in run.bookmarks.markers
                if first <= mark.step <= last
            ],
            "no_decisions": explain_missing("decisions", level, run.files),
            "no_options": explain_missing("options", level, run.files),
            "no_sql": explain_no_sql(run),
        }

    def page(self, steps: Sequence[int], *, trades_from: int = 0) -> Json:
        """Consecutive frames with their legend. One that cannot be read says why in `problem`.

        The few trades before the frames, which are included, go back no further than `trades_from`.
        """
        legend = Legend(self.looks)
        frames = [self._frame(step, legend) for step in steps]
        since = max(steps[0] - _TRADE_MEMORY_STEPS, trades_from)
        earlier = self.run.latest_trades(since, steps[0] - 1, LATEST_TRADES)
        trades = [trade_data(trade, legend) for trade in reversed(earlier)]
        return {"frames": frames, "earlier_trades": trades, **legend.entries()}

    def plots(self, first: int, last: int) -> Json:
        return model_plots(self.run, self.looks, first, last)

    def _frame(self, step: int, legend: Legend) -> Json:
        try:
            return frame_data(self.run.frame(step), legend, self._looks_data, self._place_digits)
        except RecordingError as error:
            empty = FrameColumns.from_frame(PlaybackFrame(step, [], []))
            data = frame_data(empty, legend, self._looks_data, self._place_digits)
            return data | {"problem": str(error)}


def explain_no_sql(run: Run) -> str | None:
    if run.debug is not None:
        return None
    if run.files.twin_error is None:
        return "SQL needs the run’s .vmtrec, and it has none."
    return f"SQL needs the run’s .vmtrec. {run.files.twin_error}"


def _notice(run: Run) -> str | None:
    if run.drawn_from and run.files.twin_error:
        return f"{run.files.twin_error} {run.drawn_from}"
    return run.drawn_from or run.notice


def _describe_excerpt(run: Run, first: int, last: int) -> str | None:
    if (first, last) == (run.first_step, run.last_step):
        return None
    held = f"step {first:,}" if first == last else f"steps {first:,} to {last:,}"
    return f"This is an excerpt: {held} of a run from {run.first_step:,} to {run.last_step:,}."


def crowds(summaries: Summaries) -> list[Floats]:
    """The numbers of agents, resources and trades; zero where they were not recorded."""
    counts = summaries.agent_count, summaries.resource_count, summaries.trade_count
    return list(map(np.nan_to_num, counts))


def _largest_crowds(run: Run, samples: list[FrameColumns]) -> list[int]:
    """The most agents, resources and trades in any frame, which need not be a sample."""
    most = [[0, 0, 0], *([len(f.agents), len(f.resources), len(f.trades)] for f in samples)]
    for some in run.summaries(run.first_step, run.last_step):
        most.append([int(min(counts.max(), MAX_RESOURCES)) for counts in crowds(some)])
    return [max(counts) for counts in zip(*most, strict=True)]
