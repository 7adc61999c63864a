"""Choose what to call an agent in a sentence, a title or an axis label."""

from collections.abc import Iterable

import numpy as np

from vmt_recorder.model.columns import FrameColumns

_MAX_NAME_LENGTH = 30


class AgentNames:
    """Names agents by a unique label, or a unique capitalised kind such as "Ann", or else by id.

    Uniqueness is judged from a few sample frames.
    """

    def __init__(self, frames: Iterable[FrameColumns] = ()) -> None:
        names: dict[int, str] = {}
        owners: dict[str, int | None] = {}
        for agents in (frame.agents for frame in frames):
            for column, is_label in ((agents.kind, False), (agents.label, True)):
                codes, rows, counts = np.unique(column.codes, return_index=True, return_counts=True)
                for code, agent, count in zip(codes, agents.id[rows].tolist(), counts, strict=True):
                    name = column.names[code]
                    if name and len(name) <= _MAX_NAME_LENGTH and (is_label or name[0].isupper()):
                        is_unique = count == 1 and owners.get(name, agent) == agent
                        names[agent], owners[name] = name, agent if is_unique else None
        self._names = {agent: name for agent, name in names.items() if owners[name] == agent}

    def unique_name(self, agent_id: int) -> str | None:
        """Return the label or kind that only this agent has, or None if it has none."""
        return self._names.get(agent_id)

    def mention(self, agent_id: int) -> str:
        """Return the agent's name for the middle of a sentence: "Ann", or "agent 3"."""
        return self.unique_name(agent_id) or f"agent {agent_id}"

    def title(self, agent_id: int) -> str:
        """Return the agent's name for a title or the start of a sentence: "Ann", or "Agent 3"."""
        return self.unique_name(agent_id) or f"Agent {agent_id}"
