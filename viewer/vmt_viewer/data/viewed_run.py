"""A run as the viewer plays it: by the clock's position, and loaded in the background."""

import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import wait
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, TypeVar

from vmt_assets.themes import Theme
from vmt_recorder.errors import RecordingError
from vmt_recorder.formats.file_locks import is_being_recorded
from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.records import TradeRecord
from vmt_recorder.model.step_ranges import StepRanges
from vmt_recorder.model.values import Coded
from vmt_recorder.model.world import names_under
from vmt_recorder.progress import Job
from vmt_recorder.run.displayed import DisplayedRun
from vmt_recorder.run.events import MOST_TRADES, trades_until
from vmt_recorder.run.files import RunFiles
from vmt_recorder.run.histories import Overview
from vmt_recorder.run.run import Run
from vmt_view.looks import Looks
from vmt_view.pair import Pair
from vmt_view.state.view import ViewState
from vmt_view.summary import loading_state, summary_of
from vmt_viewer.data.details import Details
from vmt_viewer.data.loader import Loader
from vmt_viewer.data.searches import Searches
from vmt_viewer.paint.fonts import font_notices

T = TypeVar("T")

LATEST_TRADES = 8
_QUIET_SECONDS = 30


@dataclass(frozen=True, slots=True, eq=False)
class Moment:
    """`progress` of the way from the frame `before` to `frame`, which is number `index`."""

    index: int
    frame: FrameColumns
    before: FrameColumns
    progress: float


