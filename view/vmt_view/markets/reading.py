"""Read a run's frames as an exchange economy of two goods, with known preferences."""

from functools import lru_cache
from typing import Any

import numpy as np

from vmt_recorder.economics import FAMILY_TITLES, TAX_KINDS, Policy, Preference
from vmt_recorder.model import AgentColumns, Floats, FrameColumns, Mask, amounts_of, net_flows
from vmt_recorder.run import MAX_TRADES_SHOWN, RunReader, frame_if_readable
from vmt_view.markets.theory import ExchangeEconomy, equilibrium

MAX_AGENTS = 20_000
"""Supply and demand are not computed from preferences for more agents than this."""
_MAX_AMOUNT = 1e12


def find_endowment(run: RunReader, frame: FrameColumns) -> tuple[int, ExchangeEconomy | None]:
    """Return the step and the holdings from which the trading that led to this frame began.

    They are those of the start or of the latest rule change, if agents have only traded since, and
    otherwise this step's. The economy is None unless every preference is a known formula.
    """
    start = max([run.first_step, *(c.step for c in run.changes if c.step <= frame.step)])
    earlier = frame if start == frame.step else frame_if_readable(run, start)
    goods = run.world.goods
    if earlier is None or not _only_traded(earlier, frame, goods, run.policy(frame.step)):
        earlier = frame
    if len(earlier.trades) == MAX_TRADES_SHOWN:
        # The viewer's cached frames drop some trades, but every trade has to be undone.
        earlier = run.frame(earlier.step)
    return earlier.step, read_exchange_economy(earlier, goods, before_trade=True)


@lru_cache(maxsize=8)
def read_exchange_economy(
    frame: FrameColumns, goods: tuple[str, ...], *, before_trade: bool = False
) -> ExchangeEconomy | None:
    """Return a frame's agents as an exchange economy, or None unless all have known formulas."""
    agents = frame.agents
    if len(goods) != 2 or not 1 < len(agents) <= MAX_AGENTS:
        return None
    if before_trade and len(frame.trades) > MAX_AGENTS:
        return None
    held = _holdings(agents, goods)
    if before_trade:
        taxes = (each for each in frame.transfers if each.kind in TAX_KINDS)
        flows = net_flows(agents, frame.trades, taxes)
        held -= [flows.get(good, np.zeros(len(agents))) for good in goods]
    if not ((held > -1e-6) & (held < _MAX_AMOUNT)).all():
        return None
    if (preferences := preferences_by_family(agents, goods)) is None:
        return None
    first, second = held.clip(0)
    return ExchangeEconomy([(each, first[rows], second[rows]) for rows, each in preferences])


def preferences_by_family(
    agents: AgentColumns, goods: tuple[str, ...]
) -> list[tuple[Mask, Preference]] | None:
    """Return the rows and the vectorised preference of each family of utility function.

    Returns None unless these reproduce every agent's recorded utility.
    """
    held, preferences = _holdings(agents, goods), []
    for family in FAMILY_TITLES:
        if (rows := agents.family.equals(family)).any():
            preference = _vectorised_preference(agents.take(rows), family)
            if not np.allclose(preference.utility(*held[:, rows]), agents.utility[rows], rtol=1e-6):
                return None
            preferences.append((rows, preference))
    return preferences if sum(rows.sum() for rows, _ in preferences) == len(agents) else None


def free_market_price(frame: FrameColumns, goods: tuple[str, ...]) -> float | None:
    """Return the competitive price of a frame's holdings under no policy, if it is unique."""
    market = read_exchange_economy(frame, goods)
    found = equilibrium(market, Policy()) if market else None
    return found.price if found and found.is_one_price else None


def _holdings(agents: AgentColumns, goods: tuple[str, ...]) -> Floats:
    """Return the amounts held, as an array with a row for each good and a column for each agent."""
    held = agents.holdings()
    return np.array([amounts_of(held, good, len(agents)) for good in goods])


def _only_traded(
    earlier: FrameColumns, frame: FrameColumns, goods: tuple[str, ...], policy: Policy
) -> bool:
    """Return whether trade alone can explain the change in holdings between two frames."""
    if not frame.agents.has_ids(earlier.agents.id) or len(goods) != 2:
        return False
    # A tax removes some of the second good. With no resources, it can change in no other way.
    if policy.tax and not len(earlier.resources) + len(frame.resources):
        goods = goods[:1]
    then, now = (_holdings(each.agents, goods).sum(axis=1) for each in (earlier, frame))
    return bool(np.allclose(then, now, rtol=1e-9))


def _vectorised_preference(agents: AgentColumns, family: str) -> Preference:
    """Return one preference for many agents, with an array in place of each parameter."""

    def parameter(name: str, default: Any) -> Any:
        given = agents.parameters.get(name, np.full(len(agents), np.nan))
        return np.where(np.isnan(given), default, given)

    alpha = parameter("alpha", np.nan)
    others = parameter("beta", 1 - alpha), parameter("rho", 1.0), parameter("epsilon", 0.0)
    return Preference(family, alpha, *others)
