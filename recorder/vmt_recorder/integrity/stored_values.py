"""Checking and correcting the attributes, states and links that a `.vmtrec` stores as changes.

One lost or altered row makes a value wrong until it next changes, so such a row cannot just be left
out. A repair writes the value that the frame has.
"""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vmt_recorder.formats.vmtrec.pages import SqlRow
from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.integrity.agent_rows import AgentRows, Objects, as_objects
from vmt_recorder.model.agent_changes import VALUE_FIELDS
from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.links import decode_links, encode_links
from vmt_recorder.model.values import Categorical, Ints

_UNUSED_CODE_SQL = """SELECT 1 + max(
    (SELECT coalesce(max(code), 0) FROM attribute_names),
    (SELECT coalesce(max(name), 0) FROM attribute_rows),
    (SELECT coalesce(max(name), 0) FROM link_rows),
    (SELECT coalesce(max(name), 0) FROM model_rows))"""


class WrongValue(NamedTuple):
    """An attribute, state or link of an agent that the `.vmtrec` does not have as a frame does."""

    step: int
    agent_id: int
    name: str
    is_link: bool
    true_values: SqlRow
    """What the row should hold: a link's targets, or an attribute's number and state."""


class StoredValueCheck:
    """Compares the changes in a `.vmtrec` with frames, which must be given in step order."""

    def __init__(self, recording: SimulationRecording) -> None:
        self._recording, self._steps = recording, recording.recorded_steps()
        self._previous: list[FrameColumns] = []

    def wrong_values(self, frames: list[FrameColumns]) -> list[WrongValue]:
        """Return each value that goes wrong in these frames, taking it as mended from then on."""
        if not (frames := [frame for frame in frames if frame.step in self._steps]):
            return []
        span = self._previous[0].step + 1 if self._previous else 0, frames[-1].step
        attributes = list(self._recording.attribute_changes(*span))
        links = [
            (*key, _link_text(str(text))) for *key, text in self._recording.link_changes(*span)
        ]
        frames, self._previous = [*self._previous, *frames], frames[-1:]
        values = (getattr(frame.agents, field) for frame in frames for field in VALUE_FIELDS)
        if not (attributes or links or any(values)):
            return []
        table = _ValueTable(frames, checked_from=span[0])
        found = table.wrong_values(attributes, "attributes", "states")
        return [*found, *table.wrong_values(links, "links")]


class _ValueTable(AgentRows):
    """The agents of some frames. Those before step `checked_from` only give the earlier values."""

    def __init__(self, frames: list[FrameColumns], checked_from: int) -> None:
        super().__init__(frames)
        self._frame_steps = np.array([frame.step for frame in frames])
        self._is_checked = self.steps >= checked_from
        earlier_steps = np.repeat([-1, *self._frame_steps[:-1]], self.counts)
        self._earlier_rows = self.find(earlier_steps.tolist(), self.ids)

    def wrong_values(self, changes: list[SqlRow], *fields: str) -> Iterator[WrongValue]:
        """Yield the values of `fields` that are not the earlier ones with `changes` applied.

        Each change holds a step, an agent's id, a name and a value for each of the fields.
        """
        columns = [self.column(field) for field in fields]
        is_link = fields == ("links",)
        if is_link:
            columns = [{name: texts.map(_link_text) for name, texts in columns[0].items()}]
        by_name = dict(self._changes_by_name(changes))
        unset = np.full(len(self), None)
        for name in dict.fromkeys([*(name for each in columns for name in each), *by_name]):
            true = np.array([as_objects(c[name]) if name in c else unset for c in columns])
            held = np.where(self._earlier_rows < 0, unset, true[:, self._earlier_rows])
            if name in by_name:
                rows, values = by_name[name]
                held[:, rows] = values
            for row in np.flatnonzero((held != true).any(axis=0) & self._is_checked).tolist():
                step = int(self.steps[row])
                yield WrongValue(step, self.ids[row], name, is_link, tuple(true[:, row]))

    def _changes_by_name(self, changes: list[SqlRow]) -> Iterator[tuple[str, tuple[Ints, Objects]]]:
        """Yield each name with the rows at which it changes, and its new values by field."""
        if not changes:
            return
        steps, ids, names, *columns = zip(*changes, strict=True)
        # A change at a step that has no frame shows in the next frame.
        rows = self.find(self._frame_steps[self._frame_steps.searchsorted(steps)].tolist(), ids)
        coded = Categorical.from_values(names)
        values = np.array([np.fromiter(column, object) for column in columns])
        for code, name in enumerate(coded.names):
            chosen = (coded.codes == code) & (rows >= 0)
            yield name, (rows[chosen], values[:, chosen])


def _link_text(text: str | None) -> str | None:
    """Return the ids that stored text links to as a writer would store them, or None if none."""
    return encode_links(decode_links(text))


def write_correction(connection: sqlite3.Connection, wrong: WrongValue) -> None:
    """Store the value that an agent has in its frame, in place of what the `.vmtrec` had."""
    name = wrong.name
    found = connection.execute("SELECT code FROM attribute_names WHERE name = ?", [name]).fetchone()
    if found is None:
        found = connection.execute(_UNUSED_CODE_SQL).fetchone()
        connection.execute("INSERT INTO attribute_names VALUES (?, ?)", [found[0], name])
    row = wrong.step, wrong.agent_id, found[0], *wrong.true_values
    if wrong.is_link:
        connection.execute("REPLACE INTO link_rows VALUES (?, ?, ?, ?)", row)
    else:
        connection.execute("REPLACE INTO attribute_rows VALUES (?, ?, ?, ?, ?)", row)
