"""The `series` diagram: a model's own series, its agents' main totals and means, and states."""

from vmt_recorder.analysis import MEASURE_NAMES
from vmt_recorder.run import Overview, RunReader
from vmt_view import kind_series
from vmt_view.diagram import Diagram, Subject
from vmt_view.encoding import Style
from vmt_view.histories import Census, CensusTarget
from vmt_view.looks import Looks
from vmt_view.marks import Drawing, Footnote
from vmt_view.meanings import Topic, meaning_of
from vmt_view.model_series import model_plots
from vmt_view.plot_groups import SPREAD_LAYER, PlotGroup, group_charts
from vmt_view.plots import Plot, is_economy, unplotted_metrics
from vmt_view.scales import CategoryScale
from vmt_view.world_rules import dot_color

_MAX_COUNTED_FEATURES = 3
_CHARTS_IN_VIEW = 5
"""Lesser attributes are charted only while the panel has fewer charts than this."""


def plot_groups(subject: Subject) -> tuple[list[PlotGroup], list[Footnote]]:
    """Group the run's series into charts, the most telling first and constant ones last.

    In a run with no space, the agents' money, prices, wages and employment always come first.
    """
    looks, metrics, states = subject.looks, model_plots(subject), _counted_states(subject.looks)
    is_spatial_economy = looks.has_space and looks.is_economy
    summaries = {} if is_spatial_economy else kind_series.key_attributes(looks.with_encoding())
    statistics = {kind_series.statistics_of(looks.survey, f): how for f, how in summaries.items()}
    targets, leading, attributes = (*states, *statistics), list[PlotGroup](), list[PlotGroup]()
    counts, notes = list[PlotGroup](), list[str]()
    if targets:
        censuses = {run: Census.for_run(run, looks.frame_size, *targets) for run in subject.runs}
        census = censuses[subject.run]
        counts = [*filter(None, (_state_counts(subject, censuses, *s) for s in states.items()))]
        for target, how in statistics.items():
            charts = kind_series.total_charts(subject, census, target) if how == "total" else []
            charts = charts or kind_series.mean_charts(subject, census, target)
            is_main = meaning_of(target.feature.name).topic <= Topic.EMPLOYMENT
            (leading if is_main and not looks.has_space else attributes).extend(charts)
        notes = census.notices if counts or statistics else []
    totals = _population_totals(subject, alone=not (metrics or counts or statistics))
    groups = [PlotGroup(plot.title, [plot]) for plot in metrics]
    for group in (*counts, *totals, *attributes):
        if group in attributes and len(leading + groups) >= _CHARTS_IN_VIEW:
            break
        first, *others = group.plots
        is_duplicate = not others and any(each.trace.equals(first.trace) for each in metrics)
        if subject.fork_comparison or not is_duplicate:
            groups.append(group)
    groups.sort(key=lambda group: not any(plot.trace.varies for plot in group.plots))
    footnotes = [Footnote(text, is_omission=True) for text in notes]
    return leading + groups, footnotes + unplotted_metrics(subject.run)


def _counted_states(looks: Looks) -> dict[CensusTarget, tuple[Style, ...]]:
    """Choose what to count agents by, with its colours: the user's choice, states and kinds."""
    kinds = [looks.grouped_by] if len(looks.groups) > 1 else []
    features = dict.fromkeys((*looks.chosen_features, *looks.changing_states, *kinds))
    wanted = [
        (CensusTarget(each.feature, each.scale, looks.part_for(each)), each.outputs)
        for each in map(looks.channel_for, features)
        if isinstance(each.scale, CategoryScale)
    ]
    return dict(wanted[:_MAX_COUNTED_FEATURES])


def _state_counts(
    subject: Subject,
    censuses: dict[RunReader, Census],
    target: CensusTarget,
    styles: tuple[Style, ...],
) -> PlotGroup | None:
    """Plot the number of agents in each category, or return None if it never changes."""
    traces = (censuses[subject.run].trace(target, level) for level in range(len(target.titles)))
    in_each_run = [census.series[target] for census in censuses.values()]
    found = zip(traces, styles, target.titles, strict=False)
    plots = [
        Plot(trace, dot_color(subject.theme, style.color), "line", title, "counts", True)
        for level, (trace, style, title) in enumerate(found)
        # For a boolean, plot only the agents for which it is true.
        if len(trace) and (level or target.feature.is_text)
        if any(each[level].trace.high.any() for each in in_each_run)
    ]
    if not (plots and any(series.trace.varies for each in in_each_run for series in each)):
        return None
    name = subject.looks.titles.feature(target.feature)
    title = f"by {name}" if plots[1:] else f"with {plots[0].title.removeprefix('has ')}"
    return PlotGroup(f"Agents {title}", plots, from_zero=True)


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


def _draw_time_series(subject: Subject) -> Drawing:
    groups, footnotes = plot_groups(subject)
    charts = group_charts(subject, lambda side: groups if side is subject else plot_groups(side)[0])
    return Drawing(f"{subject.run.title} over time", charts, footnotes)


DIAGRAM = Diagram(
    name="series",
    title="Series",
    about="The model’s own series, its main totals and means, and the counts of its states",
    layers=(
        "metrics",
        "counts",
        "agents",
        "total",
        "mean",
        SPREAD_LAYER,
        "gaps",
        "phases",
        "repeats",
    ),
    draw=_draw_time_series,
    room="column",
    has_tab=lambda run, looks: bool(
        not (looks.has_space and is_economy(run, looks)) or looks.changing_states
    ),
    shows="fork and parent",
    draws_many_steps=True,
)
