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
class _ExportRequest:
    """What the subprocess needs to know to reopen the runs and export the clip."""

    playback: Path
    debug: str | None
    compared: Path | None
    titles: tuple[str | None, ...]
    """The names that a lesson gives the runs."""
    view: ViewState
    pace: tuple[int, int, float]
    """The clip's first and last clock position, and its length in seconds."""
    output: VideoFiles
    files: dict[Path, os.stat_result]
    """The `stat` of each file that the window has open, to detect one that was replaced."""


class BackgroundExport(ChildProcess):
    """A subprocess that exports a clip to a new file."""

    def __init__(self, clip: Clip, output: VideoFiles) -> None:
        self.path = output.path
        runs, main = clip.runs, clip.runs.main
        for run in runs:
            run.require_in_place("No video can be made of the run that is shown.")
        debug = None if main.debug is None else main.debug.filepath
        compared = None if runs.compared is None else runs.compared.path
        pace, files = (clip.first, clip.last, clip.seconds), _file_identities(runs)
        super().__init__(__name__, f"The export of {self.path.name}")
        titles = tuple(runs.titles.values())
        self.send_request(
            _ExportRequest(main.path, debug, compared, titles, clip.view, pace, output, files)
        )

    @property
    def fraction_done(self) -> float:
        """The fraction of the clip that has been exported, from 0 to 1."""
        return float(self.reports.get("fraction", 0))


def serve() -> None:
    """Export the clip that the parent process requests. This runs in the subprocess."""
    request, parent_watcher = receive_request()

    def progress(done: int, total: int) -> None:
        if not parent_watcher.is_alive():
            raise RecordingError("The export was cancelled.")
        report_to_parent(fraction=done / total)

    try:
        with RunSet.open(
            request.playback, debug=request.debug, compare=request.compared, titles=request.titles
        ) as runs:
            now = _file_identities(runs)
            for path, stat in request.files.items():
                if path not in now or not samestat(stat, now[path]):
                    raise RecordingError(
                        "The run was replaced as the export began, so there is no video."
                    )
            clip, output = Clip(runs, request.view, *request.pace), request.output
            export(clip.segments(output.fps), output, progress=progress)
    except RecordingError as error:
        report_to_parent(error=str(error))


def _file_identities(runs: RunSet) -> dict[Path, os.stat_result]:
    """Return the `stat` of each of the runs' files, as it was when the file was opened."""
    return {path: stat for each in runs for path, stat in each.files.stats_at_open.items()}
