"""Playing a class's market with the bundled economy's learning traders."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from vmt_recorder.errors import RecordingError
from vmt_recorder.tables import ClassMarket, MarketEvent, MarketRound
from vmt_sim import Scenario, ScenarioError, SimulationCoordinator

_STEPS_PER_ROUND = 60
"""Long enough for a robot to concede all the way to its limit, so that time decides nothing."""


def play_with_robots(market: ClassMarket) -> ClassMarket:
    """Return the market as played by a robot for each unit that a student could buy or sell.

    The robots learn from round to round, and start afresh when supply or demand changes.
    """
    events = []
    for (demand, supply), rounds in groupby(market.rounds, lambda each: (each.demand, each.supply)):
        auction = _start_auction(demand, supply) if demand and supply else None
        events += [_play_round(auction, each) if auction else [] for each in rounds]
    return market.with_events(events)


def _start_auction(values: list[float], costs: list[float]) -> SimulationCoordinator:
    auction = {"values": values, "costs": costs, "day": _STEPS_PER_ROUND}
    try:
        scenario = Scenario.parse({"width": 24, "height": 14, "seed": 1, "auction": auction})
    except (ScenarioError, ValueError) as error:
        raise RecordingError(f"Robots cannot play this market: {error}") from None
    return SimulationCoordinator.from_config(scenario)


def _play_round(simulation: SimulationCoordinator, market_round: MarketRound) -> list[MarketEvent]:
    """Run one day of the auction, and return its trades under the ids of the class's traders."""
    owners = _owners(market_round.values, highest_first=True) + _owners(market_round.costs)
    events = []
    for _ in range(_STEPS_PER_ROUND):
        simulation.step()
        events += [
            MarketEvent(
                owners[trade.agent1_id], owners[trade.agent2_id], trade.quantity_from_agent1
            )
            for trade in simulation.executor.get_trades_this_step()
        ]
    return events


def _owners(limits: Mapping[int, Sequence[float]], *, highest_first: bool = False) -> list[int]:
    """Return the trader that holds each unit, in the order of the units' values or costs."""
    units = ((limit, trader) for trader, own in limits.items() for limit in own)
    return [trader for _, trader in sorted(units, reverse=highest_first)]
