"""Verifying a run by reading both of its files in full."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from vmt_recorder.errors import file_errors
from vmt_recorder.formats.vmtplay.framing import open_playback
from vmt_recorder.formats.vmtplay.index import BlockIndex
from vmt_recorder.formats.vmtplay.reader import PlaybackReader
from vmt_recorder.formats.vmtplay.scans import frames_between, read_summaries
from vmt_recorder.formats.vmtrec.salvage import find_structural_faults
from vmt_recorder.integrity.agreement import AgreementCheck
from vmt_recorder.integrity.damaged_files import FilesToCheck
from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.progress import Progress
from vmt_recorder.run.coverage import find_coverage


@dataclass(slots=True)
class VerificationReport:
    """The result of verifying a run. It passes if `problems` (damage) and `missing` are empty."""

    frames: int = 0
    problems: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def verify(path: str | Path, progress: Progress = lambda *_: None) -> VerificationReport:
    """Read both files of the run at `path` in full, and report what is damaged or missing."""
    report = VerificationReport()
    with FilesToCheck.open(path) as files:
        report.problems += filter(None, [files.problem])
        report.notes += filter(None, [files.note])
        agreement = None
        if files.debug is not None:
            faults = find_structural_faults(Path(files.debug.filepath))
            report.problems += faults
            agreement = None if faults else AgreementCheck(files.debug)
        if files.playback is not None:
            report.problems += _framing_faults(files.playback)
            _check_frames(files.playback, agreement, report, progress)
        coverage = find_coverage(files.playback, files.debug if agreement else None, count=True)
        report.missing += (*coverage.describe_gaps(), *coverage.describe_missing_decisions())
        # An unfinished .vmtplay is among the problems already.
        if files.playback is not None and not files.playback.complete:
            coverage = replace(coverage, unfinished_at=None)
        report.missing += coverage.describe_unfinished()
        report.notes += coverage.describe_other_omissions()
    return report


def _framing_faults(reader: PlaybackReader) -> Iterator[str]:
    """Yield a sentence for each unreadable region, missing ending or bad index of a `.vmtplay`."""
    path, scanned = Path(reader.filepath), BlockIndex()
    with file_errors(path, "read"), open_playback(path) as file:
        scanned.scan(file, check_all=True)
    for region in scanned.damaged_regions:
        step = region.after_step
        where = "before its first frame" if step is None else f"after step {step:,}"
        yield f"{path} has {region.length:,} unreadable bytes {where}."
    if not scanned.complete:
        step = scanned.last_step
        end = "holds no frames" if step is None else f"ends at step {step:,}"
        yield f"{path} was not closed, or is cut short: it {end}."
    stored = reader.blocks.index
    is_intact = not scanned.damaged_regions and scanned.end == stored.end
    if is_intact and scanned.offsets != stored.offsets:
        yield f"{path} has an index that does not match its blocks."


def _check_frames(
    reader: PlaybackReader,
    agreement: AgreementCheck | None,
    report: VerificationReport,
    progress: Progress,
) -> None:
    """Decode every frame, adding to `report` any damage or disagreement with the `.vmtrec`."""
    frames = _intact_frames(reader, report, progress)
    contradicted, first_steps = Counter[str](), dict[str, int]()
    batches = agreement.disagreements(frames) if agreement else ([] for _ in frames)
    for step, part in chain.from_iterable(batches):
        first_steps.setdefault(part, step)
        contradicted[part] += 1
    report.problems += (
        f"The two files differ in their {part} at {contradicted[part]:,} step(s), "
        f"first at step {first:,}."
        for part, first in first_steps.items()
    )


def _intact_frames(
    reader: PlaybackReader, report: VerificationReport, progress: Progress
) -> Iterator[FrameColumns]:
    """Yield every frame that can be decoded, adding their number and any damage to `report`."""
    index = reader.blocks.index
    for number in range(len(index)):
        count, first, last = index.span(number)
        frames = list(frames_between(reader, first, last))
        if len(frames) != count or not any(read_summaries(reader, first, last)):
            damage = f"{reader.filepath} is damaged between steps {first:,} and {last:,}."
            report.problems.append(damage)
        report.frames += len(frames)
        yield from frames
        progress(number + 1, len(index))
