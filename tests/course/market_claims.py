"""Each scene of the lessons on an auction: its numbers, and a check of what it claims."""

import numpy as np
import pytest

from tests.course.facts import about

VALUES, COSTS = np.arange(180, 20, -8), np.arange(22, 180, 8)


class Day:
    """Twenty steps of an auction. Buyer n has the nth value, and seller 20 + n the nth cost."""

    def __init__(self, facts, number, *, values=VALUES, costs=COSTS, on_sellers=0, on_buyers=0):
        steps = 20 * number - 19, 20 * number
        trades, prices = facts.trades(*steps), facts.prices(*steps)
        is_home = np.array([trade.agent2_id < 40 for trade in trades], bool)
        self.buyers = sorted(trade.agent1_id for trade in trades)
        self.sellers = sorted(trade.agent2_id - 20 for trade in trades if trade.agent2_id < 40)
        self.prices, self.sold, self.imports = prices, len(prices), int((~is_home).sum())
        paid, kept = prices + on_buyers, prices[is_home] - on_sellers
        self.paid, self.kept = (paid.mean(), kept.mean()) if trades else (None, None)
        self.buyers_gain = values[self.buyers].sum() - paid.sum()
        self.sellers_gain = kept.sum() - costs[self.sellers].sum()
        self.gain = self.buyers_gain + self.sellers_gain


def clearing(values=VALUES, costs=COSTS):
    """The quantity, and the middle of the prices, at which as many would buy as sell."""
    prices = np.arange(0.25, 250, 0.5)
    wanted = [((p < values).sum(), (costs < p).sum()) for p in prices]
    clears = [buy == sell for buy, sell in wanted]
    return wanted[clears.index(True)][0], prices[clears].mean()


UNITS, PRICE = clearing()


def _opens_on_trades(says, phrase, *numbers):
    now = says(phrase, *numbers)
    assert now.scene.view.panel is None
    assert len(now.trades(now.first + 1)) >= 4
    return now


def _settled_day(now, **market):
    day = Day(now, 8, **market)
    assert day.buyers == day.sellers == list(range(UNITS))
    return day


def supply_and_demand(says):
    _opens_on_trades(says, "a bid", 20, 20)

    def gains(now):
        value, cost, price = VALUES[0], COSTS[0], now.prices(2)[0]
        sums = value, price, value - price, cost, price, cost, price - cost
        return map(about, (price, value, *sums))

    now = says("both gain", gains)
    assert now.scene.view.selection == (0, 20)
    now.swap()
    assert says("the demand curve", VALUES[0]).points == [(0.5, VALUES[0])]
    assert says("the supply curve", COSTS[0]).points == [(0.5, COSTS[0])]
    says("At what price")
    says("the equilibrium", UNITS, PRICE)
    first = Day(says("still off"), 1)
    assert (abs(first.prices - PRICE) > 3).mean() > 0.5
    says("by themselves?")
    settled = _settled_day(says("every price is close", 8, PRICE))
    assert abs(settled.prices - PRICE).max() <= 3
    fewer, dearer = clearing(costs=COSTS + 48)
    says("by that much?", 48)
    now = says("No, only by", dearer - PRICE, UNITS, PRICE, fewer, dearer)
    assert [now.agents()[n].attributes["value"] for n in range(20)] == list(VALUES)
    says("the traders find the new", fewer, pytest.approx(dearer, abs=2))


def _scarce_oil(now, demand_slope):
    """Return the numbers of a rise in costs, which the traders must have followed."""
    values = (PRICE + demand_slope * (VALUES - PRICE)).clip(0)
    costs = PRICE + (COSTS - PRICE) / 2
    (units, price), (fewer, dearer) = clearing(values, costs), clearing(values, costs + 48)
    for day, expected in ((Day(now, 8), (units, price)), (Day(now, 12), (fewer, dearer))):
        assert (day.sold, day.paid) == pytest.approx(expected, rel=0.03)
    rise, fall = 100 * (dearer / price - 1), 100 * (1 - fewer / units)
    places = units, about(price), fewer, about(dearer)
    return about(rise), about(fall), round(fall / rise, 1), places, (fewer * dearer, units * price)


