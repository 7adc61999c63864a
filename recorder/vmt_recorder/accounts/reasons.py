"""Turn reason codes into sentences, by filling a simulation's templates with facts of the run.

The templates come from untrusted metadata, so they can use only the facts listed here. A reason
with no template is shown as it was recorded.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from string import Template

from vmt_recorder.accounts.old_wording import FORMAT_1_0_WORDING
from vmt_recorder.accounts.recorded_step import RecordedStep
from vmt_recorder.economics.market import Policy
from vmt_recorder.economics.swaps import (
    MAX_TRADE_LIMIT,
    Consumer,
    Swap,
    acceptable_swaps,
    is_search_exhaustive,
    smallest_swap,
)
from vmt_recorder.model.records import DecisionRecord, OptionRecord
from vmt_recorder.wording import (
    capitalize_first,
    format_count,
    format_number,
    format_position,
    format_quantity,
    format_sentence,
)

_MAX_TEMPLATES_TRIED = 8
_MAX_TEMPLATE_LENGTH = 400
_MAX_FACT_LENGTH = 400
_MAX_OBSTACLES = 6
_FACTS = {
    *("agent", "partner", "good", "limit", "policy", "closed", "obstacles"),
    *("larger_swap", "no_swap", "shortage", "rates"),
}
"""The methods of `TemplateFacts` that a template may name."""


@dataclass(frozen=True, slots=True)
class WeighedOption:
    """An option that an agent considered, with a title and the reason that it won or lost.

    `chosen` is true only if the agent went on to act on it.
    """

    option: OptionRecord
    title: str
    verdict: str
    chosen: bool

    @property
    def value(self) -> float:
        """What the option was worth to the agent, or 0 if that was not recorded."""
        return self.option.value or 0


class TemplateFacts:
    """The values that a template can use about a decision or one of its options.

    A method returns None if its fact is unknown. `consumer` returns an agent's preference and goods
    at the moment that the sentence is about.
    """

    def __init__(
        self,
        step: RecordedStep,
        decision: DecisionRecord,
        consumer: Callable[[int], Consumer | None],
        option: OptionRecord | None = None,
    ) -> None:
        self._step, self._run, self._consumer, self._option = step, step.run, consumer, option
        self._decision, self._agent = decision, decision.agent_id
        self._partner = decision.trade_partner_id if option is None else option.partner_id
        self._good = decision.target_resource if option is None else option.good

    def render(self, section: str) -> str | None:
        """Return the sentence for the reason code, from a table of templates such as "verdicts".

        It uses the first template whose placeholders can all be filled, and is None if none can.
        """
        wording = self._run.metadata.get("wording", FORMAT_1_0_WORDING)
        table = wording.get(section) if isinstance(wording, dict) else None
        if not isinstance(table, dict):
            return None
        code, variant = self._decision.reason, self._decision.decision_type
        if self._option is not None:
            code, variant = self._option.verdict, self._option.kind
        found = table.get(f"{code}/{variant}", table.get(code))
        templates = found[:_MAX_TEMPLATES_TRIED] if isinstance(found, list) else [found]
        texts = (self._fill_template(each) for each in templates if isinstance(each, str))
        return next(filter(None, texts), None)

    def _fill_template(self, source: str) -> str | None:
        """Replace each `$name` in a template with that fact. Return None if one is unknown."""
        template, facts = Template(source[:_MAX_TEMPLATE_LENGTH]), {}
        for name in template.get_identifiers():
            if name not in _FACTS or (fact := getattr(self, name)()) is None:
                return None
            facts[name] = fact[:_MAX_FACT_LENGTH]
        return template.safe_substitute(facts)

    def agent(self) -> str:
        """Return the name of the agent that decided."""
        return self._run.names.mention(self._agent)

    def partner(self) -> str:
        """Return the name of the agent's trading partner, or "its partner" if it is unknown."""
        return "its partner" if self._partner is None else self._run.names.mention(self._partner)

    def good(self) -> str:
        """Return the name of the good that the agent sought, or "that good" if it is unknown."""
        return self._good or "that good"

    def limit(self) -> str | None:
        """Return the most that each side may give in one swap, as in "3 units"."""
        limit = self._policy.trade_limit
        return None if limit is None else format_count(limit, "unit")

    def policy(self) -> str | None:
        """Name the tax and price limits, unless the pair would not trade without them either."""
        limit, words = self._policy.trade_limit, self._policy.description
        traded = self._option is None and self._decision.decision_type == "trade"
        if not words or traded or not self._pair or limit is None or limit > MAX_TRADE_LIMIT:
            return words
        buys, sells = acceptable_swaps(self._pair, limit, Policy())
        return words if (buys & sells[::-1]).any() else None

    def closed(self) -> str | None:
        """Return the one activity that this phase forbids: "trade", "foraging", or else None."""
        phase = self._step.frame.phase
        if phase is None or phase.forage == phase.trade:
            return None
        return "trade" if phase.forage else "foraging"

    def obstacles(self) -> str | None:
        """List why each of the agent's options was not worth taking."""
        step = self._step
        options = step.options[self._agent][:_MAX_OBSTACLES] if self._option is None else []
        sentences = (
            TemplateFacts(step, self._decision, step.consumer_at_decision, o).render("obstacles")
            for o in options
        )
        return "; ".join(dict.fromkeys(filter(None, sentences))) or None

    def larger_swap(self) -> str | None:
        """Describe the smallest swap that would help both agents, if it is over the trade limit."""
        swap, limit = self._smallest_swap, self._policy.trade_limit
        if swap is None or limit is None or max(swap.units, swap.paid) <= limit:
            return None
        if self._policy.tax > 0 or not self._policy.allows(swap.units, swap.paid):
            return None
        sides = list(map(format_quantity, (swap.units, swap.paid), self._run.world.goods))
        return " for ".join(sides if swap.seller == 0 else reversed(sides))

    def no_swap(self) -> str | None:
        """Return a phrase for "no swap", if no swap of any size would help both agents."""
        none_helps = self._pair and not self._smallest_swap and is_search_exhaustive(self._pair)
        # A subsidy can make a swap pay that would not otherwise.
        return "no swap of whole units" if none_helps and self._policy.tax >= 0 else None

    def shortage(self) -> str | None:
        """Say which of the two agents has none of the good that the other wants."""
        if not self._rates or self._rates[0] == self._rates[1]:
            return None
        names, goods = (self.agent(), self.partner()), self._run.world.goods
        seller, buyer = (1, 0) if self._rates[1] < self._rates[0] else (0, 1)
        if self._pair[seller].first == 0:
            return f"{names[seller]} has no {goods[0]} to give"
        return f"{names[buyer]} has no {goods[1]} to give" if not self._pair[buyer].second else None

    def rates(self) -> str | None:
        """State both agents' marginal rates of substitution."""
        if not self._rates or math.inf in self._rates:
            return None
        (first, second), (own, other) = self._run.world.goods, self._rates
        worth = f"{format_quantity(1, first)} was worth {format_quantity(own, second)}"
        return f"{worth} to {self.agent()} and {format_number(other)} to {self.partner()}"

    @cached_property
    def _policy(self) -> Policy:
        """The tax, price limits and trade limit in force at the step of the decision."""
        return self._run.policy(self._decision.step)

    @cached_property
    def _pair(self) -> list[Consumer]:
        """The preferences and goods of the agent and its partner. Empty unless both are known."""
        own, partner = self._consumer(self._agent), self._partner
        other = None if partner is None else self._consumer(partner)
        return [own, other] if own and other else []

    @cached_property
    def _smallest_swap(self) -> Swap | None:
        """The smallest swap of whole units that would help both the agent and its partner."""
        return smallest_swap(self._pair) if self._pair else None

    @cached_property
    def _rates(self) -> list[float]:
        """Both agents' marginal rates of substitution. Empty unless both are known."""
        rates = [rate for each in self._pair if (rate := each.substitution_rate) is not None]
        return rates if len(rates) == 2 else []


