"""Pre-rendering a shared page's diagrams. A sequence is one diagram drawn at many steps.

A page has a diagram at the step asked for, or else says that it has not. Drawings are limited by
count and not by time, so that a run always gives the same file.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from vmt_explorer.content.diagrams import DiagramRenderer, applicable_diagrams
from vmt_explorer.content.json_values import Json, id_to_json, to_json
from vmt_explorer.content.pager import FramePager
from vmt_explorer.sharing.packing import (
    MAX_TAG_BYTES,
    gzip_base64,
    pack_drawings,
    rare_garbage_collection,
)
from vmt_recorder.errors import print_to_stderr
from vmt_recorder.progress import Progress
from vmt_recorder.run import AgentHistory
from vmt_recorder.wording import join_words
from vmt_view.comparison import RunComparison
from vmt_view.diagram import NEEDS_PREFERENCES, Diagram
from vmt_view.markets.consumers import count_sampled_states

MAX_AGENT_DRAWINGS = 40_000
"""The limit on agents × steps for a diagram of one agent. Beyond it, a few agents get a quarter."""
MAX_SINGLE_DRAWINGS = 4_000
"""The limit for a diagram that is drawn one step at a time."""
MAX_SAMPLED_DRAWINGS = 400
"""The limit for a diagram whose curves are traced on samples of utility, which is slow."""
_MIN_AGENT_COST = 100
"""However short a run is, an agent's sequence takes as long as this many steps would."""
_AGENTS_PER_DRAWING = 200
"""A drawing of this many agents takes twice as long as one of very few."""
_MIN_SAMPLED_PER_AGENT = 10
_INDEX_BYTES, _INDEX_BYTES_PER_PLAN = 1000, 40


class _Plan(NamedTuple):
    """A diagram to pre-render for one agent and colouring, at some steps."""

    diagram: Diagram
    agent: int | None
    color_by: str | None
    steps: Sequence[int]


def prerender_sequence(renderer: DiagramRenderer, steps: Sequence[int]) -> str:
    """Draw a diagram at each of `steps`, and return the compressed drawings."""
    return pack_drawings(*renderer.render_steps(steps))


def draw_ahead(pager: FramePager, steps: Sequence[int]) -> Iterator[str]:
    """Draw one sequence after another, for a process with time to spare, and keep them."""
    for plan in _Planner(pager, steps).plans(applicable_diagrams(pager.run, pager.looks)):
        yield _draw_plan(pager, plan, steps[0], None)


def _draw_plan(
    pager: FramePager, plan: _Plan, first_step: int, comparison: RunComparison | None
) -> str:
    """Return a plan's sequence, which is kept with the run's loaded frames."""
    (diagram, agent, color_by, steps), cache = plan, pager.run.table.cache
    looks = pager.looks.with_encoding(color_by)
    if (diagram, looks, agent) not in cache:
        renderer = DiagramRenderer(
            *(diagram, pager.run, looks, () if agent is None else (agent,)),
            comparison=comparison if diagram.shows == "any two runs" else None,
            first_step=first_step,
        )
        cache[diagram, looks, agent] = prerender_sequence(renderer, steps)
    return str(cache[diagram, looks, agent])


@rare_garbage_collection()
def prerender_diagrams(
    pager: FramePager,
    steps: Sequence[int],
    free_bytes: int,
    progress: Progress,
    *,
    comparison: RunComparison | None = None,
) -> dict[str, str]:
    """Draw diagrams in advance, and return as many as fit in `free_bytes`, with their index.

    Each is a named block of base64 data. `comparison` is only for diagrams that show two runs.
    Whatever is left out is reported on stderr.
    """
    run, looks, planner = pager.run, pager.looks, _Planner(pager, steps)
    plans = [*planner.plans(applicable_diagrams(run, looks, comparison))]
    numbers, entries = dict[str, int](), list[Json]()
    free_bytes -= _INDEX_BYTES + _INDEX_BYTES_PER_PLAN * len(plans)
    for done, plan in enumerate(plans):
        progress(done, len(plans))
        block = _draw_plan(pager, plan, steps[0], comparison)
        free_bytes -= 0 if block in numbers else len(block) + MAX_TAG_BYTES
        if free_bytes < 0:
            planner.leave_out_for_size(plans[:done], plans[done:])
            break
        entry = {
            "name": plan.diagram.name,
            "agent": id_to_json(plan.agent),
            "color_by": plan.color_by,
        }
        entries.append(entry | {"sequence": numbers.setdefault(block, len(numbers))})
    progress(1, 1)
    blocks = {f"sequence-{number}": block for block, number in numbers.items()}
    index = {"entries": entries, "left_out": planner.report()}
    return blocks | {"sequences": gzip_base64(to_json(index))}


