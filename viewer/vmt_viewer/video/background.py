"""Exporting a clip in a process of its own, so that the window never waits for it.

The process reads its order, and answers with a line of JSON for each frame. It stops and tidies up
when its input closes, as it does if the window dies.
"""

import json
import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass
from os.path import samestat
from pathlib import Path

from vmt_recorder.errors import RecordingError
from vmt_viewer.data.viewed_run import ViewedRun
from vmt_viewer.state.view import ViewState
from vmt_viewer.video.export import export
from vmt_viewer.video.film import Clip
from vmt_viewer.video.output import VideoFiles

_PROGRAM = f"from {__name__} import serve; serve()"


@dataclass(frozen=True, slots=True)
class _Order:
    playback: Path
    debug: str | None
    rival: Path | None
    view: ViewState
    pace: tuple[int, int, float]
    path: Path
    size: tuple[int, int]
    files: dict[Path, os.stat_result]
    """What was at each path that the window has open."""


class BackgroundExport:
    """A clip on its way to a new file. `share` goes from 0 to 1; `error` says why it failed."""

    def __init__(self, clip: Clip, output: VideoFiles) -> None:
        self.path = output.path
        self.share = 0.0
        self.error: str | None = None
        debug, pace = clip.run.debug, (clip.first, clip.last, clip.seconds)
        beside = None if debug is None else debug.filepath
        rival = None if clip.run.rival is None else clip.run.rival.path
        files = _files_of(clip.run)
        for each in clip.run.both:
            each.require_in_place("No video can be made of the run that is shown.")
        order = _Order(
            clip.run.path, beside, rival, clip.view, pace, output.path, output.size, files
        )
        # -P keeps a user's own files in the working folder from shadowing our imports.
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._child.stdin is not None
        self._orders = self._child.stdin
        self._orders.write(pickle.dumps(order))
        self._orders.flush()
        self._follower = threading.Thread(target=self._follow, daemon=True)
        self._follower.start()

    @property
    def finished(self) -> bool:
        return not self._follower.is_alive()

    def cancel(self, *, wait: bool = False) -> None:
        with suppress(OSError):
            self._orders.close()
        if wait:
            self._follower.join()

    def _follow(self) -> None:
        with self._child as child:
            for line in child.stdout or ():
                self.share, self.error = json.loads(line)
        if self._child.returncode and not self.error:
            self.error = f"The export of {self.path.name} ended unexpectedly."


def serve() -> None:
    """The other process's side."""
    # Ctrl+C reaches the window too, which then cancels in good order.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    order: _Order = pickle.load(sys.stdin.buffer)
    wanted = threading.Thread(target=os.read, args=(sys.stdin.fileno(), 1), daemon=True)
    wanted.start()

    def progress(done: int, total: int) -> None:
        if not wanted.is_alive():
            raise RecordingError("The export was cancelled.")
        _answer(done / total, None)

    try:
        with ViewedRun.open(order.playback, debug=order.debug, compare=order.rival) as run:
            now = _files_of(run)
            if not all(
                path in now and samestat(was, now[path]) for path, was in order.files.items()
            ):
                raise RecordingError(
                    "The run was replaced as the export began, so there is no video."
                )
            output = VideoFiles.at(order.path, size=order.size)
            export(Clip(run, order.view, *order.pace), output, progress=progress)
    except RecordingError as error:
        _answer(0, str(error))


def _files_of(run: ViewedRun) -> dict[Path, os.stat_result]:
    return {path: was for each in run.both for path, was in each.files.identities.items()}


def _answer(share: float, error: str | None) -> None:
    with suppress(OSError):
        os.write(sys.stdout.fileno(), f"{json.dumps([share, error])}\n".encode())