def describe_reason(step: RecordedStep, decision: DecisionRecord) -> str | None:
    """Return a decision's reason as a sentence, or None if it has no reason."""
    if not (reason := (decision.reason or "").strip()):
        return None
    from_template = TemplateFacts(step, decision, step.consumer_after).render("reasons")
    reason = step.run.redact(reason)
    return format_sentence(from_template or (reason if " " in reason else reason.replace("_", " ")))


def rank_options(
    step: RecordedStep, decision: DecisionRecord, options: Sequence[OptionRecord]
) -> list[WeighedOption]:
    """Sort the options best first, each with why it won or lost. They may be of an earlier step."""
    ranked = sorted(options, key=lambda o: (o.verdict != "chosen", -_finite_or_zero(o.value)))
    plan = ranked[0] if ranked and ranked[0].verdict == "chosen" else None
    consumer = step.consumer_at_decision if decision.step == step.frame.step else lambda _: None
    failure = plan and TemplateFacts(step, decision, consumer).render("failed_plans")
    new_partner = decision.trade_partner_id if decision.decision_type == "pair" else None
    weighed = []
    for option in ranked:
        if option is plan:
            # A simulation may keep only the best of the options that it weighed.
            weighed_several = ranked[1:] or (decision.alternatives_considered or 0) > 1
            merit = "highest value" if weighed_several else "only one weighed"
            verdict = failure or f"Chosen: the {merit}"
        elif failure and new_partner is not None and option.partner_id == new_partner:
            verdict = "Taken up in place of the plan"
        else:
            facts = TemplateFacts(step, decision, consumer, option)
            verdict = facts.render("verdicts") or _why_option_lost(option, plan)
        title, chosen = _option_title(step, option), option is plan and not failure
        weighed.append(WeighedOption(option, title, capitalize_first(verdict), chosen))
    return weighed


def _option_title(step: RecordedStep, option: OptionRecord) -> str:
    if option.partner_id is not None:
        return f"Trade with {step.run.names.mention(option.partner_id)}"
    title = f"Collect {option.good}" if option.good else format_sentence(option.kind).rstrip(".")
    if option.x is None or option.y is None:
        return title
    return f"{title} at {format_position(option.x, option.y, brief=True)}"


def _why_option_lost(option: OptionRecord, plan: OptionRecord | None) -> str:
    """Return a phrase on why an option was not taken, comparing it with the chosen `plan`."""
    if option.verdict != "lower_value":
        return (option.verdict or "No verdict was recorded").replace("_", " ")
    if plan is not None:
        farther = _finite_or_zero(option.distance) > _finite_or_zero(plan.distance)
        if _finite_or_zero(option.gain) < _finite_or_zero(plan.gain):
            return "A smaller gain, and farther away" if farther else "A smaller gain"
        if farther:
            gain = "The same gain" if option.gain == plan.gain else "A larger gain"
            return f"{gain}, but too far away"
    return "Worth less"


def _finite_or_zero(value: float | None) -> float:
    return value if value is not None and math.isfinite(value) else 0.0
