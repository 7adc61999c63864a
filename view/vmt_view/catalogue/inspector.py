"""Anything about one agent over the run. The window sets it among that agent's reasons."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from vmt_recorder.run.histories import Life
from vmt_recorder.run.series import Trace
from vmt_view.axes import Axis
from vmt_view.diagram import AGENTS, Diagram, NothingToDrawError, Subject
from vmt_view.features import Feature, features_of
from vmt_view.futures import small_charts
from vmt_view.histories import Course
from vmt_view.marks import Chart, Drawing
from vmt_view.plots import Plot


def utility_chart(subject: Subject) -> Chart | None:
    def plots(side: Subject) -> list[Plot]:
        trace = Life.of(side.run, side.agents[0]).utility.trace
        return [Plot(trace, side.theme.gain, "line", "Utility", "utility")] if len(trace) else []

    return next(iter(small_charts(subject, plots)), None)


def plotted_feature(subject: Subject) -> Feature | None:
    """What the user picked or colours by; for an agent with no utility, else the most telling."""
    looks, agents = subject.looks, subject.frame.agents
    own = features_of(agents.take(agents.id == subject.agents[0])) or looks.features
    wanted = [own.get(subject.attribute or ""), *looks.chosen]
    if "utility" not in own:
        wanted += [*looks.states[:1], looks.measure, *looks.states]
    found = (own.get(feature.name) for feature in wanted if feature)
    return next((each for each in found if each and each.source != "utility"), None)


def feature_chart(subject: Subject, feature: Feature) -> Chart | None:
    courses = {run: Course.of(run, subject.agents[0], feature) for run in subject.runs}
    names = [*dict.fromkeys(name for course in courses.values() for name in course.names)]

    def plots(side: Subject) -> list[Plot]:
        course = courses[side.run]
        trace = course.values.trace
        plot = Plot(trace, side.theme.accent, "line", feature.name, "attribute", trace.is_whole)
        if feature.is_text and len(trace):
            rows = tuple(map(names.index, course.names))
            plot = plot._replace(trace=_in_rows(trace, rows), style="dots")
        return [plot] if len(trace) else []

    def at(step: int) -> str:
        ranks = ((each, each.values.trace.exactly_at(step)) for each in courses.values())
        return " → ".join("–" if rank is None else each.names[int(rank)] for each, rank in ranks)

    chart = next(iter(small_charts(subject, plots)), None)
    if chart is None or not feature.is_text:
        return chart
    return replace(chart, y=Axis.of_names(names), reading=at(subject.frame.step), reading_at=at)


@lru_cache(maxsize=4)
def _in_rows(trace: Trace, rows: tuple[int, ...]) -> Trace:
    """Each run numbers an agent's states in the order in which it met them."""
    low, high = (np.array(rows, np.float64)[each.astype(int)] for each in (trace.low, trace.high))
    return replace(trace, low=np.minimum(low, high), high=np.maximum(low, high))


def _draw(subject: Subject) -> Drawing:
    names, agent_id, feature = subject.run.names, subject.agents[0], plotted_feature(subject)
    both = utility_chart(subject), feature_chart(subject, feature) if feature else None
    if not (charts := [chart for chart in both if chart]):
        raise NothingToDrawError(
            f"Nothing that could be plotted is recorded of {names.of(agent_id)}."
        )
    return Drawing(f"{names.title(agent_id)} over the run", charts)


DIAGRAM = Diagram(
    name="inspector",
    title="Agent",
    about="What the selected agent did, and why",
    layers=("utility", "attribute", "gaps", "phases"),
    draw=_draw,
    needs=AGENTS,
    agents=1,
    room="column",
    invitation="Click an agent to see what it did, and why.",
    shows="two futures",
)
