"""`Finding`: a period in which agents made no progress, with its cause."""

from dataclasses import dataclass
from typing import Literal, get_args

from vmt_recorder.wording import join_words

MIN_FREEZE_STEPS = 20
"""How long a lack of progress must last to be reported when it could be chance."""

FaultKind = Literal["stuck", "oscillating", "pairing_without_trade", "idle"]
EconomicCause = Literal["gains_exhausted", "trade_limit", "policy", "nothing_to_forage"]
FindingKind = Literal[FaultKind, EconomicCause, "switched_off", "quiet", "unchanging"]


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
        return self.kind in get_args(FaultKind)

    def overlaps(self, first_step: int, last_step: int) -> bool:
        return self.first_step <= last_step and first_step <= self.last_step

    def describe(self) -> str:
        """Return as text whether this period without progress is a bug, and the evidence."""
        no_fault = "Standstill" if self.kind == "unchanging" else "No fault"
        verdict = "FAULT" if self.is_fault else no_fault
        lines = [f"{verdict}, steps {self.first_step:,} to {self.last_step:,}: {self.summary}"]
        if self.agents:
            lines.append(f"Agents: {join_words(self.agents)}")
        return "\n  ".join((*lines, *self.evidence))
