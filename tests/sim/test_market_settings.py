"""Each setting of an auction against theory that is worked out here, in random lopsided markets."""

import random
import re
from itertools import pairwise
from statistics import mean

import pytest

from tests.sim.economics_by_hand import run, start
from tests.sim.markets_by_hand import (
    COSTS,
    VALUES,
    auction,
    best_monopoly,
    daily_series,
    days_of,
    from_day_nine,
    lopsided_markets,
    surplus_of,
    theory,
)
from vmt_sim import ScenarioError, load_scenario

MARKETS = list(lopsided_markets(24))
each_market = pytest.mark.parametrize(("values", "costs", "scale"), MARKETS)


def after_change(values, costs, settings, seeds=range(3), **keys):
    """The series of days 4 and 5 after a change on day 5, for each seed."""
    keys = {"changes": [{"step": 21, "set": settings}], "steps": 45, "day": 5, **keys}
    return [d for n in seeds for d in daily_series(auction(values, costs, seed=n, **keys))[7:]]


def assert_near(days, units, low, high, price="buyers_price"):
    assert {day["units_sold"] for day in days} == {units}
    if units:
        assert 0.97 * low <= mean(day[price] for day in days) <= 1.03 * high


@each_market
def test_traders_are_at_the_equilibrium_on_the_fourth_day_of_a_run(values, costs, scale):
    days = [daily_series(auction(values, costs, seed=n, steps=20, day=5))[3] for n in range(4)]
    assert_near(days, *theory(values, costs)[:3])


@each_market
@pytest.mark.parametrize("change", [(30, 0, 0), (0, 40, 0), (0, 0, 25), (0, 0, -8), (-9, 9, 5)])
def test_they_are_there_again_four_days_after_a_change(values, costs, scale, change):
    up, dearer, tax = (scale * each for each in change)
    days = after_change(values, costs, {"value_shift": up, "cost_shift": dearer, "tax": tax})
    moved = [max(value + up, 0) for value in values], [cost + dearer for cost in costs]
    assert_near(days, *theory(*moved, tax)[:3])


@pytest.mark.parametrize("step", range(42, 61, 3))
@pytest.mark.parametrize("before", [{"price_ceiling": 50}, {"monopoly": True}, {"tax": 90}])
def test_a_change_in_the_middle_of_a_day_leaves_no_lasting_error(step, before):
    lifted = [{"step": step, "set": dict.fromkeys(before, "none")}]
    days = daily_series(auction(seed=step, steps=160, changes=lifted, **before))
    assert_near(days[6:], 10, 100, 102)


@each_market
def test_a_tax_on_buyers_has_the_effects_of_one_on_sellers(values, costs, scale):
    units, low, high, _ = theory(values, costs, tax := 20 * scale)
    days = after_change(values, costs, {"tax": tax, "tax_on": "buyers"})
    assert_near(days, units, low, high)
    for day in days if units else ():
        assert day["buyers_price"] - day["sellers_price"] == pytest.approx(tax, abs=1e-5)
        assert day["tax_revenue"] == pytest.approx(units * tax)


def test_buyers_hand_over_a_tax_that_is_on_them():
    sim, payers = auction(tax=40, tax_on="buyers"), set()
    for _ in range(20):
        taxes = [t for t in run(sim, 1).executor.get_transfers_this_step() if t.kind == "tax"]
        payers |= {sim.agents[tax.giver_id].kind for tax in taxes}
    assert payers == {"buyers"}


@pytest.mark.parametrize(("demand", "supply"), [(3, 1), (0.5, 2), (1, 0.25)])
def test_a_slope_turns_a_curve_about_the_equilibrium_and_moves_a_tax(demand, supply):
    values, costs = list(range(1400, 600, -8)), list(range(602, 1400, 8))
    slopes = {"demand_slope": demand, "supply_slope": supply}
    assert_near(after_change(values, costs, slopes), 50, 1001, 1001)
    taxed = mean(day["buyers_price"] for day in after_change(values, costs, {"tax": 200}, **slopes))
    assert (taxed - 1001) / 200 == pytest.approx(demand / (demand + supply), abs=0.07)


