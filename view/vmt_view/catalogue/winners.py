"""For two runs: each agent's gain or loss in the second, as a bar in its group."""

from contextlib import suppress
from functools import lru_cache

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.model.values import Floats, Ints
from vmt_recorder.wording import capitalised, number
from vmt_view.axes import Axis
from vmt_view.diagram import Diagram, Need, NothingToDrawError, Subject
from vmt_view.features import Feature
from vmt_view.gains import Gains, changed_feature, gains_between
from vmt_view.looks import Looks
from vmt_view.marks import Area, Card, Chart, Drawing, Line, Mark, Points, Remark, Show, boxes
from vmt_view.pair import Pair
from vmt_view.world_rules import dot_colour

_MOST_BARS = 300
_MOST_CARDS = 4


def _draw(subject: Subject) -> Drawing:
    pair, theme = subject.pair, subject.theme
    if pair is None or subject.other_frame is None:
        raise NothingToDrawError(f"The other run cannot show step {subject.frame.step:,}.")
    first, second = (side.frame for side in subject.both)
    feature = changed_feature(pair, subject.looks, (first, second))
    gains = gains_between(pair, feature, (first, second))
    groups, marks, cards = _groups(subject.looks, gains), list[Mark](), []
    left, every = 0.0, -(-len(gains.values) // _MOST_BARS)
    for group, rows in groups.items():
        title, colour = subject.looks.title(group), subject.looks.look(group).colour
        colour = dot_colour(theme, colour)
        cards.append(_card(gains, title, colour, rows))
        rows = rows[np.unique(np.linspace(0, len(rows) - 1, -(-len(rows) // every)).astype(int))]
        marks += _bars(subject, gains, rows, left, colour, title)
        left += len(rows) + 1
    marks.append(Line("zero", np.array([(0, 0), (left - 1, 0)]), theme.muted, 1))
    x = Axis(0, left - 1, "Agents, by group and gain", names=())
    notes = [*gains.notes, *[f"Each bar stands for {every:,} agents."] * (every > 1)]
    against = f"{pair.names[1]}, against {pair.names[0]}"
    tally = Remark(f"At step {first.step:,} of “{pair.names[1]}”, {gains.tally()}.")
    return Drawing(
        f"Who gains: {against}",
        [Chart(x, _axis(gains, _reach(pair, feature, pair.last_step)), marks)],
        [tally, *cards[:_MOST_CARDS], *(Remark(note, caveat=True) for note in notes)],
    )


def _groups(looks: Looks, gains: Gains) -> dict[str | None, Ints]:
    """Each group's rows, from the greatest gain down. Those with no look of their own are one."""
    names = looks.groups_of(gains.agents)
    masks = {group: names.equals(group) for group in looks.groups}
    masks[None] = ~names.equals(*filter(None, looks.groups))
    order = np.argsort(-gains.values, kind="stable")
    return {group: order[mask[order]] for group, mask in masks.items() if mask.any()}


def _bars(
    subject: Subject, gains: Gains, rows: Ints, left: float, colour: str, label: str
) -> list[Mark]:
    """An agent who neither gains nor loses has a dot."""
    ids, values, x = gains.agents.id[rows], gains.values[rows], left + np.arange(len(rows)) + 0.5
    clicks, tips = [Show(selection=(each,)) for each in ids.tolist()], np.column_stack((x, values))
    bars, theme = boxes(x - 0.42, x + 0.42, np.zeros(len(x)), values), subject.theme
    return [
        Area("bars", bars, colour, label=label, clicks=clicks),
        Points("bars", tips[values == 0], colour, 4),
        Points("selection", tips[np.isin(ids, subject.agents)], theme.text, 11, rim=theme.panel),
    ]


def _card(gains: Gains, title: str, colour: str, rows: Ints) -> Card:
    mean = number(round(float(gains.values[rows].mean()), 2), signed=True)
    reading = " ".join(filter(None, (mean, gains.good, "on average"))) if gains.sized else ""
    return Card(capitalised(title), colour, reading, (capitalised(gains.tally(rows)),))


def _axis(gains: Gains, reach: Floats) -> Axis:
    if not gains.sized:
        return Axis(-1.2, 1.2, "Worse off, or better off", names=())
    values = np.r_[0, gains.values, reach]
    title = f"Gain in {gains.what}" + f", in {gains.good}" * bool(gains.good)
    return Axis.around(float(values.min()), float(values.max()), title)


@lru_cache(maxsize=2)
def _reach(pair: Pair, feature: Feature | None, last_step: int) -> Floats:
    """The gains at the end, to which the scale is set, so that bars are seen to grow."""
    with suppress(RecordingError):
        first, second = (run.frame(last_step) for run in pair.runs)
        return gains_between(pair, feature, (first, second)).values
    return np.zeros(0)


DIAGRAM = Diagram(
    name="winners",
    title="Winners",
    about="Who gains and who loses between the two runs",
    layers=("bars", "zero", "selection"),
    draw=_draw,
    needs=Need(
        "a run whose agents have utility or some other number, with a second beside it (--compare)",
        lambda run, looks: looks.run_count > 1 and run.has_agents and bool(looks.numbers),
    ),
    agents=None,
    shows="any two",
)
