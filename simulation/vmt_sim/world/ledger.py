"""The trades and transfers of one step."""

from dataclasses import dataclass, field
from typing import Literal

TransferKind = Literal[
    "gift",
    "income",
    "production",
    "consumption",
    "tax",
    "subsidy",
    "tariff",
    "catch tax",
    "effort",
]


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
    kind: TransferKind


@dataclass(slots=True)
class Ledger:
    """The trades and transfers of the current step, and the total tax collected."""

    trades: list[Trade] = field(default_factory=list)
    transfers: list[Transfer] = field(default_factory=list)
    tax_collected: float | None = None
    """Taxes less subsidies over the whole run, or None if neither has been paid yet."""
    catch_tax_collected: float = 0
    """The tax on harvests over the whole run, which is paid in the good that is harvested."""

    def record_tax(
        self, payer_id: int, good: str, amount: float, kind: TransferKind = "tax"
    ) -> None:
        """Record the tax that an agent paid. A negative `amount` is a subsidy."""
        if amount > 0:
            self.transfers.append(Transfer(payer_id, None, good, amount, kind))
        elif amount < 0:
            self.transfers.append(Transfer(None, payer_id, good, -amount, "subsidy"))
        if amount:
            self.tax_collected = (self.tax_collected or 0) + amount
