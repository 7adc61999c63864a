"""The record of an agent's decision in one step: its options, its choice and the result."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, NewType

Action = Literal["trade", "collect", "pair", "unpair", "move", "idle"]
Intent = Literal["forage", "seek_partner", "go_home", "explore", "rest", "buy", "sell"]
"""What an agent was trying to do in a step, whether or not it succeeded."""
Reason = Literal[
    "best_resource",
    "lost_resource",
    "best_partner",
    "partner_taken",
    "offer_lapsed",
    "was_chosen",
    "meeting_partner",
    "mutual_gain",
    "no_gain_left",
    "trade_closed",
    "load_full",
    "stored_load",
    "nothing_in_sight",
    "nothing_worthwhile",
    "all_closed",
    "quota_reached",
]
ReasonText = NewType("ReasonText", str)
"""A decision's reason written out as text, for reasons that include their own numbers."""
OptionKind = Literal["resource", "partner"]
Verdict = Literal[
    "chosen",
    "lower_value",
    "tie",
    "no_gain",
    "taken",
    "just_parted",
    "cannot_harvest",
    "too_scarce",
    "taxed_away",
]
"""Why an option was chosen or rejected."""


class Option(NamedTuple):
    """A resource or partner that an agent considered. `value` is `gain` discounted by distance."""

    kind: OptionKind
    x: int
    y: int
    good: str | None
    partner_id: int | None
    gain: float
    distance: int
    value: float
    verdict: Verdict


@dataclass(slots=True)
class Decision:
    """An agent's plan for one step, which is updated during the step to what really happened."""

    intent: Intent
    reason: Reason | ReasonText
    expected_utility: float
    target_position: tuple[int, int] | None = None
    target_resource: str | None = None
    partner_id: int | None = None
    alternatives_considered: int = 0
    options: tuple[Option, ...] = ()
    action_type: Action = "idle"