def elasticity(says):
    now = _opens_on_trades(says, "no buses")
    rise, fall, size, places, revenues = _scarce_oil(now, 2.5)
    says("demand is steep", *places[:2])
    says("the larger percentage", 48)
    says("The price.", rise, fall, *places)
    says("called inelastic", 1, fall, rise, size)
    assert size < 1
    rise, fall, size, places, other_revenues = _scarce_oil(says("has buses"), 0.5)
    says("called elastic", rise, fall, size, 1, *places)
    assert size > 1
    says("total revenue")
    says("Only where demand is inelastic", *map(about, (*revenues, *other_revenues)))
    assert revenues[0] > revenues[1]
    assert other_revenues[0] < other_revenues[1]


def tax(says):
    now = _opens_on_trades(says, "no tax yet")
    free, taxed = _settled_day(now), Day(now, 12, on_sellers=40)
    buyers, sellers = taxed.paid - free.paid, free.kept - taxed.kept
    says("their surpluses", UNITS, *map(about, (free.paid, free.buyers_gain, free.sellers_gain)))
    says("buyers’ pockets", 40)
    says("About half", *map(about, (buyers, sellers, taxed.paid, taxed.kept)))
    assert abs(buyers - 20) < 4
    price = taxed.prices[0]
    assert says("one taxed sale", about(price), 40, about(price - 40)).swap()
    swapped = Day(says("make the buyers hand over"), 12, on_buyers=40)
    says("No. The price falls", taxed.sold, about(swapped.paid), about(swapped.kept))
    assert swapped.sold == taxed.sold
    assert abs(swapped.paid - free.paid - 20) < 4
    says("gets most of that", taxed.sold, 40, 40 * taxed.sold)
    assert free.gain - taxed.gain > 40 * taxed.sold > (free.gain - taxed.gain) / 2
    says("sales have stopped", UNITS - taxed.sold)
    lost = [(VALUES[n], COSTS[n], VALUES[n] - COSTS[n]) for n in range(taxed.sold, UNITS)]
    says("Nobody.", 40, about(free.gain - taxed.gain - 40 * taxed.sold), *np.ravel(lost))
    assert all(0 < gain < 40 for *_, gain in lost)


def price_ceiling(says):
    now = _opens_on_trades(says, "free market")
    free, days = _settled_day(now), [Day(now, number) for number in range(9, 17)]
    says("who would pay the most", UNITS, about(free.paid))
    says("a price ceiling", 70)
    says("how many want", 70)
    wanted, offered = (VALUES >= 70).sum(), (COSTS <= 70).sum()
    says("a shortage", wanted, offered, offered, wanted)
    assert {day.sold for day in days} == {offered}
    says("luck decides")
    left_out, served = min(set(range(20)) - set(days[0].buyers)), days[0].buyers[-1]
    now = says("No. Today", VALUES[left_out], VALUES[served])
    assert now.points == [(n + 0.5, VALUES[n]) for n in (left_out, served)]
    assert left_out < served
    lottery = offered * (VALUES[:wanted].mean() - 70)
    shown = (
        free.buyers_gain,
        free.sellers_gain,
        days[-1].buyers_gain,
        lottery,
        days[-1].sellers_gain,
    )
    says("happens to be served", *map(about, shown))
    assert len({tuple(day.buyers) for day in days}) > 4
    assert all(day.sellers_gain == days[0].sellers_gain < free.sellers_gain for day in days)
    least = (VALUES - COSTS)[offered:UNITS].sum()
    best, today = (VALUES[:offered] - 70).sum(), days[-1].buyers_gain
    says("deadweight loss", UNITS - offered, offered, best, today, best - today, least)
    assert free.gain - days[-1].gain > least


