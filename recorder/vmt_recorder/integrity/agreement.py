"""Whether a `.vmtrec` agrees with the frames, which unlike it have checksums."""

from collections.abc import Iterator
from dataclasses import astuple
from typing import Any

from vmt_recorder.errors import DamageError
from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.records import RecordingLevel


class AgreementCheck:
    """Compares one recording with frames."""

    def __init__(self, recording: SimulationRecording) -> None:
        self._recording, self._level = recording, recording.level
        self._snapshot_steps = frozenset(recording.snapshot_steps())
        # Files that were written by hand may each hold things that the other does not.
        self._observed = "host" in recording.get_metadata()

    def disagreements(self, frame: FrameColumns) -> Iterator[str]:
        """Which of "summary", "decisions", "trades", "transfers" and "snapshot" contradict it.

        What the recording leaves out altogether contradicts nothing.
        """
        checks = {"summary": self._summary_agrees} if self._observed else {}
        if self._level >= RecordingLevel.ECONOMIC:
            checks |= {
                "decisions": self._decisions_agree,
                "trades": self._trades_agree,
                "transfers": self._transfers_agree,
                "snapshot": self._snapshot_agrees,
            }
        for part, agrees in checks.items():
            try:
                if not agrees(frame):
                    yield part
            except DamageError:
                yield part

    def _summary_agrees(self, frame: FrameColumns) -> bool:
        counts = ((None, None), (len(frame.agents), None), (len(frame.agents), len(frame.trades)))
        summaries = self._recording.step_summaries(frame.step, frame.step)
        return all((summary.agent_count, summary.trade_count) in counts for summary in summaries)

    def _decisions_agree(self, frame: FrameColumns) -> bool:
        decisions = self._recording.decisions_at_step(frame.step)
        told = {
            d.agent_id: (d.position, d.carrying_inventory, d.home_inventory, d.current_utility)
            for d in decisions
        }
        shown = {
            a.id: ((a.x, a.y), a.carrying_inventory, a.home_inventory, a.utility)
            for a in frame.agents.records()
        }
        if not self._observed:
            return all(
                _same(told[agent][0], shown[agent][0]) for agent in told.keys() & shown.keys()
            )
        return not told or _same(told, shown)

    def _trades_agree(self, frame: FrameColumns) -> bool:
        trades = self._recording.trades_at_step(frame.step)
        if not (trades and (frame.trades or self._observed)):
            return True
        return _same(list(map(astuple, trades)), list(map(astuple, frame.trades)))

    def _transfers_agree(self, frame: FrameColumns) -> bool:
        transfers = list(self._recording.transfers(frame.step, frame.step))
        return not transfers or transfers == list(frame.transfers)

    def _snapshot_agrees(self, frame: FrameColumns) -> bool:
        if not self._observed or frame.step not in self._snapshot_steps:
            return True
        return _same(
            _fields(self._recording.snapshot_at_step(frame.step)), _fields(frame.to_frame())
        )


def _fields(world: Any) -> list[tuple[Any, ...]]:
    return [astuple(each) for each in (*world.agents, *world.resources)]


def _same(a: Any, b: Any) -> bool:
    """Equality under which NaN matches NaN, and matches the NULL that SQLite makes of it."""
    if a == b:
        return True
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_same(a[key], b[key]) for key in a)
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(map(_same, a, b))
    return bool((a is None or a != a) and (b is None or b != b))
