"""The catalogue's diagrams as the pages get them. None is known here by its name."""

from dataclasses import dataclass, field, replace

from vmt_assets.themes import DARK, LIGHT, Theme
from vmt_explorer.content.cropping import from_step
from vmt_explorer.content.diagram_marks import Ink, drawing_data, inks_of
from vmt_explorer.content.plain import Json
from vmt_recorder.errors import RecordingError
from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.run.run import Run
from vmt_recorder.run.run_folders import without_run_folders
from vmt_view.catalogue import DIAGRAMS
from vmt_view.diagram import Diagram, Subject
from vmt_view.looks import Looks
from vmt_view.marks import Drawing, Remark, on_the_same_scales
from vmt_view.pair import Pair
from vmt_view.reveal import Reveal, revealed

_COLUMNS = 600


def diagrams_of(run: Run, looks: Looks, pair: Pair | None = None) -> list[Diagram]:
    """Those that suit a run, with any that it opens with first."""
    suited = (each for each in DIAGRAMS.values() if pair or each.shows != "any two")
    return sorted(
        (each for each in suited if each.suits(run, looks)),
        key=lambda each: not _leads(each, run, looks),
    )


def menu_of(run: Run, looks: Looks, pair: Pair | None = None) -> list[Json]:
    return [
        {
            "name": each.name,
            "title": each.title,
            "about": each.about,
            "agents": each.agents,
            "follows_colour": each.follows_colour,
            "leads": _leads(each, run, looks),
        }
        for each in diagrams_of(run, looks, pair)
    ]


def _leads(diagram: Diagram, run: Run, looks: Looks) -> bool:
    """A world of two agents is there for the sake of their diagram."""
    return diagram.leads(run, looks) or diagram.agents == looks.population == 2


@dataclass(frozen=True, slots=True)
class Sketch:
    """A diagram of a run and a selection, to be drawn at any step.

    Beside its fork, a run has a pane of its own unless the diagram shows both. Charts over
    time leave out the steps before `first_step`.
    """

    diagram: Diagram
    run: Run
    looks: Looks
    selection: tuple[int, ...] = ()
    pair: Pair | None = None
    reveal: Reveal = field(default_factory=Reveal)
    first_step: int = 0
    _light: dict[Ink, str] = field(default_factory=dict)

    def at(self, step: int) -> Json:
        """The step must be one of the run's."""
        panes = self._panes(step, DARK)
        # Drawing is most of the time that sharing takes, and most steps bring no new colour.
        if not self._light.keys() >= set(inks := _inks(panes)):
            light = (colour for _, colour in _inks(self._panes(step, LIGHT)))
            self._light.update(zip(inks, light, strict=True))
        return {
            "step": step,
            "panes": [
                {"name": name, **drawing_data(drawing, self._colours)} for name, drawing in panes
            ],
        }

    def _colours(self, ink: Ink) -> Json:
        return {DARK.name: ink[1], LIGHT.name: self._light[ink]}

    def _panes(self, step: int, theme: Theme) -> list[tuple[str, Drawing]]:
        try:
            subject = self._subject(step, theme)
        except RecordingError as error:
            return [("", self._explain(error))]
        pair = subject.futures
        if pair is None or self.diagram.shows_both(pair):
            return [("", self._drawn(subject))]
        names = (
            pair.name_of(side.run) + f", at step {side.frame.step:,}" * (side.frame.step != step)
            for side in subject.sides
        )
        return [*zip(names, _alike([self._drawn(side) for side in subject.sides]), strict=True)]

    def _subject(self, step: int, theme: Theme) -> Subject:
        run, frame = self.run, self.run.frame_to_show(step)
        agents = self.diagram.agents_for(run, frame, self.selection)[: self.diagram.agents]
        others = [each for each in (self.pair.runs if self.pair else ()) if each is not run]
        return Subject(
            run,
            self.looks,
            theme,
            frame,
            agents,
            columns=_COLUMNS,
            pair=self.pair,
            other_frame=_nearest(others[0], step) if others else None,
            named_layers=self.reveal.shown or frozenset(),
        )

    def _drawn(self, subject: Subject) -> Drawing:
        if len(subject.agents) < (self.diagram.agents or 0):
            if not subject.agents:
                return _sentence("Select an agent to see this diagram.")
            name = subject.run.names.title(subject.agents[0])
            return _sentence(f"{name} has no partner to show. Select an agent that trades.")
        try:
            drawing = revealed(self.diagram.draw(subject), self.reveal, subject.theme)
        except RecordingError as error:
            return self._explain(error)
        return from_step(drawing, self.first_step)

    def _explain(self, error: RecordingError) -> Drawing:
        runs = self.pair.runs if self.pair else (self.run,)
        return _sentence(without_run_folders(str(error), *runs))


def _nearest(run: Run, step: int) -> FrameColumns:
    return run.frame_to_show(run.frame_steps[run.index_of(step)])


def _sentence(text: str) -> Drawing:
    return Drawing("", [], [Remark(text, caveat=True)])


def _inks(panes: list[tuple[str, Drawing]]) -> list[Ink]:
    return [ink for _, drawing in panes for ink in inks_of(drawing)]


def _alike(drawings: list[Drawing]) -> list[Drawing]:
    """On the same scales, if each has one chart."""
    if any(len(each.charts) != 1 for each in drawings):
        return drawings
    charts = on_the_same_scales([each.charts[0] for each in drawings])
    return [replace(each, charts=[chart]) for each, chart in zip(drawings, charts, strict=True)]
