"""Picking one run from a table that holds several."""

from typing import Any

import pandas as pd

from vmt_recorder.errors import RecordingError
from vmt_recorder.model.values import int_if_whole
from vmt_recorder.tables.column_names import (
    OTREE_INTERNAL_PREFIX,
    RUN_NAMES,
    TOOL_RUN_NAMES,
    simplify,
)
from vmt_recorder.tables.keys import KeyColumns
from vmt_recorder.tables.options import ChoiceNeededError
from vmt_recorder.tables.privacy import is_personal
from vmt_recorder.tables.table import Table
from vmt_recorder.wording import join_words

_MAX_RUNS_LISTED = 12
_MAX_SETTINGS_LISTED = 3


def choose_run(table: Table, keys: KeyColumns) -> dict[str, str]:
    """Return the value that the chosen run has in each column that tells the runs apart.

    Raise `ChoiceNeededError`, with a list of the runs, unless the user's options leave just one.
    """
    chosen, values = {}, []
    for given in table.options.run:
        typed, _, value = given.partition("=")
        if value and (name := table.named(typed)) is not None:
            chosen[name] = value.strip()
        else:
            values.append(given.strip())
    table = select_run(table, chosen)
    while name := _find_run_column(table, keys, is_expected=bool(values)):
        if not values:
            raise _several_runs_error(table, name, keys)
        chosen[name] = values.pop(0)
        table = select_run(table, {name: chosen[name]})
    if values:
        flag = table.options.flag("run", "COLUMN=VALUE")
        raise RecordingError(
            f"Found no column in {table.name} in which to look for the run {values[0]!r}. Name "
            f"it with {flag}."
        )
    return chosen


def select_run(table: Table, chosen: dict[str, str]) -> Table:
    """Return the rows of the chosen run. A column that the table does not have is ignored."""
    for name in filter(table.columns.__contains__, chosen):
        codes, distinct = table[name].factorize()
        titles = list(map(_format_value, distinct))
        for alike in (str, str.casefold, _as_number_text):
            if found := [
                n for n, title in enumerate(titles) if alike(title) == alike(chosen[name])
            ]:
                break
        else:
            raise RecordingError(
                f"There is no run with {chosen[name]!r} in the column {name!r} of {table.name}. "
                f"It has {join_words(titles)}."
            )
        table = table.with_data(table.data[codes == found[0]])
    return table


def _find_run_column(table: Table, keys: KeyColumns, *, is_expected: bool) -> str | None:
    """Return a column that tells runs apart, or None. `is_expected` means one was asked for."""
    named = [n for run in RUN_NAMES for n in table.columns if simplify(n) == run]
    named = [name for name in named if name not in keys.names]
    varying = [name for name in named if table[name].nunique() > 1]
    if tools := [name for name in varying if simplify(name) in TOOL_RUN_NAMES]:
        return tools[0]
    rows = table.data.dropna(subset=keys.id) if varying and keys.id else table.data
    repeats = rows.duplicated(keys.names).sum() if varying else 0
    separating = (
        n for n in varying if repeats and rows.duplicated([*keys.names, n]).sum() < repeats
    )
    return next(separating, next(iter(varying or named), None) if is_expected else None)


def _several_runs_error(table: Table, name: str, keys: KeyColumns) -> ChoiceNeededError:
    """Return an error that asks the user to pick a run, and lists each run's parameters."""
    count = table[name].nunique()
    first_runs = table[name].drop_duplicates().dropna().sort_values().head(_MAX_RUNS_LISTED)
    rows = table.data[table[name].isin(first_runs)]
    others = (n for n in table.columns if n not in (name, *keys.names))
    others = (n for n in others if not n.startswith(OTREE_INTERNAL_PREFIX))
    settings = [each for each in others if _is_setting(rows, name, each)]
    settings = [each for each in settings if not is_personal(table, each)][:_MAX_SETTINGS_LISTED]
    entries = []
    for value, *own in (
        rows.drop_duplicates(name).sort_values(name)[[name, *settings]].to_numpy("O")
    ):
        words = ", ".join(f"{n} {_format_value(v)}" for n, v in zip(settings, own, strict=True))
        entries.append(f"{_format_value(value)} ({words})" if words else _format_value(value))
    more = f" and {count - len(entries):,} more" if count > len(entries) else ""
    example = _format_value(first_runs.iloc[0])
    return ChoiceNeededError(
        f"There are {count:,} runs in {table.name}, by its column {name!r}: "
        f"{', '.join(entries)}{more}.",
        f"A recording holds one. Pick it with, for example, {table.options.flag('run', example)}.",
        "run",
        f"Type the run to open, such as {example}",
    )


def _is_setting(rows: Any, run_column: str, name: str) -> bool:
    """Return whether a column is constant within each run, and differs between runs."""
    column = rows[name]
    is_measured = column.dtype.kind == "f" and not column.round(6).equals(column)
    if not name or is_measured or pd.api.types.infer_dtype(column).startswith("mixed"):
        return False
    counts = rows.groupby(run_column, observed=True)[name].nunique(dropna=False)
    return bool((counts == 1).all() and rows[name].nunique() > 1)


def _format_value(value: Any) -> str:
    return str(int_if_whole(value)).strip()


def _as_number_text(text: str) -> str:
    """Return one spelling of a number, so that "0.50" finds 0.5. Other text is unchanged."""
    try:
        return str(float(text))
    except ValueError:
        return text
