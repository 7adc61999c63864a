"""Converting the rows of a `.vmtrec` to records. A value of the wrong kind raises an error."""

import json
from functools import lru_cache
from typing import Any

from vmt_recorder.formats.vmtrec.codes import parse_inventory
from vmt_recorder.formats.vmtrec.read_only import SqlRow
from vmt_recorder.model.records import CallRecord, DecisionRecord, Phase, TransferRecord
from vmt_recorder.model.world import Bounds

# An inventory mostly stays the same from step to step.
_cached_inventory = lru_cache(maxsize=4096)(parse_inventory)


def as_tuple(*values: Any) -> SqlRow:
    return values


def parse_integers(*values: Any) -> SqlRow:
    return tuple(map(int, values))


def parse_bounds(x_min: Any, y_min: Any, x_max: Any, y_max: Any) -> Bounds | None:
    return None if x_min is None else (float(x_min), float(y_min), float(x_max), float(y_max))


def parse_step_value(step: int, value: float | None) -> tuple[int, float]:
    return int(step), float("nan") if value is None else float(value)


def parse_phase(step: int, name: str, forage: int, trade: int) -> tuple[int, Phase]:
    return int(step), Phase(str(name), bool(forage), bool(trade))


def parse_transfer(
    step: int, giver: int | None, receiver: int | None, good: str, quantity: float, kind: str
) -> TransferRecord:
    giver, receiver = (None if each is None else int(each) for each in (giver, receiver))
    return TransferRecord(int(step), giver, receiver, str(good), quantity + 0, str(kind))


def parse_function_call(name: str, arguments: str, result: str, *rest: Any) -> CallRecord:
    return CallRecord(name, json.loads(arguments), json.loads(result), *rest)


def parse_decision(step: int, agent_id: int, x: float, y: float, *row: Any) -> DecisionRecord:
    carrying, stored, utility, kind, target_x, target_y, resource, partner, give, receive = row[:10]
    return DecisionRecord(
        step,
        agent_id,
        (x, y),
        _cached_inventory(carrying).copy(),
        _cached_inventory(stored).copy(),
        utility,
        kind,
        None if target_x is None else (target_x, target_y),
        resource,
        partner,
        None if give is None else (give, receive),
        *row[10:],
    )
