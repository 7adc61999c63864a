"""Finding a market in a run's frames, and its competitive price through the run."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from vmt_recorder.model.columns import AgentColumns, FrameColumns, amounts
from vmt_recorder.model.flows import net_flows
from vmt_recorder.model.preferences import FAMILY_TITLES, Preference
from vmt_recorder.model.summaries import Summaries
from vmt_recorder.model.values import Floats, Mask
from vmt_recorder.progress import Job
from vmt_recorder.run.events import MOST_TRADES, frame_if_seen
from vmt_recorder.run.explanation import ON_TRADES
from vmt_recorder.run.histories import History
from vmt_recorder.run.policy import Policy, auction_day
from vmt_recorder.run.run import Run
from vmt_view.markets.theory import (
    AuctionMarket,
    Equilibrium,
    ExchangeMarket,
    Side,
    equilibrium,
)

MOST_AGENTS = 20_000
"""The market of more agents with preferences is not worked out."""
_MOST_SAMPLES = 200
_SAMPLED_AGENTS = 100_000
_LARGEST = 1e12


class Endowment(NamedTuple):
    """The market of the holdings with which the trading of `step` began."""

    step: int
    market: ExchangeMarket


@lru_cache(maxsize=4)
def auction_in(frame: FrameColumns) -> AuctionMarket | None:
    """None unless the frame has a buyer with a value and a seller with a cost."""
    sides = []
    for name, order in (("value", -1), ("cost", 1)):
        worths = frame.agents.attributes.get(name, np.zeros(0))
        rows = np.flatnonzero((worths >= 0) & (worths <= _LARGEST))
        rows = rows[np.argsort(order * worths[rows], kind="stable")]
        sides.append(Side(frame.agents.id[rows], worths[rows]))
    return AuctionMarket(*sides) if all(len(side.ids) for side in sides) else None


def endowment_of(run: Run, frame: FrameColumns) -> Endowment | None:
    """That of the start or the latest change or, if more than trade has happened since, of now.

    None unless every agent's preference is a known formula.
    """
    opened = max([run.first_step, *(c.step for c in run.changes if c.step <= frame.step)])
    earlier = frame if opened == frame.step else frame_if_seen(run, opened)
    goods = run.world.goods
    if earlier is None or not _only_traded(earlier, frame, goods, run.policy(frame.step)):
        earlier = frame
    if len(earlier.trades) == MOST_TRADES:
        # The viewer's frames keep only so many trades, and every one has to be undone.
        earlier = run.frame(earlier.step)
    market = market_of(earlier, goods, before_trade=True)
    return None if market is None else Endowment(earlier.step, market)


@lru_cache(maxsize=8)
def market_of(
    frame: FrameColumns, goods: tuple[str, ...], *, before_trade: bool = False
) -> ExchangeMarket | None:
    """None unless every agent's recorded utility is that of a known formula."""
    agents = frame.agents
    if len(goods) != 2 or not 1 < len(agents) <= MOST_AGENTS:
        return None
    if before_trade and len(frame.trades) > MOST_AGENTS:
        return None
    now = _holdings(agents, goods)
    held = now - _traded(frame, goods) if before_trade else now
    if not ((held > -1e-6) & (held < _LARGEST)).all():
        return None
    if (tastes := tastes_of(agents, goods)) is None:
        return None
    first, second = held.clip(0)
    return ExchangeMarket([(taste, first[rows], second[rows]) for rows, taste in tastes])


def tastes_of(agents: AgentColumns, goods: tuple[str, ...]) -> list[tuple[Mask, Preference]] | None:
    """Each family's rows and preference. None unless they give every agent's recorded utility."""
    held, tastes = _holdings(agents, goods), []
    for family in FAMILY_TITLES:
        if (rows := agents.family.equals(family)).any():
            taste = _taste(agents.take(rows), family)
            if not np.allclose(taste.utility(*held[:, rows]), agents.utility[rows], rtol=1e-6):
                return None
            tastes.append((rows, taste))
    return tastes if sum(rows.sum() for rows, _ in tastes) == len(agents) else None


