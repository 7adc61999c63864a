"""Checking a `.vmtrec`, which has no checksums, against the frames of its `.vmtplay`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress, groupby
from operator import attrgetter, itemgetter
from typing import Any

import numpy as np

from vmt_recorder.errors import DamageError
from vmt_recorder.formats.vmtrec.codes import parse_inventory
from vmt_recorder.formats.vmtrec.pages import IN_RANGE, range_parameters
from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.integrity.agent_rows import AgentRows, as_objects
from vmt_recorder.integrity.stored_values import StoredValueCheck, WrongValue
from vmt_recorder.model.columns import FrameColumns, take_rows
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.model.values import Categorical, Floats, Mask, columns_to_dicts, unique_rows
from vmt_recorder.run.batches import group_by_size
from vmt_recorder.run.rebuilt_frames import stores_attributes

Frames = list[FrameColumns]
_Check = Callable[[Frames], Iterable[int]]
"""A function that returns the steps at which one part of the `.vmtrec` contradicts the frames."""

_ROWS_PER_BATCH = 10_000
# The reason is not compared, but selecting it fails if its stored numbers are damaged.
_SELECT_DECISIONS = f"""SELECT step, agent_id, position_x, position_y, current_utility,
    carrying_inventory, home_inventory, length(reason) FROM decisions WHERE {IN_RANGE}"""


class AgreementCheck:
    """Compares the contents of a `.vmtrec` with frames of the same run, given in step order."""

    def __init__(self, recording: SimulationRecording) -> None:
        self._recording, metadata = recording, recording.get_metadata()
        self._snapshot_steps = frozenset(recording.snapshot_steps())
        # Files that were written by hand may each hold things that the other does not.
        self._is_from_observer = "host" in metadata
        self._values = StoredValueCheck(recording)
        self.wrong_values: list[WrongValue] = []
        """The attributes, states and links that went wrong in the latest batch of frames."""
        checks: dict[str, _Check] = {"summary": self._summaries} if self._is_from_observer else {}
        if recording.level >= RecordingLevel.ECONOMIC:
            checks |= {
                "decisions": self._decisions,
                "trades": self._trades,
                "transfers": self._transfers,
            }
            if self._is_from_observer:
                checks["snapshot"] = self._snapshots
            if self._is_from_observer and stores_attributes(metadata):
                checks |= {"attributes": self._attributes, "links": self._links}
        self._checks = checks

    def disagreements(self, frames: Iterable[FrameColumns]) -> Iterator[list[tuple[int, str]]]:
        """Yield, for each batch of `frames`, each step and part of the `.vmtrec` that differs.

        The parts are "summary", "decisions", "trades", "transfers", "snapshot", "attributes" and
        "links". A part that is not stored at all is not a contradiction.
        """
        for batch in group_by_size(frames, _row_count, _ROWS_PER_BATCH):
            self.wrong_values = []
            found = [
                (step, part)
                for part, check in self._checks.items()
                for step in _failing_steps(check, batch)
            ]
            yield sorted(found, key=itemgetter(0))

    def _summaries(self, frames: Frames) -> Iterator[int]:
        counts = {frame.step: (len(frame.agents), len(frame.trades)) for frame in frames}
        for summary in self._recording.step_summaries(*_span(frames)):
            if true := counts.get(summary.step):
                stored = summary.agent_count, summary.trade_count
                if stored not in ((None, None), (true[0], None), true):
                    yield summary.step

    def _decisions(self, frames: Frames) -> Iterator[int]:
        pages = self._recording.pages
        if not (decisions := pages.rows(_SELECT_DECISIONS, range_parameters(*_span(frames)))):
            return
        steps, ids, x, y, utility, *texts, _ = zip(*decisions, strict=True)
        carrying, stored = map(self._parse_inventories, texts)
        agents = AgentRows(frames)
        rows = agents.find(steps, ids)
        compared: dict[str, Any] = {"x": x, "y": y}
        if self._is_from_observer:
            compared |= {"utility": utility, "carrying": carrying, "stored": stored}
        for field, values in compared.items() if len(agents) else ():
            differs = _rows_differ(values, take_rows(agents.column(field), rows))
            yield from compress(steps, (differs & (rows >= 0)).tolist())
        if self._is_from_observer:
            yield from compress(steps, (rows < 0).tolist())
            lacks_decision = np.isin(np.arange(len(agents)), rows, invert=True)
            yield from set(agents.steps[lacks_decision].tolist()).intersection(steps)

    def _parse_inventories(self, texts: Sequence[str]) -> Categorical[Any]:
        coded = Categorical.from_values(texts)
        parsed: list[Any] = self._recording.pages.convert(parse_inventory, list(zip(coded.names)))
        return Categorical(coded.codes, tuple(parsed))

    def _trades(self, frames: Frames) -> Iterator[int]:
        stored = _by_step(self._recording.trades(*_span(frames)))
        for frame in frames:
            is_in_both = frame.step in stored and (frame.trades or self._is_from_observer)
            if is_in_both and not _records_equal(stored[frame.step], list(frame.trades)):
                yield frame.step

    def _transfers(self, frames: Frames) -> Iterator[int]:
        stored = _by_step(self._recording.transfers(*_span(frames)))
        return (f.step for f in frames if f.step in stored and stored[f.step] != list(f.transfers))

    def _snapshots(self, frames: Frames) -> Iterator[int]:
        for frame in frames:
            if frame.step in self._snapshot_steps:
                stored = self._recording.snapshot_at_step(frame.step)
                true = [*frame.agents.records(), *frame.resources.records()]
                if not (stored and _records_equal([*stored.agents, *stored.resources], true)):
                    yield frame.step

    def _attributes(self, frames: Frames) -> list[int]:
        """Add to `wrong_values`, and return the steps at which one is an attribute or a state."""
        self.wrong_values += (found := self._values.wrong_values(frames))
        return [each.step for each in found if not each.is_link]

    def _links(self, _: Frames) -> list[int]:
        return [each.step for each in self.wrong_values if each.is_link]


def _row_count(frame: FrameColumns) -> int:
    """Return roughly how many rows' worth of memory it takes to check a frame."""
    return 10 + len(frame.agents) + len(frame.trades) + len(frame.resources) // 10


