"""Every movement of goods in one step, other than a harvest."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True, slots=True)
class Trade:
    """One exchange. Agent 1 has the lower id. The seller's utility after it is net of any tax."""

    agent1_id: int
    agent2_id: int
    good_from_agent1: str
    good_from_agent2: str
    quantity_from_agent1: float
    quantity_from_agent2: float
    agent1_utility_before: float
    agent1_utility_after: float
    agent2_utility_before: float
    agent2_utility_after: float


@dataclass(frozen=True, slots=True)
class Transfer:
    """Goods that move one way. An id is None where they come from outside, or leave."""

    giver_id: int | None
    receiver_id: int | None
    good: str
    quantity: float
    kind: Literal["gift", "tax", "subsidy", "income", "production", "consumption"]


@dataclass(slots=True)
class Ledger:
    """`tax_collected` is over the whole run, less subsidies; None until there has been a tax."""

    trades: list[Trade] = field(default_factory=list)
    transfers: list[Transfer] = field(default_factory=list)
    tax_collected: float | None = None

    def begin_step(self) -> None:
        self.trades, self.transfers = [], []

    def enter_tax(self, seller_id: int, good: str, amount: float) -> None:
        """Enter what a seller paid in tax or, if that is negative, got as a subsidy."""
        if amount > 0:
            self.transfers.append(Transfer(seller_id, None, good, amount, "tax"))
        elif amount < 0:
            self.transfers.append(Transfer(None, seller_id, good, -amount, "subsidy"))
        if amount:
            self.tax_collected = (self.tax_collected or 0) + amount
