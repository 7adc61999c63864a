"""Scheduled gifts: lump-sum transfers of goods to agents."""

import math
from collections.abc import Sequence

from vmt_assets.checked_toml import prefix_errors
from vmt_sim.economics.matching import match_quantities
from vmt_sim.scenario.changes import Gift, ScheduledChange
from vmt_sim.scenario.model import Scenario, ScenarioError
from vmt_sim.world.agent import Agent
from vmt_sim.world.ledger import Transfer
from vmt_sim.world.wording import format_amount


def apply_gifts(
    scenario: Scenario, changes: Sequence[ScheduledChange], agents: list[Agent]
) -> list[Transfer]:
    """Move the goods of all the gifts in `changes`, and return the transfers.

    Raises `ScenarioError`, and moves nothing, if any gift cannot be paid.
    """
    transfers: list[Transfer] = []
    held: dict[tuple[int, str], float] = {}
    for change in changes:
        if (gift := change.give) is None:
            continue
        good = scenario.goods[scenario.good_index(gift.good)]
        with prefix_errors(f"The gift at step {change.step:,} cannot be made", ScenarioError):
            for agent, units in (deltas := _holding_changes(gift, agents)):
                balance = held.get((agent.id, good), agent.holding(good))
                if balance + units < 0:
                    available = format_amount(math.floor(balance * 100) / 100)
                    raise ValueError(
                        f"agent {agent.id} ({agent.kind}) should give {-units:,} {good}, and "
                        f"holds only {available}. Give fewer units, or leave out `from`."
                    )
                held[agent.id, good] = balance + units
        gains = [(agent.id, units) for agent, units in deltas if units > 0]
        losses = [(agent.id, -units) for agent, units in deltas if units < 0]
        # A gift with no givers comes from outside the economy, which never runs short.
        for giver, receiver, quantity in match_quantities(losses or [(None, math.inf)], gains):
            transfers.append(Transfer(giver, receiver, good, quantity, "gift"))
    by_id = {agent.id: agent for agent in agents}
    for transfer in transfers:
        for agent_id, sign in ((transfer.giver_id, -1), (transfer.receiver_id, 1)):
            if agent_id is not None:
                by_id[agent_id].receive(transfer.good, sign * transfer.quantity)
    return transfers


def _holding_changes(gift: Gift, agents: list[Agent]) -> list[tuple[Agent, int]]:
    """Return each agent's change in holdings from a gift. Givers share the cost evenly."""
    receivers = _find_agents(gift.to, agents)
    givers = [] if gift.giver is None else _find_agents(gift.giver, agents)
    if set(givers) & set(receivers):
        raise ValueError("an agent would give to itself. Change `from` or `to`.")
    each, rest = divmod(gift.units * len(receivers), max(len(givers), 1))
    losses = [(agent, -each - (rank < rest)) for rank, agent in enumerate(givers)]
    return [*losses, *((agent, gift.units) for agent in receivers)]


def _find_agents(party: str | int, agents: list[Agent]) -> list[Agent]:
    """Return the agents in the group named `party`, or the agent with that id."""
    key = party.casefold() if isinstance(party, str) else party
    found = [agent for agent in agents if key in (agent.id, agent.kind.casefold())]
    if not found:
        raise ValueError(f"{party!r} has no member. Give the group a larger share.")
    return found
