"""Giving each agent object one id, kind and label for its whole life.

Agents are known by their address, and are never kept alive: Mesa skips an agent that was removed
earlier in the step only if nothing else refers to it.
"""

import re
import weakref
from collections import Counter, deque
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, repeat
from numbers import Integral
from types import SimpleNamespace
from typing import Any

from vmt_recorder.hosts.objects.discovery import own_ids
from vmt_recorder.hosts.objects.groups import AgentGroup
from vmt_recorder.hosts.objects.inspection import Shape, is_immutable, shape_of, stored_values
from vmt_recorder.hosts.repeated_ids import REPEATED_ID_OFFSET, IdAllocator
from vmt_recorder.model.values import pack_ids, to_text
from vmt_recorder.wording import capitalize_first

UUID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}")
"""An id of this form is no label: it tells a person nothing, and differs between equal runs."""
_MAX_DEPARTED_KEPT = 10_000
"""How many departed agents are kept, for links to them, if they cannot be referred to weakly."""


@dataclass(slots=True)
class Identity:
    """What is fixed about an agent when it is first seen."""

    address: int
    kind: str
    own_id: int | str | None
    """The id that the model gives the agent, or None if it gives none."""
    label: str | None
    text_ids: tuple[str, ...] = ()
    """All of its ids that are text, by any of which the model may refer to it."""
    index: int = 0
    """How many agents of its kind came before it, which stands in for an id that it lacks."""
    number: int = 0
    """The agent's id in the recording."""


