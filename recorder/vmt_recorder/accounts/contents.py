"""What an account of one agent's step consists of."""

from dataclasses import dataclass

from vmt_recorder.accounts.links import LinkChange, LinkList
from vmt_recorder.accounts.reasons import WeighedOption
from vmt_recorder.accounts.value_changes import FormattedValue, ValueChange
from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.model.records import DecisionRecord


@dataclass(frozen=True, slots=True)
class StepLink:
    """A clickable phrase that jumps to another step."""

    text: str
    step: int


@dataclass(frozen=True, slots=True)
class Account:
    """What one agent did in one step and why, in sentences.

    A field is None or empty where there is nothing to say.
    """

    step: int
    agent: PlaybackAgentState
    decision: DecisionRecord | None
    what: str | None
    why: str | None
    details: list[str]
    """More about a trade: its terms, its share of the utility gain, and the rejected partners."""
    links: list[StepLink]
    inferred: bool
    """Whether the action was inferred from the change of state, not reported by the simulation."""
    missing: bool
    """Whether the decision should have been recorded but is absent from the file."""
    omission: str | None
    """A sentence on what is missing from the recording that this explanation needed."""
    footnotes: list[str]
    """Sentences on how far the account can be relied on."""
    utility: str | None
    """The agent's utility as text, such as "4.20 → 4.50"."""
    gain: str | None
    """The change in utility over the whole step as text, excluding any outside edit."""
    options: list[WeighedOption]
    no_options: str | None
    """A sentence to show in place of `options` when there are none."""
    changes: list[ValueChange] | None
    """The states and attributes that the step changed. Empty for a newborn, and None if unknown."""
    values: list[FormattedValue]
    """All the agent's states and attributes, formatted for display."""
    values_title: str
    link_changes: list[LinkChange]
    """The links to other agents that the step changed."""
    link_lists: list[LinkList]
    """The agents that this one links to, and then those that link to it, by the link's name."""
