"""Sentences that describe an agent's actions, trades and transfers from what was recorded."""

import math
from collections.abc import Sequence, Sized
from dataclasses import dataclass

from vmt_recorder.economics.swaps import Consumer
from vmt_recorder.model.records import (
    DecisionRecord,
    EventRecord,
    RecordingLevel,
    TradeRecord,
    TransferRecord,
)
from vmt_recorder.run.files import MismatchedFilesError, RunFiles
from vmt_recorder.run.names import AgentNames
from vmt_recorder.wording import (
    format_count,
    format_number,
    format_position,
    format_quantity,
    format_sentence,
    join_words,
)

GoodAmount = tuple[float | None, str]
"""A quantity (None if it is not known) and the name of its good."""

STOOD_STILL = "Stood still."

_NO_NAMES = AgentNames()
_TRANSFER_TEMPLATES = {
    "gift": ("Gave {goods}{other}.", "Was given {goods}{other}."),
    "tax": ("Paid {goods} in tax{other}.", "Took {goods} in tax{other}."),
    "subsidy": ("Paid {goods} as a subsidy{other}.", "Got {goods} as a subsidy{other}."),
    "income": ("Paid {goods} as income{other}.", "Got {goods} as income{other}."),
    "production": ("Used {goods} in production{other}.", "Produced {goods}{other}."),
    "consumption": ("Consumed {goods}{other}.", "Got {goods} to consume{other}."),
}
_PAYMENTS = {
    **{kind: f"{kind}s" for kind in ("wage", "dividend", "fee", "fine", "benefit", "pension")},
    "tariff": "tariffs",
    "catch tax": "tax on its catch",
    "effort": "effort",
    **{kind: kind for kind in ("wages", "dividends", "rent", "interest", "pay", "taxes")},
}
"""The usual kinds of payment, each with its word in a phrase such as "in wages"."""
_TRANSFER_TEMPLATES |= {
    kind: (f"Paid {{goods}} in {word}{{other}}.", f"Received {{goods}} in {word}{{other}}.")
    for kind, word in _PAYMENTS.items()
}
_OTHER_TRANSFER = ("Gave {goods}{other} ({kind}).", "Received {goods}{other} ({kind}).")
_MAX_GROUPS_DESCRIBED = 5
_LEVEL_NEEDED = {
    "decisions": ("agents’ reasons", RecordingLevel.ECONOMIC),
    "options": ("options that agents weighed", RecordingLevel.FULL_DEBUG),
}


@dataclass(frozen=True, slots=True)
class TradeSide:
    """A trade from the point of view of one of its two agents."""

    partner_id: int
    gave: GoodAmount
    got: GoodAmount
    utility_before: float | None
    gain: float | None


def trade_side(trade: TradeRecord, agent_id: int) -> TradeSide:
    """Return what one agent gave, got and gained in a trade, and who its partner was."""
    first = trade.quantity_from_agent1, trade.good_from_agent1
    second = trade.quantity_from_agent2, trade.good_from_agent2
    gains = trade_gains(trade)
    if agent_id == trade.agent1_id:
        return TradeSide(trade.agent2_id, first, second, trade.agent1_utility_before, gains[0])
    return TradeSide(trade.agent1_id, second, first, trade.agent2_utility_before, gains[1])


def explain_not_recorded(what: str, level: RecordingLevel | None, files: RunFiles) -> str | None:
    """Say why a run holds no "decisions" or "options". Return None if its level includes them.

    `level` is None for a run with no usable `.vmtrec`.
    """
    absent, needed = _LEVEL_NEEDED[what]
    if level is not None:
        return f"This recording does not hold the {absent}." if level < needed else None
    cause = "this run’s cannot be read" if files.companion_error else "this run has none"
    if isinstance(files.companion_error, MismatchedFilesError):
        cause = "the one of this name is not marked as this run’s"
    return f"The {absent} are kept in a .vmtrec, and {cause}."


