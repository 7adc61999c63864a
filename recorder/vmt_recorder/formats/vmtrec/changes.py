"""Inferring events, such as collections, births and deaths, from changes in the agents' state."""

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


def find_events(
    steps: StepTable, decisions: Categorical[DecisionLabels]
) -> tuple[Mask, list[EventColumns]]:
    """Infer events, such as deposits and births, from how the agents changed in these steps.

    Collecting one unit of the targeted resource is so common that it is returned separately, as a
    mask of rows before the list of events. Every step must have a known starting state.
    """
    targets = decisions.map(attrgetter("target_resource"))
    collected_one_unit, flows = np.zeros(len(steps.agents), np.bool_), steps.flows(steps.trades)
    events = [*_partnership_events(steps), *_birth_and_death_events(steps)]
    for capture in steps.captures:
        if capture.before_edits is not None and capture.before is not None:
            events += _edit_events(capture.step, capture.before_edits, capture.before)
    for good in {**steps.agents.carrying, **steps.agents.stored, **steps.before.stored}:
        collected, deposited, withdrawn = _inferred_amounts(steps, good, flows.by_good[good])
        is_one_unit = (collected == 1) & targets.equals(good)
        collected_one_unit |= is_one_unit
        collected[is_one_unit] = 0
        amounts = {"collect": collected, "deposit": deposited, "withdraw": withdrawn}
        for kind, amount in amounts.items():
            rows = np.flatnonzero(amount > 0)
            step, ids = steps.step[rows], steps.agents.id[rows]
            events.append(EventColumns(kind, good, step, ids, quantity=amount[rows]))
    return collected_one_unit, events


def _inferred_amounts(steps: StepTable, good: str, flow: Flow) -> Floats:
    """Return how much of a good each agent collected, deposited at home and withdrew, as 3 rows."""
    (load, store), (load_before, store_before) = (
        [amounts_of(held, good, len(table)) for held in (table.carrying, table.stored)]
        for table in (steps.agents, steps.before)
    )
    scale = abs(load) + abs(store) + flow.received + flow.given
    load, store = load - load_before, store - store_before
    collecting = steps.actions.equals("collect")
    collected = np.where(collecting, load + store - flow.received + flow.given, 0)
    # Stored goods can also be consumed, so only amounts matched by a change in the load count as
    # deposits or withdrawals. When collecting changes the load too, the store alone decides.
    unloaded = np.where(collecting, np.inf, -load - flow.given)
    loaded = np.where(collecting, np.inf, load - flow.received)
    deposited = np.minimum(store - flow.received, unloaded)
    withdrawn = np.minimum(-store - flow.given, loaded)
    return round_near_integers(np.array([collected, deposited, withdrawn]), scale)


def _partnership_events(steps: StepTable) -> Iterator[EventColumns]:
    old, new, ids = steps.previous.partner, steps.agents.partner, steps.agents.id
    changed = new != old
    for kind, partner in (("unpair", old), ("pair", new)):
        rows = np.flatnonzero(changed & (partner != NO_AGENT))
        columns = (column[rows].tolist() for column in (steps.step, ids, partner))
        links = list(zip(*columns, strict=True))
        known = set(links)
        # Both partners show the same change, so record it once, under the lower id.
        rows = rows[[a <= b or (step, b, a) not in known for step, a, b in links]]
        yield EventColumns(kind, None, steps.step[rows], ids[rows], partner[rows])


def _birth_and_death_events(steps: StepTable) -> Iterator[EventColumns]:
    found: dict[str, list[tuple[int, int]]] = {"birth": [], "death": []}
    for capture in steps.captures:
        now, before = capture.agents["id"], (capture.before_edits or capture.before or {})["id"]
        if now != before:
            living, earlier = {*unpack_ids(now)}, {*unpack_ids(before)}
            found["birth"] += [(capture.step, agent) for agent in living - earlier]
            found["death"] += [(capture.step, agent) for agent in earlier - living]
    for kind, pairs in found.items():
        if pairs:
            step, ids = map(id_column, zip(*pairs, strict=True))
            yield EventColumns(kind, None, step, ids)


def _edit_events(step: int, unedited: PackedTable, edited: PackedTable) -> Iterator[EventColumns]:
    """Yield "edit" events for the changes that user code made to agents between two steps."""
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
