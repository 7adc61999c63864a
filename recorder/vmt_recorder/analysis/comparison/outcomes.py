"""Comparison of the settings and the final outcomes of two runs."""

from collections.abc import Iterator
from typing import Any

from vmt_recorder.economics.orders import ORDERED_GOODS_KEY
from vmt_recorder.economics.utility_samples import SAMPLES_PARAMETER
from vmt_recorder.model import omissions
from vmt_recorder.model.changing_values import CHANGING_VALUES_KEY
from vmt_recorder.model.prices import MARKETS_KEY
from vmt_recorder.model.values import int_if_whole
from vmt_recorder.run.lineage import FORKS_KEY
from vmt_recorder.run.reader import RunReader
from vmt_recorder.run.stocks import means_over_time

ValuePairs = dict[str, tuple[Any, Any]]
"""The values of named quantities in two runs, as {name: (value in A, value in B)}."""

_IGNORED_METADATA_KEYS = {
    # These describe the recording, not the simulation.
    *("run_id", "created", "companion", "recording_level", "reports_transfers", FORKS_KEY),
    *(omissions.OMISSIONS_KEY, omissions.MODEL_OMISSIONS_KEY, omissions.FINISHED_KEY),
    *(omissions.MINOR_VERSION_KEY, omissions.EARLY_SERIES_KEY, omissions.LATE_SERIES_KEY),
    *(CHANGING_VALUES_KEY, "reading"),
    # These are derived from settings that are compared.
    *(MARKETS_KEY, SAMPLES_PARAMETER, ORDERED_GOODS_KEY),
}


def differing_settings(a: RunReader, b: RunReader) -> ValuePairs:
    """Return the metadata values that differ between two runs, such as the seed."""
    pairs = _pair_by_name(dict(_flatten("", a.metadata)), dict(_flatten("", b.metadata)))
    return {
        name: values
        for name, values in pairs.items()
        if values[0] != values[1]
        and name.partition(".")[0] not in _IGNORED_METADATA_KEYS
        and not (name.startswith("scenario.") and pairs.get(name.partition(".")[2]) == values)
    }


def compare_outcomes(a: RunReader, b: RunReader) -> ValuePairs:
    """Return the final totals of two runs, such as their trades and mean utility, side by side."""
    with_goods = all(run.has_agents and run.last_step not in run.gaps for run in (a, b))
    return _pair_by_name(*(_final_outcome(run, with_goods=with_goods) for run in (a, b)))


def _pair_by_name(a: dict[str, Any], b: dict[str, Any]) -> ValuePairs:
    """Return {name: (value in `a`, value in `b`)}, with None for a missing value."""
    return {name: (a.get(name), b.get(name)) for name in {**a, **b}}


def _flatten(name: str, value: object) -> Iterator[tuple[str, object]]:
    """Yield (dotted name, value) for each setting in the nested dicts and lists of `value`."""
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _flatten(f"{name}.{key}" if name else key, item)
    else:
        yield name, value


def _final_outcome(run: RunReader, *, with_goods: bool) -> dict[str, Any]:
    """Return a run's final totals by name; `with_goods` adds the amount held of each good."""
    trades = collections = 0
    last_priced_step = run.last_step
    for summary in run.step_summaries(run.first_step, run.last_step):
        trades += summary.trade_count or 0
        collections += summary.collections or 0
        last_priced_step = last_priced_step if summary.price is None else summary.step
    final, priced = (next(run.exact_summaries(n, n)) for n in (run.last_step, last_priced_step))
    is_complete = not (run.coverage.gaps or run.coverage.skipped)
    outcome = {
        "last step": run.last_step,
        "agents": final.agent_count,
        "trades": trades if is_complete and run.reports_trades else "unknown",
        "collections": collections if is_complete and final.collections is not None else "unknown",
        "mean utility": final.avg_utility,
        "last price": priced.price,
    }
    held = run.frame(run.last_step).agents.holdings() if with_goods else {}
    for good, units in held.items():
        outcome[f"{good} held"] = int_if_whole(float(units.sum()))
    if clock := run.clock:
        outcome[f"last {clock.title.lower()}"] = clock.format_time(float(clock.times[-1]))
    means = means_over_time(run).items()
    return outcome | {f"mean {name} over time": mean for name, mean in means}
