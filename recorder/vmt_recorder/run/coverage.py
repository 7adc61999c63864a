"""Work out which steps and values a recording is missing."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from vmt_recorder.formats.run_locks import is_being_recorded
from vmt_recorder.formats.vmtplay import scans
from vmt_recorder.formats.vmtplay.reader import PlaybackReader
from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.limits import MAX_STEP
from vmt_recorder.model import omissions
from vmt_recorder.model.omissions import Omission
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.model.step_ranges import StepRanges
from vmt_recorder.model.world import metadata_names
from vmt_recorder.run.files import RecordingFile, file_metadata


@dataclass(frozen=True, slots=True)
class Coverage:
    """The steps and values that a run's files are missing. A wholly absent file is not counted."""

    gaps: StepRanges = field(default_factory=StepRanges)
    """Steps that the simulation took, but that have no frame."""
    only_in_vmtrec: StepRanges = field(default_factory=StepRanges)
    """The steps among `gaps` that the `.vmtrec` does hold."""
    skipped: StepRanges = field(default_factory=StepRanges)
    """Steps left out on purpose, as when only every tenth frame is written."""
    without_decisions: StepRanges = field(default_factory=StepRanges)
    """Steps that have a frame, but whose decisions are missing from the `.vmtrec`."""
    no_step_recorded: bool = False
    omissions: tuple[Omission, ...] = ()
    """What the recorder noted that it was leaving out."""
    unfinished_at: int | None = None
    """The last step of a recording that was never closed and is no longer being written."""
    model_omissions: tuple[str, ...] = ()
    """What the recorder cannot read or draw of this kind of model. These are not failures."""

    def sentences(self) -> tuple[str, ...]:
        """Return sentences that tell the user everything that the recording is missing."""
        return (
            *self.describe_gaps(),
            *self.describe_missing_decisions(),
            *self.describe_unfinished(),
            *self.describe_other_omissions(),
        )

    def describe_gaps(self) -> Iterator[str]:
        """Yield sentences on the steps that the simulation took, but that have no frame."""
        if self.no_step_recorded:
            yield self._with_causes(omissions.NO_STEP, self.gaps)
        if in_neither_file := self.gaps - self.only_in_vmtrec:
            yield self._with_causes(omissions.GAP, in_neither_file)
        if steps := self.only_in_vmtrec:
            yield f"The frames of {steps} are missing, though the .vmtrec has those steps."

    def describe_missing_decisions(self) -> Iterator[str]:
        if self.without_decisions:
            yield f"The decisions of {self.without_decisions} are missing."

    def describe_unfinished(self) -> Iterator[str]:
        """Yield a warning if the recording was never closed, and so may lack its last steps."""
        if (last := self.unfinished_at) is not None:
            yield f"The recording was never closed, and may lack steps after {last:,}."

    def describe_other_omissions(self) -> Iterator[str]:
        """Yield sentences on skipped steps and on values that were left out."""
        if self.skipped:
            yield self._with_causes(omissions.SKIPPED_STEPS, self.skipped)
        for each in self.omissions:
            if each.kind not in (omissions.GAP, omissions.SKIPPED_STEPS, omissions.NO_STEP):
                yield each.describe()
        yield from self.model_omissions

    def _with_causes(self, kind: str, steps: StepRanges) -> str:
        """Say that these steps are missing, adding the causes recorded for this `kind` of loss."""
        causes = dict.fromkeys(each.text for each in self.omissions if each.kind == kind)
        return " ".join([omissions.omission_prefix(kind, steps), *causes])


def repaired_metadata(metadata: Mapping[str, Any], last_step: int) -> dict[str, Any]:
    """Return the metadata that marks a repaired copy as finished, though its original was not."""
    if metadata.get(omissions.FINISHED_KEY) is not False:
        return {}
    text = "The original was never closed, so the run may have gone on from here."
    added = Omission(omissions.MISSING_VALUES, text, last_step, last_step)
    stored = [*omissions.read_omissions(metadata), added]
    return {omissions.FINISHED_KEY: True, omissions.OMISSIONS_KEY: list(map(asdict, stored))}


def find_coverage(
    playback: PlaybackReader | None, debug: SimulationRecording | None, *, count: bool = False
) -> Coverage:
    """Check a run's files for gaps and omissions.

    With `count`, every decision is counted, to find steps that are missing only some of theirs.
    """
    file = playback if playback is not None and len(playback) else debug
    first, last = (None, None) if file is None else (file.first_step, file.last_step)
    if file is None or first is None or last is None:
        return Coverage()
    metadata = file_metadata(file)
    # A recording of only the last steps has no gaps before them.
    stored = tuple(each for each in omissions.read_omissions(metadata) if each.last_step >= first)
    has_host, live = "host" in metadata, is_being_recorded(Path(file.filepath))
    absent = _steps_without_frames(file, first, last)
    skipped_count = sum(each.count for each in stored if each.kind == omissions.SKIPPED_STEPS)
    skipped = absent if not has_host or absent.count <= skipped_count else StepRanges()
    gaps = StepRanges((last + 1, each.last_step) for each in stored if each.kind == omissions.GAP)
    gaps |= StepRanges() if skipped else absent
    without_decisions = only_in_vmtrec = StepRanges()
    # While a run goes on, either file may be a second ahead of the other.
    if has_host and not live and debug is not None:
        gaps |= StepRanges([(last + 1, debug.last_step or 0)])
        only_in_vmtrec = gaps and gaps - debug.recorded_steps().complement(0, MAX_STEP)
        if debug.level >= RecordingLevel.ECONOMIC:
            with_decisions = debug.steps_with_decisions(count=count)
            without_decisions = with_decisions.complement(first + 1, last) - absent
    closed = metadata.get(omissions.FINISHED_KEY) is not False
    closed &= file.complete if isinstance(file, PlaybackReader) else True
    no_step = any(each.kind == omissions.NO_STEP and each.last_step == last for each in stored)
    of_model = metadata_names(metadata, omissions.MODEL_OMISSIONS_KEY)[: omissions.MAX_OMISSIONS]
    return Coverage(
        gaps,
        only_in_vmtrec,
        skipped,
        without_decisions,
        no_step_recorded=no_step or (has_host and last == 0 and not gaps and not live),
        omissions=stored,
        unfinished_at=None if closed or live else last,
        model_omissions=tuple(map(omissions.to_one_line, of_model)),
    )


def _steps_without_frames(file: RecordingFile, first: int, last: int) -> StepRanges:
    if isinstance(file, PlaybackReader):
        return scans.find_gaps(file)
    return file.recorded_steps().complement(first, last)
