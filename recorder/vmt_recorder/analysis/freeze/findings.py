"""What the search for freezes reports."""

from dataclasses import dataclass
from typing import Literal

from vmt_recorder.wording import listed

Kind = Literal[
    "stuck",
    "oscillating",
    "pairing_without_trade",
    "idle",
    "gains_exhausted",
    "trade_limit",
    "policy",
    "switched_off",
    "nothing_to_forage",
    "quiet",
    "unchanging",
]
_FAULTS = ("stuck", "oscillating", "pairing_without_trade", "idle")
_VERDICTS = {"unchanging": "Standstill"}


@dataclass(frozen=True, slots=True)
class Finding:
    """A period in which agents got nowhere, both ends included.

    `agents` lists those affected, the earliest first. It is empty where the cause is no agent's.
    """

    kind: Kind
    first_step: int
    last_step: int
    agents: tuple[int, ...]
    summary: str
    evidence: tuple[str, ...]

    @property
    def is_fault(self) -> bool:
        """Whether this points to a bug, and not to an economy with nothing left to do."""
        return self.kind in _FAULTS

    def overlaps(self, first_step: int, last_step: int) -> bool:
        return self.first_step <= last_step and first_step <= self.last_step

    def describe(self) -> str:
        verdict = "FAULT" if self.is_fault else _VERDICTS.get(self.kind, "No fault")
        lines = [f"{verdict}, steps {self.first_step:,} to {self.last_step:,}: {self.summary}"]
        if self.agents:
            lines.append(f"Agents: {listed(self.agents)}")
        return "\n  ".join((*lines, *self.evidence))
