"""What agents can be coloured, sized or counted by, under the names that users type."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from vmt_recorder.model.columns import AgentColumns, amounts
from vmt_recorder.model.values import Coded, Floats, Mask, Texts, absent_column

Source = Literal["kind", "family", "utility", "holdings", "states", "attributes"]


@dataclass(frozen=True, slots=True)
class Feature:
    """One value of each agent. `key` says which of the holdings, states or attributes it is."""

    name: str
    source: Source
    key: str = ""

    @property
    def is_text(self) -> bool:
        return self.source in ("kind", "family", "states")

    def texts(self, agents: AgentColumns) -> Texts:
        """For a feature that is text: each agent's value, or None."""
        if self.source == "states":
            return agents.states.get(self.key) or Coded.constant(None, len(agents))
        return agents.family if self.source == "family" else agents.kind

    def numbers(self, agents: AgentColumns) -> Floats:
        """For any other: each agent's value, or NaN."""
        if self.source == "holdings":
            load, store = (
                amounts(i, self.key, len(agents)) for i in (agents.carrying, agents.stored)
            )
            return load + store
        if self.source == "utility":
            return agents.utility
        column = agents.attributes.get(self.key)
        return absent_column(len(agents)) if column is None else column

    def column(self, agents: AgentColumns) -> Texts | Floats:
        return self.texts(agents) if self.is_text else self.numbers(agents)

    def is_among(self, fields: frozenset[str]) -> bool:
        """Whether these fields of the agents hold it."""
        return ("carrying" if self.source == "holdings" else self.source) in fields

    def known(self, agents: AgentColumns) -> Mask:
        """Which agents have a value."""
        return ~(
            self.texts(agents).equals(None) if self.is_text else np.isnan(self.numbers(agents))
        )


KIND, FAMILY = Feature("kind", "kind"), Feature("family", "family")


def features_of(agents: AgentColumns) -> dict[str, Feature]:
    """All that some agent has. A name that is taken gets its source, as in `attributes.kind`."""
    found: dict[str, Feature] = {}
    for feature in _possible(agents):
        if feature.known(agents).any():
            name = f"{feature.source}.{feature.key}" if feature.name in found else feature.name
            found[name] = Feature(name, feature.source, feature.key)
    return found


def _possible(agents: AgentColumns) -> Iterator[Feature]:
    yield from (KIND, FAMILY, Feature("utility", "utility"))
    yield from (Feature(good, "holdings", good) for good in agents.carrying | agents.stored)
    yield from (Feature(name, "states", name) for name in sorted(agents.states))
    yield from (Feature(name, "attributes", name) for name in sorted(agents.attributes))


def names_in(columns: Iterable[Texts]) -> list[str | None]:
    """The values that some row really has, in order."""
    used = {
        column.names[code]
        for column in columns
        for code in np.flatnonzero(np.bincount(column.codes)).tolist()
    }
    return sorted(used, key=lambda name: (name is None, name or ""))
