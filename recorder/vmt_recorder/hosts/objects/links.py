"""Turning the attributes that refer to other agents, and graphs of agents, into link columns."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import chain, repeat
from numbers import Integral
from operator import is_
from typing import Any, cast

import numpy as np

from vmt_recorder.hosts.objects.identities import AgentIds
from vmt_recorder.hosts.objects.inspection import (
    Shape,
    first_key,
    is_mapping,
    is_unordered,
    items_of,
    shape_of,
)
from vmt_recorder.hosts.value_columns import is_number_type
from vmt_recorder.model.copies import PackedTable
from vmt_recorder.model.links import encode_links

MAX_LINKS_PER_AGENT = 200
"""An attribute with more links than this on average is left out, as it would take too long."""

_ID_SUFFIX = re.compile(r"_(id|idx|index)$")
_EMPLOYER_KINDS = ("firm", "company", "business", "employer")


class LinkColumns:
    """Builds the link columns of one frame."""

    def __init__(self, ids: AgentIds) -> None:
        self.columns: PackedTable = {}
        self.unstorable: set[str] = set()
        """The attributes that refer to too many agents, or to objects that are not recorded."""
        self.single_types = ids.classes - {dict} | {type(None)}
        """The types of a value that is one agent or none."""
        self._ids = ids

    def take_links(
        self,
        name: str,
        values: list[Any],
        types: set[type],
        add_numbers: Callable[[str, list[Any]], None],
    ) -> list[Any] | None:
        """Add a column for the values that are agents or hold agents. Return any other values."""
        agent_classes = self.single_types - {type(None)}
        if dict in types and not self._ids.number_at.keys().isdisjoint(map(id, values)):
            agent_classes |= self._ids.classes
        containers = {cls for cls in types - agent_classes if shape_of(cls) is Shape.CONTAINER}
        filled = [v for v in values if type(v) in containers and _size(v)] if containers else []
        holds_agents = (
            bool(filled) and id(_first_member(filled[0], self._ids)) in self._ids.number_at
        )
        linking = types & agent_classes | (containers if holds_agents or not filled else set())
        if holds_agents and sum(map(len, filled)) > MAX_LINKS_PER_AGENT * len(values):
            self.unstorable.add(name)
        elif holds_agents or types & agent_classes:
            self._add_targets(name, values, types - {type(None)}, linking)
            if holds_agents and _has_amounts(filled[0]):
                totals = [sum(v.values()) if is_mapping(v) else None for v in values]
                add_numbers(f"{name}.total", totals)
                self.unstorable.add(f"each amount in {name}")
        if types - linking <= {type(None)}:
            return None
        return [None if type(value) in linking else value for value in values]

    def add_graph(self, name: str, graph: Any, occupants: Callable[[Any], Iterable[int]]) -> None:
        """Link each agent to those on neighbouring nodes. `occupants` gives the ids on a node."""
        at = {node: list(occupants(node)) for node in graph}
        targets: dict[int, list[int]] = {}
        for node, neighbors in graph.adjacency():
            near = [other for neighbor in neighbors for other in at[neighbor]]
            for agent in at[node]:
                targets.setdefault(agent, []).extend(near)
        self._add(name, [sorted(targets.get(agent, ())) for agent in self._ids.living])

    def add_id_references(self, name: str, values: Sequence[Any]) -> bool:
        """Add links for an attribute such as `firm_id`. Return whether it holds agents' ids."""
        kind, types = _kind_named_by(name, frozenset(self._ids.kinds)), set(map(type, values))
        if kind is None or not all(issubclass(cls, Integral | str | None) for cls in types):
            return False
        found = {value: self._ids.find(value, kind or None) for value in set(values)}
        if all(len(numbers) <= 1 for numbers in found.values()):
            pairs = zip(self._ids.living, values, strict=True)
            self._add(_ID_SUFFIX.sub("", name), [found[value] - {own} for own, value in pairs])
        return True

    def _add_targets(
        self, name: str, values: list[Any], types: set[Any], linking: set[Any]
    ) -> None:
        """Add the column for the values whose type is in `linking`."""
        get, targets = self._ids.number_at.get, None
        # The two usual cases are several times quicker without a call for each agent.
        if types <= self._ids.classes:
            numbers = list(map(get, map(id, values)))
            if numbers.count(None) == sum(map(is_, values, repeat(None))):
                self.columns[f"links.{name}"] = list(map(_single_link_text, numbers))
                return
        elif types <= {list, tuple}:
            targets = [tuple(map(get, map(id, value or ()))) for value in values]
        if targets is None or None in chain.from_iterable(targets):
            targets = [(*self._numbers(name, v),) if type(v) in linking else () for v in values]
        self._add(name, cast(list[tuple[int, ...]], targets))

    def _numbers(self, name: str, value: Any) -> Sequence[int]:
        """Return the ids of the agent, or of the agents in the container, that `value` is."""
        number_at = self._ids.number_at
        if (number := number_at.get(id(value))) is not None:
            return (number,)
        members: Iterable[Any] = [value]
        if shape_of(type(value)) is Shape.CONTAINER:
            members = value.keys() if id(first_key(value)) in number_at else items_of(value)
        numbers: list[Any] = [number_at.get(id(each)) for each in members if each is not None]
        if None in numbers:
            self.unstorable.add(f"some of {name}")
            numbers = [number for number in numbers if number is not None]
        return sorted(numbers) if is_unordered(value) else numbers

    def _add(self, name: str, targets: Iterable[Iterable[int]]) -> None:
        if any(texts := list(map(_link_text, map(tuple, targets)))):
            self.columns[f"links.{name}"] = texts


_link_text = lru_cache(maxsize=2**16)(encode_links)


@lru_cache(maxsize=2**16)
def _single_link_text(number: int | None) -> str | None:
    return None if number is None else encode_links([number])


@lru_cache(maxsize=256)
def may_hold_ids(name: str) -> bool:
    """Return whether an attribute's name says that it holds another agent's id."""
    return name == "employer" or _ID_SUFFIX.search(name) is not None


@lru_cache(maxsize=256)
def _kind_named_by(name: str, kinds: frozenset[str]) -> str | None:
    """Return the kind of agent that an id attribute refers to, "" for any, or None if unclear."""
    stem = _ID_SUFFIX.sub("", name).replace("_", "").lower()
    words = _EMPLOYER_KINDS if stem == "employer" else (stem,)
    matching = [kind for kind in kinds if kind.lower().removesuffix("s") in words]
    if len(matching) == 1:
        return matching[0]
    return "" if stem in ("employer", "partner", "spouse", "owner", "parent") else None


def _size(container: Any) -> int:
    return container.size if isinstance(container, np.ndarray) else len(container)


def _first_member(container: Any, ids: AgentIds) -> Any:
    """Return a dict's first key if that is an agent, or else a container's first item."""
    if id(key := first_key(container)) in ids.number_at:
        return key
    return next((item for item in items_of(container) if item is not None), None)


def _has_amounts(container: Any) -> bool:
    return is_mapping(container) and is_number_type(type(next(items_of(container))))
