import math
from statistics import mean, median, pstdev

import pytest

from tests.sim.economics_by_hand import helpful_trades, holdings, run, start, stepping, utility_of

SEEDS = range(10)


def totals(sim):
    return [sum(column) for column in zip(*map(holdings, sim.agents), strict=True)]


def price_of(trade):
    ratio = trade.quantity_from_agent2 / trade.quantity_from_agent1
    return ratio if trade.good_from_agent1 == "apples" else 1 / ratio


def spread_of_substitution_rates(sim):
    rates = [
        agent.utility_function.alpha / agent.utility_function.beta * fish / apples
        for agent in sim.agents
        for apples, fish in [holdings(agent)]
    ]
    return pstdev(map(math.log, rates))


@pytest.mark.parametrize("seed", SEEDS)
def test_barter_among_all_four_families_conserves_goods_and_helps_both_sides(seed):
    endowed = {f"groups.{n}.endowment": {"apples": [0, 30], "fish": [0, 30]} for n in range(4)}
    sim = start("high-density", seed=seed, density=0, **endowed)
    at_start, trades = totals(sim), 0
    for _ in range(30):
        before = [holdings(agent) for agent in sim.agents]
        sim.step()
        assert totals(sim) == at_start
        for trade in sim.executor.get_trades_this_step():
            trades += 1
            for agent in sim.agents[trade.agent1_id], sim.agents[trade.agent2_id]:
                assert utility_of(agent, *holdings(agent)) > utility_of(agent, *before[agent.id])
    assert trades > 20


@pytest.mark.parametrize("seed", SEEDS)
def test_edgeworth_ends_inside_the_lens_where_no_allowed_trade_helps_both(seed):
    tastes = {"groups.0.alpha": [0.2, 0.8], "groups.1.alpha": [0.2, 0.8]} if seed else {}
    sim = start("edgeworth", seed=seed, **tastes)
    endowments = [holdings(agent) for agent in sim.agents]
    assert helpful_trades(*sim.agents, sim.config.trade_limit)
    run(sim, 60 if seed else None)
    assert not helpful_trades(*sim.agents, sim.config.trade_limit)
    for agent, endowment in zip(sim.agents, endowments, strict=True):
        assert utility_of(agent, *holdings(agent)) > utility_of(agent, *endowment)


def test_edgeworth_takes_a_dozen_trades_or_more_one_a_step():
    counts = [len(sim.executor.get_trades_this_step()) for sim in stepping(start("edgeworth"))]
    assert max(counts) == 1
    assert sum(counts) >= 12


@pytest.mark.parametrize("seed", SEEDS)
def test_the_market_closes_in_on_the_competitive_price(seed):
    sim = start("market", seed=seed)
    demand = sum(agent.utility_function.alpha * holdings(agent)[1] for agent in sim.agents)
    supply = sum(agent.utility_function.beta * holdings(agent)[0] for agent in sim.agents)
    competitive, first_spread = demand / supply, spread_of_substitution_rates(sim)
    prices = [
        price_of(trade) for _ in stepping(sim, 70) for trade in sim.executor.get_trades_this_step()
    ]
    assert 1.7 < competitive < 2.3
    assert median(prices[-len(prices) // 5 :]) == pytest.approx(competitive, rel=0.15)
    assert spread_of_substitution_rates(sim) < first_spread / 5


@pytest.mark.parametrize("seed", range(6))
def test_opening_trade_leaves_nobody_worse_off_and_the_mean_far_higher(seed):
    traders = run(start("gains-from-trade", seed=seed)).agents
    loners = run(start("gains-from-trade", seed=seed, **{"phases.1.trade": False})).agents
    assert all(a.utility >= b.utility for a, b in zip(traders, loners, strict=True))
    assert mean(a.utility for a in traders) > 2 * mean(b.utility for b in loners)
