"""The trades made in one period of an auction, and the surpluses that they realised."""

from collections import defaultdict, deque
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vmt_recorder.economics import Market, Policy
from vmt_recorder.model import Floats, FrameColumns
from vmt_recorder.run import RunReader
from vmt_view.diagram import NothingToDrawError
from vmt_view.markets.fills import Sale, period_start, sales_in
from vmt_view.markets.theory import AuctionBook, Traders, social_optimum

_TOLERANCE = 1e-9


class SurplusBars(NamedTuple):
    """Surpluses as bars from `left` to `right`: `top` − `bottom` a unit, which may be a loss."""

    left: Floats
    right: Floats
    bottom: Floats
    top: Floats

    @property
    def total(self) -> float:
        return round(float((self.top - self.bottom) @ (self.right - self.left)), 6) + 0.0


class Surpluses(NamedTuple):
    """Who gained what from a period's trades. The five add up to the greatest possible surplus."""

    buyers: SurplusBars
    sellers: SurplusBars
    revenue: SurplusBars
    lost: SurplusBars
    bystanders: SurplusBars
    """Bars from each unit's social cost to its seller's cost: a loss under an external cost."""


@dataclass(frozen=True, slots=True, eq=False)
class PeriodOutcome:
    """The trades and surpluses of a trading period so far."""

    number: int
    is_over: bool
    sales: Floats
    """The quantity and the price of each trade, in the order in which they were made."""
    surpluses: Surpluses | None
    """None if they are unknown, for the reason in `unknown_because`."""
    unknown_because: str = "some limits are not recorded"


@lru_cache(maxsize=8)
def period_outcome(
    run: RunReader, frame: FrameColumns, market: Market, book: AuctionBook
) -> PeriodOutcome:
    """Return the outcome of the trading period that contains a frame, up to that frame."""
    step, length, first = frame.step, market.period or 1, period_start(market, frame.step)
    held = run.steps_between(first, step)
    if len(held) <= step - first or run.gaps.within(first, step) or 0 < first <= run.first_step:
        cause = f"Some steps of this {market.period_name} are not recorded"
        raise NothingToDrawError(f"{cause}, so its trades are unknown.")
    sales = list(sales_in(market, run.trades_between(first, step) if held else ()))
    number, is_over = (first - 1) // length + 1, step > 0 and step % length == 0
    amounts = np.array([(sale.units, sale.price) for sale in sales]).reshape(-1, 2)
    policies = {at: market.policy_at(at) for at in {step, *(sale.step for sale in sales)}}
    if len({(each.external_cost, each.world_price) for each in policies.values()}) > 1:
        cause = "the world price or the external cost changed between its trades"
        return PeriodOutcome(number, is_over, amounts, None, cause)
    paid_under = [policies[sale.step] for sale in sales]
    return PeriodOutcome(
        number, is_over, amounts, _find_surpluses(book, policies[step], sales, paid_under)
    )


def filled_surpluses(book: AuctionBook, policy: Policy) -> tuple[SurplusBars, SurplusBars]:
    """Return the buyers' and the sellers' surplus on the filled orders of a book."""
    buyers, sellers = (
        np.array((side.ends - side.units, side.ends, side.filled_at, side.prices))[
            :, side.is_filled
        ]
        for side in (book.buyers, book.sellers)
    )
    buyers[2] += policy.buyers_tax
    sellers[2] -= policy.sellers_tax
    return SurplusBars(*buyers), SurplusBars(*sellers[[0, 1, 3, 2]])


def _find_surpluses(
    book: AuctionBook, policy: Policy, sales: list[Sale], policies: list[Policy]
) -> Surpluses | None:
    """Place each sale on its traders' steps, under its own policy. Return None if one fails."""
    # Under a world price, an agent with no limits is the rest of the world.
    at_home = {*book.buyers.ids.tolist(), *book.sellers.ids.tolist()}
    is_closed = policy.world_price is None
    purchases = [(s.buyer, s.units if is_closed or s.buyer in at_home else 0) for s in sales]
    supplies = [(s.seller, s.units if is_closed or s.seller in at_home else 0) for s in sales]
    bought, sold = _place_on_curve(book.buyers, purchases), _place_on_curve(book.sellers, supplies)
    if bought is None or sold is None or (best := social_optimum(book, policy)) is None:
        return None
    prices = np.array([sale.price for sale in sales])
    paid = prices + [each.buyers_tax for each in policies]
    kept = prices - [each.sellers_tax for each in policies]
    costs = book.sellers.prices[sold.order]
    social = book.shifted(costs=policy.external_cost).sellers
    # In a closed market, equal quantities were bought and sold, so any price gives the same total.
    price = best.price if policy.world_price is None else policy.world_price
    lost = [
        _misallocated(book.buyers, bought, best.quantity, price),
        _misallocated(social, sold, best.supplied, price),
    ]
    taxes = np.array((sold.left, sold.right, kept[sold.sale], paid[sold.sale]))
    imports = [sale for sale in sales if not (is_closed or sale.seller in at_home)]
    tariffs = _tariff_bars(imports, float((sold.right - sold.left).sum()), price)
    return Surpluses(
        SurplusBars(bought.left, bought.right, paid[bought.sale], book.buyers.prices[bought.order]),
        SurplusBars(sold.left, sold.right, costs, kept[sold.sale]),
        SurplusBars(*np.hstack((taxes, tariffs))),
        SurplusBars(*np.hstack(lost)),
        SurplusBars(sold.left, sold.right, social.prices[sold.order], costs),
    )


def _tariff_bars(imports: list[Sale], start: float, world_price: float) -> Floats:
    """Return a bar from the world price to the price of each import, side by side from `start`."""
    units, prices = np.array([(sale.units, sale.price) for sale in imports]).reshape(-1, 2).T
    ends = start + units.cumsum()
    return np.array((ends - units, ends, np.full(len(ends), world_price), prices))


class _Placed(NamedTuple):
    """The parts of some sales on a curve: each one's sale, its order, and its two ends."""

    sale: np.ndarray
    order: np.ndarray
    left: Floats
    right: Floats


def _place_on_curve(side: Traders, sales: list[tuple[int, float]]) -> _Placed | None:
    """Spread each (agent, quantity) over the agent's orders, the keenest first."""
    ends, starts = side.ends.tolist(), (side.ends - side.units).tolist()
    orders: dict[int, deque[int]] = defaultdict(deque)
    for order, agent in enumerate(side.ids.tolist()):
        orders[agent].append(order)
    parts = []
    for index, (agent, units) in enumerate(sales):
        while units > _TOLERANCE:
            if not (own := orders[agent]):
                return None
            left = starts[order := own[0]]
            starts[order] = right = min(left + units, ends[order])
            parts.append((index, order, left, right))
            units = units - (right - left) if right < left + units else 0
            if right > ends[order] - _TOLERANCE:
                own.popleft()
    sale, rows, lefts, rights = np.array(parts).reshape(-1, 4).T
    return _Placed(sale.astype(np.int64), rows.astype(np.int64), lefts, rights)


def _misallocated(side: Traders, placed: _Placed, quantity: float, price: float) -> Floats:
    """Return bars from the free market price to each unit that was wrongly traded or untraded."""
    starts = side.ends - side.units
    traded = np.bincount(placed.order, placed.right - placed.left, len(starts))
    ends = starts + np.sort([traded, np.clip(quantity - starts, 0, side.units)], axis=0)
    heights = np.minimum(side.prices, price), np.maximum(side.prices, price)
    return np.vstack((ends, *heights))[:, ends[1] - ends[0] > _TOLERANCE]
