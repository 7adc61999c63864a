"""How a run's agents and goods look: one choice of colours, shapes and sizes for all pictures."""

import copy
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from vmt_assets.palette import (
    FAMILY_LOOKS,
    OTHER_COLOR,
    Look,
    agent_look,
    good_look,
    good_looks,
    legible_color,
)
from vmt_assets.themes import DARK, Theme
from vmt_recorder.economics import SAMPLES_PARAMETER, family_title
from vmt_recorder.model import (
    NO_AGENT,
    AgentColumns,
    Categorical,
    FrameColumns,
    Mask,
    Texts,
    metadata_names,
)
from vmt_recorder.run import RunReader
from vmt_view import encoding, kind_encodings
from vmt_view.choices import match_feature
from vmt_view.encoding import AgentSize, Channel, ResourceLayer, Style
from vmt_view.faces import apply_faces, read_face_rules
from vmt_view.features import FAMILY, KIND, Feature, distinct_texts
from vmt_view.scales import CategoryScale
from vmt_view.survey import AgentSubset, Survey, sample_frames
from vmt_view.titles import Titles
from vmt_view.zones_and_quotes import MAX_QUOTE_NAMES, read_zones

_MAX_GROUPS = 35
"""The number of distinct pairs of a colour and a shape."""
_LAYER_PREFIX = "layers."
_USUAL_FEATURE_COUNT = 20
_SIDE_LOOKS = replace(agent_look(0), color=DARK.first), replace(agent_look(1), color=DARK.gain)
"""Buyers and sellers have the colours of the demand and supply curves."""

T = TypeVar("T")


