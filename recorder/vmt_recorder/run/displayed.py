"""A run as windows, pages and videos show it."""

from collections.abc import Iterator
from dataclasses import replace

from vmt_recorder.model.columns import AgentColumns, FrameColumns
from vmt_recorder.model.credentials import Redactor
from vmt_recorder.model.losses import is_from_1_2
from vmt_recorder.model.values import Ints
from vmt_recorder.run.files import RunFiles
from vmt_recorder.run.run import Run


class DisplayedRun(Run):
    """Redacts the credentials that a recording from before format 1.2 may hold.

    The files are not changed, and a plain `Run` still gives all that they hold.
    """

    def __init__(self, files: RunFiles) -> None:
        super().__init__(files)
        self._redactor: Redactor | None = None
        if not is_from_1_2(self.metadata):
            self._redactor = Redactor()
            # A state or a reason may quote a credential among the model's parameters.
            self._redactor.data(self.metadata.get("parameters"))

    def frame(self, step: int) -> FrameColumns:
        return self._redacted_frame(super().frame(step))

    def frames(self, first: int, last: int, *, skip_damage: bool = False) -> Iterator[FrameColumns]:
        return map(self._redacted_frame, super().frames(first, last, skip_damage=skip_damage))

    def track(self, agent_id: int, first: int, last: int) -> Iterator[tuple[Ints, AgentColumns]]:
        parts = super().track(agent_id, first, last)
        return ((steps, self._redacted(agents)) for steps, agents in parts)

    def displayed_text(self, text: str) -> str:
        return text if self._redactor is None else self._redactor.text(text)

    def _redacted_frame(self, frame: FrameColumns) -> FrameColumns:
        agents = self._redacted(frame.agents)
        return frame if agents is frame.agents else replace(frame, agents=agents)

    def _redacted(self, agents: AgentColumns) -> AgentColumns:
        if self._redactor is None or not agents.states:
            return agents
        states = {f"states.{name}": column for name, column in agents.states.items()}
        if (redacted := self._redactor.states(states)) is states:
            return agents
        return replace(agents, states=dict(zip(agents.states, redacted.values(), strict=True)))
