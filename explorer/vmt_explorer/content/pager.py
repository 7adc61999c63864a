"""A run in the form that the browser loads: a summary, then batches ("pages") of frames."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from functools import lru_cache

import numpy as np

from vmt_explorer.content.arrangement_data import world_to_json
from vmt_explorer.content.diagrams import diagram_menu
from vmt_explorer.content.frame_data import (
    MAX_PAGE_AGENTS,
    MAX_PAGE_RESOURCES,
    frames_to_json,
    trade_to_json,
)
from vmt_explorer.content.json_values import Json
from vmt_explorer.content.legend import LegendIndex
from vmt_explorer.content.looks_data import AppearanceTables
from vmt_explorer.content.series import HISTORY_LOCK, clock_to_json
from vmt_recorder.accounts import explain_not_recorded
from vmt_recorder.errors import RecordingError
from vmt_recorder.limits import MAX_RESOURCES
from vmt_recorder.model import Floats, FrameColumns, PlaybackFrame, StepRanges, SummaryColumns
from vmt_recorder.run import MAX_TRADES_SHOWN, RunReader, named_steps
from vmt_view.arrangement.arranger import Arranger
from vmt_view.comparison import RunComparison
from vmt_view.frame_table import LoadedRun
from vmt_view.links import count_links
from vmt_view.looks import Looks
from vmt_view.plots import price_title
from vmt_view.world_rules import RULES

MAX_PAGE_FRAMES = 64
MAX_PHASES = 500
MAX_EARLIER_TRADES = 6
_EARLIER_TRADE_STEPS = 200
_ROWS_PER_PAGE = 24_000
# A frame rebuilt from decisions costs a query, and the first frame waits for its whole page.
_MAX_REBUILT_PAGE_FRAMES = 8


class FramePager:
    """Serves a run as JSON: a summary (`outline`), and batches of frames (`frame_page`).

    The batch size is fixed from the frames recorded so far. `looks`, the colours and shapes to draw
    with, defaults to the run's own. With `x` or `y`, the world is a scatter of those features;
    a name that the run does not have raises `RecordingError`.
    """

    def __init__(
        self,
        run: RunReader,
        looks: Looks | None = None,
        *,
        x: str | None = None,
        y: str | None = None,
    ) -> None:
        self.run = run = run if isinstance(run, LoadedRun) else LoadedRun(run.files)
        samples = run.sample_frames()
        self._whole_run, own_looks = run, looks if looks and looks.run_count == 1 else Looks(run)
        arranger, self._axis_choices = Arranger(own_looks, run), list(own_looks.features)
        self.axes = arranger.match_axes(x, y)
        self.looks = looks if looks and looks.run_count > 1 else arranger.looks(self.axes)
        self._arrangement = arranger.arrangement(run, self.axes)
        self._scatters = lru_cache(4)(lambda x, y: FramePager(run, own_looks, x=x, y=y))
        world = self._arrangement.world
        self._appearance = AppearanceTables(self.looks)
        self.color_choices = [each.color_by for each in self._appearance.colors]
        self.size_choices = [each.size_by for each in self._appearance.sizes]
        ids = {each for frame in samples for each in frame.agents.id[:MAX_PAGE_AGENTS].tolist()}
        self._names = {
            str(each): name for each in sorted(ids) if (name := run.names.unique_name(each))
        }
        agents, resources, trades = _largest_counts(run, samples)
        self._most_agents = agents
        self.overcrowded = agents > MAX_PAGE_AGENTS or resources > MAX_PAGE_RESOURCES
        edges = max((len(frame.edges) for frame in samples), default=0)
        edges += max((count_links(frame.agents) for frame in samples), default=0) // 4
        rows = agents * 4 + resources + edges + min(trades, MAX_TRADES_SHOWN)
        limit = MAX_PAGE_FRAMES if run.has_playback else _MAX_REBUILT_PAGE_FRAMES
        self.page_frames = min(max(_ROWS_PER_PAGE // (rows + 1), 1), limit)
        # Enough digits to place an agent within 1/100,000 of the world, whatever its origin.
        side = min(world.width, world.height)
        reach = max(abs(world.x_min) + world.width, abs(world.y_min) + world.height)
        self._position_digits = min(5 + math.ceil(math.log10(reach) - math.log10(side)), 17)

    def truncated_at(self, last_step: int) -> "FramePager":
        """Return a `FramePager` of the run cut off at `last_step`, so that it has no later data."""
        shortened = LoadedRun(self.run.files)
        shortened.frame_steps = self.run.steps_between(self.run.first_step, last_step)
        pager = FramePager(shortened, x=self.axes.x, y=self.axes.y)
        pager._whole_run = self._whole_run
        return pager

    def with_looks(self, looks: Looks) -> "FramePager":
        """Return a pager of the same steps with other looks, such as those of a pair of runs."""
        pager = FramePager(self.run, looks, x=self.axes.x, y=self.axes.y)
        pager._whole_run = self._whole_run
        return pager

    def with_axes(self, x: str | None, y: str | None) -> "FramePager":
        """Return a pager of the same run as a scatter, or this one if no feature is named."""
        return self if x is None and y is None else self._scatters(x, y)

    def outline(self, steps: Sequence[int], comparison: RunComparison | None = None) -> Json:
        """Return what the page needs before it loads any frame: title, world, phases and so on."""
        run, first, last = self.run, steps[0], steps[-1]
        level = None if run.debug is None else run.level
        seed = run.metadata.get("seed")
        named = named_steps(run.phases, run.changes)
        phases = [{"step": step, "name": name} for step, name in named if first <= step <= last]
        with HISTORY_LOCK:
            diagrams = diagram_menu(run, self.looks, comparison)
        return {
            "title": run.title,
            "seed": None if seed is None else str(seed),
            "notice": _describe_missing_file(run),
            "excerpt": _describe_excerpt(self._whole_run, first, last),
            "omissions": list(run.omissions),
            "world": world_to_json(self._arrangement),
            "axes": self.axes._asdict() | {"choices": self._axis_choices},
            "looks": self._appearance.outline(),
            "diagrams": diagrams,
            "is_economy": self.looks.is_economy,
            "has_only_series": self.looks.has_only_series and not self._most_agents,
            "knows_trades": run.reports_trades,
            "price_title": price_title(run.market),
            "rules": asdict(RULES),
            "population": self.looks.population,
            "names": self._names,
            "first_step": first,
            "last_step": last,
            "steps": None if len(steps) == last - first + 1 else list(steps),
            "clock": clock_to_json(run.shown_clock, steps),
            "page_frames": self.page_frames,
            "phases": phases[:MAX_PHASES],
            "bookmarks": [
                {"step": mark.step, "name": mark.name}
                for mark in run.bookmarks.markers
                if first <= mark.step <= last
            ],
            "no_decisions": explain_not_recorded("decisions", level, run.files),
            "no_options": explain_not_recorded("options", level, run.files),
            "no_sql": explain_no_sql(run),
        }

    def frame_page(self, steps: Sequence[int], *, trades_from: int = 0) -> Json:
        """Return consecutive frames with their legend. An unreadable frame has a `problem` message.

        A few trades from before the frames are included, back to step `trades_from` at most.
        """
        legend = LegendIndex(self.looks)
        read, problems = zip(*map(self._read_frame, steps), strict=True)
        tools = self._arrangement, self.run.names, legend, self._appearance, self._position_digits
        found = zip(frames_to_json([*read], *tools), problems, strict=True)
        frames = [frame | {"problem": problem} for frame, problem in found]
        since = max(steps[0] - _EARLIER_TRADE_STEPS, trades_from)
        earlier = self.run.latest_trades(since, steps[0] - 1, MAX_EARLIER_TRADES)
        trades = [trade_to_json(trade, self.run.names, legend) for trade in reversed(earlier)]
        return {"frames": frames, "earlier_trades": trades, **legend.to_json()}

    def _read_frame(self, step: int) -> tuple[FrameColumns, str | None]:
        """Return a step's frame or, if it is unreadable, an empty one and the reason."""
        try:
            frame = self.run.frame(step)
        except RecordingError as error:
            return FrameColumns.from_frame(PlaybackFrame(step, [], [])), str(error)
        # Its traders are named later, when it may no longer be among the recent frames.
        if frame.trades:
            self.run.names.learn(frame.agents)
        return frame, None


