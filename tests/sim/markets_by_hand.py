"""Auctions to run, and their theory worked out by trying every price and every quantity."""

import random
from statistics import mean

from tests.sim.economics_by_hand import stepping
from vmt_sim import Scenario, SimulationCoordinator

VALUES, COSTS = list(range(180, 20, -8)), list(range(22, 180, 8))


def auction(values=VALUES, costs=COSTS, traders="learning", day=20, **keys):
    market = {"values": values, "costs": costs, "traders": traders, "day": day}
    world = {"width": 24, "height": 14, "goods": ["apples", "coins"], "steps": 320}
    return SimulationCoordinator(Scenario.from_dict({**world, "auction": market, **keys}))


def from_day_nine(**settings):
    return [{"step": 161, "set": settings}]


def surplus_of(values, costs, units):
    return sum(sorted(values, reverse=True)[:units]) - sum(sorted(costs)[:units])


def greatest_surplus(values, costs):
    return max(surplus_of(values, costs, n) for n in range(min(len(values), len(costs)) + 1))


def theory(values, costs, tax=0):
    """Units, the least and the greatest price at which nobody is turned away, and the surplus."""
    asks = [cost + tax for cost in costs]

    def units_at(price):
        keen = sum(v > price for v in values), sum(a < price for a in asks)
        willing = sum(v >= price for v in values), sum(a <= price for a in asks)
        return min(willing) if max(keen) <= min(willing) else None

    clearing = {price: n for price in (*values, *asks) if (n := units_at(price)) is not None}
    units = max(clearing.values())
    return units, min(clearing), max(clearing), surplus_of(values, costs, units)


def days_of(sim):
    """Each day's sales, as (value, cost, price), from the trades and the scenario alone."""
    market, days = sim.config.auction, []
    worths = [limit for (limit,) in (*market.buyers, *market.sellers)]
    for _ in stepping(sim):
        if sim.steps % market.day == 1:
            days.append([])
        for trade in sim.executor.get_trades_this_step():
            assert (trade.good_from_agent2, trade.quantity_from_agent2) == ("apples", 1)
            price = trade.quantity_from_agent1
            days[-1].append((worths[trade.agent1_id], worths[trade.agent2_id], price))
    return days


def late_means(seeds, *arguments, **keys):
    """Units, price and surplus in the mean of days 14 to 16."""
    days = [day for seed in seeds for day in days_of(auction(*arguments, seed=seed, **keys))[13:]]
    prices = [price for day in days for _, _, price in day]
    return mean(map(len, days)), mean(prices), mean(sum(v - c for v, c, _ in day) for day in days)


def random_markets(count, seed=5):
    """Values, costs and a tax, of many sizes, scales and slopes. At least 3 units trade."""
    rng = random.Random(seed)
    while count:
        scale = rng.choice([0.1, 1, 1, 10])
        spans = [(20, 200), (60, 200), (100, 130), (10, 300)], [(10, 180), (10, 90), (80, 120)]
        values, costs = (
            [round(scale * rng.uniform(*span), 1) for _ in range(rng.randint(5, 25))]
            for span in map(rng.choice, spans)
        )
        tax = rng.choice([0, 0, 20 * scale])
        if theory(values, costs, tax)[0] >= 3:
            count -= 1
            yield values, costs, tax


def lopsided_markets(count, seed=11):
    """Values, costs and their scale. A side may be flat, steep, tiny or far the longer."""
    rng = random.Random(seed)
    shapes = [(20, 200), (99, 101), (10, 30), (150, 160), (10, 2000), (60, 140)]
    while count:
        scale = rng.choice([0.01, 1, 1, 100])
        values, costs = (
            [round(scale * rng.uniform(*span), 5) for _ in range(rng.choice([1, 3, 8, 20, 40]))]
            for span in rng.choices(shapes, k=2)
        )
        if theory(values, costs)[0]:
            count -= 1
            yield values, costs, scale


def daily_series(sim):
    ends = (sim for _ in stepping(sim) if sim.steps % sim.config.auction.day == 0)
    return [each.market_series() for each in ends]


def best_monopoly(values, costs):
    """The greatest profit and its units, by trying every quantity."""
    values, costs = sorted(values, reverse=True), sorted(costs)
    counts = range(1, min(len(values), len(costs)) + 1)
    return max([(0, 0), *((round(n * values[n - 1] - sum(costs[:n]), 7), n) for n in counts)])
