import math
from collections import Counter

import pytest

from tests.sim.economics_by_hand import (
    helpful_trades,
    holdings,
    run,
    staged,
    start,
    stepping,
    utility_of,
)
from vmt_sim.barter import choice, exchange, options

GROWER = {"endowment": {"apples": 20, "fish": 2}}
FISHER = {"endowment": {"apples": 2, "fish": 20}}
LEONTIEF = {"preferences": "leontief"}


def lying_at(*cells, good="apples"):
    """Give the scenario keys that put one resource on each cell."""
    regions = [{"good": good, "x": x / 20, "y": y / 20} for x, y in cells]
    return {"density": 1, "regions": regions}


def story(sim, steps):
    return [
        [(agent.last_decision.action_type, agent.last_decision.reason) for agent in sim.agents]
        for _ in stepping(sim, steps)
    ]


@pytest.mark.parametrize(
    "tastes",
    [{}, LEONTIEF, {"preferences": "perfect_substitutes"}, {"preferences": "ces", "rho": -2}],
)
def test_an_agent_with_nothing_fetches_its_first_unit(tastes):
    sim = staged((5, 5, tastes), **lying_at((7, 5)))
    assert story(sim, 2) == [[("move", "best_resource")], [("collect", "best_resource")]]
    assert (sim.agents[0].position, holdings(sim.agents[0])) == ((7, 5), (1, 0))
    assert not sim.grid.resources


@pytest.mark.parametrize(
    ("apples", "gain", "verdict"), [(6, 0.25, "chosen"), (2, 0.5, "chosen"), (12, 0, "no_gain")]
)
def test_a_leontief_agent_values_a_unit_at_its_kink_at_half_the_pair(apples, gain, verdict):
    tastes = {**LEONTIEF, "endowment": {"apples": apples, "fish": 6}}
    (option,) = run(staged((5, 5, tastes), **lying_at((7, 5))), 1).agents[0].last_decision.options
    assert (option.gain, option.verdict) == (pytest.approx(gain), verdict)


def test_sight_is_a_manhattan_radius():
    sim = run(staged((5, 5, {"sight": 4}), (5, 5, {"sight": 5}), **lying_at((8, 7))), 1)
    assert [agent.last_decision.intent for agent in sim.agents] == ["explore", "forage"]


def test_the_lower_id_wins_a_resource_that_two_reach_together():
    sim = staged((4, 5, {}), (6, 5, {}), **lying_at((5, 5)))
    assert story(sim, 1) == [[("collect", "best_resource"), ("move", "lost_resource")]]


def test_of_two_equal_options_the_first_good_is_chosen():
    regions = lying_at((3, 5), good="fish")["regions"] + lying_at((7, 5))["regions"]
    decision = run(staged((5, 5, {}), density=1, regions=regions), 1).agents[0].last_decision
    assert [(o.good, o.verdict) for o in decision.options] == [
        ("apples", "chosen"),
        ("fish", "tie"),
    ]


def test_a_good_that_a_group_cannot_harvest_is_left_and_named_as_the_reason():
    sim = run(staged((5, 5, {"harvests": "fish"}), **lying_at((5, 5))), 1)
    decision = sim.agents[0].last_decision
    assert (decision.reason, decision.options[0].verdict) == (
        "nothing_worthwhile",
        "cannot_harvest",
    )
    assert len(sim.grid.resources) == 1


def test_a_full_load_goes_home_into_the_store():
    sim = staged((5, 5, {}), load_limit=2, **lying_at((6, 5), (7, 5), (8, 5)))
    assert story(sim, 4)[2:] == [[("move", "load_full")], [("move", "stored_load")]]
    agent = sim.agents[0]
    assert (agent.home_inventory["apples"], agent.carrying_inventory["apples"]) == (2, 0)


def test_one_proposal_pairs_two_agents_who_then_meet_and_trade():
    sim = staged((5, 5, {**FISHER, "sight": 0}), (7, 5, GROWER), (9, 5, GROWER))
    assert story(sim, 1) == [
        [("pair", "was_chosen"), ("pair", "best_partner"), ("idle", "partner_taken")]
    ]
    assert [step[:2] for step in story(sim, 2)][-1] == [("trade", "mutual_gain")] * 2


def test_a_proposal_lapses_when_the_other_has_just_found_what_it_lacked():
    short_of_fish = {**LEONTIEF, "endowment": {"apples": 4, "fish": 2}}
    short_of_apples = {**LEONTIEF, "endowment": {"apples": 2, "fish": 9}}
    sim = staged((5, 5, short_of_fish), (7, 5, short_of_apples), **lying_at((4, 5), good="fish"))
    assert story(sim, 1) == [[("collect", "best_resource"), ("idle", "offer_lapsed")]]


