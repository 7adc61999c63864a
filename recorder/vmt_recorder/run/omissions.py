"""What a recording lacks: what its recorder noted, and what the holes in its files show."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from vmt_recorder.formats.file_locks import is_being_recorded
from vmt_recorder.formats.vmtplay import scans
from vmt_recorder.formats.vmtplay.reader import PlaybackReader
from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.limits import MAX_STEP
from vmt_recorder.model import losses
from vmt_recorder.model.losses import Loss
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.model.step_ranges import StepRanges
from vmt_recorder.model.world import names_under


@dataclass(frozen=True, slots=True)
class Omissions:
    """All that a run lacks. A file that is absent altogether is not counted here."""

    lost: StepRanges = field(default_factory=StepRanges)
    """Steps that the simulation took, and that can be neither shown nor checked."""
    frameless: StepRanges = field(default_factory=StepRanges)
    """Those of the lost steps that the `.vmtrec` does hold."""
    skipped: StepRanges = field(default_factory=StepRanges)
    """Steps that have no frame because none was asked for, as when every tenth is written."""
    undecided: StepRanges = field(default_factory=StepRanges)
    """Steps that are in the run, and whose decisions its `.vmtrec` should hold but does not."""
    no_step_seen: bool = False
    losses: tuple[Loss, ...] = ()
    unfinished_at: int | None = None
    """The last step of a recording that was never closed, and is not going on."""
    caveats: tuple[str, ...] = ()
    """What was never read of this kind of model, or cannot be drawn truly. Nothing went wrong."""

    def sentences(self) -> tuple[str, ...]:
        return (*self.of_steps(), *self.of_decisions(), *self.of_the_ending(), *self.of_the_rest())

    def of_steps(self) -> Iterator[str]:
        """Sentences on steps that were lost."""
        if self.no_step_seen:
            yield self._with_causes(losses.NO_STEP, self.lost)
        if wholly := self.lost - self.frameless:
            yield self._with_causes(losses.STEPS, wholly)
        if self.frameless:
            yield f"The frames of {self.frameless} are missing, though the .vmtrec has those steps."

    def of_decisions(self) -> Iterator[str]:
        if self.undecided:
            yield f"The decisions of {self.undecided} are missing."

    def of_the_ending(self) -> Iterator[str]:
        if (last := self.unfinished_at) is not None:
            yield f"The recording was never closed, and may lack steps after {last:,}."

    def of_the_rest(self) -> Iterator[str]:
        """Sentences on what is worth knowing, and is no hole in the run."""
        if self.skipped:
            yield self._with_causes(losses.SKIPPED, self.skipped)
        for loss in self.losses:
            if loss.kind not in (losses.STEPS, losses.SKIPPED, losses.NO_STEP):
                yield loss.describe()
        yield from self.caveats

    def _with_causes(self, kind: str, steps: StepRanges) -> str:
        causes = dict.fromkeys(loss.text for loss in self.losses if loss.kind == kind)
        return " ".join([losses.lead(kind, steps), *causes])


def as_repaired(metadata: Mapping[str, Any], last_step: int) -> dict[str, Any]:
    """What a repaired copy adds to this metadata: it is finished, but its original never was."""
    if metadata.get(losses.FINISHED_KEY) is not False:
        return {}
    text = "The original was never closed, so the run may have gone on from here."
    noted = [*losses.losses_in(metadata), Loss(losses.VALUES, text, last_step, last_step)]
    return {losses.FINISHED_KEY: True, losses.LOSSES_KEY: list(map(asdict, noted))}


def find_omissions(
    playback: PlaybackReader | None, debug: SimulationRecording | None, *, count: bool = False
) -> Omissions:
    """With `count`, every decision is counted, to find steps that lack only some of theirs."""
    file = playback if playback is not None and len(playback) else debug
    first, last = (None, None) if file is None else (file.first_step, file.last_step)
    if file is None or first is None or last is None:
        return Omissions()
    metadata = file.metadata if isinstance(file, PlaybackReader) else file.get_metadata()
    # A recording of the last steps alone has no holes before them.
    noted = tuple(loss for loss in losses.losses_in(metadata) if loss.last_step >= first)
    observed, live = "host" in metadata, is_being_recorded(Path(file.filepath))
    gaps = _gaps(file, first, last)
    on_purpose = not observed or gaps.count <= sum(
        n.count for n in noted if n.kind == losses.SKIPPED
    )
    lost = StepRanges((last + 1, n.last_step) for n in noted if n.kind == losses.STEPS)
    lost |= StepRanges() if on_purpose else gaps
    undecided = frameless = StepRanges()
    # While a run goes on, either file may be a second ahead of the other.
    if observed and not live and debug is not None:
        end = debug.last_step or 0
        lost |= StepRanges([(last + 1, end)])
        frameless = lost and lost - debug.held_steps().complement(0, MAX_STEP)
        if debug.level >= RecordingLevel.ECONOMIC:
            undecided = debug.decided_steps(count=count).complement(first + 1, last) - gaps
    closed = metadata.get(losses.FINISHED_KEY) is not False
    closed &= file.complete if isinstance(file, PlaybackReader) else True
    noted_none = any(n.kind == losses.NO_STEP and n.last_step == last for n in noted)
    return Omissions(
        lost,
        frameless,
        gaps if on_purpose else StepRanges(),
        undecided,
        noted_none or (observed and last == 0 and not lost and not live),
        noted,
        None if closed or live else last,
        _caveats(metadata),
    )


def _gaps(file: PlaybackReader | SimulationRecording, first: int, last: int) -> StepRanges:
    if isinstance(file, PlaybackReader):
        return scans.gaps(file)
    return file.held_steps().complement(first, last)


def _caveats(metadata: Mapping[str, Any]) -> tuple[str, ...]:
    stored = names_under(metadata, losses.CAVEATS_KEY)
    return tuple(map(losses.one_line, stored[: losses.MOST_LOSSES]))
