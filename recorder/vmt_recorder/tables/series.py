"""The model's own values in a table: the columns that are the same for all agents at a step."""

import math
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from vmt_recorder.model.changing_values import CHANGING_VALUES_KEY
from vmt_recorder.model.credentials import Redactor
from vmt_recorder.model.model_values import ModelValue, ModelValues
from vmt_recorder.model.values import Categorical, Ints, int_if_whole
from vmt_recorder.tables.column_names import simplify
from vmt_recorder.tables.table import Table
from vmt_recorder.tables.times import Timeline, parse_dates
from vmt_recorder.tables.values import Arrays

_DATE_NAMES = ("date", "time", "datetime", "timestamp", "today")
_FIRST_ROWS = 5_000
"""Most columns are seen to vary within this many rows, which spares looking at the rest."""


class ModelColumns:
    """Collects the model's values at each frame of a timeline."""

    def __init__(self, timeline: Timeline, redactor: Redactor) -> None:
        self._timeline, self._redactor = timeline, redactor
        self._values: dict[str, list[ModelValue | None]] = {}
        self._clocks: list[str] = []
        if timeline.clock_name:
            self._values[timeline.clock_name] = list(timeline.clock_values())
            self._clocks.append(timeline.clock_name)

    def take_shared_columns(
        self, table: Table, columns: dict[str, Arrays], frames: Ints, except_for: set[str | None]
    ) -> dict[str, Arrays]:
        """Add each column that has one value in all rows of each frame. Return the others."""
        if len(frames) == len(self._timeline.steps):
            return columns
        example_rows = np.zeros(len(self._timeline.steps), np.int64)
        example_rows[frames] = np.arange(len(frames))

        def varies(array: Any) -> bool:
            # Comparing bits makes two missing values equal.
            bits = array.codes if isinstance(array, Categorical) else array.view(np.int64)
            examples = bits[example_rows]
            parts = slice(_FIRST_ROWS), slice(_FIRST_ROWS, None)
            return any((bits[part] != examples[frames[part]]).any() for part in parts)

        remaining = {}
        for name, arrays in columns.items():
            if name in except_for or any(map(varies, arrays.values())):
                remaining[name] = arrays
            else:
                self.add(table, name, arrays, example_rows)
        return remaining

    def add(self, table: Table, column_name: str, arrays: Arrays, rows: Ints) -> None:
        """Add a column's values, given each frame's row in `arrays`, or −1 if it has none."""
        for key, array in arrays.items():
            name = key.partition(".")[2]
            if isinstance(array, Categorical):
                texts = array.take(rows).compact().map(partial(self._redact, name))
                values: list[Any] = self._as_dates(table, column_name, texts.tolist(), rows)
            else:
                values = [None if math.isnan(n) else int_if_whole(n) for n in array[rows].tolist()]
            values = [value if row >= 0 else None for value, row in zip(values, rows, strict=True)]
            # Words among numbers, or a second table's column of the same name, get their own name.
            while name in self._values:
                name += "_"
            self._values[name] = values
            is_constant = len(set(values)) == 1
            use = "Settings" if is_constant else "Clock" if name in self._clocks else "Series"
            table.report.columns[use].append(column_name)

    def at(self, frame: int) -> ModelValues:
        values = ((name, values[frame]) for name, values in self._values.items())
        return {name: value for name, value in values if value is not None}

    def metadata(self) -> dict[str, Any]:
        """Return the metadata that lists the series, and gives the values that never change."""
        changing = [name for name, values in self._values.items() if len(set(values)) > 1]
        numbers = [n for n in changing if any(isinstance(v, int | float) for v in self._values[n])]
        own = {name: values[0] for name, values in self._values.items() if name not in self._clocks}
        metadata = {
            CHANGING_VALUES_KEY: sorted(changing),
            "series": [name for name in numbers if name not in self._clocks],
            "parameters": {name: value for name, value in own.items() if name not in changing},
        }
        return {key: value for key, value in metadata.items() if value}

    def _redact(self, name: str, text: str | None) -> str | None:
        return text and self._redactor.redact_text(text, name)

    def _as_dates(self, table: Table, name: str, texts: list[Any], rows: Ints) -> list[Any]:
        """Return the text of a column such as `date` as dates, which a run takes for its clock."""
        if simplify(name) not in _DATE_NAMES or None in texts:
            return texts
        dates = parse_dates(table, pd.Series(texts, table.data.index[rows], name=name))
        if dates is None or dates.hasnans:
            return texts
        self._clocks += [name] if dates.is_monotonic_increasing else []
        return list(dates.round("us").to_pydatetime())
