"""Create a scenario's agents."""

import heapq
from collections.abc import Iterator

from vmt_sim.economics.barter import SwapRules
from vmt_sim.economics.preferences import FAMILIES, ConstantElasticity, UtilityFunction
from vmt_sim.scenario.changes import Settings
from vmt_sim.scenario.model import Group, Scenario
from vmt_sim.world.agent import Agent
from vmt_sim.world.chance import RandomSource, draw_parameter, pick
from vmt_sim.world.grid import cells_between

# After this many tries for a cell of its own, an agent shares one.
_HOME_TRIES = 12


def populate(scenario: Scenario, rng: RandomSource) -> list[Agent]:
    """Create the agents, with ids from 0, each at its home with its endowment in store."""
    homes: set[tuple[int, int]] = set()
    agents, rules = [], swap_rules(scenario)
    for agent_id, group in enumerate(_memberships(scenario)):
        x, y = _settle(scenario, group, homes, rng)
        harvests = scenario.goods if group.harvests is None else group.harvests
        agents.append(
            Agent(
                id=agent_id,
                kind=group.name,
                x=x,
                y=y,
                home_x=x,
                home_y=y,
                sight=scenario.sight if group.sight is None else group.sight,
                utility_function=_draw_preferences(group, rng),
                carrying_inventory=dict.fromkeys(scenario.goods, 0),
                home_inventory={good: _draw_endowment(group, good, rng) for good in scenario.goods},
                harvests=tuple(scenario.goods[scenario.good_index(good)] for good in harvests),
                load_limit=scenario.load_limit,
                swap_rules=rules,
            )
        )
    return agents


def swap_rules(settings: Settings) -> SwapRules:
    limits = settings.price_floor, settings.price_ceiling
    return SwapRules.of(settings.trade_limit, settings.tax or 0, *limits)


def _memberships(scenario: Scenario) -> Iterator[Group]:
    # Groups take turns in proportion to their shares (Sainte-Laguë), so that no group gets all
    # the low ids, which act first.
    groups = scenario.groups
    queue = sorted((0.5 / group.share, at, 0) for at, group in enumerate(groups) if group.share)
    for _ in range(scenario.agents):
        _, at, members = queue[0]
        heapq.heapreplace(queue, ((members + 1.5) / groups[at].share, at, members + 1))
        yield groups[at]


def _settle(
    scenario: Scenario, group: Group, homes: set[tuple[int, int]], rng: RandomSource
) -> tuple[int, int]:
    columns = cells_between(group.home_x, scenario.width)
    rows = cells_between(group.home_y, scenario.height)
    for _ in range(_HOME_TRIES):
        home = pick(rng, columns), pick(rng, rows)
        if home not in homes:
            break
    homes.add(home)
    return home


def _draw_preferences(group: Group, rng: RandomSource) -> UtilityFunction:
    alpha = draw_parameter(rng, group.alpha)
    beta = round(1 - alpha, 12)
    if group.rho is not None:
        return ConstantElasticity(alpha=alpha, beta=beta, rho=draw_parameter(rng, group.rho))
    return FAMILIES[group.preferences](alpha=alpha, beta=beta)


def _draw_endowment(group: Group, good: str, rng: RandomSource) -> int:
    fewest, most = group.endowment.get(good.lower(), (0, 0))
    return pick(rng, range(fewest, most + 1))
