"""Features: the values that agents can be coloured, sized or counted by, as users name them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from vmt_recorder.model import (
    AgentColumns,
    Categorical,
    Floats,
    Mask,
    Texts,
    absent_column,
    amounts_of,
    link_pairs,
)

Source = Literal["kind", "family", "utility", "holdings", "states", "attributes", "links"]
Kinds = tuple[str | None, ...]


@dataclass(frozen=True, slots=True)
class Feature:
    """A named value that agents have. `key` selects among holdings, states or attributes.

    A link's value is the number of agents that it refers to. Only its `kinds` have one. With
    `parts`, the value is the sum of those attributes, each for its own `kinds`.
    """

    name: str
    source: Source
    key: str = ""
    kinds: Kinds = ()
    parts: tuple["Feature", ...] = ()

    @property
    def is_text(self) -> bool:
        return self.source in ("kind", "family", "states")

    def texts(self, agents: AgentColumns) -> Texts:
        """Return each agent's value of a text feature, with None where it has none."""
        if self.source == "states":
            return agents.states.get(self.key) or Categorical.constant(None, len(agents))
        return agents.family if self.source == "family" else agents.kind

    def numbers(self, agents: AgentColumns) -> Floats:
        """Return each agent's value of a numeric feature, with NaN where it has none."""
        if self.parts:
            masks = [agents.kind.equals(*part.kinds) for part in self.parts]
            total = np.where(masks, [part.numbers(agents) for part in self.parts], 0).sum(axis=0)
            return np.where(np.any(masks, axis=0), total, np.nan)
        if self.source == "holdings":
            load = amounts_of(agents.carrying, self.key, len(agents))
            return load + amounts_of(agents.stored, self.key, len(agents))
        if self.source == "utility":
            return agents.utility
        if self.source == "links":
            return np.where(agents.kind.equals(*self.kinds), _count_links(agents, self.key), np.nan)
        column = agents.attributes.get(self.key)
        return absent_column(len(agents)) if column is None else column

    def column(self, agents: AgentColumns) -> Texts | Floats:
        """Return each agent's value of this feature, whether it is text or a number."""
        return self.texts(agents) if self.is_text else self.numbers(agents)

    def is_stored_in(self, fields: frozenset[str]) -> bool:
        """Return True if the feature is stored in one of these fields of the agents."""
        return ("carrying" if self.source == "holdings" else self.source) in fields

    def has_value(self, agents: AgentColumns) -> Mask:
        """Return a mask of the agents that have a value."""
        column = self.column(agents)
        return ~(column.equals(None) if isinstance(column, Categorical) else np.isnan(column))


KIND, FAMILY = Feature("kind", "kind"), Feature("family", "family")


def features_of(agents: AgentColumns) -> dict[str, Feature]:
    """Return every feature that some agent has, by name.

    If a name is already taken, the feature's source is put before it, as in `attributes.kind`.
    """
    found: dict[str, Feature] = {}
    for feature in _candidate_features(agents):
        if feature.has_value(agents).any():
            name = f"{feature.source}.{feature.key}" if feature.name in found else feature.name
            found[name] = Feature(name, feature.source, feature.key)
    return found


def link_features(agents: AgentColumns) -> dict[str, Feature]:
    """Return a feature for each named link, which belongs to the kinds that ever have the link."""
    owners = {
        name: tuple(distinct_texts([agents.kind.take(~column.equals(None))]))
        for name, column in sorted(agents.links.items())
    }
    return {name: Feature(name, "links", name, kinds) for name, kinds in owners.items() if kinds}


def _count_links(agents: AgentColumns, name: str) -> Floats:
    if (column := agents.links.get(name)) is None:
        return np.zeros(len(agents))
    return np.bincount(link_pairs(column)[0], minlength=len(agents)).astype(np.float64)


def _candidate_features(agents: AgentColumns) -> Iterator[Feature]:
    """Yield all that agents may have: kind, family, utility, goods, states and attributes."""
    yield from (KIND, FAMILY, Feature("utility", "utility"))
    yield from (Feature(good, "holdings", good) for good in agents.carrying | agents.stored)
    yield from (Feature(name, "states", name) for name in sorted(agents.states))
    yield from (Feature(name, "attributes", name) for name in sorted(agents.attributes))


def commonest_texts(column: Texts) -> dict[str | None, int]:
    """Return how often each value of a text column occurs, the commonest first."""
    counts = dict(zip(column.names, np.bincount(column.codes).tolist(), strict=False))
    names = sorted(distinct_texts([column]), key=lambda name: -counts[name])
    return {name: counts[name] for name in names}


def distinct_texts(columns: Iterable[Texts]) -> list[str | None]:
    """Return the distinct values that occur in text columns, sorted, with None last."""
    used = {
        column.names[code]
        for column in columns
        for code in np.flatnonzero(np.bincount(column.codes)).tolist()
    }
    return sorted(used, key=lambda name: (name is None, name or ""))
