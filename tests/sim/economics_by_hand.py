"""The economy's formulas written out again, for tests to check the engine against."""

from vmt_sim import Scenario, SimulationCoordinator, load_scenario


def start(name, **overrides):
    return SimulationCoordinator.from_config(load_scenario(name, overrides))


def stepping(sim, steps=None):
    for _ in range(sim.config.steps if steps is None else steps):
        sim.step()
        yield sim


def run(sim, steps=None):
    for _ in stepping(sim, steps):
        pass
    return sim


def staged(*cast, **keys):
    """Build an empty 20×20 world with one agent for each `(x, y, group keys)`."""
    groups = [
        {"name": "cast", "alpha": 0.5, "home_x": x / 20, "home_y": y / 20, **group}
        for x, y, group in cast
    ]
    world = {"width": 20, "height": 20, "agents": len(cast), "density": 0, "regrowth": 0}
    return SimulationCoordinator(Scenario.from_dict({**world, "groups": groups, **keys}))


def holdings(agent):
    return tuple(
        units + agent.home_inventory.get(good, 0)
        for good, units in agent.carrying_inventory.items()
    )


def utility_of(agent, first, second):
    f = agent.utility_function
    x, y = first + f.epsilon, second + f.epsilon
    match f.get_preference_type():
        case "cobb_douglas":
            return x**f.alpha * y**f.beta
        case "perfect_substitutes":
            return f.alpha * x + f.beta * y
        case "perfect_complements":
            return min(f.alpha * x, f.beta * y)
        case "ces":
            return (f.alpha * x**f.rho + f.beta * y**f.rho) ** (1 / f.rho)


def helpful_trades(one, two, limit):
    """Try every allowed swap; map those that help both to the two gains."""
    (x1, y1), (x2, y2) = holdings(one), holdings(two)
    before = utility_of(one, x1, y1), utility_of(two, x2, y2)
    found = {}
    for dx in range(-min(limit, x1), min(limit, x2) + 1):
        for dy in range(-min(limit, y1), min(limit, y2) + 1):
            if dx * dy < 0:
                gain1 = utility_of(one, x1 + dx, y1 + dy) - before[0]
                gain2 = utility_of(two, x2 - dx, y2 - dy) - before[1]
                if gain1 > 1e-10 * before[0] and gain2 > 1e-10 * before[1]:
                    found[dx, dy] = gain1, gain2
    return found
