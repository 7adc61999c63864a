"""Giving numbers to agents whose ids are text, since a recording's ids are integers."""

import re
from collections.abc import Collection, Sequence
from numbers import Integral
from typing import Any

from vmt_recorder.model.columns import copy_states
from vmt_recorder.model.copies import PackedTable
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
        if (known := self._numbers.get(agent_id)) is not None:
            return known
        if self._first_number != 0 and isinstance(agent_id, int | Integral):
            return int(agent_id)
        unused = (self._first_number or 0) + len(self._numbers)
        return self._numbers.setdefault(to_text(agent_id), unused)

    def copy_agents(
        self, agents: Sequence[PlaybackAgentState], fields: Collection[str] = ()
    ) -> PackedTable:
        """Convert agents to columns sorted by id, replacing every text id with its integer.

        That includes the ids of partners and in links. `fields` limits which columns are made.
        """
        given: list[Any] = [agent.id for agent in agents]
        texts = {each for each in given if isinstance(each, str)}
        if self._first_number is None and agents:
            is_all_text = all(isinstance(each, str) for each in given)
            self._first_number = 0 if is_all_text else _FIRST_NUMBER_AMONG_INTEGERS
        # Sorted, so that the numbers do not depend on the order of a set.
        for text in sorted(texts.difference(self._numbers), key=natural_sort_key):
            self.number(text)
        ids: list[Any] = list(map(self.number, given)) if self._numbers else given
        agents = [agents[row] for row in sorted(range(len(ids)), key=ids.__getitem__)]
        numbered: dict[str, list[Any]] = {"id": sorted(ids)}
        if self._numbers:
            numbered["partner"] = [self.number(agent.partner_id) for agent in agents]
            numbered["label"] = list(map(self._label, agents))
        if not fields and any(agent.links for agent in agents):
            links = (agent.links.items() for agent in agents)
            numbered["links"] = [{k: self._number_targets(v) for k, v in each} for each in links]
        return copy_states(agents, fields, numbered)

    def _label(self, agent: Any) -> Any:
        is_text = self._first_number == 0 or isinstance(agent.id, str)
        return agent.id if is_text and agent.label is None else agent.label

    def _number_targets(self, targets: Any) -> list[int | None]:
        """Return the integers for a link's targets, given as None, one id or several."""
        is_single = isinstance(targets, str) or not isinstance(targets, Collection)
        ids = [self.number(each) for each in ([targets] if is_single else targets)]
        known = [each for each in ids if each is not None]
        return list(sorted(known) if isinstance(targets, set | frozenset) else known)


def natural_sort_key(name: str) -> tuple[str, str]:
    """Return a sort key that compares digits as numbers, putting "w2" before "w10"."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name
