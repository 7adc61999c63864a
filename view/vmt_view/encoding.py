"""Encodings: the colour or the size in which each value of an agent's feature is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from vmt_assets import palette
from vmt_assets.palette import Look, mix_colors
from vmt_assets.themes import Theme
from vmt_recorder.economics import family_title
from vmt_recorder.model import AgentColumns, Floats, FrameColumns, Ints, Mask, World
from vmt_recorder.wording import abbreviate_names
from vmt_view.features import Feature, Kinds, commonest_texts
from vmt_view.scales import LEVEL_COUNT, CategoryScale, NumericScale, Scale, is_flag
from vmt_view.survey import MAX_CATEGORIES, Survey
from vmt_view.world_rules import RULES, dot_color

T = TypeVar("T")

_ROUND_SPRITE = palette.agent_look(0).sprite
_MIN_AREA = 0.18
_MAX_TITLE_LENGTH = 26
_OUTLIER_COLORS = palette.BELOW_RANGE_COLOR, palette.ABOVE_RANGE_COLOR, palette.UNKNOWN_COLOR


class Style(NamedTuple):
    """A sprite and its colour. Without a sprite, the colour fills a cell of the ground.

    An `exact` colour is read off a colour bar, so it is never adjusted for the theme.
    """

    color: str
    sprite: str | None = None
    opacity: float = 1
    exact: bool = False

    def bar_color(self, theme: Theme) -> str:
        """Return the colour that this style has in a legend's colour bar."""
        return self.color if self.sprite else self.flat_color(theme)

    def flat_color(self, theme: Theme) -> str:
        """Return the single colour that this style has as a cell or as a dot."""
        if self.sprite is None:
            return mix_colors(theme.ground, self.color, self.opacity)
        return self.color if self.exact else dot_color(theme, self.color)


class AgentSize(NamedTuple):
    """An agent's width as a fraction of the normal width, and whether it is only an outline."""

    size: float = 1
    hollow: bool = False


@dataclass(frozen=True, slots=True)
class Channel(Generic[T]):
    """A mapping from the values of one feature of agents to a visual style or size.

    `scale` sorts the values into numbered bins, called levels, and `outputs` has the style or size
    of each. `sampled_levels` holds the levels that occur in the sampled frames. With `kinds`, the
    mapping is only for agents of those kinds.
    """

    feature: Feature
    scale: Scale
    outputs: tuple[T, ...]
    sampled_levels: frozenset[int]
    kinds: Kinds = ()

    def levels(self, agents: AgentColumns) -> Ints:
        """Return each agent's index into `outputs`, the styles or sizes, by its feature's value."""
        return self.scale.levels(self.feature.column(agents))

    def applies_to(self, agents: AgentColumns) -> Mask:
        """Return a mask of the agents that this mapping is for."""
        return agents.kind.equals(*self.kinds) if self.kinds else np.ones(len(agents), np.bool_)


def joined_levels(channels: Sequence[Channel[T]], agents: AgentColumns) -> Ints:
    """Return each agent's index into the outputs of all the channels, one after another.

    An agent that none of them is for gets the index after the last.
    """
    if len(channels) == 1 and not channels[0].kinds:
        return channels[0].levels(agents)
    levels, offset = np.full(len(agents), sum(len(each.outputs) for each in channels)), 0
    for channel in channels:
        levels = np.where(channel.applies_to(agents), channel.levels(agents) + offset, levels)
        offset += len(channel.outputs)
    return levels


def make_channel(
    feature: Feature, scale: Scale, outputs: Sequence[T], survey: Survey
) -> Channel[T]:
    """Return a mapping from a feature's values, binned by `scale`, to the styles in `outputs`.

    It notes which of the bins occur among the sampled agents in `survey`.
    """
    seen = distinct_levels(scale.levels(feature.column(survey.agents)))
    return Channel(feature, scale, tuple(outputs), seen)


def distinct_levels(levels: Ints) -> frozenset[int]:
    """Return the set of the bin numbers that occur in an array of them."""
    return frozenset(np.flatnonzero(np.bincount(levels)).tolist())


def encode_color(feature: Feature, survey: Survey) -> Channel[Style]:
    """Return a mapping from a feature's values to sprite colours, and for text also shapes."""
    if feature.is_text:
        categories = _text_scale(feature, survey)
        looks = map(palette.state_look, range(categories.regular_count))
        styles = [Style(look.color, look.sprite) for look in looks]
        return make_channel(feature, categories, [*styles, *fallback_styles()], survey)
    if is_flag(values := feature.numbers(survey.agents)):
        styles = [Style(palette.BLUE, _ROUND_SPRITE), Style(palette.YELLOW, _ROUND_SPRITE)]
        return make_channel(feature, _flag_scale(feature), [*styles, *fallback_styles()], survey)
    scale = NumericScale.covering(values)
    stops = palette.DIVERGING_RAMP if scale.is_signed else palette.SEQUENTIAL_RAMP
    colors = *palette.interpolate_colors(stops, LEVEL_COUNT), *_OUTLIER_COLORS
    styles = [Style(color, _ROUND_SPRITE, exact=True) for color in colors]
    return make_channel(feature, scale, styles, survey)


def fallback_styles() -> list[Style]:
    """Return the styles for a value outside the known categories, and for a missing value."""
    return [Style(palette.OTHER_COLOR, _ROUND_SPRITE), Style(palette.UNKNOWN_COLOR, _ROUND_SPRITE)]


