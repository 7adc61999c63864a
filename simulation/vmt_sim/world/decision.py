"""An agent's account of one step: what it weighed, what it chose and what came of it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, NewType

Action = Literal["trade", "collect", "pair", "unpair", "move", "idle"]
Intent = Literal["forage", "seek_partner", "go_home", "explore", "rest", "buy", "sell"]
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
Sentence = NewType("Sentence", str)
"""A reason that is already in words, because it has numbers of its own."""
Kind = Literal["resource", "partner"]
Verdict = Literal[
    "chosen", "lower_value", "tie", "no_gain", "taken", "just_parted", "cannot_harvest"
]


class Option(NamedTuple):
    """Something that an agent weighed. `value` is `gain`, discounted for `distance`."""

    kind: Kind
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
    """Starts as a plan; by the end of the step it says what really happened."""

    intent: Intent
    reason: Reason | Sentence
    expected_utility: float
    target_position: tuple[int, int] | None = None
    target_resource: str | None = None
    partner_id: int | None = None
    alternatives_considered: int = 0
    options: tuple[Option, ...] = ()
    action_type: Action = "idle"
