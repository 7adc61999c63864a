"""The entries of a world's legend: what its colours, shapes and sizes mean."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from vmt_assets.palette import NEUTRAL_COLOR, UNKNOWN_COLOR, agent_look
from vmt_recorder.model import AgentColumns, FrameColumns, Mask
from vmt_recorder.wording import format_count
from vmt_view.axes import tick_fractions
from vmt_view.encoding import AgentSize, Channel, ResourceLayer, Style, distinct_levels
from vmt_view.features import distinct_texts
from vmt_view.looks import Looks
from vmt_view.scales import LEVEL_COUNT, CategoryScale, NumericScale, Scale

_MAX_ENTRIES_PER_GROUP = 7
_MAX_TICKS = 6
_MAX_NAMED_VALUES = 3
_LONG_NAME = 14
_NORMAL_SIZE = AgentSize()


@dataclass(frozen=True, slots=True)
class Swatch:
    """A legend entry with a sample before its text. Without a `style`, it is only text.

    One that is `under_heading` belongs with the heading before it, such as "wage:".
    """

    text: str
    style: Style | None = None
    size: AgentSize = _NORMAL_SIZE
    under_heading: bool = False


@dataclass(frozen=True, slots=True)
class ColorBar:
    """A legend entry with a colour bar. Each tick is a fraction along the bar, and its label."""

    text: str
    styles: tuple[Style, ...]
    ticks: tuple[tuple[float, str], ...]


LegendEntry = Swatch | ColorBar


def run_entries(looks: Looks) -> tuple[LegendEntry, ...]:
    """Return the legend entries that hold for the whole run."""
    return *color_entries(looks), *size_entries(looks)


def frame_entries(looks: Looks, frame: FrameColumns) -> list[LegendEntry]:
    """Return legend entries for rare values in this frame that the whole-run legend lacks."""
    return frame_color_entries(looks, frame) + frame_size_entries(looks, frame)


@lru_cache(maxsize=4)
def color_entries(looks: Looks) -> tuple[LegendEntry, ...]:
    """Return the legend entries for the colours and shapes of agents, layers and goods."""
    entries: list[LegendEntry] = []
    if looks.color_channel is looks.shape_channel:
        entries += _truncate(_category_swatches(looks, looks.shape_channel), "kind")
    else:
        entries += _shape_entries(looks)
        entries += [each for c in looks.color_channels for each in _channel_entries(looks, c)]
    if looks.tile_channel is not None:
        entries += _channel_entries(looks, looks.tile_channel)
    entries += _truncate([_layer_entry(looks, each) for each in looks.shown_layers], "layer")
    zones = dict.fromkeys(Swatch(zone.name, zone.style) for zone in looks.zones)
    entries += _truncate([*zones], "zone")
    held = [name for name in looks.goods if name not in looks.layers or looks.has_holdings]
    good_looks = {name: looks.good_look(name) for name in held}
    goods = [Swatch(name, Style(look.color, look.sprite)) for name, look in good_looks.items()]
    entries += _truncate(goods, "good")
    return (*entries, Swatch("Positions are only a layout")) if looks.laid_out else tuple(entries)


@lru_cache(maxsize=4)
def size_entries(looks: Looks) -> tuple[LegendEntry, ...]:
    """Return the legend entries for agents' sizes, and for hollow agents."""
    return tuple(each for channel in looks.size_channels for each in _size_swatches(looks, channel))


def _size_swatches(looks: Looks, channel: Channel[AgentSize]) -> list[Swatch]:
    """Return the entries for one feature's sizes. Those of only some kinds show just the ends."""
    if isinstance(scale := channel.scale, CategoryScale):
        return [_size_swatch(looks, scale.titles[0], channel.outputs[0])]
    ticks = tick_fractions(scale.axis, 5)
    sizes = [
        _size_swatch(looks, text, channel.outputs[round(fraction * (LEVEL_COUNT - 1))])
        for fraction, text in ((ticks[0], ticks[-1]) if channel.kinds else ticks)
    ]
    name = _channel_name(looks, channel)
    outliers = _outlier_titles(scale, name, channel.sampled_levels)
    sizes += [_size_swatch(looks, text, channel.outputs[n]) for n, text in outliers.items()]
    return _with_heading(_scale_title(name, scale), sizes)


