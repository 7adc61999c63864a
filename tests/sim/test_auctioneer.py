import random

import numpy as np
import pytest

from tests.sim.economics_by_hand import holdings, run, staged, start, stepping, utility_of


def trades_of(sim, steps=None):
    return [trade for _ in stepping(sim, steps) for trade in sim.executor.get_trades_this_step()]


def price_of(trade):
    ratio = trade.quantity_from_agent2 / trade.quantity_from_agent1
    return ratio if trade.good_from_agent1 in ("bread", "apples") else 1 / ratio


def best_utility(agent, bundle, paid, kept):
    """By trying a few thousand amounts to buy or to sell."""
    first, second = bundle
    buys = [(first + n, max(second - n * paid, 0)) for n in np.linspace(0, second / paid, 1500)]
    sales = [(first - n, second + n * kept) for n in np.linspace(0, first, 1500) if kept > 0]
    return max(utility_of(agent, *each) for each in buys + sales)


def test_ann_and_bob_reach_the_competitive_allocation_and_another_after_a_gift():
    sim = start("second-welfare-theorem")
    for steps, wine, bread in ((19, (45, 55), (95, 5)), (21, None, None)):
        if wine is None:
            (ann, bob), gift = map(holdings, sim.agents), 40
            wine, bread = (ann[1], bob[1]), (ann[0] - gift, bob[0] + gift)
        price = (0.4 * wine[0] + 0.6 * wine[1]) / (0.6 * bread[0] + 0.4 * bread[1])
        wealth = price * bread[0] + wine[0]
        (trade,) = trades_of(sim, steps)
        assert price_of(trade) == pytest.approx(price, rel=0.002)
        assert holdings(sim.agents[0]) == pytest.approx(
            (0.4 * wealth / price, 0.6 * wealth), abs=0.1
        )
        if steps == 19:
            assert holdings(sim.agents[0]) == pytest.approx((58.8, 76.3), abs=0.1)


@pytest.mark.parametrize("seed", range(24))
def test_in_random_economies_each_gets_the_best_that_it_can_afford_at_one_price(seed):
    rng = random.Random(seed)
    families = [{}, {"preferences": "perfect_substitutes"}, {"preferences": "leontief"}]
    families += [{"preferences": "ces", "rho": rho} for rho in (-2, 0.5, 1)]
    group = {"alpha": [0.2, 0.8], "endowment": {"apples": [5, 99], "fish": [5, 99]}}
    cast = [
        (0, 0, group),
        *((1, 1, group | rng.choice(families)) for _ in range(rng.randint(1, 8))),
    ]
    tax = rng.choice([0, 0, 0.1])
    sim = staged(*cast, exchange="auctioneer", tax=tax, seed=seed)
    before = list(map(holdings, sim.agents))
    trades = trades_of(sim, 60)
    price = sim.serialize()["price"]
    assert [price_of(trade) for trade in trades] == pytest.approx([price] * len(trades))
    assert sim.market_series().keys() <= {"tax_collected"}, "it is still calling prices"
    for agent, bundle in zip(sim.agents, before, strict=True):
        assert agent.utility >= best_utility(agent, bundle, price, price - tax) * 0.997
    assert all(t.agent1_utility_after >= t.agent1_utility_before for t in trades)
    assert all(t.agent2_utility_after >= t.agent2_utility_before for t in trades)
    collected = sim.market_series().get("tax_collected", 0)
    after = np.sum(list(map(holdings, sim.agents)), axis=0)
    assert after == pytest.approx(np.sum(before, axis=0) - (0, collected))


@pytest.mark.parametrize(("key", "price"), [("price_ceiling", 0.5), ("price_floor", 1.5)])
def test_at_a_binding_limit_the_short_side_gets_all_that_it_wants(key, price):
    sim = start("second-welfare-theorem", changes=[], **{key: price})
    (trade,) = trades_of(sim)
    supply, demand = 95 - 0.4 * (95 + 45 / price), 0.6 * (5 + 55 / price) - 5
    assert price_of(trade) == pytest.approx(price)
    assert trade.quantity_from_agent1 == pytest.approx(min(supply, demand), abs=0.05)


def test_foragers_come_back_to_market_and_only_while_trade_is_open():
    sim = start("gains-from-trade", exchange="auctioneer")
    steps = [sim.steps for _ in stepping(sim, 260) if sim.executor.get_trades_this_step()]
    assert len(steps) >= 3
    assert steps[0] >= 150
    assert min(np.diff(steps)) > 20


def test_a_ceiling_of_nothing_and_a_world_without_goods_are_empty_markets():
    assert trades_of(start("second-welfare-theorem", changes=[], price_ceiling=0)) == []
    sim = run(staged((0, 0, {}), (1, 1, {}), exchange="auctioneer"), 3)
    assert list(map(holdings, sim.agents)) == [(0, 0), (0, 0)]