def describe_trade(
    trade: TradeRecord, agent_id: int | None = None, names: AgentNames = _NO_NAMES
) -> str:
    """Describe a trade from the side of `agent_id` or, by default, in the third person."""
    subject_id = trade.agent2_id if agent_id == trade.agent2_id else trade.agent1_id
    side = trade_side(trade, subject_id)
    gave, got = format_quantity(*side.gave), format_quantity(*side.got)
    partner = names.mention(side.partner_id)
    if subject_id == agent_id:
        return f"Traded {gave} for {got} with {partner}."
    return f"{names.title(subject_id)} gave {gave} to {partner} for {got}."


def trade_gains(trade: TradeRecord) -> tuple[float | None, float | None]:
    """Return the utility gained by the first and the second agent, or None where not recorded."""
    first = _difference(trade.agent1_utility_before, trade.agent1_utility_after)
    return first, _difference(trade.agent2_utility_before, trade.agent2_utility_after)


def _difference(before: float | None, after: float | None) -> float | None:
    return None if before is None or after is None else after - before


def describe_trades(
    trades: Sequence[TradeRecord], agent_id: int, names: AgentNames, money: str | None = None
) -> str:
    """Describe an agent's trades in one step: the single trade, or the totals of several.

    Several trades for `money` are described as the purchases and the sales of each good.
    """
    if len(trades) == 1:
        return describe_trade(trades[0], agent_id, names)
    sides = [trade_side(trade, agent_id) for trade in trades]
    if all((side.gave[1] == money) != (side.got[1] == money) for side in sides):
        groups: dict[tuple[bool, str, str], list[TradeSide]] = {}
        for side in sides:
            groups.setdefault((side.gave[1] == money, side.gave[1], side.got[1]), []).append(side)
        sentences = [_describe_sales(group, key[0], names) for key, group in groups.items()]
        return " ".join(_cut_short(sentences, list(groups.values()), "trade"))
    partners = _name_agents([side.partner_id for side in sides], names)
    gave, got = [side.gave for side in sides], [side.got for side in sides]
    totals = f"gave {_describe_total(gave)} for {_describe_total(got)}"
    text = f"Made {len(trades):,} trades with {partners}: in all, {totals}."
    both_ways = _total_by_good(gave).keys() & _total_by_good(got).keys()
    balance = both_ways and describe_balance(got, gave)
    return f"{text} On balance: {balance}." if balance else text


def _describe_sales(sides: Sequence[TradeSide], is_buyer: bool, names: AgentNames) -> str:
    """Describe an agent's purchases, or its sales, of one good, with their mean price."""
    gave, got = [side.gave for side in sides], [side.got for side in sides]
    goods, money = (got, gave) if is_buyer else (gave, got)
    partners = _name_agents([side.partner_id for side in sides], names)
    verb, word = ("Bought", "from") if is_buyer else ("Sold", "to")
    text = f"{verb} {_describe_total(goods)} {word} {partners} for {_describe_total(money)}"
    (units,), (paid,) = _total_by_good(goods).values(), _total_by_good(money).values()
    if not units or units == 1 or paid is None:
        return f"{text}."
    prices = {format_number((m or 0) / n) for (n, _), (m, _) in zip(goods, money, strict=True) if n}
    price = format_number(round(paid / units, 9))
    return f"{text}, at {price} each." if len(prices) == 1 else f"{text}, at a mean of {price}."


def _cut_short(sentences: list[str], groups: Sequence[Sized], noun: str) -> list[str]:
    """Keep the first few sentences, and count the trades or transfers in the other `groups`."""
    if len(sentences) <= _MAX_GROUPS_DESCRIBED + 1:
        return sentences
    others = sum(map(len, groups[_MAX_GROUPS_DESCRIBED:]))
    return [*sentences[:_MAX_GROUPS_DESCRIBED], f"Had {format_count(others, f'other {noun}')}."]


