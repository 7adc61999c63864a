"""How two runs were set up, and how they ended."""

from collections.abc import Iterator
from typing import Any

from vmt_recorder.model.losses import (
    CAVEATS_KEY,
    EARLY_SERIES_KEY,
    FINISHED_KEY,
    LATE_SERIES_KEY,
    LOSSES_KEY,
    MINOR_VERSION_KEY,
)
from vmt_recorder.model.utility_samples import SAMPLES_PARAMETER
from vmt_recorder.model.values import tidy
from vmt_recorder.run.lineage import FORKS_KEY
from vmt_recorder.run.run import Run

Sides = dict[str, tuple[Any, Any]]
"""A value in the first run and in the second, by name."""

_INCIDENTAL = (
    "run_id",
    "created",
    "companion",
    "recording_level",
    FORKS_KEY,
    LOSSES_KEY,
    FINISHED_KEY,
    MINOR_VERSION_KEY,
    CAVEATS_KEY,
    EARLY_SERIES_KEY,
    LATE_SERIES_KEY,
    SAMPLES_PARAMETER,
)


def differing_settings(a: Run, b: Run) -> Sides:
    """The metadata that differ, such as the seed: often the cause, but no difference as such."""
    sides = _sides(dict(_flat("", a.metadata)), dict(_flat("", b.metadata)))
    return {
        name: values
        for name, values in sides.items()
        if values[0] != values[1]
        and name.partition(".")[0] not in _INCIDENTAL
        and not (name.startswith("scenario.") and sides.get(name.partition(".")[2]) == values)
    }


def outcomes(a: Run, b: Run) -> Sides:
    with_goods = all(side.has_agents and side.last_step not in side.unseen for side in (a, b))
    return _sides(_outcome(a, with_goods=with_goods), _outcome(b, with_goods=with_goods))


def _sides(a: dict[str, Any], b: dict[str, Any]) -> Sides:
    return {name: (a.get(name), b.get(name)) for name in {**a, **b}}


def _flat(name: str, value: object) -> Iterator[tuple[str, object]]:
    """Nested settings under dotted names, as `load_scenario` takes them."""
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _flat(f"{name}.{key}" if name else key, item)
    else:
        yield name, value


def _outcome(run: Run, *, with_goods: bool) -> dict[str, Any]:
    trades = collections = 0
    priced_at = run.last_step
    for summary in run.step_summaries(run.first_step, run.last_step):
        trades += summary.trade_count or 0
        collections += summary.collections or 0
        priced_at = summary.step if summary.price else priced_at
    final, priced = (next(run.exact_summaries(n, n)) for n in (run.last_step, priced_at))
    counted = not (run.lacks.lost or run.lacks.skipped)
    outcome = {
        "last step": run.last_step,
        "agents": final.agent_count,
        "trades": trades if counted and run.knows_trades else "unknown",
        "collections": collections if counted and final.collections is not None else "unknown",
        "mean utility": final.avg_utility,
        "last price": priced.price,
    }
    held = run.frame(run.last_step).agents.holdings() if with_goods else {}
    return outcome | {f"{good} held": tidy(float(units.sum())) for good, units in held.items()}
