"""Valuation of barter swaps, and the Nash bargaining solution for two agents."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from vmt_sim.economics.preferences import UtilityFunction

# Relative differences below this are rounding error, and count as neither a gain nor a tie-break.
TOLERANCE = 1e-10

SwapTerms = tuple[int, int]
"""A swap, as (units of the first good, units of the second good paid for them)."""

Bargain = tuple[int, int, float, float]
"""An agent's change in each of the two goods, its utility gain, and its partner's utility gain."""


class SwapRules(NamedTuple):
    """The payments allowed for each quantity of the first good, and the seller's tax per unit."""

    payments: tuple[tuple[int, range], ...]
    tax: float


@dataclass(slots=True)
class Appraisal:
    """The utility of an agent's bundle of goods, and the swaps that would raise that utility.

    `buys` and `sells` hold the utility gain from each beneficial purchase or sale of the first
    good. `bid` is the highest price in `buys`, and `ask` is the lowest price in `sells`.
    """

    first: float
    second: float
    utility: float
    marginal_utilities: tuple[float, float]
    buys: dict[SwapTerms, float]
    sells: dict[SwapTerms, float]
    bid: float
    ask: float
    best_gain: float


def appraise(
    preferences: UtilityFunction, first: float, second: float, rules: SwapRules
) -> Appraisal:
    """Compute the utility of holding `first` and `second`, and the gain from each allowed swap."""
    value = preferences.value
    utility = value(first, second)
    min_gain = utility * TOLERANCE
    buys: dict[SwapTerms, float] = {}
    sells: dict[SwapTerms, float] = {}
    bid, ask = 0.0, math.inf
    for units, amounts in rules.payments:
        # Each loop runs from the best price to the worst, so the first refusal ends it.
        for paid in amounts:
            if paid > second or (gain := value(first + units, second - paid) - utility) <= min_gain:
                break
            buys[units, paid] = gain
            if paid > bid * units:
                bid = paid / units
        after_tax = second - rules.tax * units
        for paid in reversed(amounts):
            if units > first or after_tax + paid < 0:
                break
            if (gain := value(first - units, after_tax + paid) - utility) <= min_gain:
                break
            sells[units, paid] = gain
            if paid < ask * units:
                ask = paid / units
    gains = preferences.marginal_utilities(first, second)
    best_gain = max((0.0, *buys.values(), *sells.values()))
    return Appraisal(first, second, utility, gains, buys, sells, bid, ask, best_gain)


def nash_bargaining_terms(buyer: Appraisal, seller: Appraisal) -> SwapTerms | None:
    """Return the swap with the largest product of utility gains. Ties go to the smaller swap."""
    best, to_beat = None, 0.0
    sells = seller.sells
    for terms, gain in buyer.buys.items():
        if terms in sells and (product := gain * sells[terms]) > to_beat:
            best, to_beat = terms, product * (1 + TOLERANCE)
    return best
