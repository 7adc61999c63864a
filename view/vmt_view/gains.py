"""Who gains and who loses between two runs.

Utility only ranks one agent's bundles. So a gain is a surplus, or what it is worth in a good, or
else has no size.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from vmt_recorder.model.columns import AgentColumns, FrameColumns
from vmt_recorder.model.preferences import Preference
from vmt_recorder.model.values import Floats, Ints, Mask
from vmt_recorder.run.events import frame_if_seen
from vmt_recorder.run.policy import auction_day
from vmt_recorder.wording import amount, counted
from vmt_view.diagram import NothingToDrawError
from vmt_view.features import Feature
from vmt_view.looks import Looks
from vmt_view.markets.reading import free_price, tastes_of
from vmt_view.pair import Pair

_ROUNDING = 1e-9

Frames = tuple[FrameColumns, FrameColumns]


@dataclass(frozen=True, slots=True)
class Gains:
    """How much each of `agents` gains in the second run: `what` that is, in units of `good`.

    Without `sized`, only the signs mean anything. `words` go with a gain and with a loss, and
    `notes` say how it was worked out and who is left out.
    """

    agents: AgentColumns
    values: Floats
    what: str
    good: str | None = None
    sized: bool = True
    words: tuple[str, str] = ("better off", "worse off")
    notes: tuple[str, ...] = ()

    def tally(self, rows: Ints | slice = slice(None)) -> str:
        """Such as "9 of 40 are worse off and 1 better off"."""
        values = self.values[rows]
        counts = zip((int((values > 0).sum()), int((values < 0).sum())), self.words, strict=True)
        (most, usual), (fewest, other) = sorted(counts, key=lambda each: -each[0])
        if not most:
            return f"none of {len(values):,} is {self.words[0]} or {self.words[1]}"
        said = f"{most:,} of {len(values):,} {'is' if most == 1 else 'are'} {usual}"
        return said + f" and {fewest:,} {other}" * bool(fewest)


def changed_feature(pair: Pair, looks: Looks, frames: Frames) -> Feature | None:
    """Choose the number to measure gains in: the user's choice, or one in which the runs differ.

    It is judged at the last step, so that it stays the same during playback, and at `frames` only
    if the runs end alike. If nothing differs, it is the number that other diagrams plot.
    """
    if chosen := next((each for each in looks.chosen if not each.is_text), None):
        return chosen
    at_the_end = _differing_at(pair, looks, pair.last_step)
    if not (candidates := at_the_end or _differing(pair, looks, frames)):
        return next(iter(looks.numbers), None)
    # Luck takes time to drive other attributes apart, so what differs at once is the change itself.
    at_once = _differing_at(pair, looks, min((pair.fork_step or 0) + 1, pair.last_step))
    return min(candidates, key=lambda each: (each.source != "utility", each not in at_once))


@lru_cache(maxsize=4)
def _differing_at(pair: Pair, looks: Looks, step: int) -> list[Feature]:
    first, second = (frame_if_seen(run, step) for run in pair.runs)
    return [] if first is None or second is None else _differing(pair, looks, (first, second))


def _differing(pair: Pair, looks: Looks, frames: Frames) -> list[Feature]:
    """List the numbers that some agent has another value of in each frame."""
    before, after = _in_both(pair, *(frame.agents for frame in frames))
    fields = [run.exact_fields(frame.step) for run, frame in zip(pair.runs, frames, strict=True)]
    known = (each for each in looks.numbers if all(map(each.is_among, fields)))
    return [each for each in known if (np.abs(_differences(each, before, after)) > 0).any()]


def _differences(feature: Feature, before: AgentColumns, after: AgentColumns) -> Floats:
    old, new = feature.numbers(before), feature.numbers(after)
    with np.errstate(invalid="ignore"):
        return np.where(np.isclose(old, new, rtol=_ROUNDING, atol=0), 0, new - old)


def gains_between(pair: Pair, feature: Feature | None, frames: Frames) -> Gains:
    """Measure each agent's gain in a feature. Raises `NothingToDrawError`."""
    step = frames[0].step
    if frames[1].step != step:
        raise NothingToDrawError(f"Only one of the runs holds step {max(step, frames[1].step):,}.")
    if feature is None:
        raise NothingToDrawError("The agents have no utility, nor any other number to compare.")
    if not all(feature.is_among(run.exact_fields(step)) for run in pair.runs):
        raise NothingToDrawError(
            f"Without its .vmtplay, a run does not hold {feature.name} at step {step:,}."
        )
    before, after, notes = _comparable(pair, feature, *(frame.agents for frame in frames))
    values = _differences(feature, before, after)
    gains, goods = Gains(before, values, feature.name, notes=notes), pair.runs[0].world.goods
    if feature.source != "utility":
        return replace(gains, words=(f"higher in {feature.name}", f"lower in {feature.name}"))
    if all(auction_day(run.metadata) for run in pair.runs) and len(goods) == 2:
        return replace(gains, what="surplus", good=goods[1])
    return _in_goods(gains, after, frames[0], goods)


