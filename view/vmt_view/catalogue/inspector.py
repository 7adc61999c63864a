"""The `inspector` diagram: one agent's utility and attributes over time, in the Agent tab."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from vmt_recorder.run import AgentHistory, Trace
from vmt_view.axes import Axis
from vmt_view.diagram import NEEDS_AGENTS, Diagram, NothingToDrawError, Subject
from vmt_view.features import Feature, features_of
from vmt_view.histories import FeatureHistory
from vmt_view.joint_charts import small_charts
from vmt_view.marks import Chart, Drawing
from vmt_view.plots import Plot


def utility_chart(subject: Subject) -> Chart | None:
    """Chart the selected agent's utility over time, or return None if none is recorded."""

    def plots(side: Subject) -> list[Plot]:
        trace = AgentHistory.for_run(side.run, side.agents[0]).utility.trace
        return [Plot(trace, side.theme.gain, "line", "Utility", "utility")] if len(trace) else []

    return next(iter(small_charts(subject, plots)), None)


def plotted_feature(subject: Subject) -> Feature | None:
    """Choose the attribute or state to plot for the selected agent, other than utility.

    It is the one that the user picked or colours by or, if the agent has no utility, a default.
    """
    looks, agents = subject.looks, subject.frame.agents
    own = features_of(agents.take(agents.id == subject.agents[0])) or looks.features
    wanted = [own.get(subject.attribute or ""), *looks.chosen_features]
    if "utility" not in own:
        wanted += [*looks.changing_states[:1], looks.plotted_feature, *looks.changing_states]
        # The run's usual choice may be an attribute that only another kind of agent has.
        wanted += looks.numeric_features
    found = (own.get(feature.name) for feature in wanted if feature)
    return next((each for each in found if each and each.source != "utility"), None)


def feature_chart(subject: Subject, feature: Feature) -> Chart | None:
    """Chart one attribute or state of the selected agent over time, or return None if no data."""
    agent_id = subject.agents[0]
    histories = {run: FeatureHistory.for_run(run, agent_id, feature) for run in subject.runs}
    names = [*dict.fromkeys(name for each in histories.values() for name in each.names)]

    def plots(side: Subject) -> list[Plot]:
        history = histories[side.run]
        trace = history.values.trace
        plot = Plot(trace, side.theme.accent, "line", feature.name, "attribute", trace.is_integral)
        if feature.is_text and len(trace):
            rows = tuple(map(names.index, history.names))
            plot = plot._replace(trace=_renumber_states(trace, rows), style="dots")
        return [plot] if len(trace) else []

    def reading_at(step: int) -> str:
        ranks = ((each, each.values.trace.exactly_at(step)) for each in histories.values())
        return " → ".join("–" if rank is None else each.names[int(rank)] for each, rank in ranks)

    chart = next(iter(small_charts(subject, plots)), None)
    if chart is None or not feature.is_text:
        return chart
    reading = subject.at_each_step(reading_at)
    return replace(chart, y=Axis.categorical(names), reading=reading, reading_at=reading_at)


@lru_cache(maxsize=4)
def _renumber_states(trace: Trace, rows: tuple[int, ...]) -> Trace:
    """Map a run's own state numbers to chart rows, since each run numbers states differently."""
    low, high = (np.array(rows, np.float64)[each.astype(int)] for each in (trace.low, trace.high))
    return replace(trace, low=np.minimum(low, high), high=np.maximum(low, high))


def _draw_agent_history(subject: Subject) -> Drawing:
    """Draw the agent's charts once for each attribute that is plotted at some step."""
    rows, frames = subject.rows_of(subject.agents[0]), subject.table.frames
    if len(rows) == 1 or not len(subject.table.agents):
        return _draw_charts(subject)
    # The choice depends on which values the agent has, and on which goods its frame lists.
    own, features = subject.table.agents.take(rows), subject.looks.features.values()
    all_agents = (frames[index].agents for index in subject.frame_indexes.tolist())
    goods = np.array([hash((*each.carrying, *each.stored)) for each in all_agents])
    table = np.column_stack((rows < 0, goods, *(each.has_value(own) for each in features)))
    keys, chosen = [*map(bytes, table)], dict[bytes, Feature | None]()
    for key, position in {key: position for position, key in enumerate(keys)}.items():
        chosen[key] = plotted_feature(subject.take(np.array([position])))
    numbers = {key: [*chosen.values()].index(feature) for key, feature in chosen.items()}
    return subject.draw_in_groups(map(numbers.__getitem__, keys), _draw_charts)


def _draw_charts(subject: Subject) -> Drawing:
    names, agent_id, feature = subject.run.names, subject.agents[0], plotted_feature(subject)
    both = utility_chart(subject), feature_chart(subject, feature) if feature else None
    if not (charts := [chart for chart in both if chart]):
        name = names.mention(agent_id)
        raise NothingToDrawError(f"Nothing that could be plotted is recorded of {name}.")
    return Drawing(f"{names.title(agent_id)} over the run", charts)


DIAGRAM = Diagram(
    name="inspector",
    title="Agent",
    about="What the selected agent did, and why",
    layers=("utility", "attribute", "gaps", "phases"),
    draw=_draw_agent_history,
    needs=NEEDS_AGENTS,
    agents=1,
    room="column",
    selection_prompt="Click an agent to see what it did, and why.",
    shows="fork and parent",
    draws_many_steps=True,
)
