"""Detection of the differences between two frames, or two records, of one step."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from dataclasses import field as dataclass_field
from itertools import zip_longest
from typing import Any, TypeVar

import numpy as np

from vmt_recorder.economics.utility_samples import SAMPLES_PARAMETER
from vmt_recorder.model.columns import (
    AgentColumns,
    FrameColumns,
    ResourceColumns,
    empty_column_like,
)
from vmt_recorder.model.credentials import REDACTED
from vmt_recorder.model.large_integers import EXACT_SUFFIX
from vmt_recorder.model.links import decode_links
from vmt_recorder.model.omissions import to_one_line
from vmt_recorder.model.records import TradeRecord, TransferRecord
from vmt_recorder.model.values import Categorical, Ints, Mask, column_values, id_values, is_absent
from vmt_recorder.run.names import AgentNames
from vmt_recorder.wording import format_exact, format_position, join_words

T = TypeVar("T")

AGENT_FIELDS = frozenset(AgentColumns.__slots__) - {"id"}
_LINK_PREFIX = "links."
_MAX_LINKS_SHOWN_WHOLE = 3
_MAX_LISTED_ROWS = 500
"""Up to this length, text columns are compared faster as lists than by merging their names."""
_INVENTORY_FIELDS = ("carrying", "stored")
_TRADE_FIELDS = [field.name for field in fields(TradeRecord) if field.name != "step"]


@dataclass(frozen=True, slots=True)
class Difference:
    """One field whose value is `a` in the first run and `b` in the second.

    The value of a link, such as the field "links.employer", is a tuple of ids.
    """

    step: int
    agent_id: int | None
    field: str
    a: Any
    b: Any
    names: Mapping[int, str] = dataclass_field(default_factory=dict, compare=False, repr=False)
    """What to call the agents that `describe` mentions."""

    def describe(self, a: str = "A", b: str = "B") -> str:
        """Return the difference as one line of text, in which the runs are called `a` and `b`."""
        who = "" if self.agent_id is None else f"{self._name(self.agent_id)}, "
        if not self.field.startswith(_LINK_PREFIX):
            values = f"{format_exact(self.a)} in {a}, {format_exact(self.b)} in {b}"
        elif max(len(self.a), len(self.b)) <= _MAX_LINKS_SHOWN_WHOLE:
            values = f"{self._list(self.a)} in {a}, {self._list(self.b)} in {b}"
        else:
            sides = zip(self._unshared_targets(), (a, b), strict=True)
            values = "; ".join(f"{self._list(ids)} only in {run}" for ids, run in sides if ids)
            values = values or "the same agents, in another order or number"
        return f"{who}{self.field}: {values}"

    def with_names(self, *runs: AgentNames) -> "Difference":
        """Return a copy that calls agents by the names that they have in the first of `runs`."""

        def names_of(agent_id: int) -> AgentNames:
            return next((each for each in runs if each.knows(agent_id)), runs[0])

        targets = [*self.a, *self.b] if self.field.startswith(_LINK_PREFIX) else []
        names = {each: names_of(each).mention(each) for each in targets}
        if self.agent_id is not None:
            names[self.agent_id] = names_of(self.agent_id).with_id(self.agent_id)
        return replace(self, names=names)

    def _name(self, agent_id: int) -> str:
        return to_one_line(self.names.get(agent_id, f"agent {agent_id}"))

    def _list(self, ids: Iterable[int]) -> str:
        return join_words(list(map(self._name, ids))) or "none"

    def _unshared_targets(self) -> tuple[list[int], list[int]]:
        """Return the ids that are linked to only in the first run, and only in the second."""
        in_a, in_b = set(self.a), set(self.b)
        return sorted(in_a - in_b), sorted(in_b - in_a)


def unequal_agents(
    a: AgentColumns, b: AgentColumns, compared: Collection[str], tolerance: float
) -> Ints:
    """Return the sorted ids of the agents that differ in `compared`, or are in only one table."""
    in_a, in_b = _common_agents(a, b)
    differs = np.zeros(len(in_a), np.bool_)
    for name, one, other, unequal in _unequal_columns(in_a, in_b, compared, tolerance):
        # An older recording has neither redaction nor exact digits, which is no difference.
        unknown = (REDACTED, None) if name.endswith(EXACT_SUFFIX) else (REDACTED,)
        if isinstance(one, Categorical):
            unequal = unequal & ~one.equals(*unknown) & ~other.equals(*unknown)
        differs |= unequal
    return np.union1d(in_a.id[differs], np.setxor1d(a.id, b.id))


def frame_differences(
    a: FrameColumns, b: FrameColumns, tolerance: float, compared: Collection[str]
) -> Iterator[Difference]:
    """Yield the differences between two frames of the same step.

    `compared` names the agent fields to compare, and may include "resources" and "edges".
    """
    if a.phase != b.phase:
        values = attribute_pairs(("name", "forage", "trade"), a.phase, b.phase)
        yield from record_differences(a.step, None, "phase.", values, 0.0)
    yield from _agent_differences(a.step, a.agents, b.agents, compared, tolerance)
    if a.trades != b.trades:
        for trades in zip_longest(a.trades, b.trades):
            yield from _trade_differences(a.step, *trades, tolerance)
    for transfers in zip_longest(a.transfers, b.transfers):
        yield from _transfer_difference(a.step, *transfers, tolerance)
    if "resources" in compared:
        yield from _resource_differences(a.step, a.resources, b.resources, tolerance)
    if "edges" in compared and (len(a.edges) or len(b.edges)):
        in_a, in_b = _edge_set(a), _edge_set(b)
        for link in sorted(in_a ^ in_b):
            what = "edge {} to {}" if link[0] != link[1] else "lone node {}"
            yield Difference(a.step, None, what.format(*link), link in in_a, link in in_b)


def _edge_set(frame: FrameColumns) -> set[tuple[int, int]]:
    """Return the edges of the frame's network as pairs of node ids."""
    return set(zip(frame.edges.first.tolist(), frame.edges.second.tolist(), strict=True))