def test_former_partners_keep_apart_for_ten_steps_even_with_gains_to_make():
    sim = staged((5, 5, GROWER), (6, 5, FISHER), sight=40)
    next(s for s in stepping(sim, 20) if s.agents[0].last_decision.action_type == "unpair")
    sim.agents[0].home_inventory["apples"] += 50
    verdicts = [sim.agents[0].last_decision.options[0].verdict for _ in stepping(sim, 11)]
    assert verdicts == ["just_parted"] * 10 + ["chosen"]


def test_a_phase_that_closes_everything_parts_the_pairs_and_then_idles():
    phases = [{"name": "open"}, {"name": "shut", "start": 2, "forage": False, "trade": False}]
    sim = staged((5, 5, GROWER), (9, 5, FISHER), phases=phases)
    assert [sim.phase.name] + [sim.phase.name for _ in stepping(sim, 1)] == ["open", "open"]
    assert story(sim, 2) == [[("unpair", "trade_closed")] * 2, [("idle", "all_closed")] * 2]
    assert sim.phase.name == "shut"


def test_resources_grow_back_to_their_density_inside_their_regions():
    closed = {"phases.1.trade": False, "phases.1.forage": False, "phases.1.start": 30}
    sim = run(start("gains-from-trade", **closed), 29)
    assert len(sim.grid.resources) < 100
    resources = run(sim, 100).grid.resources
    assert Counter(each.resource_type for each in resources) == {"apples": 50, "fish": 50}
    assert all(each.x < 9 if each.resource_type == "apples" else each.x >= 15 for each in resources)


@pytest.mark.parametrize("limit", [1, 4])
def test_partners_take_the_trade_with_the_largest_product_of_gains(limit):
    endowed = {f"groups.{n}.endowment": {"apples": [0, 20], "fish": [0, 20]} for n in range(4)}
    agents = start("baseline", agents=40, trade_limit=limit, **endowed).agents
    possible = 0
    for one, two in [(one, two) for one in agents for two in agents if one is not two]:
        products = {swap: a * b for swap, (a, b) in helpful_trades(one, two, limit).items()}
        bargain = options.evaluate_trade(one, two)
        assert bool(bargain) == bool(products)
        if bargain:
            possible += 1
            assert products[bargain[:2]] == pytest.approx(max(products.values()))
    assert possible > 200


def best_values_by_brute_force(sim, agent):
    """Give the two best partners' values, and the best resource's, from the state as it is."""
    now = holdings(agent)
    partners, resources = [0, 0], [0]
    for thing in [*sim.agents, *sim.grid.resources]:
        distance = abs(thing.x - agent.x) + abs(thing.y - agent.y)
        if distance > agent.sight or thing is agent:
            continue
        discount = math.exp(-0.15 * distance)
        if good := getattr(thing, "resource_type", None):
            more = utility_of(agent, now[0] + (good == "apples"), now[1] + (good == "fish"))
            resources.append(discount * (more - utility_of(agent, *now)))
        elif thing.partner_id is None and sum(thing.carrying_inventory.values()) < 10:
            gains = helpful_trades(agent, thing, 2).values()
            partners.append(discount * max(gains, key=math.prod, default=[0])[0])
    return sorted(partners)[-2:], max(resources)


@pytest.mark.parametrize("seed", range(3))
def test_the_options_kept_are_the_best_that_a_search_of_the_whole_world_finds(seed):
    endowed = {"groups.0.endowment": {"apples": [0, 30], "fish": [0, 30]}}
    sim = run(start("cobb-douglas", seed=seed, agents=120, trade_limit=2, **endowed), 1)
    free = [agent for agent in sim.agents if agent.partner_id is None]
    expected = [best_values_by_brute_force(sim, agent) for agent in free]
    sim.step()
    assert len(free) > 30
    for agent, (partners, resource) in zip(free, expected, strict=True):
        kept = agent.last_decision.options
        values = [0, 0, *(option.value for option in kept if option.kind == "partner")]
        assert sorted(values)[-2:] == pytest.approx(partners)
        assert max(o.value for o in kept if o.kind == "resource") == pytest.approx(resource)
        assert kept[0].value == pytest.approx(max(resource, *partners))


def test_a_tracer_that_swaps_the_module_functions_sees_the_calls(monkeypatch):
    callers = {"make_agent_decision": [], "evaluate_trade": []}

    def trace(module, name):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *a: callers[name].append(a[0].id) or real(*a))

    trace(exchange, "make_agent_decision")
    for module in choice, exchange, options:
        trace(module, "evaluate_trade")
    run(start("edgeworth"), 2)
    assert callers["make_agent_decision"] == [0, 1, 0, 1]
    assert callers["evaluate_trade"][:2] == [0, 1]
