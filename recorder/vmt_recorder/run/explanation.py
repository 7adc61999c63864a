"""What an agent did, and its trades, in plain words. Only what was recorded is said."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from vmt_recorder.model.records import (
    DecisionRecord,
    EventRecord,
    RecordingLevel,
    TradeRecord,
    TransferRecord,
)
from vmt_recorder.run.files import OtherRunError, RunFiles
from vmt_recorder.run.names import Names
from vmt_recorder.run.swaps import Holder
from vmt_recorder.wording import amount, listed, place, sentence
from vmt_recorder.wording import number as number

Goods = tuple[float | None, str]
"""A quantity, where it is known, and its good."""

STOOD_STILL = "Stood still."
ON_TRADES = ("tax", "subsidy")
"""The kinds of transfer that count as part of the trades that they fall on."""

_BY_ID = Names()
_TRANSFERS = {
    "gift": ("Gave {goods}{other}.", "Was given {goods}{other}."),
    "tax": ("Paid {goods} in tax{other}.", "Took {goods} in tax{other}."),
    "subsidy": ("Paid {goods} as a subsidy{other}.", "Got {goods} as a subsidy{other}."),
    "income": ("Paid {goods} as income{other}.", "Got {goods} as income{other}."),
    "production": ("Used {goods} in production{other}.", "Produced {goods}{other}."),
    "consumption": ("Consumed {goods}{other}.", "Got {goods} to consume{other}."),
}
_OTHER_TRANSFER = ("Gave up {goods}{other} ({kind}).", "Received {goods}{other} ({kind}).")
_HELD_FROM = {
    "decisions": ("agents’ reasons", RecordingLevel.ECONOMIC),
    "options": ("options that agents weighed", RecordingLevel.FULL_DEBUG),
}


@dataclass(frozen=True, slots=True)
class TradeSide:
    """A trade as one of its two agents saw it."""

    partner_id: int
    gave: Goods
    got: Goods
    utility_before: float | None
    gain: float | None


def side_of(trade: TradeRecord, agent_id: int) -> TradeSide:
    first = trade.quantity_from_agent1, trade.good_from_agent1
    second = trade.quantity_from_agent2, trade.good_from_agent2
    gains = trade_gains(trade)
    if agent_id == trade.agent1_id:
        return TradeSide(trade.agent2_id, first, second, trade.agent1_utility_before, gains[0])
    return TradeSide(trade.agent1_id, second, first, trade.agent2_utility_before, gains[1])


def explain_missing(what: str, level: RecordingLevel | None, files: RunFiles) -> str | None:
    """Says that a run holds no "decisions" or "options"; None if its level does hold them.

    `level` is None for a run that has no `.vmtrec` that it can use.
    """
    lacking, needed = _HELD_FROM[what]
    if level is None:
        return f"The {lacking} are kept in a .vmtrec, and {_why_no_debug_file(files)}."
    return f"This recording does not hold the {lacking}." if level < needed else None


def _why_no_debug_file(files: RunFiles) -> str:
    if files.twin_error is None:
        return "this run has none"
    if isinstance(files.twin_error, OtherRunError):
        return "the one of this name is not marked as this run’s"
    return "this run’s cannot be read"


def describe_trade(trade: TradeRecord, agent_id: int | None = None, names: Names = _BY_ID) -> str:
    """A trade as one of its two agents saw it or, by default, as a bystander did."""
    teller = trade.agent2_id if agent_id == trade.agent2_id else trade.agent1_id
    side = side_of(trade, teller)
    gave, got, partner = amount(*side.gave), amount(*side.got), names.of(side.partner_id)
    if teller == agent_id:
        return f"Traded {gave} for {got} with {partner}."
    return f"{names.title(teller)} gave {gave} to {partner} for {got}."


def trade_gains(trade: TradeRecord) -> tuple[float | None, float | None]:
    """The utility that the first and the second agent gained, where it was recorded."""

    def gain(before: float | None, after: float | None) -> float | None:
        return None if before is None or after is None else after - before

    return (
        gain(trade.agent1_utility_before, trade.agent1_utility_after),
        gain(trade.agent2_utility_before, trade.agent2_utility_after),
    )


def describe_trades(trades: Sequence[TradeRecord], agent_id: int, names: Names) -> str:
    """An agent's one trade of a step, or the totals of its several."""
    if len(trades) == 1:
        return describe_trade(trades[0], agent_id, names)
    sides = [side_of(trade, agent_id) for trade in trades]
    whom = _whom([side.partner_id for side in sides], names)
    gave, got = [side.gave for side in sides], [side.got for side in sides]
    out, back = (listed([amount(n, good) for good, n in _totals(g).items()]) for g in (gave, got))
    text = f"Made {len(trades):,} trades with {whom}: in all, gave {out} for {back}."
    both_ways = _totals(gave).keys() & _totals(got).keys()
    balance = both_ways and describe_balance(got, gave)
    return f"{text} On balance: {balance}." if balance else text


def received(transfer: TransferRecord, agent_id: int) -> float:
    """What the transfer added to the agent's holding; negative for its giver."""
    return transfer.quantity * (
        (transfer.receiver_id == agent_id) - (transfer.giver_id == agent_id)
    )