class AgentIds:
    """Follows a model's agents from frame to frame.

    With `ids_are_per_kind`, each kind may number its agents afresh, and an object that replaces one
    with the same kind and id is the same agent. Otherwise, as in Mesa, a repeat is an accident.
    """

    def __init__(self, *, ids_are_per_kind: bool) -> None:
        self.number_at: dict[int, int] = {}
        """The id in the recording of the agent at each address. It may have left the model."""
        self.living: dict[int, Identity] = {}
        """The agents of the latest frame, by id and in order of id."""
        self.classes: set[type] = set()
        self.packed = b""
        self.kinds: list[str] = []
        self.labels: list[str | None] = []
        self.kinds_matched_by_order: set[str] = set()
        self.has_repeats = False
        """Whether two agents of one kind, or any two if ids are not per kind, have had one id."""
        self._ids_are_per_kind = ids_are_per_kind
        self._identity_at: dict[int, tuple[Identity, object]] = {}
        """Each known agent's identity, with a weak reference to it or else the agent itself."""
        self._addresses: list[int] | None = None
        self._rows: list[int] | None = None
        """Where each living agent was among the `_addresses`, or None if they were in order."""
        self._departed: deque[Identity] = deque()
        self._allocator = IdAllocator()
        self._offsets: dict[str, int] = {}
        self._taken: set[int] = set()
        self._born: Counter[str] = Counter()
        self._unused = count()
        self._by_reference: dict[Hashable, dict[str, set[int]]] | None = None
        self._just_departed: list[Identity] = []

    def update(self, groups: Sequence[AgentGroup]) -> list[Any]:
        """Note who is alive now, and return those agents in order of id, each of them once."""
        found = groups[0].agents if len(groups) == 1 else [a for g in groups for a in g.agents]
        if (addresses := list(map(id, found))) != self._addresses:
            self._find_rows(groups, addresses)
        return found if self._rows is None else list(map(found.__getitem__, self._rows))

    def _find_rows(self, groups: Sequence[AgentGroup], addresses: list[int]) -> None:
        """Work out who is alive, and where each agent is among those found at these addresses."""
        row_of: dict[Any, int] = dict(zip(map(self.number_at.get, addresses), count()))
        if None in row_of:
            self._admit(groups, row_of)
            row_of = dict(zip(map(self.number_at.get, addresses), count()))
        if row_of.keys() != self.living.keys():
            self._set_living([self._identity_at[addresses[row_of[n]]][0] for n in sorted(row_of)])
        rows = list(map(row_of.__getitem__, self.living))
        self._addresses, self._rows = addresses, None if rows == [*range(len(addresses))] else rows

    def find(self, reference: Any, kind: str | None = None) -> set[int]:
        """Return the ids of the agents that an object, a model's own id or a label may mean."""
        if (number := self.number_at.get(id(reference))) is not None:
            return {number}
        if self._by_reference is None:
            self._by_reference = {}
            # An agent may have traded in the step in which it left.
            for each in (*self._just_departed, *self.living.values()):
                own_id = each.index if each.own_id is None else each.own_id
                for key in {own_id, str(own_id), each.label or own_id, *each.text_ids}:
                    kinds = self._by_reference.setdefault(key, {})
                    if each.number in self.living and each.kind in kinds:
                        kinds[each.kind] = kinds[each.kind] & self.living.keys()
                    kinds.setdefault(each.kind, set()).add(each.number)
        kinds = self._by_reference.get(_plain_id(reference), {})
        return kinds.get(kind, set()) if kind is not None else set().union(*kinds.values())

    def _set_living(self, identities: list[Identity]) -> None:
        before, self.living = self.living, {each.number: each for each in identities}
        self.packed, self._by_reference = pack_ids(self.living), None
        self.kinds = [each.kind for each in identities]
        self.labels = [each.label for each in identities]
        self._just_departed = [before[number] for number in before.keys() - self.living.keys()]
        self._departed += self._just_departed
        while len(self._departed) > _MAX_DEPARTED_KEPT:
            if (gone := self._departed.popleft()).number not in self.living:
                self._forget(gone)

    def _admit(self, groups: Sequence[AgentGroup], present: dict[Any, Any]) -> None:
        """Give an identity to each agent that has none. `present` has the others, by id."""
        newcomers = {}
        for group in sorted(groups, key=lambda group: not group.is_ordered):
            for agent, key in _unknown_members(group, self.number_at):
                if id(agent) not in newcomers:
                    newcomers[id(agent)] = agent, _describe(agent, key, group)
        self.classes.update(type(agent) for agent, _ in newcomers.values())
        replaced = self._replaced(list(newcomers.values()), present)
        born = [identity for address, (_, identity) in newcomers.items() if address not in replaced]
        self._number_newborn(born)
        for address, (agent, identity) in newcomers.items():
            if (earlier := replaced.get(address)) is not None:
                self._forget(earlier)
                identity, earlier.address = earlier, address
            self._remember(agent, identity)

    def _replaced(
        self, newcomers: list[tuple[Any, Identity]], present: dict[Any, Any]
    ) -> dict[int, Identity]:
        """Return the agents that a new object has just taken the place of, by its address."""
        gone = [each for each in self.living.values() if each.number not in present]
        if not (gone and self._ids_are_per_kind):
            return {}
        by_id: dict[tuple[str, object], Identity]
        by_id = {(each.kind, each.own_id): each for each in gone if each.own_id is not None}
        # Values that cannot be changed, and dicts made for each frame, are matched by their order.
        in_order = {kind: deque[Identity]() for kind in {each.kind for each in gone}}
        for each in gone:
            in_order[each.kind].append(each)
        left, came = Counter(each.kind for each in gone), Counter(new.kind for _, new in newcomers)
        stayed = {each.kind for each in self.living.values() if each.number in present}
        replaced = {}
        for agent, new in newcomers:
            is_value = is_immutable(type(agent)) or (type(agent) is dict and new.kind not in stayed)
            if new.own_id is None and is_value and left[new.kind]:
                self.kinds_matched_by_order.add(new.kind)
            if new.own_id is None and is_value and left[new.kind] == came[new.kind]:
                replaced[new.address] = in_order[new.kind].popleft()
            elif (new.kind, new.own_id) in by_id:
                replaced[new.address] = by_id.pop((new.kind, new.own_id))
        return replaced

    def _number_newborn(self, born: list[Identity]) -> None:
        """Choose each new agent's id in the recording, and a label if the id would not name it."""
        numbered = [each for each in born if isinstance(each.own_id, int)]
        for kind in dict.fromkeys(each.kind for each in numbered if each.kind not in self._offsets):
            own: set[Any] = {each.own_id for each in numbered if each.kind == kind}
            restarts = self._ids_are_per_kind and not own.isdisjoint(self._taken)
            self._offsets[kind] = self._next_offset() if restarts else 0
            self._taken |= set() if restarts else own
        wanted = {id(each): self._offsets[each.kind] + int(each.own_id or 0) for each in numbered}
        reserved = set(wanted.values())
        for each in born:
            index = each.index = self._born[each.kind]
            self._born[each.kind] += 1
            if (number := wanted.get(id(each))) is None:
                number = self._number_without_own_id(each.kind, index)
            each.number = self._allocator.allocate(number, reserved)
            self.has_repeats |= each.number != number
            name = each.own_id if isinstance(each.own_id, int) else index
            if each.label is None and each.number != name and self._ids_are_per_kind:
                each.label = f"{each.kind} {name}"

    def _number_without_own_id(self, kind: str, index: int) -> int:
        """Return the id for an agent whose own is text or absent, apart from any integer ids."""
        if not self._taken:
            return next(self._unused)
        if (key := f"{kind} without integer ids") not in self._offsets:
            self._offsets[key] = self._next_offset()
        return self._offsets[key] + index

    def _next_offset(self) -> int:
        return max(self._offsets.values(), default=0) + REPEATED_ID_OFFSET

    def _remember(self, agent: Any, identity: Identity) -> None:
        try:
            reference: object = weakref.ref(agent, lambda _: self._forget(identity))
        except TypeError:
            reference = agent
        self.number_at[id(agent)] = identity.number
        self._identity_at[id(agent)] = identity, reference

    def _forget(self, identity: Identity) -> None:
        if self.number_at.get(identity.address) == identity.number:
            del self.number_at[identity.address], self._identity_at[identity.address]
            # A new agent may be given the same address.
            self._addresses = None


