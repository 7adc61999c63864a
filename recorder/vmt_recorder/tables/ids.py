"""Giving each row's agent an integer id, and checking that no agent has two rows in a step."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.text_ids import natural_sort_key
from vmt_recorder.model.columns import take_rows
from vmt_recorder.model.values import (
    MAX_EXACT_INTEGER,
    NO_AGENT,
    Categorical,
    Ints,
    Mask,
    Texts,
    int_if_whole,
    sort_order,
)
from vmt_recorder.tables.column_names import simplify
from vmt_recorder.tables.keys import FramedTable, KeyColumns
from vmt_recorder.tables.options import ChoiceNeededError
from vmt_recorder.tables.privacy import is_personal, report_personal
from vmt_recorder.tables.table import (
    FILE_COLUMN,
    ROW_NUMBER_COLUMNS,
    Column,
    Table,
    distinct_values,
)
from vmt_recorder.tables.texts import clean_text, note_look_alikes, read_kinds
from vmt_recorder.tables.values import Arrays

_FEW_ROWS = 100
_MAX_SEARCHED_ROWS = 200_000


class AgentIds(NamedTuple):
    """Each row's integer id and, unless those are the table's own, its id as it was written."""

    ids: Ints
    labels: Texts | None


def read_identities(source: FramedTable, is_agent: Mask) -> tuple[Arrays, Ints | slice]:
    """Return the agents' ids, labels and kinds in order of frame and id, and their rows."""
    table, keys, frames, *_ = source if is_agent.all() else source.take(is_agent)
    assert keys.id is not None
    is_private = is_personal(table, keys.id)
    agents = _read_ids(table, table[keys.id], is_private=is_private)
    table.report.columns["Agent id"].append(keys.id)
    report_personal(table, [keys.id] if is_private else [])
    order, is_repeat = sort_rows(frames, agents.ids)
    kinds = read_kinds(table, table[keys.kind]) if keys.kind else None
    if kinds and _is_shared_between_kinds(kinds.take(order), is_repeat):
        agents = _number_by_kind(agents, kinds)
        order, is_repeat = sort_rows(frames, agents.ids)
        table.report.notes.append(
            f"Ids start again for each {keys.kind}, so the agents are numbered from 0, and have "
            f"labels such as {agents.labels and agents.labels[0]!r}."
        )
    elif keys.kind and not _names_kinds(table, keys.kind):
        kinds = None
    if kinds:
        table.report.columns["Kind"].append(str(keys.kind))
    rows = without_copies(table, keys, order, is_repeat)
    arrays = {"id": agents.ids, "label": agents.labels, "kind": kinds}
    sorted_arrays = take_rows({n: each for n, each in arrays.items() if each is not None}, rows)
    return sorted_arrays, rows if is_agent.all() else np.flatnonzero(is_agent)[rows]


def _is_shared_between_kinds(kinds: Texts, is_repeat: Mask) -> bool:
    """Return whether some id belongs to agents of two kinds in a step, given rows in order."""
    rows = np.flatnonzero(is_repeat)
    return bool(len(rows) and kinds.take(rows).differs(kinds.take(rows - 1)).any())


def _names_kinds(table: Table, name: str) -> bool:
    """Return False for a column such as `type` that has numbers, which is an attribute."""
    is_asked_for = "kind" in table.options.columns or simplify(name) == "kind"
    return is_asked_for or table[name].dtype.kind not in "biuf"


def _read_ids(table: Table, column: Column, *, is_private: bool) -> AgentIds:
    """Keep ids that are integers. Number any others, and private ones, from 0."""
    if column.dtype == np.int64 and not is_private and column.min() > NO_AGENT:
        return AgentIds(column.to_numpy(), None)
    codes, distinct = distinct_values(column)
    names = Categorical.from_values([clean_text(int_if_whole(each)) for each in distinct.tolist()])
    labels: Texts = Categorical(names.codes[codes], names.names)
    if is_private:
        # In the order of their rows, since that of their names would hint at who they are.
        return AgentIds(labels.codes, None)
    integers = list(map(_as_exact_integer, names.names))
    if None not in integers and len(set(integers)) == len(integers):
        return AgentIds(np.array(integers, np.int64)[labels.codes], None)
    note_look_alikes(table, column.name, names.names)
    example = names.names[integers.index(None) if None in integers else 0]
    table.report.notes.append(
        f"Ids such as {example!r} are kept as labels, and the agents are numbered from 0 in the "
        "order of their labels."
    )
    is_numeric = distinct.dtype.kind in "iuf"
    ranks = distinct.tolist() if is_numeric else list(map(natural_sort_key, names.names))
    numbers = np.argsort(sorted(range(len(ranks)), key=ranks.__getitem__))
    return AgentIds(numbers[labels.codes].astype(np.int64), labels)