def describe_transfers(
    transfers: Sequence[TransferRecord], agent_id: int, names: Names
) -> Iterator[str]:
    """A sentence for each kind of transfer that the agent made, and for each that it received."""
    groups: dict[tuple[str, bool], list[TransferRecord]] = {}
    for transfer in transfers:
        groups.setdefault((transfer.kind, transfer.receiver_id == agent_id), []).append(transfer)
    for (kind, got), some in groups.items():
        totals = _totals([(each.quantity, each.good) for each in some])
        ids = (each.giver_id if got else each.receiver_id for each in some)
        others = _whom([other for other in ids if other is not None], names)
        word = "to" if not got else "by" if kind == "gift" else "from"
        yield _TRANSFERS.get(kind, _OTHER_TRANSFER)[got].format(
            goods=listed([amount(quantity, good) for good, quantity in totals.items()]),
            other=others and f" {word} {others}",
            kind=kind,
        )


def _whom(ids: Sequence[int], names: Names) -> str:
    distinct = list(dict.fromkeys(ids))
    return (
        listed(list(map(names.of, distinct))) if len(distinct) < 4 else f"{len(distinct):,} agents"
    )


def describe_balance(came: Sequence[Goods], went: Sequence[Goods]) -> str:
    """Such as "−2 spice and +3 sugar". Empty if nothing changed, or a quantity is unknown."""
    net = _totals([*came, *((quantity and -quantity, good) for quantity, good in went)])
    if None in net.values():
        return ""
    changed = sorted((good, n) for good, n in net.items() if n and abs(n) > 1e-9)
    return listed([f"{number(n, signed=True)} {good}" for good, n in changed])


def _totals(parts: Sequence[Goods]) -> dict[str, float | None]:
    totals: dict[str, float | None] = {}
    for quantity, good in parts:
        total = totals.get(good, 0)
        totals[good] = None if total is None or quantity is None else total + quantity
    return totals


def describe_terms(
    trade: TradeRecord, after: Sequence[Holder | None], goods: tuple[str, ...], names: Names
) -> str | None:
    """What each side would have paid, and the price. `after` is the two as the step left them."""
    ids, price = (trade.agent1_id, trade.agent2_id), trade.price(goods)
    sides = [side_of(trade, agent_id) for agent_id in ids]
    before = [_undone(holder, side, goods) for holder, side in zip(after, sides, strict=True)]
    rates = [rate for holder in before if holder and (rate := holder.rate) is not None]
    if price is None or len(rates) < 2:
        return None
    buyer = int(trade.good_from_agent1 == goods[0])
    high, low = rates[buyer], rates[1 - buyer]
    bid = f"any amount of {goods[1]}" if high == math.inf else f"up to {amount(high, goods[1])}"
    ask = "nothing" if low == 0 else "only " * (low < high) + number(low)
    holder = before[buyer]
    lacking = f", who had no {goods[0]}," if holder and holder.first == 0 else ""
    return (
        f"At the margin, {names.of(ids[buyer])}{lacking} would have paid {bid} for "
        f"{amount(1, goods[0])}, and {names.of(ids[1 - buyer])} {ask}: "
        "their rates of substitution. "
        f"The price {'lay between:' if low < price < high else 'was'} {amount(price, goods[1])}."
    )


def _undone(after: Holder | None, side: TradeSide, goods: tuple[str, ...]) -> Holder | None:
    """The agent just before the trade; None if the step changed more than that."""
    if after is None or side.gave[0] is None or side.got[0] is None or side.utility_before is None:
        return None
    back = {side.gave[1]: side.gave[0], side.got[1]: -side.got[0]}
    before = after.given(*(back.get(good, 0) for good in goods))
    return before if math.isclose(before.utility, side.utility_before, rel_tol=1e-6) else None


def describe_collection(collected: Sequence[Goods], decision: DecisionRecord) -> str:
    """Name the goods that were collected or, if they are not known, what the agent was after."""
    goods = listed([amount(*each) for each in collected])
    return f"Collected {goods or decision.target_resource or 'a resource'}."


def describe_deed(decision: DecisionRecord, events: Sequence[EventRecord], names: Names) -> str:
    """What the agent did, for a step in which it collected nothing and has no recorded trade."""
    kind, target = decision.decision_type, decision.target_position
    event = next((event for event in events if event.kind == kind), None)
    other = decision.trade_partner_id if event is None else event.other_id
    partner = "its partner" if other is None else names.of(other)
    if verb := {"trade": "Traded with", "pair": "Paired with", "unpair": "Parted from"}.get(kind):
        return f"{verb} {partner}."
    if kind == "move":
        return _journey(decision, partner)
    if kind != "idle":
        return sentence(kind.replace("_", " "))
    if target is None or target == decision.position or decision.intent == "seek_partner":
        return STOOD_STILL
    return f"Meant to reach {_goal(decision, target)}, but did not move."


def _journey(decision: DecisionRecord, partner: str) -> str:
    target = decision.target_position
    if decision.intent == "go_home":
        return "Walked home." if target == decision.position else "Walked toward home."
    if decision.intent == "seek_partner":
        return f"Walked toward {partner}."
    if target is None:
        return f"Moved to {place(*decision.position, brief=True)}."
    if decision.intent == "explore":
        return f"Explored toward {place(*target, brief=True)}."
    return f"Walked toward {_goal(decision, target)}."


def _goal(decision: DecisionRecord, target: tuple[float, float]) -> str:
    what = "home" if decision.intent == "go_home" else decision.target_resource
    return f"{what} at " * bool(what) + place(*target, brief=True)


def describe_edits(edits: Sequence[EventRecord]) -> str:
    def change(quantity: float | None, good: str | None) -> str:
        if quantity is None or good is None:
            return "changed it"
        return f"{'gave it' if quantity > 0 else 'took away'} {amount(abs(quantity), good)}"

    changes = listed([change(edit.quantity, edit.good) for edit in edits])
    return f"Before this step, an outside edit {changes}."
