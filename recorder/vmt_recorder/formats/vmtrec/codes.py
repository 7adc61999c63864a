"""The small integers that stand for repeated values in a `.vmtrec`."""

import json
import math
import re
import sqlite3
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from vmt_recorder.formats.vmtrec.batch import Batch
from vmt_recorder.formats.vmtrec.schema import AGENT_BITS
from vmt_recorder.model.values import (
    Floats,
    Ints,
    distinct_rows,
    packed_ids,
    row_mappings,
    unpacked_ids,
)

_MOST_REMEMBERED = 20_000
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_MOST_REASON_ARGUMENTS = 4


class KeyCounter:
    """Hands out the keys of one table, going on from those that it already has."""

    def __init__(self, connection: sqlite3.Connection, table: str) -> None:
        self._last: int = connection.execute(f"SELECT max(rowid) FROM {table}").fetchone()[0] or 0

    def next(self) -> int:
        self._last += 1
        return self._last


class CodeTable(dict[Hashable, int]):
    """Gives each distinct value a code, and a row in its table the first time that it is seen.

    It forgets when it grows large. A value then gets a second code, which costs only space.
    """

    def __init__(self, connection: sqlite3.Connection, batch: Batch, table: str) -> None:
        self._table, self._batch, self._codes = table, batch, KeyCounter(connection, table)

    def __missing__(self, row: tuple[Any, ...]) -> int:
        return self.add(row, row)

    def add(self, key: Hashable, row: tuple[Any, ...]) -> int:
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        code = self._codes.next()
        self._batch.add_row(self._table, (code, *row))
        self[key] = code
        return code

    def codes(self, rows: Iterable[Hashable]) -> Ints:
        return np.fromiter(map(self.__getitem__, rows), np.int64)


def inventory_codes(table: CodeTable, inventory: Mapping[str, Floats], length: int) -> Ints:
    """The code of each row's inventory, whose JSON is made once for each distinct one."""
    if not inventory:
        return np.full(length, table[("{}",)])
    goods = tuple(inventory)
    first, inverse = distinct_rows(list(inventory.values()))
    distinct = np.column_stack([column[first] for column in inventory.values()])
    keys = [(goods, row) for row in distinct.view(f"V{8 * len(goods)}").ravel().tolist()]
    codes = np.array([table.get(key, 0) for key in keys], np.int64)
    unknown = np.flatnonzero(codes == 0)
    mappings = row_mappings(dict(zip(goods, distinct[unknown].T, strict=True)), len(unknown))
    for row, mapping in zip(unknown.tolist(), mappings, strict=True):
        codes[row] = table.add(keys[row], (inventory_json(mapping),))
    return codes[inverse]


_quoted: Callable[[str], str] = lru_cache(maxsize=1024)(lambda s: json.dumps(s, ensure_ascii=False))


def inventory_json(inventory: Mapping[str, float]) -> str:
    items = [f"{_quoted(good)}:{_json_number(amount)}" for good, amount in inventory.items()]
    return "{" + ",".join(items) + "}"


def _json_number(value: float) -> str:
    # JSON has no word for these, and SQLite's JSON functions refuse Python's.
    if math.isfinite(value):
        return repr(value)
    return "null" if math.isnan(value) else "9e999" if value > 0 else "-9e999"


def inventory_from(text: str) -> dict[str, float]:
    return {good: math.nan if n is None else n for good, n in json.loads(text).items()}


def split_reason(reason: str | None) -> tuple[str | None, str | None]:
    """A sentence as a `printf` pattern that many decisions share, and its numbers as JSON."""
    if reason is None or not (numbers := _NUMBER.findall(reason)[:_MOST_REASON_ARGUMENTS]):
        return reason, None
    pattern = _NUMBER.sub("%s", reason.replace("%", "%%"), _MOST_REASON_ARGUMENTS)
    return pattern, json.dumps(numbers, separators=(",", ":"))


class AgentNumbers:
    """Numbers the living agents densely. One that dies and returns gets a second number."""

    def __init__(self, connection: sqlite3.Connection, batch: Batch) -> None:
        self._batch, self._numbers = batch, KeyCounter(connection, "agents")
        living = "SELECT agent_id, number, first_step FROM agents WHERE last_step IS NULL"
        self._living = {row[0]: (row[1], row[2]) for row in connection.execute(living)}
        self._latest: tuple[bytes | None, bytes] = None, b""

    def number(self, agent_id: int, step: int) -> int:
        number, first_step = self._living.get(agent_id) or (self._numbers.next(), step + 1)
        if agent_id.bit_length() > 63:
            raise ValueError("an agent's id must be an integer that fits in 64 bits")
        if number >> AGENT_BITS:
            raise ValueError(f"a run may have at most {2**AGENT_BITS - 1:,} agents in all")
        if step < first_step:
            self._batch.add_row("agents", (number, agent_id, step, None))
            self._living[agent_id] = number, step
        return number

    def of_the_living(self, ids: bytes, step: int) -> bytes:
        """The numbers of exactly those who are alive at `step`. Both are packed."""
        if ids != self._latest[0]:
            present = unpacked_ids(ids)
            if len(set(present)) != len(present):
                raise ValueError(f"two agents have the same id at step {step:,}")
            for gone in sorted(self._living.keys() - present):
                number, first_step = self._living[gone]
                self._batch.add_row("agents", (number, gone, first_step, step - 1))
                del self._living[gone]
            self._latest = ids, packed_ids([self.number(i, step) for i in present])
        return self._latest[1]
