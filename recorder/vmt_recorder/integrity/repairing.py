"""Writing an intact copy of a run from the readable parts of a damaged one."""

import uuid
from collections import Counter
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

from vmt_recorder.errors import RecordingError, file_errors, print_to_stderr
from vmt_recorder.formats.run_locks import lock_run
from vmt_recorder.formats.vmtplay.reader import PlaybackReader
from vmt_recorder.formats.vmtplay.scans import frames_between
from vmt_recorder.formats.vmtplay.writer import PlaybackRecorder
from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.formats.vmtrec.salvage import SalvageWriter
from vmt_recorder.integrity.agreement import AgreementCheck
from vmt_recorder.integrity.damaged_files import FilesToCheck
from vmt_recorder.integrity.stored_values import write_correction
from vmt_recorder.limits import MAX_STEP
from vmt_recorder.progress import Progress
from vmt_recorder.replacing import move_into_place, refuse_existing_file
from vmt_recorder.run.coverage import repaired_metadata
from vmt_recorder.signatures import run_paths, with_journal
from vmt_recorder.temporary_folders import draft_folder
from vmt_recorder.wording import format_count

_CORRECTED_PARTS = ("attributes", "links")


def repair(
    path: str | Path, stem: str | Path, *, force: bool = False, progress: Progress = lambda *_: None
) -> list[Path]:
    """Copy what is readable of a run to `stem`.vmtplay and `stem`.vmtrec. Return the paths written.

    The original is not changed. Where the two files contradict each other, the frames win.
    """
    debug, playback = run_paths(Path(stem))
    with FilesToCheck.open(path) as files, file_errors(playback, "write"), ExitStack() as cleanup:
        _check_targets(files, (playback, debug), force=force)
        cleanup.callback(lock_run(playback, whole_run=True))
        with draft_folder(playback.parent, "repair") as folder:
            drafts = {final: folder / final.name for final in (playback, debug)}
            _write_drafts(files, drafts[playback], drafts[debug], progress)
            done = {final: draft for final, draft in drafts.items() if draft.exists()}
            if not done:
                raise RecordingError(f"Nothing in {path} can be saved.")
            move_into_place(done, obsolete=with_journal([playback, debug]))
            return list(done)


def _check_targets(files: FilesToCheck, targets: tuple[Path, Path], *, force: bool) -> None:
    """Refuse output paths that are the original files or, without `force`, already exist."""
    for target in targets:
        if target.exists() and any(map(target.samefile, files.paths)):
            raise RecordingError(
                f"{target} is the original, which is never changed. Choose another name."
            )
        if not force:
            refuse_existing_file(target)


def _write_drafts(files: FilesToCheck, playback: Path, debug: Path, progress: Progress) -> None:
    """Copy what is readable of `files` to a new .vmtplay (`playback`) and .vmtrec (`debug`)."""
    frames = files.playback
    # With an id of their own, the new files are never paired with one of the damaged ones.
    updates = {"run_id": uuid.uuid4().hex}
    if frames is not None and len(frames):
        updates |= repaired_metadata(frames.metadata, frames.last_step)
    elif files.debug is not None:
        with suppress(RecordingError):
            updates |= repaired_metadata(files.debug.get_metadata(), files.debug.last_step or 0)
    metadata: dict[str, Any] = frames.metadata if frames is not None else {}
    if files.debug_path is not None:
        with closing(SalvageWriter(debug)) as salvage:
            overrides = metadata | updates | {"companion": playback.name}
            metadata = salvage.copy_from(files.debug_path, overrides)
            if frames is not None and metadata:
                _resolve_contradictions(salvage, frames)
        if not metadata:
            debug.unlink()
    if frames is not None and len(frames):
        with PlaybackRecorder(playback) as recorder:
            updates["companion"] = debug.name
            recorder.update_metadata(metadata | frames.metadata | updates)
            for done, frame in enumerate(frames_between(frames, 0, MAX_STEP), 1):
                recorder.record_frame(frame.step, frame)
                progress(done, len(frames))


def _resolve_contradictions(salvage: SalvageWriter, frames: PlaybackReader) -> None:
    """Delete or correct whatever the `.vmtplay`'s frames contradict in the repaired `.vmtrec`."""
    contradicted: Counter[str] = Counter()
    with SimulationRecording(salvage.path) as recording:
        agreement = AgreementCheck(recording)
        for found in agreement.disagreements(frames_between(frames, 0, MAX_STEP)):
            for step, part in found:
                if part not in _CORRECTED_PARTS:
                    salvage.drop(part, step)
                contradicted[part] += 1
            with salvage.errors():
                for wrong in agreement.wrong_values:
                    write_correction(salvage.connection, wrong)
    for part, steps in contradicted.items():
        verb = "Corrected" if part in _CORRECTED_PARTS else "Left out"
        print_to_stderr(
            f"{verb} the {part} of {format_count(steps, 'step')}, which the frames contradict."
        )
