"""Reading a class's two tables, of trades and of traders, and checking one against the other."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any, NamedTuple

from vmt_recorder.economics.orders import MAX_AMOUNT
from vmt_recorder.errors import RecordingError
from vmt_recorder.model.values import int_if_whole
from vmt_recorder.tables.class_market import ClassMarket, MarketEvent, MarketRound
from vmt_recorder.tables.keys import check_chosen_columns
from vmt_recorder.tables.numbers import require_numbers
from vmt_recorder.tables.privacy import is_personal, report_personal
from vmt_recorder.tables.table import FILE_COLUMN, Table, is_blank
from vmt_recorder.tables.texts import clean_text, spelling_key
from vmt_recorder.wording import format_count, format_number, join_words

MAX_CLASS_ROWS = 50_000
MAX_CLASS_ROUNDS = 100
MAX_CLASS_TRADERS = 2_000
MAX_UNITS_PER_TRADER = 50

_MAX_EVENT_STEPS = 100
"""A round with more trades and quotes than this has several in a step."""
_MAX_AGENT_STEPS = 1_000_000
_ROLES = {
    **dict.fromkeys(("buyer", "buyers", "buy", "b", "consumer"), "buyer"),
    **dict.fromkeys(("seller", "sellers", "sell", "s", "producer"), "seller"),
    "absent": "absent",
}
_ROUND = re.compile(r"(?:[^\W\d]+[ ._-]*)?(\d{1,9})(?:[.,]0*)?")


class _Card(NamedTuple):
    """What a trader was given for a round: a role, and a value or a cost for each unit."""

    role: str
    limits: list[float]


_Cards = dict[int | None, dict[int, _Card]]
"""Each trader's card, by the round for which it is listed. That is None where none is given."""


def is_trades_table(table: Table) -> bool:
    return bool(table.find("buyer") and table.find("seller"))


def is_traders_table(table: Table) -> bool:
    """Return whether a table gives traders their limits, and has buyers or sellers if it can."""
    if not (table.find("name") and (table.find("value") or table.find("cost"))):
        return False
    if (role := table.find("role")) is None:
        return bool(table.find("value") and table.find("cost"))
    roles = {spelling_key(str(each)) for each in table[role].dropna().head(100)}
    return not roles or bool(roles & _ROLES.keys())


