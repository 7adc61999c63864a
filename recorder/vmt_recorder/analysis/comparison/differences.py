"""The differences between two frames, or two records, of one step."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from itertools import zip_longest
from typing import Any

import numpy as np

from vmt_recorder.model.columns import AgentColumns, FrameColumns, ResourceColumns, blank_like
from vmt_recorder.model.credentials import REDACTED
from vmt_recorder.model.large_integers import EXACT_SUFFIX
from vmt_recorder.model.losses import MINOR_VERSION_KEY, is_from_1_2, unknown_counts
from vmt_recorder.model.records import TradeRecord, TransferRecord
from vmt_recorder.model.utility_samples import SAMPLES_PARAMETER
from vmt_recorder.model.values import (
    Coded,
    Ints,
    Mask,
    column_values,
    id_values,
    is_absent,
)
from vmt_recorder.model.world import names_under
from vmt_recorder.wording import in_full, place

ALL_FIELDS = frozenset(AgentColumns.__slots__) - {"id"}
_READ_SINCE_THE_FIRST_RELEASE = ("attributes.", "states.", "heading", "edge ", "lone node ")
_POSITIONS = {"x", "y", "decision.position_x", "decision.position_y"}
_INVENTORIES = ("carrying", "stored")
_TRADE_FIELDS = [field.name for field in fields(TradeRecord) if field.name != "step"]


@dataclass(frozen=True, slots=True)
class Difference:
    """One value that is `a` in the first run and `b` in the second."""

    step: int
    agent_id: int | None
    field: str
    a: Any
    b: Any

    def describe(self, a: str = "A", b: str = "B") -> str:
        who = "" if self.agent_id is None else f"agent {self.agent_id}, "
        return f"{who}{self.field}: {in_full(self.a)} in {a}, {in_full(self.b)} in {b}"


def differing_agents(a: FrameColumns, b: FrameColumns, *, tolerance: float = 0.0) -> Ints:
    """The sorted ids of the agents that differ in any field, or are in one frame only."""
    ours, theirs = _in_common(a.agents, b.agents)
    differs = np.zeros(len(ours), np.bool_)
    for name, one, other, unequal in _unequal_columns(ours, theirs, ALL_FIELDS, tolerance):
        # An older recording has neither redaction nor exact digits, which is no difference.
        unknown = (REDACTED, None) if name.endswith(EXACT_SUFFIX) else (REDACTED,)
        if isinstance(one, Coded):
            unequal = unequal & ~one.equals(*unknown) & ~other.equals(*unknown)
        differs |= unequal
    return np.union1d(ours.id[differs], np.setxor1d(a.agents.id, b.agents.id))


def frame_differences(
    a: FrameColumns, b: FrameColumns, tolerance: float, compared: Collection[str]
) -> Iterator[Difference]:
    """`compared` names the fields of the agents to look at, and perhaps "resources" and "edges"."""
    if a.phase != b.phase:
        for name in ("name", "forage", "trade"):
            ours, theirs = getattr(a.phase, name, None), getattr(b.phase, name, None)
            if ours != theirs:
                yield Difference(a.step, None, f"phase.{name}", ours, theirs)
    yield from agent_differences(a.step, a.agents, b.agents, compared, tolerance)
    if a.trades != b.trades:
        yield from _trade_differences(a, b, tolerance)
    for pair in zip_longest(a.transfers, b.transfers):
        yield from _transfer_difference(a.step, *pair, tolerance)
    if "resources" in compared:
        yield from resource_differences(a.step, a.resources, b.resources, tolerance)
    if "edges" in compared and (len(a.edges) or len(b.edges)):
        ours, theirs = (
            {*zip(f.edges.first.tolist(), f.edges.second.tolist(), strict=True)} for f in (a, b)
        )
        for link in sorted(ours ^ theirs):
            what = "edge {} to {}" if link[0] != link[1] else "lone node {}"
            yield Difference(a.step, None, what.format(*link), link in ours, link in theirs)


def comparable(a: Mapping[str, Any], b: Mapping[str, Any]) -> Callable[[Difference], bool]:
    """From two runs' metadata, a filter that drops differences which the recorder itself caused.

    Places that the recorder made up are not compared. Nor is anything that one of the files is
    too old to hold.
    """
    older = [side for side, metadata in (("a", a), ("b", b)) if MINOR_VERSION_KEY not in metadata]
    older_side = older[0] if len(older) == 1 else None
    ignored = {*unknown_counts(a), *unknown_counts(b)}
    if a.get("laid_out") or b.get("laid_out"):
        ignored |= _POSITIONS
    unread_layers: tuple[str, ...] = ()
    if older_side:
        ignored.add("active")
        # Only one of the two releases found the model's space.
        if bool(a.get("y_up")) != bool(b.get("y_up")):
            ignored |= _POSITIONS | {"action", "decision.decision_type", "moves"}
        loose = [name for each in (a, b) for name in names_under(each, "loose_layers")]
        if unread_layers := tuple(f"{name} at (" for name in loose):
            ignored.add("resource_count")

    both_from_1_2 = is_from_1_2(a) and is_from_1_2(b)

    def counts(difference: Difference) -> bool:
        if not both_from_1_2 and _is_new_in_1_2(difference):
            return False
        if older_side and difference.field.startswith(_READ_SINCE_THE_FIRST_RELEASE):
            older_value = getattr(difference, older_side)
            if older_value is None or older_value is False:
                return False
        return not (difference.field in ignored or difference.field.startswith(unread_layers))

    return counts


def _is_new_in_1_2(difference: Difference) -> bool:
    """Whether it comes from the exact digits or the redaction that format 1.2 added."""
    is_redacted = REDACTED in f"{difference.a} {difference.b}"
    return is_redacted or difference.field.endswith(EXACT_SUFFIX)


def agent_differences(
    step: int, a: AgentColumns, b: AgentColumns, compared: Collection[str], tolerance: float
) -> Iterator[Difference]:
    """Agent by agent, in the order of the fields."""
    if not a.has_ids(b.id):
        for agent_id in np.setxor1d(a.id, b.id).tolist():
            in_a = a.row_of(agent_id) is not None
            yield Difference(step, agent_id, "alive", in_a, not in_a)
        a, b = _in_common(a, b)
    if columns := list(_unequal_columns(a, b, compared, tolerance)):
        for row, number in np.argwhere(np.column_stack([each[3] for each in columns])).tolist():
            name, ours, theirs, _ = columns[number]
            yield Difference(step, int(a.id[row]), name, _value(ours, row), _value(theirs, row))


def resource_differences(
    step: int, a: ResourceColumns, b: ResourceColumns, tolerance: float
) -> Iterator[Difference]:
    if len(a) == len(b) and not any(_unequal_columns(a, b, a.__slots__, tolerance)):
        return
    ours, theirs = stocks_of(a), stocks_of(b)
    for key in sorted(ours.keys() | theirs.keys()):
        if not alike(ours.get(key, 0), theirs.get(key, 0), tolerance):
            field = f"{key[0]} at {place(*key[1:])}"
            yield Difference(step, None, field, ours.get(key, 0), theirs.get(key, 0))


def record_differences(
    step: int, agent_id: int | None, values: Iterable[tuple[str, Any, Any]], tolerance: float
) -> Iterator[Difference]:
    """`values` gives each field's name and its two values."""
    return (Difference(step, agent_id, *each) for each in values if not alike(*each[1:], tolerance))


