"""The events that show when several steps' agents are put beside their earlier selves."""

from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from vmt_recorder.model.columns import AgentColumns, amounts
from vmt_recorder.model.comparing import differs, earlier_state, holding_changes, moved
from vmt_recorder.model.copies import EDITABLE_FIELDS, Copy
from vmt_recorder.model.decisions import Choice
from vmt_recorder.model.flows import Flow, without_rounding_error
from vmt_recorder.model.steps import Steps
from vmt_recorder.model.values import NO_AGENT, Coded, Floats, Ints, Mask, id_column, unpacked_ids


class Events(NamedTuple):
    """Events of one kind and good."""

    kind: str
    good: str | None
    step: Ints
    agent_id: Ints
    other_id: Ints | None = None
    quantity: Floats | None = None


class _Movement(NamedTuple):
    """What each row did with one good. An amount that is not above zero means nothing."""

    collected: Floats
    deposited: Floats
    withdrawn: Floats


class Changes:
    """Of steps that were all seen from their start."""

    def __init__(self, steps: Steps) -> None:
        self._steps, self._step, self._now = steps, steps.step, steps.agents
        self._collecting = steps.actions.equals("collect")
        goods = {**self._now.carrying, **self._now.stored, **steps.before.stored}
        flows = steps.flows(steps.trades)
        self._movements = {good: self._movement(good, flows.of(good)) for good in goods}

    def collections(self, choices: Coded[Choice]) -> tuple[Mask, list[Events]]:
        """The rows that took just one unit of their target resource, and all other collections."""
        sought = choices.map(attrgetter("target_resource"))
        took_one, others = np.zeros(len(self._step), np.bool_), []
        for good, (gained, _, _) in self._movements.items():
            plain = (gained == 1) & sought.equals(good)
            took_one |= plain
            others.append(self._amounts("collect", good, np.where(plain, 0, gained)))
        return took_one, others

    def other_events(self) -> Iterator[Events]:
        yield from self._partnerships()
        yield from self._births_and_deaths()
        for capture in self._steps.captures:
            if capture.unedited is not None and capture.before is not None:
                yield from _edits(capture.step, capture.unedited, capture.before)
        for good, movement in self._movements.items():
            yield self._amounts("deposit", good, movement.deposited)
            yield self._amounts("withdraw", good, movement.withdrawn)

    def _movement(self, good: str, flow: Flow) -> _Movement:
        """Work out the changes in load and store that trades and transfers cannot explain."""
        (load, store), (load_before, store_before) = (
            [amounts(held, good, len(self._step)) for held in (table.carrying, table.stored)]
            for table in (self._now, self._steps.before)
        )
        scale = abs(load) + abs(store) + flow.received + flow.given
        load, store, collecting = load - load_before, store - store_before, self._collecting
        collected = np.where(collecting, load + store - flow.received + flow.given, 0)
        # A store also changes by use, so only what crossed the load counts as put in or taken out.
        # A collection changes the load too, and then the store alone has to tell.
        unloaded = np.where(collecting, np.inf, -load - flow.given)
        loaded = np.where(collecting, np.inf, load - flow.received)
        deposited = np.minimum(store - flow.received, unloaded)
        withdrawn = np.minimum(-store - flow.given, loaded)
        table = np.array([collected, deposited, withdrawn])
        return _Movement(*without_rounding_error(table, scale))

    def _amounts(self, kind: str, good: str, quantity: Floats) -> Events:
        rows = np.flatnonzero(quantity > 0)
        return Events(kind, good, self._step[rows], self._now.id[rows], quantity=quantity[rows])

    def _partnerships(self) -> Iterator[Events]:
        changed = self._now.partner != self._steps.previous.partner
        for kind, partner in (
            ("unpair", self._steps.previous.partner),
            ("pair", self._now.partner),
        ):
            rows = np.flatnonzero(changed & (partner != NO_AGENT))
            links = list(
                zip(*(c[rows].tolist() for c in (self._step, self._now.id, partner)), strict=True)
            )
            known = set(links)
            # Both partners show the one change, and the lower id speaks for them.
            rows = rows[[a <= b or (step, b, a) not in known for step, a, b in links]]
            yield Events(kind, None, self._step[rows], self._now.id[rows], other_id=partner[rows])

    def _births_and_deaths(self) -> Iterator[Events]:
        found: dict[str, list[tuple[int, int]]] = {"birth": [], "death": []}
        for capture in self._steps.captures:
            now, was = capture.agents["id"], (capture.unedited or capture.before or {})["id"]
            if now != was:
                living, earlier = {*unpacked_ids(now)}, {*unpacked_ids(was)}
                found["birth"] += [(capture.step, agent) for agent in living - earlier]
                found["death"] += [(capture.step, agent) for agent in earlier - living]
        for kind, pairs in found.items():
            if pairs:
                steps, ids = map(id_column, zip(*pairs, strict=True))
                yield Events(kind, None, steps, ids)


def _edits(step: int, unedited: Copy, edited: Copy) -> Iterator[Events]:
    """An event for each good given or taken, and one for each agent that changed in another way."""
    was, now = (AgentColumns.from_copies([copy], EDITABLE_FIELDS) for copy in (unedited, edited))
    was = earlier_state(now, was)
    steps, given = np.full(len(now), step), np.zeros(len(now), np.bool_)
    for good, change in holding_changes(now, was).items():
        rows = abs(change) > 0
        given |= rows
        yield Events("edit", good, steps[rows], now.id[rows], quantity=change[rows])
    other = moved(now, was) | (now.partner != was.partner)
    other |= ~given & differs(now.utility, was.utility)
    for good in {**now.stored, **was.stored}:
        other |= ~given & (
            abs(amounts(now.stored, good, len(now)) - amounts(was.stored, good, len(now))) > 0
        )
    yield Events("edit", None, steps[other], now.id[other])
