"""Hiding what a window, page or video must not show: old credentials, and students' names."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from vmt_recorder.formats.vmtplay.block import AgentBlock
from vmt_recorder.model.columns import AgentColumns, FrameColumns
from vmt_recorder.model.credentials import Redactor
from vmt_recorder.model.omissions import PRIVATE_LABELS_KEY, is_version_1_2_or_later
from vmt_recorder.model.values import Categorical, Ints
from vmt_recorder.run.files import RunFiles
from vmt_recorder.run.reader import RunReader


class RedactedRun(RunReader):
    """A run reader that redacts the credentials that files before format 1.2 may hold.

    If `files.hides_names`, it also leaves out labels that are people's names.
    The files are not changed, and a plain `RunReader` still returns everything in them.
    """

    def __init__(self, files: RunFiles) -> None:
        super().__init__(files)
        self.hides_names = files.hides_names and self.metadata.get(PRIVATE_LABELS_KEY) is True
        self._redactor: Redactor | None = None
        if not is_version_1_2_or_later(self.metadata):
            self._redactor = Redactor()
            # A state or a reason may quote a credential among the model's parameters.
            self._redactor.redact_data(self.metadata.get("parameters"))

    def _stored_frame(self, step: int) -> FrameColumns:
        return self._redacted_frame(super()._stored_frame(step))

    def frames(self, first: int, last: int, *, skip_damage: bool = False) -> Iterator[FrameColumns]:
        """Yield the frames of a range, with any credentials in their agents' states hidden."""
        return map(self._redacted_frame, super().frames(first, last, skip_damage=skip_damage))

    def agent_blocks(
        self, first: int, last: int, fields: Collection[str], *, skip_damage: bool = False
    ) -> Iterator[AgentBlock]:
        """Yield the agents of blocks of steps, with any credentials in their states hidden."""
        blocks = super().agent_blocks(first, last, fields, skip_damage=skip_damage)
        return (block._replace(agents=self._redacted_agents(block.agents)) for block in blocks)

    def track(self, agent_id: int, first: int, last: int) -> Iterator[tuple[Ints, AgentColumns]]:
        """Yield batches of an agent's steps and its data at each, with any credentials hidden."""
        parts = super().track(agent_id, first, last)
        return ((steps, self._redacted_agents(agents)) for steps, agents in parts)

    def redact(self, text: str) -> str:
        return text if self._redactor is None else self._redactor.redact_text(text)

    def _redacted_frame(self, frame: FrameColumns) -> FrameColumns:
        agents = self._redacted_agents(frame.agents)
        return frame if agents is frame.agents else replace(frame, agents=agents)

    def _redacted_agents(self, agents: AgentColumns) -> AgentColumns:
        if self.hides_names:
            agents = replace(agents, label=Categorical.constant(None, len(agents)))
        if self._redactor is None or not agents.states:
            return agents
        states = {f"states.{name}": column for name, column in agents.states.items()}
        if (redacted := self._redactor.redact_states(states)) is states:
            return agents
        return replace(agents, states=dict(zip(agents.states, redacted.values(), strict=True)))
