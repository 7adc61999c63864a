"""Carrying out the gifts of a step."""

import math
from collections.abc import Iterator, Sequence

from vmt_sim.economics.matching import matched
from vmt_sim.scenario.changes import Change, Gift
from vmt_sim.scenario.model import Scenario, ScenarioError
from vmt_sim.world.agent import Agent
from vmt_sim.world.ledger import Transfer
from vmt_sim.world.wording import figure


def make_gifts(
    scenario: Scenario, changes: Sequence[Change], agents: list[Agent]
) -> list[Transfer]:
    """Move the goods of all the gifts or, if one cannot be paid, raise and move none."""
    by_id = {agent.id: agent for agent in agents}
    transfers: list[Transfer] = []
    held: dict[tuple[int, str], float] = {}
    for change in changes:
        if (gift := change.give) is None:
            continue
        good = scenario.goods[scenario.good_index(gift.good)]
        place = f"The gift at step {change.step:,} cannot be made"
        for agent, units in (moves := _moves(gift, agents, place)):
            has = held.get((agent.id, good), agent.holding(good))
            if has + units < 0:
                only = figure(math.floor(has * 100) / 100)
                raise ScenarioError(
                    f"{place}: agent {agent.id} ({agent.kind}) should give {-units:,} {good}, and "
                    f"holds only {only}. Give fewer units, or leave out `from`."
                )
            held[agent.id, good] = has + units
        transfers += _transfers(moves, good)
    for transfer in transfers:
        for agent_id, sign in ((transfer.giver_id, -1), (transfer.receiver_id, 1)):
            if agent_id is not None:
                by_id[agent_id].receive(transfer.good, sign * transfer.quantity)
    return transfers


def _moves(gift: Gift, agents: list[Agent], place: str) -> list[tuple[Agent, int]]:
    """Each giver's loss, as evenly as whole units allow, and then each receiver's gain."""
    receivers = _members(gift.to, agents, place)
    givers = [] if gift.giver is None else _members(gift.giver, agents, place)
    if set(givers) & set(receivers):
        raise ScenarioError(f"{place}: an agent would give to itself. Change `from` or `to`.")
    each, rest = divmod(gift.units * len(receivers), max(len(givers), 1))
    losses = [(agent, -each - (rank < rest)) for rank, agent in enumerate(givers)]
    return [*losses, *((agent, gift.units) for agent in receivers)]


def _members(party: str | int, agents: list[Agent], place: str) -> list[Agent]:
    name = str(party).casefold()
    found = [
        a
        for a in agents
        if (a.id == party if isinstance(party, int) else a.kind.casefold() == name)
    ]
    if not found:
        raise ScenarioError(f"{place}: {party!r} has no member. Give the group a larger share.")
    return found


def _transfers(moves: list[tuple[Agent, int]], good: str) -> Iterator[Transfer]:
    losses = [(agent.id, -units) for agent, units in moves if units < 0]
    gains = [(agent.id, units) for agent, units in moves if units > 0]
    if not losses:
        return (Transfer(None, receiver, good, units, "gift") for receiver, units in gains)
    return (Transfer(a, b, good, units, "gift") for a, b, units in matched(losses, gains))
