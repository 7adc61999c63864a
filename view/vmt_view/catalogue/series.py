"""Any model over time: its own series, and how many agents are in each state."""

from dataclasses import replace
from typing import NamedTuple

from vmt_recorder.forks.chance import SERIES_NAMES
from vmt_recorder.run.histories import Overview
from vmt_view.axes import Axis
from vmt_view.diagram import Diagram, Subject
from vmt_view.futures import small_charts
from vmt_view.histories import Census, Counted
from vmt_view.marks import Chart, Drawing, Line, Mark, Remark
from vmt_view.plots import (
    Plot,
    gaps,
    is_economy,
    metric_plots,
    reading,
    series_marks,
    small_chart,
    time_axis,
    unplotted_metrics,
)
from vmt_view.scales import Classes
from vmt_view.world_rules import dot_colour

_MOST_COUNTED = 3


class Panel(NamedTuple):
    """Plots that share a chart."""

    title: str
    plots: list[Plot]


def panels_of(subject: Subject) -> tuple[list[Panel], list[Remark]]:
    """The model's own series, then counts that add to them, and last of all what never changes."""
    own, (counts, remarks) = metric_plots(subject), _counts(subject)
    totals = _totals(subject, alone=not (own or counts))
    panels = [Panel(plot.title, [plot]) for plot in own] + [
        panel
        for panel in (*counts, *totals)
        if subject.futures
        or panel.plots[1:]
        or not any(plot.trace.equals(panel.plots[0].trace) for plot in own)
    ]
    panels.sort(key=lambda panel: not any(plot.trace.varies for plot in panel.plots))
    return panels, remarks + unplotted_metrics(subject.run)


def _counts(subject: Subject) -> tuple[list[Panel], list[Remark]]:
    """Of what the user has chosen, the states that change, and the kinds."""
    looks = subject.looks
    kinds = [looks.grouped_by] if len(looks.groups) > 1 else []
    channels = map(looks.channel_for, dict.fromkeys((*looks.chosen, *looks.states, *kinds)))
    wanted = [
        (Counted(each.feature, each.scale, looks.part_for(each)), each.drawn)
        for each in channels
        if isinstance(each.scale, Classes)
    ][:_MOST_COUNTED]
    if not wanted:
        return [], []
    census, panels = Census.of(subject.run, looks.population, *dict(wanted)), []
    every = [Census.of(run, looks.population, *dict(wanted)) for run in subject.runs]
    for counted, styles in wanted:
        traces = (census.trace(counted, level) for level in range(len(counted.titles)))
        found = zip(traces, styles, counted.titles, strict=False)
        plots = [
            Plot(trace, dot_colour(subject.theme, style.colour), "line", title, "counts", True)
            for level, (trace, style, title) in enumerate(found)
            # Of a flag, the noes are the rest.
            if len(trace) and (level or counted.feature.is_text)
            if any(each.counts[counted][level].trace.high.any() for each in every)
        ]
        varies = any(series.trace.varies for each in every for series in each.counts[counted])
        if plots and varies:
            title = f"by {counted.feature.name}" if plots[1:] else f"with {plots[0].title}"
            panels.append(Panel(f"Agents {title}", plots))
    sampled = Remark(f"Agents are counted at one step in {census.stride:,}.", caveat=True)
    return panels, [sampled] if panels and census.stride > 1 else []


def _totals(subject: Subject, *, alone: bool) -> list[Panel]:
    """The population if it changes. With nothing else to show, also who acts."""
    series = Overview.of(subject.run).series
    titles = {"active": "Active agents"} if alone else {}
    varies = any(Overview.of(run).series["agent_count"].trace.varies for run in subject.runs)
    titles |= {"agent_count": "Agents"} if alone or varies else {}
    colour = subject.theme.accent
    return [
        Panel(title, [Plot(trace, colour, "line", title, "agents", True, SERIES_NAMES[name])])
        for name, title in titles.items()
        if len(trace := series[name].trace)
    ]


def _chart(subject: Subject, title: str, plots: list[Plot]) -> Chart:
    if len(plots) == 1:
        return small_chart(subject, plots[0]._replace(title=title))
    x, now = time_axis(subject.run), subject.frame.step
    marks: list[Mark] = gaps(subject)
    for plot in plots:
        for mark in series_marks(plot, x, subject.theme.panel, subject.columns):
            if isinstance(mark, Line):
                marks.append(replace(mark, label=f"{plot.title}: {reading(plot.trace, now)}"))
    y = Axis.around(0, max(float(plot.trace.high.max()) for plot in plots), title, whole=True)

    def at(step: int) -> str:
        return ", ".join(f"{plot.title} {reading(plot.trace, step)}" for plot in plots)

    return Chart(x, y, marks, title, shape="small", now=now, reading_at=at)


def _apart(subject: Subject) -> list[Plot]:
    """Where colour tells two futures apart, each state needs a chart of its own."""
    return [
        plot._replace(title=f"{title}: {plot.title}" if plots[1:] else title)
        for title, plots in panels_of(subject)[0]
        for plot in plots
    ]


def _draw(subject: Subject) -> Drawing:
    panels, remarks = panels_of(subject)
    if subject.futures:
        charts = small_charts(subject, _apart)
    else:
        charts = [_chart(subject, *panel) for panel in panels]
    return Drawing(f"{subject.run.title} over time", charts, remarks)


DIAGRAM = Diagram(
    name="series",
    title="Series",
    about="The model’s own series, and the counts of its states",
    layers=("metrics", "counts", "agents", "gaps", "phases", "repeats"),
    draw=_draw,
    room="column",
    has_tab=lambda run, looks: not is_economy(run, looks) or bool(looks.states),
    shows="two futures",
)
