"""A continuous double auction, in which each trader may buy or sell its units once a day."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from vmt_sim.markets import auction_reasons as reasons
from vmt_sim.markets.auction_day import SERIES_NAMES, DayTotals
from vmt_sim.markets.learning import LearningTraders
from vmt_sim.markets.marketplace import meeting_cells, walk
from vmt_sim.markets.monopoly import Monopolist
from vmt_sim.markets.random_quotes import RandomQuotes
from vmt_sim.markets.rules import MarketRules, Strategy, set_limits
from vmt_sim.markets.traders import BestQuotes, Deal, Match, Trader, create_traders, round_money
from vmt_sim.markets.world_trade import WorldTrader
from vmt_sim.scenario.auction import Auction
from vmt_sim.scenario.changes import EconomySettings
from vmt_sim.scenario.model import Scenario
from vmt_sim.world.agent import BaseAgent
from vmt_sim.world.decision import Decision, Intent, ReasonText
from vmt_sim.world.exchange import StepContext
from vmt_sim.world.ledger import Ledger, Trade, Transfer

_SERIES_SETTINGS = {"imports": "world_price", "external_damage": "external_cost"}
"""Series that are recorded only in a run that has this setting at some step."""


class DoubleAuction:
    """A double auction. Traders arrive in the first step of each day, and quote in the others."""

    label_fields: tuple[str, ...] = ("status: priced out", "status: left out", "bid", "ask")
    faces: Mapping[str, str] = {
        **{f"status: {each}": "sad" for each in ("priced out", "left out")},
        **{f"status: {each}": "plain" for each in ("buying", "selling", "at home")},
    }

    def __init__(self, scenario: Scenario, auction: Auction, ledger: Ledger) -> None:
        self._scenario, self._auction, self._ledger = scenario, auction, ledger
        self._traders = traders = create_traders(scenario, auction)
        self.agents: list[BaseAgent] = [*traders]
        """The traders and, from the first step with a world price, the rest of the world."""
        self._good, self._money = scenario.goods
        self.series_names = tuple(
            name
            for name in SERIES_NAMES
            if name not in _SERIES_SETTINGS or scenario.ever_sets(_SERIES_SETTINGS[name])
        )
        self.market_fields: Mapping[str, Any] = {
            "period": auction.day,
            "value_attribute": "value",
            "cost_attribute": "cost",
            "utility_is_surplus": True,
        } | ({"words": auction.words.model_dump(exclude_none=True)} if auction.words else {})
        self._best_quotes = BestQuotes()
        competition = LearningTraders if auction.traders == "learning" else RandomQuotes
        self._competition: Strategy = competition(traders, self._best_quotes)
        self._firm = Monopolist(traders, self._best_quotes)
        self._world: WorldTrader | None = None
        self._totals, self._last_day_statistics = DayTotals(), dict[str, float]()
        self._is_open = self._is_closing = False
        self.apply_settings(scenario)

    def apply_settings(self, settings: EconomySettings) -> None:
        set_limits(self._traders, settings)
        allows_losses = self._auction.traders == "unconstrained"
        self._rules = MarketRules.from_settings(
            settings, self._traders, allows_losses=allows_losses
        )
        self._strategy: Strategy = self._firm if settings.monopoly else self._competition
        (self._competition if settings.monopoly else self._firm).pause()
        self._strategy.apply_rules(self._rules)
        if self._rules.has_world and self._world is None:
            self._world = WorldTrader(self._scenario, len(self.agents), self._ledger)
            self.agents.append(self._world.agent)
        self._top_up_buyers_money()

    def take_step(self, context: StepContext) -> None:
        steps_left = self._auction.day - (context.step - 1) % self._auction.day
        is_arriving = steps_left == self._auction.day
        self._is_open, self._is_closing = context.trade, steps_left == 1
        if is_arriving:
            self._begin_day()
        for trader in self._traders:
            trader.quote = None
        if self._world:
            self._world.explain(self._rules.settings)
        if context.trade and not is_arriving:
            for index, match in enumerate(self._strategy.take_turns(context.rng, steps_left)):
                self._settle(context.step, match, index)
        else:
            self._strategy.pause()
        self._move_waiting_traders(context.step, arriving=is_arriving)
        if self._is_closing:
            found = self._totals.statistics(self._traders, self._rules.greatest_surplus())
            self._last_day_statistics = {n: found[n] for n in self.series_names if n in found}

    def details(self) -> list[dict[str, float | str]]:
        """Return each trader's values or costs, current bid or ask, and status, in id order."""
        details = [dict(self._trader_details(trader)) for trader in self._traders]
        return [*details, {}] if self._world else details

    def series(self) -> dict[str, float]:
        """Return the market statistics of the latest complete day."""
        return self._last_day_statistics

    def serialize(self) -> dict[str, Any]:
        return self._competition.serialize() | self._firm.serialize()

    def _begin_day(self) -> None:
        """Start a trading day: buyers consume what they bought, and sellers restock."""
        self._best_quotes.clear()
        self._totals, transfers, good = DayTotals(), self._ledger.transfers, self._good
        for trader in self._traders:
            held, trader.deals = trader.carrying_inventory, []
            wanted = 0 if trader.is_buyer else len(trader.limits)
            if held[good] > wanted:
                transfers.append(Transfer(trader.id, None, good, held[good], "consumption"))
            elif held[good] < wanted:
                transfers.append(Transfer(None, trader.id, good, wanted - held[good], "production"))
            held[good] = wanted
        self.apply_settings(self._rules.settings)

    def _top_up_buyers_money(self) -> None:
        """Give each buyer enough money to pay any bid for the units that it still wants today."""
        per_unit = math.ceil(self._rules.high + max(self._rules.buyers_tax, 0))
        for trader in self._traders:
            budget = per_unit * trader.units_left
            shortfall = round_money(budget - trader.carrying_inventory[self._money])
            if trader.is_buyer and shortfall > 0:
                trader.carrying_inventory[self._money] = budget
                income = Transfer(None, trader.id, self._money, shortfall, "income")
                self._ledger.transfers.append(income)

    def _settle(self, step: int, match: Match, pair_index: int) -> None:
        """Exchange one unit for its price, and pay any tax or tariff.

        `pair_index` counts the earlier trades of this step, and decides where the two stand.
        """
        settings, pair, sides = self._rules.settings, (match.buyer, match.seller), list[Any]()
        ids = [trader.id if trader else len(self._traders) for trader in pair]
        gives = (self._money, match.price), (self._good, 1)
        cells = meeting_cells(pair_index, (self._scenario.width, self._scenario.height))
        for place, trader in enumerate(pair):
            before = trader.utility if trader else 0
            if trader:
                trader.x, trader.y = cells[place]
                self._settle_for(trader, step, match, ids[1 - place])
            elif self._world:
                is_import = match.seller is None
                tariff = (settings.tariff or 0) if is_import else 0
                self._world.trade(ids[1 - place], match.price, tariff, sells=is_import)
                self._totals.tariffs += tariff
            sides += ids[place], *gives[place], before, trader.utility if trader else 0
        self._ledger.trades.append(Trade(*sides))
        self._totals.damage += settings.external_cost or 0

    def _settle_for(self, trader: Trader, step: int, match: Match, partner_id: int) -> None:
        """Apply one side of a trade to a trader's goods, surplus and decision."""
        tax, held = self._rules.tax_paid_by(trader), trader.carrying_inventory
        paid = trader.sign * match.price + tax
        surplus = round_money(trader.sign * trader.limit - paid)
        held[self._good] += trader.sign
        held[self._money] = round_money(held[self._money] - paid)
        trader.utility, trader.quote = round_money(trader.utility + surplus), None
        deal = Deal(step, trader.limit, match.price, tax, surplus, trader is match.maker)
        trader.deals.append(deal)
        reason = ReasonText(self._today().describe_trade(trader, match))
        trader.last_decision = Decision(
            _intent(trader), reason, trader.utility, partner_id=partner_id, action_type="trade"
        )
        self._ledger.record_tax(trader.id, self._money, tax)

    def _today(self, active_sides: frozenset[bool] = frozenset()) -> reasons.MarketDay:
        firm = self._firm if self._strategy is self._firm else None
        state = self._best_quotes, active_sides, self._is_closing, firm
        return reasons.MarketDay(self._auction, self._rules, *state)

    def _move_waiting_traders(self, step: int, *, arriving: bool) -> None:
        """Move each trader who did not trade in this step to its stall, or home if it is done."""
        today = self._today(
            frozenset(t.is_buyer for t in self._traders if self._rules.can_trade(t))
        )
        describe = today.describe_arrival if arriving else today.describe_no_trade
        for trader in self._traders:
            if trader.deals and trader.deals[-1].step == step:
                continue
            if trader.units_left and self._is_open:
                walk(trader, trader.stall, _intent(trader), describe(trader))
            else:
                home = trader.home_x, trader.home_y
                walk(trader, home, "go_home", reasons.describe_departure(trader))

    def _trader_details(self, trader: Trader) -> Iterator[tuple[str, float | str]]:
        """Yield (name, value) for a trader's values or costs, current bid or ask, and status."""
        name = "value" if trader.is_buyer else "cost"
        yield name, trader.limits[0]
        for number, limit in enumerate(trader.limits[1:], 2):
            yield f"{name}.{number}", limit
        if trader.quote is not None:
            yield "bid" if trader.is_buyer else "ask", trader.quote
        busy, done = ("buying", "bought") if trader.is_buyer else ("selling", "sold")
        if not trader.units_left or (trader.deals and self._is_closing):
            yield "status", done
        elif not self._is_open:
            yield "status", "at home"
        elif not self._rules.can_trade(trader):
            yield "status", done if trader.deals else "priced out"
        else:
            yield "status", "left out" if self._is_closing else busy


def _intent(trader: Trader) -> Intent:
    return "buy" if trader.is_buyer else "sell"
