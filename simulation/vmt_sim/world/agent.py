"""The state that all agents have, and the agents that forage and barter."""

from dataclasses import asdict, dataclass, field
from typing import Any

from vmt_sim.economics.barter import Appraisal, SwapRules, appraise
from vmt_sim.economics.preferences import UtilityFunction
from vmt_sim.world.decision import Decision


@dataclass(slots=True, eq=False, kw_only=True)
class BaseAgent:
    """The base class of foragers and auction traders, with the attributes that get recorded."""

    id: int
    kind: str
    x: int
    y: int
    home_x: int
    home_y: int
    carrying_inventory: dict[str, float]
    home_inventory: dict[str, float] = field(default_factory=dict)
    utility: float = 0.0
    partner_id: int | None = None
    last_decision: Decision | None = None

    @property
    def position(self) -> tuple[int, int]:
        return self.x, self.y

    def serialize(self) -> dict[str, Any]:
        """Return all of the agent's state that can affect later steps, as plain data."""
        return {name: value for name, value in asdict(self).items() if name != "last_decision"}


@dataclass(slots=True, eq=False, kw_only=True)
class Agent(BaseAgent):
    """An agent that forages and barters, with preferences over two goods.

    The carried inventory is its load, and the home inventory is its store. Both always list both
    goods, in the scenario's order.
    """

    sight: int
    utility_function: UtilityFunction
    harvests: tuple[str, ...]
    load_limit: int
    swap_rules: SwapRules
    waypoint: tuple[int, int] | None = None
    """The cell that the agent is heading for while it explores."""
    avoid_until: dict[int, int] = field(default_factory=dict)
    """The last step on which the agent avoids each recent partner, by partner id."""
    load_is_full: bool = field(init=False)
    appraisal: Appraisal = field(init=False, repr=False)

    def __post_init__(self) -> None:
        self.set_swap_rules(self.swap_rules)

    def set_swap_rules(self, rules: SwapRules) -> None:
        """Set the barter swaps allowed to the agent and their tax, and value its goods again."""
        self.swap_rules, self.appraisal = rules, appraise(self.utility_function, 0, 0, rules)
        self.update_utility()

    def update_utility(self) -> None:
        """Recompute the agent's utility, the swaps it would accept, and if its load is full."""
        carried_first, carried_second = self.carrying_inventory.values()
        stored_first, stored_second = self.home_inventory.values()
        first, second = carried_first + stored_first, carried_second + stored_second
        if first != self.appraisal.first or second != self.appraisal.second:
            self.appraisal = appraise(self.utility_function, first, second, self.swap_rules)
        self.utility = self.appraisal.utility
        self.load_is_full = carried_first + carried_second >= self.load_limit

    def holding(self, good: str) -> float:
        """Return the agent's total quantity of `good`, carried and stored."""
        return self.carrying_inventory[good] + self.home_inventory[good]

    def receive(self, good: str, units: float) -> None:
        """Add `units` to the goods at home; if negative, take them from the carried goods first."""
        from_load = min(max(-units, 0), self.carrying_inventory[good])
        self.carrying_inventory[good] -= from_load
        self.home_inventory[good] = max(self.home_inventory[good] + units + from_load, 0)
        self.update_utility()

    def distance_to(self, other: BaseAgent) -> int:
        return abs(self.x - other.x) + abs(self.y - other.y)

    def walk_toward(self, x: int, y: int) -> bool:
        """Move one cell toward (x, y), longer axis first. Return False if already there."""
        dx, dy = x - self.x, y - self.y
        if abs(dy) > abs(dx):
            self.y += 1 if dy > 0 else -1
        elif dx:
            self.x += 1 if dx > 0 else -1
        else:
            return False
        return True

    def store_load(self) -> None:
        """Move all the goods that the agent carries to its home inventory."""
        for good, units in self.carrying_inventory.items():
            self.home_inventory[good] += units
            self.carrying_inventory[good] = 0
        self.update_utility()

    def swap(self, given: str, units_given: float, received: str, units_received: float) -> None:
        """Exchange one good for the other, paying with carried goods before those at home."""
        from_load = min(units_given, self.carrying_inventory[given])
        to_load = min(units_received, from_load)
        self.carrying_inventory[given] -= from_load
        self.home_inventory[given] = max(self.home_inventory[given] - (units_given - from_load), 0)
        self.carrying_inventory[received] += to_load
        self.home_inventory[received] += units_received - to_load
        self.update_utility()

    def serialize(self) -> dict[str, Any]:
        """Return all of the agent's state that can affect later steps, as plain data."""
        preferences = self.utility_function
        return {
            "id": self.id,
            "kind": self.kind,
            "position": [self.x, self.y],
            "home": [self.home_x, self.home_y],
            "sight": self.sight,
            "preferences": {"type": preferences.get_preference_type(), **asdict(preferences)},
            "carrying_inventory": dict(self.carrying_inventory),
            "home_inventory": dict(self.home_inventory),
            "utility": self.utility,
            "partner_id": self.partner_id,
            "waypoint": list(self.waypoint) if self.waypoint else None,
            "avoids": [list(entry) for entry in self.avoid_until.items()],
        }
