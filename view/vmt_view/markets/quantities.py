"""The numbers of a market's policy and theory at one step, by the names that captions use."""

from vmt_recorder.economics import Preference, agent_bundle
from vmt_recorder.model import FrameColumns
from vmt_recorder.run import RunReader
from vmt_view.markets.order_book import read_limits
from vmt_view.markets.reading import find_endowment
from vmt_view.markets.smoothing import elasticity
from vmt_view.markets.theory import AuctionBook, equilibrium, social_optimum

_POLICY_FIELDS = {
    **{name: name for name in ("tax", "tariff", "world_price", "external_cost", "catch_tax")},
    "price_ceiling": "ceiling",
    "price_floor": "floor",
    "quota": "quota",
}


def market_quantities(run: RunReader, frame: FrameColumns) -> dict[str, float]:
    """Return the policy in force, the period's number, and what theory predicts, where known."""
    market, policy = run.market, run.policy(frame.step)
    found = {name: getattr(policy, field) for name, field in _POLICY_FIELDS.items()}
    if market.period:
        found[market.period_name] = -(-frame.step // market.period)
    curves = read_limits(frame, market) if market.has_orders else find_endowment(run, frame)[1]
    outcome = equilibrium(curves, policy) if curves else None
    if outcome and not market.has_production:
        found |= {"equilibrium_price": outcome.price, "equilibrium_quantity": outcome.quantity}
        found["quantity_demanded"] = outcome.quantity + max(outcome.excess, 0)
        found["quantity_supplied"] = outcome.supplied + max(-outcome.excess, 0)
    if isinstance(curves, AuctionBook) and (best := social_optimum(curves, policy)):
        found["best_quantity"], free = best.quantity, curves.clearing(0)
        if outcome:
            found["predicted_loss"] = curves.surplus(best, policy) - curves.surplus(outcome, policy)
        for name, side in (("demand", curves.buyers), ("supply", curves.sellers)):
            found[f"{name}_elasticity"] = free and elasticity(side, free)
    return {name: value for name, value in found.items() if value is not None}


def substitution_rate(run: RunReader, frame: FrameColumns, agent_id: int) -> float | None:
    """Return what one unit of the first good is worth to an agent in the second, if known."""
    agent, goods = frame.agents.state_of(agent_id), run.world.goods
    if agent is None or (preference := Preference.from_agent(agent, goods)) is None:
        return None
    return float(preference.rates(*agent_bundle(agent, goods)))
