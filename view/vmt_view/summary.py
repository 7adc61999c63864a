"""Summarise how a fork turned out compared with its parent, in a sentence or as a table."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from pathlib import Path

from vmt_recorder.analysis import differing_agents
from vmt_recorder.errors import RecordingError
from vmt_recorder.run import MetricSeries, RunReader, TaxRevenue, open_reader, read_forks
from vmt_recorder.wording import (
    capitalize_first,
    describe_differing_agents,
    format_distinctly,
    format_quantity,
)
from vmt_view.comparison import RunComparison
from vmt_view.diagram import NothingToDrawError
from vmt_view.gains import Frames, Gains, changed_feature, gains_between
from vmt_view.looks import Looks
from vmt_view.markets.fills import sales_in
from vmt_view.outcome_table import OutcomeRow, OutcomeTable
from vmt_view.outcomes.auction import auction_outcome
from vmt_view.outcomes.commons import commons_outcome
from vmt_view.outcomes.general import exchange_rows, series_changes, series_rows, welfare_rows
from vmt_view.outcomes.producers import producers_outcome


def summarise_fork(comparison: RunComparison, looks: Looks) -> str:
    """Describe the outcome of a fork by what matters in its economy."""
    subject = comparison.subject
    if (table := _table_for_economy(comparison, looks)) is None:
        return f"{subject}: {_describe_last_step(comparison, looks)}."
    sentences = [f"{subject}: {table.headline} ({table.basis})."]
    sentences += [f"{capitalize_first('; '.join(table.details))}."] if table.details else []
    return " ".join(sentences)


def tabulate_fork(comparison: RunComparison, looks: Looks) -> OutcomeTable:
    """Return a table of what matters in a fork's economy, without the change and with it."""
    if (table := _table_for_economy(comparison, looks)) is not None:
        return table
    step, gains = comparison.last_step, _welfare_gains(comparison, looks)
    rows = exchange_rows(comparison)
    revenues = [_revenue_since_fork(run, comparison) for run in comparison.runs]
    if revenues != [0, 0]:
        rows.append(OutcomeRow.from_numbers("Tax revenue", *revenues, decimals=1))
    basis = f"steps {(comparison.fork_step or 0) + 1:,} to {step:,}"
    if gains is None or not rows:
        rows, basis = series_rows(comparison), f"at step {step:,}"
    headline = _describe_last_step(comparison, looks).partition("; ")[0]
    return OutcomeTable(step, (*rows, *welfare_rows(gains)), headline, basis=basis)


def _table_for_economy(comparison: RunComparison, looks: Looks) -> OutcomeTable | None:
    """Return the outcome of a fork of an auction, a common pool or producers, if it is recorded."""
    market = comparison.runs[0].market
    # A user's model may have series of the same names, with other meanings.
    if not (comparison.is_fork and all("engine_version" in r.metadata for r in comparison.runs)):
        return None
    if market.utility_is_surplus:
        return auction_outcome(comparison)
    table = (producers_outcome if market.has_production else commons_outcome)(comparison)
    if table is None or (gains := _welfare_gains(comparison, looks)) is None:
        return table
    others = filter(None, (_describe_revenue(comparison), *_describe_other_totals(comparison)))
    rows, details = (*table.rows, *welfare_rows(gains)), (*table.details, gains.tally(), *others)
    return replace(table, rows=table.rows if market.has_production else rows, details=details)


def _welfare_gains(comparison: RunComparison, looks: Looks) -> Gains | None:
    """Return each agent's gain in utility at the last step, or None if that is not known."""
    feature = looks.with_encoding().plotted_feature
    if feature and feature.source == "utility" and all(run.has_agents for run in comparison.runs):
        with suppress(RecordingError):
            first, second = (run.frame_or_empty(comparison.last_step) for run in comparison.runs)
            return gains_between(comparison, feature, (first, second))
    return None


