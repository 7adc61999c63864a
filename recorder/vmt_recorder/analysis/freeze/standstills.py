"""Why nobody at all gained anything for a while."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from vmt_recorder.analysis.freeze.faults import phase_at_onset
from vmt_recorder.analysis.freeze.findings import Finding, Kind
from vmt_recorder.analysis.freeze.opportunities import (
    GainsLeft,
    gains_from_trade,
    resource_in_sight,
)
from vmt_recorder.analysis.freeze.streaks import Period
from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.records import Phase
from vmt_recorder.run.policy import auction_day
from vmt_recorder.run.run import Run
from vmt_recorder.wording import counted, number

SHORTEST_STANDSTILL = 5
"""Enough where the cause is certain: a phase, or an equilibrium."""
PATIENCE = 20
_SHORTEST_UNEXPLAINED = 50
_NO_PHASE = Phase("")


@dataclass(frozen=True)
class Standstill:
    """Steps under one phase in which nothing was collected or traded."""

    run: Run
    first_step: int
    last_step: int
    phase: Phase
    begins_with_phase: bool

    @property
    def length(self) -> int:
        return self.last_step - self.first_step + 1

    @cached_property
    def frame(self) -> FrameColumns | None:
        """The standstill's last frame; from a `.vmtrec` alone, its resources may be out of date."""
        if not self.run.has_agents:
            return None
        return next(self.run.frames(self.last_step, self.last_step, skip_damage=True), None)

    @cached_property
    def resources(self) -> int | None:
        summary = next(self.run.step_summaries(self.last_step, self.last_step), None)
        return None if summary is None else summary.resource_count

    @cached_property
    def quota(self) -> float | None:
        """The quota on foraging, if it is too small to have allowed a unit in these steps."""
        quota = self.run.policy(self.last_step).quota
        return quota if quota is not None and quota * self.length < 1 else None

    @cached_property
    def gains(self) -> GainsLeft:
        if self.frame is None:
            return GainsLeft(None, False, "Whether gains from trade remain is not known.")
        return gains_from_trade(self.run, self.frame)

    def finding(
        self, kind: Kind, summary: str, *evidence: str, agents: tuple[int, ...] = ()
    ) -> Finding:
        return Finding(kind, self.first_step, self.last_step, agents, summary, evidence)


def by_phase(run: Run, period: Period) -> Iterator[Standstill]:
    """The period, cut wherever a phase switches something on or off, or a change is made."""
    changed = sorted({change.step for change in run.changes})
    for whole in _by_switches(run, period):
        cuts = [step for step in changed if whole.first_step < step <= whole.last_step]
        for first, after in pairwise([whole.first_step, *cuts, whole.last_step + 1]):
            yield replace(whole, first_step=first, last_step=after - 1)


def _by_switches(run: Run, period: Period) -> Iterator[Standstill]:
    first, phase, begun = period.first_step, _NO_PHASE, run.first_step
    for start, following in run.phases:
        if start > period.last_step:
            break
        if (following.forage, following.trade) == (phase.forage, phase.trade) and phase.name:
            continue
        if start > first:
            yield Standstill(run, first, start - 1, phase, first - begun < SHORTEST_STANDSTILL)
            first = start
        phase, begun = following, start
    yield Standstill(run, first, period.last_step, phase, first - begun < SHORTEST_STANDSTILL)


def nothing_to_forage(standstill: Standstill) -> Finding | None:
    """For a standstill in foraging alone, during which the world held no resource."""
    if not standstill.phase.forage or standstill.length < PATIENCE:
        return None
    evidence = [f"The world holds no resource for {counted(standstill.length, 'step')}."]
    if not standstill.phase.trade:
        evidence.append(_switched_off(standstill.phase))
    return standstill.finding("nothing_to_forage", "nothing is left to forage", *evidence)


def idle(standstill: Standstill) -> Finding | None:
    """For a standstill in which nobody moved, either: a fault, if there was something to be had."""
    if standstill.length < PATIENCE or (frame := standstill.frame) is None:
        return None
    can_forage = standstill.phase.forage and standstill.resources and standstill.quota is None
    chance = resource_in_sight(standstill.run, frame) if can_forage else None
    if chance is None and standstill.phase.trade and standstill.gains.in_sight:
        chance = standstill.gains.evidence
    if chance is None:
        return None
    return standstill.finding(
        "idle",
        "every agent stands still, though there is something to gain",
        chance,
        *phase_at_onset(standstill.run, standstill.first_step),
        agents=tuple(frame.agents.id.tolist()),
    )


def explained(
    standstill: Standstill, others: Sequence[Finding], *, after_activity: bool
) -> Finding | None:
    """The cause of a standstill, unless it is too short to tell or `others` already give it."""
    phase = standstill.phase
    if standstill.length < SHORTEST_STANDSTILL:
        return None
    if not (phase.forage or phase.trade):
        return standstill.finding("switched_off", "a phase allows nothing", _switched_off(phase))
    # In an auction, a day's last steps are quiet in any case.
    if phase.trade and standstill.length < 2 * (auction_day(standstill.run.metadata) or 0):
        return None
    nothing = f"Nothing is collected or traded for {counted(standstill.length, 'step')}."
    can_forage = phase.forage and standstill.resources != 0
    has_lasted = standstill.last_step == standstill.run.last_step or standstill.length >= PATIENCE
    if can_forage and has_lasted and standstill.quota is not None:
        summary = f"a quota of {number(standstill.quota)} allows nothing to be collected"
        return standstill.finding("policy", summary, nothing)
    if not can_forage and has_lasted and (finding := _why_no_trade(standstill, nothing)):
        return finding
    known = any(other.overlaps(standstill.first_step, standstill.last_step) for other in others)
    if known or not after_activity or standstill.length < _SHORTEST_UNEXPLAINED:
        return None
    return standstill.finding(
        "quiet", "nobody gains anything, for no clear cause", nothing, *_left(standstill)
    )


def _why_no_trade(standstill: Standstill, nothing: str) -> Finding | None:
    phase, policy = standstill.phase, standstill.run.policy(standstill.last_step)
    if not phase.trade:
        summary = "a phase has closed trade, and there is nothing to forage"
        closed = standstill.finding("switched_off", summary, _switched_off(phase))
        return closed if standstill.begins_with_phase else None
    gains = standstill.gains
    if gains.held_back:
        summary = f"nobody trades under {policy.in_words}"
        return standstill.finding("policy", summary, nothing, gains.evidence)
    if gains.remain is False:
        summary = "the gains from trade are exhausted: an equilibrium"
        return standstill.finding("gains_exhausted", summary, nothing, gains.evidence)
    if gains.too_large:
        summary = _stopped_short(policy.trade_limit)
        return standstill.finding("trade_limit", summary, nothing, gains.evidence)
    return None


def _stopped_short(limit: int | None) -> str:
    if limit is None:
        return "trade has stopped, though a larger swap would still help both sides"
    return f"the limit of {counted(limit, 'unit')} a side has stopped trade, with gains still left"


def _left(standstill: Standstill) -> Iterator[str]:
    phase = standstill.phase
    if not (phase.forage and phase.trade):
        yield _switched_off(phase)
    if phase.forage and standstill.resources is not None:
        yield f"The world holds {counted(standstill.resources, 'resource')}."
    if phase.trade:
        yield standstill.gains.evidence


def _switched_off(phase: Phase) -> str:
    closed = [name for name, on in (("foraging", phase.forage), ("trade", phase.trade)) if not on]
    return f'The phase "{phase.name}" switches off {" and ".join(closed)}.'
