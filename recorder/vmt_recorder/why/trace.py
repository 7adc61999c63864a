"""The record of one step: the changes that the user's code made, and its conditions."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from vmt_recorder.why.sites import Site
from vmt_recorder.why.values import Owner

MAX_ASSIGNMENTS_SHOWN = 12
NOT_EVALUATED = object()
"""Stands for an operand that `and` or `or` had no need of."""


@dataclass(slots=True, eq=False)
class Evaluation:
    """One evaluation of a condition, or of a value that is assigned to a variable or returned.

    `inputs` are the assignments of the variables that it read, the call that gave it any
    parameter, and what its own calls decided. A call has no `result`.
    """

    site: Site
    operands: tuple[Any, ...]
    result: Any
    inputs: tuple["Evaluation", ...]
    is_condition: bool = False
    actor: Owner | None = None
    changes_before: int = 0
    """How many changes the step had made by then."""


@dataclass(slots=True, eq=False)
class Execution:
    """One execution of a statement that changed something."""

    site: Site | None
    operands: tuple[Any, ...] = ()
    inputs: tuple[Evaluation, ...] = ()
    conditions: tuple[Evaluation, ...] = ()
    """Those that led to it, in its own function and in its callers, outermost first."""
    callers: tuple[Site, ...] = ()
    """The statements that called its function, outermost first."""
    calls: tuple[int, ...] = ()
    """A number for each function call that it is inside, outermost first."""
    rounds: tuple[int, ...] = ()
    """How often each of those calls had gone back to the top of a loop."""
    by: Owner | None = None
    """The agent whose code began it, if any."""
    is_exact: bool = True
    """False if unseen code made the change, and `site` is only the nearest line to that."""
    remark: str = ""
    """What made the change, if no statement did."""
    following: list[Evaluation] = field(default_factory=list)
    """The next few conditions of the same function."""


@dataclass(frozen=True, slots=True, eq=False)
class Change:
    """A change to one value of an agent or of the model."""

    owner: Owner
    name: str
    before: Any
    after: Any
    execution: Execution
    order: int


@dataclass(slots=True)
class Tally:
    """How often a condition held and failed, with the first evaluation of each outcome."""

    counts: list[int] = field(default_factory=lambda: [0, 0])
    """Indexed by the outcome, as are the `examples`."""
    examples: list[Evaluation | None] = field(default_factory=lambda: [None, None])


Tallies = dict[Site, dict[Owner | None, Tally]]


def _new_tallies() -> Tallies:
    return defaultdict(lambda: defaultdict(Tally))


@dataclass(slots=True)
class StepTrace:
    """All that was seen of one step."""

    changes: list[Change] = field(default_factory=list)
    unchanged_switches: list[Change] = field(default_factory=list)
    """Assignments that gave a switch or a state the value that it already had."""
    decisions: Tallies = field(default_factory=_new_tallies)
    """Each condition's outcomes, keyed by the agent that evaluated it, or None for the model."""
    decisions_about: Tallies = field(default_factory=_new_tallies)
    """Each condition's outcomes, keyed by the agent whose value someone else was testing."""
    assignments: dict[tuple[str, Owner | None], list[Evaluation]] = field(
        default_factory=lambda: defaultdict(list)
    )
    """The first few assignments to each local variable, in each agent's code or the model's."""
    sites_run: set[Site] = field(default_factory=set)
    births: dict[Owner, Change] = field(default_factory=dict)
    """Where each agent that was unknown when the step began was first seen."""
    removals: dict[Owner, Change] = field(default_factory=dict)
    """The latest call, such as `agent.remove()`, that may have taken each agent from the model."""
    final_values: dict[Owner, dict[str, Any]] = field(default_factory=dict)
    """The values, when the step ended, of the agents that joined or left the model in it."""
