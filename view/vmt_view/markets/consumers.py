"""An agent's holdings and preference at each of the steps that a diagram draws."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, TypeGuard

import numpy as np

from vmt_recorder.economics import (
    FAMILY_TITLES,
    SAMPLES_PARAMETER,
    Preference,
    describe_preferences,
)
from vmt_recorder.model import AgentColumns, Floats, Ints, Mask, amounts_of
from vmt_recorder.wording import format_number, format_quantity
from vmt_view.changing import as_column, changing, find_states, vary
from vmt_view.diagram import Subject
from vmt_view.frame_table import FrameTable, LoadedRun
from vmt_view.geometry import Bundle, has_closed_forms
from vmt_view.markets.reading import has_formula, read_preference
from vmt_view.sampled_geometry import AnyPreference


@dataclass(frozen=True, slots=True)
class Consumers:
    """One agent for each step, as a row of `agents`, with its amounts of the two `goods`."""

    agents: AgentColumns
    goods: tuple[str, ...]
    held: Floats

    @classmethod
    def at_rows(cls, table: FrameTable, goods: tuple[str, ...], rows: Ints) -> "Consumers":
        agents = table.agents.take(rows)
        holdings = agents.holdings()
        return cls(agents, goods, np.array([amounts_of(holdings, g, len(rows)) for g in goods]))

    def take(self, rows: Ints) -> "Consumers":
        return Consumers(self.agents.take(rows), self.goods, self.held[:, rows])

    @property
    def bundle(self) -> Bundle:
        return as_column(self.held[0]), as_column(self.held[1])

    @property
    def utilities(self) -> list[float | None]:
        return [None if math.isnan(each) else each for each in self.agents.utility.tolist()]

    @property
    def tastes(self) -> list[np.ndarray]:
        """The columns that say what form utility has."""
        return [self.agents.family.codes, *self.agents.parameters.values()]

    @property
    def columns(self) -> list[np.ndarray]:
        """The columns on which the agent's curves depend."""
        return [self.agents.id, self.agents.utility, *self.held, *self.tastes]

    @property
    def has_closed_forms(self) -> Mask:
        """A mask of the steps at which the agent's curves can be found from a formula."""
        found = has_formula(self.agents, self.goods) & np.isfinite(self.held).all(axis=0)
        for family in FAMILY_TITLES:
            if (rows := self.agents.family.equals(family)).any():
                found[rows] &= has_closed_forms(read_preference(self.agents, family, rows))
        return found

    def preference(self, subject: Subject) -> AnyPreference:
        """Return the preference at all steps, which must be one unless they have closed forms."""
        if len(self.agents) == 1:
            return subject.preference_of(self.agents.records()[0])
        family, rows = str(self.agents.family.tolist()[0]), np.arange(len(self.agents))
        return read_preference(self.agents, family, rows[:, None])

    def describe_holdings(self, before: str = "", after: str = "") -> Any:
        """Return a phrase such as "3 apples and 1 fish", between two texts."""

        def describe(*amounts: float) -> str:
            return before + " and ".join(map(format_quantity, amounts, self.goods)) + after

        return vary(describe, *self.held)

    def describe_preferences(self) -> Any:
        firsts, states = find_states(*self.tastes)
        texts = [*map(describe_preferences, self.agents.take(firsts).records())]
        return vary(texts.__getitem__, states)

    def describe_utility(self) -> Any:
        return changing(map(format_number, self.utilities))


def drawing_keys(subject: Subject, *rows: Ints) -> list[Hashable]:
    """Return a key for each step, such that steps with one key can be drawn together.

    `rows` are those of each agent in the subject's table. Curves from formulas are drawn together
    if their families are the same, and any others only if nothing about the agents differs.
    """
    is_present = np.min(rows, axis=0) >= 0
    keys: list[Hashable] = [None] * len(is_present)
    if is_present.any():
        goods = subject.run.world.goods
        agents = [Consumers.at_rows(subject.table, goods, each[is_present]) for each in rows]
        states = find_states(*(column for each in agents for column in each.columns))[1]
        states[np.all([each.has_closed_forms for each in agents], axis=0)] = -1
        found = zip(states.tolist(), *(each.agents.family.tolist() for each in agents), strict=True)
        for position, key in zip(np.flatnonzero(is_present).tolist(), found, strict=True):
            keys[position] = key
    return keys


def is_formula(preference: AnyPreference) -> TypeGuard[Preference]:
    """Return whether `geometry` can draw a preference. Any other needs `sampled_geometry`."""
    return isinstance(preference, Preference) and bool(np.all(has_closed_forms(preference)))


def count_sampled_states(run: LoadedRun) -> int:
    """Return the number of loaded frames in which any agent's holdings change.

    Each needs its indifference curves traced again from samples of utility, which is slow. Returns
    0 if every agent's curves come from a formula.
    """
    table, key = run.table, "sampled states"
    if key not in table.cache and table.frames:
        everyone = Consumers.at_rows(table, run.world.goods, np.arange(len(table.agents)))
        crowd = table.crowd(np.arange(len(table.frames)))
        columns = (column for each in everyone.held for column in crowd.by_step(each).T)
        samples = everyone.agents.parameters.get(SAMPLES_PARAMETER, np.nan)
        has_curves = has_formula(everyone.agents, run.world.goods) | ~np.isnan(samples)
        is_slow = (has_curves & ~everyone.has_closed_forms).any()
        table.cache[key] = len(find_states(*columns)[0]) if is_slow else 0
    return int(table.cache.get(key, 0))
