"""The `economy` diagram: utility, trades, price and other totals over time, as small charts."""

from functools import lru_cache

from vmt_recorder.analysis import MEASURE_NAMES
from vmt_recorder.run import Overview, RunReader, Trace
from vmt_view.diagram import Diagram, Subject
from vmt_view.joint_charts import small_charts
from vmt_view.looks import Looks
from vmt_view.markets.prices import price_plots, undrawn_markets
from vmt_view.marks import Drawing
from vmt_view.model_series import model_plots
from vmt_view.plots import Plot, is_economy, unplotted_metrics

_SERIES_LAYERS = ("utility", "trades", "price", "agents", "resources", "metrics")
_running_total = lru_cache(maxsize=4)(Trace.running_total)


def _plots(subject: Subject) -> list[Plot]:
    """Return the economy's time series, such as utility and price, that have data to plot."""
    run, theme, overviews = subject.run, subject.theme, list(map(Overview.for_run, subject.runs))
    traces = {name: series.trace for name, series in Overview.for_run(run).series.items()}
    metrics, traded = model_plots(subject), any(o.first_trade_step is not None for o in overviews)

    def line(field: str, color: str, title: str, layer: str) -> Plot:
        counts = field != "avg_utility"
        return Plot(traces[field], color, "line", title, layer, counts, MEASURE_NAMES[field])

    def varies(field: str) -> bool:
        return any(each.series[field].trace.varies for each in overviews)

    mean_utility = line("avg_utility", theme.gain, "Mean utility", "utility")
    plots = [] if run.market.has_production else [mean_utility]
    if traded:
        sales = _trades_plot(subject, line("trade_count", theme.accent, "Trades a step", "trades"))
        plots += [sales, *price_plots(run, theme.first)]
    if varies("agent_count"):
        plots.append(line("agent_count", theme.second, "Agents", "agents"))
    if not traded:
        plots.append(line("active", theme.accent, "Active agents", "agents"))
        is_plotted = any(traces["resource_count"].equals(plot.trace) for plot in metrics)
        if varies("resource_count") and not is_plotted:
            plots.append(line("resource_count", theme.first, "Resources", "resources"))
    return [plot for plot in (*plots, *metrics) if len(plot.trace)]


def _trades_plot(subject: Subject, plot: Plot) -> Plot:
    """Plot trades as bars or, for a fork, as running totals, since its bars would overlap."""
    if subject.fork_comparison is None:
        return plot._replace(style="bars")
    start = max(run.first_step for run in subject.runs)
    is_complete = not (start or any(run.coverage.gaps for run in subject.runs))
    title = "Trades so far" if is_complete else "Recorded trades so far"
    return plot._replace(trace=_running_total(plot.trace, start), title=title)


def _draw_economy_charts(subject: Subject) -> Drawing:
    footnotes = (
        f for run in subject.runs for f in (*undrawn_markets(run), *unplotted_metrics(run))
    )
    return Drawing("The economy", small_charts(subject, _plots), [*dict.fromkeys(footnotes)])


def _has_tab(run: RunReader, looks: Looks) -> bool:
    """Return True for an economy. With no space, goods alone leave this tab nothing to show."""
    overview = Overview.for_run(run)
    has_series = overview.first_trade_step is not None or len(overview.series["avg_utility"].trace)
    return is_economy(run, looks) and bool(looks.has_space or has_series)


DIAGRAM = Diagram(
    name="economy",
    title="Economy",
    about="The whole economy over time",
    layers=(*_SERIES_LAYERS, "gaps", "phases", "repeats"),
    draw=_draw_economy_charts,
    room="column",
    has_tab=_has_tab,
    shows="fork and parent",
    draws_many_steps=True,
)
