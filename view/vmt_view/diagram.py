"""What a diagram declares, and what it is given to draw."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from vmt_assets.themes import Theme
from vmt_recorder.errors import RecordingError
from vmt_recorder.model.columns import AgentColumns, FrameColumns
from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.model.preferences import Preference, bundle_of
from vmt_recorder.model.utility_samples import UtilitySamples
from vmt_recorder.model.values import NO_AGENT
from vmt_recorder.run.histories import Life, Overview
from vmt_recorder.run.run import Run
from vmt_recorder.wording import counted
from vmt_view.features import Feature
from vmt_view.looks import Looks
from vmt_view.marks import Drawing, Remark
from vmt_view.pair import Pair


class NothingToDrawError(RecordingError):
    """A diagram cannot be drawn at this step. The window shows the sentence in its place."""


@dataclass(frozen=True, slots=True)
class Subject:
    """A run at one moment, with the `agents` that the diagram is about.

    The step of `frame` is `progress` of the way done. `attribute` is the one that the user chose,
    if any. A series needs no more than `columns` points. If the run is one of a `pair`,
    `other_frame` is the other's at this step, or the nearest that it has. `named_layers` are
    those that a lesson asks for, some of which are bolder for it, or drawn only then.
    """

    run: Run
    looks: Looks
    theme: Theme
    frame: FrameColumns
    agents: tuple[int, ...] = ()
    progress: float = 1.0
    attribute: str | None = None
    columns: int = 240
    pair: Pair | None = None
    other_frame: FrameColumns | None = None
    named_layers: frozenset[str] = frozenset()

    @property
    def futures(self) -> Pair | None:
        """The pair, if its runs are kin. Charts over time then show both."""
        return self.pair if self.pair and self.pair.is_kin else None

    @property
    def both(self) -> list["Subject"]:
        """This moment in each run of the pair, in the pair's order."""
        frames = self.frame, self.other_frame or self.frame
        return [
            self
            if run is self.run
            else replace(self, run=run, frame=frames[1], other_frame=frames[0])
            for run in (self.pair.runs if self.pair else (self.run,))
        ]

    @property
    def sides(self) -> list["Subject"]:
        """This moment in each of `runs`."""
        return self.both if self.futures else [self]

    @property
    def runs(self) -> tuple[Run, ...]:
        """Those that a chart over time shows."""
        return self.futures.runs if self.futures else (self.run,)

    @property
    def now(self) -> float:
        """The step, with a fraction while it is under way."""
        return self.frame.step - 1 + self.progress

    def state_of(self, agent_id: int) -> PlaybackAgentState:
        if (agent := self.frame.agents.state_of(agent_id)) is None:
            name, step = self.run.names.title(agent_id), self.frame.step
            raise NothingToDrawError(f"{name} is not in the world at step {step:,}.")
        return agent

    def agents_with(self, feature: Feature) -> AgentColumns:
        """The frame's agents, unless their values of the feature are only those of a snapshot."""
        if not feature.is_among(self.run.exact_fields(self.frame.step)):
            raise NothingToDrawError(
                f"Without its .vmtplay, the run does not hold {feature.name} at step "
                f"{self.frame.step:,}."
            )
        return self.frame.agents

    def without(self, feature: Feature, shown: int | None = None) -> list[Remark]:
        """Says how many agents a chart of this feature leaves out, if it leaves out any."""
        agents = self.frame.agents
        known = int(feature.known(agents).sum())
        counts = {
            "no value for": len(agents) - known,
            "an infinite": 0 if shown is None else known - shown,
        }
        return [
            Remark(f"Left out: {counted(count, 'agent')} with {which} {feature.name}.", caveat=True)
            for which, count in counts.items()
            if count
        ]

    def preference_of(self, agent: PlaybackAgentState) -> Preference | UtilitySamples:
        run, name = self.run, self.run.names.of(agent.id)
        if formula := Preference.of(agent, run.world.goods):
            return formula
        if (samples := UtilitySamples.of(agent, run.metadata)) is None:
            raise NothingToDrawError(
                "No curves can be drawn: the recording gives neither a known formula for "
                f"{name}’s utility nor samples of it."
            )
        if np.isnan(samples.estimate(*bundle_of(agent, run.world.goods)).value):
            raise NothingToDrawError(
                f"No curves can be drawn: {name}’s utility is undefined at or near what it holds."
            )
        return samples


