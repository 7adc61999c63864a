"""Explain standstills: periods in which no agent collected or traded anything."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from vmt_recorder.analysis.freeze.faults import describe_nearby_changes
from vmt_recorder.analysis.freeze.findings import MIN_FREEZE_STEPS, Finding, FindingKind
from vmt_recorder.analysis.freeze.opportunities import (
    RemainingGains,
    gains_from_trade,
    resource_in_sight,
)
from vmt_recorder.analysis.freeze.streaks import Period
from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.records import Phase
from vmt_recorder.run.reader import RunReader
from vmt_recorder.wording import format_count, format_number

MIN_STANDSTILL_STEPS = 5
"""The shortest standstill that is reported when its cause is certain, such as a phase."""
_MIN_UNEXPLAINED_STEPS = 50
_TURNS_PER_TRADER = 20
_NO_PHASE = Phase("")


@dataclass(frozen=True)
class Standstill:
    """A range of steps, within one phase of a scenario, with nothing collected or traded."""

    run: RunReader
    first_step: int
    last_step: int
    phase: Phase
    begins_with_phase: bool

    @property
    def length(self) -> int:
        return self.last_step - self.first_step + 1

    @property
    def is_short_pause(self) -> bool:
        """Whether this lull is so short that it may be only the quiet end of a trading period."""
        return self.phase.trade and self.length < 2 * trading_period(self.run)

    @property
    def description(self) -> str:
        """A sentence that says for how many steps nothing was collected or traded."""
        return f"Nothing is collected or traded for {format_count(self.length, 'step')}."

    @cached_property
    def frame(self) -> FrameColumns | None:
        """The standstill's last frame. Without a `.vmtplay`, its resources may be out of date."""
        if not self.run.has_agents:
            return None
        return next(self.run.frames(self.last_step, self.last_step, skip_damage=True), None)

    @cached_property
    def resource_count(self) -> int | None:
        """The number of resources in the world at the last step, or None if not recorded."""
        summary = next(self.run.step_summaries(self.last_step, self.last_step), None)
        return None if summary is None else summary.resource_count

    @cached_property
    def blocking_quota(self) -> float | None:
        """The foraging quota, if it is too small to allow even one unit in these steps."""
        quota = self.run.policy(self.last_step).quota
        return quota if quota is not None and quota * self.length < 1 else None

    @cached_property
    def remaining_gains(self) -> RemainingGains:
        """Whether any two agents could still gain from a trade at the last step."""
        if self.frame is None:
            return RemainingGains(None, "Whether gains from trade remain is not known.")
        return gains_from_trade(self.run, self.frame)

    def finding(self, kind: FindingKind, summary: str, *evidence: str) -> Finding:
        """Return a `Finding` that reports these idle steps, with their cause and its evidence."""
        return Finding(kind, self.first_step, self.last_step, (), summary, evidence)


