"""Giving numbers to agents whose ids are text, since a recording's ids are integers."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from numbers import Integral
from typing import Any

from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.model.values import to_text

_FIRST_NUMBER_AMONG_INTEGERS = 900_000_000


class TextIds:
    """Numbers each text id for the whole run: from 0, or apart from any integer ids beside it."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._first_number: int | None = None
        """0 if the first agents all had text ids, in which case every id is treated as text."""

    def number(self, agent_id: Any) -> int | None:
        """Return the integer for an id of either type, or None for None."""
        if agent_id is None:
            return None
        if self._first_number != 0 and isinstance(agent_id, int | Integral):
            return int(agent_id)
        unused = (self._first_number or 0) + len(self._numbers)
        return self._numbers.setdefault(to_text(agent_id), unused)

    def number_agents(self, given: Iterable[PlaybackAgentState]) -> list[PlaybackAgentState]:
        """Return the agents with integers for their own ids and for those that they refer to."""
        agents: list[Any] = list(given)
        texts = [agent.id for agent in agents if isinstance(agent.id, str)]
        if self._first_number is None and agents:
            self._first_number = 0 if len(texts) == len(agents) else _FIRST_NUMBER_AMONG_INTEGERS
        # Sorted, so that the numbers do not depend on the order of a set.
        for text in sorted(set(texts).difference(self._numbers), key=natural_sort_key):
            self.number(text)
        if not (self._numbers or any(agent.links for agent in agents)):
            return agents
        return list(map(self._number_agent, agents))

    def _number_agent(self, agent: Any) -> Any:
        is_text = self._first_number == 0 or isinstance(agent.id, str)
        return replace(
            agent,
            id=self.number(agent.id) if is_text else agent.id,
            label=to_text(agent.id) if is_text and agent.label is None else agent.label,
            partner_id=self.number(agent.partner_id),
            links={name: self._number_targets(ids) for name, ids in agent.links.items()},
        )

    def _number_targets(self, targets: Any) -> list[int | None]:
        """Return the integers for a link's targets, given as None, one id or several."""
        is_single = isinstance(targets, str) or not isinstance(targets, Collection)
        ids = [self.number(each) for each in ([targets] if is_single else targets)]
        known = [each for each in ids if each is not None]
        return list(sorted(known) if isinstance(targets, set | frozenset) else known)


def natural_sort_key(name: str) -> tuple[str, str]:
    """Return a sort key that compares digits as numbers, putting "w2" before "w10"."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name
