"""A frame's agents, resources and network edges, stored as one NumPy column per field.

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
    PackedTable,
    copy_texts,
    group_by_key,
    join_columns,
    nest_columns,
    pack_mapping_field,
    pack_points,
    pack_small_numbers,
)
from vmt_recorder.model.frames import Edge, PlaybackAgentState, PlaybackFrame, PlaybackResourceState
from vmt_recorder.model.links import encode_links, links_or_none
from vmt_recorder.model.records import Phase, TradeRecord, TransferRecord
from vmt_recorder.model.values import (
    NO_AGENT,
    Categorical,
    Floats,
    Ints,
    RowSelector,
    Texts,
    absent_column,
    column_values,
    columns_to_dicts,
    id_column,
    id_values,
    number_column,
    pack_ids,
    pack_numbers,
    sort_order,
    to_text,
)

Column = Floats | Ints | Texts

ID_FIELDS = ("id", "partner")
TEXT_FIELDS = ("family", "action", "intent", "kind", "label")
TEXT_MAPPING_FIELDS = ("states", "links")
MAPPING_FIELDS = ("carrying", "stored", "parameters", "attributes", *TEXT_MAPPING_FIELDS)
STATE_FIELDS = {
    **{name: name for name in ("id", "x", "y", "home_x", "home_y", "utility", "sight", "heading")},
    **{name: name for name in ("action", "intent", "kind", "label", "attributes", "states")},
    "links": "links",
    "carrying": "carrying_inventory",
    "stored": "home_inventory",
    "partner": "partner_id",
    "family": "utility_function_type",
    "parameters": "utility_parameters",
}
"""The `PlaybackAgentState` attribute for each column. Five differ, and both names are public."""


def copy_field(field: str, values: Sequence[Any]) -> PackedTable:
    """Pack one agent field, such as `x`, into compact columns, given each agent's value."""
    if field in TEXT_MAPPING_FIELDS:
        lists = {f"{field}.{to_text(key)}": column for key, column in group_by_key(values).items()}
        copy_column = copy_texts if field == "states" else _copy_links
        return {name: copy_column(lists[name]) for name in sorted(lists)}
    if field in MAPPING_FIELDS:
        return pack_mapping_field(field, group_by_key(values))
    if field in TEXT_FIELDS:
        return {field: copy_texts(values)}
    return {field: pack_ids(values) if field in ID_FIELDS else pack_numbers(values)}


def _copy_links(targets: Sequence[Any]) -> Sequence[str | None]:
    return [None if ids is None else encode_links(ids) for ids in targets]


def build_column(field: str, values: Sequence[Any]) -> Any:
    """Build the NumPy column (or dict of them) for an agent field, given each agent's value."""
    return nest_columns(join_columns([copy_field(field, values)], (field,))).get(field, {})


def copy_states(
    agents: Sequence[PlaybackAgentState],
    fields: Collection[str] = (),
    replaced: Mapping[str, list[Any]] | None = None,
) -> PackedTable:
    """Pack the given `fields` of the agents, by default all, into a dict of compact columns.

    `replaced` gives values, by field, to pack in place of the agents' own.
    """
    copy: PackedTable = {}
    for field in fields or STATE_FIELDS:
        values = (replaced or {}).get(field) or list(map(attrgetter(STATE_FIELDS[field]), agents))
        if field in ("id", "x") or any(map(is_not, values, repeat(None))):
            copy |= copy_field(field, values)
    if not fields:
        copy["target_x"], copy["target_y"] = pack_points([agent.target for agent in agents])
    return copy


def copy_resources(resources: Sequence[PlaybackResourceState]) -> PackedTable:
    """Pack the resources' positions, types and quantities into a dict of compact columns."""
    try:
        quantities = [r.remaining_quantity for r in resources]
    except AttributeError:
        quantities = [getattr(r, "remaining_quantity", 1) for r in resources]
    return {
        "x": pack_small_numbers([r.x for r in resources]),
        "y": pack_small_numbers([r.y for r in resources]),
        "type": copy_texts([r.resource_type for r in resources]),
        "quantity": pack_small_numbers(quantities),
    }


def find_rows(wanted: Ints, keys: Ints) -> Ints:
    """Return the index of the first occurrence in `keys` of each wanted key, or −1 if absent."""
    if not len(keys):
        return np.full(len(wanted), -1)
    order = np.argsort(keys, kind="stable")
    rows = order[np.minimum(np.searchsorted(keys, wanted, sorter=order), len(keys) - 1)]
    return np.where(keys[rows] == wanted, rows, -1)


