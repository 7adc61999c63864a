"""Encodings: the colour or the size that each value of a feature is drawn with."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from vmt_assets import palette
from vmt_assets.palette import Look, mix
from vmt_assets.themes import Theme
from vmt_recorder.model.columns import AgentColumns, FrameColumns
from vmt_recorder.model.preferences import family_title
from vmt_recorder.model.values import Floats, Ints
from vmt_recorder.model.world import World
from vmt_view.features import Feature, names_in
from vmt_view.scales import STEPS, Classes, Range, is_flag
from vmt_view.survey import MAX_CATEGORIES, Survey
from vmt_view.world_rules import RULES, dot_colour

T = TypeVar("T")

_ROUND_SPRITE = palette.agent_look(0).sprite
_MIN_AREA = 0.18


class Style(NamedTuple):
    """A sprite and its colour. Without a sprite, the colour fills a cell of the ground.

    An `exact` colour is read off a colour bar, so it is never adjusted for the theme.
    """

    colour: str
    sprite: str | None = None
    opacity: float = 1
    exact: bool = False

    def flat(self, theme: Theme) -> str:
        """Return the single colour that this style has as a cell or as a dot."""
        if self.sprite is None:
            return mix(theme.ground, self.colour, self.opacity)
        return self.colour if self.exact else dot_colour(theme, self.colour)


class Build(NamedTuple):
    """An agent's width as a fraction of the normal width, and whether it is only an outline."""

    size: float = 1
    hollow: bool = False


@dataclass(frozen=True, slots=True)
class Channel(Generic[T]):
    """An encoding of one feature: `drawn` gives the style or size for each level of `scale`.

    `seen` holds the levels that occur in the sampled frames.
    """

    feature: Feature
    scale: Classes | Range
    drawn: tuple[T, ...]
    seen: frozenset[int]

    def levels(self, agents: AgentColumns) -> Ints:
        """Return the level of each agent's value on the scale."""
        return self.scale.levels(self.feature.column(agents))


def make_channel(
    feature: Feature, scale: Classes | Range, drawn: Sequence[T], survey: Survey
) -> Channel[T]:
    """Return a channel, noting which of its levels occur in the sampled frames."""
    seen = distinct_levels(scale.levels(feature.column(survey.agents)))
    return Channel(feature, scale, tuple(drawn), seen)


def distinct_levels(levels: Ints) -> frozenset[int]:
    """Return the distinct values in an array of levels."""
    return frozenset(np.flatnonzero(np.bincount(levels)).tolist())


def encode_color(feature: Feature, survey: Survey) -> Channel[Style]:
    """Return colours for agents that stand on the ground. Each text value also gets a shape."""
    if feature.is_text:
        classes = _text_scale(feature, survey)
        looks = map(palette.state_look, range(classes.usual))
        styles = [Style(look.colour, look.sprite) for look in looks]
        return make_channel(feature, classes, [*styles, *fallback_styles()], survey)
    if is_flag(values := feature.numbers(survey.agents)):
        styles = [Style(palette.BLUE, _ROUND_SPRITE), Style(palette.YELLOW, _ROUND_SPRITE)]
        return make_channel(feature, _flag_scale(feature), [*styles, *fallback_styles()], survey)
    scale = Range.around(values)
    stops = palette.SIGNED_RAMP if scale.is_signed else palette.RAMP
    colours = [*palette.ramp(stops, STEPS), palette.BELOW, palette.ABOVE, palette.UNKNOWN]
    styles = [Style(colour, _ROUND_SPRITE, exact=True) for colour in colours]
    return make_channel(feature, scale, styles, survey)


def fallback_styles() -> list[Style]:
    """Return the styles for a value outside the known categories, and for a missing value."""
    return [Style(palette.OTHER, _ROUND_SPRITE), Style(palette.UNKNOWN, _ROUND_SPRITE)]


def encode_cell_color(feature: Feature, survey: Survey, *, is_walked_on: bool) -> Channel[Style]:
    """Return colours for agents that fill cells, paler if other agents walk on them."""
    base, opacity = encode_color(feature, survey), RULES.trodden_opacity if is_walked_on else 1
    styles = [Style(style.colour, None, opacity) for style in base.drawn]
    if base.scale == _flag_scale(feature):
        colour = palette.GREEN if is_walked_on else palette.SKY
        styles[:2] = Style(colour, None, 0), Style(colour, None, opacity)
    return Channel(feature, base.scale, tuple(styles), base.seen)


