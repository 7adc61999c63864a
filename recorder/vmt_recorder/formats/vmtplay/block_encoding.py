"""Splitting steps into blocks of consecutive frames, and encoding each block as bytes."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from vmt_recorder.formats.vmtplay.framing import encode_head
from vmt_recorder.formats.vmtplay.layout import COLUMN_KINDS, ID, SUMMARY_FIELDS, TEXT, WHOLE
from vmt_recorder.formats.vmtplay.pool import encode_pool
from vmt_recorder.formats.vmtplay.slots import Slots, rank_keys
from vmt_recorder.formats.vmtplay.table_encoding import TableEncoder
from vmt_recorder.model.capture import Capture
from vmt_recorder.model.columns import Column, EdgeColumns, ResourceColumns, take_rows
from vmt_recorder.model.steps import StepTable
from vmt_recorder.model.values import (
    Categorical,
    id_column,
    is_absent,
    number_column,
    row_sort_keys,
    text_column,
)
from vmt_recorder.model.world import point_bounds

FRAMES_PER_BLOCK = 32

_MAX_FLOAT32 = 3e38
_MAX_UNPRUNED_NAMES = 8
_NO_NUMBERS = np.zeros(0)
_COLUMN_BUILDERS: dict[int, Any] = {ID: id_column, WHOLE: number_column, TEXT: text_column}


def encode_blocks(steps: StepTable) -> Iterator[tuple[tuple[int, int, int], list[bytes]]]:
    """Split steps into blocks. Yield each one's (frame count, first step, last step) and bytes."""
    agents, resources = steps.agent_columns(), dict(steps.resources().columns())
    for start in range(0, len(steps.captures), FRAMES_PER_BLOCK):
        frames = slice(start, start + FRAMES_PER_BLOCK)
        block_agents = _slice_frames(agents, steps.counts, frames)
        block_resources = _slice_frames(resources, steps.summaries["resource_count"], frames)
        payload = _encode_block(steps, frames, block_agents, ResourceColumns(**block_resources))
        numbers = steps.summaries["step"][frames]
        yield (len(numbers), numbers[0], numbers[-1]), payload


def _slice_frames(columns: dict[str, Any], counts: list[int], frames: slice) -> dict[str, Any]:
    """Return the rows of the selected `frames`, where `counts` gives each frame's row count.

    Text values that only the other frames use are left out.
    """
    if len(counts) <= FRAMES_PER_BLOCK:
        return columns
    rows = slice(sum(counts[: frames.start]), sum(counts[: frames.stop]))
    sliced: dict[str, Any] = take_rows(columns, rows)
    for name, column in sliced.items():
        if isinstance(column, Categorical) and len(column.names) > _MAX_UNPRUNED_NAMES:
            used, codes = rank_keys(column.codes)
            sliced[name] = Categorical(codes, tuple(column.names[code] for code in used.tolist()))
    return sliced


def _encode_block(
    steps: StepTable, frames: slice, agents: dict[str, Any], resources: ResourceColumns
) -> list[bytes]:
    captures = steps.captures[frames]
    summaries = {name: values[frames] for name, values in steps.summaries.items()}
    if "heading" in agents and is_absent(agents["heading"]).all():
        del agents["heading"]
    points = [(agents["x"], agents.get("y", _NO_NUMBERS)), (resources.x, resources.y)]
    width = len({*agents, *COLUMN_KINDS["agents"]})
    slots = Slots.in_order(summaries["agent_count"], agents["id"], width)
    is_sorted = not steps.conventions.is_manual
    tables = {
        "agents": TableEncoder("agents", agents, slots),
        "resources": _resource_encoder(resources, summaries["resource_count"], sort=is_sorted),
    }
    if trades := [trade for trades in steps.trades[frames] for trade in trades]:
        tables["trades"] = _record_encoder("trades", trades)
    if any(counts := [len(capture.edges.first) for capture in captures]):
        edges = EdgeColumns.concatenate(*(capture.edges for capture in captures))
        keys = edges.first * 2.0**26 + edges.second
        slots = Slots.in_order(counts, keys, len(COLUMN_KINDS["edges"]))
        tables["edges"] = TableEncoder("edges", dict(edges.columns()), slots)
        points += [(edges.x, edges.y), (edges.to_x, edges.to_y)]
    if transfers := [transfer for capture in captures for transfer in capture.transfers]:
        counts = [len(capture.transfers) for capture in captures]
        frame = np.arange(len(captures), dtype=np.float64).repeat(counts)
        tables["transfers"] = _record_encoder("transfers", transfers, frame=frame)
    for name in ("avg_utility", "price"):
        # Summaries are stored in single precision.
        summaries[name] = [None if n and abs(n) > _MAX_FLOAT32 else n for n in summaries[name]]
    head: dict[str, Any] = {
        "advances": [later - step for step, later in pairwise(summaries["step"])],
        "phases": _phase_changes(captures),
        "bounds": point_bounds(points),
        "summary": [summaries[name] for name in SUMMARY_FIELDS],
    }
    pooled = [cells for table in tables.values() for cells in table.pooled_cells()]
    head["pool"], parts = encode_pool(pooled)
    for name, table in tables.items():
        head[name], data = table.encode()
        parts += data
    return [encode_head(head), *parts]


def _resource_encoder(
    resources: ResourceColumns, rows_per_frame: list[int], *, sort: bool
) -> TableEncoder:
    width, slots = len(COLUMN_KINDS["resources"]), None
    if sort:
        # On a grid, assigning slots by key sorts the resources.
        keys = row_sort_keys([resources.type_ranks(), resources.y, resources.x])
        if keys is None or (slots := Slots.by_key(rows_per_frame, keys, width)) is None:
            resources = resources.sort_by_position(rows_per_frame)
    if slots is None:
        # On a grid, these keys increase with the resource's type, y and x.
        with np.errstate(all="ignore"):
            positions = (resources.type_ranks() * 2.0**21 + resources.y) * 2.0**21 + resources.x
        slots = Slots.in_order(rows_per_frame, positions, width)
    return TableEncoder("resources", dict(resources.columns()), slots)


def _phase_changes(captures: Sequence[Capture]) -> list[list[Any]]:
    """Return [frame index, the new phase's fields or None] for each change of phase."""
    changes: list[list[Any]] = []
    latest = None
    for number, capture in enumerate(captures):
        if (phase := capture.phase) != latest:
            described = phase and [str(phase.name), bool(phase.forage), bool(phase.trade)]
            changes.append([number, described])
            latest = phase
    return changes


def _record_encoder(table: str, records: Sequence[object], **columns: Column) -> TableEncoder:
    """Return an encoder for all of a block's trades, or transfers, as the rows of one frame."""
    for name, (kind, *_) in COLUMN_KINDS[table].items():
        if name not in columns:
            columns[name] = _COLUMN_BUILDERS[kind]([getattr(record, name) for record in records])
    return TableEncoder(table, columns, Slots([len(records)], len(records)))
