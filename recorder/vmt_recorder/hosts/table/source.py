"""Finding the columns of a user's table by name, and wording the messages about that table."""

from typing import Any

import pandas as pd

from vmt_recorder.errors import RecordingError
from vmt_recorder.limits import MAX_COLUMNS

_COLUMN_ALIASES = {
    "step": ("[step]", "tick", "ticks", "time"),
    "id": ("agentid", "agent_id", "agent.id", "unique_id", "who"),
    "x": ("xcor",),
    "y": ("ycor",),
    "pos": ("position",),
}
"""The names that NetLogo, Agents.jl and Mesa give to the step, id and position columns."""
_ROW_NUMBER_COLUMNS = ("", "Unnamed: 0")
"""The names that pandas gives to the unnamed first column written by `write.csv` or `to_csv`."""
_MAX_LISTED_COLUMNS = 12


class SourceTable:
    """A user's DataFrame, with a record of which columns have been used and what to tell the user.

    `table` has the named index levels as columns; the user's own DataFrame is never changed.
    `warnings` say how the table was interpreted, and `omissions` what the recording will not hold.
    """

    def __init__(self, given: Any) -> None:
        _validate_shape(given)
        levels = [name for name in given.index.names if name is not None and name not in given]
        self.table = given.reset_index(levels) if levels else given
        self.warnings: list[str] = []
        self.omissions: list[str] = []
        self._table_code = f"table.reset_index({levels!r})" if levels else "table"
        self.unused_columns = [name for name in self.table if name not in _ROW_NUMBER_COLUMNS]
        self._renamed: list[str] = []
        for name in self.table.columns.intersection(_ROW_NUMBER_COLUMNS):
            self.warnings.append(f"The column {name!r} is taken for row numbers, and left out.")

    def find_column(self, role: str) -> Any:
        """Return the name of the unused column for a role such as "step" or "id", or None."""
        if role in self.unused_columns:
            return role
        for wanted in ((role,), _COLUMN_ALIASES.get(role, ())):
            found = [name for name in self.unused_columns if str(name).strip().lower() in wanted]
            if found[1:]:
                raise self.error_with_fix(
                    f"Either of the columns {found[0]!r} and {found[1]!r} could be {role}.",
                    f"rename(columns={{{found[0]!r}: {role!r}}})",
                )
            if found:
                return found[0]
        return None

    def use_column(self, name: Any, role: str) -> Any:
        """Return the named column, and mark it as used for `role`."""
        self.unused_columns.remove(name)
        if name != role:
            self._renamed.append(f"{name!r} as {role}")
        return self.table[name]

    def messages(self) -> list[str]:
        """Return the sentences to print about how the table was read."""
        renamed = [f"Reading {', '.join(self._renamed)}."] if self._renamed else []
        return [*renamed, *self.warnings, *self.omissions]

    def suggest_call(self, call: str) -> str:
        """Return a line of code, for a message, that calls a pandas method on the user's table."""
        return f"`table = {self._table_code}.{call}`"

    def error_with_fix(self, cause: str, call: str) -> RecordingError:
        """Return an error that gives the cause, and a pandas call that would fix the table."""
        return RecordingError(f"{cause} One way out: {self.suggest_call(call)}")

    def require_columns(self, *roles: str) -> None:
        if not (missing := [role for role in roles if self.find_column(role) is None]):
            return
        names = list(map(repr, self.table.columns))
        if len(names) > _MAX_LISTED_COLUMNS:
            names[_MAX_LISTED_COLUMNS:] = ["…"]
        cause = (
            f"The table has no column {' or '.join(missing)}, and needs a row for each agent at "
            f"each step. Its columns are {', '.join(names) or 'none'}."
        )
        if len(names) == 1 and (marks := [mark for mark in ";\t " if mark in str(*self.table)]):
            raise RecordingError(f"{cause} Read it with `pd.read_csv(file, sep={marks[0]!r})`.")
        if self.table.index.nlevels == len(missing) > 1:
            raise self.error_with_fix(cause, f"rename_axis({missing!r})")
        pairs = ", ".join(f"'your {role} column': {role!r}" for role in missing)
        rename = self.suggest_call(f"rename(columns={{{pairs}}})")
        raise RecordingError(
            f"{cause} One way out: {rename}. If those are not the file's headings, as after "
            "BehaviorSpace's preamble, read it with `skiprows=`."
        )


def assign_call(name: Any, expression: str) -> str:
    """Return the code of a call that replaces a column. `{}` in `expression` is the old column."""
    value = "lambda t: " + expression.format(f"t[{name!r}]")
    keyword = f"{name}={value}" if str(name).isidentifier() else f"**{{{name!r}: {value}}}"
    return f"assign({keyword})"


def _validate_shape(table: Any) -> None:
    if not isinstance(table, pd.DataFrame):
        fix = "table.to_pandas()" if hasattr(table, "to_pandas") else "pd.DataFrame(table)"
        fix = "pd.read_csv(file)" if isinstance(table, str) or hasattr(table, "__fspath__") else fix
        raise RecordingError(
            f"The table is a {type(table).__name__}, not a pandas DataFrame. Pass `{fix}`."
        )
    if not len(table):
        raise RecordingError("The table has no rows, so there is nothing to record.")
    if len(table.columns) > MAX_COLUMNS:
        raise RecordingError(
            f"The table has {len(table.columns):,} columns, and a recording holds {MAX_COLUMNS:,}. "
            "If there is one for each agent or step, make them rows with `table.melt`."
        )
    if table.columns.nlevels > 1:
        raise RecordingError(
            "The table has several rows of headings. Make them one: "
            "`table = table.set_axis(['_'.join(map(str, c)).strip('_') for c in table], axis=1)`"
        )
    if (duplicated := table.columns.map(str).duplicated()).any():
        raise RecordingError(
            f"The table has two columns named {table.columns[duplicated][0]!r}. Keep the first: "
            "`table = table.loc[:, ~table.columns.map(str).duplicated()]`"
        )
