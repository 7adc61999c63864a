"""The diagrams of a shared file, drawn beforehand. A reel is one diagram at several steps.

Drawings are rationed by their number, not by the clock, so that a run always gives the same file.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from vmt_explorer.content.diagrams import Sketch, diagrams_of
from vmt_explorer.content.pager import Pager
from vmt_explorer.content.plain import Json, id_text, to_json
from vmt_explorer.sharing.packing import zipped
from vmt_explorer.sharing.parts import MARKUP_BYTES
from vmt_recorder.progress import Progress
from vmt_recorder.run.histories import Life
from vmt_recorder.run.run import Run
from vmt_view.diagram import Diagram
from vmt_view.pair import Pair

MOST_DRAWINGS = 420
"""Of one diagram, for all agents together. One that has no tab in the viewer gets a quarter."""
_USUAL_POPULATION, _USUAL_AGENT_STEPS = 50, 4000
"""Past these each drawing takes longer, so there are fewer."""
_LEAST_FOR_AN_AGENT = 6


@dataclass(frozen=True, slots=True)
class _Order:
    diagram: Diagram
    agent: int | None
    color_by: str | None
    drawings: float


def reel_of(sketch: Sketch, steps: Sequence[int]) -> str:
    """Each mark is stored once, and drawings give its rank. `web/diagrams/reels.js` reads it."""
    marks: dict[bytes, int] = {}
    drawings = list(map(sketch.at, steps))
    for chart in (c for each in drawings for pane in each["panes"] for c in pane["charts"]):
        chart["marks"] = [marks.setdefault(to_json(mark), len(marks)) for mark in chart["marks"]]
    return zipped(b'{"marks":[%b],"drawings":%b}' % (b",".join(marks), to_json(drawings)))


def spaced(steps: Sequence[int], most: int) -> list[int]:
    """No more than so many, evenly spread, with both ends."""
    stride = -(-(len(steps) - 1) // max(most - 1, 1)) or 1
    return [*steps[:-1:stride], steps[-1]]


def diagram_blocks(
    pager: Pager,
    steps: Sequence[int],
    room: int,
    progress: Progress,
    *,
    pair: Pair | None = None,
    share: float = 1,
) -> dict[str, str]:
    """As many reels as `room` bytes hold, and their list. They get a `share` of the usual drawings.

    Only a diagram that needs two runs is of the `pair`.
    """
    run, looks = pager.run, pager.looks
    reels: dict[str, str] = {}
    listed: list[Json] = []
    orders = list(_orders(pager, diagrams_of(run, looks, pair), steps, share))
    for done, order in enumerate(orders):
        progress(done, len(orders))
        diagram, selection = order.diagram, () if order.agent is None else (order.agent,)
        both = pair if diagram.shows == "any two" else None
        sketch = Sketch(
            diagram, run, looks.by(order.color_by), selection, both, first_step=steps[0]
        )
        reel = reel_of(sketch, _steps_for(sketch, steps, max(int(order.drawings), 2)))
        room -= len(reel) + MARKUP_BYTES
        if room < 0:
            break
        reels[f"reel-{len(listed)}"] = reel
        listed.append(
            {"name": diagram.name, "agent": id_text(order.agent), "color_by": order.color_by}
        )
    progress(1, 1)
    return reels | {"reels": zipped(to_json(listed))}


def _orders(
    pager: Pager, diagrams: list[Diagram], steps: Sequence[int], share: float
) -> Iterator[_Order]:
    """Those of the whole run first, and then an agent at a time, whose history is then at hand."""
    run, looks, colourings = pager.run, pager.looks, pager.colourings
    population = max(looks.population, 1)
    of_all = MOST_DRAWINGS * share * min(_USUAL_POPULATION / population, 1)
    # Following an agent takes a pass through the whole run, however few steps are shared.
    slowness = max(len(run.frame_steps) * population / _USUAL_AGENT_STEPS, 1)
    of_agents = MOST_DRAWINGS * share / slowness**0.5
    agents = _agents(run, steps, max(int(of_agents / _LEAST_FOR_AN_AGENT), 2))
    weights = {each: 1 if each.has_tab(run, looks) else 0.25 for each in diagrams}
    for each, weight in weights.items():
        # In a world of two, a pair needs no selecting.
        if not each.agents or each.agents == population == 2:
            yield _Order(each, None, None, of_all * weight)
    for agent, (each, weight) in product(agents, weights.items()):
        if each.agents:
            yield _Order(each, agent, None, of_agents * weight / len(agents))
    for name, (each, weight) in product(filter(None, colourings), weights.items()):
        if each.follows_colour:
            yield _Order(each, None, name, of_all * weight / len(colourings))


def _agents(run: Run, steps: Sequence[int], most: int) -> list[int]:
    """The first so many of those that are there at the start, the middle or the end."""
    samples = spaced(steps, 3) if run.has_agents else []
    frames = (each for step in samples for each in run.frames(step, step, skip_damage=True))
    ids = (each for frame in frames for each in frame.agents.id[:most].tolist())
    return [*dict.fromkeys(ids)][:most]


def _steps_for(sketch: Sketch, steps: Sequence[int], most: int) -> list[int]:
    """A pair's diagram is worth most at the steps at which they trade."""
    if len(steps) <= most or sketch.diagram.agents != 2 or not sketch.selection:
        return spaced(steps, most)
    traded = np.unique(Life.of(sketch.run, sketch.selection[0]).partners.until(steps[-1])[0])
    trades = traded[traded >= steps[0]].tolist()
    trades = spaced(trades, most * 2 // 3) if trades else []
    return sorted({*trades, *spaced(steps, most - len(trades))})