def _agent_differences(
    step: int, a: AgentColumns, b: AgentColumns, compared: Collection[str], tolerance: float
) -> Iterator[Difference]:
    """Yield the differences between two tables of agents, by agent and then by field."""
    if not a.has_ids(b.id):
        for agent_id in np.setxor1d(a.id, b.id).tolist():
            is_in_a = a.row_of(agent_id) is not None
            yield Difference(step, agent_id, "alive", is_in_a, not is_in_a)
        a, b = _common_agents(a, b)
    if columns := list(_unequal_columns(a, b, compared, tolerance)):
        for row, index in np.argwhere(np.column_stack([each[3] for each in columns])).tolist():
            name, in_a, in_b, _ = columns[index]
            values = _python_value_at(in_a, row), _python_value_at(in_b, row)
            if name.startswith(_LINK_PREFIX):
                values = decode_links(values[0]), decode_links(values[1])
            yield Difference(step, int(a.id[row]), name, *values)


def _resource_differences(
    step: int, a: ResourceColumns, b: ResourceColumns, tolerance: float
) -> Iterator[Difference]:
    if len(a) == len(b) and not any(_unequal_columns(a, b, a.__slots__, tolerance)):
        return
    in_a, in_b = stocks_by_cell(a), stocks_by_cell(b)
    for key in sorted(in_a.keys() | in_b.keys()):
        if not values_match(in_a.get(key, 0), in_b.get(key, 0), tolerance):
            field = f"{key[0]} at {format_position(*key[1:])}"
            yield Difference(step, None, field, in_a.get(key, 0), in_b.get(key, 0))


def record_differences(
    step: int,
    agent_id: int | None,
    prefix: str,
    values: Iterable[tuple[str, Any, Any]],
    tolerance: float,
) -> Iterator[Difference]:
    """Yield a `Difference`, named `prefix` + field, for each unequal (field, a, b) in `values`."""
    for name, a, b in values:
        # An id is a name, not an amount, so two ids that are close still differ.
        if not values_match(a, b, 0.0 if name.endswith("_id") else tolerance):
            yield Difference(step, agent_id, prefix + name, a, b)


def mapping_differences(
    step: int, prefix: str, a: Mapping[str, Any], b: Mapping[str, Any], tolerance: float
) -> Iterator[Difference]:
    """Yield a `Difference`, named `prefix` + name, for each series or model value that differs."""
    for name in () if a == b else {**a, **b}:
        if not values_match(a.get(name), b.get(name), tolerance):
            yield Difference(step, None, prefix + name, a.get(name), b.get(name))


def attribute_pairs(names: Iterable[str], a: object, b: object) -> Iterator[tuple[str, Any, Any]]:
    """Yield (name, value in `a`, value in `b`) for each attribute; None where one is missing."""
    return ((name, getattr(a, name, None), getattr(b, name, None)) for name in names)


def values_match(a: Any, b: Any, tolerance: float) -> bool:
    """Return whether two values are equal within `tolerance`. NaN equals None, as in SQLite."""
    if a == b or ((a is None or a != a) and (b is None or b != b)):
        return True
    numbers = isinstance(a, int | float) and isinstance(b, int | float)
    return numbers and abs(a - b) <= tolerance


def _trade_differences(
    step: int, a: TradeRecord | None, b: TradeRecord | None, tolerance: float
) -> Iterator[Difference]:
    if a and b:
        values = attribute_pairs(_TRADE_FIELDS, a, b)
        yield from record_differences(step, a.agent1_id, "trade.", values, tolerance)
    elif trade := a or b:
        descriptions = a and _describe_trade(a), b and _describe_trade(b)
        yield Difference(step, trade.agent1_id, "trade", *descriptions)


