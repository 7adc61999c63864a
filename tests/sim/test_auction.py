from statistics import mean

import pytest

from tests.sim.economics_by_hand import run, start, stepping
from tests.sim.markets_by_hand import (
    COSTS,
    VALUES,
    auction,
    days_of,
    from_day_nine,
    greatest_surplus,
    late_means,
    random_markets,
    theory,
)

SEEDS = range(12)


def errors(found, values, costs, tax):
    """In units, in shares of the nearest competitive price, and in shares of the surplus."""
    (units, price, surplus), (ideal, low, high, most) = found, theory(values, costs, tax)
    return abs(units - ideal), max(price / high - 1, 1 - price / low, 0), abs(surplus / most - 1)


def test_the_theory_of_these_tests_gives_the_textbook_answers():
    assert theory(VALUES, COSTS) == (10, 100, 102, 860)
    assert theory(VALUES, COSTS, 40) == (8, 118, 124, 816)


@pytest.mark.parametrize("tax", [0, 40, -30, 80, 140])
def test_learning_traders_come_close_to_theory(tax):
    found = late_means(SEEDS, changes=from_day_nine(tax=tax))
    units, price, surplus = errors(found, VALUES, COSTS, tax)
    assert (units, price <= 0.01, surplus) == (0, True, 0), found


def test_zero_intelligence_keeps_most_of_the_surplus_and_no_constraint_little():
    assert late_means(SEEDS, traders="zero_intelligence")[2] >= 0.93 * 860
    units, _, surplus = late_means(SEEDS[:4], traders="unconstrained")
    assert (units > 19, surplus < 0.25 * 860) == (True, True)
    shares = [
        late_means(range(3), values, costs, "zero_intelligence")[2]
        / greatest_surplus(values, costs)
        for values, costs, _ in random_markets(20)
    ]
    # It loses more where few trade and many only just miss: about 7% in the mean of these.
    assert mean(shares) >= 0.92


@pytest.mark.parametrize("steep", ["buyers", "sellers"])
def test_the_side_with_the_steeper_curve_bears_more_of_a_tax(steep):
    slopes = (12, 3) if steep == "buyers" else (3, 12)
    values = [200 + slopes[0] * (10 - rank) for rank in range(20)]
    costs = [200 - slopes[1] * (10 - rank) for rank in range(20)]
    free, taxed = (
        late_means(range(4), values, costs, changes=from_day_nine(tax=t)) for t in (0, 45)
    )
    borne_by_buyers = (taxed[1] - free[1]) / 45
    assert borne_by_buyers == pytest.approx(slopes[0] / sum(slopes), abs=0.15)


@pytest.mark.parametrize("traders", ["learning", "zero_intelligence"])
def test_nobody_trades_at_a_loss_or_past_a_limit_and_each_once_a_day(traders):
    for values, costs, tax in random_markets(6, seed=9):
        _, low, high, _ = theory(values, costs, tax)
        floor, ceiling = 0.9 * low, 1.05 * high
        keys = {"tax": tax, "price_floor": floor, "price_ceiling": ceiling, "steps": 100}
        days = days_of(auction(values, costs, traders, **keys))
        assert any(days)
        for day in days:
            assert all(max(c + tax, floor) - 1e-9 <= p <= min(v, ceiling) for v, c, p in day)
            assert all(values.count(v) >= [s[0] for s in day].count(v) for v, _, _ in day)


@pytest.mark.parametrize(
    ("key", "price", "units"), [("price_ceiling", 70, 7), ("price_floor", 140, 6)]
)
def test_a_binding_limit_sets_the_price_and_does_not_ration_by_value(key, price, units):
    found = late_means(SEEDS, changes=from_day_nine(**{key: price}))
    assert found[:2] == (pytest.approx(units), pytest.approx(price, abs=0.5))
    assert found[2] < 0.8 * 860


def test_a_trade_is_at_the_older_quote():
    standing = []
    for seed in range(20):
        for _ in stepping(
            sim := auction([100], [60], "zero_intelligence", day=200, seed=seed), 200
        ):
            if trades := sim.executor.get_trades_this_step():
                (maker,) = [a for a in sim.agents if "its standing" in a.last_decision.reason]
                assert f"of {trades[0].quantity_from_agent1:g}." in maker.last_decision.reason
                standing.append(maker.kind)
    assert set(standing) == {"buyers", "sellers"}


def test_the_series_are_those_of_the_latest_whole_day_and_unknown_before():
    days = days_of(auction(tax=40, steps=60))
    sim = run(auction(tax=40), 19)
    assert sim.market_series() == {}
    for steps, day in ((1, days[0]), (19, days[0]), (21, days[2])):
        assert run(sim, steps).market_series() == pytest.approx(
            {
                "units_sold": len(day),
                "buyers_price": mean(price for _, _, price in day),
                "sellers_price": mean(price - 40 for _, _, price in day),
                "buyers_surplus": sum(value - price for value, _, price in day),
                "sellers_surplus": sum(price - 40 - cost for _, cost, price in day),
                "tax_revenue": 40 * len(day),
                "deadweight_loss": 860 - sum(value - cost for value, cost, _ in day),
            }
        )


def test_a_market_in_which_nobody_can_gain_is_empty():
    sim = auction([10, 20], [30, 40], steps=40)
    assert days_of(sim) == [[], []]
    assert sim.market_series()["deadweight_loss"] == 0
    assert sim.agents[1].last_decision.reason == (
        "Did not buy. Its value is 20, and the lowest ask today was 30."
    )


def test_those_who_go_without_say_why():
    sim = run(start("price-ceiling"))
    assert sim.agents[27].last_decision.reason == "Would sell at 78, but the ceiling is 70."
    keen = next(agent for agent in sim.agents[:10] if not agent.deals)
    assert keen.last_decision.reason == (
        f"Did not buy. Would buy at {VALUES[keen.id]}, but the ceiling is 70, and no seller is "
        "left at that price."
    )