@lru_cache(maxsize=8)
def solved(market: AuctionMarket | ExchangeMarket, policy: Policy) -> Equilibrium | None:
    return equilibrium(market, policy)


def free_price(frame: FrameColumns, goods: tuple[str, ...]) -> float | None:
    """The competitive price of the frame's holdings under no policy, if there is a single one."""
    market = market_of(frame, goods)
    found = solved(market, Policy()) if market else None
    return found.price if found and found.high < 1.01 * found.low else None


class CompetitivePrices(History):
    """Rows of a step, and the least and greatest price from then on. NaN where there is none."""

    def __init__(self, run: Run, first_step: int, population: int) -> None:
        super().__init__(run, first_step)
        self.rows: list[tuple[int, float, float]] = []
        self._samples = min(_MOST_SAMPLES, _SAMPLED_AGENTS // max(population, 1) + 1)
        self._next = first_step

    def take_in(self, block: Summaries) -> Job[None]:
        run, day = self.run, auction_day(self.run.metadata)
        changed = {change.step for change in run.changes}
        if day:
            # Whoever has traded keeps its value or cost until the next day.
            changed |= {step + (1 - step) % day for step in changed}
        for step in block.step.tolist() if run.has_agents else ():
            if step >= self._next or step in changed:
                self._next = step + math.ceil((run.last_step - run.first_step + 1) / self._samples)
                found = self._equilibrium(step, is_auction=bool(day))
                self.rows.append((step, *(found[1:3] if found else (math.nan, math.nan))))
                yield

    def _equilibrium(self, step: int, *, is_auction: bool) -> Equilibrium | None:
        if (frame := frame_if_seen(self.run, step)) is None:
            return None
        endowment = None if is_auction else endowment_of(self.run, frame)
        market = auction_in(frame) if is_auction else endowment and endowment.market
        found = market and solved(market, self.run.policy(step))
        if not found:
            return None
        is_one_price = found.high < 1.01 * found.low and not found.excess
        return found if found.quantity > 1e-3 or is_one_price else None


def _holdings(agents: AgentColumns, goods: tuple[str, ...]) -> Floats:
    held = agents.holdings()
    return np.array([amounts(held, good, len(agents)) for good in goods])


def _only_traded(
    earlier: FrameColumns, frame: FrameColumns, goods: tuple[str, ...], policy: Policy
) -> bool:
    if not frame.agents.has_ids(earlier.agents.id) or len(goods) != 2:
        return False
    # A tax takes some of the second good away, and then only a lack of resources can tell.
    counted = (
        goods[:1] if policy.tax and not len(earlier.resources) + len(frame.resources) else goods
    )
    then, now = (_holdings(each.agents, counted).sum(axis=1) for each in (earlier, frame))
    return bool(np.allclose(then, now, rtol=1e-9))


def _traded(frame: FrameColumns, goods: tuple[str, ...]) -> Floats:
    """What each agent got of each good by this step's trades, and the taxes on them."""
    taxes = (each for each in frame.transfers if each.kind in ON_TRADES)
    flows, nothing = net_flows(frame.agents, frame.trades, taxes), np.zeros(len(frame.agents))
    return np.array([flows.get(good, nothing) for good in goods])


def _taste(agents: AgentColumns, family: str) -> Preference:
    """One preference for many agents, with an array in place of each parameter."""

    def parameter(name: str, default: Any) -> Any:
        given = agents.parameters.get(name, np.full(len(agents), np.nan))
        return np.where(np.isnan(given), default, given)

    alpha = parameter("alpha", np.nan)
    others = parameter("beta", 1 - alpha), parameter("rho", 1.0), parameter("epsilon", 0.0)
    return Preference(family, alpha, *others)
