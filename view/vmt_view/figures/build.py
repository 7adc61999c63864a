"""Making a matplotlib figure from runs and the name of a diagram, and encoding it as a file."""

import io
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from matplotlib.figure import Figure

from vmt_assets.themes import Theme
from vmt_recorder.conditions import Matches
from vmt_recorder.errors import RecordingError, print_to_stderr
from vmt_recorder.run import RunReader, describe_step, find_agent
from vmt_recorder.sweeps import SweepResult, read_sweep_series, suggest_series
from vmt_view.arrangement.arranger import Arranger
from vmt_view.catalogue import DIAGRAMS
from vmt_view.choices import parse_choice, parse_theme
from vmt_view.comparison import RunComparison
from vmt_view.diagram import Diagram, Subject
from vmt_view.figures.page import METADATA, Pane, compose_figure
from vmt_view.figures.sweep_bands import draw_sweep
from vmt_view.looks import Looks
from vmt_view.marks import omission_footnotes
from vmt_view.plots import time_axis
from vmt_view.reveal import FACTS, Reveal, apply_reveal
from vmt_view.summary import summary_with_verdict
from vmt_view.world.map_diagram import WORLD, world_diagram

_MIN_SIDE, _MAX_SIDE = 240, 7680
_MAX_AGENT_PANES = 4
COLUMNS = 5000
"""More columns than a series has points, so that no points are merged."""


def make_figure(
    runs: Sequence[RunReader],
    name: str | None,
    *,
    sweep: SweepResult | None = None,
    step: int | None = None,
    agents: Sequence[int | str] = (),
    theme: str = "light",
    size: tuple[int, int] | None = None,
    color_by: str | None = None,
    size_by: str | None = None,
    x: str | None = None,
    y: str | None = None,
    where: str | None = None,
    show: Sequence[str] = (),
) -> Figure:
    """Return a figure of one run or two, by default at the last step that both have reached.

    With a `sweep` in place of the runs, `name` is a series, and by default a few are drawn.
    """
    diagrams, colors = [*DIAGRAMS, WORLD], parse_theme(theme)
    _check_size(size)
    if sweep is not None:
        if runs or agents or step is not None or color_by or size_by or x or y or where or show:
            raise RecordingError(
                "A figure of a sweep takes only a series, a theme and a size. "
                "For the other options, draw one of its runs."
            )
        return _sweep_figure(sweep, name, colors, size)
    if name is None:
        raise RecordingError(f"Name the diagram to draw: one of {', '.join(diagrams)}.")
    if (name := parse_choice("diagram", name, diagrams)) != WORLD and (x, y) != (None, None):
        raise RecordingError(f"{name} has axes of its own. Choose {WORLD}, or leave out x and y.")
    if where is not None:
        step = _matching_step(runs, name, where, step)
    step = min(run.last_step for run in runs) if step is None else step
    arranger = Arranger(Looks(*runs), *runs)
    axes = arranger.match_axes(x, y)
    diagram = world_diagram(arranger, axes, where) if name == WORLD else DIAGRAMS[name]
    looks = arranger.looks(axes).with_encoding(color_by, size_by)
    comparison = RunComparison.from_runs(*runs) if runs[1:] else None
    for run in runs:
        _check_step_recorded(run, step)
    frames = [run.frame_or_empty(step) for run in runs]
    subject = Subject(
        runs[0], looks, colors, frames[0], comparison=comparison, other_frame=frames[-1]
    )
    layers = _parse_layers(diagram, show)
    subject = replace(subject, columns=COLUMNS, has_readings=False, named_layers=layers)
    ids = dict.fromkeys(find_agent(runs, agent, step) for agent in agents)
    panes = _draw_panes(diagram, subject, _agents_per_pane(diagram, tuple(ids)))
    for footnote in omission_footnotes(pane.drawing for pane in panes):
        print_to_stderr(footnote)
    if comparison and comparison.problem:
        print_to_stderr(comparison.problem)
    caption = summary_with_verdict(comparison, looks) if comparison and comparison.is_fork else ""
    caption = f"{caption} Faint agents do not match: {where}".strip() if where else caption
    moment = describe_step(time_axis(*runs).clock, step).lower()
    return compose_figure(panes, moment, colors, size, caption)


