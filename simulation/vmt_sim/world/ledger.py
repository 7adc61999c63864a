"""The trades and transfers of one step."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True, slots=True)
class Trade:
    """A trade between two agents. The seller's utility after the trade is net of any tax."""

    agent1_id: int
    good_from_agent1: str
    quantity_from_agent1: float
    agent1_utility_before: float
    agent1_utility_after: float
    agent2_id: int
    good_from_agent2: str
    quantity_from_agent2: float
    agent2_utility_before: float
    agent2_utility_after: float


@dataclass(frozen=True, slots=True)
class Transfer:
    """A one-way movement of goods. An id is None if the goods enter or leave the economy."""

    giver_id: int | None
    receiver_id: int | None
    good: str
    quantity: float
    kind: Literal["gift", "tax", "subsidy", "income", "production", "consumption"]


@dataclass(slots=True)
class Ledger:
    """The trades and transfers of the current step, and the total tax collected."""

    trades: list[Trade] = field(default_factory=list)
    transfers: list[Transfer] = field(default_factory=list)
    tax_collected: float | None = None
    """Taxes less subsidies over the whole run, or None if neither has been paid yet."""

    def record_tax(self, seller_id: int, good: str, amount: float) -> None:
        """Record the tax that a seller paid. A negative `amount` is a subsidy."""
        if amount > 0:
            self.transfers.append(Transfer(seller_id, None, good, amount, "tax"))
        elif amount < 0:
            self.transfers.append(Transfer(None, seller_id, good, -amount, "subsidy"))
        if amount:
            self.tax_collected = (self.tax_collected or 0) + amount