def _failing_steps(check: _Check, frames: Frames) -> set[int]:
    """Return the steps of `frames` that fail a check, or at which the `.vmtrec` is unreadable."""
    try:
        return set(check(frames)).intersection(frame.step for frame in frames)
    except DamageError:
        if len(frames) == 1:
            return {frames[0].step}
        middle = len(frames) // 2
        return _failing_steps(check, frames[:middle]) | _failing_steps(check, frames[middle:])


def _span(frames: Frames) -> tuple[int, int]:
    return frames[0].step, frames[-1].step


def _by_step(records: Iterable[Any]) -> dict[int, list[Any]]:
    return {step: list(group) for step, group in groupby(records, attrgetter("step"))}


def _rows_differ(stored: Any, true: Floats | dict[str, Floats]) -> Mask:
    """Return a mask of the stored numbers, or parsed inventories, that are not the true ones."""
    if not isinstance(true, dict):
        return np.asarray(np.fromiter(stored, object) != as_objects(true))
    # Each distinct pair of inventories is compared only once.
    first, inverse = unique_rows([stored.codes, *true.values()])
    expected = columns_to_dicts(take_rows(true, first), len(first))
    return ~np.fromiter(map(_nan_equal, stored.take(first).tolist(), expected), np.bool_)[inverse]


def _records_equal(a: list[Any], b: list[Any]) -> bool:
    """Return whether two lists of dataclass instances are equal, as `_nan_equal` defines it."""

    def fields(record: Any) -> list[Any]:
        return [getattr(record, name) for name in record.__match_args__]

    return a == b or _nan_equal(list(map(fields, a)), list(map(fields, b)))


def _nan_equal(a: Any, b: Any) -> bool:
    """Compare nested values, treating NaN as equal to NaN and to None, as SQLite stores it."""
    if a == b:
        return True
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_nan_equal(a[key], b[key]) for key in a)
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(map(_nan_equal, a, b))
    return bool((a is None or a != a) and (b is None or b != b))