def explain_no_sql(run: RunReader) -> str | None:
    """Return a message on why SQL queries cannot be run on this recording, or None if they can."""
    if run.debug is not None:
        return None
    if run.files.companion_error is None:
        return "SQL needs the run’s .vmtrec, and it has none."
    return f"SQL needs the run’s .vmtrec. {run.files.companion_error}"


def _describe_missing_file(run: RunReader) -> str | None:
    if run.no_playback_notice and run.files.companion_error:
        return f"{run.files.companion_error} {run.no_playback_notice}"
    return run.no_playback_notice or run.notice


def _describe_excerpt(run: RunReader, first: int, last: int) -> str | None:
    """Return a notice that only these steps are shown, or None if that is all of them."""
    if (first, last) == (run.first_step, run.last_step):
        return None
    held = StepRanges([(first, last)])
    return f"This is an excerpt: {held} of a run from {run.first_step:,} to {run.last_step:,}."


def step_counts(summaries: SummaryColumns) -> list[Floats]:
    """Return each step's agent, resource and trade counts, with zero for any not recorded."""
    counts = summaries.agent_count, summaries.resource_count, summaries.trade_count
    return list(map(np.nan_to_num, counts))


def _largest_counts(run: RunReader, samples: list[FrameColumns]) -> list[int]:
    """Return the largest agent, resource and trade counts in any frame of the run."""
    sizes = [[0, 0, 0], *([len(f.agents), len(f.resources), len(f.trades)] for f in samples)]
    for chunk in run.summaries(run.first_step, run.last_step):
        sizes.append([int(min(counts.max(), MAX_RESOURCES)) for counts in step_counts(chunk)])
    return [max(counts) for counts in zip(*sizes, strict=True)]
