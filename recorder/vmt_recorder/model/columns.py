"""The world at one step, as one NumPy column a field.

Numbers are float64, with NaN where there is none. Ids are int64, with `NO_AGENT` for none.
Columns are shared between frames and threads: never write to one.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import repeat
from operator import attrgetter, is_not
from typing import Any, Self

import numpy as np

from vmt_recorder.model.copies import (
    Copy,
    by_field,
    by_key,
    join_columns,
    named_numbers,
    packed_points,
    small_numbers,
    texts,
)
from vmt_recorder.model.frames import Edge, PlaybackAgentState, PlaybackFrame, PlaybackResourceState
from vmt_recorder.model.records import Phase, TradeRecord, TransferRecord
from vmt_recorder.model.values import (
    NO_AGENT,
    Coded,
    Floats,
    Ints,
    Rows,
    Texts,
    absent_column,
    column_values,
    id_column,
    id_values,
    number_column,
    packed_ids,
    packed_numbers,
    row_mappings,
    sort_order,
    text_of,
)

Column = Floats | Ints | Texts

ID_FIELDS = ("id", "partner")
TEXT_FIELDS = ("family", "action", "intent", "kind", "label")
MAPPING_FIELDS = ("carrying", "stored", "parameters", "attributes", "states")
STATE_FIELDS = {
    **{name: name for name in ("id", "x", "y", "home_x", "home_y", "utility", "sight", "heading")},
    **{name: name for name in ("action", "intent", "kind", "label", "attributes", "states")},
    "carrying": "carrying_inventory",
    "stored": "home_inventory",
    "partner": "partner_id",
    "family": "utility_function_type",
    "parameters": "utility_parameters",
}
"""Each column's name in `PlaybackAgentState`. Five differ, and both names are public."""


def copy_field(field: str, values: Sequence[Any]) -> Copy:
    """The columns of one field of `AgentColumns`, from its value for each agent."""
    if field == "states":
        lists = {f"states.{text_of(key)}": column for key, column in by_key(values).items()}
        return {name: texts(lists[name]) for name in sorted(lists)}
    if field in MAPPING_FIELDS:
        return named_numbers(field, by_key(values))
    if field in TEXT_FIELDS:
        return {field: texts(values)}
    return {field: packed_ids(values) if field in ID_FIELDS else packed_numbers(values)}


def column_of(field: str, values: Sequence[Any]) -> Any:
    """One field of `AgentColumns`, from its value for each agent."""
    return by_field(join_columns([copy_field(field, values)], (field,))).get(field, {})


def copy_states(agents: Sequence[PlaybackAgentState], fields: Collection[str] = ()) -> Copy:
    """These fields of the agents; by default, all."""
    copy: Copy = {}
    for field in fields or STATE_FIELDS:
        values = list(map(attrgetter(STATE_FIELDS[field]), agents))
        if field in ("id", "x") or any(map(is_not, values, repeat(None))):
            copy |= copy_field(field, values)
    if not fields:
        copy["target_x"], copy["target_y"] = packed_points([agent.target for agent in agents])
    return copy


def copy_resources(resources: Sequence[PlaybackResourceState]) -> Copy:
    try:
        quantities = [r.remaining_quantity for r in resources]
    except AttributeError:
        quantities = [getattr(r, "remaining_quantity", 1) for r in resources]
    return {
        "x": small_numbers([r.x for r in resources]),
        "y": small_numbers([r.y for r in resources]),
        "type": texts([r.resource_type for r in resources]),
        "quantity": small_numbers(quantities),
    }


def rows_among(wanted: Ints, keys: Ints) -> Ints:
    """The first row that has each wanted key, or −1."""
    if not len(keys):
        return np.full(len(wanted), -1)
    order = np.argsort(keys, kind="stable")
    rows = order[np.minimum(np.searchsorted(keys, wanted, sorter=order), len(keys) - 1)]
    return np.where(keys[rows] == wanted, rows, -1)


class _Table:
    """What tables of columns have in common. A field is a column, or a mapping of them."""

    __slots__: tuple[str, ...] = ()
    x: Floats

    def __len__(self) -> int:
        return len(self.x)

    def columns(self) -> Iterator[tuple[str, Column]]:
        """Every column by name; one in a mapping is named like `carrying.fish`."""
        for name in self.__slots__:
            value = getattr(self, name)
            if isinstance(value, dict):
                for key, column in value.items():
                    yield f"{name}.{key}", column
            else:
                yield name, value

    def take(self, rows: Rows) -> Self:
        """The table of just these rows, given as a mask, a slice or row numbers."""
        return type(self)(*(take_rows(getattr(self, name), rows) for name in self.__slots__))

    def copy(self) -> Copy:
        return {name: _cells(name, column) for name, column in self.columns()}

    def read_only(self) -> Self:
        """A table that nothing done to this one can change, and whose columns refuse writes."""
        return type(self)(*(_read_only(getattr(self, name)) for name in self.__slots__))

    def joined(self, *others: Self) -> Self:
        """This table followed by the rows of the others."""
        tables = (self, *others)
        lengths = [len(table) for table in tables]
        fields = ([getattr(table, name) for table in tables] for name in self.__slots__)
        return type(self)(*(join(parts, lengths) for parts in fields))


