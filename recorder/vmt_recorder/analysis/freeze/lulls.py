"""Why nobody at all gained anything for a while."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from vmt_recorder.analysis.freeze.faults import phase_at_onset
from vmt_recorder.analysis.freeze.findings import Finding, Kind
from vmt_recorder.analysis.freeze.opportunities import Gains, gains_from_trade, resource_in_sight
from vmt_recorder.analysis.freeze.spells import Spell
from vmt_recorder.analysis.phrases import counted
from vmt_recorder.analysis.sources import Source
from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.records import Phase

SHORTEST_LULL = 5
"""Enough where the cause is certain: a phase, or an equilibrium."""
PATIENCE = 20
_SHORTEST_UNEXPLAINED = 50
_NO_PHASE = Phase("")


@dataclass(frozen=True)
class Lull:
    """Steps under one phase in which nothing was collected or traded."""

    source: Source
    first_step: int
    last_step: int
    phase: Phase
    begins_with_phase: bool

    @property
    def length(self) -> int:
        return self.last_step - self.first_step + 1

    @cached_property
    def frame(self) -> FrameColumns | None:
        """The lull's last frame; from a `.vmtrec` alone, its resources may be out of date."""
        if not self.source.has_agents:
            return None
        return next(self.source.frames(self.last_step, self.last_step, skip_damage=True), None)

    @cached_property
    def resources(self) -> int | None:
        summary = next(self.source.summaries(self.last_step, self.last_step), None)
        return None if summary is None else summary.resource_count

    @cached_property
    def gains(self) -> Gains:
        if self.frame is None:
            return Gains(None, False, "Whether gains from trade remain is not known.")
        return gains_from_trade(self.source, self.frame)

    def finding(
        self, kind: Kind, summary: str, *evidence: str, agents: tuple[int, ...] = ()
    ) -> Finding:
        return Finding(kind, self.first_step, self.last_step, agents, summary, evidence)


def by_phase(source: Source, spell: Spell) -> Iterator[Lull]:
    """The spell, cut wherever a phase switches something on or off."""
    first, phase, begun = spell.first_step, _NO_PHASE, source.first_step
    for start, following in source.phases:
        if start > spell.last_step:
            break
        if (following.forage, following.trade) == (phase.forage, phase.trade) and phase.name:
            continue
        if start > first:
            yield Lull(source, first, start - 1, phase, first - begun < SHORTEST_LULL)
            first = start
        phase, begun = following, start
    yield Lull(source, first, spell.last_step, phase, first - begun < SHORTEST_LULL)


def nothing_to_forage(lull: Lull) -> Finding | None:
    """For a lull in foraging alone, during which the world held no resource."""
    if not lull.phase.forage or lull.length < PATIENCE:
        return None
    evidence = [f"The world holds no resource for {counted(lull.length, 'step')}."]
    if not lull.phase.trade:
        evidence.append(_switched_off(lull.phase))
    return lull.finding("nothing_to_forage", "nothing is left to forage", *evidence)


def idle(lull: Lull) -> Finding | None:
    """For a lull in which nobody moved, either: a fault, if there was something to be had."""
    if lull.length < PATIENCE or (frame := lull.frame) is None:
        return None
    chance = resource_in_sight(frame) if lull.phase.forage and lull.resources else None
    if chance is None and lull.phase.trade and lull.gains.in_sight:
        chance = lull.gains.evidence
    if chance is None:
        return None
    return lull.finding(
        "idle",
        "every agent stands still, though there is something to gain",
        chance,
        *phase_at_onset(lull.source, lull.first_step),
        agents=tuple(frame.agents.id.tolist()),
    )


def explained(lull: Lull, others: Sequence[Finding], *, after_activity: bool) -> Finding | None:
    """The cause of a lull, unless it is too short to tell or `others` already give it."""
    phase = lull.phase
    if lull.length < SHORTEST_LULL:
        return None
    if not (phase.forage or phase.trade):
        return lull.finding("switched_off", "a phase allows nothing", _switched_off(phase))
    nothing = f"Nothing is collected or traded for {counted(lull.length, 'step')}."
    can_forage = phase.forage and lull.resources != 0
    at_end = lull.last_step == lull.source.last_step
    if not can_forage and (at_end or lull.length >= PATIENCE):
        if phase.trade and lull.gains.remain is False:
            summary = "the gains from trade are exhausted: an equilibrium"
            return lull.finding("gains_exhausted", summary, nothing, lull.gains.evidence)
        if not phase.trade and lull.begins_with_phase:
            summary = "a phase has closed trade, and there is nothing to forage"
            return lull.finding("switched_off", summary, _switched_off(phase))
    known = any(other.overlaps(lull.first_step, lull.last_step) for other in others)
    if known or not after_activity or lull.length < _SHORTEST_UNEXPLAINED:
        return None
    return lull.finding("quiet", "nobody gains anything, for no clear cause", nothing, *_left(lull))


def _left(lull: Lull) -> Iterator[str]:
    phase = lull.phase
    if not (phase.forage and phase.trade):
        yield _switched_off(phase)
    if phase.forage and lull.resources is not None:
        yield f"The world holds {counted(lull.resources, 'resource')}."
    if phase.trade:
        yield lull.gains.evidence


def _switched_off(phase: Phase) -> str:
    closed = [name for name, on in (("foraging", phase.forage), ("trade", phase.trade)) if not on]
    return f'The phase "{phase.name}" switches off {" and ".join(closed)}.'
