"""Anything about one agent over the run. The window sets it among that agent's reasons."""

from dataclasses import replace

from vmt_diagrams.axes import Axis
from vmt_diagrams.diagram import AGENTS, Diagram, NothingToDrawError, Subject
from vmt_diagrams.features import Feature, features_of
from vmt_diagrams.histories import Course
from vmt_diagrams.marks import Chart, Drawing
from vmt_diagrams.plots import Plot, small_chart
from vmt_recorder.run.histories import Life


def utility_chart(subject: Subject) -> Chart | None:
    trace = Life.of(subject.run, subject.agents[0]).utility.trace
    plot = Plot(trace, subject.theme.gain, "line", "Utility", "utility")
    return small_chart(subject, plot) if len(trace) else None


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
    course = Course.of(subject.run, subject.agents[0], feature)
    if not len(trace := course.values.trace):
        return None
    plot = Plot(trace, subject.theme.accent, "line", feature.name, "attribute", trace.is_whole)
    if not feature.is_text:
        return small_chart(subject, plot)
    chart = small_chart(subject, plot._replace(style="dots"))

    def at(step: int) -> str:
        rank = trace.exactly_at(step)
        return "–" if rank is None else course.names[int(rank)]

    return replace(
        chart, y=Axis.of_names(course.names), reading=at(subject.frame.step), reading_at=at
    )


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
    layers=("utility", "attribute", "gaps"),
    draw=_draw,
    needs=AGENTS,
    agents=1,
    room="column",
    invitation="Click an agent to see what it did, and why.",
)
