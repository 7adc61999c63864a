"""A class's double auction as data, and what theory says of each of its rounds."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from vmt_recorder.wording import format_number


class MarketEvent(NamedTuple):
    """One row of the trades' table: a trade of one unit at `price`, a bid or an ask, or several.

    `buyer` and `seller` are traders' ids.
    """

    buyer: int | None
    seller: int | None
    price: float | None
    bid: float | None = None
    ask: float | None = None


class Sale(NamedTuple):
    """A trade, with the buyer's value and the seller's cost for the unit that was traded."""

    buyer: int
    seller: int
    price: float
    value: float
    cost: float


@dataclass(frozen=True, slots=True)
class MarketRound:
    """One round: each buyer's values and each seller's costs by id, the best first, and events."""

    number: int
    values: Mapping[int, Sequence[float]]
    costs: Mapping[int, Sequence[float]]
    events: Sequence[MarketEvent] = ()

    def sales(self) -> Iterator[Sale | None]:
        """Yield each event's sale, or None for a quote. A trader uses its best unit first."""
        traded = Counter[int]()
        for buyer, seller, price, *_ in self.events:
            if buyer is None or seller is None or price is None:
                yield None
                continue
            value, cost = self.values[buyer][traded[buyer]], self.costs[seller][traded[seller]]
            traded.update((buyer, seller))
            yield Sale(buyer, seller, price, value, cost)

    @property
    def demand(self) -> list[float]:
        """The value of every unit, the highest first."""
        return sorted((value for own in self.values.values() for value in own), reverse=True)

    @property
    def supply(self) -> list[float]:
        """The cost of every unit, the lowest first."""
        return sorted(cost for own in self.costs.values() for cost in own)

    def results(self) -> dict[str, float]:
        """Return the round's series. `efficiency` is the percentage of the greatest surplus."""
        sales = list(filter(None, self.sales()))
        greatest = sum(max(v - c, 0) for v, c in zip(self.demand, self.supply, strict=False))
        gained = sum(sale.value - sale.cost for sale in sales)
        results = {"efficiency": 100 * gained / greatest} if greatest else {}
        results["units_sold"] = len(sales)
        if sales:
            results["buyers_price"] = sum(sale.price for sale in sales) / len(sales)
        results["buyers_surplus"] = sum(sale.value - sale.price for sale in sales)
        results["sellers_surplus"] = sum(sale.price - sale.cost for sale in sales)
        results["deadweight_loss"] = greatest - gained
        return {name: round(value, 6) + 0.0 for name, value in results.items()}

    def describe_equilibrium(self) -> str:
        """Return the competitive quantity and price, as in "10 at 100 to 102"."""
        demand, supply = self.demand, self.supply
        units = sum(value >= cost for value, cost in zip(demand, supply, strict=False))
        if not units:
            return "no trade"
        low = max([supply[units - 1], *demand[units : units + 1]])
        high = min([demand[units - 1], *supply[units : units + 1]])
        return f"{units:,} at {' to '.join(dict.fromkeys(map(format_number, (low, high))))}"


@dataclass(frozen=True, slots=True)
class ClassMarket:
    """The rounds of a class's market. `names` are by id, and `report` says how it was read.

    `period` is the number of steps in each round.
    """

    names: Mapping[int, str]
    rounds: Sequence[MarketRound]
    period: int
    report: Sequence[str] = ()

    def with_events(self, events: Sequence[Sequence[MarketEvent]]) -> Self:
        """Return the same market, played by nameless traders with these events in each round."""
        pairs = zip(self.rounds, events, strict=True)
        return replace(self, names={}, rounds=[replace(each, events=own) for each, own in pairs])
