import re
from contextlib import suppress
from itertools import pairwise

import pytest

from tests.sim.economics_by_hand import helpful_trades, holdings, run, start, stepping
from vmt_sim import Scenario, ScenarioError, load_scenario


def change(step=5, **settings):
    return [{"step": step, "set": settings}]


def gift(step=1, **keys):
    return [{"step": step, "give": {"good": "Apples", "units": 7, **keys}}]


def state_of(sim):
    return {key: value for key, value in sim.serialize().items() if key != "scenario"}


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [
        *(("tax", *each) for each in {"tax": 30, "value_shift": 20, "cost_shift": -9}.items()),
        *(("tax", *each) for each in {"price_ceiling": 50, "price_floor": 150}.items()),
        *(("HDL", *each) for each in {"quota": 1, "regrowth": 0.5, "sight": 9}.items()),
        *(("HDL", *each) for each in {"density": 0.1, "forage": False}.items()),
        *(("market", *each) for each in {"trade_limit": 2, "trade": False, "tax": 1}.items()),
        ("SWT", "tax", 0.2),
    ],
)
def test_a_change_begins_at_its_step_and_one_to_the_same_value_does_nothing(name, key, value):
    plain, changed = start(name, changes=[]), start(name, changes=change(**{key: value}))
    assert state_of(run(plain, 4)) == state_of(run(changed, 4))
    assert state_of(run(plain, 25)) != state_of(run(changed, 25))
    throughout = {key: value}
    again = start(name, changes=change(**throughout), **throughout)
    assert state_of(run(again, 29)) == state_of(run(start(name, changes=[], **throughout), 29))


def test_none_lifts_a_limit_in_any_case():
    sim = start("tax", price_ceiling=30, changes=change(41, price_ceiling="None"))
    prices = [
        (s.steps, t.quantity_from_agent1)
        for s in stepping(sim, 80)
        for t in s.executor.get_trades_this_step()
    ]
    assert max(price for step, price in prices if step < 41) <= 30 < prices[-1][1]
    assert sim.market_facts()["changes"][0]["name"] == "No ceiling"


@pytest.mark.parametrize("name", ["tax", "market", "SWT"])
def test_a_change_to_none_is_either_refused_or_can_be_read_back_from_a_recording(name):
    accepted = []
    for key in load_scenario(name).changeable_keys:
        with suppress(ScenarioError):
            accepted.append(load_scenario(name, {"changes": change(**{key: None})}))
    assert accepted
    for scenario in accepted:
        assert Scenario.from_dict(scenario.to_dict()).changes == scenario.changes


def test_none_takes_a_shift_away():
    sim = start("tax", cost_shift=50, changes=change(21, cost_shift="none"))
    cheapest_seller = sim.agents[20]
    run(sim, 20)
    assert cheapest_seller.limits[0] == 22 + 50
    sim.step()
    assert cheapest_seller.limits[0] == 22


def test_a_switch_overrides_the_phases_from_then_on_and_the_phase_says_so():
    sim = start("gains-from-trade", changes=change(100, trade=False))
    assert not any(sim.executor.get_trades_this_step() for _ in stepping(sim, 200))
    assert (sim.phase.name, sim.phase.trade) == ("Trade closed, despite “Trade opens”", False)


def test_none_hands_a_switch_back_to_the_phases():
    sim = run(start("gains-from-trade", trade=False, changes=change(160, trade="none")), 160)
    assert (sim.phase.name, sim.phase.trade) == ("Trade opens", True)


def test_barter_keeps_to_a_tax_and_to_limits_on_price():
    sim = start("market", tax=1, price_floor=1.5, price_ceiling=3)
    fish, sold = sum(holdings(agent)[1] for agent in sim.agents), 0
    for _ in stepping(sim, 30):
        trades, taxes = sim.executor.get_trades_this_step(), sim.executor.get_transfers_this_step()
        for trade, tax in zip(trades, taxes, strict=True):
            sides = (
                (trade.agent1_id, trade.quantity_from_agent1),
                (trade.agent2_id, trade.quantity_from_agent2),
            )
            (seller, units), (_, paid) = sides[:: 1 if trade.good_from_agent1 == "apples" else -1]
            assert 1.5 <= paid / units <= 3
            assert (tax.giver_id, tax.quantity, tax.kind) == (seller, units, "tax")
            assert trade.agent1_utility_after > trade.agent1_utility_before
            assert trade.agent2_utility_after > trade.agent2_utility_before
            sold += units
    assert sum(holdings(agent)[1] for agent in sim.agents) == fish - sold < fish
    assert sim.market_series() == {"tax_collected": sold}


