"""Playing a class's market with the bundled economy's learning traders."""

from itertools import groupby

from vmt_recorder.errors import RecordingError
from vmt_recorder.tables import ClassMarket, MarketEvent, MarketRound
from vmt_sim import Scenario, ScenarioError, SimulationCoordinator

_STEPS_PER_ROUND = 2
"""The traders arrive in one step, and a day's last step lasts until no more trades can be made."""


def play_with_robots(market: ClassMarket) -> ClassMarket:
    """Return the market as played by a robot in the place of each student.

    The robots learn from round to round, and start afresh when the values or costs change.
    """
    events = []
    for (values, costs), rounds in groupby(market.rounds, _limits):
        auction = _start_auction(values, costs) if values and costs else None
        events += [_play_round(auction, each) if auction else [] for each in rounds]
    return market.with_events(events)


def _traders(market_round: MarketRound) -> tuple[list[int], list[int]]:
    """Return the ids of the buyers and of the sellers, each in the order of their limits."""
    values, costs = market_round.values, market_round.costs
    return sorted(values, key=lambda n: [*values[n]]), sorted(costs, key=lambda n: [*costs[n]])


def _limits(market_round: MarketRound) -> tuple[list[list[float]], list[list[float]]]:
    """Return each buyer's values and each seller's costs, whichever student holds them."""
    buyers, sellers = _traders(market_round)
    return [[*market_round.values[n]] for n in buyers], [[*market_round.costs[n]] for n in sellers]


def _start_auction(values: list[list[float]], costs: list[list[float]]) -> SimulationCoordinator:
    auction = {"values": values, "costs": costs, "day": _STEPS_PER_ROUND}
    try:
        scenario = Scenario.parse({"width": 24, "height": 14, "seed": 1, "auction": auction})
    except (ScenarioError, ValueError) as error:
        raise RecordingError(f"Robots cannot play this market: {error}") from None
    return SimulationCoordinator.from_config(scenario)


def _play_round(simulation: SimulationCoordinator, market_round: MarketRound) -> list[MarketEvent]:
    """Run one day of the auction, and return its trades under the ids of the class's traders."""
    ids = [trader for side in _traders(market_round) for trader in side]
    for _ in range(_STEPS_PER_ROUND):
        simulation.step()
    return [
        MarketEvent(ids[trade.agent1_id], ids[trade.agent2_id], trade.quantity_from_agent1)
        for trade in simulation.executor.get_trades_this_step()
    ]
