"""Turning consecutive frames into the payload of one block."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from vmt_recorder.formats.vmtplay.arrays import Pool
from vmt_recorder.formats.vmtplay.framing import encode_head
from vmt_recorder.formats.vmtplay.layout import SUMMARY_FIELDS, TRADE_FIELDS, check_columns
from vmt_recorder.formats.vmtplay.table_encoding import TableEncoder
from vmt_recorder.model.capture import Capture
from vmt_recorder.model.columns import NO_EDGES, Column, EdgeColumns, ResourceColumns
from vmt_recorder.model.records import TradeRecord
from vmt_recorder.model.steps import Steps
from vmt_recorder.model.values import Floats, id_column, is_absent, number_column, text_column
from vmt_recorder.model.world import bounds_around

_LARGEST_SINGLE = 3e38


def encode_block(steps: Steps) -> list[bytes]:
    captures, summaries = steps.captures, steps.summaries
    agents, resources, edges = steps.whole_agents(), steps.resources(), NO_EDGES
    trades = [trade for trades in steps.trades for trade in trades]
    columns = [
        (n, c) for n, c in agents.columns() if n != "heading" or not is_absent(agents.heading).all()
    ]
    tables = {
        "agents": TableEncoder(columns, steps.counts, agents.id),
        "resources": TableEncoder(
            resources.columns(), summaries["resource_count"], _places(resources)
        ),
    }
    if trades:
        tables["trades"] = TableEncoder(_trade_columns(trades), [len(trades)], None)
    if any(counts := [len(capture.edges) for capture in captures]):
        edges = EdgeColumns.joined(*(capture.edges for capture in captures))
        tables["edges"] = TableEncoder(
            edges.columns(), counts, edges.first * 2.0**26 + edges.second
        )
    pool = Pool(part for table in tables.values() for part in table.pooled_numbers())
    head: dict[str, Any] = {
        "advances": [later - step for step, later in pairwise(summaries["step"])],
        "phases": _phase_changes(captures),
        "bounds": bounds_around([(agents, resources, edges)]),
        "summary": [list(map(_single, summaries[name])) for name in SUMMARY_FIELDS],
    }
    head["pool"], parts = pool.encode()
    for name, table in tables.items():
        head[name], data = table.encode(pool)
        check_columns(name, head[name][2])
        parts += data
    return [encode_head(head), *parts]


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


def _trade_columns(trades: Sequence[TradeRecord]) -> Iterator[tuple[str, Column]]:
    for name in TRADE_FIELDS:
        values = [getattr(trade, name) for trade in trades]
        if name.endswith("_id"):
            yield name, id_column(values)
        elif name.startswith(("good", "source")):
            yield name, text_column(values)
        else:
            yield name, number_column(values)
