"""Parsing and validating the step and id columns of a table."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.table.source import SourceTable, assign_call
from vmt_recorder.hosts.table.values import parse_numbers
from vmt_recorder.hosts.text_ids import natural_sort_key
from vmt_recorder.limits import MAX_AGENTS, MAX_STEP
from vmt_recorder.model.values import MAX_EXACT_INTEGER, NO_AGENT, Ints
from vmt_recorder.wording import format_count


class RowKeys(NamedTuple):
    """The agent and the step that each row of a table belongs to."""

    ids: Ints
    labels: Any
    """Each row's original id as text, or None if the table's ids are integers."""
    rows_by_step: dict[int, Ints]
    """The row numbers of each step, sorted by step and then by id."""


def read_keys(source: SourceTable) -> RowKeys:
    """Return the step and agent id of each row, checking that no pair of them is repeated."""
    source.require_columns("step", "id")
    given_steps, given_ids = (_column_without_blanks(source, role) for role in ("step", "id"))
    steps = _parse_steps(source, given_steps)
    ids, labels = _parse_ids(source, given_ids)
    order = np.lexsort((ids, steps))
    new_step = np.diff(steps[order]) != 0
    if len(repeats := order[1:][~new_step & (np.diff(ids[order]) == 0)]):
        raise _duplicates_error(source, given_steps.name, given_ids.name, repeats)
    rows = {int(steps[some[0]]): some for some in np.split(order, np.flatnonzero(new_step) + 1)}
    fullest = max(rows, key=lambda step: len(rows[step]))
    if (count := len(rows[fullest])) > MAX_AGENTS:
        name = given_ids.name
        raise source.error_with_fix(
            f"Step {fullest:,} has {count:,} agents, and a recording holds {MAX_AGENTS:,}.",
            f"loc[lambda t: t[{name!r}].isin(t[{name!r}].unique()[:{MAX_AGENTS}])]",
        )
    return RowKeys(ids, labels, rows)


def _column_without_blanks(source: SourceTable, role: str) -> Any:
    """Return the table's "step" or "id" column, or raise `RecordingError` if it has empty cells."""
    column = source.use_column(source.find_column(role), role)
    if blanks := int(column.isna().sum()):
        raise source.error_with_fix(
            f"The column {column.name!r} is empty in {format_count(blanks, 'row')}, and every row "
            f"needs its {role}.",
            f"dropna(subset=[{column.name!r}])",
        )
    return column


def _parse_steps(source: SourceTable, column: Any) -> Ints:
    steps = parse_numbers(column)
    usable = (steps >= 0) & (steps <= MAX_STEP) & (steps == np.floor(steps))
    if usable.all():
        return steps.astype(np.int64)
    invalid = column[~usable].tolist()[0]
    cause = (
        f"The column {column.name!r} holds {invalid!r}. Steps are whole, from 0 to {MAX_STEP:,}."
    )
    if isinstance(invalid, str) and np.isnan(steps[~usable][0]) and not np.isnan(steps).all():
        # Probably a repeated header row, where one file was appended to another.
        numeric = f"pd.to_numeric(t[{column.name!r}], errors='coerce')"
        raise source.error_with_fix(cause, f"loc[lambda t: {numeric}.notna()]")
    # Text would sort "t10" before "t2", so it is numbered in order of appearance.
    in_order = "{}.factorize()[0]" if isinstance(invalid, str) else "{}.factorize(sort=True)[0]"
    raise source.error_with_fix(cause, assign_call(column.name, in_order))


def _parse_ids(source: SourceTable, column: Any) -> tuple[Ints, Any]:
    """Return an integer id for each row and, if the given ids are not integers, their text."""
    # Values of mixed types are compared as text, so that 1 and "1" are one agent.
    mixed = pd.api.types.infer_dtype(column) in ("mixed", "mixed-integer")
    codes, distinct = (column.map(str) if mixed else column).factorize()
    given = distinct.tolist()
    integers = list(map(_as_exact_integer, given))
    if None not in integers and len(set(integers)) == len(integers):
        return np.array(integers, np.int64)[codes], None
    names = np.array([str(each) for each in given], object)
    # Agents are numbered in order of name, so that the order of the rows does not matter.
    ranks = given if distinct.dtype.kind in "iuf" else list(map(natural_sort_key, names))
    numbers = np.argsort(sorted(range(len(names)), key=ranks.__getitem__))
    example = given[integers.index(None) if None in integers else 0]
    source.warnings.append(
        f"Ids such as {example!r} are kept as labels, and the agents are numbered from 0 in the "
        "order of their labels."
    )
    return numbers[codes].astype(np.int64), names[codes]


def _as_exact_integer(value: object) -> int | None:
    """Convert an id to an integer, or return None if that loses something, as for "007" or 1.5."""
    if isinstance(value, str) and value.removeprefix("-").isdecimal() and len(value) <= 20:
        value = int(value) if str(int(value)) == value else None
    elif isinstance(value, float) and value.is_integer() and abs(value) <= MAX_EXACT_INTEGER:
        value = int(value)
    if isinstance(value, int | np.integer) and abs(int(value)) < -NO_AGENT:
        return int(value)
    return None


def _duplicates_error(source: SourceTable, step: Any, agent: Any, repeats: Ints) -> RecordingError:
    """Return the error for rows (`repeats`) that repeat a pair of `step` and `agent` values."""
    table = source.table
    pairs = table[[step, agent]].iloc[repeats].drop_duplicates().head(3)
    examples = ", ".join(map(str, zip(pairs[step].tolist(), pairs[agent].tolist(), strict=True)))
    cause = f"A (step, id) comes again in {format_count(len(repeats), 'row')}, such as {examples}."
    if (name := _find_run_column(source, [step, agent])) is None:
        return source.error_with_fix(cause, f"drop_duplicates([{step!r}, {agent!r}], keep='last')")
    return source.error_with_fix(
        f"{cause} The column {name!r} tells them apart, and a recording holds one run.",
        f"loc[lambda t: t[{name!r}] == {table[name].tolist()[0]!r}]",
    )


def _find_run_column(source: SourceTable, keys: list[Any]) -> Any:
    """Return the name of a column that tells several runs in one table apart, or None."""
    table = source.table
    run_count = table.groupby(keys, observed=True, sort=False).size().max()
    for name in source.unused_columns:
        column = table[name]
        if pd.api.types.infer_dtype(column) not in ("integer", "floating", "string", "categorical"):
            continue
        if column.nunique() == run_count and not table.duplicated([*keys, name]).any():
            return name
    return None
