"""The interface between the engine and an exchange mechanism, such as barter or an auction."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from vmt_sim.scenario.changes import EconomySettings
from vmt_sim.world.random_draws import RandomSource


class StepContext(NamedTuple):
    """A step's number and random generator, and whether foraging and trade are allowed in it."""

    step: int
    rng: RandomSource
    forage: bool
    trade: bool


class Exchange(Protocol):
    """An exchange mechanism: it moves agents and goods, and records the trades in the ledger."""

    series_names: tuple[str, ...]
    """The names of all the series that `series` can return."""
    market_fields: Mapping[str, Any]
    """The fields of the recorded `Market` for this mechanism, other than goods and policies."""
    label_fields: tuple[str, ...]
    """The `details` to draw beside agents: the name of a number, or "state: value"."""
    faces: Mapping[str, str]
    """The expression of agents with each "state: value". The first that fits wins, or a smile."""

    def apply_settings(self, settings: EconomySettings) -> None:
        """Use `settings` from this step on. The engine also calls this after a gift."""

    def take_step(self, context: StepContext) -> None:
        """Let every agent act once, and set each agent's `last_decision`."""

    def details(self) -> Sequence[Mapping[str, float | str]]:
        """Return each agent's market data, such as its bid, in id order; empty if there is none."""

    def series(self) -> Mapping[str, float]:
        """Return the latest value of each market statistic that is known so far."""

    def serialize(self) -> dict[str, Any]:
        """Return the mechanism's own state that can affect later steps, as plain data."""