@each_market
@pytest.mark.parametrize("damage", [30, -10])
def test_an_external_cost_is_ignored_until_a_tax_of_its_size(values, costs, scale, damage):
    damage, units = damage * scale, theory(values, costs)[0]
    counts = range(min(len(values), len(costs)) + 1)
    best = max(surplus_of(values, costs, n) - n * damage for n in counts)
    for day in after_change(values, costs, {"external_cost": damage}, seeds=[1]):
        lost = best - surplus_of(values, costs, units) + units * damage
        found = day["units_sold"], day["external_damage"], day["deadweight_loss"]
        assert found == pytest.approx((units, units * damage, lost), abs=1e-5)
    corrected = after_change(values, costs, {"tax": damage}, seeds=[1], external_cost=damage)
    assert [day["deadweight_loss"] for day in corrected] == pytest.approx([0, 0], abs=1e-5)


@each_market
@pytest.mark.parametrize(("world", "tariff"), [(0.6, 0), (0.6, 0.2), (0.6, 0.9), (1.4, 0.2)])
def test_trade_with_the_world_and_a_tariff(values, costs, scale, world, tariff):
    _, low, high, _ = theory(values, costs)
    world, tariff = (round(each * (low + high) / 2, 4) + 1e-5 for each in (world, tariff))
    price = min(max((low + high) / 2, world), world + tariff)
    bought = [value for value in values if value >= price]
    sold = [cost for cost in costs if cost <= price]
    imports = len(bought) - len(sold)
    # Each triangle is the gains of the units that free trade would have bought or not made.
    triangles = sum(each - world for each in (*values, *costs) if world < each < price)
    days = after_change(values, costs, {"world_price": world, "tariff": tariff})
    assert_near(days, len(bought), *((price, price) if imports else (low, high)))
    for day in days:
        found = day["imports"], day["tax_revenue"], day["deadweight_loss"]
        assert found == pytest.approx((imports, tariff * max(imports, 0), triangles), abs=1e-4)


@each_market
@pytest.mark.parametrize("tax", [0, 10])
def test_a_monopoly_finds_the_greatest_profit(values, costs, scale, tax):
    profit, units = best_monopoly(values, [cost + tax * scale for cost in costs])
    for day in after_change(values, costs, {"monopoly": True, "tax": tax * scale}, seeds=[1]):
        assert (day["sellers_surplus"], day["units_sold"]) == pytest.approx((profit, units))


@pytest.mark.parametrize("side", ["sellers", "buyers"])
def test_a_monopoly_that_knows_demand_answers_a_tax_at_once(side):
    sim = auction(monopoly=True, tax_on=side, changes=from_day_nine(tax=40), steps=180)
    day, (profit, units) = daily_series(sim)[-1], best_monopoly(VALUES, [c + 40 for c in COSTS])
    assert (day["sellers_surplus"], day["buyers_price"]) == (profit, VALUES[units - 1])


def test_a_ceiling_raises_a_monopolys_output_until_it_is_below_the_competitive_price():
    outputs = [
        after_change(VALUES, COSTS, {"price_ceiling": ceiling}, monopoly=True)[-1]["units_sold"]
        for ceiling in (200, 116, 101, 60)
    ]
    assert outputs == [7, 9, 10, 5]


@pytest.mark.parametrize(
    ("settings", "side", "willing"), [({"price_ceiling": 70}, 0, 14), ({"price_floor": 140}, 1, 15)]
)
def test_the_long_side_is_served_by_luck(settings, side, willing):
    runs = (auction(seed=n, day=4, steps=400, **settings) for n in range(4))
    days = [{sale[side] for sale in day} for sim in runs for day in days_of(sim)]
    chance, traders = len(days[0]) / willing, set().union(*days)
    assert len(traders) == willing
    for trader in traders:
        assert mean(trader in day for day in days) == pytest.approx(chance, abs=0.09)
    again = mean(len(a & b) / len(a) for a, b in pairwise(days))
    assert again == pytest.approx(chance, abs=0.04)