class ColumnTable:
    """Base class for tables whose fields are each a column or a dict of columns."""

    __slots__: tuple[str, ...] = ()
    x: Floats

    def __len__(self) -> int:
        return len(self.x)

    def columns(self) -> Iterator[tuple[str, Column]]:
        """Yield each column with its name. A column in a dict has a name like `carrying.fish`."""
        for name in self.__slots__:
            value = getattr(self, name)
            if isinstance(value, dict):
                for key, column in value.items():
                    yield f"{name}.{key}", column
            else:
                yield name, value

    def take(self, rows: RowSelector) -> Self:
        """Return a table of the selected rows, given as a mask, a slice or row indexes."""
        return type(self)(*(take_rows(getattr(self, name), rows) for name in self.__slots__))

    def copy(self) -> PackedTable:
        """Return a copy of the table with its columns packed as bytes."""
        return {name: _pack_column(name, column) for name, column in self.columns()}

    def concatenate(self, *others: Self) -> Self:
        tables = (self, *others)
        lengths = [len(table) for table in tables]
        fields = ([getattr(table, name) for table in tables] for name in self.__slots__)
        return type(self)(*(concatenate_columns(parts, lengths) for parts in fields))


def concatenate_columns(parts: Sequence[Any], lengths: Sequence[int]) -> Any:
    """Concatenate columns, or dicts of columns. `lengths` gives the row count of each part."""
    if isinstance(parts[0], dict):
        examples = {key: column for part in parts for key, column in part.items()}
        sized, result = list(zip(parts, lengths, strict=True)), {}
        for key, example in examples.items():
            columns = [p[key] if key in p else empty_column_like(example, n) for p, n in sized]
            result[key] = concatenate_columns(columns, lengths)
        return result
    return Categorical.join(parts) if isinstance(parts[0], Categorical) else np.concatenate(parts)


def empty_column_like(column: Any, length: int) -> Any:
    """Return an all-missing column of `length` rows, of the same type as `column`."""
    if isinstance(column, Categorical):
        return Categorical.constant(None, length)
    return absent_column(length)


def _pack_column(name: str, column: Column) -> Any:
    is_text = name in (*TEXT_FIELDS, "type") or name.partition(".")[0] in TEXT_MAPPING_FIELDS
    if isinstance(column, Categorical):
        if is_text and all(word is None or isinstance(word, str) for word in column.names):
            return Categorical(column.codes.copy(), column.names)
    elif not is_text and column.dtype == (np.int64 if name in ID_FIELDS else np.float64):
        return column.tobytes()
    raise ValueError(f"column {name[:40]!r} is of the wrong kind")


def take_rows(value: Any, rows: RowSelector) -> Any:
    """Return the selected rows of a column, or of each column in a dict."""
    if isinstance(value, dict):
        return {key: take_rows(column, rows) for key, column in value.items()}
    return value.take(rows) if isinstance(value, Categorical) else value[rows]


@dataclass(frozen=True, slots=True, eq=False)
class AgentColumns(ColumnTable):
    """All agents of a frame, as columns.

    `family` and `parameters` give their utility functions. `link_pairs` reads a column of `links`.
    """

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
    links: dict[str, Texts]

    @classmethod
    def from_columns(cls, id: Ints, **given: Any) -> Self:
        """Build a table of agents from the given columns, leaving the other columns empty."""
        empty: Any = _empty_agent_columns(len(id)) | {field: {} for field in MAPPING_FIELDS}
        return cls(**empty | given | {"id": id})

    @classmethod
    def from_states(cls, agents: Sequence[PlaybackAgentState]) -> Self:
        return cls.from_copies([copy_states(agents)])

    @classmethod
    def from_copies(cls, copies: Sequence[PackedTable], fields: Collection[str] = ()) -> Self:
        """Join steps' byte-packed agent columns into one table, with only `fields` if given."""
        return cls.from_columns(**nest_columns(join_columns(copies, fields or cls.__slots__)))

    def records(self) -> list[PlaybackAgentState]:
        """Return one `PlaybackAgentState` object per agent."""
        fields = {field: self._field_as_python_values(name) for name, field in STATE_FIELDS.items()}
        targets = zip(column_values(self.target_x), column_values(self.target_y), strict=True)
        fields["target"] = [None if target[0] is None else target for target in targets]
        fields["utility_function"] = [None] * len(self)
        in_order = [fields[name] for name in PlaybackAgentState.__match_args__ if name in fields]
        return list(map(PlaybackAgentState, *in_order))

    def _field_as_python_values(self, name: str) -> list[Any]:
        column = getattr(self, name)
        if name == "links":
            column = {link: texts.map(links_or_none) for link, texts in column.items()}
        if name in MAPPING_FIELDS:
            return columns_to_dicts(column, len(self))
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
        """Return the row index of each agent id, or −1 for an id that is not in the table."""
        return find_rows(ids, self.id)

    def has_ids(self, ids: Ints) -> bool:
        """Return whether the table holds exactly these agent ids, in this order."""
        return self.id is ids or self.id.tobytes() == ids.tobytes()

    def holdings(self) -> dict[str, Floats]:
        """Return each agent's carried plus stored amount of each good, with zero for missing."""
        goods = {**self.carrying, **self.stored}
        return {
            good: amounts_of(self.carrying, good, len(self))
            + amounts_of(self.stored, good, len(self))
            for good in goods
        }