def trading_period(run: RunReader) -> int:
    """Return the steps that a round of trade may take, or 0 if the run has no such rounds.

    In a market with orders and no periods, a step may be a single trader's turn.
    """
    period = max((market.period or 0 for market in run.markets), default=0)
    if not any(market.has_orders and not market.period for market in run.markets):
        return period
    agents = next(run.step_summaries(run.last_step, run.last_step), None)
    # However many the traders, a lull that takes up much of the run is no pause.
    turns = _TURNS_PER_TRADER * (agents.agent_count if agents else 0)
    return max(period, min(turns, len(run.frame_steps) // 10))


def split_into_standstills(run: RunReader, period: Period) -> Iterator[Standstill]:
    """Split a period wherever a rule changes or a phase turns foraging or trade on or off."""
    phases = [(run.first_step, _NO_PHASE)]
    for start, phase in run.phases:
        latest = phases[-1][1]
        if (phase.forage, phase.trade) != (latest.forage, latest.trade) or not latest.name:
            phases.append((start, phase))
    starts = [start for start, _ in phases]
    cuts = {*starts, *(change.step for change in run.changes)}
    inside = sorted(step for step in cuts if period.first_step < step <= period.last_step)
    for first, after in pairwise([period.first_step, *inside, period.last_step + 1]):
        start, phase = phases[bisect_right(starts, first, lo=1) - 1]
        begins_with_phase = period.first_step - start < MIN_STANDSTILL_STEPS
        yield Standstill(run, first, after - 1, phase, begins_with_phase)


def nothing_to_forage_finding(standstill: Standstill) -> Finding | None:
    """Report a period with no resources left, if it is long enough and foraging was allowed."""
    if not standstill.phase.forage or standstill.length < MIN_FREEZE_STEPS:
        return None
    evidence = [f"The world holds no resource for {format_count(standstill.length, 'step')}."]
    if not standstill.phase.trade:
        evidence.append(_describe_phase(standstill.phase))
    return standstill.finding("nothing_to_forage", "nothing is left to forage", *evidence)


def idle_finding(standstill: Standstill) -> Finding | None:
    """Report as a bug a period in which nobody moved although there was something to gain."""
    if standstill.length < MIN_FREEZE_STEPS or (frame := standstill.frame) is None:
        return None
    phase, is_allowed = standstill.phase, standstill.blocking_quota is None
    can_forage = phase.forage and standstill.resource_count and is_allowed
    opportunity = resource_in_sight(standstill.run, frame) if can_forage else None
    if opportunity is None and phase.trade and standstill.remaining_gains.in_sight:
        opportunity = standstill.remaining_gains.evidence
    if opportunity is None:
        return None
    summary = "every agent stands still, though there is something to gain"
    changes = describe_nearby_changes(standstill.run, standstill.first_step)
    finding = standstill.finding("idle", summary, opportunity, *changes)
    return replace(finding, agents=tuple(frame.agents.id.tolist()))


def explain_standstill(standstill: Standstill) -> Finding | None:
    """Report why nothing was collected or traded, or None if unclear or too short to judge."""
    phase, length = standstill.phase, standstill.length
    if length < MIN_STANDSTILL_STEPS or standstill.is_short_pause:
        return None
    if not (phase.forage or phase.trade):
        return standstill.finding("switched_off", "a phase allows nothing", _describe_phase(phase))
    if length < MIN_FREEZE_STEPS and standstill.last_step != standstill.run.last_step:
        return None
    if not phase.forage or standstill.resource_count == 0:
        return _why_no_trade(standstill)
    if (quota := standstill.blocking_quota) is None:
        return None
    summary = f"a quota of {format_number(quota)} allows nothing to be collected"
    return standstill.finding("policy", summary, standstill.description)


def quiet_finding(standstill: Standstill) -> Finding | None:
    """Report a long, unexplained period with nothing collected or traded, and what is left."""
    if standstill.length < _MIN_UNEXPLAINED_STEPS or standstill.is_short_pause:
        return None
    phase, evidence = standstill.phase, [standstill.description]
    if not (phase.forage and phase.trade):
        evidence.append(_describe_phase(phase))
    if phase.forage and standstill.resource_count is not None:
        evidence.append(f"The world holds {format_count(standstill.resource_count, 'resource')}.")
    if phase.trade:
        evidence.append(standstill.remaining_gains.evidence)
    return standstill.finding("quiet", "nobody gains anything, for no clear cause", *evidence)


def _why_no_trade(standstill: Standstill) -> Finding | None:
    """Report what stopped trade (a phase, policy, size limit or equilibrium), or None."""
    phase, policy = standstill.phase, standstill.run.policy(standstill.last_step)
    if not phase.trade:
        summary = "a phase has closed trade, and there is nothing to forage"
        closed = standstill.finding("switched_off", summary, _describe_phase(phase))
        return closed if standstill.begins_with_phase else None
    gains = standstill.remaining_gains
    evidence, policy = (standstill.description, gains.evidence), gains.policy or policy
    if gains.blocked:
        return standstill.finding("policy", f"nobody trades under {policy.description}", *evidence)
    if gains.remain is False:
        summary = "the gains from trade are exhausted: an equilibrium"
        return standstill.finding("gains_exhausted", summary, *evidence)
    summary = "trade has stopped, though a larger swap would still help both sides"
    if policy.trade_limit is not None:
        limit = format_count(policy.trade_limit, "unit")
        summary = f"the limit of {limit} a side has stopped trade, with gains still left"
    return standstill.finding("trade_limit", summary, *evidence) if gains.too_large else None


def _describe_phase(phase: Phase) -> str:
    """Return a sentence that says which of foraging and trade a scenario phase switches off."""
    closed = [name for name, on in (("foraging", phase.forage), ("trade", phase.trade)) if not on]
    return f'The phase "{phase.name}" switches off {" and ".join(closed)}.'
