"""Searching in the background for freezes: periods in which agents make no progress."""

import threading
from concurrent.futures import CancelledError
from contextlib import suppress

from vmt_explorer.content.json_values import Json, id_to_json
from vmt_explorer.content.pager import FramePager
from vmt_recorder.analysis import Finding, find_freezes, not_checked
from vmt_recorder.errors import RecordingError
from vmt_recorder.run import RunReader

MAX_FINDINGS = 20
MAX_LISTED_AGENTS = 20
_OVERCROWDED_NOTICE = "This run is too crowded to search here. Use vmt freeze."
# A search among many agents can take seconds to notice that it was cancelled.
_JOIN_TIMEOUT_SECONDS = 0.5


class BackgroundFreezeSearch:
    """A thread that searches the steps so far for periods in which agents make no progress.

    `state` has its progress and findings.
    """

    def __init__(self, pager: FramePager) -> None:
        self.state: Json = {"done": False, "progress": 0, "findings": [], "total": 0, "notes": []}
        self._cancelled = threading.Event()
        self._thread = threading.Thread(target=self._search, args=(pager,), daemon=True)

    def start(self) -> None:
        """Start the thread that looks for periods in which agents make no progress."""
        self._thread.start()

    def cancel(self) -> None:
        """Ask the search's thread to stop, and wait briefly for it."""
        self._cancelled.set()
        self._thread.join(_JOIN_TIMEOUT_SECONDS)

    def _search(self, pager: FramePager) -> None:
        """Find the periods in which agents make no progress, and store the result in `state`."""
        found: list[Finding] = []
        notes, progress = ["The search did not finish."], 0
        try:
            if pager.overcrowded:
                notes = [_OVERCROWDED_NOTICE]
                return
            with suppress(CancelledError):
                growing = _notes_if_still_recording(pager.run)
                found = find_freezes(pager.run, progress=self._store_progress_or_cancel)
                notes, progress = [*growing, *not_checked(pager.run)], 1
        except RecordingError as error:
            notes.append(str(error))
        finally:
            faults_first = sorted(found, key=lambda finding: not finding.is_fault)
            shown = list(map(_finding_to_json, faults_first[:MAX_FINDINGS]))
            result = {"findings": shown, "total": len(found), "notes": notes}
            self.state = {"done": True, "progress": progress, **result}

    def _store_progress_or_cancel(self, done: int, total: int) -> None:
        if self._cancelled.is_set():
            raise CancelledError
        self.state = self.state | {"progress": done / max(total, 1)}


def _notes_if_still_recording(run: RunReader) -> list[str]:
    searched = f"This run is still being recorded, and was searched up to step {run.last_step:,}."
    return [f"{searched} Reload the page to search the rest."] if run.is_live else []


def _finding_to_json(finding: Finding) -> Json:
    """Return, as JSON, one period in which agents made no progress, with the evidence for it."""
    return {
        "kind": finding.kind,
        "is_fault": finding.is_fault,
        "first_step": finding.first_step,
        "last_step": finding.last_step,
        "agent": id_to_json(next(iter(finding.agents), None)),
        "agents": list(map(id_to_json, finding.agents[:MAX_LISTED_AGENTS])),
        "agent_count": len(finding.agents),
        "summary": finding.summary,
        "evidence": finding.evidence,
    }
