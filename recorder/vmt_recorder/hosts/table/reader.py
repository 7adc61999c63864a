"""The reader for a pandas table that has a row for each agent at each step."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from vmt_recorder.hosts.reader import HostReader
from vmt_recorder.hosts.table.keys import read_keys
from vmt_recorder.hosts.table.positions import read_positions
from vmt_recorder.hosts.table.source import SourceTable
from vmt_recorder.hosts.table.values import read_values
from vmt_recorder.model.capture import Capture
from vmt_recorder.model.copies import PackedTable
from vmt_recorder.model.omissions import MODEL_OMISSIONS_KEY
from vmt_recorder.model.records import RecordingLevel


class TableReader(HostReader):
    """Validates and converts a whole table up front, and then reads it one step at a time.

    Raises `RecordingError` if the table cannot be a run.
    """

    default_level = RecordingLevel.SUMMARY
    unknown_counts = ("trade_count", "collections")

    def __init__(self, table: Any) -> None:
        super().__init__(table)
        self.source = source = SourceTable(table)
        keys = read_keys(source)
        positions, self._world = read_positions(source, keys)
        labels = {} if keys.labels is None else {"label": keys.labels}
        # Redacting whole columns also finds a credential that an earlier step quotes.
        values = self.redactor.redact_states(read_values(source))
        source.omissions += self.redactor.model_omissions()
        self._arrays = {"id": keys.ids, **labels, **positions} | {
            name: np.array(column, object) if isinstance(column, list) else column
            for name, column in values.items()
        }
        self._rows_by_step = keys.rows_by_step
        self._step = min(self._rows_by_step)

    def metadata(self) -> Mapping[str, Any]:
        return self._world | {MODEL_OMISSIONS_KEY: self.source.omissions}

    def copy_agents(self, level: RecordingLevel | None) -> PackedTable:
        rows = self._rows_by_step[self._step]
        return {
            name: array[rows].tolist() if array.dtype == object else array[rows].tobytes()
            for name, array in self._arrays.items()
        }

    def read_agents(self, level: RecordingLevel | None) -> PackedTable:
        # The ids are already unique and the text is already redacted.
        return self.copy_agents(level)

    def captures(self) -> Iterator[Capture]:
        """Yield the state of the agents at each step of the table, in order."""
        previous_agents = None
        for step in self._rows_by_step:
            self._step = step
            capture = self.read(step)
            yield capture._replace(before=previous_agents)
            previous_agents = capture.agents
