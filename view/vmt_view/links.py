"""The links between agents that a picture draws, and the choice of a run's main link."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from typing import NamedTuple, Self

import numpy as np

from vmt_recorder.model import AgentColumns, Ints, link_pairs
from vmt_view.features import distinct_texts

Pairs = tuple[Ints, Ints]

_MAX_SAMPLES = 6
_MAX_KINDS = 6
_MIN_SINGLE_FRACTION = 0.9
_MIN_MEMBERS_PER_HUB, _MIN_MEMBERS_WITHIN_KIND = 1.5, 3
_COLORS = ("accent", "first", "second", "gain", "warning", "text")


def link_rows(agents: AgentColumns, name: str) -> Pairs:
    """Return the rows at both ends of each link of this name between two living agents."""
    return _cached_link_finder(agents)(name)


@lru_cache(maxsize=4)
def _cached_link_finder(agents: AgentColumns) -> Callable[[str], Pairs]:
    return cache(partial(_find_links, agents))


def _find_links(agents: AgentColumns, name: str) -> Pairs:
    if (column := agents.links.get(name)) is None:
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    sources, ids = link_pairs(column)
    targets = agents.rows_of(ids)
    is_drawn = (targets >= 0) & (targets != sources)
    return sources[is_drawn], targets[is_drawn]


def count_links(agents: AgentColumns) -> int:
    return sum(len(link_rows(agents, name)[0]) for name in agents.links)


@dataclass(frozen=True, slots=True)
class MainLink:
    """A link that ties each of many members to one of a few hubs, as workers are tied to firms.

    If it `is_reversed`, the hub lists its members, as in a firm's `employees`.
    """

    name: str
    is_reversed: bool
    member_kinds: tuple[str | None, ...] = ()
    hub_kinds: tuple[str | None, ...] = ()

    @property
    def is_within_kind(self) -> bool:
        """Whether members and hubs are of one kind, so that only being linked to makes a hub."""
        return not set(self.hub_kinds).isdisjoint(self.member_kinds)

    def pairs(self, agents: AgentColumns) -> Pairs:
        """Return the rows of the member and of the hub of each of these agents' links."""
        sources, targets = link_rows(agents, self.name)
        return (targets, sources) if self.is_reversed else (sources, targets)


@dataclass(frozen=True, slots=True)
class RunLinks:
    """The `names` of a run's links, with its `main` link or else its commonest first."""

    names: tuple[str, ...] = ()
    main: MainLink | None = None

    @classmethod
    def find(cls, tables: Sequence[AgentColumns]) -> Self:
        """Return the links among the agents of some frames, given as a table for each frame."""
        columns = ((name, column) for agents in tables for name, column in agents.links.items())
        names = sorted({name for name, column in columns if any(distinct_texts([column]))})
        tables = tables[:: -(len(tables) // _MAX_SAMPLES + 1)]
        candidates = [each for name in names for each in _candidates(name, tables)]
        main = _choose_main_link(candidates)
        counts = {each.link.name: len(each.pairs) for each in candidates}
        names.sort(key=lambda name: (main is None or name != main.name, -counts.get(name, 0)))
        return cls(tuple(names), main)

    @property
    def commonest(self) -> str | None:
        return self.names[0] if self.names else None

    def names_in(self, agents: AgentColumns) -> list[str]:
        """Return the run's names of links, and then any others that these agents have."""
        return list(dict.fromkeys((*self.names, *agents.links)))

    def color(self, name: str) -> str:
        """Return the name of the theme's colour for a link."""
        index = self.names.index(name) if name in self.names else len(_COLORS)
        return _COLORS[min(index, len(_COLORS) - 1)]


class _Candidate(NamedTuple):
    """A link in one direction. `pairs` has a row of sample number, member's id and hub's id."""

    link: MainLink
    pairs: Ints

    @property
    def is_many_to_few(self) -> bool:
        members, hubs = (_count_distinct(self.pairs[:, 0], self.pairs[:, end]) for end in (1, 2))
        is_single = members >= _MIN_SINGLE_FRACTION * len(self.pairs)
        # Several kinds around one hub, such as their market, are better grouped by kind.
        max_kinds = _MAX_KINDS if np.ptp(self.pairs[:, 2]) else 1
        # Agents that each pick a partner at random also leave some with more than one.
        min_members = _MIN_MEMBERS_WITHIN_KIND if self.link.is_within_kind else _MIN_MEMBERS_PER_HUB
        has_few_kinds = len(self.link.member_kinds) <= max_kinds
        return is_single and has_few_kinds and members >= min_members * hubs


def _candidates(name: str, tables: Sequence[AgentColumns]) -> Iterator[_Candidate]:
    """Yield a link in each direction, unless no agent in the tables has it."""
    ends = [(agents, link_rows(agents, name)) for agents in tables]
    parts = [
        np.column_stack((np.full(len(rows[0]), sample), agents.id[rows[0]], agents.id[rows[1]]))
        for sample, (agents, rows) in enumerate(ends)
    ]
    if len(pairs := np.concatenate(parts)):
        owners, targets = (
            tuple(distinct_texts(agents.kind.take(rows[end]) for agents, rows in ends))
            for end in (0, 1)
        )
        yield _Candidate(MainLink(name, False, owners, targets), pairs)
        yield _Candidate(MainLink(name, True, targets, owners), pairs[:, [0, 2, 1]])


def _choose_main_link(candidates: list[_Candidate]) -> MainLink | None:
    """Choose among the many-to-few links that are often set, such as `employer` and `bank`."""
    found = [each for each in candidates if each.is_many_to_few]
    most = max((len(each.pairs) for each in found), default=0)
    found = [each for each in found if len(each.pairs) >= most / 3]

    def rank(candidate: _Candidate) -> tuple[bool, bool, bool, bool, float]:
        link, pairs = candidate
        others = [each for each in found if each is not candidate]
        changes = _count_distinct(pairs[:, 1], pairs[:, 2]) / len(np.unique(pairs[:, 1]))
        return (
            # A link with a single hub does not divide the agents into groups.
            len(np.unique(pairs[:, 2])) > 1,
            # A model that keeps a link at both ends cares about it.
            any(_are_same_pairs(pairs, each.pairs) for each in others),
            not link.is_reversed,
            # Prefer `employer` to a name that contains it, such as `last_employer`.
            not any(each.link.name in link.name for each in others),
            len(pairs) / changes,
        )

    return max(found, key=rank).link if found else None


def _count_distinct(first: Ints, second: Ints) -> int:
    """Return how many different pairs two columns hold."""
    order = np.lexsort((first, second))
    return 1 + int(np.count_nonzero(np.diff(first[order]) | np.diff(second[order])))


def _are_same_pairs(one: Ints, other: Ints) -> bool:
    return np.array_equal(one[np.lexsort(one.T)], other[np.lexsort(other.T)])
