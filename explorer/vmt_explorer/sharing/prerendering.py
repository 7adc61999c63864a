"""Pre-rendering a shared page's diagrams. A sequence is one diagram drawn at several steps.

Drawings are limited by count and not by time, so that a run always gives the same file.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from vmt_explorer.content.diagrams import DiagramRenderer, applicable_diagrams
from vmt_explorer.content.json_values import Json, id_to_json, to_json
from vmt_explorer.content.pager import FramePager
from vmt_explorer.sharing.frame_pages import blocks_size
from vmt_explorer.sharing.packing import gzip_base64
from vmt_recorder.progress import Progress
from vmt_recorder.run import AgentHistory, RunReader
from vmt_view.comparison import RunComparison
from vmt_view.diagram import Diagram

MAX_DRAWINGS_PER_DIAGRAM = 420
"""The most drawings of one diagram, over all agents. One with no viewer tab gets a quarter."""
_TYPICAL_POPULATION, _TYPICAL_AGENT_STEPS = 50, 4000
"""In runs larger than these, each drawing takes longer, so fewer are made."""
_MIN_DRAWINGS_PER_AGENT = 6


@dataclass(frozen=True, slots=True)
class _SequencePlan:
    """A diagram to pre-render for one agent and colouring, and how many drawings it may have."""

    diagram: Diagram
    agent: int | None
    color_by: str | None
    drawings: float


def prerender_sequence(renderer: DiagramRenderer, steps: Sequence[int]) -> str:
    """Draw a diagram at each of `steps`, and return the compressed drawings.

    Each distinct mark is stored once and referred to by index. `web/diagrams/prerendered.js` reads
    the result.
    """
    marks: dict[bytes, int] = {}
    drawings = list(map(renderer.render, steps))
    for chart in (c for each in drawings for pane in each["panes"] for c in pane["charts"]):
        chart["marks"] = [marks.setdefault(to_json(mark), len(marks)) for mark in chart["marks"]]
    return gzip_base64(b'{"marks":[%b],"drawings":%b}' % (b",".join(marks), to_json(drawings)))


def evenly_spaced(steps: Sequence[int], limit: int) -> list[int]:
    """Return at most `limit` evenly spaced steps, including the first and the last."""
    stride = -(-(len(steps) - 1) // max(limit - 1, 1)) or 1
    return [*steps[:-1:stride], steps[-1]]


def prerender_diagrams(
    pager: FramePager,
    steps: Sequence[int],
    free_bytes: int,
    progress: Progress,
    *,
    comparison: RunComparison | None = None,
    fraction: float = 1,
) -> dict[str, str]:
    """Draw diagrams in advance, and return as many as fit in `free_bytes`, with their index.

    Each is a named block of base64 data. `fraction` scales the usual number of drawings.
    `comparison` is only for diagrams that show two runs.
    """
    run, looks = pager.run, pager.looks
    blocks: dict[str, str] = {}
    index: list[Json] = []
    plans = list(
        _plan_sequences(pager, applicable_diagrams(run, looks, comparison), steps, fraction)
    )
    for done, plan in enumerate(plans):
        progress(done, len(plans))
        diagram, selection = plan.diagram, () if plan.agent is None else (plan.agent,)
        both = comparison if diagram.shows == "any two runs" else None
        renderer = DiagramRenderer(
            diagram, run, looks.with_encoding(plan.color_by), selection, both, first_step=steps[0]
        )
        drawn_steps = _choose_steps(renderer, steps, max(int(plan.drawings), 2))
        block = {f"sequence-{len(index)}": prerender_sequence(renderer, drawn_steps)}
        free_bytes -= blocks_size(block)
        if free_bytes < 0:
            break
        blocks |= block
        index.append(
            {"name": diagram.name, "agent": id_to_json(plan.agent), "color_by": plan.color_by}
        )
    progress(1, 1)
    return blocks | {"sequences": gzip_base64(to_json(index))}


def _plan_sequences(
    pager: FramePager, diagrams: list[Diagram], steps: Sequence[int], fraction: float
) -> Iterator[_SequencePlan]:
    """Yield the diagrams to draw in advance: the whole run's first, then one agent's at a time.

    That order reuses each agent's history while it is cached.
    """
    run, looks, color_choices = pager.run, pager.looks, pager.color_choices
    population = max(looks.population, 1)
    run_budget = MAX_DRAWINGS_PER_DIAGRAM * fraction * min(_TYPICAL_POPULATION / population, 1)
    # Reading an agent's history scans the whole run, however few steps are shared.
    slowness = max(len(run.frame_steps) * population / _TYPICAL_AGENT_STEPS, 1)
    agent_budget = MAX_DRAWINGS_PER_DIAGRAM * fraction / slowness**0.5
    agents = _sample_agents(run, steps, max(int(agent_budget / _MIN_DRAWINGS_PER_AGENT), 2))
    weights = {each: 1 if each.has_tab(run, looks) else 0.25 for each in diagrams}
    for each, weight in weights.items():
        # In a run of two agents, their diagram needs no selection.
        if not each.agents or each.agents == population == 2:
            yield _SequencePlan(each, None, None, run_budget * weight)
    for agent, (each, weight) in product(agents, weights.items()):
        if each.agents:
            yield _SequencePlan(each, agent, None, agent_budget * weight / len(agents))
    for name, (each, weight) in product(filter(None, color_choices), weights.items()):
        if each.follows_color:
            yield _SequencePlan(each, None, name, run_budget * weight / len(color_choices))


def _sample_agents(run: RunReader, steps: Sequence[int], limit: int) -> list[int]:
    """Return up to `limit` ids of agents alive at the first, middle or last of `steps`."""
    samples = evenly_spaced(steps, 3) if run.has_agents else []
    frames = (each for step in samples for each in run.frames(step, step, skip_damage=True))
    ids = (each for frame in frames for each in frame.agents.id[:limit].tolist())
    return [*dict.fromkeys(ids)][:limit]


def _choose_steps(renderer: DiagramRenderer, steps: Sequence[int], limit: int) -> list[int]:
    """Choose up to `limit` steps to draw. A pair's diagram favours steps with their trades."""
    if len(steps) <= limit or renderer.diagram.agents != 2 or not renderer.selection:
        return evenly_spaced(steps, limit)
    history = AgentHistory.for_run(renderer.run, renderer.selection[0])
    traded = np.unique(history.partners.until(steps[-1])[0])
    trades = traded[traded >= steps[0]].tolist()
    trades = evenly_spaced(trades, limit * 2 // 3) if trades else []
    return sorted({*trades, *evenly_spaced(steps, limit - len(trades))})
