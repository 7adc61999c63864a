"""An open run, with everything that pictures of it need."""

import time
from collections import OrderedDict
from collections.abc import Hashable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, TypeVar

from vmt_recorder.errors import RecordingError
from vmt_recorder.file_locks import is_being_recorded
from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.records import TradeRecord
from vmt_recorder.model.step_ranges import StepRanges
from vmt_recorder.playback import scans
from vmt_recorder.runs import Run, open_run
from vmt_viewer.data.bookmarks import Bookmarks
from vmt_viewer.data.cast import Cast
from vmt_viewer.data.details import Details
from vmt_viewer.data.events import MOST_TRADES, trades_until
from vmt_viewer.data.histories import History, Life, Network, Overview, Prices, Traffic
from vmt_viewer.data.loader import Loader
from vmt_viewer.data.searches import Searches
from vmt_viewer.data.series import Trace

H = TypeVar("H", bound=History)

LATEST_TRADES = 8
_LIVES_KEPT = 4
_QUIET_SECONDS = 30


@dataclass(frozen=True, slots=True, eq=False)
class Moment:
    """`progress` of the way from the frame `before` to `frame`, which is number `index`."""

    index: int
    frame: FrameColumns
    before: FrameColumns
    progress: float


class ViewedRun:
    """The source of `draw`. It closes `run` when it is closed itself.

    By default a picture waits for all that it shows, so offscreen pictures are complete and
    repeatable. With `background` it shows what has loaded so far, and `loader.work` loads more.
    A `rival` is shown beside it, and closed with it.
    """

    cast: Cast

    def __init__(self, run: Run, *, background: bool = False, rival: Run | None = None) -> None:
        self.run = run
        self.reader = reader = run.require_playback()
        self.path = Path(reader.filepath)
        self.loader = Loader(background=background)
        self.details = Details(run, background=background)
        self.bookmarks = Bookmarks(self.path)
        self.rival = None if rival is None else ViewedRun(rival, background=background)
        self.searches = Searches(run, rival)
        self.damage: str | None = None
        self.growing, self.replaced, self.lacks = is_being_written(run), False, run.lacks
        self._omissions = self.lacks.sentences()
        self._frames: OrderedDict[int, FrameColumns] = OrderedDict()
        self._lives: OrderedDict[int, Life] = OrderedDict()
        self._overview, self._network = Overview(reader), Network(reader)
        self._traffic, self._prices = Traffic(reader), Prices(reader)
        self._latest: tuple[int, list[TradeRecord]] | None = None
        self._metrics_asked = False
        self.frames_kept = 2
        self._survey()

    @classmethod
    def open(
        cls, path: str | Path, *, debug: str | Path | None = None, compare: str | Path | None = None
    ) -> Self:
        """Open a run for offscreen drawing. Raises `RecordingError`."""
        with ExitStack() as undo:
            run = undo.enter_context(open_run(path, debug=debug))
            rival = None if compare is None else undo.enter_context(open_run(compare))
            viewed = cls(run, rival=rival)
            undo.pop_all()
        return viewed

    @property
    def both(self) -> list["ViewedRun"]:
        """This run, and its rival if it has one."""
        return [self] if self.rival is None else [self, self.rival]

    @property
    def last(self) -> int:
        """The clock position of the last frame."""
        return len(self.reader) - 1

    @property
    def title(self) -> str:
        metadata = self.reader.metadata
        return str(metadata.get("title") or metadata.get("scenario_name") or self.path.stem)

    def position_of(self, step: int) -> int:
        """The clock position of a step. Raises `RecordingError` for one outside the run."""
        first, last = self.reader.first_step, self.reader.last_step
        if not first <= step <= last:
            raise RecordingError(
                f"{self.path.name} has no step {step:,}. Choose one from {first:,} to {last:,}."
            )
        return self.reader.index_of(step)

    def no_frame_at(self, step: int) -> str | None:
        """Says which step is shown in place of this one, if it has no frame."""
        shown = self.step_at(self.reader.index_of(step))
        return None if shown == step else f"Step {step:,} is not recorded; this is step {shown:,}."

    def step_at(self, index: int) -> int:
        return self.reader.step_at(min(max(index, 0), self.last))

    def frame(self, index: int) -> FrameColumns | None:
        """The frame at a clock position; None if it cannot be read, and `damage` says why."""
        if index not in self._frames:
            try:
                frame = self.reader.get_columns(self.step_at(index))
            except RecordingError as error:
                self.damage = str(error)
                return None
            self._frames[index] = replace(frame, trades=frame.trades[-MOST_TRADES:])
        self._frames.move_to_end(index)
        while len(self._frames) > self.frames_kept:
            self._frames.popitem(last=False)
        return self._frames[index]

    def gap_before(self, index: int) -> StepRanges:
        """The steps with no frame that lie just before a clock position."""
        return StepRanges([(self.step_at(index - 1) + 1, self.step_at(index) - 1)])

    def moment(self, position: float) -> Moment | None:
        """Nothing glides across a gap: the frame after one is shown at once."""
        position = min(max(position, 0), self.last)
        index = -int(-position // 1)
        before = self.frame(index - 1) if position < index and not self.gap_before(index) else None
        frame = self.frame(index)
        if frame is None:
            return None
        return Moment(index, frame, before or frame, position - index + 1 if before else 1.0)

    def has_agent(self, agent_id: int, index: int) -> bool:
        """Whether the agent ever lives. It is looked for first in the frame at `index`."""
        if not -(2**63) < agent_id < 2**63:
            return False
        frame, reader = self.frame(index), self.reader
        if frame is not None and frame.agents.row_of(agent_id) is not None:
            return True
        return any(scans.agent_track(reader, agent_id, reader.first_step, reader.last_step))

    def notices(self) -> list[str]:
        """Sentences on what this run and its rival lack, and on what is not shown of them."""
        own = list(self._omissions)
        if self.replaced:
            own.insert(0, self._replacement("This is the run as it was opened."))
        if crowded := self.overview().crowded:
            own.append(
                f"There are over {MOST_TRADES:,} trades in {crowded}. The Economy plots count "
                f"them all; the rest of the picture takes the last {MOST_TRADES:,} of a step."
            )
        if self.rival is None:
            return own
        return [f"A: {each}" for each in own] + [f"B: {each}" for each in self.rival.notices()]

    def require_in_place(self, consequence: str) -> None:
        """Raise `RecordingError` if the run's paths no longer lead to the files that are shown."""
        if self.run.replaced:
            raise RecordingError(self._replacement(consequence))

    def overview(self) -> Overview:
        return self._loaded("overview", self._overview)

    def network(self) -> Network:
        return self._loaded("network", self._network)

    def traffic(self) -> Traffic:
        return self._loaded("traffic", self._traffic)

    def prices(self) -> Prices:
        return self._loaded("prices", self._prices)

    def life(self, agent_id: int) -> Life:
        if agent_id not in self._lives:
            self._lives[agent_id] = Life(self.reader, agent_id)
        self._lives.move_to_end(agent_id)
        if len(self._lives) > _LIVES_KEPT:
            self.loader.cancel(("life", self._lives.popitem(last=False)[0]))
        return self._loaded(("life", agent_id), self._lives[agent_id])

    def metrics(self) -> dict[str, Trace]:
        if not self._metrics_asked and "metrics" not in self.loader:
            self._metrics_asked = True
            self.loader.start("metrics", self.details.load_metrics(self.reader.last_step))
        return {name: series.trace for name, series in self.details.metrics.items()}

    def latest_trades(self, moment: Moment) -> list[TradeRecord]:
        """The last few trades up to this moment, newest first."""
        frame, overview = moment.frame, self.overview()
        trades = list(frame.trades[: -LATEST_TRADES - 1 : -1])
        known, earlier = self._latest or (-2, [])
        if known == moment.index:
            return earlier
        if len(trades) < LATEST_TRADES and known != moment.index - 1:
            if overview.through < frame.step - 1:
                return trades
            counts = overview.series["trade_count"].trace
            earlier = trades_until(self.reader, counts, frame.step - 1, LATEST_TRADES)
        self._latest = moment.index, (trades + earlier)[:LATEST_TRADES]
        return self._latest[1]

    def refresh(self) -> bool:
        """Take in what a live run has added, and retry what failed. True if anything changed."""
        before = self.last, self.growing, self.run.debug, self.replaced
        # Asked first, so that the files are read once more after their writer has gone.
        was_growing, self.growing = self.growing, is_being_written(self.run)
        if not self.reader.complete or was_growing or self.growing:
            try:
                self.run.refresh()
            except RecordingError as error:
                self.damage = str(error)
        self.replaced = self.run.replaced
        changed = before != (self.last, self.growing, self.run.debug, self.replaced)
        if changed or self.growing:
            self.lacks = self.run.lacks
            self._omissions = self.lacks.sentences()
        if changed and before[0] < 100:
            self._survey()
        if changed or self.growing or self.details.problem:
            self.details.ask_again()
            self._metrics_asked = False
            return True
        return False

    def close(self) -> None:
        self.searches.close()
        if self.rival is not None:
            self.rival.close()
        self.details.close()
        self.run.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _replacement(self, consequence: str) -> str:
        return (
            f"The files of {self.run.name} have been replaced, moved or deleted. {consequence} "
            "Open it again for what is there now."
        )

    def _survey(self) -> None:
        samples = [
            run.frame(n) for run in self.both for n in sorted({0, run.last // 2, run.last})[::-1]
        ]
        self.world = self.reader.world
        # One cast for both runs, so that a colour means the same on either side.
        cast = Cast.of(self.world, [frame for frame in samples if frame])
        for run in self.both:
            run.cast = cast
        self.frames_kept = min(max(200_000 // (self.cast.population + 1), 3), 16)

    def _loaded(self, key: Hashable, history: H) -> H:
        if not history.complete and key not in self.loader:
            self.loader.start(key, history.catch_up())
        return history


def is_being_written(run: Run) -> bool:
    """Whether the files that are open are still being recorded, as a crashed run's are not."""
    reader, lately = run.require_playback(), False
    # Not every disk has locks.
    with suppress(OSError):
        lately = time.time() - Path(reader.filepath).stat().st_mtime < _QUIET_SECONDS
    return (is_being_recorded(run.path) or (lately and not reader.complete)) and not run.replaced
