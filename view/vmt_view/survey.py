"""Statistics from a sample of a run's frames: which agents fill cells, and what varies most."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.model import (
    AgentColumns,
    Categorical,
    Floats,
    FrameColumns,
    Ints,
    Mask,
    World,
    link_pairs,
)
from vmt_recorder.run import RunReader
from vmt_view.features import (
    KIND,
    Feature,
    Kinds,
    commonest_texts,
    distinct_texts,
    features_of,
    link_features,
)
from vmt_view.meanings import Topic, meaning_of

MAX_CATEGORIES = 14
"""A text feature with more values than this cannot be shown by colour."""

_MAX_VALUES = 3_000_000
_MAX_FRAMES = 64
_MAX_SAMPLED_FRAMES = 16
_MAX_SAMPLED_AGENTS = 2000
_MIN_TILES, _MIN_TILED_FRACTION = 16, 0.4
_BINS = 8
_MAX_KINDS = 35
_MAX_COUNT = 1e15
_MIN_NUMBERED_AGENTS = 5


def sample_frames(run: RunReader) -> list[FrameColumns]:
    """Return all frames of a short run, or a sample that favours the start of a long one."""
    frames = {frame.step: frame for frame in run.sample_frames()}
    values = max(map(_count_values, frames.values()), default=0)
    steps, room = run.frame_steps, _MAX_VALUES // (values + 1) - len(frames)
    wanted = list(range(len(steps)))
    if len(steps) > min(room, _MAX_FRAMES) or not run.has_playback:
        half, last = max(min(room, _MAX_SAMPLED_FRAMES) // 2, 0), len(steps) - 1
        early = np.geomspace(1, max(last, 1), half, endpoint=False)
        even = np.linspace(0, last, half, endpoint=False)
        wanted = np.concatenate((early, even)).clip(0, last).astype(int).tolist()
    for step in sorted({steps[index] for index in wanted} - set(frames)):
        with suppress(RecordingError):
            frames[step] = run.frame(step)
    return [frames[step] for step in sorted(frames)]


def _count_values(frame: FrameColumns) -> int:
    """Return roughly how many numbers a frame holds, as a measure of its size in memory."""
    return len(frame.agents) * sum(1 for _ in frame.agents.columns()) + 4 * len(frame.resources)


class AgentSubset(NamedTuple):
    """Selects the agents that fill cells (`ground_kinds`) if `is_ground`, or else the rest."""

    ground_kinds: tuple[str | None, ...]
    is_ground: bool

    def mask(self, agents: AgentColumns) -> Mask:
        """Return a boolean array that is True for each agent in the subset."""
        return np.asarray(agents.kind.equals(*self.ground_kinds) == self.is_ground)


class Variation(NamedTuple):
    """How a feature varies. Of two, the one that sorts higher is the more informative."""

    is_meaningful: bool
    """False for an id, a counter of steps and other bookkeeping."""
    changes: bool
    is_text: bool
    has_state_name: bool
    is_flag: bool
    importance: int
    always_known: bool
    spread: float


@dataclass(frozen=True, eq=False)
class Survey:
    """The agents of several frames in one table, with the `run` and the `frame` of each row."""

    agents: AgentColumns
    run: Ints
    frame: Ints
    features: dict[str, Feature]

    @classmethod
    def from_frames(cls, runs: Sequence[Sequence[FrameColumns]]) -> Self:
        """Return one table of the agents in all these frames, given as a list for each run."""
        tables = [frame.agents for frames in runs for frame in frames]
        agents, lengths = AgentColumns.from_states([]).concatenate(*tables), [*map(len, tables)]
        frame = np.repeat(np.arange(len(tables)), np.array(lengths, np.int64))
        run = np.repeat(np.arange(len(runs)), [*map(len, runs)])[frame]
        features = features_of(agents)
        for name, link in link_features(agents).items():
            if (other := features.get(name)) and _holds_linked_ids(other, agents):
                features[f"attributes.{name}"] = replace(other, name=f"attributes.{name}")
                features[name] = link
            features.setdefault(name, link)
        return cls(agents, run, frame, features)

    def take(self, rows: Mask) -> Self:
        """Return a copy with only the agent rows that a boolean mask selects."""
        if rows.all():
            return self
        return type(self)(self.agents.take(rows), self.run[rows], self.frame[rows], self.features)

    @property
    def population(self) -> int:
        """The greatest number of agents in any one of the sampled frames."""
        return int(np.bincount(self.frame).max(initial=0))

    @cached_property
    def kinds(self) -> dict[str | None, Self]:
        """A survey of each kind of agent alone, the most numerous first."""
        largest = [*commonest_texts(self.agents.kind)][:_MAX_KINDS]
        return {kind: self.take(self.agents.kind.equals(kind)) for kind in largest}

    def kinds_with(self, feature: Feature) -> Kinds:
        """Return the kinds in which some agent has a value of the feature."""
        if feature not in self._owners:
            kinds = (k for k, each in self.kinds.items() if feature.has_value(each.agents).any())
            self._owners[feature] = tuple(kinds)
        return self._owners[feature]

    @cached_property
    def _owners(self) -> dict[Feature, Kinds]:
        return {}

    def ground_kinds(self, world: World) -> tuple[str | None, ...]:
        """Return the kinds of agent that never move and, one to a cell, cover much of a grid."""
        agents, (earlier, later) = self.agents, self._successive_rows
        if world.continuous or not len(later):
            return ()
        is_mobile = np.isnan(agents.x + agents.y) | ~agents.family.equals(None)
        is_mobile[later] |= agents.x[later] != agents.x[earlier]
        is_mobile[later] |= agents.y[later] != agents.y[earlier]
        moving = set(distinct_texts([agents.kind.take(is_mobile)]))
        still = [kind for kind in distinct_texts([agents.kind]) if kind not in moving]
        kinds: list[str | None] = []
        for kind in sorted(
            still[:MAX_CATEGORIES], key=lambda kind: -agents.kind.equals(kind).sum()
        ):
            if self._has_one_per_cell(agents.kind.equals(kind, *kinds)):
                kinds.append(kind)
        tiles = np.bincount(self.frame[agents.kind.equals(*kinds)]).max(initial=0)
        enough = max(_MIN_TILES, _MIN_TILED_FRACTION * world.width * world.height)
        return tuple(kinds) if tiles >= enough else ()

    @cached_property
    def variations(self) -> dict[Feature, Variation]:
        """The features in which agents of one frame differ, the most informative first."""
        # Ids are shuffled, or the sampled agents might all stand in a few columns of a grid.
        fraction = _MAX_SAMPLED_AGENTS / max(self.population, 1)
        sample = self.take(self.agents.id % 1009 * 389 % 1009 < 1009 * fraction)
        found = {each: sample._variation(each) for each in self.features.values()}
        varying = {each: variation for each, variation in found.items() if variation}
        order = sorted(varying, key=lambda each: (varying[each], -len(each.name)), reverse=True)
        return {each: varying[each] for each in order}

    def most_informative(self) -> Feature | None:
        """Choose the feature to colour by: text that changes, the kind, or whatever varies most."""
        agents, variations = self.agents, self.variations
        best = next(filter(self.is_informative, variations), None)
        if best is not None and best.is_text and variations[best].changes:
            return best
        if len(distinct_texts([agents.kind])) > 1:
            return KIND
        if best is None or not variations[best].is_flag:
            return best
        # The same flag may also go by a name that says what it means.
        named = (each for each in variations if each.name.startswith("is_") and not each.is_text)
        values = best.numbers(agents)
        return next((each for each in named if np.array_equal(each.numbers(agents), values)), best)

    def measures(self) -> list[Feature]:
        """Return the varying numeric features, except booleans and positions, the best first."""
        numbers = (f for f, how in self.variations.items() if not (how.is_text or how.is_flag))
        return list(filter(self.is_informative, numbers))

    def find_feature(self, name: str | None) -> Feature | None:
        """Return the named feature, if any of these agents has a value for it."""
        feature = self.features.get(name or "")
        return feature if feature and feature.has_value(self.agents).any() else None

    def is_informative(self, feature: Feature) -> bool:
        """Return False for a feature that only repeats a position or a link, or is in a vector."""
        if feature.is_text or feature.source == "links":
            return feature.is_text
        values, places = feature.numbers(self.agents), (self.agents.x, self.agents.y)
        is_place = feature.name == "node" or any(np.array_equal(values, at) for at in places)
        is_copy = is_place or _holds_linked_ids(feature, self.agents)
        return not (is_copy or feature.name.endswith("]"))

    def changes(self, values: Floats) -> bool:
        """Return whether any agent's value differs between frames, given a value for each row."""
        before, after = (values[rows] for rows in self._successive_rows)
        return bool(((before != after) & np.isfinite(before) & np.isfinite(after)).any())

    def is_bookkeeping(self, feature: Feature, values: Floats) -> bool:
        """Return True for an id, an index or a count of steps, judging by its name and values."""
        if (topic := meaning_of(feature.name).topic) < Topic.UNKNOWN or feature.source == "kind":
            return False
        if topic is Topic.BOOKKEEPING:
            return True
        known, (earlier, later) = np.abs(values) < _MAX_COUNT, self._successive_rows
        if not known.any() or (values[known] % 1).any():
            return False
        if not self.changes(values):
            last = values[known & (self.frame == self.frame[known].max())]
            is_dense = feature.is_text or np.ptp(last) < 2 * len(last)
            return bool(is_dense and len(np.unique(last)) == len(last) >= _MIN_NUMBERED_AGENTS)
        if not (both := known[earlier] & known[later]).any():
            return False
        rises, frames = values[later[both]] - values[earlier[both]], self.frame[later[both]]
        usual = np.zeros(self.frame.max() + 1)
        usual[frames] = rises
        is_alike = (rises == usual[frames]).all() and rises.min() >= 0
        return bool(is_alike and not feature.is_text and values[known].max() > 1)

    @cached_property
    def _successive_rows(self) -> tuple[Ints, Ints]:
        """Two arrays of rows that hold the same agents in one frame and in the next."""
        order = np.argsort(self.agents.id, kind="stable")
        ids, earlier, later = self.agents.id, order[:-1], order[1:]
        same = (ids[earlier] == ids[later]) & (self.run[earlier] == self.run[later])
        return earlier[same], later[same]

    def _has_one_per_cell(self, rows: Mask) -> bool:
        """Return True if no two of the selected agents share a cell in any frame."""
        places = np.array([self.frame[rows], self.agents.x[rows], self.agents.y[rows]])
        return bool(np.diff(places[:, np.lexsort(places)]).any(axis=0).all())

    def _variation(self, feature: Feature) -> Variation | None:
        """Return how a feature varies among agents and over time, or None if it is of no use."""
        if isinstance(values := feature.column(self.agents), Categorical):
            texts = Categorical.join([values])
            values = np.where(texts.equals(None), np.nan, texts.codes)
        known = np.isfinite(values)
        distinct = np.unique(values[known])
        if len(distinct) < 2 or (feature.is_text and len(distinct) > MAX_CATEGORIES):
            return None
        if len(distinct) > MAX_CATEGORIES:
            distinct = np.linspace(distinct[0] / 2, distinct[-1] / 2, _BINS + 1)[1:] * 2
        spread = _entropy(self.frame[known], np.searchsorted(distinct, values[known]))
        if spread <= 0:
            return None
        return Variation(
            is_meaningful=not self.is_bookkeeping(feature, values),
            changes=self.changes(values),
            is_text=feature.is_text,
            has_state_name=feature.name in ("state", "status"),
            is_flag=not feature.is_text and distinct.tolist() == [0, 1],
            importance=-meaning_of(feature.name).topic * 2 - meaning_of(feature.name).is_qualified,
            always_known=len(np.unique(self.frame[known])) == len(np.unique(self.frame)),
            spread=round(spread, 6),
        )


def _holds_linked_ids(feature: Feature, agents: AgentColumns) -> bool:
    """Return True for an attribute that a link was read from, such as `employer = 3`."""
    if feature.source != "attributes" or (column := agents.links.get(feature.key)) is None:
        return False
    rows, ids = (each[:_MAX_SAMPLED_AGENTS] for each in link_pairs(column))
    values = feature.numbers(agents)[rows]
    # The model's own numbers for its agents need not be their ids, but they match one to one.
    counts = {len(np.unique(each)) for each in (ids, values, ids + 1j * values)}
    return len(counts) == 1 and 0 < len(rows) == len(np.unique(rows))


def _entropy(frame: Ints, level: Ints) -> float:
    """Return the entropy of agents' bin numbers within a frame, averaged over the frames."""
    width = int(level.max()) + 1
    counts = np.bincount(frame * width + level, minlength=(frame.max() + 1) * width)
    counts = counts.reshape(-1, width)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return float(-(shares * np.log(np.where(shares > 0, shares, 1))).sum(axis=1).mean())
