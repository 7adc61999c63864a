"""List an agent's links to and from other agents, and describe how a step changed them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vmt_recorder.model.columns import AgentColumns
from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.model.links import link_pairs
from vmt_recorder.model.values import Ints
from vmt_recorder.run.names import AgentNames
from vmt_recorder.wording import join_words, plural

_MAX_AGENTS_LISTED = 8
_MAX_AGENTS_IN_SENTENCE = 3
_MAX_CHANGES_DESCRIBED = 3


class NamedAgent(NamedTuple):
    """An agent in a list. `short_name` is "7" for "Firm 7" where it follows another firm."""

    id: int
    name: str
    short_name: str


@dataclass(frozen=True, slots=True)
class LinkList:
    """The agents at the other end of one named link, such as "sellers" or "employer of 2 firms"."""

    title: str
    agents: list[NamedAgent]
    """The first few of the agents, or none if an earlier list has the same ones."""
    count: int
    changed: bool
    same_as: str | None = None
    """The name of the agent's own link that lists the same agents, if they are not listed again."""

    @property
    def text(self) -> str:
        """The listed agents and the number of others, such as "Firm 1, Firm 2 and 9 more"."""
        if self.same_as is not None:
            return f"the same as its {self.same_as}"
        return _join_with_rest([each.name for each in self.agents], self.count) or "none"


@dataclass(frozen=True, slots=True)
class LinkChange:
    """A change to the ids that an agent links to under one name."""

    name: str
    before: tuple[int, ...]
    after: tuple[int, ...]

    def describe(self, names: AgentNames) -> str:
        """Return a sentence such as "Its employer changed from Firm 3 to Firm 7."."""
        name, before, after = self.name, self.before, self.after
        added, dropped = _name_missing(after, before, names), _name_missing(before, after, names)
        if not (added or dropped):
            verb = "reordered" if sorted(before) == sorted(after) else "changed the repeats among"
            return f"It {verb} its {name}."
        if _is_list(name, before, after):
            if not added:
                return f"It dropped {dropped} from its {name}."
            ending = f", and dropped {dropped}" if dropped else ""
            return f"It added {added} to its {name}{ending}."
        return f"Its {name} changed from {dropped or 'none'} to {added or 'none'}."


def link_changes(was: PlaybackAgentState, now: PlaybackAgentState) -> list[LinkChange]:
    """List the links that differ between two records of one agent."""
    sides = (
        (name, was.links.get(name, ()), now.links.get(name, ()))
        for name in {**now.links, **was.links}
    )
    return [LinkChange(name, before, after) for name, before, after in sides if before != after]


def describe_link_changes(changes: Sequence[LinkChange], names: AgentNames) -> Iterator[str]:
    """Yield a sentence for each of the first few changes, and one that names any others."""
    yield from (each.describe(names) for each in changes[:_MAX_CHANGES_DESCRIBED])
    if rest := changes[_MAX_CHANGES_DESCRIBED:]:
        yield f"Its {join_words([each.name for each in rest])} changed too."


class IncomingLinks:
    """An index of one frame's links by the agent that they lead to."""

    def __init__(self, agents: AgentColumns) -> None:
        self._columns: dict[str, tuple[Ints, Ints]] = {}
        for name, column in agents.links.items():
            rows, targets = link_pairs(column)
            order = np.argsort(targets, kind="stable")
            self._columns[name] = targets[order], agents.id[rows[order]]

    def sources(self, agent_id: int) -> dict[str, tuple[int, ...]]:
        """Return, for each name, the distinct ids of the agents that link to this one by it."""
        found = {}
        for name, (targets, sources) in self._columns.items():
            start, stop = targets.searchsorted(agent_id), targets.searchsorted(agent_id, "right")
            if start < stop:
                found[name] = tuple(dict.fromkeys(sources[start:stop].tolist()))
        return found


def list_links(
    agent: PlaybackAgentState,
    changes: Sequence[LinkChange],
    incoming: IncomingLinks,
    earlier: IncomingLinks | None,
    names: AgentNames,
) -> Iterator[LinkList]:
    """Yield an agent's own links, and then those that lead to it. `earlier` is the step before."""
    changed = {change.name for change in changes}
    for name in sorted({*agent.links, *changed}):
        ids = agent.links.get(name, ())
        yield LinkList(name, _name_first_agents(ids, names), len(ids), name in changed)
    own_link_to = {frozenset(ids): name for name, ids in agent.links.items()}
    now = incoming.sources(agent.id)
    before = now if earlier is None else earlier.sources(agent.id)
    for name, ids in now.items():
        # A network's links go both ways, and need listing only once.
        if set(ids) == set(agent.links.get(name, ())):
            continue
        title, same_as = f"among the {name} of" if _is_list(name) else f"{name} of", None
        if len(ids) > 1:
            title += f" {_count_by_kind(ids, names)}"
            same_as = own_link_to.get(frozenset(ids))
        agents = _name_first_agents(ids, names) if same_as is None else []
        yield LinkList(title, agents, len(ids), ids != before.get(name), same_as)


def _name_first_agents(ids: Sequence[int], names: AgentNames) -> list[NamedAgent]:
    agents, previous_kind = [], ""
    for agent_id in ids[:_MAX_AGENTS_LISTED]:
        kind, _, number = (name := names.mention(agent_id)).rpartition(" ")
        is_repeat = kind and kind == previous_kind and number.isdigit()
        agents.append(NamedAgent(agent_id, name, number if is_repeat else name))
        previous_kind = kind
    return agents


def _is_list(name: str, *targets: Sequence[int]) -> bool:
    """Guess whether a link is a list of agents, from a plural name or from several targets."""
    return bool(re.search(r"[^su]s$", name)) or any(len(ids) > 1 for ids in targets)


def _name_missing(ids: Sequence[int], others: Sequence[int], names: AgentNames) -> str:
    """Return a phrase that names those of `ids` that are not among `others`."""
    known = set(others)
    missing = [each for each in dict.fromkeys(ids) if each not in known]
    return _join_with_rest([*map(names.mention, missing[:_MAX_AGENTS_IN_SENTENCE])], len(missing))


def _join_with_rest(first_names: list[str], count: int) -> str:
    """Join the first names of `count` agents, as in "Firm 1, Firm 2 and 9 more"."""
    rest = count - len(first_names)
    return f"{', '.join(first_names)} and {rest:,} more" if rest else join_words(first_names)


def _count_by_kind(ids: Sequence[int], names: AgentNames) -> str:
    """Return a phrase such as "12 households", or "12 agents" unless one word is their kind."""
    kind, *others = {names.kind(each) or "" for each in ids}
    noun = kind.lower() if re.fullmatch(r"[A-Z]?[a-z]+", kind) and not others else "agent"
    return f"{len(ids):,} {plural(noun)}"