@dataclass(frozen=True, slots=True)
class Need:
    """Something that a run must have. `what` completes "it needs"."""

    what: str
    is_met: Callable[[Run, Looks], bool]


FROM_SAMPLES = Remark(
    "Drawn from samples of utility. Near a sharp corner or a jump, only what is sure is shaded.",
    caveat=True,
)
AGENTS = Need("a run that holds its agents, and not only totals", lambda run, _: run.has_agents)
PREFERENCES = Need(
    "a run with two goods and known preferences", lambda _, looks: looks.has_preferences
)


def series_need(field: str, what: str) -> Need:
    """Met by a run that has this field of its overview, or may turn out to as it loads."""

    def is_met(run: Run, _: Looks) -> bool:
        overview = Overview.of(run)
        return not overview.complete or len(overview.series[field].trace) > 0

    return Need(what, is_met)


@dataclass(frozen=True, slots=True, kw_only=True)
class Diagram:
    """`name` is what users type, `title` is on its tab, and `about` is that tab's tooltip.

    `layers` are in the order in which a lecturer would build it up. It is about so many `agents`,
    or marks any number if that is None. `room` is what it takes of a window: a column of words,
    enough for a square, or much more. A run for which `has_tab` is false gets the tab only while
    it is shown, and one for which it `leads` opens with it. The `invitation` stands in its place
    until its agents are selected. One that `follows_colour` is about whatever the user has chosen
    to colour by. One that `shows` two runs is drawn once for both, and any other once for each.
    """

    name: str
    title: str
    about: str
    layers: tuple[str, ...]
    draw: Callable[[Subject], Drawing]
    needs: Need | None = None
    agents: Literal[0, 1, 2] | None = 0
    room: Literal["column", "square", "square and words", "wide"] = "wide"
    has_tab: Callable[[Run, Looks], bool] = lambda run, looks: True
    leads: Callable[[Run, Looks], bool] = lambda run, looks: False
    invitation: str = "Click an agent, and Shift+click a second for a pair."
    follows_colour: bool = False
    shows: Literal["one run", "two futures", "any two"] = "one run"

    def shows_both(self, pair: Pair | None) -> bool:
        return pair is not None and (
            pair.is_kin if self.shows == "two futures" else self.shows == "any two"
        )

    def suits(self, run: Run, looks: Looks) -> bool:
        return self.needs is None or self.needs.is_met(run, looks)

    def agents_for(
        self, run: Run, frame: FrameColumns, selection: tuple[int, ...]
    ) -> tuple[int, ...]:
        """The selection or, for a diagram of a pair, the pair that it suggests if there is one."""
        return _pair(run, frame, selection) if self.agents == 2 else selection

    def check(self, run: Run, looks: Looks, agents: tuple[int, ...] | None, how: str = "") -> None:
        """Raise unless the run can fill it, with these agents if given. `how` names more agents."""
        if self.needs is not None and not self.suits(run, looks):
            raise NothingToDrawError(
                f"{self.name} needs {self.needs.what}, and {run.name} is not one. Choose another."
            )
        if agents is not None and len(agents) < (self.agents or 0):
            wanted = "an agent" if self.agents == 1 else "two agents"
            raise NothingToDrawError(f"{self.name} needs {wanted}; {how}.")


def _pair(run: Run, frame: FrameColumns, selection: tuple[int, ...]) -> tuple[int, ...]:
    """The selected pair; for one agent, it and its partner; in a world of two, those two."""
    agents = frame.agents
    if len(selection) == 2:
        return selection
    if len(agents) == 2 and set(selection) <= set(agents.id.tolist()):
        return tuple(sorted(agents.id.tolist(), key=lambda agent_id: agent_id not in selection))
    if not selection:
        return ()
    row = agents.row_of(selection[0])
    if row is not None and agents.partner[row] != NO_AGENT:
        return selection[0], int(agents.partner[row])
    partner = Life.of(run, selection[0]).partner_near(frame.step)
    return selection if partner is None else (selection[0], partner)
