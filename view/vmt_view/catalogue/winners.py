"""The `winners` diagram: a bar for each agent's gain or loss in the second of two runs."""

from contextlib import suppress
from functools import lru_cache

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.model import Floats, Ints
from vmt_recorder.wording import capitalize_first, format_number
from vmt_view.axes import Axis
from vmt_view.comparison import RunComparison
from vmt_view.diagram import Diagram, NothingToDrawError, Requirement, Subject
from vmt_view.features import Feature
from vmt_view.gains import Gains, changed_feature, gains_between
from vmt_view.looks import Looks
from vmt_view.marks import (
    Area,
    Card,
    Chart,
    Drawing,
    Footnote,
    Line,
    Mark,
    Points,
    Show,
    box_outlines,
)
from vmt_view.world_rules import dot_color

_MAX_BARS = 300
_MAX_CARDS = 4


def _draw_gains_and_losses(subject: Subject) -> Drawing:
    comparison, theme = subject.comparison, subject.theme
    if comparison is None or subject.other_frame is None:
        raise NothingToDrawError(f"The other run cannot show step {subject.frame.step:,}.")
    first, second = (side.frame for side in subject.compared_subjects)
    feature = changed_feature(comparison, subject.looks, (first, second))
    gains = gains_between(comparison, feature, (first, second))
    groups, marks, cards = _rows_by_group(subject.looks, gains), list[Mark](), []
    left, stride = 0.0, -(-len(gains.values) // _MAX_BARS)
    for group, rows in groups.items():
        title, color = subject.looks.group_title(group), subject.looks.group_look(group).color
        color = dot_color(theme, color)
        cards.append(_group_card(gains, title, color, rows))
        rows = rows[np.unique(np.linspace(0, len(rows) - 1, -(-len(rows) // stride)).astype(int))]
        marks += _gain_bars(subject, gains, rows, left, color, title)
        left += len(rows) + 1
    marks.append(Line("zero", np.array([(0, 0), (left - 1, 0)]), theme.muted, 1))
    x = Axis(0, left - 1, "Agents, by group and gain", names=())
    notes = [*gains.notes, f"Each bar stands for {stride:,} agents."] if stride > 1 else gains.notes
    base, name = comparison.names
    tally = Footnote(f"At step {first.step:,} of “{name}”, {gains.tally()}.")
    y = _gain_axis(gains, _final_gains(comparison, feature, comparison.last_step))
    words: list[Card | Footnote] = [tally, *cards[:_MAX_CARDS]]
    words += [Footnote(note, is_omission=True) for note in notes]
    return Drawing(f"Who gains: {name}, against {base}", [Chart(x, y, marks)], words)


def _rows_by_group(looks: Looks, gains: Gains) -> dict[str | None, Ints]:
    """Return each agent group's indices into `gains`, largest first. Uncoloured groups merge."""
    names = looks.groups_of(gains.agents)
    masks = {group: names.equals(group) for group in looks.groups}
    masks[None] = ~names.equals(*filter(None, looks.groups))
    order = np.argsort(-gains.values, kind="stable")
    return {group: order[mask[order]] for group, mask in masks.items() if mask.any()}


def _gain_bars(
    subject: Subject, gains: Gains, rows: Ints, left: float, color: str, label: str
) -> list[Mark]:
    """Draw a bar for each agent, or a dot for one that neither gains nor loses."""
    ids, values, x = gains.agents.id[rows], gains.values[rows], left + np.arange(len(rows)) + 0.5
    clicks, tips = [Show(selection=(each,)) for each in ids.tolist()], np.column_stack((x, values))
    bars, theme = box_outlines(x - 0.42, x + 0.42, np.zeros(len(x)), values), subject.theme
    return [
        Area("bars", bars, color, label=label, clicks=clicks),
        Points("bars", tips[values == 0], color, 4),
        Points("selection", tips[np.isin(ids, subject.agents)], theme.text, 11, rim=theme.panel),
    ]


def _group_card(gains: Gains, title: str, color: str, rows: Ints) -> Card:
    """Return a text panel of one agent group's mean gain, and how many of it gain and lose."""
    mean = format_number(round(float(gains.values[rows].mean()), 2), signed=True)
    reading = " ".join(filter(None, (mean, gains.good, "on average"))) if gains.has_size else ""
    return Card(capitalize_first(title), color, reading, (capitalize_first(gains.tally(rows)),))


def _gain_axis(gains: Gains, final_gains: Floats) -> Axis:
    """Return a y axis that fits the agents' gains both now and at the last step."""
    if not gains.has_size:
        return Axis(-1.2, 1.2, "Worse off, or better off", names=())
    values = np.r_[0, gains.values, final_gains]
    title = f"Gain in {gains.measure}" + (f", in {gains.good}" if gains.good else "")
    return Axis.covering(float(values.min()), float(values.max()), title)


@lru_cache(maxsize=2)
def _final_gains(comparison: RunComparison, feature: Feature | None, last_step: int) -> Floats:
    """Return the gains at the last step, which fix the axis so that bars visibly grow."""
    with suppress(RecordingError):
        first, second = (run.frame(last_step) for run in comparison.runs)
        return gains_between(comparison, feature, (first, second)).values
    return np.zeros(0)


DIAGRAM = Diagram(
    name="winners",
    title="Winners",
    about="Who gains and who loses between the two runs",
    layers=("bars", "zero", "selection"),
    draw=_draw_gains_and_losses,
    needs=Requirement(
        "a run whose agents have utility or some other number, with a second beside it (--compare)",
        lambda run, looks: looks.run_count > 1 and run.has_agents and bool(looks.numeric_features),
    ),
    agents=None,
    shows="any two runs",
    needs_two_runs=True,
)
