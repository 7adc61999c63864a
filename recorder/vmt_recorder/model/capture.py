"""Everything seen in one step: the value that passes from an adapter to the writers."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np

from vmt_recorder.model.columns import AgentColumns, FrameColumns, amounts, blank_like, join
from vmt_recorder.model.records import CallRecord, OptionRecord, StepSummary
from vmt_recorder.model.values import (
    Coded,
    Floats,
    Ints,
    Mask,
    Texts,
    id_column,
    number_column,
    text_column,
)

EDITABLE_FIELDS = ("id", "x", "y", "utility", "partner", "carrying", "stored")
"""The fields of `AgentColumns` in which a change between two steps is looked for."""


class Choice(NamedTuple):
    """The worded part of a decision, which many decisions share."""

    decision_type: str
    intent: str | None
    reason: str | None
    target_resource: str | None
    source: str


@dataclass(frozen=True, slots=True, eq=False)
class DecisionColumns:
    """What the frame does not already say of each agent's decision, row for row with it."""

    choice: Coded[Choice]
    partner: Ints
    expected_utility: Floats
    alternatives: Floats

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*_joined_fields(parts))


@dataclass(frozen=True, slots=True, eq=False)
class OptionColumns:
    """The options of all agents, one after another; `counts` is row for row with the frame."""

    counts: Ints
    kind: Texts
    x: Floats
    y: Floats
    good: Texts
    partner: Ints
    gain: Floats
    distance: Floats
    value: Floats
    verdict: Texts

    @classmethod
    def of(cls, options: Sequence[Sequence[Any]]) -> Self:
        """From each agent's options, which have some or all of the fields of `OptionRecord`."""
        every, names = list(chain.from_iterable(options)), OptionRecord._fields
        fields: list[Any]
        if every and all(getattr(kind, "_fields", ()) == names for kind in set(map(type, every))):
            fields = list(zip(*every, strict=True))
        else:
            fields = [[_field(option, name) for option in every] for name in names]
        kind, x, y, good, partner, gain, distance, value, verdict, *_ = fields
        return cls(
            np.fromiter(map(len, options), np.int64, len(options)),
            text_column(kind),
            number_column(x),
            number_column(y),
            text_column(good),
            id_column(partner),
            number_column(gain),
            number_column(distance),
            number_column(value),
            text_column(verdict),
        )

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*_joined_fields(parts))


def _field(option: Any, name: str) -> Any:
    return option.get(name) if isinstance(option, Mapping) else getattr(option, name, None)


def _joined_fields(parts: Sequence[Any]) -> Iterator[Any]:
    return (join([getattr(part, name) for part in parts], ()) for name in parts[0].__slots__)


@dataclass(frozen=True, eq=False)
class Capture:
    """One step, copied out of the host.

    `before` is the agents as the step found them. It and `decisions` are None for the frame at
    which recording began.
    """

    frame: FrameColumns
    goods: tuple[str, ...] = ()
    before: AgentColumns | None = None
    decisions: DecisionColumns | None = None
    options: OptionColumns | None = None
    calls: tuple[CallRecord, ...] = ()
    metrics: Mapping[str, float] = field(default_factory=dict)
    step_ns: int | None = None
    recorder_ns: int | None = None
    """Time in the recorder since the host's previous step ended, writing that step included."""
    unedited: AgentColumns | None = None
    """The agents as the step before left them, if they were edited between the two."""

    @cached_property
    def summary(self) -> StepSummary:
        # Writers ask for many in a row, which is several times faster than one after each step.
        return summarise(self.frame, self.before, self.goods, self.unedited)


def earlier_state(agents: AgentColumns, before: AgentColumns | None) -> AgentColumns:
    """`before`, row for row with `agents`. A newborn's row repeats its present state."""
    if before is None:
        return agents
    if agents.has_ids(before.id):
        return before
    rows = before.rows_of(agents.id)
    newborn = np.arange(len(agents)) + len(before)
    return before.joined(agents).take(np.where(rows < 0, newborn, rows))


def edited(was: AgentColumns, now: AgentColumns) -> bool:
    """Whether anything differs that a decision could be credited with."""

    def contents(agents: AgentColumns) -> list[object]:
        values = (getattr(agents, name) for name in EDITABLE_FIELDS)
        return [
            {good: column.tobytes() for good, column in value.items()}
            if isinstance(value, dict)
            else value.tobytes()
            for value in values
        ]

    return contents(was) != contents(now)


def holding_changes(agents: AgentColumns, earlier: AgentColumns) -> dict[str, Floats]:
    """The change in each agent's load plus store. `earlier` is row for row with `agents`."""
    now, then, count = agents.holdings(), earlier.holdings(), len(agents)
    return {g: amounts(now, g, count) - amounts(then, g, count) for g in sorted({*now, *then})}


def moved(agents: AgentColumns, earlier: AgentColumns) -> Mask:
    # Bits are compared, so that an agent with no position has not moved.
    mask: Mask = (agents.x.view(np.int64) != earlier.x.view(np.int64)) | (
        agents.y.view(np.int64) != earlier.y.view(np.int64)
    )
    return mask


def changed(agents: AgentColumns, earlier: AgentColumns) -> Mask:
    """Which agents have another attribute or state than they had. Rows must correspond."""
    mask = np.zeros(len(agents), np.bool_)
    for field_name in ("attributes", "states"):
        now, was = getattr(agents, field_name), getattr(earlier, field_name)
        for name, example in {**now, **was}.items():
            a, b = (
                side[name] if name in side else blank_like(example, len(mask))
                for side in (now, was)
            )
            mask |= a.differs(b) if isinstance(a, Coded) else a.view(np.int64) != b.view(np.int64)
    return mask


def summarise(
    frame: FrameColumns,
    before: AgentColumns | None,
    goods: tuple[str, ...],
    unedited: AgentColumns | None = None,
) -> StepSummary:
    """A step in a few numbers. The price is the geometric mean over its trades."""
    agents = frame.agents
    active = ~agents.action.equals("idle", None)
    moves = 0
    if before is not None:
        earlier = earlier_state(agents, before)
        movers = moved(agents, earlier)
        moves = int(np.count_nonzero(movers))
        # A look between two steps leaves attributes out, so they are compared with the last frame.
        active |= movers | changed(
            agents, earlier if unedited is None else earlier_state(agents, unedited)
        )
    utilities = agents.utility[np.isfinite(agents.utility)]
    prices = [trade.price(goods) for trade in frame.trades]
    logs = [math.log(price) for price in prices if price and 0 < price < math.inf]
    return StepSummary(
        step=frame.step,
        agent_count=len(agents),
        trade_count=len(frame.trades),
        avg_utility=float((utilities / len(utilities)).sum()) if len(utilities) else None,
        active=int(np.count_nonzero(active)),
        moves=moves,
        collections=int(np.count_nonzero(agents.action.equals("collect"))),
        resource_count=len(frame.resources),
        price=math.exp(sum(logs) / len(logs)) if logs else None,
    )
