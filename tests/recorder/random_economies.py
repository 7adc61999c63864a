"""Random scenarios with gifts, taxes and quotas, and a diary of each that is kept in the engine."""

from collections import defaultdict
from dataclasses import dataclass, field

from tests.sim.economics_by_hand import holdings
from vmt_sim import Scenario, SimulationCoordinator
from vmt_sim.world.agent import Agent
from vmt_sim.world.grid import ResourceGrid

KINDS = ("barter", "auctioneer", "auction", "commons")
GOODS = ("rice", "salt")
STEPS = 24
FAMILIES = ("cobb_douglas", "perfect_substitutes", "perfect_complements", "ces")


def random_settings(rng, kind):
    scale = 40 if kind == "auction" else 1
    choices = {
        "tax": [scale * rate for rate in (-0.5, 0, 0.1, 0.25, 1)],
        "price_ceiling": [scale * price for price in (0.7, 1, 2, 1000)],
        "price_floor": [scale * price for price in (0, 0.5, 0.7)],
    }
    if kind != "auction":
        choices["quota"] = [0, 0.5, 1, 2.5, 1000]
    keys = ["tax", "quota"] if kind == "commons" else list(choices)
    return {key: rng.choice(choices[key]) for key in rng.sample(keys, rng.randint(1, 2))}


def random_gift(rng):
    """Gifts are small, and givers start rich, so that they can pay."""
    source = rng.choice([{}, {"from": "rich"}])
    return {"to": "poor", "good": rng.choice(GOODS), "units": rng.randint(1, 3), **source}


def random_scenario(rng, kind):
    keys = {"seed": rng.randrange(10**6), "steps": STEPS, "goods": GOODS, "width": 5, "height": 4}
    keys |= random_settings(rng, kind) if rng.random() < 0.7 else {}
    changes = [{"set": random_settings(rng, kind)} for _ in range(rng.randint(0, 2))]
    if kind == "auction":
        values, costs = ([rng.randint(5, 90) for _ in range(4)] for _ in range(2))
        traders = rng.choice(["learning", "zero_intelligence", "unconstrained"])
        keys["auction"] = {"values": values, "costs": costs, "day": 6, "traders": traders}
    else:
        keys |= _foragers(rng, kind)
        changes += [{"give": random_gift(rng)} for _ in range(6)]
    changes = [change | {"step": rng.randint(1, STEPS)} for change in changes]
    return Scenario.from_dict(keys | {"changes": changes})


def _foragers(rng, kind):
    def group(name, units):
        # At an auctioneer's prices, other givers may sell all that they have of a good.
        must_keep_both = kind == "auctioneer" and name == "rich"
        family = "cobb_douglas" if must_keep_both else rng.choice(FAMILIES)
        tastes = {"preferences": family} | ({"rho": -1} if family == "ces" else {})
        return {"name": name, "endowment": dict.fromkeys(GOODS, units), **tastes}

    keys = {
        "agents": rng.randint(2, 7),
        "groups": [group("rich", [150, 200]), group("poor", [0, 6])],
        "density": rng.choice([0.3, 0.9]),
        "regrowth": rng.choice([0.1, 0.6]),
        "load_limit": rng.randint(1, 6),
    }
    if kind == "commons":
        keys |= {"growth": "logistic", "trade": False}
    return keys | {"exchange": "auctioneer" if kind == "auctioneer" else "barter"}


@dataclass
class DiaryEntry:
    """One step. `taken` has the good of each cell that was harvested."""

    taken: dict = field(default_factory=dict)
    stored: dict = field(default_factory=dict)
    trades: list = field(default_factory=list)
    transfers: list = field(default_factory=list)
    bundles: dict = field(default_factory=dict)
    utilities: dict = field(default_factory=dict)


def diary_of(scenario, monkeypatch):
    """Run a scenario with no recorder. Return its agents, and what the engine did in each step."""
    sim, diary = SimulationCoordinator(scenario), defaultdict(DiaryEntry)
    take, store_load = ResourceGrid.take, Agent.store_load

    def noted_take(grid, x, y):
        if resource := take(grid, x, y):
            diary[sim.steps + 1].taken[x, y] = resource.resource_type
        return resource

    def noted_store_load(agent):
        load = agent.carrying_inventory.items()
        diary[sim.steps + 1].stored |= {(agent.id, good): n for good, n in load if n > 1e-9}
        store_load(agent)

    with monkeypatch.context() as patch:
        patch.setattr(ResourceGrid, "take", noted_take)
        patch.setattr(Agent, "store_load", noted_store_load)
        for step in range(1, STEPS + 1):
            sim.step()
            entry, ledger = diary[step], sim.executor.ledger
            entry.trades, entry.transfers = ledger.trades, ledger.transfers
            entry.bundles = {agent.id: holdings(agent) for agent in sim.agents}
            entry.utilities = {agent.id: agent.utility for agent in sim.agents}
    return sim.agents, dict(diary)
