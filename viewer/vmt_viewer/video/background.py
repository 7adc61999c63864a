"""Exporting a clip in a process of its own, so that the window never waits for it."""

import os
from dataclasses import dataclass
from os.path import samestat
from pathlib import Path

from vmt_recorder.child_process import ChildProcess, report, take_order
from vmt_recorder.errors import RecordingError
from vmt_view.playback.run_set import RunSet
from vmt_view.state.view import ViewState
from vmt_viewer.video.export import export
from vmt_viewer.video.film import Clip
from vmt_viewer.video.output import VideoFiles


@dataclass(frozen=True, slots=True)
class _Order:
    playback: Path
    debug: str | None
    compared: Path | None
    view: ViewState
    pace: tuple[int, int, float]
    path: Path
    size: tuple[int, int]
    files: dict[Path, os.stat_result]
    """What was at each path that the window has open."""


class BackgroundExport(ChildProcess):
    """A clip on its way to a new file."""

    def __init__(self, clip: Clip, output: VideoFiles) -> None:
        self.path = output.path
        debug, pace = clip.runs.main.debug, (clip.first, clip.last, clip.seconds)
        beside = None if debug is None else debug.filepath
        compared = None if clip.runs.compared is None else clip.runs.compared.path
        files = _files_of(clip.runs)
        for each in clip.runs:
            each.require_in_place("No video can be made of the run that is shown.")
        order = _Order(
            clip.runs.main.path, beside, compared, clip.view, pace, output.path, output.size, files
        )
        super().__init__(__name__, f"The export of {self.path.name}")
        self.order(order)

    @property
    def share(self) -> float:
        """From 0 to 1."""
        return float(self.news.get("share", 0))


def serve() -> None:
    """The other process's side."""
    order, wanted = take_order()

    def progress(done: int, total: int) -> None:
        if not wanted.is_alive():
            raise RecordingError("The export was cancelled.")
        report(share=done / total)

    try:
        with RunSet.open(order.playback, debug=order.debug, compare=order.compared) as runs:
            now = _files_of(runs)
            if not all(
                path in now and samestat(was, now[path]) for path, was in order.files.items()
            ):
                raise RecordingError(
                    "The run was replaced as the export began, so there is no video."
                )
            output = VideoFiles.at(order.path, size=order.size)
            export(Clip(runs, order.view, *order.pace), output, progress=progress)
    except RecordingError as error:
        report(error=str(error))


def _files_of(runs: RunSet) -> dict[Path, os.stat_result]:
    return {path: was for each in runs for path, was in each.files.identities.items()}
