"""A moving scatter: agents placed by two of their features, on axes that hold for the whole run."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from vmt_recorder.model import AgentColumns, Categorical, Floats, FrameColumns, World
from vmt_recorder.wording import format_count
from vmt_view.arrangement.base import (
    Arrangement,
    Ruler,
    Size,
    count_by_kind,
    id_fractions,
    with_places,
)
from vmt_view.axes import Axis
from vmt_view.features import KIND, Feature, commonest_texts, distinct_texts
from vmt_view.fitted_axes import fit_axis
from vmt_view.links import RunLinks
from vmt_view.scales import CategoryScale, is_flag
from vmt_view.world_rules import RULES

_MAX_BANDS = 30
_BAND_FILL = 0.7
_TOKEN_FILL, _MAX_TOKEN_WIDTH = 0.33, 22
_INSET = 14
"""The margin in design pixels around a scatter's axes, so that agents at an end are not cut."""
_TICK_SPACINGS, _BAND_NAME_SPACINGS = (75, 48), (58, 12)
"""The minimum distance in design pixels between tick labels, on the x axis and the y axis."""
_ZOOM_LEVELS = 5
_TITLE_HEIGHT, _TICKS_HEIGHT, _LETTER_WIDTH = RULES.groups.axis_title_height, 22, 7


@dataclass(frozen=True, slots=True)
class Dimension:
    """A feature on an axis. Text or a yes-or-no value gives `bands`, across which agents spread."""

    feature: Feature
    axis: Axis
    bands: CategoryScale | None = None

    @classmethod
    def fit(cls, feature: Feature, tables: Sequence[AgentColumns], *, is_upright: bool) -> Self:
        """Return an axis that covers the feature's values in these tables of agents."""
        if feature.is_text:
            bands = _text_bands(feature, tables)
        else:
            values = np.concatenate([feature.numbers(agents) for agents in tables])
            if not is_flag(values):
                return cls(feature, fit_axis(values, feature.name))
            bands = CategoryScale(*(((1, 0), ("1", "0")) if is_upright else ((0, 1), ("0", "1"))))
        axis = Axis.categorical(bands.titles or ("",), "" if feature == KIND else feature.name)
        axis = axis if is_upright else replace(axis, start=axis.end, end=axis.start)
        return cls(feature, axis, bands)

    def values(self, agents: AgentColumns, variant: int) -> Floats:
        """Return each agent's value on the axis, or NaN. For `variant`, see `id_fractions`."""
        if self.bands is None:
            return self.feature.numbers(agents)
        levels = self.bands.levels(self.feature.column(agents))
        spread = (id_fractions(agents.id, variant) - 0.5) * _BAND_FILL
        return np.where(levels < len(self.bands.titles), levels + spread, np.nan)

    def clip(self, values: Floats) -> Floats:
        """Move the values that lie beyond an end of the axis to that end."""
        low, high = sorted((self.axis.start, self.axis.end))
        return values.clip(low, high)


