"""The colour or the size that each value of a feature is given."""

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
from vmt_view.survey import MOST_CLASSES, Survey
from vmt_view.world_rules import RULES, dot_colour

T = TypeVar("T")

_ROUND = palette.agent_look(0).sprite
_LEAST_AREA = 0.18


class Style(NamedTuple):
    """An agent's sprite in a colour. With no sprite, the colour fills a cell of the ground.

    An `exact` colour is read off a bar, and so is the same however it is drawn.
    """

    colour: str
    sprite: str | None = None
    opacity: float = 1
    exact: bool = False

    def flat(self, theme: Theme) -> str:
        """The colour that it comes to as a cell, or as a dot."""
        if self.sprite is None:
            return mix(theme.ground, self.colour, self.opacity)
        return self.colour if self.exact else dot_colour(theme, self.colour)


class Build(NamedTuple):
    """An agent's width, as a share of the usual one, and whether it is only an outline."""

    size: float = 1
    hollow: bool = False


@dataclass(frozen=True, slots=True)
class Channel(Generic[T]):
    """What each level of a feature's scale is drawn as. `seen` are those in surveyed frames."""

    feature: Feature
    scale: Classes | Range
    drawn: tuple[T, ...]
    seen: frozenset[int]

    def levels(self, agents: AgentColumns) -> Ints:
        return self.scale.levels(self.feature.column(agents))


def channel_of(
    feature: Feature, scale: Classes | Range, drawn: Sequence[T], survey: Survey
) -> Channel[T]:
    seen = levels_in(scale.levels(feature.column(survey.agents)))
    return Channel(feature, scale, tuple(drawn), seen)


def levels_in(levels: Ints) -> frozenset[int]:
    return frozenset(np.flatnonzero(np.bincount(levels)).tolist())


def colouring(feature: Feature, survey: Survey) -> Channel[Style]:
    """Colours for agents that stand on the ground. Each text also has a shape."""
    if feature.is_text:
        classes = _classes(feature, survey)
        looks = map(palette.state_look, range(classes.usual))
        styles = [Style(look.colour, look.sprite) for look in looks]
        return channel_of(feature, classes, [*styles, *unclassed()], survey)
    if is_flag(values := feature.numbers(survey.agents)):
        styles = [Style(palette.BLUE, _ROUND), Style(palette.YELLOW, _ROUND)]
        return channel_of(feature, _flag(feature), [*styles, *unclassed()], survey)
    scale = Range.around(values)
    stops = palette.SIGNED_RAMP if scale.is_signed else palette.RAMP
    colours = [*palette.ramp(stops, STEPS), palette.BELOW, palette.ABOVE, palette.UNKNOWN]
    styles = [Style(colour, _ROUND, exact=True) for colour in colours]
    return channel_of(feature, scale, styles, survey)


def unclassed() -> list[Style]:
    """The styles of a value that has no class, and of no value."""
    return [Style(palette.OTHER, _ROUND), Style(palette.UNKNOWN, _ROUND)]


def tiling(feature: Feature, survey: Survey, *, trodden: bool) -> Channel[Style]:
    """Colours for agents that are ground. They are calmer where others stand on them."""
    own, opacity = colouring(feature, survey), RULES.trodden_opacity if trodden else 1
    styles = [Style(style.colour, None, opacity) for style in own.drawn]
    if own.scale == _flag(feature):
        colour = palette.GREEN if trodden else palette.SKY
        styles[:2] = Style(colour, None, 0), Style(colour, None, opacity)
    return Channel(feature, own.scale, tuple(styles), own.seen)


def sizing(feature: Feature, survey: Survey) -> Channel[Build]:
    """Area grows evenly with the value. An agent with no value is hollow."""
    widths = np.sqrt(np.linspace(_LEAST_AREA, 1, STEPS)).round(2).tolist()
    builds = [*map(Build, widths), Build(0.3), Build(1.2), Build(0.8, hollow=True)]
    return channel_of(feature, Range.around(feature.numbers(survey.agents)), builds, survey)


def hollowing(flag: Feature, survey: Survey) -> Channel[Build]:
    """An agent is hollow while the flag is off."""
    return channel_of(flag, _flag(flag), [Build(hollow=True), Build(), Build(), Build()], survey)


@dataclass(frozen=True, slots=True)
class Layer:
    """A resource that shades its cells. A `whole` one is zero wherever a frame has none of it."""

    name: str
    scale: Range
    drawn: tuple[Style, ...]
    is_flag: bool
    whole: bool

    @property
    def bare_level(self) -> int | None:
        """The level of a cell that has none of it, unless that leaves the ground as it is."""
        level = int(self.scale.levels(np.zeros(1))[0])
        return level if self.whole and self.drawn[level].opacity else None


def layers_of(
    world: World, frames: Sequence[FrameColumns], resources: dict[str, Look]
) -> dict[str, Layer]:
    """The world's own layers, and any other resource that covers most of it."""
    layers, cells = {}, world.width * world.height
    for name, look in resources.items():
        found = [f.resources.quantity[f.resources.type.equals(name)] for f in frames]
        amounts, whole = np.concatenate([[], *found]), name in world.layers
        cover = max(map(len, found), default=0) / cells
        if whole or cover > 0.9 or (cover > 0.3 and (amounts != 1).any()):
            if not whole or min(map(len, found), default=0) < cells:
                amounts = np.append(amounts, 0)
            layers[name] = _layer(name, amounts, look.colour, whole=whole)
    return layers


def _layer(name: str, amounts: Floats, colour: str, *, whole: bool) -> Layer:
    """The least amount, or zero, is bare ground. Amounts below zero have a colour of their own."""
    scale, most = Range.around(amounts, may_be_log=False), RULES.cover_opacity
    shares = np.linspace(-1 if scale.is_signed else 0, 1, STEPS)
    shares = shares - 1 if scale.axis.end <= 0 else shares
    shades = [
        Style(colour if share >= 0 else palette.opposite(colour), None, round(abs(share) * most, 3))
        for share in shares.tolist()
    ]
    rare = [Style(each, None, 0.75) for each in (palette.BELOW, palette.ABOVE, palette.UNKNOWN)]
    return Layer(name, scale, (*shades, *rare), is_flag(amounts), whole)


def _flag(feature: Feature) -> Classes:
    return Classes((0, 1), (f"{feature.name} = 0", f"{feature.name} = 1"))


def _classes(feature: Feature, survey: Survey) -> Classes:
    """In the order in which they first appear, but for one that most agents start with."""
    texts = feature.texts(survey.agents)
    names = [name for name in names_in([texts]) if name is not None]
    counts = dict.fromkeys(names, 0) | dict(
        zip(texts.names, np.bincount(texts.codes).tolist(), strict=False)
    )
    names = sorted(names, key=lambda name: -counts[name])[:MOST_CLASSES]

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