class Looks:
    """The colours, shapes and sizes of a run's agents and goods, chosen from a sample of frames.

    Agents fall into `groups`, by preference family or else by kind, and each group has a shape.
    Agents of the `ground_kinds` fill their cells and are called tiles; all others are walkers.
    `layers` are the resources that shade cells. `color_by` and `size_by` are the user's choices.
    With `others`, a colour means the same in all the runs.
    """

    def __init__(self, run: RunReader, *others: RunReader) -> None:
        runs, world = [sample_frames(each) for each in (run, *others)], run.world
        frames, survey = [frame for some in runs for frame in some], Survey.from_frames(runs)
        self.features, self.run_count = survey.features, len(runs)
        self.cell_count = world.width * world.height
        self.laid_out = bool(run.metadata.get("laid_out"))
        """Whether positions are only a layout, made for agents that have none of their own."""
        has_places = not self.laid_out and np.isfinite(survey.agents.x).any()
        self.has_space = bool(has_places or run.has_space)
        self.quote_names = metadata_names(run.metadata, "calls")[:MAX_QUOTE_NAMES]
        """The attributes and states that agents call out, such as a bid."""

        self.has_gains_in_money = run.market.utility_is_surplus
        self.face_rules = read_face_rules(run.metadata)
        sides = ("buyers", "sellers") if run.market.has_reservation_prices else ()
        self._side_looks = dict(zip(map(run.market.word, sides), _SIDE_LOOKS, strict=False))

        self.ground_kinds = () if self.laid_out else survey.ground_kinds(world)
        is_tile = self.tile_mask(survey.agents)
        self.walkers, self.tiles = survey.take(~is_tile), survey.take(is_tile)
        self.survey = survey
        self.population, self.walker_count = survey.population, self.walkers.population
        self.frame_size = self.population * (1 + len(self.features) // _USUAL_FEATURE_COUNT)
        """The cost of reading a frame, as a number of agents with few attributes."""
        families = distinct_texts([self.walkers.agents.family])
        kinds = distinct_texts([self.walkers.agents.kind])
        by_family = len(families) > 1 or (len(kinds) <= 1 and any(families))
        self.grouped_by = FAMILY if by_family else KIND
        self.groups = tuple(families if by_family else kinds)[:_MAX_GROUPS]

        self.titles = Titles(survey)

        resources = [str(name) for name in distinct_texts(frame.resources.type for frame in frames)]
        self.goods = tuple(dict.fromkeys([*world.goods, *resources, *world.layers]))
        self.good_looks = good_looks(self.goods)
        resource_looks = {name: self.good_looks[name] for name in (*resources, *world.layers)}
        self.layers = encoding.find_resource_layers(world, frames, resource_looks)
        self.zones = read_zones(run.metadata, self.good_looks)
        self._detect_contents(run, frames, survey)

        self.color_by: str | None = None
        self.size_by: str | None = None
        self._variants: dict[tuple[str | None, str | None], Looks] = {(None, None): self}
        # Other encodings start from a copy in which no property has been cached yet.
        self._uncached = copy.copy(self)

    def _detect_contents(self, run: RunReader, frames: list[FrameColumns], survey: Survey) -> None:
        """Set the flags that say what the run contains, such as `has_homes` and `is_economy`."""
        agents, goods = survey.agents, run.world.goods
        families = distinct_texts([self.walkers.agents.family])
        has_things = len(agents) or self.goods or self.zones or any(len(f.edges) for f in frames)
        self.has_only_series = run.has_agents and not has_things and bool(run.series_names())
        """Whether the model has series of its own, but nothing to draw in a world."""
        self.has_edges = any(len(frame.edges) for frame in frames)
        self.has_headings = bool(np.isfinite(self.walkers.agents.heading).any())
        self.has_homes = bool(np.isfinite(agents.home_x).any())
        self.has_targets = bool(np.isfinite(agents.target_x).any())
        self.has_partners = bool((agents.partner != NO_AGENT).any()) or any(families)
        holds_goods = len(goods) > 1 and sum(np.any(n) for n in agents.holdings().values()) > 1
        # Holdings are drawn as a ring of shares, which says nothing of one apple and 100 coins.
        self.has_holdings = holds_goods and not run.market.has_reservation_prices
        has_curves = SAMPLES_PARAMETER in agents.parameters or FAMILY_LOOKS.keys() & families
        self.has_preferences = len(goods) == 2 and bool(has_curves)
        has_trades = bool(run.markets) or any(len(frame.trades) for frame in frames)
        self.is_economy = bool(goods or np.isfinite(agents.utility).any()) or has_trades

    def with_encoding(self, color_by: str | None = None, size_by: str | None = None) -> "Looks":
        """Return a copy that colours and sizes agents by these features, or raise if unknown."""
        refusal = "Cannot {0} by “{1}”. To {0} by, this run has:".format
        color_by = match_feature(color_by, self.color_choices, refusal("colour", color_by))
        size_by = match_feature(size_by, self.size_choices, refusal("size", size_by))
        if (color_by, size_by) not in self._variants:
            variant = copy.copy(self._variants[None, None]._uncached)
            variant.color_by, variant.size_by = color_by, size_by
            self._variants[color_by, size_by] = variant
        return self._variants[color_by, size_by]

    @cached_property
    def color_choices(self) -> list[str]:
        """The names that a user may colour by: any feature, or one resource to show alone."""
        layers = [_LAYER_PREFIX + name for name in self.layers] if len(self.layers) > 1 else []
        return [*self.features, *layers]

    @cached_property
    def size_choices(self) -> list[str]:
        """The names of the numeric features, which a user may size agents by."""
        return [name for name, feature in self.features.items() if not feature.is_text]

    @property
    def chosen_features(self) -> list[Feature]:
        """The features that the user has chosen to colour by, and then to size by."""
        return [self.features[n] for n in (self.color_by, self.size_by) if n in self.features]

    @property
    def varying_features(self) -> list[Feature]:
        """The features in which agents differ from each other."""
        return list(self.walkers.variations | self.tiles.variations)

    @cached_property
    def plotted_feature(self) -> Feature | None:
        """The numeric feature to plot: the user's choice, or utility, or the most informative."""
        candidates = *self.chosen_features, *self._utility_and_varying_numbers
        return next((each for each in candidates if not each.is_text), None)

    @cached_property
    def numeric_features(self) -> list[Feature]:
        """The numeric features apart from positions and quotes, the most informative first."""
        numbers = (each for each in self.features.values() if not each.is_text)
        others = filter(self.walkers.is_informative, numbers)
        features = dict.fromkeys((*self._utility_and_varying_numbers, *others))
        return [each for each in features if each.name not in self.quote_names]

    @cached_property
    def _utility_and_varying_numbers(self) -> list[Feature]:
        utility = [each for each in self.features.values() if each.source == "utility"]
        return utility + self.walkers.measures() + self.tiles.measures()

    @cached_property
    def changing_states(self) -> list[Feature]:
        """The text and 0-or-1 features that change over time, those that the world shows first."""
        channels = *self.color_channels, *self.size_channels, self.tile_channel
        shown = [each.feature for each in channels if each]
        found = [
            feature
            for survey in (self.walkers, self.tiles)
            for feature, variation in survey.variations.items()
            if variation.changes and (variation.is_text or (variation.is_flag and feature in shown))
        ]
        return sorted(dict.fromkeys(found), key=lambda feature: feature not in shown)

    def channel_for(self, feature: Feature) -> Channel[Style]:
        """Return the mapping from a feature's values to the colours that agents get for them."""
        for channel in (*self.color_channels, self.tile_channel):
            if channel and channel.feature == feature:
                return channel
        looks = self.with_encoding(feature.name)
        is_for_walkers = looks.color_channel.feature == feature
        return looks.color_channel if is_for_walkers else looks.tile_channel or looks.color_channel

    def part_for(self, channel: Channel[Style]) -> AgentSubset:
        """Return which agents a colour mapping is for: those that fill cells, or the others."""
        is_ground = bool(self.ground_kinds) and channel.outputs[0].sprite is None
        return AgentSubset(self.ground_kinds, is_ground)

    @cached_property
    def color_channels(self) -> tuple[Channel[Style], ...]:
        """The mappings from values to the colours of agents drawn as sprites: one, or by kind."""
        chosen = self.walkers.find_feature(self.color_by)
        if chosen is None and self._default_colors:
            choices = kind_encodings.with_other_kinds(self._default_colors, self.walkers)
            return kind_encodings.encode_by_kind(choices, self.walkers, encoding.encode_color)
        feature = chosen or self._default_color_feature
        if (feature.source, feature.key) == (self.grouped_by.source, ""):
            return (self.shape_channel,)
        return self._encode_chosen(feature, self.walkers, encoding.encode_color)

    @property
    def color_channel(self) -> Channel[Style]:
        """The first of `color_channels`, which is that of the most numerous kind."""
        return self.color_channels[0]

    @cached_property
    def shape_channel(self) -> Channel[Style]:
        """The mapping from each group of agents (a kind or family) to a sprite and a colour."""
        categories = CategoryScale(self.groups, tuple(map(self.group_title, self.groups)))
        styles = [Style(look.color, look.sprite) for look in map(self.group_look, self.groups)]
        styles += encoding.fallback_styles()
        return encoding.make_channel(self.grouped_by, categories, styles, self.walkers)

    @cached_property
    def tile_channel(self) -> Channel[Style] | None:
        """The mapping from values to colours for agents that fill cells, or None if none do."""
        if not self.ground_kinds:
            return None
        chosen = self.tiles.find_feature(self.color_by)
        if chosen not in self.tiles.variations and self.walkers.find_feature(self.color_by):
            chosen = None
        feature = chosen or self.tiles.most_informative() or KIND
        return encoding.encode_cell_color(feature, self.tiles, is_walked_on=bool(self.groups))

    @cached_property
    def size_channels(self) -> tuple[Channel[AgentSize], ...]:
        """The mappings from values to agents' sizes, if any. By default 0 may mean hollow."""
        if self.size_by is not None:
            survey = self.tiles if self.sizes_tiles else self.walkers
            return self._encode_chosen(self.features[self.size_by], survey, encoding.encode_size)
        if self._default_colors:
            sizes = kind_encodings.default_sizes(self.walkers, self._default_colors)
            return kind_encodings.encode_by_kind(
                sizes, self.walkers, encoding.encode_size_or_hollow
            )
        if self._has_preference_families or self.quote_names or self._default_color_feature != KIND:
            return ()
        for feature, variation in self.walkers.variations.items():
            if variation.changes and variation.is_flag and feature.source != "links":
                return (encoding.encode_hollow(feature, self.walkers),)
        return ()

    def _encode_chosen(
        self, feature: Feature, survey: Survey, encode: Callable[[Feature, Survey], Channel[T]]
    ) -> tuple[Channel[T], ...]:
        """Encode a feature on one scale, unless that would flatten a kind."""
        if self.grouped_by == KIND and len(kinds := survey.kinds_with(feature)) > 1:
            channels = kind_encodings.encode_by_kind(dict.fromkeys(kinds, feature), survey, encode)
            if len(channels) > 1:
                return channels
        return (encode(feature, survey),)

    @cached_property
    def _default_colors(self) -> kind_encodings.Choices:
        """What colours each kind in a run with no space, where shape and place show the kind."""
        if self.has_space or self.grouped_by != KIND:
            return {}
        return kind_encodings.default_colors(self.walkers)

    @cached_property
    def sizes_tiles(self) -> bool:
        """Whether the feature chosen for size applies to the agents that fill cells."""
        return self.size_by is not None and not self.walkers.find_feature(self.size_by)

    @property
    def shown_layers(self) -> list[ResourceLayer]:
        """The resources to draw as shaded cells: the one that the user chose, or else all."""
        alone = [v for name, v in self.layers.items() if _LAYER_PREFIX + name == self.color_by]
        return alone or list(self.layers.values())

    @property
    def has_darts(self) -> bool:
        """Whether agents are drawn as arrowheads along their heading, in place of sprites."""
        return self.has_headings and len(self.groups) == 1 and not self.has_holdings

    def tile_mask(self, agents: AgentColumns) -> Mask:
        """Return a mask of the agents that fill their cells."""
        if not self.ground_kinds:
            return np.zeros(len(agents), np.bool_)
        return agents.kind.equals(*self.ground_kinds)

    def styles(self, agents: AgentColumns) -> Categorical[Style]:
        """Return each agent's sprite and colour."""
        codes = encoding.joined_levels(self.color_channels, agents)
        if self.shapes_differ:
            codes += self.shape_channel.levels(agents) * len(self._colors)
        if self.tile_channel is None:
            return Categorical(codes, self._styles)
        tiles = self.tile_channel.levels(agents) + len(self._styles)
        codes = np.where(self.tile_mask(agents), tiles, codes)
        return Categorical(codes, self._styles + self.tile_channel.outputs)

    def faces(self, agents: AgentColumns) -> Categorical[Style]:
        """Return each agent's colour, and its sprite with the expression that it has now."""
        return apply_faces(self.styles(agents), agents, self.face_rules)

    def pair_colors(self, one: str | None, other: str | None, theme: Theme) -> tuple[str, str]:
        """Return the colours of two agents' curves and rings, given the names of their groups.

        They are the agents' own colours, unless those are alike or stand for something else.
        """
        first, second = (self.group_look(group).color for group in (one, other))
        if first == second or self.color_channel is not self.shape_channel:
            return theme.first, theme.second
        return legible_color(first, theme.panel), legible_color(second, theme.panel)

    def agent_sizes(self, agents: AgentColumns) -> Categorical[AgentSize]:
        """Return each agent's relative size, and whether it is hollow."""
        if not self.size_channels:
            return Categorical.constant(AgentSize(), len(agents))
        levels = encoding.joined_levels(self.size_channels, agents)
        sizes = [size for channel in self.size_channels for size in channel.outputs]
        levels[self.tile_mask(agents) != self.sizes_tiles] = len(sizes)
        return Categorical(levels, (*sizes, AgentSize()))

    def groups_of(self, agents: AgentColumns) -> Texts:
        """Return the name of each agent's group: its preference family, or else its kind."""
        return self.grouped_by.texts(agents)

    def group_look(self, group: str | None) -> Look:
        """Return the colour and sprite of a group of agents (a kind or a preference family)."""
        if group not in self.groups:
            return replace(agent_look(0), color=OTHER_COLOR)
        if self.grouped_by == KIND:
            if self._side_looks.keys() <= set(self.groups) and self._side_looks:
                others = [name for name in self.groups if name not in self._side_looks]
                return self._side_looks.get(group or "") or agent_look(2 + others.index(group))
            index = self.groups.index(group)
            # Skip the second look, which is green, because the ground may be green too.
            return agent_look(index + (index > 0 and bool(self.ground_kinds)))
        others = [name for name in self.groups if name not in FAMILY_LOOKS]
        return FAMILY_LOOKS.get(group or "") or agent_look(len(FAMILY_LOOKS) + others.index(group))

    def group_title(self, group: str | None) -> str:
        """Return the name that the legend gives a group of agents."""
        if group is None:
            return "agents" if len(self.groups) <= 1 else "others"
        return family_title(group) if self.grouped_by == FAMILY else self.titles.kind(group)

    def good_look(self, name: str | None) -> Look:
        """Return the colour and sprite of the named good."""
        return self.good_looks.get(name or "") or good_look(name or "", self.good_looks.values())

    @property
    def shapes_differ(self) -> bool:
        """Whether an agent has its group's shape, and not the one that goes with its colour."""
        has_shapes = len(self.groups) > 1 or self._has_preference_families
        return has_shapes and self.color_channel is not self.shape_channel

    @cached_property
    def _styles(self) -> tuple[Style, ...]:
        """Every combination of sprite and colour that an agent drawn as a sprite can have."""
        if not self.shapes_differ:
            return self._colors
        shapes, colors = self.shape_channel.outputs, self._colors
        return tuple(each._replace(sprite=shape.sprite) for shape in shapes for each in colors)

    @cached_property
    def _colors(self) -> tuple[Style, ...]:
        """The styles of all the colour channels, and then that of a kind which has no channel."""
        styles = tuple(style for channel in self.color_channels for style in channel.outputs)
        return (*styles, encoding.fallback_styles()[-1]) if self.color_channel.kinds else styles

    @property
    def _has_preference_families(self) -> bool:
        return self.features.get("family") == FAMILY

    @cached_property
    def _default_color_feature(self) -> Feature:
        by_group = self._has_preference_families or self.quote_names
        best = None if by_group or not self.has_space else self.walkers.most_informative()
        # A colour ramp could not be told from those of the layers.
        if best and (not self.layers or best.is_text or self.walkers.variations[best].is_flag):
            return best
        return self.grouped_by
