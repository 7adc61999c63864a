"""`Table`: a user's rows, with the means to find a column by its role and to name a row."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from vmt_recorder.errors import RecordingError
from vmt_recorder.limits import MAX_COLUMNS
from vmt_recorder.model.values import to_text
from vmt_recorder.tables.column_names import NAMES_BY_ROLE, simplify
from vmt_recorder.tables.options import ChoiceNeededError, ImportOptions
from vmt_recorder.tables.report import Report, list_names

Column = Any
"""A pandas Series whose index gives its rows' numbers, as that of a `Table` does."""

FILE_COLUMN = "file"
"""The column that is added to hold each row's file, where several files are joined."""
ROW_NUMBER_COLUMNS = ("", "Unnamed: 0")
"""The names of the first column that R's `write.csv` and pandas' `to_csv` add."""


@dataclass(frozen=True, eq=False)
class Table:
    """A DataFrame whose column names are text, and whose index has each row's number in its file.

    In a table that joins several files, the index has the file's name and then the number.
    """

    name: str
    data: Any
    options: ImportOptions
    report: Report
    decimal: str | None = None
    """The decimal mark, "point" or "comma", if the file's numbers show which it uses."""
    may_use_commas: bool = False
    """Whether the file's separator suggests a country in which 1.234 is a thousand and more."""
    has_types: bool = False
    """Whether the columns came with their types, so that a category is never a number."""
    known_columns: Mapping[str, str] = field(default_factory=dict)
    """The column for each role that the program which wrote the file is known to use."""

    @classmethod
    def from_dataframe(cls, given: Any, name: str, options: ImportOptions, report: Report) -> Self:
        """Wrap a DataFrame without changing it. The named levels of its index become columns."""
        names = [
            "_".join(filter(None, map(to_text, each))) if isinstance(each, tuple) else to_text(each)
            for each in given.columns
        ]
        data = given.set_axis(names, axis=1)
        data = data.reset_index([n for n in data.index.names if n is not None and n not in names])
        data = data.rename(columns=to_text).reset_index(drop=True)
        check_column_names(list(data.columns), name)
        return cls(name, data, options, report, has_types=True)

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, name: str) -> Column:
        return self.data[name]

    @property
    def columns(self) -> list[str]:
        return list(self.data.columns)

    def with_data(self, data: Any) -> Self:
        return replace(self, data=data)

    def without(self, names: Iterable[str | None]) -> Self:
        return self.with_data(self.data.drop(columns=[*{*names}.intersection(self.columns)]))

    def named(self, typed: str) -> str | None:
        """Return the column that the user means by `typed`, in any letter case, or None."""
        alike = (name for name in self.columns if simplify(name) == simplify(typed))
        return typed if typed in self.columns else next(alike, None)

    def candidates(self, role: str) -> list[str]:
        """Return the column that the user chose for a role, or else those with its usual names."""
        chosen = {key: self.named(typed) for key, typed in self.options.columns.items()}
        if (name := chosen.get(role) or self.known_columns.get(role)) in self.columns:
            return [str(name)]
        taken = {*chosen.values(), *map(self.named, self.options.drop)}
        usual = NAMES_BY_ROLE[role]
        found = [name for name in self.columns if simplify(name) in usual and name not in taken]
        return sorted(found, key=lambda name: (usual.index(simplify(name)), name != role))

    def find(self, role: str) -> str | None:
        """Return the most likely column for a role such as "step" or "price", or None."""
        return next(iter(self.candidates(role)), None)

    def require(self, role: str, meaning: str) -> str:
        """Return the column for a role. If there is none, ask for the column with this meaning."""
        if (name := self.find(role)) is None:
            raise ChoiceNeededError(
                f"Found no column for {meaning} in {self.name}. {self.describe_columns()}",
                f"Name it with {self.options.flag(role, 'COLUMN')}.",
                role,
                f"Type the column for {meaning}",
            )
        return name

    def describe_columns(self) -> str:
        return f"Its columns are {list_names([name for name in self.columns if name])}."

    def describe_row(self, label: Any) -> str:
        """Return the words that name the row with this index label, such as "Row 5 of a.csv"."""
        file, number = label if isinstance(label, tuple) else (self.name, label)
        return f"Row {number:,} of {file}"

    def describe_cell(self, column: Column, is_meant: Any) -> str:
        """Describe the first cell of `column` that the mask `is_meant` selects, with its value."""
        position = int(np.argmax(is_meant))
        row, (value,) = column.index[position], column.iloc[position : position + 1].tolist()
        held = "nothing" if is_blank(value) else repr(str(value)[:60])
        return f"{self.describe_row(row)} has {held} in the column {column.name!r}"


def describe_files(names: list[str]) -> str:
    """Return what to call a table that joins these files."""
    return (
        " and ".join(names) if len(names) < 3 else f"{names[0]} and {len(names) - 1:,} more files"
    )


def with_mixed_columns_as_text(data: Any) -> Any:
    """Convert to text each column that has numbers from one file and words from another."""
    mixed = [name for name in data if data[name].dtype == object]
    return data.assign(**{name: data[name].map(unambiguous_text, "ignore") for name in mixed})


def distinct_values(column: Column) -> tuple[Any, Any]:
    """Return each row's index among a column's distinct values, or −1 if blank, and those values.

    Values of mixed types are compared as text, so that 1 and "1" are the same.
    """
    codes, values = (column.map(str, "ignore") if column.dtype == object else column).factorize()
    return codes, values


def unambiguous_text(value: object) -> str:
    """Return a cell as text. The number 1.234 becomes 1.2340, which cannot mean a thousand."""
    text = str(value)
    return f"{text}0" if isinstance(value, float) and text[-4:-3] == "." else text


def is_blank(value: Any) -> bool:
    return pd.isna(value) is True


def check_column_names(names: list[str], table_name: str) -> None:
    """Raise `RecordingError` if there are too many columns, or two with one name."""
    if len(names) > MAX_COLUMNS:
        raise RecordingError(
            f"There are {len(names):,} columns in {table_name}, and a recording holds "
            f"{MAX_COLUMNS:,}. Give it a row for each agent at each step, and not a column."
        )
    if (is_repeat := pd.Index(names).duplicated()).any():
        repeated = names[is_repeat.argmax()]
        raise RecordingError(
            f"There are two columns named {repeated!r} in {table_name}. Rename or delete one."
        )
