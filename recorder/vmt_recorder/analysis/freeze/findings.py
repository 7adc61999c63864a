"""`Finding`, the result of a search for freezes."""

from dataclasses import dataclass
from typing import Literal

from vmt_recorder.wording import join_words

FindingKind = Literal[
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
    """A period in which agents made no progress, with its cause. Both ends are included.

    `agents` lists the affected agents, the earliest first. It is empty if no agent is at fault.
    """

    kind: FindingKind
    first_step: int
    last_step: int
    agents: tuple[int, ...]
    summary: str
    evidence: tuple[str, ...]

    @property
    def is_fault(self) -> bool:
        """Whether this points to a bug, rather than to an economy with nothing left to do."""
        return self.kind in _FAULTS

    def overlaps(self, first_step: int, last_step: int) -> bool:
        return self.first_step <= last_step and first_step <= self.last_step

    def describe(self) -> str:
        verdict = "FAULT" if self.is_fault else _VERDICTS.get(self.kind, "No fault")
        lines = [f"{verdict}, steps {self.first_step:,} to {self.last_step:,}: {self.summary}"]
        if self.agents:
            lines.append(f"Agents: {join_words(self.agents)}")
        return "\n  ".join((*lines, *self.evidence))
