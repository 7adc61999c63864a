"""Choose what to call an agent in a sentence, a title or an axis label."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Protocol

from vmt_recorder.errors import RecordingError
from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.limits import MAX_STEP
from vmt_recorder.model.columns import AgentColumns, FrameColumns
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.wording import capitalize_first

_MAX_NAME_LENGTH = 40
_FIRST_STEP_SQL = "SELECT min(first_step) FROM agents WHERE agent_id = ?"


class FrameSource(Protocol):
    """The parts of a `RunReader` in which agents are looked up."""

    is_live: bool
    recent_frames: deque[FrameColumns]

    @property
    def metadata(self) -> dict[str, Any]: ...
    @property
    def debug(self) -> SimulationRecording | None: ...
    @property
    def has_agents(self) -> bool: ...
    def sample_frames(self) -> list[FrameColumns]: ...
    def frame(self, step: int) -> FrameColumns: ...
    def frames(self, first: int, last: int, *, skip_damage: bool) -> Iterator[FrameColumns]: ...


class AgentNames:
    """Names agents by a unique label or kind ("Ann"), by kind and id ("Firm 3"), or else by id.

    A few sample frames decide how kinds are used. An agent that is in none of them is looked up
    when it is first named.
    """

    def __init__(self, run: FrameSource | None = None) -> None:
        self._run = run
        self.kinds: dict[int, str | None] = {}
        """The kind of every agent that has been seen so far."""
        self.labels: dict[int, str] = {}
        self.ids_by_label: dict[str, set[int]] = defaultdict(set)
        self._last_seen: AgentColumns | None = None
        self._scanned_through = -1
        samples = [frame.agents for frame in run.sample_frames()] if run else []
        for agents in reversed(samples):
            self.learn(agents)
        kinds = (zip(each.id.tolist(), each.kind.tolist(), strict=True) for each in samples)
        members = {(agent, kind) for pairs in kinds for agent, kind in pairs if kind}
        self._kind_sizes = Counter(kind for _, kind in members)
        # A kind that changes, such as "infected", is a state and cannot be part of a name.
        are_fixed = len(members) == len({agent for agent, _ in members})
        self._numbers_kinds = bool(run and are_fixed and "engine_version" not in run.metadata)
        self.named_by_kind = {
            agent: kind
            for agent, kind in members
            if self._kind_sizes[kind] == 1 and kind[0].isupper() and len(kind) <= _MAX_NAME_LENGTH
        }
        """The agents that are the only one of their kind, such as "Government"."""

    def unique_name(self, agent_id: int) -> str | None:
        """Return the label or kind that only this agent has, or None if it has none."""
        self._look_up(agent_id)
        label = self.labels.get(agent_id)
        is_readable = label and len(label) <= _MAX_NAME_LENGTH and label.isprintable()
        if label and is_readable and len(self.ids_by_label[label]) == 1:
            return label
        return self.named_by_kind.get(agent_id)

    def mention(self, agent_id: int) -> str:
        """Return the agent's name for the middle of a sentence: "Ann", "Firm 3" or "agent 3"."""
        return self.unique_name(agent_id) or f"{self._noun(agent_id)} {agent_id}"

    def title(self, agent_id: int) -> str:
        """Return the agent's name for a title or the start of a sentence: "Ann", or "Agent 3"."""
        return self.unique_name(agent_id) or capitalize_first(self.mention(agent_id))

    def knows(self, agent_id: int) -> bool:
        """Return whether the run has a kind or a label for the agent."""
        return bool(self.kind(agent_id) or agent_id in self.labels)

    def kind(self, agent_id: int) -> str | None:
        """Return the kind that the agent had when it was first seen, or None if it has none."""
        self._look_up(agent_id)
        return self.kinds.get(agent_id)

    def with_id(self, agent_id: int) -> str:
        """Return the agent's name with its id in it: "Ann (agent 0)", "Firm 3" or "agent 3"."""
        name = self.unique_name(agent_id)
        return f"{name} (agent {agent_id})" if name else self.mention(agent_id)

    def as_option(self, agent_id: int | None) -> str | None:
        """Return the value of `--agent` for an agent: its id, unless that is another's label."""
        if agent_id is None:
            return None
        return f"agent {agent_id}" if self.has_numbers_as_labels else str(agent_id)

    @property
    def has_numbers_as_labels(self) -> bool:
        """Whether any label that has been seen could be mistaken for an id."""
        return any(re.fullmatch(r"0|-?[1-9]\d*", label) for label in list(self.ids_by_label))

    def learn(self, agents: AgentColumns) -> None:
        """Remember the kinds and labels of a frame's agents."""
        last, self._last_seen = self._last_seen, agents
        if last and agents.has_ids(last.id) and not agents.label.differs(last.label).any():
            return
        columns = agents.id.tolist(), agents.kind.tolist(), agents.label.tolist()
        for agent_id, kind, label in zip(*columns, strict=True):
            if label:
                self.ids_by_label[label].add(agent_id)
                self.labels.setdefault(agent_id, label)
            self.kinds[agent_id] = self.kinds.get(agent_id) or kind

    def learn_all(self, until_agent: int | None = None) -> None:
        """Read the frames that have not been scanned yet, stopping once `until_agent` is seen."""
        if (run := self._run) is not None and run.has_agents:
            for frame in run.frames(self._scanned_through + 1, MAX_STEP, skip_damage=True):
                self.learn(frame.agents)
                self._scanned_through = frame.step
                if until_agent in self.kinds:
                    return

    def _noun(self, agent_id: int) -> str:
        """Return the word before an agent's id: its kind if the run has others, or "agent"."""
        kind = self.kinds.get(agent_id)
        has_others = len(self._kind_sizes) > (kind in self._kind_sizes)
        if not (kind and has_others and self._numbers_kinds) or kind == "Agent":
            return "agent"
        # A kind such as "Resident 1" would run into the id.
        return "agent" if kind[-1].isdigit() or len(kind) > _MAX_NAME_LENGTH else kind

    def _look_up(self, agent_id: int) -> None:
        """Find a frame with an agent that has not been seen yet, trying the cheapest ways first."""
        if agent_id in self.kinds or (run := self._run) is None or abs(agent_id) >= 2**63:
            return
        for frame in run.recent_frames.copy():
            if agent_id in frame.agents.id:
                self.learn(frame.agents)
                return
        with suppress(RecordingError):
            if (debug := run.debug) is None or debug.level < RecordingLevel.ECONOMIC:
                self.learn_all(agent_id)
            elif (step := debug.pages.read_integer(_FIRST_STEP_SQL, [int(agent_id)])) is not None:
                self.learn(run.frame(step).agents)
        if not run.is_live:
            self.kinds.setdefault(agent_id, None)
