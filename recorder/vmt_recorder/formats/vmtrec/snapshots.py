"""Encoding a snapshot (a full copy of the agents and resources) as MessagePack, by column."""

from datetime import datetime
from typing import Any

import msgpack
import numpy as np

from vmt_recorder.model.columns import (
    MAPPING_FIELDS,
    TEXT_MAPPING_FIELDS,
    AgentColumns,
    Column,
    ResourceColumns,
    build_column,
)
from vmt_recorder.model.frames import WorldSnapshot
from vmt_recorder.model.values import (
    Categorical,
    column_values,
    id_values,
    number_column,
    text_column,
)


def encode_snapshot(
    step: int, agents: AgentColumns, resources: ResourceColumns, timestamp: str
) -> bytes:
    stored: dict[str, Any] = {"step": step, "timestamp": timestamp}
    for key, table in (("agents", agents), ("resources", resources)):
        stored[key] = {name: _to_list(column) for name, column in table.columns()}
    return bytes(msgpack.packb(stored))


def _to_list(column: Column) -> list[Any]:
    if isinstance(column, Categorical):
        return column.tolist()
    values: Any = column
    return id_values(values) if column.dtype == np.int64 else column_values(values)


def decode_snapshot(data: bytes) -> WorldSnapshot:
    stored = msgpack.unpackb(data)
    agents: dict[str, Any] = {field: {} for field in MAPPING_FIELDS}
    for name, values in stored["agents"].items():
        field, _, key = name.partition(".")
        if field in MAPPING_FIELDS:
            is_text = field in TEXT_MAPPING_FIELDS
            agents[field][key] = text_column(values) if is_text else number_column(values)
        elif field in AgentColumns.__slots__:
            agents[field] = build_column(field, values)
    cells = stored["resources"]
    x, y, quantity = (number_column(cells[name]) for name in ("x", "y", "quantity"))
    return WorldSnapshot(
        stored["step"],
        AgentColumns.from_columns(**agents).records(),
        ResourceColumns(x, y, text_column(cells["type"]), quantity).records(),
        datetime.fromisoformat(stored["timestamp"]),
    )
