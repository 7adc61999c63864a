"""Checking and correcting the attributes, states and links that a `.vmtrec` stores as changes.

One lost or altered row makes a value wrong until it next changes, so such a row cannot just be left
out. A repair writes the value that the frame has.
"""

import sqlite3
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from vmt_recorder.formats.vmtrec.agent_values import StoredAgentValues
from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.limits import MAX_STEP
from vmt_recorder.model.agent_changes import VALUE_FIELDS
from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.model.links import encode_links

_UNUSED_CODE_SQL = """SELECT 1 + max(
    (SELECT coalesce(max(code), 0) FROM attribute_names),
    (SELECT coalesce(max(name), 0) FROM attribute_rows),
    (SELECT coalesce(max(name), 0) FROM link_rows),
    (SELECT coalesce(max(name), 0) FROM model_rows))"""


class WrongValue(NamedTuple):
    """An attribute, state or link of `agent` that the `.vmtrec` does not have as the frame does."""

    agent: PlaybackAgentState
    name: str
    is_link: bool


class StoredValueCheck:
    """Follows the changes in a `.vmtrec`, and compares the values with frames in step order."""

    def __init__(self, recording: SimulationRecording) -> None:
        self._recording = recording

    @cached_property
    def _values(self) -> StoredAgentValues:
        # This reads the file, and so must wait until the caller is ready to catch damage.
        return StoredAgentValues(self._recording, 0, MAX_STEP)

    def wrong_values(self, step: int, agents: list[PlaybackAgentState]) -> Iterator[WrongValue]:
        """Yield each value that has gone wrong at this step, and from then on take it as mended."""
        self._values.advance_to(step, [agent.id for agent in agents])
        for agent in agents:
            stored = self._values.by_agent[agent.id]
            for field in VALUE_FIELDS:
                if (true := getattr(agent, field)) != (held := stored[field]):
                    # SQLite stores NaN as no value.
                    stored[field] = true = {n: value for n, value in true.items() if value == value}
                    names = (name for name in {**true, **held} if true.get(name) != held.get(name))
                    yield from (WrongValue(agent, name, field == "links") for name in names)


def write_correction(connection: sqlite3.Connection, step: int, wrong: WrongValue) -> None:
    """Store the value that an agent has in its frame, in place of what the `.vmtrec` had."""
    agent, name = wrong.agent, wrong.name
    found = connection.execute("SELECT code FROM attribute_names WHERE name = ?", [name]).fetchone()
    if found is None:
        found = connection.execute(_UNUSED_CODE_SQL).fetchone()
        connection.execute("INSERT INTO attribute_names VALUES (?, ?)", [found[0], name])
    key = step, agent.id, found[0]
    if wrong.is_link:
        targets = encode_links(agent.links.get(name, ()))
        connection.execute("REPLACE INTO link_rows VALUES (?, ?, ?, ?)", [*key, targets])
    else:
        values = agent.attributes.get(name), agent.states.get(name)
        connection.execute("REPLACE INTO attribute_rows VALUES (?, ?, ?, ?, ?)", [*key, *values])
