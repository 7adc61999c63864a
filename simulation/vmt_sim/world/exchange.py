"""What the engine asks of a way of exchanging."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from vmt_sim.scenario.changes import Settings
from vmt_sim.world.chance import RandomSource


class Turn(NamedTuple):
    """One step, and what agents may do in it."""

    step: int
    rng: RandomSource
    forage: bool
    trade: bool


class Exchange(Protocol):
    """Moves the agents and their goods, and enters each trade and transfer in the ledger."""

    series_names: tuple[str, ...]
    """All that `series` may give."""
    calls: tuple[str, ...]
    """The `details` that a picture shows beside agents: a number's name, or "state: value"."""

    def obey(self, settings: Settings) -> None:
        """Go on under new settings, or after a gift."""
        ...

    def take_step(self, turn: Turn) -> None:
        """Let every agent act once, and leave its `last_decision`."""
        ...

    def details(self) -> Sequence[Mapping[str, float | str]]:
        """Give what else there is to know of each agent, in order of ids; or nothing at all."""
        ...

    def series(self) -> Mapping[str, float]:
        """Give the measures of the market that are known by now."""
        ...

    def serialize(self) -> dict[str, Any]:
        """Give, as plain data, all of its own that can affect later steps."""
        ...