@lru_cache(maxsize=2)
def _empty_agent_columns(length: int) -> dict[str, Any]:
    empty: dict[str, Any] = dict.fromkeys(AgentColumns.__slots__, absent_column(length))
    empty |= dict.fromkeys(TEXT_FIELDS, Categorical.constant(None, length))
    return empty | {"partner": np.full(length, NO_AGENT)}


def amounts_of(inventory: Mapping[str, Floats], good: str, length: int) -> Floats:
    """Return the column for `good` from an inventory, with zero for missing amounts."""
    column = inventory.get(good)
    return np.zeros(length) if column is None else np.where(np.isnan(column), 0.0, column)


@dataclass(frozen=True, slots=True, eq=False)
class ResourceColumns(ColumnTable):
    """All resources of a frame, as columns."""

    x: Floats
    y: Floats
    type: Texts
    quantity: Floats

    @classmethod
    def from_states(cls, resources: Sequence[PlaybackResourceState]) -> Self:
        return cls.from_copies([copy_resources(resources)])

    @classmethod
    def from_copies(cls, copies: Sequence[PackedTable]) -> Self:
        """Join several steps' byte-packed resource columns into one table."""
        return cls(**join_columns(copies, cls.__slots__))

    def records(self) -> list[PlaybackResourceState]:
        """Return one `PlaybackResourceState` object per resource."""
        x, y, quantity = map(column_values, (self.x, self.y, self.quantity))
        rows = zip(x, y, self.type.map(str).tolist(), quantity, strict=True)
        return [PlaybackResourceState(*row) for row in rows]

    def type_ranks(self) -> Ints:
        """Return the alphabetical rank of each resource's type."""
        rank_of = {name: rank for rank, name in enumerate(sorted(map(str, self.type.names)))}
        return np.array([rank_of[str(name)] for name in self.type.names], np.int64)[self.type.codes]

    def sort_by_position(self, counts: Sequence[int]) -> Self:
        """Sort each frame's resources by type, y and x. `counts` gives each frame's row count."""
        frames = np.arange(len(counts)).repeat(counts)
        return self.take(sort_order([frames, self.type_ranks(), self.y, self.x]))


@dataclass(frozen=True, slots=True, eq=False)
class EdgeColumns(ColumnTable):
    """All edges of a frame's network, as columns."""

    first: Ints
    second: Ints
    x: Floats
    y: Floats
    to_x: Floats
    to_y: Floats

    @classmethod
    def from_edges(cls, edges: Sequence[Edge]) -> Self:
        first, second, *places = zip(*edges, strict=True) if edges else [()] * len(Edge._fields)
        return cls(id_column(first), id_column(second), *map(number_column, places))

    def records(self) -> list[Edge]:
        """Return one `Edge` tuple per network link."""
        return list(map(Edge, *(column.tolist() for _, column in self.columns())))


NO_EDGES = EdgeColumns.from_edges([])


@dataclass(frozen=True, slots=True, eq=False)
class FrameColumns:
    """A `PlaybackFrame` stored as NumPy columns, the form that the viewer and the writers use."""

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
            EdgeColumns.from_edges(frame.edges),
            tuple(frame.transfers),
        )

    def to_frame(self) -> PlaybackFrame:
        agents, resources = self.agents.records(), self.resources.records()
        trades, edges, transfers = list(self.trades), self.edges.records(), list(self.transfers)
        return PlaybackFrame(self.step, agents, resources, trades, self.phase, edges, transfers)

    def at_step(self, step: int) -> Self:
        """Return a copy of the frame, its trades and its transfers renumbered to `step`."""
        trades = tuple(replace(trade, step=step) for trade in self.trades)
        transfers = tuple(replace(transfer, step=step) for transfer in self.transfers)
        return replace(self, step=step, trades=trades, transfers=transfers)
