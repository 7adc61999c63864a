"""Producers who specialise, and fishers who count their costs."""

import random
from statistics import mean

import pytest

from tests.sim.economics_by_hand import holdings, run, start, stepping, utility_of

FAMILIES = ["cobb_douglas", "perfect_substitutes", "perfect_complements"]


def random_producers(seed):
    rng = random.Random(seed)
    groups = [
        {
            "name": f"group {n}",
            "share": rng.choice([1, 1, 4]),
            "preferences": rng.choice(FAMILIES),
            "productivity": {"apples": rng.randint(n > 0, 20), "fish": rng.randint(1, 20)},
        }
        for n in range(rng.randint(2, 4))
    ]
    return start("comparative-advantage", seed=seed, groups=groups)


def yields_of(sim, agent):
    (group,) = (each for each in sim.config.groups if each.name == agent.kind)
    return group.productivity["apples"], group.productivity["fish"]


def best_on_line(agent, first, second):
    """The greatest utility on the line between these ends, by trying many points."""
    return max(utility_of(agent, first * n / 500, second * (1 - n / 500)) for n in range(501))


def prices_of(sim):
    return [
        (t.quantity_from_agent2 / t.quantity_from_agent1)
        ** (1 if t.good_from_agent1 == "apples" else -1)
        for t in sim.executor.get_trades_this_step()
    ]


@pytest.mark.parametrize("seed", range(30))
def test_each_does_its_best_alone_and_at_the_price_that_clears_the_market(seed):
    sim = run(random_producers(seed), 10)
    alone = [agent.utility for agent in sim.agents]
    for agent in sim.agents:
        (apples, fish), (first, second) = holdings(agent), yields_of(sim, agent)
        assert (apples / first if first else 0) + fish / second == pytest.approx(1)
        assert agent.utility >= best_on_line(agent, first, second) - 1e-9
    prices = prices_of(run(sim, 1))
    assert all(agent.utility >= was - 1e-7 for agent, was in zip(sim.agents, alone, strict=True))
    held = [sum(each) for each in zip(*map(holdings, sim.agents), strict=True)]
    assert held == pytest.approx([*sim.market_series().values()])
    for agent in sim.agents if prices else ():
        (first, second), (apples, fish), price = yields_of(sim, agent), holdings(agent), prices[0]
        income = max(first * price, second)
        assert apples * price + fish == pytest.approx(income, rel=1e-6)
        assert agent.utility >= best_on_line(agent, income / price, income) - 1e-6


def test_one_who_is_better_at_both_gains_at_a_price_between_the_opportunity_costs():
    sim = run(start("comparative-advantage"), 10)
    (more_apples, more_fish), (apples, fish) = (yields_of(sim, agent) for agent in sim.agents[:2])
    assert (more_apples > apples, more_fish > fish) == (True, True)
    alone, prices = [agent.utility for agent in sim.agents], prices_of(run(sim, 1))
    assert prices
    assert all(more_fish / more_apples < price < fish / apples for price in prices)
    assert all(agent.utility > 1.1 * was for agent, was in zip(sim.agents, alone, strict=True))


def fishery(seed, **keys):
    """The sea's mean fullness late in the run, and what fishers and the treasury got in all."""
    sim = start("commons", seed=seed, steps=500, **keys)
    capacity = len(sim.grid.resources)
    stocks = [len(sim.grid.resources) for _ in stepping(sim)]
    kept = sum(holdings(agent)[0] for agent in sim.agents)
    return mean(stocks[300:]) / capacity, kept + sim.market_series().get("catch_tax_collected", 0)


@pytest.mark.parametrize("seed", range(4))
def test_fishing_stops_where_the_catch_just_repays_the_effort_and_the_tax(seed):
    # At a fullness s, a fish takes 0.1 / s in effort. Half full, the sea grows fastest.
    (free, earned_free), (taxed, earned_taxed) = (
        fishery(seed, effort=0.1, catch_tax=tax) for tax in (0, 0.8)
    )
    assert (free, taxed) == (pytest.approx(0.1, abs=0.03), pytest.approx(0.5, abs=0.04))
    assert earned_taxed > 3 * earned_free


def test_what_a_fisher_keeps_and_gives_up_adds_up_to_its_catch():
    sim, given = start("commons", effort=0.1, catch_tax=0.3), {"effort": 0, "catch tax": 0}
    for _ in stepping(sim, 80):
        for transfer in sim.executor.get_transfers_this_step():
            given[transfer.kind] += transfer.quantity
    caught, kept = sim.grid.harvested, sum(holdings(agent)[0] for agent in sim.agents)
    assert (kept + sum(given.values()), given["catch tax"]) == pytest.approx((caught, 0.3 * caught))
