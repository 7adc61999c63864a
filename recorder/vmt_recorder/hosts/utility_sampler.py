"""Sampling the utility functions that an adapter gives, again whenever one changes."""

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from vmt_recorder.limits import MAX_UTILITY_TABLES
from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.model.preferences import bundle_of
from vmt_recorder.model.utility_samples import (
    AMOUNTS,
    SAMPLES_PARAMETER,
    Span,
    UtilitySamples,
    amounts_in,
)

Utility = Callable[[float, float], float]

_PROBES = ((AMOUNTS - 4, AMOUNTS - 16), (AMOUNTS - 16, AMOUNTS - 4))
"""Samples that are taken again at every step, with the one next to the agent's own bundle."""
_LARGEST_SINGLE = float(np.finfo(np.float32).max)


@dataclass(frozen=True, slots=True)
class _Table:
    number: int
    samples: UtilitySamples


class UtilitySampler:
    """`tables` are entries for the run's metadata. Agents with the same samples share one."""

    def __init__(self, goods: tuple[str, ...], report: Callable[[str], None]) -> None:
        self.tables: dict[str, str] = {}
        self._goods, self._report = goods, report
        self._spans: tuple[Span, Span] = (0, 0), (0, 0)
        self._amounts: list[list[float]] = []
        self._by_agent: dict[int, _Table] = {}

    def sampled(self, agents: list[PlaybackAgentState]) -> list[PlaybackAgentState]:
        """The agents, each with the number of its table, and with its utility if it gave none."""
        if len(self._goods) != 2:
            self._report("Utility functions are left out: the metadata must name two `goods`.")
            return agents
        self._cover([bundle_of(agent, self._goods) for agent in agents])
        earlier, self._by_agent = self._by_agent, {}
        shared: dict[int, _Table | None] = {}
        return [self._with_table(agent, earlier.get(agent.id), shared) for agent in agents]

    def _cover(self, bundles: Sequence[tuple[float, ...]]) -> None:
        """See that the samples reach over the Edgeworth box of any two agents."""
        first, second = map(_span_for, zip(*bundles, strict=True), self._spans)
        if (first, second) != self._spans:
            self._spans, self._by_agent = (first, second), {}
            self._amounts = [amounts_in(span).tolist() for span in self._spans]

    def _with_table(
        self, agent: PlaybackAgentState, table: _Table | None, shared: dict[int, _Table | None]
    ) -> PlaybackAgentState:
        if (function := agent.utility_function) is None:
            return agent
        bundle = bundle_of(agent, self._goods)
        if agent.utility is None and not math.isnan(utility := _value(function, *bundle)):
            agent = replace(agent, utility=utility)
        if table is None or not self._still_holds(table, function, bundle):
            if id(function) not in shared:
                shared[id(function)] = self._sample(function)
            table = shared[id(function)]
        if table is None:
            return agent
        self._by_agent[agent.id] = table
        parameters = {**agent.utility_parameters, SAMPLES_PARAMETER: table.number}
        return replace(agent, utility_parameters=parameters)

    def _still_holds(self, table: _Table, function: Utility, bundle: tuple[float, ...]) -> bool:
        xs, ys = self._amounts
        nearest = [
            min(int(np.searchsorted(amounts, held)), AMOUNTS - 1)
            for amounts, held in zip(self._amounts, bundle, strict=True)
        ]
        for row, column in (nearest, *_PROBES):
            then, now = table.samples.values[row, column], _stored(function, xs[row], ys[column])
            if then != now and not (math.isnan(then) and math.isnan(now)):
                return False
        return True

    def _sample(self, function: Utility) -> _Table | None:
        if len(self.tables) >= MAX_UTILITY_TABLES:
            self._report(
                f"Utility functions are left out after the first {MAX_UTILITY_TABLES:,}. "
                "One that changes counts again each time."
            )
            return None
        xs, ys = self._amounts
        values = np.array([[_stored(function, x, y) for y in ys] for x in xs])
        if np.isnan(values).all():
            self._report("A utility function is left out: it gives no number for two amounts.")
            return None
        samples = UtilitySamples(self._spans, values)
        text = samples.encode()
        # Named by its contents, so that a recording which goes on later cannot reuse a number.
        number = int.from_bytes(hashlib.blake2b(text.encode(), digest_size=6).digest())
        self.tables[f"{SAMPLES_PARAMETER}.{number}"] = text
        return _Table(number, samples)


def _span_for(holdings: Sequence[float], present: Span) -> Span:
    """The present span while it serves. Its ends are powers of two, which are stored exactly."""
    held = [amount for amount in holdings if 1e-20 < amount < 1e20]
    if not held and present[1]:
        return present
    least, most = min(held, default=1), max(held, default=1)
    if most * 2.25 <= present[1] <= most * 256:
        return present
    high = 2.0 ** math.ceil(math.log2(most * 6))
    low = min(high / 2**12, 2.0 ** math.floor(math.log2(least / 16)))
    return max(low, high / 2**24), high


def _value(function: Utility, *bundle: float) -> float:
    """NaN where it has none, as a logarithm has none at zero."""
    try:
        with np.errstate(all="ignore"):
            return float(function(*bundle))
    except Exception:
        return math.nan


def _stored(function: Utility, first: float, second: float) -> float:
    value = _value(function, first, second)
    return float(np.float32(value)) if abs(value) < _LARGEST_SINGLE else math.nan