def amounts_received(transfers: Sequence[TransferRecord], agent_id: int) -> list[GoodAmount]:
    """Return what each transfer added to an agent's holdings, which is negative for the giver."""
    signs = ((t.receiver_id == agent_id) - (t.giver_id == agent_id) for t in transfers)
    return [(t.quantity * sign, t.good) for t, sign in zip(transfers, signs, strict=True)]


def describe_transfers(
    transfers: Sequence[TransferRecord], agent_id: int, names: AgentNames
) -> list[str]:
    """Return one sentence for each kind of transfer that the agent made or received."""
    groups: dict[tuple[str, bool], list[TransferRecord]] = {}
    for transfer in transfers:
        groups.setdefault((transfer.kind, transfer.receiver_id == agent_id), []).append(transfer)
    sentences = []
    for (kind, received), group in groups.items():
        goods = _describe_total([(each.quantity, each.good) for each in group])
        ids = (each.giver_id if received else each.receiver_id for each in group)
        others = _name_agents([other for other in ids if other is not None], names)
        word = "to" if not received else "by" if kind == "gift" else "from"
        template = _TRANSFER_TEMPLATES.get(kind, _OTHER_TRANSFER)[received]
        other = others and f" {word} {others}{_describe_each(group)}"
        sentences.append(template.format(goods=goods, other=other, kind=kind))
    return _cut_short(sentences, list(groups.values()), "transfer")


def _describe_each(transfers: Sequence[TransferRecord]) -> str:
    """Return a clause such as ", 50 each" for many transfers of one good, each to its own agent."""
    parties = {(each.giver_id, each.receiver_id) for each in transfers}
    if not 4 <= len(parties) == len(transfers) or len({each.good for each in transfers}) > 1:
        return ""
    amounts = [each.quantity for each in transfers]
    return f", {' to '.join(dict.fromkeys(map(format_number, (min(amounts), max(amounts)))))} each"


def _name_agents(ids: Sequence[int], names: AgentNames) -> str:
    """Return the agents' names as a phrase or, if there are four or more, their number."""
    distinct = [names.mention(agent_id) for agent_id in dict.fromkeys(ids)]
    return join_words(distinct) if len(distinct) < 4 else f"{len(distinct):,} agents"


def _describe_total(amounts: Sequence[GoodAmount]) -> str:
    """Sum (quantity, good) pairs by good, as a phrase such as "3 sugar and 2 spice"."""
    totals = _total_by_good(amounts).items()
    # Rounded, so that ten payments of 0.1 are 1 and not 1.00.
    return join_words([format_quantity(n and float(f"{n:.12g}"), good) for good, n in totals])


def describe_balance(gained: Sequence[GoodAmount], spent: Sequence[GoodAmount]) -> str:
    """Describe a net change of goods, such as "−2 spice and +3 sugar".

    Returns an empty string if nothing changed or a quantity is unknown.
    """
    net = _total_by_good([*gained, *((quantity and -quantity, good) for quantity, good in spent)])
    if None in net.values():
        return ""
    changed = sorted((good, n) for good, n in net.items() if n and abs(n) > 1e-9)
    return join_words([f"{format_number(n, signed=True)} {good}" for good, n in changed])


def _total_by_good(amounts: Sequence[GoodAmount]) -> dict[str, float | None]:
    totals: dict[str, float | None] = {}
    for quantity, good in amounts:
        total = totals.get(good, 0)
        totals[good] = None if total is None or quantity is None else total + quantity
    return totals


