"""Reading the agents' attributes, states and links, which a `.vmtrec` stores when they change."""

import heapq
from collections import defaultdict
from collections.abc import Iterable
from operator import itemgetter
from typing import Any

from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.model.links import links_or_none


class StoredAgentValues:
    """Applies the changes that are stored for steps `first` to `last`, in step order."""

    def __init__(self, recording: SimulationRecording, first: int, last: int) -> None:
        self.by_agent: dict[int, dict[str, dict[str, Any]]] = defaultdict(lambda: defaultdict(dict))
        """The current values, by agent id, field and name."""
        attributes = (
            (*key, {"attributes": number, "states": state})
            for *key, number, state in recording.attribute_changes(first, last)
        )
        links = (
            (*key, {"links": links_or_none(str(targets))})
            for *key, targets in recording.link_changes(first, last)
        )
        self._changes = heapq.merge(attributes, links, key=itemgetter(0))
        self._next: Any = next(self._changes, None)
        self.has_changes = self._next is not None

    def advance_to(self, step: int, living_ids: Iterable[int]) -> None:
        """Apply the changes up to `step`, and forget the agents that are no longer alive."""
        while self._next is not None and self._next[0] <= step:
            _, agent_id, name, changed = self._next
            for field, value in changed.items():
                if value is None:
                    self.by_agent[agent_id][field].pop(name, None)
                else:
                    self.by_agent[agent_id][field][name] = value
            self._next = next(self._changes, None)
        for gone in self.by_agent.keys() - living_ids:
            del self.by_agent[gone]