def join(parts: Sequence[Any], lengths: Sequence[int]) -> Any:
    """Columns, or mappings of them, end to end. `lengths` gives the rows of each part."""
    if isinstance(parts[0], dict):
        examples = {key: column for part in parts for key, column in part.items()}
        sized = list(zip(parts, lengths, strict=True))
        return {
            key: join([p[key] if key in p else blank_like(example, n) for p, n in sized], lengths)
            for key, example in examples.items()
        }
    return Coded.join(parts) if isinstance(parts[0], Coded) else np.concatenate(parts)


def blank_like(column: Any, length: int) -> Any:
    """A column of the same sort, in which no row has a value."""
    return Coded.constant(None, length) if isinstance(column, Coded) else absent_column(length)


def _cells(name: str, column: Column) -> Any:
    is_text = name in (*TEXT_FIELDS, "type") or name.startswith("states.")
    if isinstance(column, Coded):
        if is_text and all(word is None or isinstance(word, str) for word in column.names):
            return Coded(column.codes.copy(), column.names)
    elif not is_text and column.dtype == (np.int64 if name in ID_FIELDS else np.float64):
        return column.tobytes()
    raise ValueError(f"column {name[:40]!r} is of the wrong kind")


def _read_only(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _read_only(column) for key, column in value.items()}
    if isinstance(value, Coded):
        return Coded(_read_only(value.codes), value.names)
    return value if isinstance(value.base, bytes) else np.frombuffer(value.tobytes(), value.dtype)


def take_rows(value: Any, rows: Rows) -> Any:
    """These rows of a column, or of each column in a mapping."""
    if isinstance(value, dict):
        return {key: take_rows(column, rows) for key, column in value.items()}
    return value.take(rows) if isinstance(value, Coded) else value[rows]


@dataclass(frozen=True, slots=True, eq=False)
class AgentColumns(_Table):
    """All agents of a frame; `family` and `parameters` describe their preferences."""

    id: Ints
    x: Floats
    y: Floats
    carrying: dict[str, Floats]
    stored: dict[str, Floats]
    home_x: Floats
    home_y: Floats
    partner: Ints
    utility: Floats
    family: Texts
    parameters: dict[str, Floats]
    target_x: Floats
    target_y: Floats
    action: Texts
    intent: Texts
    kind: Texts
    label: Texts
    sight: Floats
    attributes: dict[str, Floats]
    states: dict[str, Texts]
    heading: Floats

    @classmethod
    def of(cls, id: Ints, **given: Any) -> Self:
        """Agents with the given columns, and nothing in the others."""
        empty: Any = _empty_columns(len(id)) | {field: {} for field in MAPPING_FIELDS}
        return cls(**empty | given | {"id": id})

    @classmethod
    def from_states(cls, agents: Sequence[PlaybackAgentState]) -> Self:
        return cls.from_copies([copy_states(agents)])

    @classmethod
    def from_copies(cls, copies: Sequence[Copy], fields: Collection[str] = ()) -> Self:
        """The copies end to end, with these fields; by default, all."""
        return cls.of(**by_field(join_columns(copies, fields or cls.__slots__)))

    def records(self) -> list[PlaybackAgentState]:
        fields = {field: self._values(name) for name, field in STATE_FIELDS.items()}
        targets = zip(column_values(self.target_x), column_values(self.target_y), strict=True)
        fields["target"] = [None if target[0] is None else target for target in targets]
        in_order = [fields[name] for name in PlaybackAgentState.__match_args__ if name in fields]
        return list(map(PlaybackAgentState, *in_order))

    def _values(self, name: str) -> list[Any]:
        column = getattr(self, name)
        if name in MAPPING_FIELDS:
            return row_mappings(column, len(self))
        if name in TEXT_FIELDS or name == "id":
            return list(column.tolist())
        if name in ID_FIELDS:
            return id_values(column)
        return column_values(column, whole=name != "utility")

    def row_of(self, agent_id: int) -> int | None:
        rows = np.flatnonzero(self.id == agent_id)
        return int(rows[0]) if len(rows) else None

    def state_of(self, agent_id: int) -> PlaybackAgentState | None:
        row = self.row_of(agent_id)
        return None if row is None else self.take(np.array([row])).records()[0]

    def rows_of(self, ids: Ints) -> Ints:
        """The row of each of these agents, or −1 for one that is not here."""
        return rows_among(ids, self.id)

    def has_ids(self, ids: Ints) -> bool:
        """Whether exactly these agents are here, in this order."""
        return self.id is ids or self.id.tobytes() == ids.tobytes()

    def holdings(self) -> dict[str, Floats]:
        """Load plus store of each good, zero where an agent has none."""
        goods = {**self.carrying, **self.stored}
        return {
            good: amounts(self.carrying, good, len(self)) + amounts(self.stored, good, len(self))
            for good in goods
        }


