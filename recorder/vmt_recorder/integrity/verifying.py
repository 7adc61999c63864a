"""Reading every byte of a run to find what is wrong with it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from vmt_recorder.errors import file_errors
from vmt_recorder.formats.vmtplay.framing import open_playback
from vmt_recorder.formats.vmtplay.index import BlockIndex
from vmt_recorder.formats.vmtplay.reader import PlaybackReader
from vmt_recorder.formats.vmtplay.scans import frames_between, summaries
from vmt_recorder.formats.vmtrec.salvage import structural_faults
from vmt_recorder.integrity.agreement import AgreementCheck
from vmt_recorder.integrity.damaged_files import FilesToCheck
from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.progress import Progress
from vmt_recorder.run.omissions import find_omissions


@dataclass(slots=True)
class Verdict:
    """A run passes if it has no `problems` (damage) and nothing `missing`. `notes` are no fault."""

    frames: int = 0
    problems: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def verify(path: str | Path, progress: Progress = lambda *_: None) -> Verdict:
    verdict = Verdict()
    with FilesToCheck.open(path) as pair:
        verdict.problems += filter(None, [pair.problem])
        verdict.notes += filter(None, [pair.note])
        agreement = None
        if pair.debug is not None:
            faults = structural_faults(Path(pair.debug.filepath))
            verdict.problems += faults
            agreement = None if faults else AgreementCheck(pair.debug)
        if pair.playback is not None:
            verdict.problems += _framing_faults(pair.playback)
            _check_frames(pair.playback, agreement, verdict, progress)
        lacks = find_omissions(pair.playback, pair.debug if agreement else None, count=True)
        verdict.missing += (*lacks.of_steps(), *lacks.of_decisions())
        # An unfinished .vmtplay is among the problems already.
        if pair.playback is not None and not pair.playback.complete:
            lacks = replace(lacks, unfinished_at=None)
        verdict.missing += lacks.of_the_ending()
        verdict.notes += lacks.of_the_rest()
    return verdict


def _framing_faults(reader: PlaybackReader) -> Iterator[str]:
    path, walked = Path(reader.filepath), BlockIndex()
    with file_errors(path, "read"), open_playback(path) as file:
        walked.scan(file, check_all=True)
    for gap in walked.gaps:
        where = (
            "before its first frame" if gap.after_step is None else f"after step {gap.after_step:,}"
        )
        yield f"{path} has {gap.length:,} unreadable bytes {where}."
    if not walked.complete:
        end = (
            "holds no frames" if walked.last_step is None else f"ends at step {walked.last_step:,}"
        )
        yield f"{path} was not closed, or is cut short: it {end}."
    listed = reader.blocks.index
    if not walked.gaps and walked.end == listed.end and walked.offsets != listed.offsets:
        yield f"{path} has an index that does not match its blocks."


def _check_frames(
    reader: PlaybackReader, agreement: AgreementCheck | None, verdict: Verdict, progress: Progress
) -> None:
    contradicted: dict[str, tuple[int, int]] = {}
    for frame in _frames(reader, verdict.problems, progress):
        verdict.frames += 1
        for part in agreement.disagreements(frame) if agreement else ():
            first, count = contradicted.get(part, (frame.step, 0))
            contradicted[part] = first, count + 1
    verdict.problems += (
        f"The two files differ in their {part} at {count:,} step(s), first at step {first:,}."
        for part, (first, count) in contradicted.items()
    )


def _frames(
    reader: PlaybackReader, problems: list[str], progress: Progress
) -> Iterator[FrameColumns]:
    index = reader.blocks.index
    for number in range(len(index)):
        frames, first, last = index.span(number)
        found = list(frames_between(reader, first, last))
        if len(found) != frames or not any(summaries(reader, first, last)):
            problems.append(f"{reader.filepath} is damaged between steps {first:,} and {last:,}.")
        yield from found
        progress(number + 1, len(index))