def test_a_tax_stops_barter_short_of_the_contract_curve():
    assert not helpful_trades(*run(start("edgeworth")).agents, 3)
    assert helpful_trades(*run(start("edgeworth", tax=0.5)).agents, 3)


def test_each_receiver_gets_the_gift_and_the_givers_share_its_cost():
    sim = start("market", trade=False, changes=gift(to="FISHERS", **{"from": "growers"}))
    before = [holdings(agent)[0] for agent in sim.agents]
    changes = {"growers": [], "fishers": []}
    for agent, apples in zip(run(sim, 1).agents, before, strict=True):
        changes[agent.kind].append(holdings(agent)[0] - apples)
    assert changes["fishers"] == [7] * 30
    assert sorted(changes["growers"]) == [-11] * 10 + [-10] * 10


def test_a_gift_that_cannot_be_paid_stops_the_run_and_changes_nothing():
    gifts = gift(3, to=0) + gift(3, to=0, units=11, **{"from": 1})
    sim = run(start("edgeworth", trade=False, changes=gifts), 2)
    before = sim.serialize()
    with pytest.raises(
        ScenarioError,
        match=r"step 3 .* agent 1 \(fisher\) should give 11 apples, and holds only 10",
    ):
        sim.step()
    assert sim.serialize() == before


@pytest.mark.parametrize("seed", range(1, 9))
def test_open_access_empties_the_sea_and_a_quota_keeps_it_and_yields_more(seed):
    def catches(sim):
        return [0, *(sum(holdings(a)[0] for a in sim.agents) for _ in stepping(sim))]

    free, limited = start("commons", seed=seed), start("commons", seed=seed, quota=2)
    capacity = len(free.grid.resources)
    free_catch, limited_catch = catches(free), catches(limited)
    assert not free.grid.resources
    assert len(limited.grid.resources) > capacity / 2
    assert max(b - a for a, b in pairwise(limited_catch)) == 2
    assert limited_catch[-1] > 1.15 * free_catch[-1]
    assert min(holdings(agent)[0] for agent in limited.agents) > 10


def test_logistic_growth_is_the_rate_times_the_stock_times_the_room_left():
    sim = start("commons", width=100, height=100, density=0.2, forage=False)
    capacity = len(sim.grid.resources)
    for each in list(sim.grid.resources)[capacity // 4 :]:
        sim.grid.take(each.x, each.y)
    stock = len(sim.grid.resources)
    grown = len(run(sim, 1).grid.resources) - stock
    assert grown == pytest.approx(0.07 * stock * (1 - stock / capacity), abs=1)


@pytest.mark.parametrize(
    ("name", "overrides", "message"),
    [
        ("tax", {"auction.values": []}, "auction: the market has no buyers"),
        ("tax", {"auction.traders": "lerning"}, "did you mean 'learning'?"),
        ("tax", {"agents": 7}, "agents: an auction has one for each value and cost, 40 in all"),
        ("tax", {"price_floor": 9, "price_ceiling": 8}, "9 is above the price_ceiling of 8;"),
        ("CAP", {"price_floor": 80}, "80 is above the price_ceiling of 70 from step 161"),
        ("tax", {"changes": change(0, tax=1)}, "changes.0.step: the first step is 1, not 0"),
        ("tax", {"steps": 100}, "changes.0.step: 161 is after the last step, 100"),
        ("tax", {"sight": 3}, "sight: does not apply to an auction, whose settings are tax, "),
        ("market", {"value_shift": 3}, "value_shift: does not apply to an economy with barter"),
        ("SWT", {"changes": change(trade_limit=2)}, "changes.0.set.trade_limit: does not apply"),
        (
            "tax",
            {"changes": change(taxes=1)},
            "changes.0.set.taxes: does not apply to an auction, whose settings are tax, "
            "price_ceiling, price_floor, tax_on, value_shift, cost_shift, demand_slope, ",
        ),
        ("market", {"changes": change(sight="none")}, "sight: should be a whole number"),
        ("tax", {"tax": float("nan")}, "tax: should be a finite number"),
        ("tax", {"changes": [{"step": 1}]}, "changes.0: changes nothing"),
        ("tax", {"changes": gift(to=0)}, "changes.0.give: does not apply to an auction"),
        ("market", {"changes": gift(to="fisher")}, "unknown group 'fisher'; did you mean"),
        ("market", {"changes": gift(to=50)}, "there is no agent 50; ids run from 0 to 49"),
        ("market", {"changes": gift(to=1, good="figs")}, "changes.0.give.good: unknown good"),
    ],
)
def test_a_bad_market_or_change_says_what_is_wrong(name, overrides, message):
    with pytest.raises(ScenarioError, match=re.escape(message)):
        load_scenario(name, overrides)