def minimum_wage(says):
    market = {"values": np.arange(24.5, 5, -1), "costs": np.arange(5.5, 25)}
    now = _opens_on_trades(says, "bargain over the wage")
    free, floored = _settled_day(now, **market), Day(now, 9, **market)
    says("that is supply", *clearing(**market))
    says("a price floor", 18)
    jobs, workers = (market["values"] >= 18).sum(), (market["costs"] <= 18).sum()
    says("unemployed", workers, jobs, workers - jobs, jobs, workers)
    says("two parts", *(UNITS - jobs, workers - UNITS) * 2, UNITS)
    says("luck decides who is hired")
    displaced = len(set(free.sellers) - set(floored.sellers))
    says("Some are", jobs, 18, clearing(**market)[1], UNITS, displaced)
    assert (floored.sold, floored.kept) == (jobs, 18)
    least = (market["values"] - market["costs"])[jobs:UNITS].sum()
    best = (18 - market["costs"][:jobs]).sum()
    says("the most willing", about(free.sellers_gain), about(floored.sellers_gain), best)
    gains = best - floored.sellers_gain, floored.buyers_gain, free.buyers_gain
    says("employers gain less", *map(about, gains), least)
    assert floored.buyers_gain < free.buyers_gain


def tariff(says):
    now = _opens_on_trades(says, "small, simulated country", 49)
    assert now.agents()[now.notes[0].agent].kind == "world"
    free, taxed = Day(now, 8), Day(now, 12)
    used, made = (VALUES > 49).sum(), (COSTS < 49).sum()
    says("are imported", used, made, used - made)
    says("made at home?", 32)
    says("the whole tariff", 49 + 32)
    assert (taxed.kept, free.kept) == (81, 49)
    counts = free.imports, taxed.imports, len(taxed.sellers), made, taxed.sold, used
    says("make more, and buyers use less", *counts)
    loss, gain = free.buyers_gain - taxed.buyers_gain, taxed.sellers_gain - free.sellers_gain
    revenue = 32 * taxed.imports
    says("or go without", taxed.imports, 32, revenue)
    assert gain > 0
    says("gain or lose?")
    now = says("It loses", loss, gain, revenue, loss - gain - revenue)
    (made_dearly, _), (not_bought, _) = now.points
    assert loss > gain + revenue
    assert 49 < COSTS[int(made_dearly)] < 81
    assert 49 < VALUES[int(not_bought)] < 81


def externality(says):
    now = _opens_on_trades(says, "harm to bystanders", 48)
    free, taxed = _settled_day(now), Day(now, 12, on_sellers=48)
    says("where demand meets supply", UNITS)
    says("negative externality", UNITS, 48, 48 * UNITS)
    says("best for society?")
    net = VALUES - COSTS - 48
    best = (net > 0).sum()
    loss, last = -net[best:UNITS].sum(), (VALUES[UNITS - 1], COSTS[UNITS - 1])
    says("deadweight loss", best, UNITS - best, loss, *last, 48)
    says("Will this one?", 48)
    says("Pigouvian tax", best, best, about(taxed.paid))
    assert taxed.buyers == taxed.sellers == list(range(best))
    revenue, spared = 48 * best, 48 * (UNITS - best)
    lost = about(free.gain - taxed.gain)
    parts = revenue, UNITS - best, 48, spared, lost
    says("society gains", *parts, revenue, spared, lost, loss, about(taxed.gain), about(free.gain))
    assert revenue + spared - (free.gain - taxed.gain) == pytest.approx(loss)


def monopoly(says):
    now = _opens_on_trades(says, "sellers compete")
    free, merged = _settled_day(now), Day(now, 12)
    says("is sold", UNITS, *map(about, (free.paid, free.buyers_gain, free.sellers_gain)))
    says("act as one firm")
    revenues = VALUES * np.arange(1, 21)
    sold = int((revenues - COSTS.cumsum()).argmax()) + 1
    price, (value, cost) = VALUES[sold - 1], (VALUES[sold], COSTS[sold])
    says("It tries a few prices", sold, price)
    assert (merged.sold, merged.paid) == (sold, price)
    assert min(Day(now, number).sold for number in (9, 10, 11)) < sold
    says("not sell it?", value, cost)
    cut, added = price - value, revenues[sold] - revenues[sold - 1]
    says("less than it costs", cut, sold, added, value, sold, cut, added, cost)
    assert added < cost < value
    says("marginal revenue", price, merged.sellers_gain)
    gains = merged.sellers_gain, free.sellers_gain, merged.sellers_gain - free.sellers_gain
    says("by merging", *map(about, gains))
    loss = (VALUES - COSTS)[sold:UNITS].sum()
    says("goes to nobody", about(free.buyers_gain - merged.buyers_gain), loss, UNITS - sold, loss)
