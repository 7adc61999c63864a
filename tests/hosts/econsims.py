"""Building the same kind of run on the stand-in and, where it is importable, on VMT EconSim."""

import importlib
import importlib.util
import random
import sys
from types import ModuleType, SimpleNamespace

FAMILIES = ("cobb_douglas", "perfect_substitutes", "perfect_complements")


def real_engine():
    """The real simulator's parts, or None. Its top-level package, which needs Qt, is not run."""
    if "econsim" not in sys.modules:
        if (found := importlib.util.find_spec("econsim")) is None:
            return None
        sys.modules["econsim"] = ModuleType("econsim")
        sys.modules["econsim"].__path__ = list(found.submodule_search_locations)

    def part(name):
        return importlib.import_module(f"econsim.simulation.{name}")

    def build(size, resources, agent_count, seed, name):
        config = part("config").SimConfig(
            (size, size), resources, agent_count, seed=seed, name=name
        )
        return part("coordinator").SimulationCoordinator.from_config(config)

    return SimpleNamespace(
        build=build,
        Executor=part("executor").UnifiedStepExecutor,
        SimulationFeatures=part("features").SimulationFeatures,
        create_utility_function=part("agent.utility_functions").create_utility_function,
    )


def mixed_economy(engine, seed, *, size=12, agents=14, name="Mixed (test)"):
    rng = random.Random(seed)
    cells = rng.sample([(x, y) for x in range(size) for y in range(size)], size * size // 4)
    sim = engine.build(size, [(*cell, rng.choice("AB")) for cell in cells], agents, seed, name)
    for agent in sim.agents:
        agent.carrying_inventory[rng.choice(["good1", "good2"])] = 15
        alpha = rng.uniform(0.2, 0.8)
        family = FAMILIES[agent.id % len(FAMILIES)]
        agent.utility_function = engine.create_utility_function(family, alpha=alpha, beta=1 - alpha)
    return sim