def _describe_last_step(comparison: RunComparison, looks: Looks) -> str:
    """Describe how any two runs differ at the last step that both hold, with no final stop."""
    step = comparison.last_step
    try:
        first, second = (run.frame_or_empty(step) for run in comparison.runs)
    except RecordingError:
        return f"step {step:,} cannot be read in both runs, so the outcome is unknown"
    if _changed_only_its_settings(comparison, (first, second)):
        return (
            "nothing else differs at any step. The model may read that value only when it is "
            "built, or set it again"
        )
    outcome = _describe_outcome(comparison, looks.with_encoding(), (first, second))
    return f"at step {step:,}, {outcome}{_describe_unequal_ends(comparison)}"


def summary_with_verdict(comparison: RunComparison, looks: Looks) -> str:
    """Describe a fork's outcome, and whether any reruns with other seeds bear it out."""
    summary, repeats = summarise_fork(comparison, looks), comparison.repeats
    return f"{summary} {repeats.verdict}" if repeats else summary


def summarise_fork_files(parent: Path, fork: Path) -> str:
    """Open a run and its fork from their files, and describe how the fork turned out."""
    with open_reader(parent) as first, open_reader(fork) as second:
        return summary_with_verdict(RunComparison.from_runs(first, second), Looks(first, second))


def _describe_unequal_ends(comparison: RunComparison) -> str:
    """Return more words if the last step of both runs is not the same moment, or not their end."""
    (parent, fork), step = comparison.runs, comparison.last_step
    times = [run.clock.describe(step) if run.clock else None for run in comparison.runs]
    if None not in times and times[0] != times[1]:
        return f". That step is {times[1]}, and was {times[0]}"
    is_shorter = fork.last_step < parent.last_step and not fork.is_live
    has_settings = any(each.settings for each in read_forks(fork.metadata))
    return ". The fork ends there" if is_shorter and has_settings else ""


def _changed_only_its_settings(comparison: RunComparison, last: Frames) -> bool:
    """Return whether a finished fork of the user's model differs only in the values it set."""
    parent, fork = comparison.runs
    forks = read_forks(fork.metadata) if comparison.is_direct else []
    if not (forks and forks[-1].settings and fork.has_agents) or fork.is_live:
        return False
    names = [name for key in forks[-1].settings for name in (key, key.partition(".")[2]) if name]
    steps = forks[-1].step, comparison.last_step
    pairs = chain([last], zip(parent.frames(*steps), fork.frames(*steps), strict=False))
    differs = (len(differing_agents(*pair, comparison.runs, exclude=names)) for pair in pairs)
    return not any(differs) and _describe_series_change(comparison) is None


def _describe_outcome(comparison: RunComparison, looks: Looks, frames: Frames) -> str:
    """Describe the difference in welfare or, failing that, in a series or an attribute."""
    if not all(run.has_agents for run in comparison.runs):
        unknown = "a run holds only totals, so who gained is unknown"
        return _describe_series_change(comparison) or unknown

    change = None
    with suppress(NothingToDrawError):
        changed = gains_between(comparison, changed_feature(comparison, looks, frames), frames)
        change = changed.tally() if changed.values.any() else None
    if welfare := _welfare_gains(comparison, looks):
        despite = f", but {change}" if change and not welfare.values.any() else ""
        return welfare.tally() + despite + _describe_totals(comparison, welfare)
    outcome = _describe_series_change(comparison) or change
    return outcome or describe_differing_agents(len(differing_agents(*frames, comparison.runs)))


def _describe_totals(comparison: RunComparison, gains: Gains) -> str:
    """Return a clause on the agents' total gain and the change in tax revenue, or ""."""
    total, parts = float(gains.values.sum()), []
    if gains.good is not None and abs(total) >= 0.005:
        size = _format_change(total, gains.good)
        size = f"{size} of surplus" if gains.measure == "surplus" else f"the equivalent of {size}"
        parts.append(f"the agents together {'gain' if total > 0 else 'lose'} {size}")
    if treasury := _describe_revenue(comparison):
        parts.append(treasury)
    parts += _describe_other_totals(comparison)
    return f"; {', and '.join(parts)}" if parts else ""


