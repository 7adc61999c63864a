"""Read a run's frames as an exchange economy of two goods, with known preferences."""

from typing import Any, cast

import numpy as np

from vmt_recorder.economics import FAMILY_TITLES, TAX_KINDS, Policy, Preference
from vmt_recorder.model import (
    AgentColumns,
    Floats,
    FrameColumns,
    Ints,
    Mask,
    absent_column,
    amounts_of,
    net_flows,
)
from vmt_recorder.run import MAX_TRADES_SHOWN, RunReader, frame_if_readable
from vmt_view.frame_table import FrameTable, locate_frame
from vmt_view.markets.theory import ExchangeEconomies, ExchangeEconomy, Family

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
    return earlier.step, read_exchange_economy(run, earlier, before_trade=True)


def read_exchange_economy(
    run: RunReader, frame: FrameColumns, *, before_trade: bool = False
) -> ExchangeEconomy | None:
    """Return a frame's agents as an exchange economy, or None unless all have known formulas."""
    table, index = locate_frame(run, frame)
    return _read_economies(table, run.world.goods, before_trade)[index]


def free_market_prices(table: FrameTable, goods: tuple[str, ...], spread: float = 0.01) -> Floats:
    """Return the competitive price of each frame's holdings under no policy.

    It is NaN unless the range of prices that clear the market is within the share `spread`.
    """
    known = next(filter(None, _read_economies(table, goods, False)), None)
    if known is None:
        return np.full(len(table.steps), np.nan)
    _, low, high = known.economies.free_clearings.T
    return np.where(high - low <= spread * low, (low + high) / 2, np.nan)


def free_market_price(run: RunReader, frame: FrameColumns) -> float | None:
    """Return the competitive price of a frame's holdings under no policy, if it is unique."""
    table, index = locate_frame(run, frame)
    price = float(free_market_prices(table, run.world.goods)[index])
    return None if np.isnan(price) else price


def _read_economies(
    table: FrameTable, goods: tuple[str, ...], before_trade: bool
) -> list[ExchangeEconomy | None]:
    """Return the exchange economy of each frame of a table. They are all solved at once."""
    key = "economies", goods, before_trade
    if key in table.cache:
        return cast(list[ExchangeEconomy | None], table.cache[key])
    is_known = (table.counts > 1) & (table.counts <= MAX_AGENTS) & (len(goods) == 2)
    if before_trade:
        is_known &= [len(frame.trades) <= MAX_AGENTS for frame in table.frames]
    families = []
    if is_known.any():
        agents, owner = table.agents, table.frame_of_row
        held = _holdings(agents, goods) - (_net_trades(table, goods) if before_trade else 0)
        is_usable = ((held > -1e-6) & (held < _MAX_AMOUNT)).all(axis=0) & has_formula(agents, goods)
        is_known[owner[~is_usable]] = False
        for family in FAMILY_TITLES:
            if len(rows := np.flatnonzero(agents.family.equals(family) & is_known[owner])):
                preference = read_preference(agents, family, rows[:, None])
                first, second = held[:, rows, None].clip(0)
                families.append(Family(preference, first, second, owner[rows]))
    economies = ExchangeEconomies(families, len(is_known))
    found = [ExchangeEconomy(economies, n) if known else None for n, known in enumerate(is_known)]
    table.cache[key] = found
    return found


def _net_trades(table: FrameTable, goods: tuple[str, ...]) -> Floats:
    """Return what each agent gained of each good by its step's trades and their taxes."""
    gained = np.zeros((len(goods), len(table.agents)))
    for frame, start in zip(table.frames, table.starts.tolist(), strict=True):
        taxes = [each for each in frame.transfers if each.kind in TAX_KINDS]
        flows = net_flows(frame.agents, frame.trades, taxes) if frame.trades or taxes else {}
        for row, good in enumerate(goods):
            gained[row, start : start + len(frame.agents)] = flows.get(good, 0)
    return gained


def has_formula(agents: AgentColumns, goods: tuple[str, ...]) -> Mask:
    """Return a mask of the agents whose recorded utility a known formula reproduces."""
    held, is_known = _holdings(agents, goods), np.zeros(len(agents), np.bool_)
    for family in FAMILY_TITLES if len(goods) == 2 else ():
        if (rows := agents.family.equals(family)).any():
            preference, recorded = read_preference(agents, family, rows), agents.utility[rows]
            with np.errstate(invalid="ignore"):
                error = abs(preference.utility(*held[:, rows]) - recorded)
            is_known[rows] = (error <= 1e-6 * abs(recorded) + 1e-8) & (preference.rho != 0)
    return is_known


def preferences_by_family(
    agents: AgentColumns, goods: tuple[str, ...]
) -> list[tuple[Mask, Preference]] | None:
    """Return the rows and the vectorised preference of each family of utility function.

    Returns None unless these reproduce every agent's recorded utility.
    """
    if not has_formula(agents, goods).all():
        return None
    masks = ((agents.family.equals(family), family) for family in FAMILY_TITLES)
    return [(rows, read_preference(agents, name, rows)) for rows, name in masks if rows.any()]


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
    return bool((abs(then - now) <= 1e-8 + 1e-9 * abs(now)).all())


def read_preference(agents: AgentColumns, family: str, rows: Ints | Mask) -> Preference:
    """Return one preference for the agents in `rows`, with an array in place of each parameter."""

    def parameter(name: str, default: Any) -> Any:
        given = agents.parameters.get(name, absent_column(len(agents)))[rows]
        return np.where(np.isnan(given), default, given)

    alpha = parameter("alpha", np.nan)
    others = parameter("beta", 1 - alpha), parameter("rho", 1.0), parameter("epsilon", 0.0)
    return Preference(family, alpha, *others)
