"""Several steps' agents side by side with their earlier selves, and the events that this shows."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from vmt_recorder.model.capture import Capture, Choice, earlier_state, holding_changes, moved
from vmt_recorder.model.columns import AgentColumns, amounts, join
from vmt_recorder.model.values import NO_AGENT, Coded, Floats, Ints, Mask


class Events(NamedTuple):
    """Events of one kind and good."""

    kind: str
    good: str | None
    step: Ints
    agent_id: Ints
    other_id: Ints | None = None
    quantity: Floats | None = None


class _Joined:
    """The tables of several steps, each field joined when it is first asked for."""

    def __init__(self, tables: Sequence[AgentColumns]) -> None:
        self._tables, self._lengths = tables, [len(table) for table in tables]

    def __getattr__(self, name: str) -> Any:
        column = join([getattr(table, name) for table in self._tables], self._lengths)
        setattr(self, name, column)
        return column


class Changes:
    """One row for each agent in each of these steps: `now`, and as it was `before` the step."""

    def __init__(self, captures: Sequence[Capture]) -> None:
        self._captures = captures
        tables = [capture.frame.agents for capture in captures]
        self.lengths = [len(table) for table in tables]
        self.step = np.repeat([capture.frame.step for capture in captures], self.lengths)
        self.now = _Joined(tables)
        self.before = _Joined([earlier_state(c.frame.agents, c.before) for c in captures])
        self._previous = self.before
        """The frames before, which differ from `before` where there were edits."""
        if any(capture.unedited is not None for capture in captures):
            self._previous = _Joined(
                [earlier_state(c.frame.agents, _previous(c)) for c in captures]
            )

    def collections(self, choices: Coded[Choice]) -> tuple[Mask, list[Events]]:
        """The rows that took just one unit of their target resource, and all other collections."""
        collecting = choices.map(attrgetter("decision_type")).equals("collect")
        sought = choices.map(attrgetter("target_resource"))
        took_one, others = np.zeros(len(self.step), np.bool_), []
        for good in self._goods():
            gained = np.where(
                collecting, self._change("carrying", good) + self._change("stored", good), 0
            )
            plain = (gained == 1) & sought.equals(good)
            took_one |= plain
            others.append(self._amounts("collect", good, np.where(plain, 0, gained)))
        return took_one, others

    def other_events(self, choices: Coded[Choice]) -> Iterator[Events]:
        yield from self._partnerships()
        yield from self._births_and_deaths()
        for capture in self._captures:
            if capture.unedited is not None and capture.before is not None:
                yield from _edits(capture.frame.step, capture.unedited, capture.before)
        collecting = choices.map(attrgetter("decision_type")).equals("collect")
        for good in self._goods():
            load, store = self._change("carrying", good), self._change("stored", good)
            # A store also changes by trade or use: only what crossed the load was put in or out.
            crossed = np.where(
                load * store < 0, np.sign(store) * np.minimum(abs(load), abs(store)), 0
            )
            banked = np.where(collecting, store, crossed)
            yield self._amounts("deposit", good, banked)
            yield self._amounts("withdraw", good, -banked)

    def _goods(self) -> list[str]:
        return list({**self.now.carrying, **self.now.stored, **self.before.stored})

    def _change(self, field: str, good: str) -> Floats:
        now, before = (
            amounts(getattr(t, field), good, len(self.step)) for t in (self.now, self.before)
        )
        return now - before

    def _amounts(self, kind: str, good: str, quantity: Floats) -> Events:
        rows = np.flatnonzero(quantity > 0)
        return Events(kind, good, self.step[rows], self.now.id[rows], quantity=quantity[rows])

    def _partnerships(self) -> Iterator[Events]:
        changed = self.now.partner != self._previous.partner
        for kind, partner in (("unpair", self._previous.partner), ("pair", self.now.partner)):
            rows = np.flatnonzero(changed & (partner != NO_AGENT))
            links = list(
                zip(*(c[rows].tolist() for c in (self.step, self.now.id, partner)), strict=True)
            )
            known = set(links)
            # Both partners show the one change, and the lower id speaks for them.
            rows = rows[[a <= b or (step, b, a) not in known for step, a, b in links]]
            yield Events(kind, None, self.step[rows], self.now.id[rows], other_id=partner[rows])

    def _births_and_deaths(self) -> Iterator[Events]:
        for capture in self._captures:
            now, before = capture.frame.agents, _previous(capture)
            if before is not None and not now.has_ids(before.id):
                for kind, have, lack in (("birth", now, before), ("death", before, now)):
                    ids = have.id[lack.rows_of(have.id) < 0]
                    yield Events(kind, None, np.full(len(ids), capture.frame.step), ids)


def _previous(capture: Capture) -> AgentColumns | None:
    return capture.before if capture.unedited is None else capture.unedited


def _edits(step: int, was: AgentColumns, now: AgentColumns) -> Iterator[Events]:
    """An event for each good given or taken, and one for each agent that changed in another way."""
    was = earlier_state(now, was)
    steps, given = np.full(len(now), step), np.zeros(len(now), np.bool_)
    for good, change in holding_changes(now, was).items():
        rows = abs(change) > 0
        given |= rows
        yield Events("edit", good, steps[rows], now.id[rows], quantity=change[rows])
    other = moved(now, was) | (now.partner != was.partner)
    other |= ~given & (now.utility.view(np.int64) != was.utility.view(np.int64))
    for good in {**now.stored, **was.stored}:
        other |= ~given & (
            abs(amounts(now.stored, good, len(now)) - amounts(was.stored, good, len(now))) > 0
        )
    yield Events("edit", None, steps[other], now.id[other])
