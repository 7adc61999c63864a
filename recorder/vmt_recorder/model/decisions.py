"""Building the decision columns of several steps from reported and inferred values."""

from typing import Any, NamedTuple

import numpy as np

from vmt_recorder.model.copies import join_columns
from vmt_recorder.model.records import INFERRED, REPORTED, parse_action
from vmt_recorder.model.steps import StepTable
from vmt_recorder.model.values import NO_AGENT, Categorical, Ints, absent_column, unique_rows

_TEXT_FIELDS = ("intent", "reason", "target_resource", "source")
_NUMBER_FIELDS = ("target_x", "target_y", "expected_utility", "alternatives")


class DecisionLabels(NamedTuple):
    """The text fields of a decision, stored once because many decisions share them."""

    decision_type: str
    intent: str | None
    reason: str | None
    target_resource: str | None
    source: str


def build_decisions(steps: StepTable) -> tuple[Categorical[DecisionLabels], dict[str, Any]]:
    """Return each agent's decision at each step, as its text fields and its numeric columns.

    A simulation reports through the columns in `_TEXT_FIELDS` and `_NUMBER_FIELDS`, and
    `counterpart`. Labels and counterparts that it does not report are inferred.
    """
    reported = join_columns(steps.copies, (*_TEXT_FIELDS, *_NUMBER_FIELDS, "counterpart"))
    rows = len(steps.agents)
    labels = [steps.actions, steps.agents.action]
    labels += [reported.get(name) or Categorical.constant(None, rows) for name in _TEXT_FIELDS]
    varying = [column.codes for column in labels[1:] if len(column.names) > 1]
    first, codes = unique_rows([labels[0].codes, *varying])
    choices = map(_build_labels, *(column.take(first).tolist() for column in labels))
    columns = dict.fromkeys(_NUMBER_FIELDS, absent_column(rows)) | reported
    columns["counterpart"] = _counterpart_ids(steps, reported)
    return Categorical(codes, tuple(choices)), columns


def _build_labels(
    action: str, reported_action: str | None, intent: Any, reason: Any, resource: Any, source: Any
) -> DecisionLabels:
    """Build a decision's text fields. A simulation's non-standard action becomes the reason."""
    source = source or (REPORTED if reported_action or reason else INFERRED)
    reason = reason or (None if parse_action(reported_action) else reported_action)
    return DecisionLabels(action, intent, reason, resource, source)


def _counterpart_ids(steps: StepTable, reported: dict[str, Any]) -> Ints:
    """Return the id of the other agent in each decision.

    Use the id that the simulation reports. Failing that, use the other side of the agent's first
    trade, its partner, or the partner that it has just left.
    """
    is_reported = ["counterpart" in copy for copy in steps.copies]
    if all(is_reported):
        return np.asarray(reported["counterpart"])
    partner = steps.agents.partner
    found = np.where(partner == NO_AGENT, steps.before.partner, partner)
    found[list(steps.first_trades)] = [side.other_id for side in steps.first_trades.values()]
    return np.where(steps.repeat_per_row(is_reported), reported.get("counterpart", NO_AGENT), found)
