"""The words with which a lesson states a change, and asks the class to predict its effect."""

from collections.abc import Mapping
from typing import Any

from vmt_recorder.economics import Market
from vmt_recorder.run import RunReader, read_forks
from vmt_recorder.wording import format_number
from vmt_view.common_pool import has_common_pool

_PHRASES = {
    "tax": (
        "there is a tax of {n} on each unit",
        "each unit gets a subsidy of {n}",
        "there is no tax",
    ),
    "price_ceiling": ("the {price} may not go above {n}", "", "the ceiling is lifted"),
    "price_floor": ("the {price} may not go below {n}", "", "the floor is lifted"),
    "value_shift": (
        "{buyers} would pay {n} more than at first",
        "{buyers} would pay {n} less than at first",
        "demand is as it was at first",
    ),
    "cost_shift": (
        "{sellers} need {n} more than at first",
        "{sellers} need {n} less than at first",
        "supply is as it was at first",
    ),
    "external_cost": (
        "each unit costs bystanders {n}",
        "each unit is worth {n} to bystanders",
        "bystanders are not affected",
    ),
    "world_price": ("the world will buy or sell at {n}", "", "there is no trade with the world"),
    "tariff": ("there is a tariff of {n} on imports", "", "there is no tariff"),
    "monopoly": ("the {sellers} are one firm", "", "the {sellers} compete"),
    "trade": ("trade is open", "", "nobody may trade"),
    "forage": ("foraging is open", "", "nobody may forage"),
    "quota": ("a quota limits the total harvest to {n} a step", "", "there is no quota"),
    "catch_tax": ("a tax takes {share} of each catch", "", "the catch is not taxed"),
    "effort": ("each trip costs {n} {good}", "", "a trip costs nothing"),
    "regrowth": ("the stock grows back at a rate of {n}", "", "nothing grows back"),
    "trade_limit": ("each side of a swap is limited to {n}", "", ""),
    "sight": ("everyone sees {n} cells", "", "nobody sees beyond their own cell"),
}
"""For each setting, its words if the value is above zero, below zero, and zero or removed."""
_LIMITS = "price_ceiling", "price_floor", "world_price", "quota"


def state_change(fork: RunReader, last_step: int) -> str:
    """Return words such as "From day 9, buyers hand over the tax.".

    They go on to name the scenario's own next change, if that comes by `last_step`.
    """
    last_fork, market = read_forks(fork.metadata)[-1], fork.market
    start = last_fork.step + 1
    changes = [each for each in fork.changes if start <= each.step <= last_step]
    own = [each for each in changes if each.step == start][-1:]
    settings = own[0].settings if own else {}
    when = f"{'From' if settings or last_fork.by_function else 'At'} {name_step(fork, start)}"
    words = _describe_settings(settings, market)
    text = f"{when}, {words}." if words else f"{when}: {last_fork.name}."
    # A change of who hands over a tax has already said that there is one.
    told = {"tax"} if "tax_on" in settings else None
    others = [each for each in changes if each not in own and set(each.settings) != told]
    if not others:
        return text
    words = _describe_settings(others[0].settings, market) or f"“{others[0].name}” happens"
    since = "" if others[0].step == start else f" from {name_step(fork, others[0].step)}"
    return f"{text} Also, {words}{since}."


def ask_for_prediction(run: RunReader) -> str:
    """Return the question about what matters in a run's economy."""
    market = run.market
    if market.trades_single_units:
        number = f"of {market.words['unit']}" if "unit" in market.words else "sold"
        return f"What will happen to the {market.word('price')}, and to the number {number}?"
    if market.has_production:
        return "What will be made, and who will have more to consume?"
    if has_common_pool(run):
        return f"What will happen to the stock of {market.good}, and to the catch?"
    return "Who will gain, and who will lose?" if run.markets else "What will happen?"


def name_step(run: RunReader, step: int) -> str:
    """Return a step in the run's own unit of time, such as "day 9" or "step 31"."""
    length = run.market.period
    if length and (step - 1) % length == 0:
        return f"{run.market.period_name} {(step - 1) // length + 1:,}"
    return f"step {step:,}"


def _describe_settings(settings: Mapping[str, Any], market: Market) -> str | None:
    """Return a clause on one new setting of the bundled economy, or None if it has no words."""
    if len(settings) != 1:
        return None
    [(key, value)] = settings.items()
    if key == "tax_on":
        return f"{market.word('buyers' if value == 'buyers' else 'sellers')} hand over the tax"
    amount = value if isinstance(value, int | float) else None
    if key.endswith("_slope"):
        return f"{key.removesuffix('_slope')} is {_describe_slope(amount or 1)}"
    if key not in _PHRASES or (key in ("trade", "forage") and amount is None):
        return None
    above, below, removed = _PHRASES[key]
    if amount is None or not (amount or key in _LIMITS):
        above = below = removed
    words = {usual: market.word(usual) for usual in ("buyers", "sellers", "price")}
    size = abs(amount or 0)
    phrase = below if (amount or 0) < 0 else above
    return phrase.format(n=format_number(size), share=f"{size:.0%}", good=market.good, **words)


def _describe_slope(factor: float) -> str:
    usual = {1: "as steep as at first", 2: "twice as steep", 0.5: "half as steep"}
    return usual.get(factor, f"{format_number(factor)} times as steep")
