"""A simulation's own sentences for its reasons and verdicts, filled in with facts of the run.

The sentences are in the run's metadata, which may be a stranger's: they can name the facts listed
here and nothing else. A reason that has no sentence is quoted as it is.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from string import Template

from vmt_recorder.model.records import DecisionRecord, OptionRecord
from vmt_recorder.run import first_release
from vmt_recorder.run.evidence import RecordedStep
from vmt_recorder.run.policy import Policy
from vmt_recorder.run.swaps import (
    LARGEST_LIMIT,
    Holder,
    Swap,
    smallest_swap,
    tries_every_swap,
    willingness,
)
from vmt_recorder.wording import amount, capitalised, counted, number, place, sentence

_MOST_ALTERNATIVES = 8
_LONGEST_PATTERN = 400
_LONGEST_FACT = 400
_MOST_OBSTACLES = 6


@dataclass(frozen=True, slots=True)
class WeighedOption:
    """An option with its name, such as "Collect fish at (3, 4)", and why it won or lost.

    It is `chosen` only if the agent went on to act on it.
    """

    option: OptionRecord
    title: str
    verdict: str
    chosen: bool

    @property
    def value(self) -> float:
        return self.option.value or 0


class Facts:
    """What a sentence may say of a decision, or of one of its options. Each is None if unknown.

    `holder` gives an agent's preference and goods at the moment that the sentence is about.
    """

    def __init__(
        self,
        step: RecordedStep,
        decision: DecisionRecord,
        holder: Callable[[int], Holder | None],
        option: OptionRecord | None = None,
    ) -> None:
        self._step, self._run, self._holder, self._option = step, step.run, holder, option
        self._decision, self._agent = decision, decision.agent_id
        self._partner = decision.trade_partner_id if option is None else option.partner_id
        self._good = decision.target_resource if option is None else option.good

    def say(self, section: str) -> str | None:
        """The first of the simulation's sentences for this whose facts are all known."""
        wording = self._run.metadata.get("wording", first_release.WORDING)
        table = wording.get(section) if isinstance(wording, dict) else None
        if not isinstance(table, dict):
            return None
        code, variant = self._decision.reason, self._decision.decision_type
        if self._option is not None:
            code, variant = self._option.verdict, self._option.kind
        found = table.get(f"{code}/{variant}", table.get(code))
        for pattern in found[:_MOST_ALTERNATIVES] if isinstance(found, list) else [found]:
            if isinstance(pattern, str) and (text := self._filled(pattern[:_LONGEST_PATTERN])):
                return text
        return None

    def _filled(self, pattern: str) -> str | None:
        template, facts = Template(pattern), {}
        for name in template.get_identifiers():
            if name not in _FACTS or (fact := _FACTS[name](self)) is None:
                return None
            facts[name] = fact[:_LONGEST_FACT]
        return template.safe_substitute(facts)

    def agent(self) -> str:
        return self._run.names.of(self._agent)

    def partner(self) -> str:
        return "its partner" if self._partner is None else self._run.names.of(self._partner)

    def good(self) -> str:
        return self._good or "that good"

    def limit(self) -> str | None:
        limit = self._policy.trade_limit
        return None if limit is None else counted(limit, "unit")

    def policy(self) -> str | None:
        """The tax and price limits, unless the pair has no swap without them either."""
        limit, words = self._policy.trade_limit, self._policy.in_words
        traded = self._option is None and self._decision.decision_type == "trade"
        if not words or traded or not self._pair or limit is None or limit > LARGEST_LIMIT:
            return words
        buys, sells = willingness(self._pair, limit, Policy())
        return words if (buys & sells[::-1]).any() else None

    def closed(self) -> str | None:
        phase = self._step.frame.phase
        if phase is None or phase.forage == phase.trade:
            return None
        return "trade" if phase.forage else "foraging"

    def obstacles(self) -> str | None:
        step = self._step
        options = step.options[self._agent][:_MOST_OBSTACLES] if self._option is None else []
        said = (
            Facts(step, self._decision, step.holder_before, o).say("obstacles") for o in options
        )
        return "; ".join(dict.fromkeys(filter(None, said))) or None

    def larger_swap(self) -> str | None:
        """The smallest swap that would help both, if it is over the limit: what is given first."""
        swap, limit = self._swap, self._policy.trade_limit
        if swap is None or limit is None or max(swap.units, swap.paid) <= limit:
            return None
        if self._policy.tax > 0 or not self._policy.allows(swap.units, swap.paid):
            return None
        sides = list(map(amount, (swap.units, swap.paid), self._run.world.goods))
        return " for ".join(sides if swap.seller == 0 else reversed(sides))

    def no_swap(self) -> str | None:
        none = self._pair and self._swap is None and tries_every_swap(self._pair)
        # A subsidy can make a swap pay that would not otherwise.
        return "no swap of whole units" if none and self._policy.tax >= 0 else None

    def shortage(self) -> str | None:
        """Who has none of the good that the other values more."""
        if not self._rates or self._rates[0] == self._rates[1]:
            return None
        names, goods = (self.agent(), self.partner()), self._run.world.goods
        seller = int(self._rates[1] < self._rates[0])
        if self._pair[seller].first == 0:
            return f"{names[seller]} has no {goods[0]} to give"
        if self._pair[1 - seller].second == 0:
            return f"{names[1 - seller]} has no {goods[1]} to give"
        return None

    def rates(self) -> str | None:
        if not self._rates or math.inf in self._rates:
            return None
        (first, second), (own, other) = self._run.world.goods, self._rates
        return (
            f"{amount(1, first)} was worth {amount(own, second)} to {self.agent()} "
            f"and {number(other)} to {self.partner()}"
        )

    @cached_property
    def _policy(self) -> Policy:
        return self._run.policy(self._decision.step)

    @cached_property
    def _pair(self) -> list[Holder]:
        own, partner = self._holder(self._agent), self._partner
        other = None if partner is None else self._holder(partner)
        return [own, other] if own and other else []

    @cached_property
    def _swap(self) -> Swap | None:
        return smallest_swap(self._pair) if self._pair else None

    @cached_property
    def _rates(self) -> list[float]:
        rates = [rate for holder in self._pair if (rate := holder.rate) is not None]
        return rates if len(rates) == 2 else []