class Scatter(Arrangement):
    """Places agents by the features `x` and `y`. Without one of them, each kind gets a strip."""

    is_invented = has_notes = True

    def __init__(
        self,
        tables: Sequence[AgentColumns],
        features: tuple[Feature | None, Feature | None],
        links: RunLinks,
        moneys: tuple[str, ...],
        size: Size,
    ) -> None:
        # An axis need not cover agents that the other axis leaves out.
        for feature in filter(None, features):
            tables = [agents.take(feature.has_value(agents)) for agents in tables]
        self.x = Dimension.fit(features[0] or KIND, tables, is_upright=False)
        self.y = Dimension.fit(features[1] or KIND, tables, is_upright=True)
        longest = max(len(text) for _, text in self.y.axis.ticks(20))
        left, bottom = 12 + _LETTER_WIDTH * longest, _TICKS_HEIGHT + _TITLE_HEIGHT
        width, height = size[0] - left, size[1] - bottom - _TITLE_HEIGHT
        super().__init__(World(width, height, continuous=True), links, moneys)
        room = math.sqrt(width * height / max(1, *map(len, tables)))
        self.token_width = min(room * _TOKEN_FILL, _MAX_TOKEN_WIDTH)
        self.rulers = self._ruler(0, bottom), self._ruler(1, left)

    @property
    def default_link(self) -> None:
        """Lines would hide the pattern of the points, so no link is drawn until asked for."""
        return None

    def values(self, agents: AgentColumns) -> Floats:
        """Return rows of x and y on the axes, with NaN for an agent that lacks either."""
        x, y = self.x.clip(self.x.values(agents, 1)), self.y.clip(self.y.values(agents, 0))
        return np.where(np.isnan(x + y)[:, None], np.nan, np.column_stack((x, y)))

    def describe_left_out(self, frame: FrameColumns) -> str:
        agents, both = frame.agents, (self.x, self.y)
        values = [each.values(agents, 0) for each in both]
        causes = {f"no {each.feature.name}": ~each.feature.has_value(agents) for each in both}
        causes |= {
            f"another {each.feature.name}": np.isnan(v)
            for each, v in zip(both, values, strict=True)
        }
        sentences, is_drawn = [], np.ones(len(agents), np.bool_)
        for cause, rows in causes.items():
            if (rows := rows & is_drawn & np.isnan(values).any(axis=0)).any():
                sentences.append(f"Not drawn: {count_by_kind(agents, rows)} with {cause}.")
                is_drawn &= ~rows
        is_beyond = ~np.isclose(
            values, [self.x.clip(values[0]), self.y.clip(values[1])], 1e-9, 1e-12
        ).all(axis=0)
        if count := int((is_beyond & is_drawn).sum()):
            sentences.append(f"At the edge: {format_count(count, 'agent')} beyond the axes.")
        return " ".join(sentences)

    def arrange(self, frame: FrameColumns) -> FrameColumns:
        x, y = self.values(frame.agents).T
        return with_places(frame, self._positions(0, x), self._positions(1, y))

    def _positions(self, side: int, values: Floats) -> Floats:
        """Convert values on the x axis (side 0) or the y axis to positions in the world."""
        fractions = (self.x, self.y)[side].axis.fraction(values)
        length = (self.world.width, self.world.height)[side] - 2 * _INSET
        return _INSET + length * (1 - fractions if side else fractions)

    def values_at(self, side: int, positions: Floats) -> Floats:
        """Convert positions in the world back to values on the x axis (side 0) or the y axis."""
        length = (self.world.width, self.world.height)[side] - 2 * _INSET
        fractions = (positions - _INSET) / length
        return (self.x, self.y)[side].axis.value_at(1 - fractions if side else fractions)

    def _ruler(self, side: int, margin: int) -> Ruler:
        axis, length = (self.x, self.y)[side].axis, (self.world.width, self.world.height)[side]
        levels = []
        for level in range(_ZOOM_LEVELS):
            found = axis.ticks(int(length / _TICK_SPACINGS[side]) << level)
            stride = math.ceil(len(found) * _BAND_NAME_SPACINGS[side] / length / 2**level)
            ticks = dict(found if axis.names is None else found[::stride])
            positions = self._positions(side, np.array([*ticks], np.float64)).round(2).tolist()
            levels.append(tuple(zip(positions, ticks.values(), strict=True)))
        return Ruler(axis.caption, tuple(levels), margin, axis.names is None)


def _text_bands(feature: Feature, tables: Sequence[AgentColumns]) -> CategoryScale:
    """Return the texts that get a band each, in order. Any rarer ones share a last band."""
    texts = Categorical.join([feature.texts(agents) for agents in tables])
    found = [name for name in commonest_texts(texts) if name or feature == KIND]
    names = tuple(name for name in distinct_texts([texts]) if name in found[:_MAX_BANDS])
    titles = [name or "agents" for name in names]
    return CategoryScale(names, (*titles, "others") if len(names) < len(found) else tuple(titles))