class ViewedRun(DisplayedRun):
    """What `draw` draws. A clock position is the number of a frame.

    By default a picture waits for all that it shows, so offscreen pictures are complete and
    repeatable. With `background` it shows what has loaded so far, and `loader.work` loads more.
    A `rival` is shown beside it, and closed with it. The two make a `pair`, and share their looks.
    A lesson may give either an `own_name`.
    """

    looks: Looks
    frames_kept: int
    _words: str

    def __init__(
        self,
        files: RunFiles,
        *,
        background: bool = False,
        rival: RunFiles | None = None,
        rival_of: "ViewedRun | None" = None,
    ) -> None:
        super().__init__(files)
        self._leader = rival_of or self
        self.loader = Loader(background=background)
        self.details = Details(self, background=background)
        self.rival = (
            None if rival is None else ViewedRun(rival, background=background, rival_of=self)
        )
        self.searches = Searches(self, self.rival)
        self.damage: str | None = None
        self.growing, self.replaced = is_being_written(files), False
        self._frames: OrderedDict[int, FrameColumns] = OrderedDict()
        self._latest: tuple[int, list[TradeRecord]] | None = None
        self._summary: tuple[Hashable, str] = None, ""
        self.pair: Pair | None = None
        self.own_name: str | None = None
        if rival_of is None:
            self._choose_looks()
            self.compare_again()

    @classmethod
    def open(
        cls, path: str | Path, *, debug: str | Path | None = None, compare: str | Path | None = None
    ) -> Self:
        """Open a run for offscreen drawing. Raises `RecordingError`."""
        with ExitStack() as undo:
            undo.callback((files := RunFiles.open(path, debug)).close)
            if (rival := None if compare is None else RunFiles.open(compare)) is not None:
                undo.callback(rival.close)
            viewed = cls(files, rival=rival)
            undo.pop_all()
        return viewed

    def load(self, key: Hashable, job: Callable[[], Job[None]]) -> None:
        if key not in self.loader and not self.loader.failure:
            self.loader.start(key, job())

    def waiting_for(self, read: Callable[[], T]) -> Job[T]:
        reading = self.details.thread.submit(read)
        while wait([reading], 0.002).not_done:
            yield
        return reading.result()

    def refresh(self) -> bool:
        """Take in what a live run has added, and retry what failed. True if anything changed."""
        before = self.last, self.growing, self.debug, self.replaced
        # Asked first, so that the files are read once more after their writer has gone.
        was_growing, self.growing = self.growing, is_being_written(self.files)
        if was_growing or self.growing or not (self.playback is None or self.playback.complete):
            try:
                super().refresh()
            except RecordingError as error:
                self.damage = str(error)
        self.replaced = self.files.replaced
        changed = before != (self.last, self.growing, self.debug, self.replaced)
        # A live run's scales are made anew each time that it has doubled, and when it ends.
        doubled = before[0].bit_length() < self.last.bit_length()
        is_due = (before[0] < 100 or doubled) and self.futures is None
        if changed and (is_due or not self.growing):
            self._leader._choose_looks()
        if not (changed or self.growing or self.problem):
            return False
        self.details.ask_again()
        self.loader.failure = None
        return True

    def close(self) -> None:
        self.searches.close()
        if self.rival is not None:
            self.rival.close()
        self.details.close()
        super().close()

    @property
    def both(self) -> list["ViewedRun"]:
        """This run, and its rival if it has one."""
        return [self] if self.rival is None else [self, self.rival]

    @property
    def other(self) -> "ViewedRun":
        """The other run of its pair."""
        return self.rival or self._leader

    @property
    def futures(self) -> Pair | None:
        """The pair, if its runs are kin."""
        return self.pair if self.pair and self.pair.is_kin else None

    @property
    def summary(self) -> str:
        """What came of the fork, as far as both futures are recorded and loaded."""
        pair = self.futures
        assert pair is not None
        if (key := (pair.last_step, self.looks, loading_state(pair))) != self._summary[0]:
            self._summary = key, summary_of(pair, self.looks)
        return self._summary[1]

    def compare_again(self) -> None:
        """Take in any repeats that have been saved since, and any names that have been given."""
        pair = None if self.rival is None else Pair.of(self, self.rival)
        if pair is not None:
            own: dict[Run, str | None] = {run: run.own_name for run in self.both}
            first, second = (own[run] or pair.name_of(run) for run in pair.runs)
            pair = replace(pair, names=(first, second))
        for run in self.both:
            run.pair = pair

    def named_steps(self, theme: Theme) -> list[tuple[int, str, str]]:
        """The phases and changes of the run, or of both futures, each with its colour."""
        if self.futures:
            return self.futures.named_steps(theme)
        return [(step, name, theme.muted) for step, name in Overview.of(self).named_steps]

    def prefix_of(self, run: "ViewedRun") -> str:
        """What begins a sentence about one of the runs on show."""
        if self.rival is None:
            return ""
        name = self.futures.name_of(run) if self.futures else run.own_name
        return f"{name or 'AB'[run is self.rival]}: "

    @property
    def problem(self) -> str | None:
        """Why the latest reading of the `.vmtrec` failed, if it did."""
        return self.details.problem or self.loader.failure

    @property
    def last(self) -> int:
        """The clock position of the last frame."""
        return len(self.frame_steps) - 1

    def looks_in(self, view: ViewState) -> Looks:
        """A live run's looks are made anew as it grows, and may then lack what was chosen."""
        try:
            return self.looks.by(view.color_by, view.size_by)
        except RecordingError:
            return self.looks

    def encoded(self, view: ViewState, color_by: str | None, size_by: str | None) -> ViewState:
        """The view, coloured and sized by what a user has named. Raises `RecordingError`."""
        looks = self.looks.by(color_by, size_by)
        return replace(view, color_by=looks.color_by, size_by=looks.size_by)

    def position_of(self, step: int) -> int:
        """The clock position of a step. Raises `RecordingError` for one outside the run."""
        self.check_step(step)
        return self.index_of(step)

    def no_frame_at(self, step: int) -> str | None:
        """Says which step is shown in place of this one, if it has no frame."""
        shown = self.step_at(self.index_of(step))
        return None if shown == step else f"Step {step:,} is not recorded; this is step {shown:,}."

    def step_at(self, index: int) -> int:
        return self.frame_steps[min(max(index, 0), self.last)]

    def frame_at(self, index: int) -> FrameColumns | None:
        """The frame at a clock position; None if it cannot be read, and `damage` says why."""
        if index not in self._frames:
            try:
                frame = self.frame_to_show(self.step_at(index))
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
        gliding = position < index and not self.gap_before(index)
        before = self.frame_at(index - 1) if gliding else None
        if (frame := self.frame_at(index)) is None:
            return None
        return Moment(index, frame, before or frame, position - index + 1 if before else 1.0)

    def notices(self, font: str | None = None, *, caveats: bool = True) -> list[str]:
        """Sentences on what this run and its rival lack, and on what is not shown of them.

        `caveats` are about the kind of model, and do not mean that anything went wrong. `font`
        is the user's own, if there is one.
        """
        omissions = [each for each in self.omissions if caveats or each not in self.lacks.caveats]
        own = [*filter(None, [self.drawn_from]), *omissions]
        if self.replaced:
            own.insert(0, self._replacement("This is the run as it was opened."))
        if crowded := Overview.of(self).crowded:
            own.append(
                f"There are over {MOST_TRADES:,} trades in {crowded}. The Economy plots count "
                f"them all; the rest of the picture takes the last {MOST_TRADES:,} of a step."
            )
        own += font_notices(self._words, font)
        if self.rival is None:
            return own
        both = zip(self.both, (own, self.rival.notices(font, caveats=caveats)), strict=True)
        return [self.prefix_of(run) + each for run, some in both for each in some]

    def require_in_place(self, consequence: str) -> None:
        """Raise `RecordingError` if the run's paths no longer lead to the files that are shown."""
        if self.files.replaced:
            raise RecordingError(self._replacement(consequence))

    def trades_up_to(self, moment: Moment) -> list[TradeRecord]:
        """The last few trades up to this moment, newest first."""
        frame, overview = moment.frame, Overview.of(self)
        trades = list(frame.trades[: -LATEST_TRADES - 1 : -1])
        known, earlier = self._latest or (-2, [])
        if known == moment.index:
            return earlier
        if len(trades) < LATEST_TRADES and known != moment.index - 1:
            if overview.through < frame.step - 1:
                return trades
            counts = overview.series["trade_count"].trace
            with suppress(RecordingError):
                earlier = trades_until(self, counts, frame.step - 1, LATEST_TRADES)
        self._latest = moment.index, (trades + earlier)[:LATEST_TRADES]
        return self._latest[1]

    def _replacement(self, consequence: str) -> str:
        return (
            f"The files of {self.name} have been replaced, moved or deleted. {consequence} "
            "Open it again for what is there now."
        )

    def _choose_looks(self) -> None:
        # The same for both runs, so that a colour means the same on either side.
        looks = Looks.of(*self.both)
        for run in self.both:
            run._words = _words_of(run, looks)
            run.looks, run.frames_kept = looks, min(max(200_000 // (looks.population + 1), 3), 16)


def _words_of(run: Run, looks: Looks) -> str:
    """The run's own words that a picture may show."""
    words = {run.title, *looks.goods, *looks.features, *names_under(run.metadata, "series")}
    words |= {phase.name for _, phase in run.phases} | {each.name for each in run.bookmarks.markers}
    words |= {change.name for change in run.changes}
    for survey in (looks.walkers, looks.tiles):
        texts = (column for _, column in survey.agents.columns() if isinstance(column, Coded))
        words |= {name for column in texts for name in column.names if name}
    return " ".join(sorted(word for word in words if not word.isascii()))


def is_being_written(files: RunFiles) -> bool:
    """Whether the files that are open are still being recorded, as a crashed run's are not."""
    path, lately = Path(files.main.filepath), False
    # Not every disk has locks.
    with suppress(OSError):
        lately = time.time() - path.stat().st_mtime < _QUIET_SECONDS
    unfinished = files.playback is not None and not files.playback.complete
    return (is_being_recorded(path) or (lately and unfinished)) and not files.replaced
