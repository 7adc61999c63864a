"""Encoding batches of `.vmtrec` rows as messages, and decoding them. No SQL is sent."""

import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import msgpack
import numpy as np

from vmt_recorder.formats.vmtrec.batch import RowBatch
from vmt_recorder.model.messages import inflate, unpack
from vmt_recorder.remote.protocol import MAX_MESSAGE_BYTES

_TARGET_MESSAGE_BYTES = 2_000_000
# Room for the rest of the message, and for data that grows when it is compressed.
_MAX_PART_BYTES = MAX_MESSAGE_BYTES - 100_000
_VALUE_TYPES = {type(None), bool, int, float, str, bytes}


def encode_batch(batch: RowBatch) -> Iterator[bytes]:
    """Yield a batch of rows as the compressed data of messages: usually one, none if empty."""
    group: list[bytes] = []
    for part in _pack_batch(batch):
        if group and sum(map(len, group)) + len(part) > _TARGET_MESSAGE_BYTES:
            yield _compress_parts(group)
            group = []
        group.append(part)
    if group:
        yield _compress_parts(group)


def _pack_batch(batch: RowBatch) -> Iterator[bytes]:
    """Yield a batch of database rows as MessagePack pieces, each small enough to send."""
    whole_rows, named_columns, steps = batch.contents()
    for table, rows in whole_rows.items():
        yield from _pack_columns(table, None, list(zip(*rows, strict=True)))
    for table, columns in named_columns:
        lists = [c.tolist() if isinstance(c, np.ndarray) else c for c in columns.values()]
        yield from _pack_columns(table, list(columns), lists)
    if steps:
        yield from _pack_columns(None, None, [sorted(steps)])


def _pack_columns(
    table: str | None, names: list[str] | None, columns: Sequence[Sequence[Any]]
) -> Iterator[bytes]:
    """Yield a table's columns as MessagePack, splitting the rows until each piece is small."""
    part, half = msgpack.packb([table, names, columns]), len(columns[0]) // 2
    if len(part) > _TARGET_MESSAGE_BYTES and half:
        yield from _pack_columns(table, names, [column[:half] for column in columns])
        yield from _pack_columns(table, names, [column[half:] for column in columns])
    elif len(part) > _MAX_PART_BYTES:
        raise ValueError(
            f"one row of {table} does not fit in a message of {MAX_MESSAGE_BYTES:,} bytes"
        )
    else:
        yield part


def _compress_parts(parts: list[bytes]) -> bytes:
    """Join MessagePack values into one array, and compress it with zlib."""
    return zlib.compress(msgpack.Packer().pack_array_header(len(parts)) + b"".join(parts), 1)


def decode_batch(data: bytes, connection: sqlite3.Connection) -> RowBatch:
    """Decode a message's rows. Raise one of `DECODE_ERRORS` unless they fit the schema."""
    batch, tables = RowBatch(), _column_names_by_table(connection)
    for table, names, columns in unpack(inflate(data, MAX_MESSAGE_BYTES)):
        _validate_columns(columns)
        if table is None:
            for step in columns[0]:
                batch.add_step(int(step))
        elif table not in tables:
            raise ValueError(f"a recording has no table {table!r}")
        elif names is None:
            if len(columns) != len(tables[table]):
                raise ValueError(f"{table} has {len(tables[table])} columns, not {len(columns)}")
            for row in zip(*columns, strict=True):
                batch.add_row(table, row)
        else:
            if unknown := [name for name in names if name not in tables[table]]:
                raise ValueError(f"{table} has no column {unknown[0]!r}")
            batch.add_columns(table, dict(zip(names, columns, strict=True)))
    return batch


def _validate_columns(columns: Any) -> None:
    """Raise `ValueError` unless the columns are equally long lists of plain SQL values."""
    for column in columns:
        if not isinstance(column, list) or len(column) != len(columns[0]):
            raise ValueError("the columns of a table are not lists of one length")
        if not set(map(type, column)) <= _VALUE_TYPES:
            raise ValueError("a value is not a number, text, bytes or nil")


def _column_names_by_table(connection: sqlite3.Connection) -> dict[str, set[str]]:
    tables: dict[str, set[str]] = {}
    for table, column in connection.execute(
        "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c "
        "WHERE t.type = 'table'"
    ):
        tables.setdefault(table, set()).add(column)
    return tables
