"""Which step and which agent each row is about."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from vmt_playback.importing.source import Source
from vmt_playback.importing.values import numbers_in
from vmt_recorder.limits import MAX_AGENTS, MAX_STEP
from vmt_recorder.model.values import LARGEST_EXACT_INTEGER, NO_AGENT, Ints
from vmt_recorder.wording import counted

_MOST_EXAMPLES = 3


@dataclass(frozen=True, slots=True)
class Keys:
    """Row for row with the table. `labels` are the ids as given, where those were not integers."""

    steps: Ints
    ids: Ints
    labels: Any
    rows: dict[int, Ints]
    """The rows of each step, in order of step and then of id."""


def read_keys(source: Source) -> Keys:
    source.require("step", "id")
    given_steps, given_ids = (_complete_column(source, role) for role in ("step", "id"))
    steps = _steps(source, given_steps)
    ids, labels = _ids(source, given_ids)
    order = np.lexsort((ids, steps))
    new_step = np.diff(steps[order]) != 0
    if len(repeats := order[1:][~new_step & (np.diff(ids[order]) == 0)]):
        _refuse_repeats(source, given_steps.name, given_ids.name, repeats)
    rows = {int(steps[some[0]]): some for some in np.split(order, np.flatnonzero(new_step) + 1)}
    fullest = max(rows, key=lambda step: len(rows[step]))
    if (count := len(rows[fullest])) > MAX_AGENTS:
        name = given_ids.name
        raise source.refusal(
            f"Step {fullest:,} has {count:,} agents, and a recording holds {MAX_AGENTS:,}.",
            f"loc[lambda t: t[{name!r}].isin(t[{name!r}].unique()[:{MAX_AGENTS}])]",
        )
    return Keys(steps, ids, labels, rows)


def _complete_column(source: Source, role: str) -> Any:
    column = source.take(source.find(role), role)
    if lacking := int(column.isna().sum()):
        raise source.refusal(
            f"The column {column.name!r} is empty in {counted(lacking, 'row')}, and every row "
            f"needs its {role}.",
            f"dropna(subset=[{column.name!r}])",
        )
    return column


def _steps(source: Source, column: Any) -> Ints:
    steps = numbers_in(column)
    usable = (steps >= 0) & (steps <= MAX_STEP) & (steps == np.floor(steps))
    if usable.all():
        return steps.astype(np.int64)
    odd = column[~usable].tolist()[0]
    cause = f"The column {column.name!r} holds {odd!r}. Steps are whole, from 0 to {MAX_STEP:,}."
    if isinstance(odd, str) and not np.isnan(steps).all():
        # Such as the headings again, where one file was appended to another.
        numeric = f"pd.to_numeric(t[{column.name!r}], errors='coerce')"
        if np.isnan(steps[~usable][0]):
            raise source.refusal(cause, f"loc[lambda t: {numeric}.notna()]")
    # Text would sort "t10" before "t2", so it is numbered as it comes.
    in_order = "{}.factorize()[0]" if isinstance(odd, str) else "{}.factorize(sort=True)[0]"
    raise source.column_refusal(cause, column.name, in_order)


def _ids(source: Source, column: Any) -> tuple[Ints, Any]:
    # Objects of mixed kinds go by their text, so that 1 and "1" are one agent.
    mixed = pd.api.types.infer_dtype(column) in ("mixed", "mixed-integer")
    codes, distinct = (column.map(str) if mixed else column).factorize()
    given = distinct.tolist()
    whole = list(map(_integer, given))
    if None not in whole and len(set(whole)) == len(whole):
        return np.array(whole, np.int64)[codes], None
    names = np.array([str(each) for each in given], object)
    # By name, so that the order of the rows does not decide who is who.
    ranks = given if distinct.dtype.kind in "iuf" else list(map(_natural_order, names))
    numbers = np.argsort(sorted(range(len(names)), key=ranks.__getitem__))
    source.notes.append(
        f"Ids such as {given[whole.index(None) if None in whole else 0]!r} are kept as labels, and "
        "the agents are numbered from 0 in the order of those."
    )
    return numbers[codes].astype(np.int64), names[codes]


def _natural_order(name: str) -> tuple[str, str]:
    """Puts "w2" before "w10"."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name


def _integer(value: object) -> int | None:
    """The integer that an id stands for, if nothing is lost by it: not so for "007" or 1.5."""
    if isinstance(value, str) and value.removeprefix("-").isdecimal() and len(value) <= 20:
        value = int(value) if str(int(value)) == value else None
    elif isinstance(value, float) and value.is_integer() and abs(value) <= LARGEST_EXACT_INTEGER:
        value = int(value)
    return (
        int(value) if isinstance(value, int | np.integer) and abs(int(value)) < -NO_AGENT else None
    )


def _refuse_repeats(source: Source, step: Any, agent: Any, repeats: Ints) -> None:
    table = source.table
    pairs = table[[step, agent]].iloc[repeats].drop_duplicates().head(_MOST_EXAMPLES)
    examples = ", ".join(map(str, zip(pairs[step].tolist(), pairs[agent].tolist(), strict=True)))
    cause = f"A (step, id) comes again in {counted(len(repeats), 'row')}, such as {examples}."
    if (name := _what_tells_apart(source, [step, agent])) is None:
        raise source.refusal(cause, f"drop_duplicates([{step!r}, {agent!r}], keep='last')")
    raise source.refusal(
        f"{cause} The column {name!r} tells them apart, and a recording holds one run.",
        f"loc[lambda t: t[{name!r}] == {table[name].tolist()[0]!r}]",
    )


def _what_tells_apart(source: Source, keys: list[Any]) -> Any:
    """A column that numbers runs: it has as many values as an agent has rows in one step."""
    table = source.table
    most = table.groupby(keys, observed=True, sort=False).size().max()
    for name in source.the_rest():
        column = table[name]
        if pd.api.types.infer_dtype(column) not in ("integer", "floating", "string", "categorical"):
            continue
        if column.nunique() == most and not table.duplicated([*keys, name]).any():
            return name
    return None
