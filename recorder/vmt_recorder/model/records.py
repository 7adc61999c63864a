"""Records of what happened in a step. Those with step N turned frame N−1 into frame N."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Literal, NamedTuple

from vmt_recorder.errors import RecordingError

DECISION_TYPES = ("trade", "collect", "pair", "unpair", "move", "idle")
"""The kinds of decision, in order of priority for an agent that did several things in one step."""

REPORTED = "reported"
INFERRED = "inferred"


class RecordingLevel(IntEnum):
    """How much detail a `.vmtrec` holds. Each level includes everything in the lower levels."""

    SUMMARY = 1
    ECONOMIC = 2
    FULL_DEBUG = 3
    TRACE = 4


def parse_action(word: str | None) -> str | None:
    """Return `word` in lower case if it is one of `DECISION_TYPES`, and otherwise None."""
    return word.lower() if word and word.lower() in DECISION_TYPES else None


def parse_level(level: RecordingLevel | str) -> RecordingLevel:
    """Parse a recording level from its name, in any letter case, or from its number."""
    name = level.name if isinstance(level, RecordingLevel) else str(level)
    for known in RecordingLevel:
        if name.strip().upper().replace("-", "_") in (known.name, str(known.value)):
            return known
    choices = ", ".join(known.name for known in RecordingLevel)
    raise RecordingError(f"{level!r} is not a recording level. Choose one of {choices}.")


@dataclass(frozen=True, slots=True)
class DecisionRecord:
    """What one agent did in one step, and why. None means that it was not recorded.

    Position, inventories and `current_utility` are those after the step. `utility_gain` is the
    change that the step brought; `expected_utility` is what the agent counted on having once it
    reached its target.
    """

    step: int
    agent_id: int
    position: tuple[float | None, float | None]
    carrying_inventory: dict[str, float]
    home_inventory: dict[str, float]
    current_utility: float | None
    decision_type: str
    target_position: tuple[float, float] | None = None
    target_resource: str | None = None
    trade_partner_id: int | None = None
    trade_goods: tuple[str, str] | None = None
    expected_utility: float | None = None
    utility_gain: float | None = None
    alternatives_considered: int | None = None
    intent: str | None = None
    reason: str | None = None
    source: str = REPORTED


@dataclass(frozen=True, slots=True)
class TradeRecord:
    """One exchange between two agents. Quantities are None if the simulation gives none."""

    step: int
    agent1_id: int
    agent2_id: int
    good_from_agent1: str
    good_from_agent2: str
    agent1_utility_before: float | None = None
    agent1_utility_after: float | None = None
    agent2_utility_before: float | None = None
    agent2_utility_after: float | None = None
    quantity_from_agent1: float | None = None
    quantity_from_agent2: float | None = None
    source: str = REPORTED

    def price(self, goods: tuple[str, ...] = ()) -> float | None:
        """Return the units of `goods[1]` paid per unit of `goods[0]`, or None if unknown.

        Without `goods`, the two traded goods are taken in alphabetical order.
        """
        amounts = {
            self.good_from_agent1: self.quantity_from_agent1,
            self.good_from_agent2: self.quantity_from_agent2,
        }
        pair = goods[:2] or sorted(amounts)
        if len(pair) < 2:
            return None
        first, second = amounts.get(pair[0]), amounts.get(pair[1])
        return second / first if first and second is not None else None


@dataclass(frozen=True, slots=True)
class TransferRecord:
    """A one-way movement of goods, such as a gift or a tax. `kind` is the simulation's name for it.

    An id is None where the goods came from outside the economy, or left it.
    """

    step: int
    giver_id: int | None
    receiver_id: int | None
    good: str
    quantity: float
    kind: str


@dataclass(frozen=True, slots=True)
class OrderRecord:
    """An agent's standing wish to buy or sell units of a good, as it is after a step.

    `limit` is the most that a buyer would pay for each unit, or the least that a seller would take.
    `quote` is the price that the agent is offering in the market now. One may be None.
    """

    agent_id: int
    good: str
    side: Literal["buy", "sell"]
    limit: float | None = None
    quote: float | None = None
    quantity: float = 1


@dataclass(frozen=True, slots=True)
class PartnershipRecord:
    """The start (`action` "pair") or end ("unpair") of a partnership between two agents."""

    step: int
    agent1_id: int
    agent2_id: int
    action: str


@dataclass(frozen=True, slots=True)
class EventRecord:
    """An event for one agent: collect, deposit, withdraw, pair, unpair, birth, death or edit.

    An "edit" is a change that user code made before the step. It added `quantity` of `good` or, if
    `good` is None, changed something else.
    """

    step: int
    agent_id: int
    kind: str
    other_id: int | None = None
    good: str | None = None
    quantity: float | None = None


class OptionRecord(NamedTuple):
    """One option that an agent considered. `value` is `gain` discounted for `distance`."""

    kind: str
    x: float | None = None
    y: float | None = None
    good: str | None = None
    partner_id: int | None = None
    gain: float | None = None
    distance: float | None = None
    value: float | None = None
    verdict: str | None = None


class CallRecord(NamedTuple):
    """One traced call of a simulation's function, with its arguments and result as plain data."""

    function_name: str
    arguments: Any
    result: Any
    duration_ns: int | None = None
    agent_id: int | None = None


@dataclass(frozen=True, slots=True)
class Phase:
    """A named period of a simulation, and whether agents may forage and trade during it."""

    name: str
    forage: bool = True
    trade: bool = True


@dataclass(frozen=True, slots=True)
class StepSummary:
    """Summary statistics of one step. `active` counts the agents that moved, changed or acted."""

    step: int
    agent_count: int
    trade_count: int | None
    avg_utility: float | None
    active: int | None = None
    moves: int | None = None
    collections: int | None = None
    resource_count: int | None = None
    price: float | None = None
