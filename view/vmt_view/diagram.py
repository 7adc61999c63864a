"""The `Diagram` that each file in the catalogue defines, and the `Subject` that it draws."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from vmt_assets.palette import state_look
from vmt_assets.themes import Theme
from vmt_recorder.economics import Preference, UtilitySamples, agent_bundle
from vmt_recorder.errors import RecordingError
from vmt_recorder.model import NO_AGENT, AgentColumns, FrameColumns, PlaybackAgentState
from vmt_recorder.run import AgentHistory, Overview, RunReader
from vmt_recorder.wording import format_count
from vmt_view.comparison import RunComparison
from vmt_view.features import KIND, Feature
from vmt_view.looks import Looks
from vmt_view.marks import Drawing, Footnote
from vmt_view.world_rules import dot_color

AgentIds = tuple[int, ...]


class NothingToDrawError(RecordingError):
    """A diagram cannot be drawn at this step. The message is shown in its place."""


@dataclass(frozen=True, slots=True)
class Subject:
    """The input to a diagram: a run at one moment, and the agents that the diagram is about."""

    run: RunReader
    looks: Looks
    theme: Theme
    frame: FrameColumns
    agents: AgentIds = ()
    progress: float = 1.0
    """How much of the frame's step has been played, from 0 to 1."""
    attribute: str | None = None
    """The attribute that the user chose to plot, if any."""
    columns: int = 240
    """The width of the chart in points. A series needs no more points than this."""
    comparison: RunComparison | None = None
    other_frame: FrameColumns | None = None
    """The frame of the other compared run at this step, or the nearest that it has."""
    named_layers: frozenset[str] = frozenset()
    """The layers that a lesson asks for by name. Some are drawn only then, or more boldly."""
    has_readings: bool = True
    """Whether legends give current values. A figure's one legend could not say of which chart."""

    @property
    def fork_comparison(self) -> RunComparison | None:
        """The comparison, if its runs come from one fork. Charts over time then show both."""
        return self.comparison if self.comparison and self.comparison.is_fork else None

    @property
    def compared_subjects(self) -> list["Subject"]:
        """A copy of this diagram input for each of the compared runs, at the same step."""
        frame = self.other_frame or self.frame
        return [
            self if run is self.run else replace(self, run=run, frame=frame, other_frame=self.frame)
            for run in (self.comparison.runs if self.comparison else (self.run,))
        ]

    @property
    def charted_subjects(self) -> list["Subject"]:
        """The diagram input for each run that a time chart shows: a fork's two, or this one."""
        return self.compared_subjects if self.fork_comparison else [self]

    @property
    def runs(self) -> tuple[RunReader, ...]:
        """The runs that a chart over time shows: both sides of a fork, or only this one."""
        return self.fork_comparison.runs if self.fork_comparison else (self.run,)

    @property
    def now(self) -> float:
        """The playhead's position in steps, with a fraction while a step is being played."""
        return self.frame.step - 1 + self.progress

    def agent_state(self, agent_id: int) -> PlaybackAgentState:
        """Return an agent's state in the frame. Raises `NothingToDrawError` if it is absent."""
        if (agent := self.frame.agents.state_of(agent_id)) is None:
            name, step = self.run.names.title(agent_id), self.frame.step
            raise NothingToDrawError(f"{name} is not in the world at step {step:,}.")
        return agent

    def kind_color(self, kind: str | None) -> str:
        """Return the colour of the lines and bars that stand for one kind of agent."""
        looks, kinds = self.looks, [*self.looks.survey.kinds]
        if len(kinds) < 2 or kind not in kinds:
            return self.theme.accent
        is_colored_by_kind = looks.color_channel.feature == KIND and kind in looks.groups
        look = looks.group_look(kind) if is_colored_by_kind else state_look(kinds.index(kind))
        return dot_color(self.theme, look.color)

    def agents_with(self, feature: Feature) -> AgentColumns:
        """Return the frame's agents, or raise if their `feature` is not recorded at this step."""
        if not feature.is_stored_in(self.run.exact_fields(self.frame.step)):
            what = f"{feature.name} at step {self.frame.step:,}"
            raise NothingToDrawError(f"Without its .vmtplay, the run does not hold {what}.")
        return self.frame.agents

    def left_out_footnotes(self, feature: Feature, shown: int | None = None) -> list[Footnote]:
        """Return footnotes that count the agents which a chart of this feature leaves out.

        The kinds that never have the feature are not counted, since no chart is about them.
        """
        agents, survey = self.frame.agents, self.looks.survey
        others = agents.kind.equals(*set(survey.kinds).difference(survey.kinds_with(feature)))
        has_value = feature.has_value(agents)
        missing = int((~has_value & ~others).sum())
        infinite = 0 if shown is None else int(has_value.sum()) - shown
        causes = {f"no value for {feature.name}": missing, f"an infinite {feature.name}": infinite}
        return [
            Footnote(f"Left out: {format_count(count, 'agent')} with {cause}.", is_omission=True)
            for cause, count in causes.items()
            if count
        ]

    def preference_of(self, agent: PlaybackAgentState) -> Preference | UtilitySamples:
        """Return an agent's utility formula, or else samples of it. Raises if it has neither."""
        run, name = self.run, self.run.names.mention(agent.id)
        if formula := Preference.from_agent(agent, run.world.goods):
            return formula
        if (samples := UtilitySamples.from_agent(agent, run.metadata)) is None:
            raise NothingToDrawError(
                "No curves can be drawn: the recording gives neither a known formula for "
                f"{name}’s utility nor samples of it."
            )
        if np.isnan(samples.estimate(*agent_bundle(agent, run.world.goods)).value):
            raise NothingToDrawError(
                f"No curves can be drawn: {name}’s utility is undefined at or near what it holds."
            )
        return samples


