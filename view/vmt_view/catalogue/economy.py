"""The whole economy over time, as a stack of small charts."""

from functools import lru_cache

from vmt_recorder.forks.chance import SERIES_NAMES
from vmt_recorder.run.histories import Overview
from vmt_recorder.run.series import Trace
from vmt_view.diagram import Diagram, Subject
from vmt_view.futures import small_charts
from vmt_view.marks import Drawing
from vmt_view.plots import Plot, is_economy, metric_plots, price_title, unplotted_metrics

_running_total = lru_cache(maxsize=4)(Trace.running_total)


def _plots(subject: Subject) -> list[Plot]:
    """Those of a run's series that mean something for it, or for its other future."""
    run, theme, overviews = subject.run, subject.theme, list(map(Overview.of, subject.runs))
    traces = {name: series.trace for name, series in Overview.of(run).series.items()}
    own, trades = metric_plots(subject), any(o.first_trade_step is not None for o in overviews)

    def line(field: str, colour: str, title: str, layer: str) -> Plot:
        counts = field not in ("avg_utility", "price")
        return Plot(traces[field], colour, "line", title, layer, counts, SERIES_NAMES[field])

    def varies(field: str) -> bool:
        return any(each.series[field].trace.varies for each in overviews)

    plots = [line("avg_utility", theme.gain, "Mean utility", "utility")]
    if trades:
        price = line("price", theme.first, price_title(run.world.goods), "price")
        sales = _trades(subject, line("trade_count", theme.accent, "Trades a step", "trades"))
        plots += [sales, price._replace(style="dots")]
    if varies("agent_count"):
        plots.append(line("agent_count", theme.second, "Agents", "agents"))
    if not trades:
        plots.append(line("active", theme.accent, "Active agents", "agents"))
        is_plotted = any(traces["resource_count"].equals(plot.trace) for plot in own)
        if varies("resource_count") and not is_plotted:
            plots.append(line("resource_count", theme.first, "Resources", "resources"))
    return [plot for plot in (*plots, *own) if len(plot.trace)]


def _trades(subject: Subject, plot: Plot) -> Plot:
    """The bars of two futures would hide each other, so theirs are summed."""
    if subject.futures is None:
        return plot._replace(style="bars")
    start = max(run.first_step for run in subject.runs)
    is_whole = not (start or any(run.lacks.lost for run in subject.runs))
    title = "Trades so far" if is_whole else "Recorded trades so far"
    return plot._replace(trace=_running_total(plot.trace, start), title=title)


def _draw(subject: Subject) -> Drawing:
    remarks = (remark for run in subject.runs for remark in unplotted_metrics(run))
    return Drawing("The economy", small_charts(subject, _plots), [*dict.fromkeys(remarks)])


DIAGRAM = Diagram(
    name="economy",
    title="Economy",
    about="The whole economy over time",
    layers=(
        "utility",
        "trades",
        "price",
        "agents",
        "resources",
        "metrics",
        "gaps",
        "phases",
        "repeats",
    ),
    draw=_draw,
    room="column",
    has_tab=is_economy,
    shows="two futures",
)
