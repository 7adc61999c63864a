"""The user's table: what its columns are called, and what to say about reading it."""

from typing import Any

import pandas as pd

from vmt_recorder.errors import RecordingError
from vmt_recorder.limits import MAX_COLUMNS

_OTHER_NAMES = {
    "step": ("[step]", "tick", "ticks", "time"),
    "id": ("agentid", "agent_id", "agent.id", "unique_id", "who"),
    "x": ("xcor",),
    "y": ("ycor",),
    "pos": ("position",),
}
"""What NetLogo, Agents.jl and Mesa call them."""
_ROW_NUMBERS = ("", "Unnamed: 0")
"""What pandas calls the nameless first column that R's `write.csv` and its own `to_csv` write."""
_MOST_LISTED = 12


class Source:
    """`table` has the named levels of the index as columns. The user's own is never changed.

    `notes` say how it was read, and `caveats` what the recording will lack.
    """

    def __init__(self, given: Any) -> None:
        _check_shape(given)
        levels = [name for name in given.index.names if name is not None and name not in given]
        self.table = given.reset_index(levels) if levels else given
        self.notes: list[str] = []
        self.caveats: list[str] = []
        self._start = f"table.reset_index({levels!r})" if levels else "table"
        self._unread = [name for name in self.table.columns if name not in _ROW_NUMBERS]
        self._renamed: list[str] = []
        for name in self.table.columns.intersection(_ROW_NUMBERS):
            self.notes.append(f"The column {name!r} is taken for row numbers, and left out.")

    def find(self, role: str) -> Any:
        """The name of the column that is the "step", say; None if there is none."""
        if role in self._unread:
            return role
        for wanted in ((role,), _OTHER_NAMES.get(role, ())):
            found = [name for name in self._unread if str(name).strip().lower() in wanted]
            if found[1:]:
                raise self.refusal(
                    f"Either of the columns {found[0]!r} and {found[1]!r} could be {role}.",
                    f"rename(columns={{{found[0]!r}: {role!r}}})",
                )
            if found:
                return found[0]
        return None

    def take(self, name: Any, role: str) -> Any:
        """The column, which is then no longer among `the_rest`."""
        self._unread.remove(name)
        if name != role:
            self._renamed.append(f"{name!r} as {role}")
        return self.table[name]

    def the_rest(self) -> list[Any]:
        return list(self._unread)

    def remarks(self) -> list[str]:
        renamed = [f"Reading {', '.join(self._renamed)}."] * bool(self._renamed)
        return [*renamed, *self.notes, *self.caveats]

    def line(self, call: str) -> str:
        """A line of pandas that applies this method to the table as the user has it."""
        return f"`table = {self._start}.{call}`"

    def line_setting(self, name: Any, expression: str) -> str:
        """The same for a new value of one column, in which `{}` stands for the old."""
        value = "lambda t: " + expression.format(f"t[{name!r}]")
        plain = str(name).isidentifier()
        return self.line(f"assign({name}={value})" if plain else f"assign(**{{{name!r}: {value}}})")

    def refusal(self, cause: str, call: str) -> RecordingError:
        return RecordingError(f"{cause} One way out: {self.line(call)}")

    def column_refusal(self, cause: str, name: Any, expression: str) -> RecordingError:
        return RecordingError(f"{cause} One way out: {self.line_setting(name, expression)}")

    def require(self, *roles: str) -> None:
        if not (lacking := [role for role in roles if self.find(role) is None]):
            return
        names = list(map(repr, self.table.columns))
        listed = ", ".join(names[:_MOST_LISTED]) + ", …" * (len(names) > _MOST_LISTED)
        cause = (
            f"The table has no column {' or '.join(lacking)}, and needs a row for each agent at "
            f"each step. Its columns are {listed or 'none'}."
        )
        if len(names) == 1 and (marks := [mark for mark in ";\t " if mark in str(*self.table)]):
            raise RecordingError(f"{cause} Read it with `pd.read_csv(file, sep={marks[0]!r})`.")
        if self.table.index.nlevels == len(lacking) > 1:
            raise self.refusal(cause, f"rename_axis({lacking!r})")
        pairs = ", ".join(f"'your {role} column': {role!r}" for role in lacking)
        raise RecordingError(
            f"{cause} One way out: {self.line(f'rename(columns={{{pairs}}})')}. If those are not "
            "the file's headings, as after BehaviorSpace's preamble, read it with `skiprows=`."
        )


def _check_shape(table: Any) -> None:
    if not isinstance(table, pd.DataFrame):
        way = "table.to_pandas()" if hasattr(table, "to_pandas") else "pd.DataFrame(table)"
        way = "pd.read_csv(file)" if isinstance(table, str) or hasattr(table, "__fspath__") else way
        raise RecordingError(
            f"The table is a {type(table).__name__}, not a pandas DataFrame. Pass `{way}`."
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
    if (twice := table.columns.map(str).duplicated()).any():
        raise RecordingError(
            f"The table has two columns named {table.columns[twice][0]!r}. Keep the first: "
            "`table = table.loc[:, ~table.columns.map(str).duplicated()]`"
        )