def _unknown_members(group: AgentGroup, known: dict[int, int]) -> Iterator[tuple[Any, Any]]:
    """Yield each of a group's agents that is not `known`, with its dict key or None."""
    keys = group.keys or repeat(None)
    members = [pair for pair in zip(group.agents, keys, strict=False) if id(pair[0]) not in known]
    if not group.is_ordered:
        # A set's order depends on addresses, and so would number equal runs differently.
        members.sort(key=lambda pair: _scalars_as_text(pair[0]))
    return iter(members)


def _scalars_as_text(agent: Any) -> list[str]:
    values = stored_values(agent).values()
    return [str(value) for value in values if shape_of(type(value)) is Shape.SCALAR]


def _describe(agent: Any, key: Any, group: AgentGroup) -> Identity:
    """Return the identity of a new agent, without its id in the recording."""
    values, attribute = stored_values(agent), group.name.rpartition(".")[2].lstrip("_")
    own_id, *other_ids = map(_plain_id, own_ids(agent) or [key])
    texts = [each for each in (own_id, *other_ids) if isinstance(each, str)]
    label = values.get("name") if isinstance(values.get("name"), str) else None
    if texts and not UUID.fullmatch(texts[0]):
        label = texts[0]
    elif label is None and own_id is None and group.is_single:
        label = capitalize_first(attribute.replace("_", " "))
    kind = attribute if type(agent) in (dict, SimpleNamespace) else type(agent).__name__
    return Identity(id(agent), to_text(kind), own_id, label and to_text(label), (*texts,))


def _plain_id(value: Any) -> int | str | None:
    """Return an id as an integer if it fits in a recording, and otherwise as text."""
    if isinstance(value, Integral) and int(value).bit_length() < 63:
        return int(value)
    return None if value is None or shape_of(type(value)) is Shape.OBJECT else to_text(value)
