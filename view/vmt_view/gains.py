"""Measure which agents gain and which lose between two runs.

Utility only ranks one agent's bundles. So a gain in utility is given as a surplus, as its
equivalent in a good, or else by its sign alone.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from vmt_recorder.economics import Preference
from vmt_recorder.model import AgentColumns, Floats, FrameColumns, Ints, Mask
from vmt_recorder.run import RunReader, frame_if_readable
from vmt_recorder.wording import format_count, format_quantity
from vmt_view.comparison import RunComparison
from vmt_view.diagram import NothingToDrawError
from vmt_view.features import Feature
from vmt_view.looks import Looks
from vmt_view.markets.reading import free_market_price, preferences_by_family

_ROUNDING = 1e-9

Frames = tuple[FrameColumns, FrameColumns]


@dataclass(frozen=True, slots=True)
class Gains:
    """Each agent's gain in the second run: `values` of `measure`, in units of `good`.

    If `has_size` is false, only the signs are meaningful. `phrases` describe a gain and a loss,
    and `notes` give the method and the agents left out.
    """

    agents: AgentColumns
    values: Floats
    measure: str
    good: str | None = None
    has_size: bool = True
    phrases: tuple[str, str] = ("better off", "worse off")
    notes: tuple[str, ...] = ()

    def tally(self, rows: Ints | slice = slice(None)) -> str:
        """Count the winners and losers, as in "9 of 40 are worse off and 1 better off"."""
        values = self.values[rows]
        counts = zip((int((values > 0).sum()), int((values < 0).sum())), self.phrases, strict=True)
        (most, usual), (fewest, other) = sorted(counts, key=lambda each: -each[0])
        if not most:
            return f"none of {len(values):,} is {self.phrases[0]} or {self.phrases[1]}"
        text = f"{most:,} of {len(values):,} {'is' if most == 1 else 'are'} {usual}"
        return f"{text} and {fewest:,} {other}" if fewest else text


def changed_feature(comparison: RunComparison, looks: Looks, frames: Frames) -> Feature | None:
    """Choose the number to measure gains in: the user's choice, or one in which the runs differ.

    It is judged at the last step, so that it stays the same during playback, and at `frames` only
    if the runs end alike. If nothing differs, it is the number that other diagrams plot.
    """
    if chosen := next((each for each in looks.chosen_features if not each.is_text), None):
        return chosen
    at_the_end = _features_differing_at(comparison, looks, comparison.last_step)
    if not (candidates := at_the_end or _features_differing(comparison, looks, frames)):
        return next(iter(looks.numeric_features), None)
    # Chance takes time to drive other attributes apart, so an immediate difference is the change.
    first_step = min((comparison.fork_step or 0) + 1, comparison.last_step)
    immediate = _features_differing_at(comparison, looks, first_step)
    return min(candidates, key=lambda each: (each.source != "utility", each not in immediate))


@lru_cache(maxsize=4)
def _features_differing_at(comparison: RunComparison, looks: Looks, step: int) -> list[Feature]:
    """List the numeric features in which some agent differs between the two runs at `step`."""
    first, second = (frame_if_readable(run, step) for run in comparison.runs)
    if first is None or second is None:
        return []
    return _features_differing(comparison, looks, (first, second))


def _features_differing(comparison: RunComparison, looks: Looks, frames: Frames) -> list[Feature]:
    """List the numeric features in which some agent differs between the two frames."""
    before, after = _matching_agents(comparison, frames)
    fields = [run.exact_fields(f.step) for run, f in zip(comparison.runs, frames, strict=True)]
    known = (each for each in looks.numeric_features if all(map(each.is_stored_in, fields)))
    return [each for each in known if (np.abs(_differences(each, before, after)) > 0).any()]


def _differences(feature: Feature, before: AgentColumns, after: AgentColumns) -> Floats:
    """Return each agent's change in a feature, counting mere rounding error as zero."""
    old, new = feature.numbers(before), feature.numbers(after)
    with np.errstate(invalid="ignore"):
        return np.where(np.isclose(old, new, rtol=_ROUNDING, atol=0), 0, new - old)


