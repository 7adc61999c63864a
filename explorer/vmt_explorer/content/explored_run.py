"""An open run, as the front end asks for it."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict

from vmt_assets.sprites import sprite_svg
from vmt_explorer.content.frames import (
    MOST_AGENTS,
    MOST_RESOURCES,
    MOST_TRADES,
    frame_data,
    trade_data,
)
from vmt_explorer.content.history import crowds, history_of
from vmt_explorer.content.looks import Casting, Legend
from vmt_explorer.content.plain import Json
from vmt_recorder.analysis.explanation import explain_missing
from vmt_recorder.analysis.sources import source_of
from vmt_recorder.errors import RecordingError
from vmt_recorder.limits import MAX_RESOURCES
from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.frames import PlaybackFrame
from vmt_recorder.runs import Run

Bookmark = tuple[int, str]
"""A step and its name."""

MOST_PAGE_FRAMES = 64
MOST_PHASES = 500
LATEST_TRADES = 6
NO_SQL = "SQL needs the run’s .vmtrec, and it has none."
_TRADE_MEMORY_STEPS = 200
_PAGE_ROWS = 24_000
# Frames rebuilt from decisions cost a query each, and the first to be shown waits for its page.
_REBUILT_PAGE_FRAMES = 8
_REBUILT = (
    "This run has no .vmtplay, so it is drawn from its decisions. "
    "Resources are those of the nearest snapshot."
)


class ExploredRun:
    """The frames that `run` holds now. The caller closes `run`."""

    def __init__(self, run: Run, casting: Casting, bookmarks: Sequence[Bookmark] = ()) -> None:
        self.run = run
        self.source = source_of(run)
        self.history = history_of(self.source.file)
        self._casting = casting
        self._bookmarks = bookmarks
        samples = self._samples()
        self._world = world = self.source.world
        self._cast = casting(world, samples)
        agents, resources, trades = self._largest_crowds(samples)
        self.overcrowded = agents > MOST_AGENTS or resources > MOST_RESOURCES
        rows = agents * 4 + resources + min(trades, MOST_TRADES)
        most = _REBUILT_PAGE_FRAMES if run.playback is None else MOST_PAGE_FRAMES
        self.page_frames = min(max(_PAGE_ROWS // (rows + 1), 1), most)
        # Enough to place an agent within a hundred-thousandth of the world, wherever that lies.
        side = min(world.width, world.height)
        reach = max(abs(world.x_min) + world.width, abs(world.y_min) + world.height)
        self._place_digits = min(5 + math.ceil(math.log10(reach) - math.log10(side)), 17)

    @property
    def title(self) -> str:
        metadata = self.run.metadata
        return str(metadata.get("title") or metadata.get("scenario_name") or self.run.name)

    def caught_up(self) -> "ExploredRun":
        """The same run, with what has been recorded since it was opened."""
        run = self.run
        run.refresh()
        same = self.source.file.last_step == self.history.steps[-1]
        return self if same else ExploredRun(run, self._casting, self._bookmarks)

    def outline(self, steps: Sequence[int]) -> Json:
        """What the page needs before any frame, for these steps of the run."""
        run, first, last = self.run, steps[0], steps[-1]
        level = None if run.debug is None else run.debug.level
        seed = run.metadata.get("seed")
        return {
            "title": self.title,
            "seed": None if seed is None else str(seed),
            "notice": run.notice if self.source.has_playback else _REBUILT,
            "omissions": list(run.omissions),
            "world": asdict(self._world),
            "home_svg": sprite_svg("home"),
            "first_step": first,
            "last_step": last,
            "steps": None if len(steps) == last - first + 1 else list(steps),
            "page_frames": self.page_frames,
            "phases": self._phases(first, last),
            "bookmarks": [
                {"step": step, "name": name}
                for step, name in sorted(self._bookmarks)
                if first <= step <= last
            ],
            "no_decisions": explain_missing("decisions", level),
            "no_options": explain_missing("options", level),
            "no_sql": NO_SQL if run.debug is None else None,
        }

    def page(self, steps: Sequence[int]) -> Json:
        """Consecutive frames with their legend. One that cannot be read says why in `problem`."""
        legend = Legend(self._cast)
        frames = [self._frame(step, legend) for step in steps]
        since = max(steps[0] - _TRADE_MEMORY_STEPS, 0)
        earlier = self.history.last_trades(since, steps[0] - 1, LATEST_TRADES)
        trades = [trade_data(trade, legend) for trade in earlier]
        return {"frames": frames, "earlier_trades": trades, **legend.entries()}

    def _frame(self, step: int, legend: Legend) -> Json:
        try:
            return frame_data(self.source.frame(step), legend, self._place_digits)
        except RecordingError as error:
            empty = FrameColumns.from_frame(PlaybackFrame(step, [], []))
            return frame_data(empty, legend, self._place_digits) | {"problem": str(error)}

    def _samples(self) -> list[FrameColumns]:
        steps, frames = self.history.steps, []
        for step in sorted({steps[0], steps[(len(steps) - 1) // 2], steps[-1]}):
            with suppress(RecordingError):
                frames.append(self.source.frame(step))
        return frames

    def _largest_crowds(self, samples: list[FrameColumns]) -> list[int]:
        """The most agents, resources and trades in any frame, which need not be a sample."""
        most = [[0, 0, 0], *([len(f.agents), len(f.resources), len(f.trades)] for f in samples)]
        for _, totals in self.history.totals(self.history.steps[0], self.history.steps[-1]):
            most.append([int(min(counts.max(), MAX_RESOURCES)) for counts in crowds(totals)])
        return [max(counts) for counts in zip(*most, strict=True)]

    def _phases(self, first: int, last: int) -> list[Json]:
        # The phase that is under way at the first step is listed there.
        names = {max(step, first): p.name for step, p in self.source.phases if step <= last}
        return [{"step": step, "name": name} for step, name in names.items()][:MOST_PHASES]
