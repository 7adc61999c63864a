"""Looking for freezes in the background, so that the page opens at once."""

import threading
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Self

from vmt_explorer.content.pager import Pager
from vmt_explorer.content.plain import Json, id_text
from vmt_recorder.analysis.freeze import Finding, find_freezes, not_checked
from vmt_recorder.errors import RecordingError
from vmt_recorder.run.run import Run

MOST_FINDINGS = 20
MOST_AGENTS_LISTED = 20
_OVERCROWDED = "This run is too crowded to search here. Use vmt freeze."
# A search among many agents hears of its cancelling only seconds later.
_STOPPING_SECONDS = 0.5


class FreezeSearch:
    """Runs between entering and leaving, and starts again when the run has grown."""

    def __init__(self, pager: Pager) -> None:
        self._latest = _Pass(pager)

    def __enter__(self) -> Self:
        self._latest.thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._latest.cancelled.set()
        self._latest.thread.join(_STOPPING_SECONDS)

    @property
    def state(self) -> Json:
        """The answer so far."""
        return self._latest.state

    def start_again(self, pager: Pager) -> None:
        self._latest.cancelled.set()
        self._latest = _Pass(pager)
        self._latest.thread.start()


class _Pass:
    """One search, of the steps that the run holds now."""

    def __init__(self, pager: Pager) -> None:
        self.state: Json = {"done": False, "progress": 0, "findings": [], "total": 0, "notes": []}
        self.cancelled = threading.Event()
        self.thread = threading.Thread(target=self._search, args=(pager,), daemon=True)

    def _search(self, pager: Pager) -> None:
        found: list[Finding] = []
        notes, progress = ["The search did not finish."], 0
        try:
            if pager.overcrowded:
                notes = [_OVERCROWDED]
                return
            with suppress(CancelledError):
                growing = _describe_growth(pager.run)
                found = find_freezes(pager.run, progress=self._report)
                notes, progress = [*growing, *not_checked(pager.run)], 1
        except RecordingError as error:
            notes.append(str(error))
        finally:
            faults_first = sorted(found, key=lambda finding: not finding.is_fault)
            shown = list(map(_data, faults_first[:MOST_FINDINGS]))
            result = {"findings": shown, "total": len(found), "notes": notes}
            self.state = {"done": True, "progress": progress, **result}

    def _report(self, done: int, total: int) -> None:
        if self.cancelled.is_set():
            raise CancelledError
        self.state = self.state | {"progress": done / max(total, 1)}


def _describe_growth(run: Run) -> list[str]:
    searched = f"This run is still being recorded, and was searched up to step {run.last_step:,}."
    return [f"{searched} Reload the page to search the rest."] if run.is_live else []


def _data(finding: Finding) -> Json:
    return {
        "kind": finding.kind,
        "is_fault": finding.is_fault,
        "first_step": finding.first_step,
        "last_step": finding.last_step,
        "agent": id_text(next(iter(finding.agents), None)),
        "agents": list(map(id_text, finding.agents[:MOST_AGENTS_LISTED])),
        "agent_count": len(finding.agents),
        "summary": finding.summary,
        "evidence": finding.evidence,
    }