def gains_between(comparison: RunComparison, feature: Feature | None, frames: Frames) -> Gains:
    """Measure each agent's gain in a feature between two frames. Raises `NothingToDrawError`."""
    step = frames[0].step
    if frames[1].step != step:
        raise NothingToDrawError(f"Only one of the runs holds step {max(step, frames[1].step):,}.")
    if feature is None:
        raise NothingToDrawError("The agents have no utility, nor any other number to compare.")
    if not all(feature.is_stored_in(run.exact_fields(step)) for run in comparison.runs):
        what = f"{feature.name} at step {step:,}"
        raise NothingToDrawError(f"Without its .vmtplay, a run does not hold {what}.")
    before, after, notes = _comparable_agents(comparison, feature, frames)
    values = _differences(feature, before, after)
    gains, goods = Gains(before, values, feature.name, notes=notes), comparison.runs[0].world.goods
    if feature.source != "utility":
        return replace(gains, phrases=(f"higher in {feature.name}", f"lower in {feature.name}"))
    if all(run.market.utility_is_surplus for run in comparison.runs):
        return replace(gains, measure="surplus", good=goods[1])
    return _equivalent_variation(gains, after, comparison.runs[0], frames[0])


def _matching_agents(comparison: RunComparison, frames: Frames) -> tuple[AgentColumns, ...]:
    """Return the agents that are in both runs, in the same order.

    Agents born after a fork are left out, since the same id need not be the same agent.
    """
    before, after = (frame.agents for frame in frames)
    rows = after.rows_of(before.id)
    kept = rows >= 0
    if (start := _frame_at_fork(comparison)) is not None:
        kept &= start.agents.rows_of(before.id) >= 0
    return before.take(kept), after.take(rows[kept])


def _comparable_agents(
    comparison: RunComparison, feature: Feature, frames: Frames
) -> tuple[AgentColumns, AgentColumns, tuple[str, ...]]:
    """Return the agents whose values of a feature can be compared, and notes on the others."""
    everyone = len(np.union1d(frames[0].agents.id, frames[1].agents.id))
    before, after = _matching_agents(comparison, frames)
    kept = np.isfinite(feature.numbers(before)) & np.isfinite(feature.numbers(after))
    causes = {"not in both runs, or born after the fork": everyone - len(kept)}
    causes[f"with no {feature.name}"] = int((~kept).sum())
    if feature.source == "utility":
        alike = _have_same_preferences(before, after)
        causes["with other preferences in each run"] = int((kept & ~alike).sum())
        kept &= alike
    notes = tuple(f"Left out: {format_count(n, 'agent')} {why}." for why, n in causes.items() if n)
    if not kept.any():
        raise NothingToDrawError(" ".join(["No agent can be compared.", *notes]))
    return before.take(kept), after.take(kept), notes


def _have_same_preferences(before: AgentColumns, after: AgentColumns) -> Mask:
    same: Mask = np.array(before.family.tolist(), object) == np.array(after.family.tolist(), object)
    for name in ("alpha", "beta", "rho"):
        old, new = (each.parameters.get(name, np.nan) for each in (before, after))
        same &= np.isclose(old, new, equal_nan=True)
    return same


def _equivalent_variation(
    gains: Gains, after: AgentColumns, run: RunReader, base: FrameColumns
) -> Gains:
    """Convert gains in utility to the extra income, at the first run's prices, that is as good."""
    before, signs, goods = gains.agents, np.sign(gains.values), run.world.goods
    preferences = preferences_by_family(before, goods) if len(goods) == 2 else None
    if preferences is not None and preferences_by_family(after, goods) is not None:
        market_price = free_market_price(run, base)
        price, sizes = market_price or 1.0, np.zeros(len(before))
        for rows, preference in preferences:
            old = _expenditure(preference, before.utility[rows], price)
            sizes[rows] = np.abs(_expenditure(preference, after.utility[rows], price) - old)
        if np.isfinite(sizes).all():
            source = ", where supply would meet demand" if market_price else ""
            method = (
                "A gain is the extra income that would be worth as much to that agent, with "
                f"{format_quantity(1, goods[0])} at {format_quantity(price, goods[1])}{source}."
            )
            values, notes = signs * sizes, (method, *gains.notes)
            return replace(gains, values=values, measure="real income", good=goods[1], notes=notes)
    method = "The recording gives no formula for utility, so a gain has no size."
    return replace(gains, values=signs, has_size=False, notes=(method, *gains.notes))


def _expenditure(preference: Preference, utility: Floats, price: float) -> Floats:
    """Return the least income that buys this utility, treating preferences as homothetic."""
    preference = replace(preference, epsilon=0.0)
    first = preference.demand(0, np.ones(len(utility)), price)
    unit_utility = preference.utility(first, (1 - price * first).clip(0))
    degree = preference.alpha + preference.beta if preference.family == "cobb_douglas" else 1
    with np.errstate(all="ignore"):
        return np.asarray((utility / unit_utility) ** (1 / degree))


@lru_cache(maxsize=2)
def _frame_at_fork(comparison: RunComparison) -> FrameColumns | None:
    """Return the frame at which two runs fork, or None if there is none or it is unreadable."""
    step = comparison.fork_step
    return None if step is None else frame_if_readable(comparison.runs[0], step)
