"""Computing a double auction's daily series, such as units sold, prices and surpluses."""

from collections.abc import Sequence
from dataclasses import dataclass

from vmt_sim.markets.traders import Trader

SERIES_NAMES = (
    *("units_sold", "buyers_price", "sellers_price", "buyers_surplus", "sellers_surplus"),
    *("tax_revenue", "deadweight_loss", "imports", "external_damage"),
)


@dataclass(slots=True)
class DayTotals:
    """Today's tariff revenue and harm to bystanders, which no trader's own deals record."""

    tariffs: float = 0
    damage: float = 0

    def statistics(self, traders: Sequence[Trader], greatest_surplus: float) -> dict[str, float]:
        """Return the day's value of each series. A day without trade has no prices."""
        bought = [deal for each in traders if each.is_buyer for deal in each.deals]
        sold = [deal for each in traders if not each.is_buyer for deal in each.deals]
        gains = {
            "buyers_surplus": sum(deal.surplus for deal in bought),
            "sellers_surplus": sum(deal.surplus for deal in sold),
            "tax_revenue": sum(deal.tax for deal in (*bought, *sold)) + self.tariffs,
        }
        measures = gains | {
            "units_sold": len(bought),
            "deadweight_loss": greatest_surplus - sum(gains.values()) + self.damage,
            "imports": len(bought) - len(sold),
            "external_damage": self.damage,
        }
        if bought:
            measures["buyers_price"] = sum(deal.price + deal.tax for deal in bought) / len(bought)
        if sold:
            measures["sellers_price"] = sum(deal.price - deal.tax for deal in sold) / len(sold)
        return {name: round(value, 6) + 0.0 for name, value in measures.items()}