@lru_cache(maxsize=2)
def _empty_columns(length: int) -> dict[str, Any]:
    empty: dict[str, Any] = dict.fromkeys(AgentColumns.__slots__, absent_column(length))
    empty |= dict.fromkeys(TEXT_FIELDS, Coded.constant(None, length))
    return empty | {"partner": np.full(length, NO_AGENT)}


def amounts(inventory: Mapping[str, Floats], good: str, length: int) -> Floats:
    """One good's column of an inventory, zero where an agent has none."""
    column = inventory.get(good)
    return np.zeros(length) if column is None else np.where(np.isnan(column), 0.0, column)


@dataclass(frozen=True, slots=True, eq=False)
class ResourceColumns(_Table):
    """All resources of a frame."""

    x: Floats
    y: Floats
    type: Texts
    quantity: Floats

    @classmethod
    def from_states(cls, resources: Sequence[PlaybackResourceState]) -> Self:
        return cls.from_copies([copy_resources(resources)])

    @classmethod
    def from_copies(cls, copies: Sequence[Copy]) -> Self:
        return cls(**join_columns(copies, cls.__slots__))

    def records(self) -> list[PlaybackResourceState]:
        x, y, quantity = map(column_values, (self.x, self.y, self.quantity))
        rows = zip(x, y, self.type.map(str).tolist(), quantity, strict=True)
        return [PlaybackResourceState(*row) for row in rows]

    def type_ranks(self) -> Ints:
        """Each resource's type as its position in the order of their names."""
        rank_of = {name: rank for rank, name in enumerate(sorted(map(str, self.type.names)))}
        return np.array([rank_of[str(name)] for name in self.type.names], np.int64)[self.type.codes]

    def in_order(self, counts: Sequence[int]) -> Self:
        """Each frame's rows sorted by type, row and column. `counts` gives the rows of each."""
        frames = np.arange(len(counts)).repeat(counts)
        return self.take(sort_order([frames, self.type_ranks(), self.y, self.x]))


@dataclass(frozen=True, slots=True, eq=False)
class EdgeColumns(_Table):
    """All edges of a frame's network."""

    first: Ints
    second: Ints
    x: Floats
    y: Floats
    to_x: Floats
    to_y: Floats

    @classmethod
    def of(cls, edges: Sequence[Edge]) -> Self:
        first, second, *places = zip(*edges, strict=True) if edges else [()] * len(Edge._fields)
        return cls(id_column(first), id_column(second), *map(number_column, places))

    def records(self) -> list[Edge]:
        return list(map(Edge, *(column.tolist() for _, column in self.columns())))


NO_EDGES = EdgeColumns.of([])


@dataclass(frozen=True, slots=True, eq=False)
class FrameColumns:
    """The same frame as `PlaybackFrame`, in the form that the viewer and the writers use."""

    step: int
    agents: AgentColumns
    resources: ResourceColumns
    trades: Sequence[TradeRecord] = ()
    phase: Phase | None = None
    edges: EdgeColumns = NO_EDGES
    transfers: Sequence[TransferRecord] = ()

    @classmethod
    def from_frame(cls, frame: PlaybackFrame) -> Self:
        return cls(
            frame.step,
            AgentColumns.from_states(frame.agents),
            ResourceColumns.from_states(frame.resources),
            tuple(frame.trades),
            frame.phase,
            EdgeColumns.of(frame.edges),
            tuple(frame.transfers),
        )

    def to_frame(self) -> PlaybackFrame:
        agents, resources = self.agents.records(), self.resources.records()
        trades, edges, transfers = list(self.trades), self.edges.records(), list(self.transfers)
        return PlaybackFrame(self.step, agents, resources, trades, self.phase, edges, transfers)

    def at_step(self, step: int) -> Self:
        """The same world under another step number."""
        trades = tuple(replace(trade, step=step) for trade in self.trades)
        transfers = tuple(replace(transfer, step=step) for transfer in self.transfers)
        return replace(self, step=step, trades=trades, transfers=transfers)
