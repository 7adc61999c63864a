"""What must hold at every step of whole runs."""

from collections import Counter

import pytest

from tests.sim.economics_by_hand import holdings, run, start, stepping, utility_of
from vmt_sim import scenario_names

STANDARD = scenario_names()[scenario_names().index("baseline") :]


def changes_by_trade(sim):
    changes = {}
    for trade in sim.executor.get_trades_this_step():
        first = {
            trade.good_from_agent1: -trade.quantity_from_agent1,
            trade.good_from_agent2: trade.quantity_from_agent2,
        }
        changes[trade.agent1_id] = first["apples"], first["fish"]
        changes[trade.agent2_id] = -first["apples"], -first["fish"]
        assert trade.agent1_utility_before < trade.agent1_utility_after
        assert trade.agent2_utility_before < trade.agent2_utility_after
        assert trade.agent1_utility_after == sim.agents[trade.agent1_id].utility
        assert trade.agent2_utility_after == sim.agents[trade.agent2_id].utility
    return changes


def action_seen(agent, position, partner_id, change):
    if change[0] * change[1] < 0:
        return "trade"
    if any(change):
        return "collect"
    if agent.partner_id != partner_id:
        return "unpair" if agent.partner_id is None else "pair"
    return "idle" if agent.position == position else "move"


@pytest.mark.parametrize("name", ["gains-from-trade", "market", "high-density", "leontief"])
def test_every_decision_agrees_with_what_changed(name):
    sim = run(start(name), 140 if name == "gains-from-trade" else 0)
    for _ in range(100):
        before = [(agent.position, agent.partner_id, holdings(agent)) for agent in sim.agents]
        lying = {(each.x, each.y): each.resource_type for each in sim.grid.resources}
        sim.step()
        traded = changes_by_trade(sim)
        for agent, (position, partner_id, held) in zip(sim.agents, before, strict=True):
            decision, now = agent.last_decision, holdings(agent)
            change = now[0] - held[0], now[1] - held[1]
            assert decision.action_type == action_seen(agent, position, partner_id, change)
            if decision.action_type == "collect":
                assert change == {"apples": (1, 0), "fish": (0, 1)}[lying.pop(agent.position)]
            else:
                assert change == traded.get(agent.id, (0, 0))
            assert abs(agent.x - position[0]) + abs(agent.y - position[1]) <= 1
            assert 0 <= agent.x < sim.grid.width
            assert 0 <= agent.y < sim.grid.height
            assert min(*agent.carrying_inventory.values(), *agent.home_inventory.values()) >= 0
            assert sum(agent.carrying_inventory.values()) <= sim.config.load_limit
            assert abs(agent.utility - utility_of(agent, *now)) < 1e-9
            assert agent.partner_id is None or sim.agents[agent.partner_id].partner_id == agent.id
            values = [option.value for option in decision.options]
            assert values == sorted(values, reverse=True)
            assert len(values) <= min(4, decision.alternatives_considered)


@pytest.mark.parametrize("name", STANDARD)
def test_agents_stay_busy_and_keep_trading_without_sticking_dithering_or_idle_pairing(name):
    sim = start(name)
    trails = {agent.id: (None, agent.position) for agent in sim.agents}
    stuck, dithering, late_actions = Counter(), Counter(), Counter()
    has_traded = set()
    for _ in stepping(sim, 1000):
        for agent in sim.agents:
            decision, here, who = agent.last_decision, agent.position, agent.id
            earlier, last = trails[who]
            trails[who] = last, here
            short = here == last and decision.target_position not in (None, here)
            stuck[who] = stuck[who] + 1 if short else 0
            dithering[who] = dithering[who] + 1 if here == earlier != last else 0
            assert stuck[who] < 4
            assert dithering[who] < 8
            if decision.action_type == "trade":
                has_traded.add(who)
            elif decision.action_type == "unpair":
                assert who in has_traded
                has_traded.remove(who)
            late_actions[decision.action_type] += sim.steps > 800
    assert late_actions["idle"] < 0.05 * late_actions.total()
    assert late_actions["trade"] >= 10
