"""Looking through a whole run for freezes, and for the step at which it parts from another."""

import threading
import time
from concurrent.futures import CancelledError
from contextlib import suppress

from vmt_recorder.analysis.comparison import first_divergent_step
from vmt_recorder.analysis.freeze import Finding, find_freezes
from vmt_recorder.errors import RecordingError
from vmt_recorder.run.bookmarks import Marker
from vmt_recorder.run.lineage import kinship
from vmt_recorder.run.run import Run

_FULL_SPEED_SECONDS = 1.0
_NAMES = {
    "stuck": "Stuck",
    "oscillating": "Oscillating",
    "pairing_without_trade": "Pairing without trade",
    "idle": "Idle despite gains",
    "gains_exhausted": "Gains exhausted",
    "nothing_to_forage": "Nothing to forage",
    "quiet": "Quiet",
}


class Searches:
    """`markers` grows as they finish. They read the open files, whatever is at their paths now."""

    def __init__(self, run: Run, rival: Run | None) -> None:
        self._run, self._rival = run, rival
        self.markers: list[Marker] = []
        self.compared = False
        self.divergence: int | None = None
        self.problem: str | None = None
        self._thread: threading.Thread | None = None
        self._cancelled = threading.Event()
        self._rest_after = float("inf")

    def start(self) -> None:
        """Search on a thread, unless that has been done already."""
        if self._thread is None:
            self._rest_after = time.monotonic() + _FULL_SPEED_SECONDS
            self._thread = threading.Thread(target=self.search, name="vmt-search", daemon=True)
            self._thread.start()

    def search(self) -> None:
        with suppress(CancelledError):
            if self._rival is not None:
                self._compare(self._rival)
            with suppress(RecordingError):
                found = find_freezes(self._run, progress=self._pace)
                # A phase that allows nothing is on the timeline already.
                self.markers = self.markers + [_marker(f) for f in found if f.kind in _NAMES]

    def close(self) -> None:
        self._cancelled.set()
        if self._thread is not None:
            self._thread.join()

    def _compare(self, rival: Run) -> None:
        try:
            self.divergence = step = first_divergent_step(self._run, rival, progress=self._pace)
            # A fork has its own mark.
            if step is not None and not kinship(self._run.metadata, rival.metadata):
                self.markers = [Marker(step, "First difference", alarming=True)]
        except RecordingError as error:
            self.problem = str(error)
        self.compared = True

    def _pace(self, done: int, total: int) -> None:
        # A long search rests for as long as it has worked, to leave the interpreter to the window.
        worked = time.monotonic() - self._rest_after
        if self._cancelled.wait(max(worked, 0)):
            raise CancelledError
        self._rest_after = max(self._rest_after, time.monotonic())


def _marker(finding: Finding) -> Marker:
    return Marker(finding.first_step, _NAMES[finding.kind], finding.last_step, finding.is_fault)