def _in_both(
    pair: Pair, before: AgentColumns, after: AgentColumns
) -> tuple[AgentColumns, AgentColumns]:
    """The same agents in the same order. Of two born after a fork, one id makes no twins."""
    rows = after.rows_of(before.id)
    kept = rows >= 0
    if (start := _at_the_fork(pair)) is not None:
        kept &= start.agents.rows_of(before.id) >= 0
    return before.take(kept), after.take(rows[kept])


def _comparable(
    pair: Pair, feature: Feature, before: AgentColumns, after: AgentColumns
) -> tuple[AgentColumns, AgentColumns, tuple[str, ...]]:
    """Return the agents whose values of a feature can be compared, and notes on the others."""
    everyone = len(np.union1d(before.id, after.id))
    before, after = _in_both(pair, before, after)
    kept = np.isfinite(feature.numbers(before)) & np.isfinite(feature.numbers(after))
    causes = {"not in both runs, or born after the fork": everyone - len(kept)}
    causes[f"with no {feature.name}"] = int((~kept).sum())
    if feature.source == "utility":
        alike = _same_tastes(before, after)
        causes["with other preferences in each run"] = int((kept & ~alike).sum())
        kept &= alike
    notes = tuple(f"Left out: {counted(n, 'agent')} {cause}." for cause, n in causes.items() if n)
    if not kept.any():
        raise NothingToDrawError(" ".join(["No agent can be compared.", *notes]))
    return before.take(kept), after.take(kept), notes


def _same_tastes(before: AgentColumns, after: AgentColumns) -> Mask:
    same: Mask = np.array(before.family.tolist(), object) == np.array(after.family.tolist(), object)
    for name in ("alpha", "beta", "rho"):
        old, new = (each.parameters.get(name, np.nan) for each in (before, after))
        same &= np.isclose(old, new, equal_nan=True)
    return same


def _in_goods(
    gains: Gains, after: AgentColumns, base: FrameColumns, goods: tuple[str, ...]
) -> Gains:
    """The equivalent variation: the extra income, at the first run's prices, that is as good."""
    before = gains.agents
    tastes = tastes_of(before, goods) if len(goods) == 2 else None
    if tastes is not None and tastes_of(after, goods) is not None:
        price, sizes = free_price(base, goods) or 1.0, np.zeros(len(before))
        for rows, taste in tastes:
            old, new = (_income(taste, each.utility[rows], price) for each in (before, after))
            sizes[rows] = np.abs(new - old)
        if np.isfinite(sizes).all():
            how = (
                "A gain is the income that would be worth as much (the equivalent variation), "
                f"with {amount(1, goods[0])} at {amount(price, goods[1])}."
            )
            values, notes = np.sign(gains.values) * sizes, (how, *gains.notes)
            return replace(gains, values=values, what="real income", good=goods[1], notes=notes)
    how = "The recording gives no formula for utility, so a gain has no size."
    return replace(gains, values=np.sign(gains.values), sized=False, notes=(how, *gains.notes))


def _income(taste: Preference, utility: Floats, price: float) -> Floats:
    """The least that buys this utility. Every known family is homothetic, but for `epsilon`."""
    taste = replace(taste, epsilon=0.0)
    first = taste.demand(0, np.ones(len(utility)), price)
    of_one = taste.utility(first, (1 - price * first).clip(0))
    degree = taste.alpha + taste.beta if taste.family == "cobb_douglas" else 1
    with np.errstate(all="ignore"):
        return np.asarray((utility / of_one) ** (1 / degree))


@lru_cache(maxsize=2)
def _at_the_fork(pair: Pair) -> FrameColumns | None:
    return None if pair.fork_step is None else frame_if_seen(pair.runs[0], pair.fork_step)