def _parse_layers(diagram: Diagram, show: Sequence[str]) -> frozenset[str]:
    """Return the layers named in `show`. Each entry is a name, or names separated by commas."""
    names = [name.strip() for entry in show for name in entry.split(",") if name.strip()]
    if names and not diagram.layers:
        raise RecordingError(f"{diagram.name} has no layers to show. Leave out show.")
    return frozenset(parse_choice("layer", name, diagram.layers) for name in names)


def _matching_step(
    runs: Sequence[RunReader], name: str, where: str, step: int | None
) -> int | None:
    """Search the runs for a condition. Return `step` or, without one, the first that matches."""
    if name != WORLD:
        raise RecordingError(
            f"Only {WORLD} shows the agents that match. Choose it, or leave out where."
        )
    searches = [Matches.for_run(run, where).finish() for run in runs]
    for notice in (notice for each in searches for notice in each.notices):
        print_to_stderr(notice)
    firsts = (int(each.steps[0]) for each in searches if len(each.steps))
    return min(firsts, default=None) if step is None else step


def _check_size(size: tuple[int, int] | None) -> None:
    if size is not None and not all(_MIN_SIDE <= length <= _MAX_SIDE for length in size):
        raise RecordingError(
            f"A size of {size[0]}x{size[1]} is out of range. "
            f"Choose from {_MIN_SIDE} to {_MAX_SIDE} each way."
        )


def _check_step_recorded(run: RunReader, step: int) -> None:
    run.check_step(step)
    if (before := run.frame_steps[run.index_of(step)]) != step:
        raise RecordingError(
            f"Step {step:,} of {run.name} is not recorded. Choose another, such as {before:,}."
        )


def _sweep_figure(
    sweep: SweepResult, name: str | None, theme: Theme, size: tuple[int, int] | None
) -> Figure:
    """Return a figure of one of a sweep's series, or of a few, with bands over the seeds."""
    series = read_sweep_series(sweep.runs, suggest_series(sweep.runs) if name is None else [name])
    if series.notice:
        print_to_stderr(series.notice)
    drawing, caption = draw_sweep(series, sweep.table.resolve().parent.name, theme)
    return compose_figure([Pane(drawing)], "", theme, size, caption)


def _draw_panes(
    diagram: Diagram, subject: Subject, selections: list[tuple[int, ...]]
) -> list[Pane]:
    """Draw the diagram for each selection of agents in each run, or once for both runs together."""
    comparison, looks, panes = subject.comparison, subject.looks, []
    sides = [subject] if diagram.shows_both(comparison) else subject.compared_subjects
    for side, name in zip(
        sides, comparison.names if comparison and sides[1:] else [""], strict=True
    ):
        run = side.run
        diagram.check(run, looks, None)
        for selection in selections:
            for agent_id in selection:
                find_agent([run], agent_id, side.frame.step)
            subjects = diagram.agents_for(run, side.frame, selection)
            diagram.check(run, looks, subjects, "give ids with --agent (in Python, agents=)")
            drawing = diagram.draw(replace(side, agents=subjects))
            if layers := subject.named_layers:
                revealed = apply_reveal(drawing, Reveal(layers | {FACTS}), subject.theme)
                drawing = replace(
                    revealed, texts=apply_reveal(drawing, Reveal(layers), subject.theme).texts
                )
            panes.append(Pane(drawing, name))
    return panes


def format_of(path: Path) -> str:
    """Return the figure format that a path's suffix names. Raises `RecordingError`."""
    if (suffix := path.suffix.lower()[1:]) not in METADATA:
        raise RecordingError(f"{path} is not a kind of figure. End its name in .svg, .pdf or .png.")
    return suffix


def encode_figure(figure: Figure, file_format: str) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format=file_format)
    return file.getvalue()


def _agents_per_pane(diagram: Diagram, agents: tuple[int, ...]) -> list[tuple[int, ...]]:
    """Return the agents of each pane. A diagram of one agent gets a pane for each agent."""
    if agents and diagram.agents == 0:
        print_to_stderr(
            f"{diagram.name} is about the whole run, so the agents that were named play no part."
        )
        return [()]
    max_agents = _MAX_AGENT_PANES if diagram.agents == 1 else diagram.agents
    if max_agents is not None and len(agents) > max_agents:
        raise RecordingError(f"{diagram.name} shows up to {max_agents} agents, not {len(agents)}.")
    return [(agent,) for agent in agents] if agents and diagram.agents == 1 else [agents]
