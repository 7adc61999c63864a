"""Choosing the columns that say which step and which agent a row is of."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from vmt_recorder.errors import RecordingError
from vmt_recorder.model.values import Ints, Mask
from vmt_recorder.tables.column_names import RUN_NAMES, TOOL_RUN_NAMES, simplify
from vmt_recorder.tables.options import ChoiceNeededError
from vmt_recorder.tables.table import FILE_COLUMN, ROW_NUMBER_COLUMNS, Table
from vmt_recorder.tables.times import Moments, read_moments
from vmt_recorder.wording import split_name

_CALENDAR_UNITS = ("year", "quarter", "month", "week", "date", "day", "hour", "time")
"""The columns that may give a moment together, the longest unit first."""


class KeyColumns(NamedTuple):
    """The names of a table's key columns. `step` may be several, such as a year and a month."""

    step: list[str]
    id: str | None
    kind: str | None

    @property
    def names(self) -> list[str]:
        return [*self.step, *filter(None, (self.id, self.kind))]


class FramedTable(NamedTuple):
    """A table's rows of one run, with the index of each row's frame."""

    table: Table
    keys: KeyColumns
    frames: Ints
    frame_count: int
    chosen_by: list[str]
    """The columns by which the run was picked."""

    @property
    def run_columns(self) -> list[str]:
        names = self.table.columns
        return [
            name for name in names if name in self.chosen_by or simplify(name) in TOOL_RUN_NAMES
        ]

    def key_columns(self) -> list[str]:
        """Return the columns that only say which step, run or file a row is of."""
        step = self.keys.step if len(self.keys.step) == 1 else []
        files = [FILE_COLUMN] if self.table.data.index.nlevels > 1 else []
        return [*step, *self.run_columns, *files]

    def take(self, is_wanted: Mask) -> "FramedTable":
        table = self.table.with_data(self.table.data[is_wanted])
        return self._replace(table=table, frames=self.frames[is_wanted])


def find_id_column(table: Table) -> str | None:
    """Return the column that names the agents, or None."""
    names = table.candidates("id")
    if not names:
        others = (name for name in table.columns if simplify(name) not in RUN_NAMES)
        names = [name for name in others if name and simplify(split_name(name)[-1]) == "id"]
        return names[0] if len(names) == 1 else None
    # Beside another candidate, an id that never repeats only numbers the rows.
    return next((name for name in names if names[1:] and not table[name].is_unique), names[0])


def find_key_columns(table: Table, *, has_agents: bool) -> KeyColumns:
    """Return a table's key columns. Raise `ChoiceNeededError` if it has no id or no step."""
    agent, kind = (find_id_column(table), table.find("kind")) if has_agents else (None, None)
    if has_agents and agent is None:
        flag = table.options.flag
        raise ChoiceNeededError(
            f"Found no agents in {table.name}, as no column has their ids. "
            f"{table.describe_columns()}",
            f"Name that column with {flag('id', 'COLUMN')}, or take the columns for the model’s "
            f"series with {flag('series_only')}.",
            "id",
            "Type the column of ids, or nothing to show the columns as series",
        )
    runs = [name for name in table.columns if simplify(name) in RUN_NAMES]
    return KeyColumns(_find_step_columns(table, [*filter(None, (agent, kind))], runs), agent, kind)


def _find_step_columns(table: Table, agent: list[str], runs: list[str]) -> list[str]:
    """Return the column, or the columns, that give each row's moment."""
    names = table.candidates("step")
    if not names and (numbered := [n for n in ROW_NUMBER_COLUMNS if n in table.columns]):
        names = [] if agent else numbered
    if not names and FILE_COLUMN in table.columns:
        names = [FILE_COLUMN]
    names = names or [table.require("step", "the step or time")]
    if len(names) == 1 or simplify(names[0]) == "step":
        return names[:1]

    def tells_rows_apart(columns: list[str]) -> bool:
        others = [name for name in runs if name not in names]
        return not table.data.duplicated([*columns, *agent, *others]).any()

    # A round is shared by all agents, and a time that each one took to answer is not.
    if unique := [name for name in names if tells_rows_apart([name])]:
        return [min(unique, key=lambda name: table[name].nunique())]
    calendar = [name for unit in _CALENDAR_UNITS for name in names if simplify(name) == unit]
    return calendar if calendar and tells_rows_apart(calendar) else names[:1]


def read_step_columns(table: Table, names: list[str]) -> Moments:
    """Return each row's moment. Several columns, or the names of files, give it by their order."""
    if names == [FILE_COLUMN]:
        codes, files = table[FILE_COLUMN].factorize()
        numbers = pd.to_numeric(pd.Series(files).str.extract(r"(\d{1,11})\D*$")[0])
        is_numbered = numbers.is_unique and not numbers.hasnans
        return Moments(pd.Index(numbers if is_numbered else numbers.index), codes)
    parts = [read_moments(table, table[name]) for name in names]
    if len(parts) == 1:
        return parts[0]
    ranks = [part.values.factorize(sort=True)[0][part.codes] for part in parts]
    distinct, codes = np.unique(np.column_stack(ranks), axis=0, return_inverse=True)
    return Moments(pd.RangeIndex(len(distinct)), codes.ravel())


def check_chosen_columns(tables: list[Table]) -> None:
    """Raise `RecordingError` if an option names a column that none of the tables has."""
    options = tables[0].options
    chosen = [*options.columns.values(), *options.keep, *options.drop]
    for typed in chosen:
        if not any(table.named(typed) is not None for table in tables):
            raise RecordingError(
                f"There is no column {typed!r} in {tables[0].name}. {tables[0].describe_columns()}"
            )
