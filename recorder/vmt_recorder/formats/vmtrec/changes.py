"""Inferring events, such as collections, births and edits, from changes in the agents' state."""

from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from vmt_recorder.model.agent_changes import (
    align_earlier_state,
    differing_rows,
    holding_changes,
    moved_rows,
)
from vmt_recorder.model.columns import AgentColumns, amounts_of
from vmt_recorder.model.copies import EDITABLE_FIELDS, PackedTable
from vmt_recorder.model.decisions import DecisionLabels
from vmt_recorder.model.flows import Flow, round_near_integers
from vmt_recorder.model.steps import StepTable
from vmt_recorder.model.values import (
    NO_AGENT,
    Categorical,
    Floats,
    Ints,
    Mask,
    id_column,
    unpack_ids,
)


class EventColumns(NamedTuple):
    """Events of one kind and one good, as columns."""

    kind: str
    good: str | None
    step: Ints
    agent_id: Ints
    other_id: Ints | None = None
    quantity: Floats | None = None


class _GoodMovement(NamedTuple):
    """The amounts of one good that each row collected, deposited and withdrew, where positive."""

    collected: Floats
    deposited: Floats
    withdrawn: Floats


class EventFinder:
    """Finds the events in consecutive steps whose starting states are all known."""

    def __init__(self, steps: StepTable) -> None:
        self._steps, self._step, self._agents = steps, steps.step, steps.agents
        self._ids = steps.agents.id
        self._collecting = steps.actions.equals("collect")
        goods = {**self._agents.carrying, **self._agents.stored, **steps.before.stored}
        flows = steps.flows(steps.trades)
        self._movements = {g: self._compute_movement(g, flows.for_good(g)) for g in goods}

    def collections(self, choices: Categorical[DecisionLabels]) -> tuple[Mask, list[EventColumns]]:
        """Return a mask of rows that collected one unit of their target, and other collections."""
        targets = choices.map(attrgetter("target_resource"))
        took_one, others = np.zeros(len(self._step), np.bool_), []
        for good, (gained, _, _) in self._movements.items():
            is_one_unit = (gained == 1) & targets.equals(good)
            took_one |= is_one_unit
            others.append(self._quantity_events("collect", good, np.where(is_one_unit, 0, gained)))
        return took_one, others

    def other_events(self) -> Iterator[EventColumns]:
        """Yield the partnership, birth, death, edit, deposit and withdrawal events."""
        yield from self._partnership_events()
        yield from self._birth_and_death_events()
        for capture in self._steps.captures:
            if capture.before_edits is not None and capture.before is not None:
                yield from _edit_events(capture.step, capture.before_edits, capture.before)
        for good, movement in self._movements.items():
            yield self._quantity_events("deposit", good, movement.deposited)
            yield self._quantity_events("withdraw", good, movement.withdrawn)

    def _compute_movement(self, good: str, flow: Flow) -> _GoodMovement:
        """Compute the changes in a good that trades and transfers do not explain."""
        (load, store), (load_before, store_before) = (
            [amounts_of(held, good, len(self._step)) for held in (table.carrying, table.stored)]
            for table in (self._agents, self._steps.before)
        )
        scale = abs(load) + abs(store) + flow.received + flow.given
        load, store, collecting = load - load_before, store - store_before, self._collecting
        collected = np.where(collecting, load + store - flow.received + flow.given, 0)
        # Stored goods can also be consumed, so only amounts matched by a change in the load count
        # as deposits or withdrawals. When collecting changes the load too, the store alone decides.
        unloaded = np.where(collecting, np.inf, -load - flow.given)
        loaded = np.where(collecting, np.inf, load - flow.received)
        deposited = np.minimum(store - flow.received, unloaded)
        withdrawn = np.minimum(-store - flow.given, loaded)
        table = np.array([collected, deposited, withdrawn])
        return _GoodMovement(*round_near_integers(table, scale))

    def _quantity_events(self, kind: str, good: str, quantity: Floats) -> EventColumns:
        rows = np.flatnonzero(quantity > 0)
        return EventColumns(kind, good, self._step[rows], self._ids[rows], quantity=quantity[rows])

    def _partnership_events(self) -> Iterator[EventColumns]:
        old, new = self._steps.previous.partner, self._agents.partner
        changed = new != old
        for kind, partner in (("unpair", old), ("pair", new)):
            rows = np.flatnonzero(changed & (partner != NO_AGENT))
            columns = (column[rows].tolist() for column in (self._step, self._ids, partner))
            links = list(zip(*columns, strict=True))
            known = set(links)
            # Both partners show the same change, so record it once, under the lower id.
            rows = rows[[a <= b or (step, b, a) not in known for step, a, b in links]]
            yield EventColumns(kind, None, self._step[rows], self._ids[rows], partner[rows])

    def _birth_and_death_events(self) -> Iterator[EventColumns]:
        found: dict[str, list[tuple[int, int]]] = {"birth": [], "death": []}
        for capture in self._steps.captures:
            now, before = capture.agents["id"], (capture.before_edits or capture.before or {})["id"]
            if now != before:
                living, earlier = {*unpack_ids(now)}, {*unpack_ids(before)}
                found["birth"] += [(capture.step, agent) for agent in living - earlier]
                found["death"] += [(capture.step, agent) for agent in earlier - living]
        for kind, pairs in found.items():
            if pairs:
                steps, ids = map(id_column, zip(*pairs, strict=True))
                yield EventColumns(kind, None, steps, ids)


def _edit_events(step: int, unedited: PackedTable, edited: PackedTable) -> Iterator[EventColumns]:
    """Yield an edit event per good added or removed, and per agent that changed in another way."""
    before, now = (AgentColumns.from_copies([copy], EDITABLE_FIELDS) for copy in (unedited, edited))
    before = align_earlier_state(now, before)
    steps, has_new_amount = np.full(len(now), step), np.zeros(len(now), np.bool_)
    for good, change in holding_changes(now, before).items():
        rows = abs(change) > 0
        has_new_amount |= rows
        yield EventColumns("edit", good, steps[rows], now.id[rows], quantity=change[rows])
    other = moved_rows(now, before) | (now.partner != before.partner)
    other |= ~has_new_amount & differing_rows(now.utility, before.utility)
    for good in {**now.stored, **before.stored}:
        change = amounts_of(now.stored, good, len(now)) - amounts_of(before.stored, good, len(now))
        other |= ~has_new_amount & (abs(change) > 0)
    yield EventColumns("edit", None, steps[other], now.id[other])
