"""The `Diagram` that each file in the catalogue defines, and the `Subject` that it draws."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, cast

import numpy as np

from vmt_assets.palette import state_look
from vmt_assets.themes import Theme
from vmt_recorder.economics import Preference, UtilitySamples, agent_bundle
from vmt_recorder.errors import RecordingError
from vmt_recorder.model import NO_AGENT, Floats, FrameColumns, Ints, PlaybackAgentState
from vmt_recorder.run import AgentHistory, Overview, RunReader
from vmt_view.changing import Choice, changing
from vmt_view.comparison import RunComparison
from vmt_view.features import KIND
from vmt_view.frame_table import Crowd, FrameTable, locate_frame
from vmt_view.looks import Looks
from vmt_view.marks import Drawing, Footnote, message_drawing
from vmt_view.world_rules import dot_color

AgentIds = tuple[int, ...]


class NothingToDrawError(RecordingError):
    """A diagram cannot be drawn at this step. The message is shown in its place."""


@dataclass(frozen=True)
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
    indexes: Ints | None = None
    """The frames to draw, by their indexes in `table`, if there are more than `frame`."""

    @property
    def table(self) -> FrameTable:
        """A table that holds the frames to draw, and perhaps others."""
        return locate_frame(self.run, self.frame)[0]

    @property
    def frame_indexes(self) -> Ints:
        """The indexes in `table` of the frames to draw. The first is that of `frame`."""
        if self.indexes is None:
            return np.array([locate_frame(self.run, self.frame)[1]])
        return self.indexes

    @property
    def steps(self) -> Ints:
        """The steps to draw. Only a diagram that `draws_many_steps` is given more than one."""
        return (
            np.array([self.frame.step]) if self.indexes is None else self.table.steps[self.indexes]
        )

    @cached_property
    def crowd(self) -> Crowd:
        """All the agents at the steps to draw."""
        return self.table.crowd(self.frame_indexes)

    @property
    def playheads(self) -> Floats:
        """The value of `now` at each of the steps to draw."""
        return (self.steps - 1).astype(np.float64) + self.progress

    def at_each_step(self, function: Callable[[int], Hashable]) -> Any:
        """Return `function` of the step, as a value that changes over the steps to draw."""
        return changing(map(function, self.steps.tolist()))

    def rows_of(self, ids: int | Ints) -> Ints:
        """Return the row in `table.agents` of an agent at each of the steps, or −1 if absent."""
        indexes = self.frame_indexes
        return self.table.rows_of(np.broadcast_to(ids, indexes.shape), indexes)

    def take(self, positions: Ints) -> "Subject":
        """Return the input for drawing only some of the steps, given their positions."""
        if self.indexes is None:
            return self
        indexes = self.indexes[positions]
        frame = self.table.frames[indexes[0]]
        return replace(self, frame=frame, indexes=indexes if len(indexes) > 1 else None)

    def draw_in_groups(
        self, keys: Iterable[Hashable], draw: Callable[["Subject"], Drawing]
    ) -> Drawing:
        """Draw the steps that have equal keys together, and return the drawing of them all.

        A group that raises `NothingToDrawError` gets its message, unless it is the only group.
        """
        groups: dict[Hashable, list[int]] = {}
        for position, key in enumerate(keys):
            groups.setdefault(key, []).append(position)
        if len(groups) == 1:
            return draw(self)
        drawings, (rows, positions) = [], np.zeros((2, len(self.steps)), np.int64)
        for row, members in enumerate(groups.values()):
            rows[members], positions[members] = row, np.arange(len(members))
            try:
                drawings.append(draw(self.take(np.array(members))))
            except NothingToDrawError as error:
                drawings.append(message_drawing(*error.args))
        return cast(Drawing, Choice(drawings, rows, positions))

    def partners(self) -> Ints:
        """Return the agent to show with the first at each step, or `NO_AGENT` if there is none.

        Unless two are selected, it is the only other agent, or else the current partner, the
        latest trading partner or the first to come.
        """
        if self.agents[1:]:
            return np.full(len(self.steps), self.agents[1])
        return _find_partners(self.run, self.table, self.frame_indexes, self.agents[0])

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
            absent = f"{self.run.names.title(agent_id)} is not in the world"
            raise NothingToDrawError(self.at_each_step(lambda step: f"{absent} at step {step:,}."))
        return agent

    def kind_color(self, kind: str | None) -> str:
        """Return the colour of the lines and bars that stand for one kind of agent."""
        looks, kinds = self.looks, [*self.looks.survey.kinds]
        if len(kinds) < 2 or kind not in kinds:
            return self.theme.accent
        is_colored_by_kind = looks.color_channel.feature == KIND and kind in looks.groups
        look = looks.group_look(kind) if is_colored_by_kind else state_look(kinds.index(kind))
        return dot_color(self.theme, look.color)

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


def _find_partners(run: RunReader, table: FrameTable, indexes: Ints, agent_id: int) -> Ints:
    """Return the agent to pair another with in each of these frames, as `Subject.partners` says."""
    rows = table.rows_of(np.full(len(indexes), agent_id), indexes)
    partners = np.full_like(indexes, NO_AGENT)
    partners[rows >= 0] = table.agents.partner[rows[rows >= 0]]
    is_pair = (rows >= 0) & (table.counts[indexes] == 2)
    partners[is_pair] = table.agents.id[(2 * table.starts[indexes] + 1 - rows)[is_pair]]
    if not (is_single := partners == NO_AGENT).any():
        return partners
    steps, traded_with = AgentHistory.for_run(run, agent_id).partners.until(None)
    latest = (steps.searchsorted(table.steps[indexes], side="right") - 1).clip(0)
    return np.where(is_single, traded_with[latest, 0], partners) if len(steps) else partners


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
    shows: Literal["one run", "fork and parent", "any two runs", "any two, side by side"] = (
        "one run"
    )
    """Which pairs of runs the diagram draws at once. A fork is always shown with its parent."""
    needs_two_runs: bool = False
    draws_many_steps: bool = False
    """Whether `draw` can draw all of `Subject.steps` at once, with values from `changing`."""

    def shows_both(self, comparison: RunComparison | None) -> bool:
        """Return whether one drawing shows both of the compared runs."""
        if comparison is None or self.shows in ("one run", "any two, side by side"):
            return False
        return comparison.is_fork or self.shows == "any two runs"

    def sides_of(self, subject: Subject) -> list[Subject]:
        """Return the input of each drawing in a side panel: one, or one for each compared run."""
        if self.shows == "any two, side by side":
            sides = subject.compared_subjects
            return sides if all(self.can_draw(s.run, s.looks) for s in sides) else [subject]
        return [subject] if self.shows_both(subject.fork_comparison) else subject.charted_subjects

    def can_draw(self, run: RunReader, looks: Looks) -> bool:
        return self.needs is None or self.needs.is_met(run, looks)

    def agents_for(self, run: RunReader, frame: FrameColumns, selection: AgentIds) -> AgentIds:
        """Return the agents to draw: the selection, completed with a partner if two are needed."""
        if self.agents != 2 or len(selection) == 2:
            return selection
        if not selection:
            return tuple(sorted(frame.agents.id.tolist())) if len(frame.agents) == 2 else ()
        table, index = locate_frame(run, frame)
        partner = _find_partners(run, table, np.array([index]), selection[0]).item()
        return selection if partner == NO_AGENT else (selection[0], partner)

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
