"""One agent's utility over the run. The window sets it among that agent's reasons."""

from vmt_diagrams.diagram import AGENTS, Diagram, NothingToDrawError, Subject
from vmt_diagrams.marks import Chart, Drawing
from vmt_diagrams.plots import Plot, small_chart
from vmt_recorder.run.histories import Life


def utility_chart(subject: Subject) -> Chart | None:
    trace = Life.of(subject.run, subject.agents[0]).utility.trace
    plot = Plot(trace, subject.theme.gain, "line", "Utility", "utility")
    return small_chart(subject, plot) if len(trace) else None


def _draw(subject: Subject) -> Drawing:
    names, agent_id = subject.run.names, subject.agents[0]
    if (chart := utility_chart(subject)) is None:
        raise NothingToDrawError(f"No utility is recorded for {names.of(agent_id)}.")
    return Drawing(f"{names.title(agent_id)} over the run", [chart])


DIAGRAM = Diagram(
    name="inspector",
    title="Agent",
    about="What the selected agent did, and why",
    layers=("utility", "gaps"),
    draw=_draw,
    needs=AGENTS,
    agents=1,
    room="column",
    invitation="Click an agent to see what it did, and why.",
)