def alike(a: Any, b: Any, tolerance: float) -> bool:
    """Equal, or within `tolerance`. NaN is like None, since SQLite stores it so."""
    if a == b or ((a is None or a != a) and (b is None or b != b)):
        return True
    numbers = isinstance(a, int | float) and isinstance(b, int | float)
    return numbers and abs(a - b) <= tolerance


def tolerance_for(name: str, tolerance: float) -> float:
    """Ids are names, not amounts: two that are near are not alike."""
    return 0.0 if name.endswith("_id") else tolerance


def _trade_differences(a: FrameColumns, b: FrameColumns, tolerance: float) -> Iterator[Difference]:
    for ours, theirs in zip_longest(a.trades, b.trades):
        if ours is None or theirs is None:
            yield Difference(
                a.step, (ours or theirs).agent1_id, "trade", *map(_terms, (ours, theirs))
            )
            continue
        for name in _TRADE_FIELDS:
            values = getattr(ours, name), getattr(theirs, name)
            if not alike(*values, tolerance_for(name, tolerance)):
                yield Difference(a.step, ours.agent1_id, f"trade.{name}", *values)


def _transfer_difference(
    step: int, a: TransferRecord | None, b: TransferRecord | None, tolerance: float
) -> Iterator[Difference]:
    if (
        a
        and b
        and replace(a, quantity=b.quantity) == b
        and alike(a.quantity, b.quantity, tolerance)
    ):
        return
    ids = (agent for each in filter(None, (a, b)) for agent in (each.giver_id, each.receiver_id))
    told = (each and _movement(each) for each in (a, b))
    yield Difference(
        step, next((agent for agent in ids if agent is not None), None), "transfer", *told
    )


