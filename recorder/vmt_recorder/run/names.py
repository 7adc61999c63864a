"""What to call an agent in a sentence, a title or an axis."""

from collections.abc import Iterable

import numpy as np

from vmt_recorder.model.columns import FrameColumns

_LONGEST_NAME = 30


class Names:
    """An agent goes by a label that is its alone, or by a capitalised kind that is, such as "Ann".

    That is judged from a few frames. Any other agent goes by its id.
    """

    def __init__(self, frames: Iterable[FrameColumns] = ()) -> None:
        names: dict[int, str] = {}
        bearers: dict[str, int | None] = {}
        for agents in (frame.agents for frame in frames):
            for column, is_label in ((agents.kind, False), (agents.label, True)):
                codes, rows, counts = np.unique(column.codes, return_index=True, return_counts=True)
                for code, agent, count in zip(codes, agents.id[rows].tolist(), counts, strict=True):
                    name = column.names[code]
                    if name and len(name) <= _LONGEST_NAME and (is_label or name[0].isupper()):
                        alone = count == 1 and bearers.get(name, agent) == agent
                        names[agent], bearers[name] = name, agent if alone else None
        self._names = {agent: name for agent, name in names.items() if bearers[name] == agent}

    def own(self, agent_id: int) -> str | None:
        return self._names.get(agent_id)

    def of(self, agent_id: int) -> str:
        """Inside a sentence: "Ann", or "agent 3"."""
        return self.own(agent_id) or f"agent {agent_id}"

    def title(self, agent_id: int) -> str:
        """At the start of one: "Ann", or "Agent 3"."""
        return self.own(agent_id) or f"Agent {agent_id}"