def _as_exact_integer(text: str) -> int | None:
    """Convert an id to an integer, or return None if that loses something, as for "007" or 1.5."""
    if not (match := re.fullmatch(r"(0|-?[1-9][0-9]{0,18})([.,]0)?", text)):
        return None
    limit = MAX_EXACT_INTEGER + 1 if match[2] else -NO_AGENT
    return int(match[1]) if abs(int(match[1])) < limit else None


def _number_by_kind(agents: AgentIds, kinds: Texts) -> AgentIds:
    """Number agents whose ids start again for each kind, and label them as in "shop 0"."""
    pairs = pd.MultiIndex.from_arrays([np.array(kinds.map(str).tolist()), agents.ids])
    ids, distinct = pairs.factorize(sort=True)
    rows = np.unique(ids, return_index=True)[1]
    own = agents.labels.take(rows).tolist() if agents.labels else agents.ids[rows].tolist()
    labels = (f"{kind} {number}" for (kind, _), number in zip(distinct, own, strict=True))
    return AgentIds(ids, Categorical(ids, tuple(labels)))


def sort_rows(frames: Ints, ids: Ints) -> tuple[Ints | slice, Mask]:
    """Return the rows in order of frame and id, and which of those repeat the row before."""
    order: Ints | slice = slice(None)
    is_same_frame = frames[1:] == frames[:-1]
    if not ((frames[1:] > frames[:-1]) | (is_same_frame & (ids[1:] > ids[:-1]))).all():
        order = sort_order([frames, ids])
        frames, ids = frames[order], ids[order]
        is_same_frame = frames[1:] == frames[:-1]
    return order, np.r_[False, is_same_frame & (ids[1:] == ids[:-1])]


def without_copies(
    table: Table, keys: KeyColumns, order: Ints | slice, is_repeat: Mask
) -> Ints | slice:
    """Return the sorted rows without exact copies. Raise if two differ but have the same keys."""
    if not is_repeat.any():
        return order
    rows = np.arange(len(table))[order]
    earlier, later = rows[:-1][is_repeat[1:]], rows[is_repeat]
    data = table.without(ROW_NUMBER_COLUMNS).data
    # The first few pairs usually differ already, and comparing all of them is slow.
    for count in (_FEW_ROWS, len(later)):
        ours, theirs = (data.iloc[each[:count]].astype(str) for each in (earlier, later))
        differs = (ours.fillna("").to_numpy() != theirs.fillna("").to_numpy()).any(axis=1)
        if differs.any():
            pair = int(differs.argmax())
            raise _repeated_rows_error(table, keys, earlier[pair], later[pair])
    first = table.describe_row(data.index[later.min()])
    table.report.notes.append(
        f"{first} is an exact copy of another. Such rows are left out: {len(later):,} in all."
    )
    return np.asarray(rows[~is_repeat])


def _repeated_rows_error(table: Table, keys: KeyColumns, first: int, second: int) -> RecordingError:
    """Return the error for the rows at two positions, which are of one agent and one step."""
    rows = [table.describe_row(table.data.index[each]) for each in (first, second)]
    what = "agent and step" if keys.id else "step"
    values = ", ".join(
        f"{name} {int_if_whole(table[name].tolist()[second])}" for name in keys.names
    )
    cause = f"{rows[1]} is for the same {what} as r{rows[0][1:]} ({values})."
    flag = table.options.flag
    if (name := _find_separating_column(table, keys)) is None:
        return RecordingError(
            f"{cause} Delete one of them or, if those are the wrong columns, name the right ones "
            f"with {flag('step', 'COLUMN')} and {flag('id', 'COLUMN')}."
        )
    run = f"{name}={int_if_whole(table[name].tolist()[first])}"
    kinds = f" If it is the agents’ kind, and ids start again for each, add {flag('kind', name)}."
    return ChoiceNeededError(
        f"{cause} The column {name!r} tells them apart.",
        f"If it names runs, pick one with {flag('run', run)}.{kinds if keys.id else ''}",
        "run",
        f"Type the run to open, such as {run}",
    )


def _find_separating_column(table: Table, keys: KeyColumns) -> str | None:
    """Return a column that has about one value for each repeat of the keys, or None."""
    data = table.data
    if len(data) > _MAX_SEARCHED_ROWS:
        data = data[data[keys.step[0]].isin(data[keys.step[0]].unique()[:3])]
    repeats = data.groupby(keys.names, observed=True, sort=False, dropna=False).size()
    others = (name for name in table.columns if name not in keys.names)
    for name in sorted(others, key=lambda name: name != FILE_COLUMN):
        rows = data[keys.names].assign(**{name: data[name].astype(str)})
        is_likely = rows[name].nunique() == repeats.max() and (repeats > 1).sum() > 1
        if is_likely and not rows.duplicated().any():
            return name
    return None
