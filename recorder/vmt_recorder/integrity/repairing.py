"""Writing a sound pair from whatever a damaged one still holds."""

import uuid
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from vmt_recorder.errors import RecordingError, file_errors, tell
from vmt_recorder.formats.file_locks import lock
from vmt_recorder.formats.file_writer import with_journal
from vmt_recorder.formats.vmtplay.reader import PlaybackReader
from vmt_recorder.formats.vmtplay.scans import frames_between
from vmt_recorder.formats.vmtplay.writer import PlaybackRecorder
from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.formats.vmtrec.salvage import Salvage
from vmt_recorder.integrity.agreement import AgreementCheck
from vmt_recorder.integrity.damaged_files import FilesToCheck
from vmt_recorder.limits import MAX_STEP
from vmt_recorder.progress import Progress
from vmt_recorder.replacing import put_in_place, refuse_to_replace
from vmt_recorder.run.omissions import as_repaired
from vmt_recorder.signatures import DEBUG_SUFFIX, PLAYBACK_SUFFIX, stem_of
from vmt_recorder.temporary_folders import draft_folder
from vmt_recorder.wording import counted


def repair(
    path: str | Path, stem: str | Path, *, force: bool = False, progress: Progress = lambda *_: None
) -> list[Path]:
    """Write `stem`.vmtplay and `stem`.vmtrec, and return those that there was anything for.

    The original is only read. Where the two files contradict each other, the frames are believed.
    """
    play, debug = (
        Path(f"{stem_of(Path(stem))}{suffix}") for suffix in (PLAYBACK_SUFFIX, DEBUG_SUFFIX)
    )
    with FilesToCheck.open(path) as pair, file_errors(play, "write"), ExitStack() as held:
        _check_targets(pair, (play, debug), force=force)
        held.callback(lock(play, whole_run=True))
        with draft_folder(play.parent, "repair") as folder:
            drafts = {final: folder / final.name for final in (play, debug)}
            _write_drafts(pair, drafts[play], drafts[debug], progress)
            done = {final: draft for final, draft in drafts.items() if draft.exists()}
            if not done:
                raise RecordingError(f"Nothing in {path} can be saved.")
            put_in_place(done, obsolete=with_journal([play, debug]))
            return list(done)


def _check_targets(pair: FilesToCheck, targets: tuple[Path, Path], *, force: bool) -> None:
    for target in targets:
        if target.exists() and any(map(target.samefile, pair.paths)):
            raise RecordingError(
                f"{target} is the original, which is never changed. Choose another name."
            )
        if not force:
            refuse_to_replace(target)


def _write_drafts(pair: FilesToCheck, play: Path, debug: Path, progress: Progress) -> None:
    frames = pair.playback
    # With an id of their own, the new files are never paired with one of the damaged ones.
    fresh = {"run_id": uuid.uuid4().hex}
    if frames is not None and len(frames):
        fresh |= as_repaired(frames.metadata, frames.last_step)
    elif pair.debug is not None:
        with suppress(RecordingError):
            fresh |= as_repaired(pair.debug.get_metadata(), pair.debug.last_step or 0)
    known: dict[str, Any] = frames.metadata if frames is not None else {}
    if pair.debug_path is not None:
        with Salvage(debug) as salvage:
            known = salvage.copy_from(pair.debug_path, known | fresh | {"companion": play.name})
            if frames is not None and known:
                _drop_contradicted(salvage, frames)
        if not known:
            debug.unlink()
    if frames is not None and len(frames):
        with PlaybackRecorder(play) as recorder:
            recorder.update_metadata(known | frames.metadata | fresh | {"companion": debug.name})
            for done, frame in enumerate(frames_between(frames, 0, MAX_STEP), 1):
                recorder.record_frame(frame.step, frame)
                progress(done, len(frames))


def _drop_contradicted(salvage: Salvage, frames: PlaybackReader) -> None:
    dropped: Counter[str] = Counter()
    with SimulationRecording(salvage.path) as recording:
        agreement = AgreementCheck(recording)
        for frame in frames_between(frames, 0, MAX_STEP):
            for part in list(agreement.disagreements(frame)):
                salvage.drop(part, frame.step)
                dropped[part] += 1
    for part, steps in dropped.items():
        tell(f"Left out the {part} of {counted(steps, 'step')}, which the frames contradict.")
