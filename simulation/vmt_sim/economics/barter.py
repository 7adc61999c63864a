"""Which swaps an agent would accept, and the one that two agents settle on."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

from vmt_sim.economics.preferences import UtilityFunction

# Differences below this share of a value are rounding error: neither a gain nor a tie-break.
TOLERANCE = 1e-10

Terms = tuple[int, int]
"""Units of the first good, and the units of the second that pay for them."""

Bargain = tuple[int, int, float, float]
"""An agent's change in the first good and in the second, its gain, and its partner's gain."""


class SwapRules(NamedTuple):
    """For each number of units, the payments that are allowed; and the seller's tax on a unit."""

    payments: tuple[tuple[int, range], ...]
    tax: float

    @classmethod
    def of(
        cls, limit: int, tax: float = 0, floor: float | None = None, ceiling: float | None = None
    ) -> Self:
        """Allow up to `limit` units a side, at prices from the floor to the ceiling."""

        def payments(units: int) -> range:
            least = max(math.ceil(units * (floor or 0) - TOLERANCE), 1)
            most = limit if ceiling is None else min(int(units * ceiling + TOLERANCE), limit)
            return range(least, most + 1)

        allowed = tuple((units, payments(units)) for units in range(1, limit + 1))
        # A whole tax leaves holdings whole.
        return cls(allowed, int(tax) if tax == int(tax) else tax)


@dataclass(slots=True)
class Appraisal:
    """What one bundle of goods is worth to its holder. It is replaced when the bundle changes.

    `buys` and `sells` hold the gain from each purchase or sale of the first good that would
    strictly help. `bid` is the highest price among the former, `ask` the lowest among the latter.
    """

    first: float
    second: float
    utility: float
    unit_gains: tuple[float, float]
    buys: dict[Terms, float]
    sells: dict[Terms, float]
    bid: float
    ask: float
    best_gain: float


def appraise(
    preferences: UtilityFunction, first: float, second: float, rules: SwapRules
) -> Appraisal:
    """Value a bundle, and every swap from it that the rules allow."""
    value = preferences.value
    utility = value(first, second)
    noise = utility * TOLERANCE
    buys: dict[Terms, float] = {}
    sells: dict[Terms, float] = {}
    bid, ask = 0.0, math.inf
    for units, amounts in rules.payments:
        # Each loop runs from the best price to the worst, so the first refusal ends it.
        for paid in amounts:
            if paid > second or (gain := value(first + units, second - paid) - utility) <= noise:
                break
            buys[units, paid] = gain
            if paid > bid * units:
                bid = paid / units
        taxed = second - rules.tax * units
        for paid in reversed(amounts):
            if units > first or taxed + paid < 0:
                break
            if (gain := value(first - units, taxed + paid) - utility) <= noise:
                break
            sells[units, paid] = gain
            if paid < ask * units:
                ask = paid / units
    gains = preferences.unit_gains(first, second)
    best_gain = max((0.0, *buys.values(), *sells.values()))
    return Appraisal(first, second, utility, gains, buys, sells, bid, ask, best_gain)


def nash_terms(buyer: Appraisal, seller: Appraisal) -> Terms | None:
    """Find the swap with the largest product of gains; of equals, the smallest."""
    best, to_beat = None, 0.0
    sells = seller.sells
    for terms, gain in buyer.buys.items():
        if terms in sells and (product := gain * sells[terms]) > to_beat:
            best, to_beat = terms, product * (1 + TOLERANCE)
    return best