@dataclass(frozen=True, slots=True)
class Requirement:
    """A condition that a run must meet for a diagram, and its description for users."""

    description: str
    is_met: Callable[[RunReader, Looks], bool]


SAMPLES_FOOTNOTE = Footnote(
    "Drawn from samples of utility. Near a sharp corner or a jump, only what is sure is shaded.",
    is_omission=True,
)
NEEDS_AGENTS = Requirement(
    "a run that holds its agents, and not only totals", lambda run, _: run.has_agents
)
NEEDS_PREFERENCES = Requirement(
    "a run with two goods and known preferences", lambda _, looks: looks.has_preferences
)


def needs_series(field: str, description: str) -> Requirement:
    """Return a diagram's requirement that the run's per-step totals have values of `field`.

    The requirement counts as met while the totals are still loading.
    """

    def is_met(run: RunReader, _: Looks) -> bool:
        overview = Overview.for_run(run)
        return not overview.complete or len(overview.series[field].trace) > 0

    return Requirement(description, is_met)


@dataclass(frozen=True, slots=True, kw_only=True)
class Diagram:
    """The definition of one diagram: its names, what it needs, and the function that draws it."""

    name: str
    """What users type to choose the diagram. `title` labels its tab, and `about` is the tooltip."""
    title: str
    about: str
    layers: tuple[str, ...]
    """The names of the diagram's layers, in the order in which a lecturer would add them."""
    draw: Callable[[Subject], Drawing]
    needs: Requirement | None = None
    agents: Literal[0, 1, 2] | None = 0
    """How many selected agents the diagram is about. With None, it highlights any number."""
    room: Literal["column", "square", "square and words", "wide"] = "wide"
    """How much of the window the diagram takes."""
    has_tab: Callable[[RunReader, Looks], bool] = lambda run, looks: True
    """Whether the diagram always has a tab. If not, the tab appears only while it is shown."""
    opens_first: Callable[[RunReader, Looks], bool] = lambda run, looks: False
    """Whether a run opens with this diagram."""
    selection_prompt: str = "Click an agent, and Shift+click a second for a pair."
    """The text shown in place of the diagram until enough agents are selected."""
    follows_color: bool = False
    """Whether the diagram plots the attribute that the user has chosen to colour agents by."""
    shows: Literal["one run", "fork and parent", "any two runs"] = "one run"
    """Which compared runs the diagram draws together. Other runs are each drawn separately."""

    def shows_both(self, comparison: RunComparison | None) -> bool:
        """Return whether one drawing shows both of the compared runs."""
        if comparison is None or self.shows == "one run":
            return False
        return comparison.is_fork or self.shows == "any two runs"

    def can_draw(self, run: RunReader, looks: Looks) -> bool:
        return self.needs is None or self.needs.is_met(run, looks)

    def agents_for(self, run: RunReader, frame: FrameColumns, selection: AgentIds) -> AgentIds:
        """Return the agents to draw: the selection, completed with a partner if two are needed."""
        if self.agents != 2 or len(selection) == 2:
            return selection
        agents = frame.agents
        if len(agents) == 2 and set(selection) <= set(agents.id.tolist()):
            return tuple(sorted(agents.id.tolist(), key=lambda agent_id: agent_id not in selection))
        if not selection:
            return ()
        row = agents.row_of(selection[0])
        if row is not None and agents.partner[row] != NO_AGENT:
            return selection[0], int(agents.partner[row])
        partner = AgentHistory.for_run(run, selection[0]).nearest_partner(frame.step)
        return selection if partner is None else (selection[0], partner)

    def check(self, run: RunReader, looks: Looks, agents: AgentIds | None, how: str = "") -> None:
        """Raise `NothingToDrawError` unless the diagram can be drawn for this run and agents.

        `how` tells the user how to name more agents. With `agents` None, only the run is checked.
        """
        if self.needs is not None and not self.can_draw(run, looks):
            needed = self.needs.description
            raise NothingToDrawError(
                f"{self.name} needs {needed}, and {run.name} is not one. Choose another."
            )
        if agents is not None and len(agents) < (self.agents or 0):
            wanted = "an agent" if self.agents == 1 else "two agents"
            raise NothingToDrawError(f"{self.name} needs {wanted}; {how}.")
