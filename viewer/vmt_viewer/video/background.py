"""Exporting a clip in a subprocess, so that the window never waits for it."""

import os
from dataclasses import dataclass
from os.path import samestat
from pathlib import Path

from vmt_recorder.child_process import ChildProcess, receive_request, report_to_parent
from vmt_recorder.errors import RecordingError
from vmt_view.playback.run_set import RunSet
from vmt_view.state.view import ViewState
from vmt_viewer.video.export import export
from vmt_viewer.video.film import Clip
from vmt_viewer.video.output import VideoFiles


@dataclass(frozen=True, slots=True)
class _ExportOrder:
    """What the subprocess needs to know to reopen the runs and export the clip."""

    playback: Path
    debug: str | None
    compared: Path | None
    view: ViewState
    pace: tuple[int, int, float]
    path: Path
    size: tuple[int, int]
    files: dict[Path, os.stat_result]
    """The `stat` of each file that the window has open, to detect one that was replaced."""


class BackgroundExport(ChildProcess):
    """A subprocess that exports a clip to a new file."""

    def __init__(self, clip: Clip, output: VideoFiles) -> None:
        self.path = output.path
        debug, pace = clip.runs.main.debug, (clip.first, clip.last, clip.seconds)
        beside = None if debug is None else debug.filepath
        compared = None if clip.runs.compared is None else clip.runs.compared.path
        files = _file_identities(clip.runs)
        for each in clip.runs:
            each.require_in_place("No video can be made of the run that is shown.")
        order = _ExportOrder(
            clip.runs.main.path, beside, compared, clip.view, pace, output.path, output.size, files
        )
        super().__init__(__name__, f"The export of {self.path.name}")
        self.send_request(order)

    @property
    def fraction_done(self) -> float:
        """The fraction of the clip that has been exported, from 0 to 1."""
        return float(self.reports.get("fraction", 0))


def serve() -> None:
    """Export the clip that the parent process orders. This runs in the subprocess."""
    order, parent_watcher = receive_request()

    def progress(done: int, total: int) -> None:
        if not parent_watcher.is_alive():
            raise RecordingError("The export was cancelled.")
        report_to_parent(fraction=done / total)

    try:
        with RunSet.open(order.playback, debug=order.debug, compare=order.compared) as runs:
            now = _file_identities(runs)
            if not all(
                path in now and samestat(stat, now[path]) for path, stat in order.files.items()
            ):
                raise RecordingError(
                    "The run was replaced as the export began, so there is no video."
                )
            output = VideoFiles.at(order.path, size=order.size)
            export(Clip(runs, order.view, *order.pace), output, progress=progress)
    except RecordingError as error:
        report_to_parent(error=str(error))


def _file_identities(runs: RunSet) -> dict[Path, os.stat_result]:
    return {path: stat for each in runs for path, stat in each.files.stats_at_open.items()}
