"""A small economy with the surface of VMT EconSim, and none of its code."""

import random
from dataclasses import dataclass, field
from enum import Enum
from types import SimpleNamespace

EPSILON_UTILITY = 0.01
PERCEPTION_RADIUS = 8
YIELDS = {"A": "good1", "B": "good2"}
Mode = Enum("Mode", {name.upper(): name for name in ("forage", "move_to_partner", "idle")})


@dataclass(frozen=True, slots=True)
class SimulationFeatures:
    forage_enabled: bool
    trade_draft_enabled: bool
    trade_execution_enabled: bool


class Tastes:
    def __init__(self, family, alpha, beta):
        self._family, self.alpha, self.beta = family, alpha, beta

    def get_preference_type(self):
        return self._family

    def worth(self, first, second):
        x, y = first + EPSILON_UTILITY, second + EPSILON_UTILITY
        if self._family == "cobb_douglas":
            return x**self.alpha * y**self.beta
        combine = min if self._family == "perfect_complements" else sum
        return combine((self.alpha * x, self.beta * y))


def create_utility_function(family, *, alpha, beta):
    return Tastes(family, alpha, beta)


@dataclass(slots=True)
class Agent:
    id: int
    x: int
    y: int
    home_x: int
    home_y: int
    utility_function: Tastes = None
    mode: Mode = Mode.FORAGE
    target: tuple = None
    trading_partner: "Agent" = None
    carrying_inventory: dict = field(default_factory=lambda: {"good1": 0, "good2": 0})
    home_inventory: dict = field(default_factory=lambda: {"good1": 0, "good2": 0})

    def calculate_current_utility(self, more=(0, 0)):
        held = zip(
            self.carrying_inventory.values(), self.home_inventory.values(), more, strict=True
        )
        return self.utility_function.worth(*map(sum, held))


@dataclass(slots=True)
class Grid:
    width: int
    height: int
    _cells: dict

    def iter_resources(self):
        return ((x, y, kind) for (x, y), kind in self._cells.items())


def find_beneficial_bilateral_trade(agent, other):
    """The good that `agent` would give for a unit of the other one, if both gain."""
    for gives, gets, change in (("good1", "good2", (-1, 1)), ("good2", "good1", (1, -1))):
        sides = ((agent, gives, change), (other, gets, change[::-1]))
        if all(
            who.carrying_inventory[good]
            and who.calculate_current_utility(by) > who.calculate_current_utility()
            for who, good, by in sides
        ):
            return gives, gets
    return None


def make_agent_decision(agent, grid, agents, features):
    def plan(mode, target, reason, special_action=None, **more):
        return SimpleNamespace(
            mode=mode, target=target, reason=reason, special_action=special_action, **more
        )

    def distance(x, y):
        return abs(x - agent.x) + abs(y - agent.y)

    if features.trade_execution_enabled:
        if other := agent.trading_partner:
            if swap := find_beneficial_bilateral_trade(agent, other):
                return plan(
                    Mode.MOVE_TO_PARTNER, (other.x, other.y), "swapping", "trade", trade=swap
                )
            return plan(Mode.FORAGE, None, "nothing left to swap", "unpair")
        for other in agents:
            near = other is not agent and distance(other.x, other.y) <= 3
            if near and find_beneficial_bilateral_trade(agent, other):
                return plan(
                    Mode.MOVE_TO_PARTNER,
                    (other.x, other.y),
                    f"asking {other.id}",
                    "pair",
                    other=other,
                )
    if features.forage_enabled and grid._cells:
        cell = min(grid._cells, key=lambda cell: distance(*cell))
        return plan(Mode.FORAGE, cell, f"making for {cell}", None if distance(*cell) else "collect")
    return plan(Mode.IDLE, None, "nothing to do")


class Executor:
    def __init__(self, simulation):
        self.simulation = simulation

    def _execute_agent_action(self, agent, action, step):
        agent.mode, agent.target, other = action.mode, action.target, agent.trading_partner
        cells = self.simulation.grid._cells
        if action.special_action == "collect" and action.target in cells:
            agent.carrying_inventory[YIELDS[cells.pop(action.target)]] += 1
        elif action.special_action == "trade" and agent.id < other.id:
            for giver, taker, good in zip(
                (agent, other), (other, agent), action.trade, strict=True
            ):
                giver.carrying_inventory[good] -= 1
                taker.carrying_inventory[good] += 1
        elif action.special_action == "pair" and not (other or action.other.trading_partner):
            agent.trading_partner, action.other.trading_partner = action.other, agent
        elif action.special_action == "unpair" and other:
            agent.trading_partner = other.trading_partner = None


@dataclass(slots=True)
class SimulationCoordinator:
    config: SimpleNamespace
    grid: Grid
    agents: list
    _rng: random.Random
    steps: int = 0
    _step_executor: Executor = None
    _cached_feature_flags: SimulationFeatures = None

    def configure_behavior(self, features):
        self._cached_feature_flags = features

    def _initialize_optimized_step_executor(self):
        self._step_executor = Executor(self)

    def step(self, rng):
        if self._step_executor is None:
            self._initialize_optimized_step_executor()
        features = self._cached_feature_flags or SimulationFeatures(True, False, False)
        plans = [make_agent_decision(a, self.grid, self.agents, features) for a in self.agents]
        for agent, action in zip(self.agents, plans, strict=True):
            self._step_executor._execute_agent_action(agent, action, self.steps + 1)
        for agent in self.agents:
            x, y = agent.target or (agent.x, agent.y)
            agent.y += 0 if x != agent.x else (y > agent.y) - (y < agent.y)
            agent.x += (x > agent.x) - (x < agent.x)
        for _ in range(6):
            cell = self._rng.randrange(self.grid.width), self._rng.randrange(self.grid.height)
            self.grid._cells.setdefault(cell, self._rng.choice("AB"))
        self.steps += 1

    def serialize(self):
        agents = [
            (
                a.x,
                a.y,
                a.target,
                dict(a.carrying_inventory),
                a.trading_partner and a.trading_partner.id,
            )
            for a in self.agents
        ]
        return self.steps, agents, dict(self.grid._cells), self._rng.getstate()


def build(size, resources, agent_count, seed, name):
    rng = random.Random(seed)
    homes = [(rng.randrange(size), rng.randrange(size)) for _ in range(agent_count)]
    return SimulationCoordinator(
        SimpleNamespace(name=name, seed=seed),
        Grid(size, size, {(x, y): kind for x, y, kind in resources}),
        [Agent(number, *home, *home) for number, home in enumerate(homes)],
        rng,
    )
