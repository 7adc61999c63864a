"""Encoding consecutive frames as the payload of one block."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from vmt_recorder.formats.vmtplay.framing import encode_head
from vmt_recorder.formats.vmtplay.layout import (
    COLUMN_KINDS,
    SUMMARY_FIELDS,
    TRADE_FIELDS,
    TRANSFER_FIELDS,
)
from vmt_recorder.formats.vmtplay.pool import encode_pool
from vmt_recorder.formats.vmtplay.slots import Slots
from vmt_recorder.formats.vmtplay.table_encoding import TableEncoder
from vmt_recorder.model.capture import Capture
from vmt_recorder.model.columns import Column, EdgeColumns, ResourceColumns
from vmt_recorder.model.steps import StepTable
from vmt_recorder.model.values import (
    Floats,
    id_column,
    is_absent,
    number_column,
    row_sort_keys,
    text_column,
)
from vmt_recorder.model.world import point_bounds

_MAX_FLOAT32 = 3e38
_NO_NUMBERS = np.zeros(0)


def encode_block(steps: StepTable) -> list[bytes]:
    captures, summaries = steps.captures, steps.summaries
    agents, resources = steps.agent_columns(), steps.resources()
    if "heading" in agents and is_absent(agents["heading"]).all():
        del agents["heading"]
    points = [(agents["x"], agents.get("y", _NO_NUMBERS)), (resources.x, resources.y)]
    slots = Slots.in_order(steps.counts, agents["id"], len({*agents, *COLUMN_KINDS["agents"]}))
    tables = {
        "agents": TableEncoder("agents", agents, slots),
        "resources": _resource_table(steps, resources),
    }
    if trades := [trade for trades in steps.trades for trade in trades]:
        tables["trades"] = _record_table("trades", trades, TRADE_FIELDS)
    if any(counts := [len(capture.edges.first) for capture in captures]):
        edges = EdgeColumns.concatenate(*(capture.edges for capture in captures))
        keys = edges.first * 2.0**26 + edges.second
        slots = Slots.in_order(counts, keys, len(COLUMN_KINDS["edges"]))
        tables["edges"] = TableEncoder("edges", dict(edges.columns()), slots)
        points += [(edges.x, edges.y), (edges.to_x, edges.to_y)]
    if transfers := [transfer for capture in captures for transfer in capture.transfers]:
        counts = [len(capture.transfers) for capture in captures]
        frames = np.arange(len(captures), dtype=np.float64).repeat(counts)
        tables["transfers"] = _record_table("transfers", transfers, TRANSFER_FIELDS, frame=frames)
    head: dict[str, Any] = {
        "advances": [later - step for step, later in pairwise(summaries["step"])],
        "phases": _phase_changes(captures),
        "bounds": point_bounds(points),
        "summary": [summaries[name] for name in SUMMARY_FIELDS],
    }
    for name in ("avg_utility", "price"):
        head["summary"][SUMMARY_FIELDS.index(name)] = list(map(_within_float32, summaries[name]))
    pooled = [cells for table in tables.values() for cells in table.pooled_cells()]
    head["pool"], parts = encode_pool(pooled)
    for name, table in tables.items():
        head[name], data = table.encode()
        parts += data
    return [encode_head(head), *parts]


def _resource_table(steps: StepTable, resources: ResourceColumns) -> TableEncoder:
    counts, width, slots = steps.summaries["resource_count"], len(COLUMN_KINDS["resources"]), None
    if not steps.conventions.is_manual:
        # A host's resources are stored sorted. On a grid, assigning slots by key sorts them.
        keys = row_sort_keys([resources.type_ranks(), resources.y, resources.x])
        if keys is None or (slots := Slots.by_key(counts, keys, width)) is None:
            resources = resources.sort_by_position(counts)
    slots = slots or Slots.in_order(counts, _position_keys(resources), width)
    return TableEncoder("resources", dict(resources.columns()), slots)


def _within_float32(value: float | None) -> float | None:
    """Return `value`, or None if it is too large for the single precision of summaries."""
    return value if value is None or abs(value) <= _MAX_FLOAT32 else None


def _position_keys(resources: ResourceColumns) -> Floats:
    """Return a key per resource that increases with its type, y and x, for resources on a grid."""
    ranks = resources.type_ranks()
    with np.errstate(all="ignore"):
        keys: Floats = (ranks * 2.0**21 + resources.y) * 2.0**21 + resources.x
    return keys


def _phase_changes(captures: Sequence[Capture]) -> list[list[Any]]:
    changes: list[list[Any]] = []
    latest = None
    for number, capture in enumerate(captures):
        if (phase := capture.phase) != latest:
            described = phase and [str(phase.name), bool(phase.forage), bool(phase.trade)]
            changes.append([number, described])
            latest = phase
    return changes


def _record_table(
    table: str, records: Sequence[object], fields: Sequence[str], **columns: Column
) -> TableEncoder:
    """Return an encoder for all of a block's trades, or transfers, as the rows of one frame."""
    for name in fields:
        is_text = name.startswith(("good", "source", "kind"))
        column = id_column if name.endswith("_id") else text_column if is_text else number_column
        columns[name] = column([getattr(record, name) for record in records])
    return TableEncoder(table, columns, Slots([len(records)], len(records)))