def encode_size(feature: Feature, survey: Survey) -> Channel[Build]:
    """Return sizes whose area grows linearly with the value. An agent with no value is hollow."""
    widths = np.sqrt(np.linspace(_MIN_AREA, 1, STEPS)).round(2).tolist()
    builds = [*map(Build, widths), Build(0.3), Build(1.2), Build(0.8, hollow=True)]
    return make_channel(feature, Range.around(feature.numbers(survey.agents)), builds, survey)


def encode_hollow(flag: Feature, survey: Survey) -> Channel[Build]:
    """Return an encoding that draws an agent hollow while a 0-or-1 feature is 0."""
    return make_channel(
        flag, _flag_scale(flag), [Build(hollow=True), Build(), Build(), Build()], survey
    )


@dataclass(frozen=True, slots=True)
class Layer:
    """A resource that is drawn by shading its cells, and not as sprites.

    If it `covers_world`, a cell for which a frame lists none of it counts as zero.
    """

    name: str
    scale: Range
    drawn: tuple[Style, ...]
    is_flag: bool
    covers_world: bool

    @property
    def bare_level(self) -> int | None:
        """The level of a cell that has none of the resource, or None if such a cell is unshaded."""
        level = int(self.scale.levels(np.zeros(1))[0])
        return level if self.covers_world and self.drawn[level].opacity else None


def layers_of(
    world: World, frames: Sequence[FrameColumns], resources: dict[str, Look]
) -> dict[str, Layer]:
    """Return the world's declared layers, and any other resource that covers most of it."""
    layers, cells = {}, world.width * world.height
    for name, look in resources.items():
        found = [f.resources.quantity[f.resources.type.equals(name)] for f in frames]
        amounts, covers_world = np.concatenate([[], *found]), name in world.layers
        cover = max(map(len, found), default=0) / cells
        if covers_world or cover > 0.9 or (cover > 0.3 and (amounts != 1).any()):
            if not covers_world or min(map(len, found), default=0) < cells:
                amounts = np.append(amounts, 0)
            layers[name] = _shade_layer(name, amounts, look.colour, covers_world=covers_world)
    return layers


def _shade_layer(name: str, amounts: Floats, colour: str, *, covers_world: bool) -> Layer:
    """Return a layer's shades. Zero or the minimum is unshaded; negatives get a second colour."""
    scale, max_opacity = Range.around(amounts, may_be_log=False), RULES.cover_opacity
    fractions = np.linspace(-1 if scale.is_signed else 0, 1, STEPS)
    fractions = fractions - 1 if scale.axis.end <= 0 else fractions
    shades = [
        Style(
            colour if fraction >= 0 else palette.opposite(colour),
            None,
            round(abs(fraction) * max_opacity, 3),
        )
        for fraction in fractions.tolist()
    ]
    out_of_range = [
        Style(each, None, 0.75) for each in (palette.BELOW, palette.ABOVE, palette.UNKNOWN)
    ]
    return Layer(name, scale, (*shades, *out_of_range), is_flag(amounts), covers_world)


def _flag_scale(feature: Feature) -> Classes:
    return Classes((0, 1), (f"{feature.name} = 0", f"{feature.name} = 1"))


def _text_scale(feature: Feature, survey: Survey) -> Classes:
    """Return a text feature's categories in order of first appearance, the commonest first."""
    texts = feature.texts(survey.agents)
    names = [name for name in names_in([texts]) if name is not None]
    counts = dict.fromkeys(names, 0) | dict(
        zip(texts.names, np.bincount(texts.codes).tolist(), strict=False)
    )
    names = sorted(names, key=lambda name: -counts[name])[:MAX_CATEGORIES]

    def order(name: str) -> tuple[int, bool, str]:
        frames = survey.frame[texts.equals(name)]
        return (
            frames[0],
            (frames == frames[0]).sum() < (survey.frame == frames[0]).sum() * 0.6,
            name,
        )

    names.sort(key=order)
    titles = map(family_title, names) if feature.source == "family" else names
    return Classes(tuple(names), tuple(titles))
