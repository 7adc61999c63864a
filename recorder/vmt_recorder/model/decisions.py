"""The decisions of several steps, from what the host said and what is inferred."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from vmt_recorder.model.copies import join_columns
from vmt_recorder.model.records import INFERRED, REPORTED, known_action
from vmt_recorder.model.steps import Steps
from vmt_recorder.model.values import NO_AGENT, Coded, Floats, Ints, absent_column, distinct_rows

_WORDS = ("intent", "reason", "target_resource", "source")
_NUMBERS = ("target_x", "target_y", "expected_utility", "alternatives")


class Choice(NamedTuple):
    """The worded part of a decision, which many decisions share."""

    decision_type: str
    intent: str | None
    reason: str | None
    target_resource: str | None
    source: str


@dataclass(frozen=True, slots=True, eq=False)
class Decisions:
    """Row for row with the steps' agents."""

    choice: Coded[Choice]
    partner: Ints
    target_x: Floats
    target_y: Floats
    expected_utility: Floats
    alternatives: Floats


def decisions_of(steps: Steps) -> Decisions:
    """A copy of the agents may hold any of `_WORDS` and `_NUMBERS`, and the id `counterpart`."""
    given, rows = join_columns(steps.copies, (*_WORDS, *_NUMBERS, "counterpart")), len(steps.agents)
    words = [steps.actions, steps.agents.action]
    words += [given.get(name) or Coded.constant(None, rows) for name in _WORDS]
    varying = [column.codes for column in words[1:] if len(column.names) > 1]
    first, codes = distinct_rows([words[0].codes, *varying])
    choices = map(_choice, *(column.take(first).tolist() for column in words))
    numbers = [given[name] if name in given else absent_column(rows) for name in _NUMBERS]
    return Decisions(Coded(codes, tuple(choices)), _counterparts(steps, given), *numbers)


def _choice(
    action: str, word: str | None, intent: Any, reason: Any, resource: Any, source: Any
) -> Choice:
    """`word` is the host's own for what the agent did. One that is not ours is a reason."""
    source = source or (REPORTED if word or reason else INFERRED)
    reason = reason or (None if known_action(word) else word)
    return Choice(action, intent, reason, resource, source)


def _counterparts(steps: Steps, given: dict[str, Any]) -> Ints:
    """Whom each agent dealt with: as the host says, or else its first trade's other side, its
    partner, or the one that it left."""
    told = ["counterpart" in copy for copy in steps.copies]
    if all(told):
        return np.asarray(given["counterpart"])
    partner = steps.agents.partner
    found = np.where(partner == NO_AGENT, steps.before.partner, partner)
    found[list(steps.first_trades)] = [side.other_id for side in steps.first_trades.values()]
    return np.where(steps.for_rows(told), given.get("counterpart", NO_AGENT), found)
