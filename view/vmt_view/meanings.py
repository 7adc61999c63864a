"""What an attribute's name suggests: how much it matters to an economist, and if it adds up."""

import re
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from vmt_recorder.wording import split_name


class Topic(IntEnum):
    """What an attribute is about, in the order in which defaults prefer it."""

    MONEY = 0
    PRICE = 1
    WAGE = 2
    EMPLOYMENT = 3
    STOCK = 4
    FLOW = 5
    RATE = 6
    UNKNOWN = 7
    TALLY = 8
    BOOKKEEPING = 9


_WORDS = {
    Topic.MONEY: "money cash wealth worth balance saving deposit liquidity fund coin treasury",
    Topic.PRICE: "price",
    Topic.WAGE: "wage salary",
    Topic.EMPLOYMENT: "employer employed unemployed employment unemployment job",
    Topic.STOCK: "inventory inventories stock capital asset equity debt loan credit reserve bond "
    "holding goods worker employee",
    Topic.FLOW: "income profit revenue sale output production consumption spending dividend "
    "investment demand payoff earning surplus",
    Topic.RATE: "utility rate interest productivity markup rent cost value",
    Topic.TALLY: "count counter age",
    Topic.BOOKKEEPING: "id tid uid uuid idx index seed name step tick time birthtime timestamp "
    "clock t day week month year period round turn iteration",
}
_TOPICS = {word: topic for topic, words in _WORDS.items() for word in words.split()}


class Meaning(NamedTuple):
    """An attribute's topic, and whether its name has other words, as `reservation_wage` has.

    Of two, the one that sorts lower is the better default.
    """

    topic: Topic
    is_qualified: bool = False

    @property
    def adds_up(self) -> bool:
        """Whether a total over agents makes sense, as it does for money and not for a price."""
        return self.topic in (Topic.MONEY, Topic.STOCK, Topic.FLOW)


@lru_cache(maxsize=1024)
def meaning_of(name: str) -> Meaning:
    """Guess from its last word what a name measures: `tax_rate` is a rate, and `bank_id` an id."""
    name = re.sub(r"(\[\d+\])+$", "", name)
    *first, last = [word.strip("_. ").casefold() for word in split_name(name)] or [""]
    topic = _TOPICS.get(last, _TOPICS.get(last.removesuffix("s"), Topic.UNKNOWN))
    if topic is Topic.UNKNOWN and first[:1] in (["n"], ["num"]):
        topic = Topic.TALLY
    # A `price_index` or an `income_per_month` is no index or month.
    if topic is Topic.BOOKKEEPING and ("per" in first or first[-1:] == ["price"]):
        topic = Topic.UNKNOWN
    return Meaning(topic, bool(first) and topic is not Topic.UNKNOWN)