class _Planner:
    """Chooses the agents and steps for which each diagram is drawn, and says what it leaves out."""

    def __init__(self, pager: FramePager, steps: Sequence[int]) -> None:
        self._pager, self._run, self._steps = pager, pager.run, steps
        self._limits: dict[Diagram, str] = {}
        """For each diagram that is not whole, a phrase on how much of it the page has."""

    def plans(self, diagrams: list[Diagram]) -> Iterator[_Plan]:
        """Yield what to draw, the most wanted first: the whole run, agents, then colourings."""
        population, colors = self._pager.looks.population, self._pager.color_choices[1:]
        for each in diagrams:
            # In a run of two agents, their diagram needs no selection.
            if not each.agents or each.agents == population == 2:
                yield _Plan(each, None, None, self._steps_for(each, None, 1))
        agents = {each: self._agents_for(each) for each in diagrams if each.agents}
        # One agent's diagrams come together, while its history is cached.
        for rank in range(max(map(len, agents.values()), default=0)):
            for each, ids in agents.items():
                for agent in ids[rank : rank + 1]:
                    yield _Plan(each, agent, None, self._steps_for(each, agent, len(ids)))
        for color_by in colors:
            for each in (each for each in diagrams if each.follows_color):
                yield _Plan(each, None, color_by, self._steps_for(each, None, len(colors)))

    def leave_out_for_size(self, drawn: list[_Plan], others: list[_Plan]) -> None:
        """Note that the file is full, and so has only the plans that are `drawn`."""
        for diagram in dict.fromkeys(plan.diagram for plan in others):
            kept = [plan for plan in drawn if plan.diagram is diagram]
            agents = [plan.agent for plan in kept if plan.agent is not None]
            some = _only_for(agents) if agents else "only for some choices of colour"
            self._limits[diagram] = some if agents or (kept and not diagram.agents) else "left out"

    def report(self) -> dict[str, str]:
        """Print what is left out, and return a sentence for each such diagram, by its name."""
        for limit in dict.fromkeys(self._limits.values()):
            titles = [f"“{each.title}”" for each, own in self._limits.items() if own == limit]
            print_to_stderr(
                f"{self._run.name} is too big for all its diagrams: {join_words(titles)} "
                f"{'are' if titles[1:] else 'is'} {limit}. For more, share fewer steps."
            )
        return {
            diagram.name: f"The run is too big for this page, so this diagram is {limit}."
            for diagram, limit in self._limits.items()
        }

    def _agents_for(self, diagram: Diagram) -> list[int]:
        """Return the agents that get a diagram: all, or else those that come first in the run."""
        ids = self._run.table.agents.id if self._run.table.frames else np.zeros(0, np.int64)
        ids = ids[np.sort(np.unique(ids, return_index=True)[1])]
        limit = MAX_AGENT_DRAWINGS // max(len(self._steps), _MIN_AGENT_COST)
        limit = limit if len(ids) <= limit else max(limit // 4, 2)
        if self._sampled_states(diagram):
            limit = min(limit, max(MAX_SAMPLED_DRAWINGS // _MIN_SAMPLED_PER_AGENT, 2))
        if len(ids) > limit:
            self._limits[diagram] = _only_for(ids[:limit].tolist())
        return list(ids[:limit].tolist())

    def _steps_for(self, diagram: Diagram, agent: int | None, sequences: int) -> Sequence[int]:
        """Return the steps of one of a diagram's `sequences`, which share its limits."""
        steps, limit = self._steps, max(MAX_SAMPLED_DRAWINGS // sequences, 2)
        if self._sampled_states(diagram) > limit:
            own = int(self._run.table.agents.id[0]) if agent is None else agent
            trades = AgentHistory.for_run(self._run, own).partners.until(steps[-1])[0]
            trades = np.unique(trades[trades > steps[0]])[: limit - 2].tolist()
            where = f"the first and last steps, and at an agent’s first {limit - 2:,} trades"
            self._limit_steps(diagram, f"only at {where}")
            return sorted({steps[0], *trades, steps[-1]})
        cost = len(steps) * sequences * (1 + self._pager.looks.population / _AGENTS_PER_DRAWING)
        if diagram.draws_many_steps or cost <= MAX_SINGLE_DRAWINGS:
            return steps
        strides = (digit * 10**power for power in range(9) for digit in (1, 2, 5))
        stride = next(each for each in strides if cost / each <= MAX_SINGLE_DRAWINGS)
        where = f"the first and last steps, and at multiples of {stride:,}"
        self._limit_steps(diagram, f"only at {where}")
        return sorted({steps[0], *(step for step in steps if step % stride == 0), steps[-1]})

    def _limit_steps(self, diagram: Diagram, phrase: str) -> None:
        earlier = self._limits.get(diagram, "").partition("drawn only at")[0].removesuffix(", and ")
        self._limits[diagram] = f"{earlier}, and drawn {phrase}" if earlier else f"drawn {phrase}"

    def _sampled_states(self, diagram: Diagram) -> int:
        """Return how many distinct drawings need curves traced from utility samples, or 0."""
        return count_sampled_states(self._run) if diagram.needs is NEEDS_PREFERENCES else 0


def _only_for(agents: list[int]) -> str:
    """Return a phrase such as "drawn only for agents 0 to 9"."""
    low, high = min(agents), max(agents)
    if len(agents) > 2 and high - low == len(agents) - 1:
        return f"drawn only for agents {low} to {high}"
    return f"drawn only for agent{'s' if agents[1:] else ''} {join_words([*map(str, agents)])}"
