"""What the agents of one frame could still do: collect something, or trade to mutual gain."""

from dataclasses import dataclass

import numpy as np

from vmt_recorder.model.columns import AgentColumns, FrameColumns
from vmt_recorder.model.preferences import Preference, bundle_of
from vmt_recorder.model.values import Floats, Mask
from vmt_recorder.run.run import Run
from vmt_recorder.wording import counted, place

_LARGEST_SWAP = 20
# A change below this share of a utility is rounding error.
_NOISE = 1e-9


@dataclass(frozen=True, slots=True)
class Gains:
    """`remain` is None if the agents' preferences are not known, or there is no pair of them."""

    remain: bool | None
    in_sight: bool
    evidence: str


def gains_from_trade(run: Run, frame: FrameColumns) -> Gains:
    """Try every swap of whole units, up to the run's limit, on every agent."""
    agents, limit = frame.agents, _swap_limit(run)
    if len(agents) < 2:
        return Gains(None, False, "There is nobody to trade with.")
    willing = _willingness(agents, run.world.goods, limit)
    if willing is None:
        unknown = "Whether gains from trade remain is not known: the preferences are not recorded."
        return Gains(None, False, unknown)
    buys, sells = willing
    example = None
    for buyer in np.flatnonzero((buys & sells.any(axis=0)).any(axis=1)).tolist():
        suits = (sells & buys[buyer]).any(axis=1)
        suits[buyer] = False
        seen = suits & _in_sight(agents, buyer, agents.x, agents.y)
        if seen.any():
            return Gains(True, True, _both_gain(agents, buyer, seen, "within sight"))
        if example is None and suits.any():
            example = _both_gain(agents, buyer, suits, "out of sight")
    swap = "one-for-one swap" if limit == 1 else f"swap of up to {counted(limit, 'unit')} a side"
    return Gains(bool(example), False, example or f"No {swap} would help both of any two agents.")


def resource_in_sight(frame: FrameColumns) -> str | None:
    """An example of an agent that can see something to collect."""
    agents, resources = frame.agents, frame.resources.take(frame.resources.quantity > 0)
    for row in range(len(agents) if len(resources) else 0):
        seen = resources.take(_in_sight(agents, row, resources.x, resources.y))
        if len(seen):
            at = int(np.argmin(abs(seen.x - agents.x[row]) + abs(seen.y - agents.y[row])))
            return (
                f"Agent {agents.id[row]} at {place(agents.x[row], agents.y[row])} leaves "
                f"{seen.type[at]} at {place(seen.x[at], seen.y[at])} uncollected."
            )
    return None


def _in_sight(agents: AgentColumns, row: int, x: Floats, y: Floats) -> Mask:
    # An agent with no recorded sight sees everything.
    return np.asarray(~(abs(x - agents.x[row]) + abs(y - agents.y[row]) > agents.sight[row]))


def _both_gain(agents: AgentColumns, buyer: int, sellers: Mask, where: str) -> str:
    pair = f"Agents {agents.id[buyer]} and {agents.id[sellers][0]}"
    return f"{pair}, {where} of each other, could both gain from a trade."


def _swap_limit(run: Run) -> int:
    scenario = run.metadata.get("scenario")
    limit = scenario.get("trade_limit") if isinstance(scenario, dict) else None
    return min(max(limit, 1), _LARGEST_SWAP) if isinstance(limit, int) else 1


def _willingness(
    agents: AgentColumns, goods: tuple[str, ...], limit: int
) -> tuple[Mask, Mask] | None:
    """For each agent and swap, whether it would gain by buying the first good, and by selling."""
    units, paid = (axis.ravel() for axis in np.mgrid[1 : limit + 1, 1 : limit + 1])
    buys, sells = np.zeros((2, len(agents), limit * limit), np.bool_)
    for row, agent in enumerate(agents.records()):
        if (preference := Preference.of(agent, goods)) is None:
            return None
        first, second = bundle_of(agent, goods)
        to_beat = preference.utility(first, second) * (1 + _NOISE)
        buys[row] = (paid <= second) & (preference.utility(first + units, second - paid) > to_beat)
        sells[row] = (units <= first) & (preference.utility(first - units, second + paid) > to_beat)
    return buys, sells
