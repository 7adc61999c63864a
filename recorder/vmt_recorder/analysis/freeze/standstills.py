"""Explain standstills: periods in which no agent collected or traded anything."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from vmt_recorder.analysis.freeze.faults import describe_nearby_changes
from vmt_recorder.analysis.freeze.findings import Finding, FindingKind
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
MIN_FREEZE_STEPS = 20
"""How long a lack of progress must last to be reported when it could be chance."""
_MIN_UNEXPLAINED_STEPS = 50
_NO_PHASE = Phase("")


@dataclass(frozen=True)
class Standstill:
    """A range of steps under one phase in which nothing was collected or traded."""

    run: RunReader
    first_step: int
    last_step: int
    phase: Phase
    begins_with_phase: bool

    @property
    def length(self) -> int:
        return self.last_step - self.first_step + 1

    @cached_property
    def frame(self) -> FrameColumns | None:
        """The standstill's last frame. Without a `.vmtplay`, its resources may be out of date."""
        if not self.run.has_agents:
            return None
        return next(self.run.frames(self.last_step, self.last_step, skip_damage=True), None)

    @cached_property
    def resources(self) -> int | None:
        summary = next(self.run.step_summaries(self.last_step, self.last_step), None)
        return None if summary is None else summary.resource_count

    @cached_property
    def quota(self) -> float | None:
        """The foraging quota, if it is too small to allow even one unit in these steps."""
        quota = self.run.policy(self.last_step).quota
        return quota if quota is not None and quota * self.length < 1 else None

    @cached_property
    def gains(self) -> RemainingGains:
        if self.frame is None:
            return RemainingGains(None, False, "Whether gains from trade remain is not known.")
        return gains_from_trade(self.run, self.frame)

    def finding(
        self, kind: FindingKind, summary: str, *evidence: str, agents: tuple[int, ...] = ()
    ) -> Finding:
        return Finding(kind, self.first_step, self.last_step, agents, summary, evidence)


def split_into_standstills(run: RunReader, period: Period) -> Iterator[Standstill]:
    """Split a period wherever a rule changes or a phase turns foraging or trade on or off."""
    changed = sorted({change.step for change in run.changes})
    for whole in _split_by_phase(run, period):
        cuts = [step for step in changed if whole.first_step < step <= whole.last_step]
        for first, after in pairwise([whole.first_step, *cuts, whole.last_step + 1]):
            yield replace(whole, first_step=first, last_step=after - 1)


def _split_by_phase(run: RunReader, period: Period) -> Iterator[Standstill]:
    first, phase, phase_start = period.first_step, _NO_PHASE, run.first_step
    for start, following in run.phases:
        if start > period.last_step:
            break
        if (following.forage, following.trade) == (phase.forage, phase.trade) and phase.name:
            continue
        if start > first:
            yield Standstill(
                run, first, start - 1, phase, first - phase_start < MIN_STANDSTILL_STEPS
            )
            first = start
        phase, phase_start = following, start
    yield Standstill(
        run, first, period.last_step, phase, first - phase_start < MIN_STANDSTILL_STEPS
    )


def nothing_to_forage_finding(standstill: Standstill) -> Finding | None:
    """Report a standstill without resources, if it is long enough and foraging was allowed."""
    if not standstill.phase.forage or standstill.length < MIN_FREEZE_STEPS:
        return None
    evidence = [f"The world holds no resource for {format_count(standstill.length, 'step')}."]
    if not standstill.phase.trade:
        evidence.append(_describe_closed_phase(standstill.phase))
    return standstill.finding("nothing_to_forage", "nothing is left to forage", *evidence)


def idle_finding(standstill: Standstill) -> Finding | None:
    """Report as a fault a standstill in which nobody moved although there was something to gain."""
    if standstill.length < MIN_FREEZE_STEPS or (frame := standstill.frame) is None:
        return None
    can_forage = standstill.phase.forage and standstill.resources and standstill.quota is None
    opportunity = resource_in_sight(standstill.run, frame) if can_forage else None
    if opportunity is None and standstill.phase.trade and standstill.gains.in_sight:
        opportunity = standstill.gains.evidence
    if opportunity is None:
        return None
    return standstill.finding(
        "idle",
        "every agent stands still, though there is something to gain",
        opportunity,
        *describe_nearby_changes(standstill.run, standstill.first_step),
        agents=tuple(frame.agents.id.tolist()),
    )


def explain_standstill(
    standstill: Standstill, others: Sequence[Finding], *, after_activity: bool
) -> Finding | None:
    """Report the cause of a standstill, unless it is too short to judge or `others` cover it."""
    phase = standstill.phase
    if standstill.length < MIN_STANDSTILL_STEPS:
        return None
    if not (phase.forage or phase.trade):
        return standstill.finding(
            "switched_off", "a phase allows nothing", _describe_closed_phase(phase)
        )
    # In a market with trading periods, the last steps of each are quiet in any case.
    if phase.trade and standstill.length < 2 * (standstill.run.market.period or 0):
        return None
    no_activity = f"Nothing is collected or traded for {format_count(standstill.length, 'step')}."
    can_forage = phase.forage and standstill.resources != 0
    has_lasted = (
        standstill.last_step == standstill.run.last_step or standstill.length >= MIN_FREEZE_STEPS
    )
    if can_forage and has_lasted and standstill.quota is not None:
        summary = f"a quota of {format_number(standstill.quota)} allows nothing to be collected"
        return standstill.finding("policy", summary, no_activity)
    if not can_forage and has_lasted and (finding := _why_no_trade(standstill, no_activity)):
        return finding
    known = any(other.overlaps(standstill.first_step, standstill.last_step) for other in others)
    if known or not after_activity or standstill.length < _MIN_UNEXPLAINED_STEPS:
        return None
    return standstill.finding(
        "quiet",
        "nobody gains anything, for no clear cause",
        no_activity,
        *_describe_what_remains(standstill),
    )


def _why_no_trade(standstill: Standstill, no_activity: str) -> Finding | None:
    phase, policy = standstill.phase, standstill.run.policy(standstill.last_step)
    if not phase.trade:
        summary = "a phase has closed trade, and there is nothing to forage"
        closed = standstill.finding("switched_off", summary, _describe_closed_phase(phase))
        return closed if standstill.begins_with_phase else None
    gains = standstill.gains
    if gains.held_back:
        summary = f"nobody trades under {policy.description}"
        return standstill.finding("policy", summary, no_activity, gains.evidence)
    if gains.remain is False:
        summary = "the gains from trade are exhausted: an equilibrium"
        return standstill.finding("gains_exhausted", summary, no_activity, gains.evidence)
    if gains.too_large:
        summary = _describe_trade_limit(policy.trade_limit)
        return standstill.finding("trade_limit", summary, no_activity, gains.evidence)
    return None


def _describe_trade_limit(limit: int | None) -> str:
    if limit is None:
        return "trade has stopped, though a larger swap would still help both sides"
    return (
        f"the limit of {format_count(limit, 'unit')} a side has stopped trade, with "
        "gains still left"
    )


def _describe_what_remains(standstill: Standstill) -> Iterator[str]:
    phase = standstill.phase
    if not (phase.forage and phase.trade):
        yield _describe_closed_phase(phase)
    if phase.forage and standstill.resources is not None:
        yield f"The world holds {format_count(standstill.resources, 'resource')}."
    if phase.trade:
        yield standstill.gains.evidence


def _describe_closed_phase(phase: Phase) -> str:
    closed = [name for name, on in (("foraging", phase.forage), ("trade", phase.trade)) if not on]
    return f'The phase "{phase.name}" switches off {" and ".join(closed)}.'
