"""Agents' facial expressions, which show how they are faring in a run that declares them."""

from collections.abc import Mapping
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from vmt_assets.sprites import EXPRESSIONS, with_expression
from vmt_recorder.model import AgentColumns, Categorical
from vmt_view.encoding import Style

_MAX_RULES = 20


class FaceRule(NamedTuple):
    """An `expression` for the agents whose state, `action` or `intent` has this `value`."""

    state: str
    value: str
    expression: str


def read_face_rules(metadata: Mapping[str, Any]) -> tuple[FaceRule, ...]:
    """Return the rules that a run declares, in order, skipping malformed ones."""
    stored = metadata.get("faces")
    entries = islice(stored.items(), _MAX_RULES) if isinstance(stored, dict) else ()
    parts = ((*str(entry).partition(": "), expression) for entry, expression in entries)
    return tuple(
        FaceRule(state, value, expression)
        for state, colon, value, expression in parts
        if colon and expression in EXPRESSIONS
    )


def apply_faces(
    styles: Categorical[Style], agents: AgentColumns, rules: tuple[FaceRule, ...]
) -> Categorical[Style]:
    """Return each agent's style with the expression of the first rule that fits, or a smile."""
    if not rules:
        return styles
    columns = {**agents.states, "action": agents.action, "intent": agents.intent}
    chosen = np.zeros(len(agents), np.int64)
    for state, value, expression in reversed(rules):
        if state in columns:
            chosen[columns[state].equals(value)] = EXPRESSIONS.index(expression)
    table = tuple(
        style._replace(sprite=style.sprite and with_expression(style.sprite, expression))
        for expression in EXPRESSIONS
        for style in styles.names
    )
    return Categorical(styles.codes + chosen * len(styles.names), table)
