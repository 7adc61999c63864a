"""The whole economy over time, as a stack of small charts."""

from vmt_diagrams.diagram import Diagram, Subject
from vmt_diagrams.marks import Drawing
from vmt_diagrams.plots import (
    Plot,
    is_economy,
    metric_plots,
    price_title,
    small_chart,
    unplotted_metrics,
)
from vmt_recorder.run.histories import Overview


def _plots(subject: Subject) -> list[Plot]:
    """Those of a run's series that mean something for it."""
    run, theme, overview = subject.run, subject.theme, Overview.of(subject.run)
    traces = {name: series.trace for name, series in overview.series.items()}
    own = metric_plots(subject)

    def count(field: str, colour: str, title: str, layer: str) -> Plot:
        return Plot(traces[field], colour, "line", title, layer, counts=True)

    plots = [Plot(traces["avg_utility"], theme.gain, "line", "Mean utility", "utility")]
    if overview.first_trade_step is not None:
        plots += [
            Plot(traces["trade_count"], theme.accent, "bars", "Trades a step", "trades"),
            Plot(traces["price"], theme.first, "dots", price_title(run.world.goods), "price"),
        ]
    if traces["agent_count"].varies:
        plots.append(count("agent_count", theme.second, "Agents", "agents"))
    if overview.first_trade_step is None:
        plots.append(count("active", theme.accent, "Active agents", "agents"))
        resources = traces["resource_count"]
        if resources.varies and not any(resources.equals(plot.trace) for plot in own):
            plots.append(count("resource_count", theme.first, "Resources", "resources"))
    return [plot for plot in (*plots, *own) if len(plot.trace)]


def _draw(subject: Subject) -> Drawing:
    charts = [small_chart(subject, plot) for plot in _plots(subject)]
    return Drawing("The economy", charts, unplotted_metrics(subject.run))


DIAGRAM = Diagram(
    name="economy",
    title="Economy",
    about="The whole economy over time",
    layers=("utility", "trades", "price", "agents", "resources", "metrics", "gaps"),
    draw=_draw,
    room="column",
    has_tab=is_economy,
)
