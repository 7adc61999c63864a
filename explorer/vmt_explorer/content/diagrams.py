"""Drawing any diagram of the catalogue as JSON for the web pages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import cast
from weakref import WeakKeyDictionary

import numpy as np

from vmt_assets.themes import DARK, LIGHT, Theme
from vmt_explorer.content.cropping import crop_before_step
from vmt_explorer.content.diagram_marks import (
    ColorUse,
    DrawingEncoder,
    SharingEncoder,
    choice_to_json,
    colors_used,
    to_differences,
)
from vmt_explorer.content.json_values import Json
from vmt_explorer.content.outlines import Outlines
from vmt_recorder.errors import RecordingError
from vmt_recorder.model import FrameColumns, Ints
from vmt_recorder.run import RunReader, without_run_folders
from vmt_view.catalogue import DIAGRAMS
from vmt_view.changing import map_values
from vmt_view.comparison import RunComparison
from vmt_view.diagram import Diagram, NothingToDrawError, Subject
from vmt_view.frame_table import LoadedRun
from vmt_view.looks import Looks
from vmt_view.marks import Drawing, message_drawing, share_axes
from vmt_view.reveal import Reveal, apply_reveal

_CHART_COLUMNS = 600
_LIGHT_COLORS = WeakKeyDictionary[Looks, dict[str, dict[ColorUse, str]]]()
"""The light theme's colours that each diagram has used so far, by the diagram's name."""

Panes = list[tuple[str, Drawing]]
"""The drawings that are shown side by side, each with its heading."""


def applicable_diagrams(
    run: RunReader, looks: Looks, comparison: RunComparison | None = None
) -> list[Diagram]:
    """Return the diagrams that apply to `run`, starting with any that the page opens on."""
    candidates = (each for each in DIAGRAMS.values() if comparison or not each.needs_two_runs)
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

    @property
    def _light_colors(self) -> dict[ColorUse, str]:
        return _LIGHT_COLORS.setdefault(self.looks, {}).setdefault(self.diagram.name, {})

    def render(self, step: int) -> Json:
        """Return the diagram at `step`, which must be a recorded step, in both themes' colours."""
        encoder = DrawingEncoder(self._color_in_both_themes)
        panes = self._encode(encoder, partial(self._draw_panes, step))
        encoder.fill_in_points(panes)
        return {"step": step, "panes": panes}

    def render_steps(self, steps: Sequence[int]) -> tuple[Json, Outlines]:
        """Return the diagram at all `steps`, and the points of its marks, which it refers to.

        `web/diagrams/prerendered.js` finds in them what `render` gives for each step.
        """
        encoder, run = SharingEncoder(self._color_in_both_themes), self.run
        parts, rows, positions = list[list[Json]](), *np.zeros((2, len(steps)), np.int64)
        together = self._steps_to_draw_together(steps)
        if together:
            indexes = np.array([cast(LoadedRun, run).index_in_table(steps[n]) for n in together])
            parts.append(self._encode(encoder, partial(self._draw_together, indexes)))
            positions[together] = np.arange(len(together))
        for number in sorted(set(range(len(steps))).difference(together)):
            rows[number] = len(parts)
            parts.append(self._encode(encoder, partial(self._draw_panes, steps[number])))
        panes = choice_to_json(parts, rows, positions if together else None)
        data = {"steps": to_differences(steps), "panes": panes, "shared": encoder.shared}
        return data | {"moves_playhead": bool(together)}, encoder.pool.outlines()

    def _steps_to_draw_together(self, steps: Sequence[int]) -> list[int]:
        """Return the positions among `steps` of those that the diagram can draw in one call."""
        run, diagram = self.run, self.diagram
        is_plain = self.comparison is None and self.reveal == Reveal()
        if not (diagram.draws_many_steps and is_plain and isinstance(run, LoadedRun)):
            return []
        found = [(n, run.index_in_table(step)) for n, step in enumerate(steps)]
        loaded = [(n, index) for n, index in found if index is not None]
        if diagram.agents and not self.selection:
            # With none selected, a diagram is of the only two agents, while those stay the same.
            pairs = [diagram.agents_for(run, run.table.frames[index], ()) for _, index in loaded]
            loaded = [each for each, pair in zip(loaded, pairs, strict=True) if pair == pairs[0]]
        return [n for n, _ in loaded] if loaded[1:] else []

    def _draw_together(self, indexes: Ints, theme: Theme) -> Panes:
        subject = self._build_subject(int(cast(LoadedRun, self.run).table.steps[indexes[0]]), theme)
        agents = self.selection or subject.agents
        return [
            (
                "",
                self._draw(replace(subject, agents=agents[: self.diagram.agents], indexes=indexes)),
            )
        ]

    def _encode(self, encoder: DrawingEncoder, draw: Callable[[Theme], Panes]) -> list[Json]:
        panes = draw(DARK)
        # Drawing is slow, so the light theme is drawn only when a new colour appears.
        if not self._light_colors.keys() >= set(uses := _colors_used_in_panes(panes)):
            light = (color for _, color in _colors_used_in_panes(draw(LIGHT)))
            self._light_colors.update(zip(uses, light, strict=True))
        return [encoder.pane(name, drawing) for name, drawing in panes]

    def _color_in_both_themes(self, use: ColorUse) -> Json:
        return {DARK.name: use[1], LIGHT.name: self._light_colors[use]}

    def _draw_panes(self, step: int, theme: Theme) -> Panes:
        """Return one drawing, or one for each of two compared runs, paired with a heading."""
        try:
            subject = self._build_subject(step, theme)
        except RecordingError as error:
            return [("", self._drawing_of_error_message(error))]
        comparison, sides = subject.comparison, self.diagram.sides_of(subject)
        if comparison is None or not sides[1:]:
            return [("", self._draw(subject))]
        names = [
            comparison.name_of(side.run)
            + ("" if side.frame.step == step else f", at step {side.frame.step:,}")
            for side in sides
        ]
        drawings = _share_scales([self._draw(side) for side in sides])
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
            return message_drawing("Press “Choose what to show”, and colour by a number.")
        if self.diagram.agents and not subject.agents:
            return message_drawing("Select an agent to see this diagram.")
        try:
            drawing = apply_reveal(self.diagram.draw(subject), self.reveal, subject.theme)
        except RecordingError as error:
            return self._drawing_of_error_message(error)
        return crop_before_step(drawing, self.first_step)

    def _drawing_of_error_message(self, error: RecordingError) -> Drawing:
        runs = self.comparison.runs if self.comparison else (self.run,)
        text = error.args[0] if isinstance(error, NothingToDrawError) else str(error)
        return message_drawing(map_values(lambda each: without_run_folders(each, *runs), text))


def _frame_at_or_before(run: RunReader, step: int) -> FrameColumns:
    return run.frame_or_empty(run.frame_steps[run.index_of(step)])


def _colors_used_in_panes(panes: Panes) -> list[ColorUse]:
    return [use for _, drawing in panes for use in colors_used(drawing)]


def _share_scales(drawings: list[Drawing]) -> list[Drawing]:
    """Give the drawings the same axis ranges, if each has exactly one chart."""
    if any(len(each.charts) != 1 for each in drawings):
        return drawings
    charts = share_axes([each.charts[0] for each in drawings])
    return [replace(each, charts=[chart]) for each, chart in zip(drawings, charts, strict=True)]
