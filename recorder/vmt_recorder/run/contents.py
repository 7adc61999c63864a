"""`RunContents`: what a run's files hold and lack, which is known without reading any frame."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from vmt_recorder.errors import RecordingError
from vmt_recorder.formats.vmtplay.reader import PlaybackReader
from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.model.agent_changes import VALUE_FIELDS
from vmt_recorder.model.columns import AgentColumns
from vmt_recorder.model.omissions import unknown_counts
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.model.step_ranges import StepRanges
from vmt_recorder.run.coverage import Coverage, find_coverage
from vmt_recorder.run.files import RunFiles, file_metadata
from vmt_recorder.run.old_metadata import reported_transfers
from vmt_recorder.run.rebuilt_frames import EXACT_FIELDS, stores_attributes
from vmt_recorder.signatures import strip_run_suffix


class RunContents:
    """The part of a `RunReader` that says what data a run has, and which steps it lacks."""

    def __init__(self, files: RunFiles) -> None:
        self.files = files
        self.path = Path(files.main.filepath)
        self.name = strip_run_suffix(self.path).name

    @property
    def playback(self) -> PlaybackReader | None:
        """The open `.vmtplay`, which holds the frames, or None if the run has none."""
        return self.files.playback

    @property
    def debug(self) -> SimulationRecording | None:
        """The open `.vmtrec`, which holds the agents' decisions, or None if the run has none."""
        return self.files.debug

    @property
    def notice(self) -> str | None:
        """A message if one of the run's two files is missing or unusable."""
        return self.files.notice

    @cached_property
    def metadata(self) -> dict[str, Any]:
        return file_metadata(self.files.main)

    @property
    def title(self) -> str:
        return str(self.metadata.get("title") or self.metadata.get("scenario_name") or self.name)

    @cached_property
    def level(self) -> RecordingLevel:
        """How much detail the `.vmtrec` holds, or SUMMARY (only totals) if there is none."""
        return RecordingLevel.SUMMARY if self.debug is None else self.debug.level

    @property
    def has_playback(self) -> bool:
        """Whether the run has a usable `.vmtplay`, the file of frames."""
        return self.playback is not None

    @property
    def has_agents(self) -> bool:
        """Whether the recording holds individual agents, rather than only per-step totals."""
        return self.has_playback or self.level >= RecordingLevel.ECONOMIC

    @property
    def omissions(self) -> tuple[str, ...]:
        """Sentences on what the recording is missing. Empty if it is complete."""
        return self.coverage.sentences()

    @cached_property
    def coverage(self) -> Coverage:
        """The missing steps and values. An unreadable `.vmtrec` beside a `.vmtplay` is ignored."""
        if self.has_playback and self.notice is None:
            with suppress(RecordingError):
                return find_coverage(self.playback, self.debug)
        return find_coverage(self.playback, None if self.has_playback else self.debug)

    @cached_property
    def gaps(self) -> StepRanges:
        """The steps that the simulation took, but that these files cannot show."""
        gaps = self.coverage.gaps
        return gaps if self.has_playback else gaps | self.coverage.without_decisions

    @cached_property
    def steps_after_gaps(self) -> StepRanges:
        """The first step after each gap. Its frame is recorded, but not what agents did in it."""
        return StepRanges((last + 1, last + 1) for _, last in self.gaps)

    @property
    def is_complete(self) -> bool:
        """Whether every step was recorded, so that a check that passes has missed nothing."""
        return not (self.gaps or self.coverage.no_step_recorded)

    @property
    def no_playback_notice(self) -> str | None:
        """For a run with no `.vmtplay`, a sentence on what its pictures cannot show."""
        if self.has_playback:
            return None
        cause = f"This run has no {'usable ' if self.files.companion_error else ''}.vmtplay"
        if not self.has_agents:
            return f"{cause}, and its .vmtrec holds only totals: no agent is drawn."
        edges = " A network's edges are not kept in it." if self.metadata.get("laid_out") else ""
        resources = "Resources are those of the nearest snapshot."
        return f"{cause}, so it is drawn from its decisions. {resources}{edges}"

    @property
    def reports_trades(self) -> bool:
        """Whether the simulation reports its trades. If it does not, their number is unknown."""
        return "trade_count" not in unknown_counts(self.metadata)

    @property
    def reports_transfers(self) -> bool:
        """Whether transfers, such as taxes, were recorded. If not, they are unknown, not zero."""
        return self.metadata.get("reports_transfers") is True or reported_transfers(self.metadata)

    @property
    def has_attributes(self) -> bool:
        """Whether attributes and states are stored for every step, and not only in snapshots."""
        return self.has_playback or stores_attributes(self.metadata)

    def exact_fields(self, step: int) -> frozenset[str]:
        """Return the fields that are exact in a step's frame, rather than copied from a snapshot.

        They are names of agent columns, "resources" and "edges".
        """
        all_fields = frozenset((*AgentColumns.__slots__, "resources"))
        if self.has_playback or step in self._snapshot_steps:
            return all_fields | {"edges"} if self.has_playback else all_fields
        return EXACT_FIELDS.union(VALUE_FIELDS) if self.has_attributes else EXACT_FIELDS

    @cached_property
    def _snapshot_steps(self) -> frozenset[int]:
        return frozenset(self.debug.snapshot_steps() if self.debug is not None else ())

    @property
    def has_frames(self) -> bool:
        main = self.files.main
        return len(main) > 0 if isinstance(main, PlaybackReader) else main.last_step is not None
