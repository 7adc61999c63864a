"""Dictionary encoding for a `.vmtrec`: small integer codes that stand for repeated values."""

import json
import math
import re
import sqlite3
from collections.abc import Hashable, Iterator, Mapping
from functools import lru_cache
from itertools import count
from typing import Any

import numpy as np

from vmt_recorder.formats.vmtrec.batch import RowBatch
from vmt_recorder.formats.vmtrec.schema import AGENT_BITS
from vmt_recorder.model.values import (
    Floats,
    Ints,
    columns_to_dicts,
    pack_ids,
    unique_rows,
    unpack_ids,
)

_MAX_CACHED_CODES = 20_000
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_MAX_REASON_ARGUMENTS = 4


def new_keys(connection: sqlite3.Connection, table: str) -> Iterator[int]:
    """Return the row ids that follow those already in `table`."""
    last = connection.execute(f"SELECT max(rowid) FROM {table}").fetchone()[0]
    return count((last or 0) + 1)


class CodeTable(dict[Hashable, int]):
    """Maps each distinct value to an integer code, adding a table row for each new value.

    The cache is cleared when it grows large. A value then gets a second code, which only costs
    space.
    """

    def __init__(self, connection: sqlite3.Connection, batch: RowBatch, table: str) -> None:
        self._table, self._batch, self._codes = table, batch, new_keys(connection, table)

    def __missing__(self, row: tuple[Any, ...]) -> int:
        return self.add(row, row)

    def add(self, key: Hashable, row: tuple[Any, ...]) -> int:
        """Assign `key` a new integer code, queue `row` for insertion under it, and return it."""
        if len(self) >= _MAX_CACHED_CODES:
            self.clear()
        code = next(self._codes)
        self._batch.add_row(self._table, (code, *row))
        self[key] = code
        return code


def inventory_codes(table: CodeTable, inventory: Mapping[str, Floats], length: int) -> Ints:
    """Return the code of each row's inventory, building the JSON once per distinct inventory."""
    if not inventory:
        return np.full(length, table[("{}",)])
    goods = tuple(inventory)
    first, inverse = unique_rows(list(inventory.values()))
    distinct = np.column_stack([column[first] for column in inventory.values()])
    keys = [(goods, row) for row in distinct.view(f"V{8 * len(goods)}").ravel().tolist()]
    codes = np.array([table.get(key, 0) for key in keys], np.int64)
    unknown = np.flatnonzero(codes == 0)
    mappings = columns_to_dicts(dict(zip(goods, distinct[unknown].T, strict=True)), len(unknown))
    for row, mapping in zip(unknown.tolist(), mappings, strict=True):
        codes[row] = table.add(keys[row], (inventory_json(mapping),))
    return codes[inverse]


_json_string = lru_cache(maxsize=1024)(json.JSONEncoder(ensure_ascii=False).encode)


def inventory_json(inventory: Mapping[str, float]) -> str:
    items = [f"{_json_string(good)}:{_json_number(amount)}" for good, amount in inventory.items()]
    return "{" + ",".join(items) + "}"


def _json_number(value: float) -> str:
    # JSON has no NaN or infinity, and SQLite's JSON functions reject Python's spellings.
    if math.isfinite(value):
        return repr(value)
    return "null" if math.isnan(value) else "9e999" if value > 0 else "-9e999"


def parse_inventory(text: str) -> dict[str, float]:
    return {good: math.nan if n is None else n for good, n in json.loads(text).items()}


def split_reason(reason: str | None) -> tuple[str | None, str | None]:
    """Split the text of a decision's reason into a `printf` pattern and its numbers as JSON."""
    if reason is None or not (numbers := _NUMBER.findall(reason)[:_MAX_REASON_ARGUMENTS]):
        return reason, None
    pattern = _NUMBER.sub("%s", reason.replace("%", "%%"), _MAX_REASON_ARGUMENTS)
    return pattern, json.dumps(numbers, separators=(",", ":"))


class AgentNumbers:
    """Assigns agents consecutive numbers. An agent that dies and reappears gets a new number."""

    def __init__(self, connection: sqlite3.Connection, batch: RowBatch) -> None:
        self._batch, self._numbers = batch, new_keys(connection, "agents")
        living = "SELECT agent_id, number, first_step FROM agents WHERE last_step IS NULL"
        self._living = {row[0]: (row[1], row[2]) for row in connection.execute(living)}
        self._latest: tuple[bytes | None, bytes] = None, b""

    def number(self, agent_id: int, step: int) -> int:
        """Return the agent's serial number in the file, assigning one if the agent is new."""
        number, first_step = self._living.get(agent_id) or (next(self._numbers), step + 1)
        if agent_id.bit_length() > 63:
            raise ValueError("an agent's id must be an integer that fits in 64 bits")
        if number >> AGENT_BITS:
            raise ValueError(f"a run may have at most {2**AGENT_BITS - 1:,} agents in all")
        if step < first_step:
            self._batch.add_row("agents", (number, agent_id, step, None))
            self._living[agent_id] = number, step
        return number

    def update_living(self, ids: bytes, step: int) -> bytes:
        """Return the packed numbers of the agents in `ids`, and mark all other agents as dead."""
        if ids != self._latest[0]:
            present = unpack_ids(ids)
            if len(set(present)) != len(present):
                raise ValueError(f"two agents have the same id at step {step:,}")
            for dead_id in sorted(self._living.keys() - present):
                number, first_step = self._living[dead_id]
                self._batch.add_row("agents", (number, dead_id, first_step, step - 1))
                del self._living[dead_id]
            self._latest = ids, pack_ids([self.number(i, step) for i in present])
        return self._latest[1]
