"""VMT EconSim's agents as plain tuples, and what the change between two of them shows."""

from collections.abc import Sequence
from typing import Any

from vmt_recorder.model.records import INFERRED, TradeRecord

GOODS = ("good1", "good2")

State = tuple[Any, ...]
"""An agent's id, partner, x and y; its load plus store of each good; its utility function, alpha
and beta; its store of each good; and its home's x and y."""
Utilities = tuple[float, float, float, float]
"""One trader's before and after, then the other's."""

ID, PARTNER, X, Y, FIRST, SECOND = range(6)
STATE_LENGTH = 13
PLACE = slice(X, Y + 1)
FOR_UTILITY = slice(FIRST, FIRST + 5)
"""The two holdings, the utility function, alpha and beta."""


def states_of(agents: Sequence[Any]) -> list[State]:
    states = []
    for a in agents:
        load, store, partner, tastes = (
            a.carrying_inventory,
            a.home_inventory,
            a.trading_partner,
            a.utility_function,
        )
        first, second = store.get("good1", 0), store.get("good2", 0)
        states.append(
            (
                a.id,
                None if partner is None else partner.id,
                a.x,
                a.y,
                load.get("good1", 0) + first,
                load.get("good2", 0) + second,
                tastes,
                getattr(tastes, "alpha", None),
                getattr(tastes, "beta", None),
                first,
                second,
                a.home_x,
                a.home_y,
            )
        )
    return states


def deed(then: State, now: State) -> tuple[str, str | None]:
    """What an agent did between two states, and the good that it collected, if any."""
    first, second = now[FIRST] - then[FIRST], now[SECOND] - then[SECOND]
    if first * second < 0:
        return "trade", None
    if first > 0 or second > 0:
        return "collect", GOODS[second > 0]
    if now[PARTNER] != then[PARTNER]:
        return "unpair" if now[PARTNER] is None else "pair", None
    return "idle" if now[X] == then[X] and now[Y] == then[Y] else "move", None


def trade_between(step: int, then: State, now: State, utilities: Utilities) -> TradeRecord:
    """The trade of an agent with the partner that it had before the step."""
    change = now[FIRST] - then[FIRST], now[SECOND] - then[SECOND]
    gave, got = (0, 1) if change[0] < 0 else (1, 0)
    terms = GOODS[gave], GOODS[got], *utilities, -change[gave], change[got]
    return TradeRecord(step, then[ID], then[PARTNER], *terms, INFERRED)