def _describe_other_totals(comparison: RunComparison) -> list[str]:
    """Describe the change in any external cost and in any tax on the catch, since the fork."""
    runs, (good, money) = comparison.runs, comparison.runs[0].market.goods
    parts, steps = [], (comparison.fork_step or 0, comparison.last_step)
    for name, who, unit in (
        ("catch_tax", "the treasury", good),
        ("external_cost", "bystanders", money),
    ):
        if not any(getattr(each, name) for run in runs for each in run.market.policies.values()):
            continue
        old, new = (_paid_to_others(run, name, *steps) for run in runs)
        if old is None or new is None:
            parts.append(f"the effect on {who} is not known")
        elif abs(new - old) >= 0.005:
            verb = ("gain" if new > old else "lose") + ("" if who.endswith("s") else "s")
            parts.append(f"{who} {verb} {_format_change(new - old, unit)}")
    return parts


@lru_cache(maxsize=8)
def _paid_to_others(run: RunReader, policy_field: str, after: int, last: int) -> float | None:
    """Return the tax on the catch, or minus the external cost, in steps `after` + 1 to `last`."""
    if run.gaps.within(after + 1, last) or run.first_step > after:
        return None
    with suppress(RecordingError):
        if policy_field == "catch_tax":
            transfers = run.transfers_between(after + 1, last)
            return sum(each.quantity for each in transfers if each.kind == "catch tax")
        sales = sales_in(run.market, run.trades_between(after + 1, last))
        return -sum(sale.units * run.policy(sale.step).external_cost for sale in sales)
    return None


def _describe_revenue(comparison: RunComparison) -> str | None:
    """Describe the change in tax revenue, without which a transfer would read as a pure loss."""
    goods = comparison.runs[0].world.goods
    old, new = (_revenue_since_fork(run, comparison) for run in comparison.runs)
    if old is None or new is None:
        return "the treasury’s gain or loss is not known"
    if abs(new - old) < 0.005 or len(goods) < 2:
        return None
    return f"the treasury {'gains' if new > old else 'loses'} {_format_change(new - old, goods[1])}"


def _revenue_since_fork(run: RunReader, comparison: RunComparison) -> float | None:
    """Return a run's taxes less subsidies since the fork, or None if they are not known."""
    if not any(
        p.tax or p.tariff for step, p in run.market.policies.items() if step <= run.last_step
    ):
        return 0
    start, end, metrics = comparison.fork_step or 0, comparison.last_step, MetricSeries.for_run(run)
    if not metrics.complete:
        return None
    # The simulation's own running total is much quicker to read than the transfers of every frame.
    if (collected := metrics.series.get(run.market.revenue_series or "")) is not None:
        before, after = (collected.trace.exactly_at(step) for step in (start, end))
        is_complete = not (run.first_step or run.coverage.gaps)
        if is_complete and collected.trace.latest(start) is None:
            # The total begins with the first taxed trade.
            before = 0
        if before is not None and after is not None:
            return after - before
    return TaxRevenue.for_run(run).revenue(start, end)


def loading_state(comparison: RunComparison) -> Hashable:
    """Return a value that changes when more of what the summary reads has been loaded."""
    loaded = tuple(MetricSeries.for_run(run).complete for run in comparison.runs)
    return loaded, tuple(_revenue_since_fork(run, comparison) for run in comparison.runs)


def _format_change(change: float, good: str) -> str:
    """Return the size of a change as a rounded quantity of a good, without its sign."""
    return format_quantity(round(abs(change), 0 if abs(change) >= 100 else 2), good)


def _describe_series_change(comparison: RunComparison) -> str | None:
    """Describe the series whose final values differ most, relative to its overall range."""
    if not (changes := series_changes(comparison)):
        return None
    name, step, old, new = changes[0]
    was, now = format_distinctly(old, new)
    when = f", as last measured at step {step:,}" if step < comparison.last_step else ""
    return f"{name} is {now} in place of {was}{when}"