def _with_heading(heading: str, swatches: list[Swatch]) -> list[Swatch]:
    return [Swatch(f"{heading}:"), *(replace(each, under_heading=True) for each in swatches)]


def frame_color_entries(looks: Looks, frame: FrameColumns) -> list[LegendEntry]:
    """Return entries for the colours in this frame that the run's legend lacks."""
    entries: list[LegendEntry] = []
    tiles = looks.tile_mask(frame.agents)
    walkers = [(each, ~tiles & each.applies_to(frame.agents)) for each in looks.color_channels]
    for channel, rows in (*walkers, (looks.tile_channel, tiles)):
        if channel and (rare := _unsampled_levels(channel, frame.agents, rows)):
            entries += _outlier_entries(looks, channel, rare, frame.agents.take(rows))
    for layer in looks.shown_layers:
        amounts = frame.resources.quantity[frame.resources.type.equals(layer.name)]
        levels = distinct_levels(layer.scale.levels(amounts))
        if len(amounts) < looks.cell_count and layer.empty_cell_level is not None:
            levels |= {layer.empty_cell_level}
        outliers = _outlier_titles(layer.scale, layer.name, levels)
        entries += [Swatch(text, layer.styles[level]) for level, text in outliers.items()]
    return entries


def frame_size_entries(looks: Looks, frame: FrameColumns) -> list[LegendEntry]:
    """Return entries for the sizes in this frame that the run's legend lacks."""
    entries: list[LegendEntry] = []
    rows = looks.tile_mask(frame.agents) == looks.sizes_tiles
    for channel in looks.size_channels:
        if isinstance(channel.scale, NumericScale):
            rare = _unsampled_levels(channel, frame.agents, rows & channel.applies_to(frame.agents))
            outliers = _outlier_titles(channel.scale, _channel_name(looks, channel), rare)
            entries += [_size_swatch(looks, outliers[n], channel.outputs[n]) for n in outliers]
    return entries


def _channel_name(looks: Looks, channel: Channel[Any]) -> str:
    """Return a feature's name, with the kinds that a scale is for unless it is for them all."""
    return looks.titles.feature(channel.feature, channel.kinds)


def _shape_entries(looks: Looks) -> list[LegendEntry]:
    """Return an entry for each group's shape, in grey if none of its agents has a colour."""
    if len(looks.groups) < 2:
        return []
    colored, entries = _groups_by_color(looks)[0], []
    for group, style in zip(looks.groups, looks.shape_channel.outputs, strict=False):
        color = NEUTRAL_COLOR if group in colored else UNKNOWN_COLOR
        entries.append(Swatch(looks.group_title(group), Style(color, style.sprite)))
    return _truncate(entries, "kind")


def _channel_entries(looks: Looks, channel: Channel[Style]) -> list[LegendEntry]:
    """Return the colour bar or swatches that explain one feature's colours in the legend."""
    name, scale, levels = _channel_name(looks, channel), channel.scale, channel.sampled_levels
    if channel is not looks.tile_channel and 1 < len(looks.groups) <= _MAX_ENTRIES_PER_GROUP:
        colored, uncolored = _groups_by_color(looks)
        # The grey shapes of whole groups explain the missing values already.
        if colored.isdisjoint(uncolored):
            levels -= {len(channel.outputs) - 1}
    swatches = _category_swatches(looks, channel) + _outlier_entries(looks, channel, levels)
    if isinstance(scale, NumericScale):
        styles, ticks = channel.outputs[:LEVEL_COUNT], tick_fractions(scale.axis, _MAX_TICKS)
        return [ColorBar(_scale_title(name, scale), styles, ticks), *swatches]
    return [*(_with_heading(name, swatches) if channel.feature.source == "states" else swatches)]


