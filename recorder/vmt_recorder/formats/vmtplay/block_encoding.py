"""Turning consecutive frames into the payload of one block."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from vmt_recorder.formats.vmtplay.framing import encode_head
from vmt_recorder.formats.vmtplay.layout import KINDS, SUMMARY_FIELDS, TRADE_FIELDS, TRANSFER_FIELDS
from vmt_recorder.formats.vmtplay.pool import encode_pool
from vmt_recorder.formats.vmtplay.slots import Slots
from vmt_recorder.formats.vmtplay.table_encoding import TableEncoder
from vmt_recorder.model.capture import Capture
from vmt_recorder.model.columns import Column, EdgeColumns, ResourceColumns
from vmt_recorder.model.steps import Steps
from vmt_recorder.model.values import (
    Floats,
    id_column,
    is_absent,
    number_column,
    row_keys,
    text_column,
)
from vmt_recorder.model.world import bounds_around

_LARGEST_SINGLE = 3e38
_NO_NUMBERS = np.zeros(0)


def encode_block(steps: Steps) -> list[bytes]:
    captures, summaries = steps.captures, steps.summaries
    agents, resources = steps.agent_columns(), steps.resources()
    if "heading" in agents and is_absent(agents["heading"]).all():
        del agents["heading"]
    places = [(agents["x"], agents.get("y", _NO_NUMBERS)), (resources.x, resources.y)]
    slots = Slots.in_order(steps.counts, agents["id"], len({*agents, *KINDS["agents"]}))
    tables = {
        "agents": TableEncoder("agents", agents, slots),
        "resources": _resource_table(steps, resources),
    }
    if trades := [trade for trades in steps.trades for trade in trades]:
        tables["trades"] = _record_table("trades", trades, TRADE_FIELDS)
    if any(counts := [len(capture.edges.first) for capture in captures]):
        edges = EdgeColumns.joined(*(capture.edges for capture in captures))
        slots = Slots.in_order(counts, edges.first * 2.0**26 + edges.second, len(KINDS["edges"]))
        tables["edges"] = TableEncoder("edges", dict(edges.columns()), slots)
        places += [(edges.x, edges.y), (edges.to_x, edges.to_y)]
    if transfers := [transfer for capture in captures for transfer in capture.transfers]:
        frames = np.arange(len(captures), dtype=np.float64).repeat(
            [len(c.transfers) for c in captures]
        )
        tables["transfers"] = _record_table("transfers", transfers, TRANSFER_FIELDS, frame=frames)
    head: dict[str, Any] = {
        "advances": [later - step for step, later in pairwise(summaries["step"])],
        "phases": _phase_changes(captures),
        "bounds": bounds_around(places),
        "summary": [summaries[name] for name in SUMMARY_FIELDS],
    }
    for name in ("avg_utility", "price"):
        head["summary"][SUMMARY_FIELDS.index(name)] = list(map(_single, summaries[name]))
    head["pool"], parts = encode_pool([c for table in tables.values() for c in table.pooled()])
    for name, table in tables.items():
        head[name], data = table.encode()
        parts += data
    return [encode_head(head), *parts]


def _resource_table(steps: Steps, resources: ResourceColumns) -> TableEncoder:
    counts, width, slots = steps.summaries["resource_count"], len(KINDS["resources"]), None
    if not steps.conventions.by_hand:
        # A host's resources are stored in order. On a grid, their slots see to that.
        keys = row_keys([resources.type_ranks(), resources.y, resources.x])
        if keys is None or (slots := Slots.by_key(counts, keys, width)) is None:
            resources = resources.in_order(counts)
    slots = slots or Slots.in_order(counts, _places(resources), width)
    return TableEncoder("resources", dict(resources.columns()), slots)


def _single(value: float | None) -> float | None:
    """Summaries are for plots, and are kept in single precision."""
    return value if value is None or abs(value) <= _LARGEST_SINGLE else None


def _places(resources: ResourceColumns) -> Floats:
    """A key that rises through resources which lie on a grid and are `in_order`."""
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
    """All of a block's trades, or transfers, as the rows of one frame."""
    for name in fields:
        is_text = name.startswith(("good", "source", "kind"))
        column = id_column if name.endswith("_id") else text_column if is_text else number_column
        columns[name] = column([getattr(record, name) for record in records])
    return TableEncoder(table, columns, Slots([len(records)], len(records)))
