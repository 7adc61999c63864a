"""Drawing any diagram of the catalogue as JSON for the web pages."""

from dataclasses import dataclass, field, replace

from vmt_assets.themes import DARK, LIGHT, Theme
from vmt_explorer.content.cropping import crop_before_step
from vmt_explorer.content.diagram_marks import ColorUse, colors_used, drawing_to_json
from vmt_explorer.content.json_values import Json
from vmt_recorder.errors import RecordingError
from vmt_recorder.model import FrameColumns
from vmt_recorder.run import RunReader, without_run_folders
from vmt_view.catalogue import DIAGRAMS
from vmt_view.comparison import RunComparison
from vmt_view.diagram import Diagram, Subject
from vmt_view.looks import Looks
from vmt_view.marks import Drawing, Footnote, share_axes
from vmt_view.reveal import Reveal, apply_reveal

_CHART_COLUMNS = 600


def applicable_diagrams(
    run: RunReader, looks: Looks, comparison: RunComparison | None = None
) -> list[Diagram]:
    """Return the diagrams that apply to `run`, starting with any that the page opens on."""
    candidates = (each for each in DIAGRAMS.values() if comparison or each.shows != "any two runs")
    return sorted(
        (each for each in candidates if _can_draw_in_some_colors(each, run, looks)),
        key=lambda each: not _opens_first(each, run, looks),
    )


def _can_draw_in_some_colors(diagram: Diagram, run: RunReader, looks: Looks) -> bool:
    """Return whether `diagram` suits the run now, or would once its reader chooses a colouring."""
    others = map(looks.with_encoding, looks.color_choices if diagram.follows_color else ())
    return diagram.can_draw(run, looks) or any(diagram.can_draw(run, each) for each in others)


def diagram_menu(
    run: RunReader, looks: Looks, comparison: RunComparison | None = None
) -> list[Json]:
    """Return the entries of the page's menu of diagrams."""
    return [
        {
            "name": each.name,
            "title": each.title,
            "about": each.about,
            "agents": each.agents,
            "follows_color": each.follows_color,
            "leads": _opens_first(each, run, looks),
        }
        for each in applicable_diagrams(run, looks, comparison)
    ]


def _opens_first(diagram: Diagram, run: RunReader, looks: Looks) -> bool:
    """Return whether the page opens on `diagram`, as a two-agent run does on its pair's diagram."""
    return diagram.opens_first(run, looks) or diagram.agents == looks.population == 2


@dataclass(frozen=True, slots=True)
class DiagramRenderer:
    """Draws one diagram of a run and its selected agents as JSON, at any step.

    A run and its fork get a pane each, unless the diagram shows both together. Charts over time
    leave out the steps before `first_step`.
    """

    diagram: Diagram
    run: RunReader
    looks: Looks
    selection: tuple[int, ...] = ()
    comparison: RunComparison | None = None
    reveal: Reveal = field(default_factory=Reveal)
    first_step: int = 0
    _light_colors: dict[ColorUse, str] = field(default_factory=dict)

    def render(self, step: int) -> Json:
        """Return the diagram at `step`, which must be a recorded step, in both themes' colours."""
        panes = self._draw_panes(step, DARK)
        # Drawing dominates the time taken to share a run, so the light theme is drawn only when a
        # new colour appears.
        if not self._light_colors.keys() >= set(uses := _colors_used_in_panes(panes)):
            light = (color for _, color in _colors_used_in_panes(self._draw_panes(step, LIGHT)))
            self._light_colors.update(zip(uses, light, strict=True))
        return {
            "step": step,
            "panes": [
                {"name": name, **drawing_to_json(drawing, self._color_in_both_themes)}
                for name, drawing in panes
            ],
        }

    def _color_in_both_themes(self, use: ColorUse) -> Json:
        return {DARK.name: use[1], LIGHT.name: self._light_colors[use]}

    def _draw_panes(self, step: int, theme: Theme) -> list[tuple[str, Drawing]]:
        """Return one drawing, or one each for a fork and its parent, paired with a heading."""
        try:
            subject = self._build_subject(step, theme)
        except RecordingError as error:
            return [("", self._drawing_of_error_message(error))]
        comparison = subject.fork_comparison
        if comparison is None or self.diagram.shows_both(comparison):
            return [("", self._draw(subject))]
        names = [
            comparison.name_of(side.run)
            + ("" if side.frame.step == step else f", at step {side.frame.step:,}")
            for side in subject.charted_subjects
        ]
        drawings = _share_scales([self._draw(side) for side in subject.charted_subjects])
        return list(zip(names, drawings, strict=True))

    def _build_subject(self, step: int, theme: Theme) -> Subject:
        """Gather the diagram's input at `step`: the run, its frame and the agents to show."""
        run, frame = self.run, self.run.frame_or_empty(step)
        agents = self.diagram.agents_for(run, frame, self.selection)[: self.diagram.agents]
        others = [
            each for each in (self.comparison.runs if self.comparison else ()) if each is not run
        ]
        return Subject(
            run,
            self.looks,
            theme,
            frame,
            agents,
            columns=_CHART_COLUMNS,
            comparison=self.comparison,
            other_frame=_frame_at_or_before(others[0], step) if others else None,
            named_layers=self.reveal.shown or frozenset(),
        )

    def _draw(self, subject: Subject) -> Drawing:
        """Draw the diagram for one run at one step, or a message that says why it cannot be."""
        if self.diagram.follows_color and not self.diagram.can_draw(subject.run, subject.looks):
            return _message_drawing("Press “Choose what to show”, and colour by a number.")
        if len(subject.agents) < (self.diagram.agents or 0):
            if not subject.agents:
                return _message_drawing("Select an agent to see this diagram.")
            name = subject.run.names.title(subject.agents[0])
            return _message_drawing(f"{name} has no partner to show. Select an agent that trades.")
        try:
            drawing = apply_reveal(self.diagram.draw(subject), self.reveal, subject.theme)
        except RecordingError as error:
            return self._drawing_of_error_message(error)
        return crop_before_step(drawing, self.first_step)

    def _drawing_of_error_message(self, error: RecordingError) -> Drawing:
        runs = self.comparison.runs if self.comparison else (self.run,)
        return _message_drawing(without_run_folders(str(error), *runs))


def _frame_at_or_before(run: RunReader, step: int) -> FrameColumns:
    return run.frame_or_empty(run.frame_steps[run.index_of(step)])


def _message_drawing(text: str) -> Drawing:
    return Drawing("", [], [Footnote(text, is_omission=True)])


def _colors_used_in_panes(panes: list[tuple[str, Drawing]]) -> list[ColorUse]:
    return [use for _, drawing in panes for use in colors_used(drawing)]


def _share_scales(drawings: list[Drawing]) -> list[Drawing]:
    """Give the drawings the same axis ranges, if each has exactly one chart."""
    if any(len(each.charts) != 1 for each in drawings):
        return drawings
    charts = share_axes([each.charts[0] for each in drawings])
    return [replace(each, charts=[chart]) for each, chart in zip(drawings, charts, strict=True)]