def _groups_by_color(looks: Looks) -> list[set[str | None]]:
    """Return the groups of the agents that have a value to colour by, and those of the rest."""
    agents = looks.walkers.agents
    masks = [c.feature.has_value(agents) & c.applies_to(agents) for c in looks.color_channels]
    groups, known = looks.groups_of(agents), np.any(masks, axis=0)
    return [set(distinct_texts([groups.take(rows)])) for rows in (known, ~known)]


def _category_swatches(looks: Looks, channel: Channel[Style]) -> list[Swatch]:
    """Return a legend entry for each category that is coloured, or none for a numeric scale."""
    titles = channel.scale.titles if isinstance(channel.scale, CategoryScale) else ()
    styles = [_legend_style(looks, style, channel) for style in channel.outputs]
    return [Swatch(title, style) for title, style in zip(titles, styles, strict=False)]


def _legend_style(looks: Looks, style: Style, channel: Channel[Style] | None = None) -> Style:
    """Return a style with the legend's sprite: an arrowhead, or a circle for a colour alone."""
    if style.sprite is not None and looks.has_darts:
        return style._replace(sprite="dart")
    is_color_alone = looks.shapes_differ and any(channel is c for c in looks.color_channels)
    return style._replace(sprite="good-circle") if is_color_alone else style


def _size_swatch(looks: Looks, text: str, size: AgentSize) -> Swatch:
    """Return a legend entry that shows a neutral agent at this size, beside `text`."""
    return Swatch(text, _legend_style(looks, Style(NEUTRAL_COLOR, agent_look(0).sprite)), size)


def _unsampled_levels(channel: Channel[Any], agents: AgentColumns, rows: Mask) -> frozenset[int]:
    """Return the colour or size bins that these agents fall in, but no sampled frame had."""
    return distinct_levels(channel.levels(agents)[rows]) - channel.sampled_levels


def _outlier_titles(scale: Scale, name: str, levels: Set[int]) -> dict[int, str]:
    """Return the text for each of `levels` that stands for an out-of-range or missing value."""
    titles = enumerate(scale.outlier_titles(name), scale.regular_count)
    return {level: text for level, text in titles if level in levels}


def _outlier_entries(
    looks: Looks, channel: Channel[Style], levels: Set[int], agents: AgentColumns | None = None
) -> list[Swatch]:
    """Return a legend entry for each bin in `levels` that is for unusual or missing values."""
    feature, other = channel.feature, channel.scale.regular_count
    titles = _outlier_titles(channel.scale, _channel_name(looks, channel), levels)
    if agents is not None and feature.is_text and other in titles:
        names = distinct_texts([feature.texts(agents).take(channel.levels(agents) == other)])
        if len(names) <= _MAX_NAMED_VALUES:
            titles[other] = " or ".join(map(str, names))
    return [Swatch(titles[n], _legend_style(looks, channel.outputs[n], channel)) for n in titles]


def _layer_entry(looks: Looks, layer: ResourceLayer) -> LegendEntry:
    """Return the colour bar or swatch for a resource that is drawn by shading cells."""
    text = f"{layer.name} in a cell" if layer.name in looks.features else layer.name
    if layer.is_flag:
        return Swatch(text, layer.styles[LEVEL_COUNT - 1])
    return ColorBar(text, layer.styles[:LEVEL_COUNT], tick_fractions(layer.scale.axis, _MAX_TICKS))


def _scale_title(name: str, scale: NumericScale) -> str:
    """Return a feature's name for the legend, with "(log scale)" added if that applies."""
    if not scale.axis.log:
        return name
    return f"{name} (log scale)" if len(name) < _LONG_NAME else f"{name} (log)"


def _truncate(entries: Sequence[LegendEntry], noun: str) -> list[LegendEntry]:
    """Return the first few entries, and then one that says how many more there are."""
    more = len(entries) - _MAX_ENTRIES_PER_GROUP
    rest = [Swatch(f"and {format_count(more, f'more {noun}')}")] if more > 0 else []
    return [*entries[:_MAX_ENTRIES_PER_GROUP], *rest]
