"""Checking a `.vmtrec`, which has no checksums, against the frames of its `.vmtplay`."""

from collections.abc import Iterator
from dataclasses import astuple
from typing import Any

from vmt_recorder.errors import DamageError
from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.integrity.stored_values import StoredValueCheck, WrongValue
from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.run.rebuilt_frames import stores_attributes


class AgreementCheck:
    """Compares the contents of a `.vmtrec` with frames of the same run, given in step order."""

    def __init__(self, recording: SimulationRecording) -> None:
        self._recording, self._level = recording, recording.level
        self._snapshot_steps = frozenset(recording.snapshot_steps())
        # Files that were written by hand may each hold things that the other does not.
        self._is_from_observer = "host" in recording.get_metadata()
        self._steps = recording.recorded_steps()
        has_values = self._is_from_observer and stores_attributes(recording.get_metadata())
        self._values = StoredValueCheck(recording) if has_values else None
        self._agents: list[PlaybackAgentState] = []
        self.wrong_values: list[WrongValue] = []
        """The attributes, states and links that went wrong at the latest frame."""

    def disagreements(self, frame: FrameColumns) -> Iterator[str]:
        """Yield the name of each part of the `.vmtrec` that contradicts `frame`.

        The parts are "summary", "decisions", "trades", "transfers", "snapshot", "attributes" and
        "links". A part that is not stored at all is not a contradiction.
        """
        checks = {"summary": self._summary_agrees} if self._is_from_observer else {}
        if self._level >= RecordingLevel.ECONOMIC:
            self._agents = frame.agents.records()
            checks |= {
                "decisions": self._decisions_agree,
                "trades": self._trades_agree,
                "transfers": self._transfers_agree,
                "snapshot": self._snapshot_agrees,
                "attributes": self._attributes_agree,
                "links": lambda frame: not any(each.is_link for each in self.wrong_values),
            }
        for part, agrees in checks.items():
            try:
                if not agrees(frame):
                    yield part
            except DamageError:
                yield part

    def _summary_agrees(self, frame: FrameColumns) -> bool:
        """Return whether the agent and trade counts in the `.vmtrec` match those of `frame`."""
        counts = ((None, None), (len(frame.agents), None), (len(frame.agents), len(frame.trades)))
        summaries = self._recording.step_summaries(frame.step, frame.step)
        return all((summary.agent_count, summary.trade_count) in counts for summary in summaries)

    def _decisions_agree(self, frame: FrameColumns) -> bool:
        decisions = self._recording.decisions_at_step(frame.step)
        in_database = {
            d.agent_id: (d.position, d.carrying_inventory, d.home_inventory, d.current_utility)
            for d in decisions
        }
        in_frame = {
            a.id: ((a.x, a.y), a.carrying_inventory, a.home_inventory, a.utility)
            for a in self._agents
        }
        if not self._is_from_observer:
            common = in_database.keys() & in_frame.keys()
            return all(_nan_equal(in_database[agent][0], in_frame[agent][0]) for agent in common)
        return not in_database or _nan_equal(in_database, in_frame)

    def _attributes_agree(self, frame: FrameColumns) -> bool:
        """Find the frame's `wrong_values`, and return whether none is an attribute or a state."""
        self.wrong_values = []
        if self._values is not None and frame.step in self._steps:
            self.wrong_values = list(self._values.wrong_values(frame.step, self._agents))
        return all(each.is_link for each in self.wrong_values)

    def _trades_agree(self, frame: FrameColumns) -> bool:
        trades = self._recording.trades_at_step(frame.step)
        if not (trades and (frame.trades or self._is_from_observer)):
            return True
        return _nan_equal(list(map(astuple, trades)), list(map(astuple, frame.trades)))

    def _transfers_agree(self, frame: FrameColumns) -> bool:
        transfers = list(self._recording.transfers(frame.step, frame.step))
        return not transfers or transfers == list(frame.transfers)

    def _snapshot_agrees(self, frame: FrameColumns) -> bool:
        if not self._is_from_observer or frame.step not in self._snapshot_steps:
            return True
        snapshot = self._recording.snapshot_at_step(frame.step)
        return _nan_equal(_state_tuples(snapshot), _state_tuples(frame.to_frame()))


def _state_tuples(world: Any) -> list[tuple[Any, ...]]:
    """Return the fields of each agent and resource in `world` as tuples, for comparing."""
    return [astuple(each) for each in (*world.agents, *world.resources)]


def _nan_equal(a: Any, b: Any) -> bool:
    """Compare nested values, treating NaN as equal to NaN and to None, as SQLite stores it."""
    if a == b:
        return True
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_nan_equal(a[key], b[key]) for key in a)
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(map(_nan_equal, a, b))
    return bool((a is None or a != a) and (b is None or b != b))
