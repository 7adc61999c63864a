"""Background searches of a run: for anomalies, periods without progress and a first difference."""

import threading
import time
from concurrent.futures import CancelledError
from contextlib import suppress

from vmt_recorder.analysis import find_anomalies, find_freezes, first_divergent_step
from vmt_recorder.errors import RecordingError
from vmt_recorder.run import Marker, RunReader, common_ancestry

_FULL_SPEED_SECONDS = 1.0
_MARKER_NAMES = {
    "stuck": "Stuck",
    "oscillating": "Oscillating",
    "pairing_without_trade": "Pairing without trade",
    "idle": "Idle despite gains",
    "gains_exhausted": "Gains exhausted",
    "nothing_to_forage": "Nothing to forage",
    "quiet": "Quiet",
}


class Searches:
    """Searches a run for anomalies, periods without progress and its difference from another.

    What is found is added to `markers`, for the timeline, as each search finishes.
    The searches read the open files, even if other files have since replaced them on disk.
    """

    def __init__(self, run: RunReader, compared_run: RunReader | None = None) -> None:
        self._run, self._compared_run = run, compared_run
        self.markers: list[Marker] = []
        self.has_compared = False
        self.divergence: int | None = None
        self.problem: str | None = None
        self._thread: threading.Thread | None = None
        self._cancelled = threading.Event()
        self._throttle_after = float("inf")

    def start(self) -> None:
        """Start the searches on a thread, unless they have already been started."""
        if self._thread is None:
            self._throttle_after = time.monotonic() + _FULL_SPEED_SECONDS
            self._thread = threading.Thread(target=self.search, name="vmt-search", daemon=True)
            self._thread.start()

    def search(self) -> None:
        """Run the searches on the calling thread."""
        with suppress(CancelledError):
            if self._compared_run is not None:
                self._find_divergence(self._compared_run)
            with suppress(RecordingError):
                self.markers = self.markers + [
                    Marker(each.step, each.title, None, True, each.agent_id, each.text)
                    for each in find_anomalies(self._run, self._throttle)
                ]
            with suppress(RecordingError):
                self.markers = self.markers + [
                    Marker(each.first_step, _MARKER_NAMES[each.kind], each.last_step, each.is_fault)
                    for each in find_freezes(self._run, progress=self._throttle)
                    # A phase that allows no action is on the timeline already.
                    if each.kind in _MARKER_NAMES
                ]

    def close(self) -> None:
        self._cancelled.set()
        if self._thread is not None:
            self._thread.join()

    def _find_divergence(self, other: RunReader) -> None:
        """Find and store the first step at which the run differs from `other`."""
        try:
            self.divergence = step = first_divergent_step(self._run, other, progress=self._throttle)
            # A fork has its own marker.
            if step is not None and not common_ancestry(self._run.metadata, other.metadata):
                self.markers = [Marker(step, "First difference", is_fault=True)]
        except RecordingError as error:
            self.problem = str(error)
        self.has_compared = True

    def _throttle(self, done: int, total: int) -> None:
        """Pause a long search so the window stays responsive, and raise if it was cancelled."""
        # A long search sleeps for as long as it has worked, to leave the GIL to the window.
        worked_seconds = time.monotonic() - self._throttle_after
        if self._cancelled.wait(max(worked_seconds, 0)):
            raise CancelledError
        self._throttle_after = max(self._throttle_after, time.monotonic())
