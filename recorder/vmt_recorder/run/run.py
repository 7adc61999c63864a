"""The one open run."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.formats.file_locks import is_being_recorded
from vmt_recorder.formats.vmtplay.reader import PlaybackReader
from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.model.columns import AgentColumns, FrameColumns
from vmt_recorder.model.frames import PlaybackFrame
from vmt_recorder.model.losses import unknown_counts
from vmt_recorder.model.means import mean_price, mean_utility
from vmt_recorder.model.records import Phase, RecordingLevel, StepSummary, TradeRecord
from vmt_recorder.model.step_ranges import StepRanges
from vmt_recorder.model.summaries import Summaries
from vmt_recorder.model.values import Ints
from vmt_recorder.model.world import World, goods_named
from vmt_recorder.progress import Job, finished
from vmt_recorder.run.bookmarks import Bookmarks
from vmt_recorder.run.files import RunFiles
from vmt_recorder.run.frame_sources import FrameSource, RebuiltFrames, StoredFrames
from vmt_recorder.run.names import Names
from vmt_recorder.run.omissions import Omissions, find_omissions
from vmt_recorder.run.policy import Policy, RuleChange, changes_in
from vmt_recorder.run.rebuilt_frames import EXACT_FIELDS, keeps_attributes
from vmt_recorder.signatures import stem_of

T = TypeVar("T")

_CHANGED_BY_GROWTH = (
    "metadata",
    "level",
    "world",
    "phases",
    "changes",
    "lacks",
    "unseen",
    "unexplained",
    "frame_steps",
    "_snapshot_steps",
)


class Run:
    """A recording, read from whichever of its two files there are.

    It keeps to the files that it opened, and to the steps that they held at the last `refresh`.
    Ranges of steps include both ends.
    """

    def __init__(self, files: RunFiles) -> None:
        self.files = files
        self.path = Path(files.main.filepath)
        self.name = stem_of(self.path).name
        self.kept: dict[Hashable, Any] = {}
        """What has been gathered about the run so far: see `histories`."""
        self._live = is_being_recorded(self.path)
        self._source: FrameSource = (
            StoredFrames(files.main)
            if isinstance(files.main, PlaybackReader)
            else RebuiltFrames(files.main)
        )

    def refresh(self) -> bool:
        """Take in what a run that is still going has written. True if a `.vmtplay` grew."""
        grew = self.files.refresh()
        was_live, self._live = self._live, is_being_recorded(self.path) and not self.files.replaced
        if grew or was_live or self._live:
            for name in _CHANGED_BY_GROWTH:
                vars(self).pop(name, None)
        return grew

    def close(self) -> None:
        self.files.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # What the run is.

    @property
    def playback(self) -> PlaybackReader | None:
        return self.files.playback

    @property
    def debug(self) -> SimulationRecording | None:
        return self.files.debug

    @property
    def notice(self) -> str | None:
        """What is amiss with the run's other file, if anything."""
        return self.files.notice

    @cached_property
    def metadata(self) -> dict[str, Any]:
        return self._source.metadata()

    @property
    def title(self) -> str:
        return str(self.metadata.get("title") or self.metadata.get("scenario_name") or self.name)

    @cached_property
    def level(self) -> RecordingLevel:
        """How much the `.vmtrec` holds; SUMMARY if there is none."""
        return RecordingLevel.SUMMARY if self.debug is None else self.debug.level

    @property
    def is_live(self) -> bool:
        """Whether it was still being recorded at the last `refresh`."""
        return self._live

    @property
    def has_playback(self) -> bool:
        return self.playback is not None

    @property
    def has_agents(self) -> bool:
        return self.has_playback or self.level >= RecordingLevel.ECONOMIC

    @cached_property
    def world(self) -> World:
        """The space and the goods. Without a stated size, the space is all that the run covers."""
        return World.of(self.metadata, lambda: self.frame(self.first_step), self._source.bounds)

    @cached_property
    def phases(self) -> list[tuple[int, Phase]]:
        """Each phase, with its first step."""
        return self._source.phases()

    @cached_property
    def changes(self) -> list[RuleChange]:
        """What the simulation changed in its own rules, as far as the run has got."""
        return [change for change in changes_in(self.metadata) if change.step <= self.last_step]

    def policy(self, step: int) -> Policy:
        return Policy.at(self.metadata, self.changes, step)

    @cached_property
    def names(self) -> Names:
        return Names(self.samples())

    @cached_property
    def bookmarks(self) -> Bookmarks:
        return Bookmarks(self.path)

    # What it lacks.

    @property
    def omissions(self) -> tuple[str, ...]:
        """What the recording lacks, in sentences. Empty if it is whole."""
        return self.lacks.sentences()

    @cached_property
    def lacks(self) -> Omissions:
        """The same, as sets of steps. A `.vmtrec` that cannot be read is left out of account."""
        if self.has_playback and self.notice is None:
            with suppress(RecordingError):
                return find_omissions(self.playback, self.debug)
        return find_omissions(self.playback, None if self.has_playback else self.debug)

    @cached_property
    def unseen(self) -> StepRanges:
        """The steps that were taken, and that these files cannot show."""
        return self.lacks.lost if self.has_playback else self.lacks.lost | self.lacks.undecided

    @cached_property
    def unexplained(self) -> StepRanges:
        """Steps that follow an unseen one. Their frames hold the world, but not what was done."""
        return StepRanges((last + 1, last + 1) for _, last in self.unseen)

    @property
    def is_whole(self) -> bool:
        """Whether a check that passes has seen every step that it should have."""
        return not (self.unseen or self.lacks.no_step_seen)

    @property
    def drawn_from(self) -> str | None:
        """For a run with no `.vmtplay`, what a picture of it can and cannot show."""
        if self.has_playback:
            return None
        lacks = f"This run has no {'usable ' * bool(self.files.twin_error)}.vmtplay"
        if not self.has_agents:
            return f"{lacks}, and its .vmtrec holds only totals: no agent is drawn."
        return (
            f"{lacks}, so it is drawn from its decisions. "
            "Resources are those of the nearest snapshot."
        ) + " A network's edges are not kept in it." * bool(self.metadata.get("laid_out"))

    @property
    def knows_trades(self) -> bool:
        """False if the simulation does not report its trades, so that it may have had any."""
        return "trade_count" not in unknown_counts(self.metadata)

    @property
    def knows_attributes(self) -> bool:
        """Whether attributes and states are held at every step, and not only at snapshots."""
        return self.has_playback or keeps_attributes(self.metadata)

    def exact_fields(self, step: int) -> frozenset[str]:
        """Which of the agents' fields, "resources" and "edges" are exact in this step's frame."""
        whole = frozenset((*AgentColumns.__slots__, "resources"))
        if self.has_playback or step in self._snapshot_steps:
            return whole | {"edges"} if self.has_playback else whole
        return EXACT_FIELDS | {"attributes", "states"} if self.knows_attributes else EXACT_FIELDS

    @cached_property
    def _snapshot_steps(self) -> frozenset[int]:
        return frozenset(self.debug.snapshot_steps() if self.debug is not None else ())

    # Its steps.

    @cached_property
    def frame_steps(self) -> Sequence[int]:
        """The step of every frame: a `range` unless there are gaps. Raises if there is none."""
        if not (steps := self._source.steps()):
            raise RecordingError(f"{self.path} holds no steps: its run has not begun.")
        return steps

    @property
    def has_begun(self) -> bool:
        """Whether it has a frame."""
        main = self.files.main
        return len(main) > 0 if isinstance(main, PlaybackReader) else main.last_step is not None

    @property
    def first_step(self) -> int:
        return self.frame_steps[0]

    @property
    def last_step(self) -> int:
        return self.frame_steps[-1]

    def steps_between(self, first: int, last: int) -> Sequence[int]:
        steps = self.frame_steps
        return steps[bisect_left(steps, first) : bisect_right(steps, last)]

    def index_of(self, step: int) -> int:
        """The number of the frame at or before `step`; of the first frame, if there is none."""
        return max(bisect_right(self.frame_steps, step) - 1, 0)

    def check_step(self, step: int) -> None:
        if not self.first_step <= step <= self.last_step:
            raise RecordingError(
                f"{self.path} has no step {step:,}. "
                f"Choose one from {self.first_step:,} to {self.last_step:,}."
            )

    # What is in them.

    def frame(self, step: int) -> FrameColumns:
        return self._source.frame(step)

    def frame_to_show(self, step: int) -> FrameColumns:
        """The frame or, if the run holds only totals, an empty one."""
        empty = PlaybackFrame(step, [], [])
        return self.frame(step) if self.has_agents else FrameColumns.from_frame(empty)

    def frames(self, first: int, last: int, *, skip_damage: bool = False) -> Iterator[FrameColumns]:
        return self._source.frames(first, last, skip_damage)

    def displayed_text(self, text: str) -> str:
        """Text from the `.vmtrec`, such as a reason, as it should be shown."""
        return text

    def samples(self) -> list[FrameColumns]:
        """Those of the last, the middle and the first frame that can be read."""
        steps, frames = self.frame_steps, []
        for step in dict.fromkeys((steps[-1], steps[(len(steps) - 1) // 2], steps[0])):
            with suppress(RecordingError):
                frames.append(self.frame(step))
        return frames

    def summaries(self, first: int, last: int) -> Iterator[Summaries]:
        """A few steps at a time. No frame is decoded, but a `.vmtplay` rounds utility and price."""
        unknown = unknown_counts(self.metadata)
        for some in self._source.summaries(first, last):
            blanks: Any = dict.fromkeys(unknown, np.full(len(some.step), np.nan))
            yield replace(some, **blanks) if unknown else some

    def step_summaries(self, first: int, last: int) -> Iterator[StepSummary]:
        """The same, a step at a time."""
        return (summary for some in self.summaries(first, last) for summary in some.rows())

    def exact_summaries(self, first: int, last: int) -> Iterator[StepSummary]:
        summaries = self.step_summaries(first, last)
        if not self.has_playback:
            return summaries
        goods = goods_named(self.metadata)
        return (
            replace(
                summary,
                avg_utility=mean_utility(frame.agents.utility, [0, len(frame.agents)])[0],
                price=mean_price(frame.trades, goods),
            )
            for frame, summary in zip(self.frames(first, last), summaries, strict=True)
        )

    def track(self, agent_id: int, first: int, last: int) -> Iterator[tuple[Ints, AgentColumns]]:
        """The steps at which an agent is alive, and its row at each, a few at a time."""
        return self._source.track(agent_id, first, last)

    def full_track(
        self, agent_id: int, first: int, last: int
    ) -> Iterator[tuple[Ints, AgentColumns]]:
        """Like `track`, but from a lone `.vmtrec` it also gives attributes and states, slowly."""
        if self.has_playback or not keeps_attributes(self.metadata):
            yield from self.track(agent_id, first, last)
        elif self.has_agents:
            for frame in self.frames(first, last):
                if agent_id in frame.agents.id:
                    yield np.array([frame.step]), frame.agents.take(frame.agents.id == agent_id)

    def has_agent(self, agent_id: int, near: int) -> bool:
        """Whether the agent ever lives. It is looked for first from step `near` on."""
        spans = (near, self.last_step), (self.first_step, near)
        return -(2**63) < agent_id < 2**63 and any(any(self.track(agent_id, *s)) for s in spans)

    def trades_by_step(self, first: int, last: int) -> Iterator[Sequence[TradeRecord]]:
        """The trades of each step that has any. Damage is passed over."""
        return self._source.trades_by_step(first, last)

    def latest_trades(self, first: int, last: int, most: int) -> list[TradeRecord]:
        """The last so many trades of a range, newest first."""
        return self._source.latest_trades(first, last, most)

    def trades_between(self, first: int, last: int) -> Iterator[TradeRecord]:
        """Every trade of a range. Damage is an error."""
        frames = (frame.trades for frame in self.frames(first, last))
        steps = frames if self.has_playback else self.trades_by_step(first, last)
        return (trade for trades in steps for trade in trades)

    # How long reads are done. The viewer does them in the background instead.

    def load(self, key: Hashable, job: Callable[[], Job[None]]) -> None:
        """See to it that the job gets done."""
        finished(job())

    def waiting_for(self, read: Callable[[], T]) -> Job[T]:
        """Do something that may have to wait for a lock on the `.vmtrec`."""
        yield
        return read()


Recording = str | Path | Run | SimulationRecording | PlaybackReader
"""A path stands for both files of its run. An open file stands for itself alone."""


def open_run(path: str | Path, *, debug: str | Path | None = None) -> Run:
    """Open a run from either of its files or their common stem. `debug` names its `.vmtrec`."""
    return Run(RunFiles.open(path, debug))


@contextmanager
def opened(recording: Recording) -> Iterator[Run]:
    """The recording as a run. Closes only what it opened itself."""
    if isinstance(recording, str | Path):
        with open_run(recording) as run:
            yield run
    else:
        yield recording if isinstance(recording, Run) else Run(RunFiles(recording))


def named_omissions(run: Run) -> list[str]:
    """The run's omissions, for a report that may be about more than one run."""
    return [f"{run.path}: {sentence}" for sentence in run.omissions]