@pytest.mark.parametrize("traders", ["learning", "zero_intelligence"])
@pytest.mark.parametrize("seed", range(6))
def test_a_trader_with_several_units_trades_its_best_first_and_never_at_a_loss(traders, seed):
    rng = random.Random(seed)
    values, costs = (
        [rng.sample(range(20, 200), rng.randint(1, 4)) for _ in range(5)] for _ in "vc"
    )
    sim = run(auction(values, costs, traders, seed=seed), 100)
    for agent, listed in zip(sim.agents, values + costs, strict=True):
        best_first = sorted(listed, reverse=agent.is_buyer)[: len(agent.deals)]
        assert [deal.limit for deal in agent.deals] == best_first
        assert all(deal.surplus >= 0 for deal in agent.deals)
    if traders == "learning":
        flat = ([limit for own in side for limit in own] for side in (values, costs))
        assert_near([sim.market_series()], *theory(*flat)[:3])


def test_straight_curves_give_the_run_of_the_listed_traders():
    curves = {
        "auction.demand": {"first": 180, "last": 28, "units": 20},
        "auction.supply": {"first": 22, "last": 174, "units": 20},
    }
    straight, listed = run(start("tax", **curves), 60), run(start("tax"), 60)
    assert straight.config.auction.values is None
    assert straight.serialize()["agents"] == listed.serialize()["agents"]


@pytest.mark.parametrize(
    ("name", "keys", "agent", "reason"),
    [
        ("tax", {}, 8, r"The tax of 40 lifts the lowest ask to 1[12]\d, above its value of 116"),
        ("tax", {}, 15, r"Its value is 60, and the lowest ask today was"),
        (
            "tax",
            {"tax_on": "buyers"},
            28,
            r"The tax of 40 lowers the highest bid to [\d.]+, below",
        ),
        ("tariff", {}, 13, "The tariff of 32 lifts the lowest ask to 81, above its value of 76"),
        ("tariff", {}, 30, "Its cost is 102, and anyone can import at 81"),
        ("monopoly", {}, 8, "Its value is 116. The monopoly asks 132 today, which earns it the"),
        ("minimum-wage", {}, 9, "Would buy at 15.5, but the floor is 18"),
    ],
)
def test_an_account_gives_the_policy_as_a_cause_only_where_it_is_one(name, keys, agent, reason):
    assert re.search(reason, run(start(name, **keys)).agents[agent].last_decision.reason)


@pytest.mark.parametrize(
    ("name", "keys", "words"),
    [
        ("tariff", {"monopoly": True}, ("monopoly", "world_price")),
        ("tariff", {"tax": 5}, ("tax", "world_price")),
        ("tariff", {"price_floor": 0}, ("price_floor", "world_price")),
        ("monopoly", {"world_price": 50}, ("monopoly", "world_price", "from step 161")),
        ("tax", {"tariff": 5}, ("tariff", "world_price")),
        ("tax", {"changes": from_day_nine(tariff=5)}, ("tariff", "world_price", "step 161")),
        ("tax", {"demand_slope": 0}, ("demand_slope", "0")),
        ("tax", {"supply_slope": -1}, ("supply_slope",)),
        ("tax", {"tax_on": "robots"}, ("tax_on", "sellers", "buyers")),
        ("tax", {"auction.costs": [[]]}, ("costs", "1 to 50 units")),
        ("tax", {"auction.demand": {"first": 1, "last": 9, "units": 3}}, ("demand", "first")),
        ("tax", {"auction.words": {"buyers": "Sellers"}}, ("words", "rename")),
        ("tax", {"effort": 0.1}, ("effort", "auction")),
        ("monopoly", {"auction.traders": "unconstrained"}, ("monopoly", "learning")),
        ("market", {"monopoly": True}, ("monopoly", "barter")),
        ("market", {"catch_tax": 0.1}, ("catch_tax", "logistic")),
        ("commons", {"catch_tax": 2}, ("catch_tax", "1")),
        ("comparative-advantage", {"tax": 1}, ("tax", "production")),
        (
            "comparative-advantage",
            {"groups.0.productivity": {"fish": 0}},
            ("productivity", "nothing"),
        ),
        ("comparative-advantage", {"groups.0.productivity": {"figs": 1}}, ("productivity", "figs")),
    ],
)
def test_what_is_not_modelled_is_refused_by_name(name, keys, words):
    with pytest.raises(ScenarioError) as caught:
        load_scenario(name, keys)
    assert all(word in str(caught.value) for word in words), caught.value