def describe_terms(
    trade: TradeRecord, after: Sequence[Consumer | None], goods: tuple[str, ...], names: AgentNames
) -> str | None:
    """Compare a trade's price with both agents' marginal rates of substitution.

    `after` holds the two agents at the end of the step. Returns None if a rate is not known.
    """
    ids, price = (trade.agent1_id, trade.agent2_id), trade.price(goods)
    order = (1, 0) if trade.good_from_agent1 in goods[:1] else (0, 1)
    buyer, seller = (_before_trade(after[n], trade_side(trade, ids[n]), goods) for n in order)
    if price is None or buyer is None or seller is None:
        return None
    if (high := buyer.substitution_rate) is None or (low := seller.substitution_rate) is None:
        return None
    buyer_name, seller_name = (names.mention(ids[n]) for n in order)
    good, money = goods
    if buyer.first == 0:
        buyer_name += f", who had no {good},"
    bid = f"any amount of {money}" if high == math.inf else f"up to {format_quantity(high, money)}"
    ask = f"only {format_number(low)}" if low < high else format_number(low)
    return (
        f"At the margin, {buyer_name} would have paid {bid} for {format_quantity(1, good)}, "
        f"and {seller_name} {ask if low else 'nothing'}: their rates of substitution. "
        f"The price {'lay between:' if low < price < high else 'was'} "
        f"{format_quantity(price, money)}."
    )


def _before_trade(
    after: Consumer | None, side: TradeSide, goods: tuple[str, ...]
) -> Consumer | None:
    """Return the agent as it was just before a trade, or None if more than the trade changed it."""
    if after is None or side.gave[0] is None or side.got[0] is None or side.utility_before is None:
        return None
    before = after.plus([side.gave, (-side.got[0], side.got[1])], goods)
    return before if math.isclose(before.utility, side.utility_before, rel_tol=1e-6) else None


def describe_collection(collected: Sequence[GoodAmount], decision: DecisionRecord) -> str:
    """Name the goods that were collected or, if they are not known, the agent's target resource."""
    goods = join_words([format_quantity(*each) for each in collected])
    return f"Collected {goods or decision.target_resource or 'a resource'}."


def describe_action(
    decision: DecisionRecord, events: Sequence[EventRecord], names: AgentNames
) -> str:
    """Describe a decision other than a collection or a recorded trade, such as a move."""
    kind, target = decision.decision_type, decision.target_position
    event = next((event for event in events if event.kind == kind), None)
    other = decision.trade_partner_id if event is None else event.other_id
    partner = "its partner" if other is None else names.mention(other)
    if verb := {"trade": "Traded with", "pair": "Paired with", "unpair": "Parted from"}.get(kind):
        return f"{verb} {partner}."
    if kind == "move":
        return _describe_move(decision, partner)
    if kind != "idle":
        return format_sentence(kind.replace("_", " "))
    if target is None or target == decision.position or decision.intent == "seek_partner":
        return STOOD_STILL
    return f"Meant to reach {_describe_target(decision, target)}, but did not move."


def _describe_move(decision: DecisionRecord, partner: str) -> str:
    target = decision.target_position
    if decision.intent == "go_home":
        return "Walked home." if target == decision.position else "Walked toward home."
    if decision.intent == "seek_partner":
        return f"Walked toward {partner}."
    if target is None:
        return f"Moved to {format_position(*decision.position, brief=True)}."
    if decision.intent == "explore":
        return f"Explored toward {format_position(*target, brief=True)}."
    return f"Walked toward {_describe_target(decision, target)}."


def _describe_target(decision: DecisionRecord, target: tuple[float, float]) -> str:
    """Name where an agent was heading: the position, and the home or resource there."""
    what = "home" if decision.intent == "go_home" else decision.target_resource
    where = format_position(*target, brief=True)
    return f"{what} at {where}" if what else where


def describe_edits(edits: Sequence[EventRecord]) -> str:
    """Return a sentence on what code outside the simulation did to an agent before its step."""

    def describe(edit: EventRecord) -> str:
        if edit.quantity is None or edit.good is None:
            return "changed it"
        goods = format_quantity(abs(edit.quantity), edit.good)
        return f"gave it {goods}" if edit.quantity > 0 else f"took away {goods}"

    return f"Before this step, an outside edit {join_words(list(map(describe, edits)))}."
