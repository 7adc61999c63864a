"""Creation of a scenario's foraging agents."""

import heapq
import math
from collections.abc import Iterator

from vmt_sim.economics.barter import TOLERANCE, SwapRules
from vmt_sim.economics.preferences import PREFERENCE_FAMILIES, ConstantElasticity, UtilityFunction
from vmt_sim.scenario.changes import EconomySettings
from vmt_sim.scenario.model import AgentGroup, Scenario
from vmt_sim.world.agent import Agent
from vmt_sim.world.grid import Cell, cell_range
from vmt_sim.world.random_draws import RandomSource, draw_parameter, random_choice

# An agent shares a home cell if this many random cells are all occupied.
_MAX_HOME_ATTEMPTS = 12


def create_agents(scenario: Scenario, rng: RandomSource) -> list[Agent]:
    """Create the agents with ids from 0, each at its home and holding its endowment there."""
    homes: set[Cell] = set()
    agents, rules = [], swap_rules(scenario)
    for agent_id, group in enumerate(_assign_groups(scenario)):
        x, y = _choose_home(scenario, group, homes, rng)
        harvests = scenario.goods if group.harvests is None else group.harvests
        agent = Agent(
            id=agent_id,
            kind=group.name,
            x=x,
            y=y,
            home_x=x,
            home_y=y,
            sight=scenario.sight if group.sight is None else group.sight,
            utility_function=_random_preferences(group, rng),
            carrying_inventory=dict.fromkeys(scenario.goods, 0),
            home_inventory={good: _random_endowment(group, good, rng) for good in scenario.goods},
            harvests=tuple(scenario.goods[scenario.good_index(good)] for good in harvests),
            load_limit=scenario.load_limit,
            swap_rules=rules,
        )
        agents.append(agent)
    return agents


def swap_rules(settings: EconomySettings) -> SwapRules:
    """Return the barter rules that follow from the trade limit, tax and price limits."""
    limit, ceiling, tax = settings.trade_limit, settings.price_ceiling, settings.tax or 0
    payments = []
    for units in range(1, limit + 1):
        lowest = max(math.ceil(units * (settings.price_floor or 0) - TOLERANCE), 1)
        highest = limit if ceiling is None else min(int(units * ceiling + TOLERANCE), limit)
        payments.append((units, range(lowest, highest + 1)))
    # An integer tax keeps the agents' holdings integers.
    return SwapRules(tuple(payments), int(tax) if tax == int(tax) else tax)


def _assign_groups(scenario: Scenario) -> Iterator[AgentGroup]:
    """Yield the group of each agent in id order, in proportion to the groups' shares."""
    # Groups take turns in proportion to their shares (Sainte-Laguë), so that no group gets all
    # the low ids, which act first.
    groups = scenario.groups
    queue = sorted((0.5 / group.share, i, 0) for i, group in enumerate(groups) if group.share)
    for _ in range(scenario.agents):
        _, i, members = queue[0]
        heapq.heapreplace(queue, ((members + 1.5) / groups[i].share, i, members + 1))
        yield groups[i]


def _choose_home(
    scenario: Scenario, group: AgentGroup, homes: set[Cell], rng: RandomSource
) -> Cell:
    """Pick a random home cell in the group's area, avoiding `homes`, and add it to them."""
    columns = cell_range(group.home_x, scenario.width)
    rows = cell_range(group.home_y, scenario.height)
    for _ in range(_MAX_HOME_ATTEMPTS):
        home = random_choice(rng, columns), random_choice(rng, rows)
        if home not in homes:
            break
    homes.add(home)
    return home


def _random_preferences(group: AgentGroup, rng: RandomSource) -> UtilityFunction:
    alpha = draw_parameter(rng, group.alpha)
    beta = round(1 - alpha, 12)
    if group.rho is not None:
        return ConstantElasticity(alpha=alpha, beta=beta, rho=draw_parameter(rng, group.rho))
    return PREFERENCE_FAMILIES[group.preferences](alpha=alpha, beta=beta)


def _random_endowment(group: AgentGroup, good: str, rng: RandomSource) -> int:
    lowest, highest = group.endowment.get(good.lower(), (0, 0))
    return random_choice(rng, range(lowest, highest + 1))