def _movement(transfer: TransferRecord) -> str:
    ends = (("from", transfer.giver_id), ("to", transfer.receiver_id))
    way = "".join(f" {word} agent {agent}" for word, agent in ends if agent is not None)
    return f"{in_full(transfer.quantity)} {transfer.good}{way} ({transfer.kind})"


def _terms(trade: TradeRecord | None) -> str | None:
    if trade is None:
        return None
    sides = (
        (trade.quantity_from_agent1, trade.good_from_agent1),
        (trade.quantity_from_agent2, trade.good_from_agent2),
    )
    given, got = (good if units is None else f"{units} {good}" for units, good in sides)
    return f"{given} to agent {trade.agent2_id} for {got}"


def _in_common(a: AgentColumns, b: AgentColumns) -> tuple[AgentColumns, AgentColumns]:
    if a.has_ids(b.id):
        return a, b
    _, ours, theirs = np.intersect1d(a.id, b.id, return_indices=True)
    return a.take(ours), b.take(theirs)


def _unequal_columns(
    a: Any, b: Any, compared: Collection[str], tolerance: float
) -> Iterator[tuple[str, Any, Any, Mask]]:
    """Each column of two tables that differs: its name, both sides, and the rows that differ."""
    for field in a.__slots__:
        if field in compared:
            for name, ours, theirs in _suspects(
                field, getattr(a, field), getattr(b, field), len(a)
            ):
                if (unequal := _unequal(ours, theirs, tolerance)).any():
                    yield name, ours, theirs, unequal


def _suspects(field: str, a: Any, b: Any, length: int) -> list[tuple[str, Any, Any]]:
    """The columns of a field, but for those with the very same bytes, which is nearly all."""
    if isinstance(a, Coded):
        same = a.names == b.names and a.codes.tobytes() == b.codes.tobytes()
        return [] if same else [(field, a, b)]
    if not isinstance(a, dict):
        return [] if a.tobytes() == b.tobytes() else [(field, a, b)]
    found: list[Any] = []
    for key, example in {**a, **b}.items():
        # The number of a table of samples also depends on the range that was sampled.
        if (field, key) == ("parameters", SAMPLES_PARAMETER):
            continue
        sides = [side[key] if key in side else blank_like(example, length) for side in (a, b)]
        for name, *columns in _suspects(f"{field}.{key}", sides[0], sides[1], length):
            if field in _INVENTORIES:
                columns = [np.where(is_absent(column), 0.0, column) for column in columns]
            found.append((name, *columns))
    return found


def _unequal(a: Any, b: Any, tolerance: float) -> Mask:
    if isinstance(a, Coded):
        return a.differs(b)
    if a.dtype == np.int64:
        return np.asarray(a != b)
    with np.errstate(all="ignore"):
        return np.asarray(~np.isclose(a, b, rtol=0, atol=tolerance, equal_nan=True))


def _value(column: Any, row: int) -> Any:
    if isinstance(column, Coded):
        return column[row]
    return (id_values if column.dtype == np.int64 else column_values)(column[row : row + 1])[0]


def stocks_of(resources: ResourceColumns) -> dict[tuple[str, float, float], float]:
    stocks: dict[tuple[str, float, float], float] = {}
    for each in resources.records():
        key = each.resource_type, each.x, each.y
        stocks[key] = stocks.get(key, 0) + (each.remaining_quantity or 0)
    return stocks