def read_class_market(trades: Table, traders: Table) -> ClassMarket:
    """Return the market that two tables describe. Raise `RecordingError`, naming a row, if not."""
    check_chosen_columns([trades, traders])
    for table, rows in ((traders, "each trader"), (trades, "each trade")):
        if not len(table):
            raise RecordingError(f"There are no rows in {table.name}. Add one for {rows}.")
        _check_limit(len(table), MAX_CLASS_ROWS, f"rows in {table.name}")
    roster = _Roster(_Cells(traders))
    events = _read_events(_Cells(trades), roster)
    numbers = sorted({*events, *(n for n in roster.cards if n is not None and n < max(events))})
    _check_limit(numbers[-1] - numbers[0] + 1, MAX_CLASS_ROUNDS, "rounds")
    shift = 1 if numbers[0] == 0 else 0
    if shift:
        trades.report.notes.append("The rounds start at 0, so each is shown with the next number.")
    cards = roster.cards_by_round(numbers, events)
    rounds = [_build_round(n + shift, cards[n], events.get(n, []), roster) for n in numbers]
    most = min(_MAX_EVENT_STEPS, _MAX_AGENT_STEPS // (len(rounds) * len(roster.ids)))
    # A round also has a step in which it opens, and one in which it closes.
    period = min(max(len(each.events) for each in rounds), most) + 2
    who = f"{format_count(len(roster.ids), 'trader')} in {format_count(len(rounds), 'round')}"
    lines = [f"Read {trades.name} and {traders.name} as a market of {who}.", *trades.report.lines()]
    return ClassMarket({} if roster.is_private else roster.names, rounds, period, lines)


def _check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise RecordingError(
            f"There are {count:,} {what}, and a class’s market may have {limit:,}."
        )


class _Cells:
    """Reads the columns of one of the two tables as lists, and reports which it has read."""

    def __init__(self, table: Table) -> None:
        self.table, self.rows = table, list(map(table.describe_row, table.data.index))
        self._unread = [name for name in table.columns if name not in ("", FILE_COLUMN)]

    def column(self, role: str, meaning: str | None) -> Any:
        """Return the column for a role. Without a `meaning` to ask for, it is optional."""
        table = self.table
        if (name := table.require(role, meaning) if meaning else table.find(role)) is None:
            return None
        if name in self._unread:
            self._unread.remove(name)
            table.report.columns[role.capitalize()].append(name)
        return table[name]

    def texts(self, role: str, meaning: str | None = None) -> list[str]:
        """Return a column's cells as text, which is empty for an empty cell or a missing column."""
        if (column := self.column(role, meaning)) is None:
            return [""] * len(self.rows)
        return ["" if is_blank(v) else clean_text(int_if_whole(v)) for v in column.tolist()]

    def numbers(self, role: str, meaning: str | None = None) -> list[float | None]:
        if (column := self.column(role, meaning)) is None:
            return [None] * len(self.rows)
        numbers = require_numbers(self.table, column, f"a {role}", MAX_AMOUNT).tolist()
        return [None if math.isnan(number) else int_if_whole(number) for number in numbers]

    def quantities(self) -> Iterator[int]:
        for row, units in zip(self.rows, self.numbers("quantity"), strict=True):
            if units is not None and units not in range(1, MAX_UNITS_PER_TRADER + 1):
                raise RecordingError(
                    f"{row} has the quantity {format_number(units)}. It must be a whole number "
                    f"from 1 to {MAX_UNITS_PER_TRADER}."
                )
            yield int(units or 1)

    def rounds(self) -> Iterator[int | None]:
        for row, text in zip(self.rows, self.texts("round"), strict=True):
            if not (match := _ROUND.fullmatch(text)) and text:
                raise RecordingError(
                    f"{row} has the round {text!r}. Number the rounds from 1, and delete any "
                    "that were only for practice."
                )
            yield int(match[1]) if match else None

    def report_unread(self) -> None:
        if self._unread:
            self.table.report.columns["Left out"] += self._unread


class _Roster:
    """The traders' table. Traders are numbered from 1, in the order of their first rows."""

    def __init__(self, cells: _Cells) -> None:
        self.table, self.ids, self.names = cells.table, dict[str, int](), dict[int, str]()
        self.cards: _Cards = {}
        names = cells.texts("name", "the traders’ names")
        name_column = cells.column("name", None).name
        self.is_private = is_personal(self.table, name_column)
        report_personal(self.table, [name_column] if self.is_private else [])
        costs = cells.numbers("cost")
        values = cells.numbers("value", None if self.table.find("cost") else "the values and costs")
        has_both = self.table.find("value") and self.table.find("cost")
        roles = cells.texts("role", None if has_both else "the roles, buyer or seller")
        columns = cells.rows, names, roles, values, costs, cells.rounds(), cells.quantities()
        for row, name, role, value, cost, number, units in zip(*columns, strict=True):
            # A prepared sheet may list more cards than there were students.
            if name:
                self._add(row, name, number, _read_card(row, role, value, cost, units))
            else:
                self.table.report.notes.append(f"{row} has no name, and is left out.")
        _check_limit(len(self.ids), MAX_CLASS_TRADERS, "traders")
        cells.report_unread()

    def _add(self, row: str, name: str, number: int | None, card: _Card) -> None:
        trader = self.ids.setdefault(spelling_key(name), len(self.ids) + 1)
        self.names.setdefault(trader, name)
        held = self.cards.setdefault(number, {}).setdefault(trader, _Card(card.role, []))
        if held.role != card.role:
            raise RecordingError(
                f"{row} makes {name!r} a {card.role}, and an earlier row a {held.role}. Give two "
                "students different names, or add a round column if the role changes."
            )
        held.limits.extend(card.limits)
        held.limits.sort(reverse=card.role == "buyer")
        _check_limit(len(held.limits), MAX_UNITS_PER_TRADER, f"units for {name!r} in one round")

    def id_of(self, name: str, row: str, role: str) -> int | None:
        """Return the id of the trader that a row of trades names, or None for an empty cell."""
        if not name or (key := spelling_key(name)) in self.ids:
            return self.ids.get(spelling_key(name))
        near = [repr(self.names[self.ids[each]]) for each in get_close_matches(key, self.ids, 2)]
        raise RecordingError(
            f"{row} has the {role} {name!r}, who is not in {self.table.name}. "
            + (f"Did you mean {' or '.join(near)}? " if near else "")
            + "Correct the name, or add the trader to the table that --traders names."
        )

    def cards_by_round(
        self, numbers: list[int], events: dict[int, list[tuple[str, MarketEvent]]]
    ) -> dict[int, dict[int, _Card]]:
        """Return the cards of the traders who take part in each round.

        A table that lists every round, with all who trade in it, has each round's whole class.
        In any other, a trader keeps its card until it gets a new one.
        """
        always = self.cards.get(None, {})
        whole = {number: always | self.cards.get(number, {}) for number in numbers}
        traded = ((n, who) for n, own in events.items() for _, event in own for who in event[:2])
        is_whole = all(who is None or who in whole[n] for n, who in traded)
        if not always and is_whole and all(whole.values()):
            return whole
        found, held = {}, always
        for number in sorted({*numbers, *(n for n in self.cards if n is not None)}):
            found[number] = held = held | self.cards.get(number, {})
        if len(self.cards) > 1:
            self.table.report.notes.append(
                "A trader with no row for a round keeps the values or costs that it had before."
            )
        return found


def _read_card(row: str, word: str, value: float | None, cost: float | None, units: int) -> _Card:
    """Return the card in one row. Without a role, it is told by which of the limits is given."""
    implied = {(True, False): "buyer", (False, True): "seller"}
    role = (
        _ROLES.get(spelling_key(word))
        if word
        else implied.get((value is not None, cost is not None))
    )
    if role is None:
        raise RecordingError(f"{row} has the role {word!r}. Write buyer, seller or absent.")
    if role == "absent":
        return _Card(role, [])
    own, other = (value, cost) if role == "buyer" else (cost, value)
    if (limit := other if own is None else own) is None:
        raise RecordingError(f"{row} has no {'value' if role == 'buyer' else 'cost'}. Fill it in.")
    return _Card(role, [limit] * units)


def _read_events(cells: _Cells, roster: _Roster) -> dict[int, list[tuple[str, MarketEvent]]]:
    """Return each round's trades and quotes in order, each with the words that name its row."""
    events: dict[int, list[tuple[str, MarketEvent]]] = {}
    numbers, latest = list(cells.rounds()), None if cells.table.find("round") else 1
    names = cells.texts("buyer", "the buyers"), cells.texts("seller", "the sellers")
    prices = cells.numbers("price", "the prices"), cells.numbers("bid"), cells.numbers("ask")
    for row, number, units, buyer, seller, price, bid, ask in zip(
        cells.rows, numbers, cells.quantities(), *names, *prices, strict=True
    ):
        # People often write a round's number only beside its first trade.
        if (latest := latest if number is None else number) is None:
            raise RecordingError(f"{row} has no round. Fill it in.")
        ids = roster.id_of(buyer, row, "buyer"), roster.id_of(seller, row, "seller")
        event = MarketEvent(*ids, price, bid, ask)
        if any(each is not None for each in event):
            _check_is_complete(row, event)
            events.setdefault(latest, []).extend([(row, event)] * (1 if price is None else units))
    if not events:
        raise RecordingError(f"There are no trades in {cells.table.name}. Add a row for each.")
    cells.report_unread()
    return events


def _check_is_complete(row: str, event: MarketEvent) -> None:
    """Raise `RecordingError` unless a row is a whole trade, or has the trader of each quote."""
    buyer, seller, price, bid, ask = (each is not None for each in event)
    needs = {
        "buyer": not buyer and (price or bid),
        "seller": not seller and (price or ask),
        "price": not price and ((buyer and not bid) or (seller and not ask)),
    }
    if missing := [name for name, is_missing in needs.items() if is_missing]:
        raise RecordingError(
            f"{row} has no {' or '.join(missing)}. A trade needs a buyer, a seller and a price. "
            "An offer that nobody took goes in a column named bid or ask."
        )


def _build_round(
    number: int, cards: dict[int, _Card], events: list[tuple[str, MarketEvent]], roster: _Roster
) -> MarketRound:
    """Return a round. Raise `RecordingError` if a trader does what its card does not allow."""
    limits = {
        role: {trader: card.limits for trader, card in cards.items() if card.role == role}
        for role in ("buyer", "seller")
    }
    traded, table = Counter[int](), roster.table
    for row, event in events:
        for (role, own), trader in zip(limits.items(), event[:2], strict=True):
            if trader is None:
                continue
            traded[trader] += event.price is not None
            start = f"{row} has {roster.names[trader]!r} as the {role}"
            if trader not in own:
                held = cards.get(trader, _Card("absent", [])).role.replace("buyer", "a buyer")
                raise RecordingError(
                    f"{start}, who is {held.replace('seller', 'a seller')} in that round of "
                    f"{table.name}. Correct one of the two."
                )
            if traded[trader] > len(own[trader]):
                raise RecordingError(
                    f"{start} of unit {traded[trader]} in one round, and {table.name} gives that "
                    f"trader {format_count(len(own[trader]), 'unit')}. Correct the row, or add a "
                    "row there for the further unit."
                )
    found = MarketRound(number, limits["buyer"], limits["seller"], [event for _, event in events])
    sales = zip(events, found.sales(), strict=True)
    if losses := [row for (row, _), s in sales if s and not s.cost <= s.price <= s.value]:
        rows = join_words([row.split()[1] for row in dict.fromkeys(losses)])
        where = "row" if len({*losses}) == 1 else "rows"
        table.report.notes.append(f"In round {number}, someone traded at a loss in {where} {rows}.")
    return found