def _transfer_difference(
    step: int, a: TransferRecord | None, b: TransferRecord | None, tolerance: float
) -> Iterator[Difference]:
    """Yield one difference if two records of a transfer of goods differ, or one is missing."""
    same_but_for_quantity = a and b and replace(a, quantity=b.quantity) == b
    if a and b and same_but_for_quantity and values_match(a.quantity, b.quantity, tolerance):
        return
    ids = (agent for each in (a, b) if each for agent in (each.giver_id, each.receiver_id))
    agent_id = next((agent for agent in ids if agent is not None), None)
    descriptions = a and _describe_transfer(a), b and _describe_transfer(b)
    yield Difference(step, agent_id, "transfer", *descriptions)


def _describe_transfer(transfer: TransferRecord) -> str:
    ends = (("from", transfer.giver_id), ("to", transfer.receiver_id))
    parties = "".join(f" {word} agent {agent}" for word, agent in ends if agent is not None)
    return f"{format_exact(transfer.quantity)} {transfer.good}{parties} ({transfer.kind})"


def _describe_trade(trade: TradeRecord) -> str:
    sides = (
        (trade.quantity_from_agent1, trade.good_from_agent1),
        (trade.quantity_from_agent2, trade.good_from_agent2),
    )
    gave, got = (good if units is None else f"{units} {good}" for units, good in sides)
    return f"{gave} to agent {trade.agent2_id} for {got}"


def _common_agents(a: AgentColumns, b: AgentColumns) -> tuple[AgentColumns, AgentColumns]:
    """Return both tables of agents, reduced to the agents that are in both."""
    if a.has_ids(b.id):
        return a, b
    _, in_a, in_b = np.intersect1d(a.id, b.id, return_indices=True)
    return a.take(in_a), b.take(in_b)


def _unequal_columns(
    a: Any, b: Any, compared: Collection[str], tolerance: float
) -> Iterator[tuple[str, Any, Any, Mask]]:
    """Yield (name, column in `a`, column in `b`, mask of unequal rows) for columns that differ."""
    for field in a.__slots__:
        if field in compared:
            candidates = _candidate_columns(field, getattr(a, field), getattr(b, field), len(a))
            for name, in_a, in_b in candidates:
                if (unequal := _unequal_rows(in_a, in_b, tolerance)).any():
                    yield name, in_a, in_b, unequal


def _candidate_columns(field: str, a: Any, b: Any, length: int) -> list[tuple[str, Any, Any]]:
    """Return the column pairs of a field that may differ, skipping those with identical bytes."""
    if isinstance(a, Categorical):
        same = a.names == b.names and a.codes.tobytes() == b.codes.tobytes()
        same = same or (length <= _MAX_LISTED_ROWS and a.tolist() == b.tolist())
        return [] if same else [(field, a, b)]
    if not isinstance(a, dict):
        return [] if a.tobytes() == b.tobytes() else [(field, a, b)]
    found: list[Any] = []
    for key, example in {**a, **b}.items():
        # The index of a table of utility samples depends on the sampled range too.
        if (field, key) == ("parameters", SAMPLES_PARAMETER):
            continue
        in_a, in_b = (t[key] if key in t else empty_column_like(example, length) for t in (a, b))
        for name, *columns in _candidate_columns(f"{field}.{key}", in_a, in_b, length):
            if field in _INVENTORY_FIELDS:
                columns = [np.where(is_absent(column), 0.0, column) for column in columns]
            found.append((name, *columns))
    return found


def _unequal_rows(a: Any, b: Any, tolerance: float) -> Mask:
    """Return a mask of the rows in which two columns differ; only floats get the tolerance."""
    if isinstance(a, Categorical):
        return a.differs(b)
    if a.dtype == np.int64:
        return np.asarray(a != b)
    with np.errstate(all="ignore"):
        return np.asarray(~np.isclose(a, b, rtol=0, atol=tolerance, equal_nan=True))


def _python_value_at(column: Any, row: int) -> Any:
    if isinstance(column, Categorical):
        return column[row]
    return (id_values if column.dtype == np.int64 else column_values)(column[row : row + 1])[0]


def stocks_by_cell(resources: ResourceColumns) -> dict[tuple[str, float, float], float]:
    """Return the total quantity of resources by (good, x, y)."""
    stocks: dict[tuple[str, float, float], float] = {}
    for each in resources.records():
        key = each.resource_type, each.x, each.y
        stocks[key] = stocks.get(key, 0) + (each.remaining_quantity or 0)
    return stocks


def join_sorted(
    key: Callable[[T], Any], *streams: Iterable[T]
) -> Iterator[tuple[Any, T | None, T | None]]:
    """Join two streams sorted by `key`, yielding (key, a, b) with None for a missing item."""
    left, right = map(iter, streams)
    next_a, next_b = next(left, None), next(right, None)
    while next_a is not None or next_b is not None:
        lowest = min(key(each) for each in (next_a, next_b) if each is not None)
        a = next_a if next_a is not None and key(next_a) == lowest else None
        b = next_b if next_b is not None and key(next_b) == lowest else None
        yield lowest, a, b
        next_a = next_a if a is None else next(left, None)
        next_b = next_b if b is None else next(right, None)