_FACTS: dict[str, Callable[[Facts], str | None]] = {
    "agent": Facts.agent,
    "partner": Facts.partner,
    "good": Facts.good,
    "limit": Facts.limit,
    "policy": Facts.policy,
    "closed": Facts.closed,
    "obstacles": Facts.obstacles,
    "larger_swap": Facts.larger_swap,
    "no_swap": Facts.no_swap,
    "shortage": Facts.shortage,
    "rates": Facts.rates,
}


def why(step: RecordedStep, decision: DecisionRecord) -> str | None:
    """The decision's reason as a sentence; None if it has none."""
    if not (reason := (decision.reason or "").strip()):
        return None
    own, reason = Facts(step, decision, step.holder).say("reasons"), step.run.displayed_text(reason)
    return sentence(own or (reason if " " in reason else reason.replace("_", " ")))


def rank_options(
    step: RecordedStep, decision: DecisionRecord, options: Sequence[OptionRecord]
) -> list[WeighedOption]:
    """The options, best first, each with why it won or lost. They may be of an earlier step."""
    ranked = sorted(options, key=lambda o: (o.verdict != "chosen", -_finite(o.value)))
    plan = ranked[0] if ranked and ranked[0].verdict == "chosen" else None
    holder = step.holder_before if decision.step == step.frame.step else lambda _: None
    failure = plan and Facts(step, decision, holder).say("failed_plans")
    weighed = []
    for option in ranked:
        is_partner = (
            option.partner_id is not None and option.partner_id == decision.trade_partner_id
        )
        if option is plan:
            # A simulation may keep only the best of the options that it weighed.
            weighed_several = ranked[1:] or (decision.alternatives_considered or 0) > 1
            merit = "highest value" if weighed_several else "only one weighed"
            verdict = failure or f"Chosen: the {merit}"
        elif failure and is_partner and decision.decision_type == "pair":
            verdict = "Taken up in place of the plan"
        else:
            verdict = Facts(step, decision, holder, option).say("verdicts") or _loss(option, plan)
        chosen = option is plan and not failure
        weighed.append(WeighedOption(option, _title(step, option), capitalised(verdict), chosen))
    return weighed


def _title(step: RecordedStep, option: OptionRecord) -> str:
    if option.partner_id is not None:
        return f"Trade with {step.run.names.of(option.partner_id)}"
    title = f"Collect {option.good}" if option.good else sentence(option.kind).rstrip(".")
    if option.x is None or option.y is None:
        return title
    return f"{title} at {place(option.x, option.y, brief=True)}"


def _loss(option: OptionRecord, plan: OptionRecord | None) -> str:
    if option.verdict != "lower_value":
        return (option.verdict or "No verdict was recorded").replace("_", " ")
    if plan is not None:
        farther = _finite(option.distance) > _finite(plan.distance)
        if _finite(option.gain) < _finite(plan.gain):
            return "A smaller gain, and farther away" if farther else "A smaller gain"
        if farther:
            return (
                f"{'The same' if option.gain == plan.gain else 'A larger'} gain, but too far away"
            )
    return "Worth less"


def _finite(value: float | None) -> float:
    return value if value is not None and math.isfinite(value) else 0.0
