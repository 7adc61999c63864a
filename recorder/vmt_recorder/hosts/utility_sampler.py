"""Sampling agents' utility functions on a grid, so that a recording holds values and not code."""

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from vmt_recorder.economics.preferences import agent_bundle
from vmt_recorder.economics.utility_samples import (
    SAMPLES_PARAMETER,
    SAMPLES_PER_GOOD,
    SampleRange,
    UtilitySamples,
    sample_amounts,
)
from vmt_recorder.limits import MAX_UTILITY_TABLES
from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.model.values import Floats

UtilityFunction = Callable[[float, float], float]

_PROBE_CELLS = (-4, -16), (-16, -4)
"""The grid cells that are sampled again at every step, to detect a changed utility function."""
_MAX_FLOAT32 = float(np.finfo(np.float32).max)


class _SampleTable(NamedTuple):
    """A utility function's values on a grid of amounts of two goods, and their id number."""

    number: int
    values: Floats


class UtilitySampler:
    """Samples each agent's utility function on a grid, and again whenever the function changes."""

    def __init__(self, goods: tuple[str, ...], report: Callable[[str], None]) -> None:
        self.tables: dict[str, str] = {}
        """The encoded samples, by metadata key. Agents with equal samples share one table."""
        self._goods, self._report = goods, report
        self._spans: tuple[SampleRange, SampleRange] = (0, 0), (0, 0)
        self._amounts: list[list[float]] = []
        self._table_by_agent: dict[int, _SampleTable] = {}

    def sample_agents(self, agents: list[PlaybackAgentState]) -> list[PlaybackAgentState]:
        """Return the agents, each with its utility and the id of its grid of sampled utilities."""
        if len(self._goods) != 2:
            self._report("Utility functions are left out: the metadata must name two `goods`.")
            return agents
        bundles = [agent_bundle(agent, self._goods) for agent in agents]
        # The sampled ranges must cover the Edgeworth box of any two agents.
        first, second = map(_choose_span, zip(*bundles, strict=True), self._spans)
        if (first, second) != self._spans:
            self._spans, self._table_by_agent = (first, second), {}
            self._amounts = [sample_amounts(span).tolist() for span in self._spans]
        previous, self._table_by_agent = self._table_by_agent, {}
        shared: dict[int, _SampleTable | None] = {}
        return [self._attach_table(agent, previous.get(agent.id), shared) for agent in agents]

    def _attach_table(
        self,
        agent: PlaybackAgentState,
        table: _SampleTable | None,
        shared: dict[int, _SampleTable | None],
    ) -> PlaybackAgentState:
        """Return the agent with the id of its sampled utilities, resampling if `table` is stale."""
        if (function := agent.utility_function) is None:
            return agent
        bundle = agent_bundle(agent, self._goods)
        if agent.utility is None and not math.isnan(utility := _evaluate(function, *bundle)):
            agent = replace(agent, utility=utility)
        if table is None or not self._is_table_current(table, function, bundle):
            if id(function) not in shared:
                shared[id(function)] = self._sample_function(function)
            table = shared[id(function)]
        if table is None:
            return agent
        self._table_by_agent[agent.id] = table
        parameters = {**agent.utility_parameters, SAMPLES_PARAMETER: table.number}
        return replace(agent, utility_parameters=parameters)

    def _is_table_current(
        self, table: _SampleTable, function: UtilityFunction, bundle: tuple[float, ...]
    ) -> bool:
        """Return whether `function` still gives the sampled values, checking a few grid points."""
        xs, ys = self._amounts
        nearest = [
            min(int(np.searchsorted(amounts, held)), SAMPLES_PER_GOOD - 1)
            for amounts, held in zip(self._amounts, bundle, strict=True)
        ]
        for row, column in (nearest, *_PROBE_CELLS):
            stored = table.values[row, column]
            current = _utility_as_float32(function, xs[row], ys[column])
            if stored != current and not (math.isnan(stored) and math.isnan(current)):
                return False
        return True

    def _sample_function(self, function: UtilityFunction) -> _SampleTable | None:
        if len(self.tables) >= MAX_UTILITY_TABLES:
            self._report(
                f"Utility functions are left out after the first {MAX_UTILITY_TABLES:,}. "
                "One that changes counts again each time."
            )
            return None
        xs, ys = self._amounts
        values = np.array([[_utility_as_float32(function, x, y) for y in ys] for x in xs])
        if np.isnan(values).all():
            self._report("A utility function is left out: it gives no number for two amounts.")
            return None
        text = UtilitySamples(self._spans, values).encode()
        # The number is a hash of the contents, so that an appended recording cannot reuse it.
        number = int.from_bytes(hashlib.blake2b(text.encode(), digest_size=6).digest())
        self.tables[f"{SAMPLES_PARAMETER}.{number}"] = text
        return _SampleTable(number, values)


def _choose_span(holdings: Sequence[float], span: SampleRange) -> SampleRange:
    """Return the range of amounts of one good to sample: `span` itself, if it fits the holdings.

    The ends are powers of two, which are stored exactly.
    """
    held = [amount for amount in holdings if 1e-20 < amount < 1e20]
    if not held and span[1]:
        return span
    smallest, largest = min(held, default=1), max(held, default=1)
    if largest * 2.25 <= span[1] <= largest * 256:
        return span
    high = 2.0 ** math.ceil(math.log2(largest * 6))
    low = min(high / 2**12, 2.0 ** math.floor(math.log2(smallest / 16)))
    return max(low, high / 2**24), high


def _evaluate(function: UtilityFunction, *bundle: float) -> float:
    """Return the utility of a bundle, or NaN if the function raises, as `log(0)` does."""
    try:
        with np.errstate(all="ignore"):
            try:
                return float(function(*bundle))
            except (TypeError, AttributeError):
                # A function that is written for Decimal cannot mix it with floats.
                return float(function(*map(Decimal, map(str, bundle))))  # type: ignore[arg-type]
    except Exception:
        return math.nan


def _utility_as_float32(function: UtilityFunction, first: float, second: float) -> float:
    value = _evaluate(function, first, second)
    return float(np.float32(value)) if abs(value) < _MAX_FLOAT32 else math.nan
