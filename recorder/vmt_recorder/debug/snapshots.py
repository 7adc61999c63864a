"""A snapshot as MessagePack: for agents and for resources, one list a field."""

from collections.abc import Sequence
from dataclasses import fields
from datetime import datetime
from typing import Any

import msgpack

from vmt_recorder.model.frames import PlaybackAgentState, PlaybackResourceState, WorldSnapshot


def encode_snapshot(snapshot: WorldSnapshot) -> bytes:
    packed: bytes = msgpack.packb(
        {
            "step": snapshot.step,
            "agents": _by_field(PlaybackAgentState, snapshot.agents),
            "resources": _by_field(PlaybackResourceState, snapshot.resources),
            "timestamp": snapshot.timestamp.isoformat(),
        }
    )
    return packed


def decode_snapshot(data: bytes) -> WorldSnapshot:
    stored = msgpack.unpackb(data, use_list=False)
    return WorldSnapshot(
        stored["step"],
        _by_row(PlaybackAgentState, stored["agents"]),
        _by_row(PlaybackResourceState, stored["resources"]),
        datetime.fromisoformat(stored["timestamp"]),
    )


def _by_field(kind: type, rows: Sequence[object]) -> dict[str, list[Any]]:
    return {field.name: [getattr(row, field.name) for row in rows] for field in fields(kind)}


def _by_row(kind: type, columns: dict[str, Any]) -> list[Any]:
    return [kind(*row) for row in zip(*(columns[f.name] for f in fields(kind)), strict=True)]