def encode_cell_color(feature: Feature, survey: Survey, *, is_walked_on: bool) -> Channel[Style]:
    """Return colours for agents that fill cells, paler if other agents walk on them."""
    base = encode_color(feature, survey)
    opacity = RULES.tile_opacity_under_walkers if is_walked_on else 1
    styles = [Style(style.color, None, opacity) for style in base.outputs]
    if base.scale == _flag_scale(feature):
        color = palette.GREEN if is_walked_on else palette.SKY
        styles[:2] = Style(color, None, 0), Style(color, None, opacity)
    return Channel(feature, base.scale, tuple(styles), base.sampled_levels)


def encode_size(feature: Feature, survey: Survey) -> Channel[AgentSize]:
    """Return sizes whose area grows linearly with the value. An agent with no value is hollow."""
    widths = np.sqrt(np.linspace(_MIN_AREA, 1, LEVEL_COUNT)).round(2).tolist()
    sizes = [*map(AgentSize, widths), AgentSize(0.3), AgentSize(1.2), AgentSize(0.8, hollow=True)]
    scale = NumericScale.covering(feature.numbers(survey.agents))
    return make_channel(feature, scale, sizes, survey)


def encode_size_or_hollow(feature: Feature, survey: Survey) -> Channel[AgentSize]:
    """Return sizes for a quantity, or hollow and full agents for a 0-or-1 feature."""
    encode = encode_hollow if is_flag(feature.numbers(survey.agents)) else encode_size
    return encode(feature, survey)


def encode_hollow(flag: Feature, survey: Survey) -> Channel[AgentSize]:
    """Return an encoding that draws an agent hollow while a 0-or-1 feature is 0."""
    sizes = AgentSize(hollow=True), AgentSize(), AgentSize(), AgentSize()
    return make_channel(flag, _flag_scale(flag), sizes, survey)


@dataclass(frozen=True, slots=True)
class ResourceLayer:
    """A resource that is drawn by shading its cells, and not as sprites.

    If it `covers_world`, a cell for which a frame lists none of it counts as zero.
    """

    name: str
    scale: NumericScale
    styles: tuple[Style, ...]
    is_flag: bool
    covers_world: bool

    @property
    def empty_cell_level(self) -> int | None:
        """The index of the shade for a cell with none of the resource, or None if unshaded."""
        level = int(self.scale.levels(np.zeros(1))[0])
        return level if self.covers_world and self.styles[level].opacity else None


def find_resource_layers(
    world: World, frames: Sequence[FrameColumns], resources: dict[str, Look]
) -> dict[str, ResourceLayer]:
    """Return the resources to draw as shaded cells: those so declared, and widespread ones."""
    layers, cells = {}, world.width * world.height
    for name, look in resources.items():
        found = [f.resources.quantity[f.resources.type.equals(name)] for f in frames]
        amounts, covers_world = np.concatenate([[], *found]), name in world.layers
        cover = max(map(len, found), default=0) / cells
        if covers_world or cover > 0.9 or (cover > 0.3 and (amounts != 1).any()):
            if not covers_world or min(map(len, found), default=0) < cells:
                amounts = np.append(amounts, 0)
            layers[name] = _shade_layer(name, amounts, look.color, covers_world=covers_world)
    return layers


def _shade_layer(name: str, amounts: Floats, color: str, *, covers_world: bool) -> ResourceLayer:
    """Return a layer's shades. Zero or the minimum is unshaded; negatives get a second colour."""
    scale, max_opacity = NumericScale.covering(amounts, may_be_log=False), RULES.cover_opacity
    fractions = np.linspace(-1 if scale.is_signed else 0, 1, LEVEL_COUNT)
    fractions = fractions - 1 if scale.axis.end <= 0 else fractions
    negative = palette.contrasting_color(color)
    styles = [
        Style(color if fraction >= 0 else negative, None, round(abs(fraction) * max_opacity, 3))
        for fraction in fractions.tolist()
    ]
    styles += [Style(each, None, 0.75) for each in _OUTLIER_COLORS]
    return ResourceLayer(name, scale, tuple(styles), is_flag(amounts), covers_world)


def _flag_scale(feature: Feature) -> CategoryScale:
    """Return the two categories, 0 and 1, of a boolean feature."""
    if feature.source == "links":
        return CategoryScale((0, 1), (f"no {feature.name}", f"has {feature.name}"))
    return CategoryScale((0, 1), (f"{feature.name} = 0", f"{feature.name} = 1"))


def _text_scale(feature: Feature, survey: Survey) -> CategoryScale:
    """Return a text feature's categories in order of first appearance, the commonest first."""
    texts = feature.texts(survey.agents)
    names = [name for name in commonest_texts(texts) if name is not None][:MAX_CATEGORIES]

    def order(name: str) -> tuple[int, bool, str]:
        frames = survey.frame[texts.equals(name)]
        is_majority = (frames == frames[0]).sum() >= (survey.frame == frames[0]).sum() * 0.6
        return frames[0], not is_majority, name

    names.sort(key=order)
    short = abbreviate_names(names, _MAX_TITLE_LENGTH).values()
    titles = map(family_title, names) if feature.source == "family" else short
    return CategoryScale(tuple(names), tuple(titles))
