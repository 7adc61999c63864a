"""The `series` diagram: a model's own series, and the number of agents in each state."""

from dataclasses import replace
from typing import NamedTuple

from vmt_recorder.analysis import MEASURE_NAMES
from vmt_recorder.run import Overview
from vmt_view.axes import Axis
from vmt_view.diagram import Diagram, Subject
from vmt_view.histories import Census, CensusTarget
from vmt_view.joint_charts import small_charts
from vmt_view.marks import Chart, Drawing, Footnote, Line, Mark
from vmt_view.plots import (
    Plot,
    format_reading,
    gap_marks,
    is_economy,
    metric_plots,
    series_marks,
    small_chart,
    time_axis,
    unplotted_metrics,
)
from vmt_view.scales import CategoryScale
from vmt_view.world_rules import dot_color

_MAX_COUNTED_FEATURES = 3


class PlotGroup(NamedTuple):
    """Plots that are drawn in one chart."""

    title: str
    plots: list[Plot]


def plot_groups(subject: Subject) -> tuple[list[PlotGroup], list[Footnote]]:
    """Group the plots of the model's series and of state counts into charts, constant ones last."""
    metrics, (counts, footnotes) = metric_plots(subject), _state_counts(subject)
    totals = _population_totals(subject, alone=not (metrics or counts))
    groups = [PlotGroup(plot.title, [plot]) for plot in metrics]
    for group in (*counts, *totals):
        first, *others = group.plots
        is_duplicate = not others and any(each.trace.equals(first.trace) for each in metrics)
        if subject.fork_comparison or not is_duplicate:
            groups.append(group)
    groups.sort(key=lambda group: not any(plot.trace.varies for plot in group.plots))
    return groups, footnotes + unplotted_metrics(subject.run)


def _state_counts(subject: Subject) -> tuple[list[PlotGroup], list[Footnote]]:
    """Plot the number of agents by the user's chosen attribute, by changing states and by kind."""
    looks = subject.looks
    kinds = [looks.grouped_by] if len(looks.groups) > 1 else []
    features = dict.fromkeys((*looks.chosen_features, *looks.changing_states, *kinds))
    wanted = [
        (CensusTarget(each.feature, each.scale, looks.part_for(each)), each.outputs)
        for each in map(looks.channel_for, features)
        if isinstance(each.scale, CategoryScale)
    ][:_MAX_COUNTED_FEATURES]
    if not wanted:
        return [], []
    census, groups = Census.for_run(subject.run, looks.population, *dict(wanted)), []
    censuses = [Census.for_run(run, looks.population, *dict(wanted)) for run in subject.runs]
    for target, styles in wanted:
        traces = (census.trace(target, level) for level in range(len(target.titles)))
        found = zip(traces, styles, target.titles, strict=False)
        plots = [
            Plot(trace, dot_color(subject.theme, style.color), "line", title, "counts", True)
            for level, (trace, style, title) in enumerate(found)
            # For a boolean, plot only the agents for which it is true.
            if len(trace) and (level or target.feature.is_text)
            if any(each.counts[target][level].trace.high.any() for each in censuses)
        ]
        varies = any(series.trace.varies for each in censuses for series in each.counts[target])
        if plots and varies:
            title = f"by {target.feature.name}" if plots[1:] else f"with {plots[0].title}"
            groups.append(PlotGroup(f"Agents {title}", plots))
    sampled = Footnote(f"Agents are counted at one step in {census.stride:,}.", is_omission=True)
    return groups, [sampled] if groups and census.stride > 1 else []


def _population_totals(subject: Subject, *, alone: bool) -> list[PlotGroup]:
    """Plot the population if it changes. With `alone`, always plot it and the active agents."""
    series = Overview.for_run(subject.run).series
    titles = {"active": "Active agents"} if alone else {}
    varies = any(Overview.for_run(run).series["agent_count"].trace.varies for run in subject.runs)
    titles |= {"agent_count": "Agents"} if alone or varies else {}
    color = subject.theme.accent
    return [
        PlotGroup(title, [Plot(trace, color, "line", title, "agents", True, MEASURE_NAMES[name])])
        for name, title in titles.items()
        if len(trace := series[name].trace)
    ]


def _chart(subject: Subject, title: str, plots: list[Plot]) -> Chart:
    """Draw one or more time series in a single small chart."""
    if len(plots) == 1:
        return small_chart(subject, plots[0]._replace(title=title))
    x, now = time_axis(subject.run), subject.frame.step
    marks: list[Mark] = gap_marks(subject)
    for plot in plots:
        label = f"{plot.title}: {format_reading(plot.trace, now)}"
        drawn = series_marks(plot, x, subject.theme.panel, subject.columns)
        marks += [replace(mark, label=label) for mark in drawn if isinstance(mark, Line)]
    y = Axis.covering(0, max(float(plot.trace.high.max()) for plot in plots), title, whole=True)

    def reading_at(step: int) -> str:
        return ", ".join(f"{plot.title} {format_reading(plot.trace, step)}" for plot in plots)

    return Chart(x, y, marks, title, shape="small", now=now, reading_at=reading_at)


def _separate_plots(subject: Subject) -> list[Plot]:
    """Give each state a chart of its own, since colour is used to tell a fork from its parent."""
    return [
        plot._replace(title=f"{title}: {plot.title}" if plots[1:] else title)
        for title, plots in plot_groups(subject)[0]
        for plot in plots
    ]


def _draw_time_series(subject: Subject) -> Drawing:
    groups, footnotes = plot_groups(subject)
    if subject.fork_comparison:
        charts = small_charts(subject, _separate_plots)
    else:
        charts = [_chart(subject, *group) for group in groups]
    return Drawing(f"{subject.run.title} over time", charts, footnotes)


DIAGRAM = Diagram(
    name="series",
    title="Series",
    about="The model’s own series, and the counts of its states",
    layers=("metrics", "counts", "agents", "gaps", "phases", "repeats"),
    draw=_draw_time_series,
    room="column",
    has_tab=lambda run, looks: not is_economy(run, looks) or bool(looks.changing_states),
    shows="fork and parent",
)
