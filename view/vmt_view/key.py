"""The entries of a world's legend: what its colours, shapes and sizes mean."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from vmt_assets.palette import NEUTRAL_COLOR, UNKNOWN_COLOR, agent_look
from vmt_recorder.model import AgentColumns, FrameColumns
from vmt_recorder.wording import format_count
from vmt_view.encoding import AgentSize, Channel, ResourceLayer, Style, distinct_levels
from vmt_view.features import distinct_texts
from vmt_view.looks import Looks
from vmt_view.scales import LEVEL_COUNT, CategoryScale, NumericScale

_MAX_ENTRIES_PER_GROUP = 7
_MAX_TICKS = 6
_MAX_NAMED_VALUES = 3
_NORMAL_SIZE = AgentSize()


@dataclass(frozen=True, slots=True)
class Swatch:
    """A legend entry with a sample before its text. Without a `style`, it is only text."""

    text: str
    style: Style | None = None
    build: AgentSize = _NORMAL_SIZE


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
    """Return legend entries for what is in this frame, but is not in the run's own legend."""
    return frame_color_entries(looks, frame) + frame_size_entries(looks, frame)


@lru_cache(maxsize=4)
def color_entries(looks: Looks) -> tuple[LegendEntry, ...]:
    """Return the legend entries for the colours and shapes of agents, layers and goods."""
    entries: list[LegendEntry] = []
    if looks.color_channel is looks.shape_channel:
        entries += _truncate(_category_swatches(looks, looks.shape_channel), "kind")
    else:
        entries += _shape_entries(looks) + _channel_entries(looks, looks.color_channel)
    if looks.tile_channel is not None:
        entries += _channel_entries(looks, looks.tile_channel)
    entries += _truncate([_layer_entry(looks, each) for each in looks.shown_layers], "layer")
    zones = dict.fromkeys(Swatch(zone.name, zone.style) for zone in looks.zones)
    entries += _truncate([*zones], "zone")
    held = [name for name in looks.goods if name not in looks.layers or looks.has_holdings]
    goods = [
        Swatch(name, Style(looks.good_look(name).color, looks.good_look(name).sprite))
        for name in held
    ]
    entries += _truncate(goods, "good")
    return (*entries, Swatch("Positions are only a layout")) if looks.laid_out else tuple(entries)


@lru_cache(maxsize=4)
def size_entries(looks: Looks) -> tuple[LegendEntry, ...]:
    """Return the legend entries for agents' sizes, and for hollow agents."""
    if (channel := looks.size_channel) is None:
        return ()
    scale, sample = channel.scale, _legend_style(looks, Style(NEUTRAL_COLOR, agent_look(0).sprite))
    if isinstance(scale, CategoryScale):
        return (Swatch(scale.titles[0], sample, channel.outputs[0]),)
    sizes = [
        Swatch(text, sample, channel.outputs[round(fraction * (LEVEL_COUNT - 1))])
        for fraction, text in scale.ticks(5)
    ]
    heading = Swatch(f"{_scale_title(channel.feature.name, scale)}:")
    return heading, *sizes, *_outlier_size_entries(looks, channel, channel.sampled_levels)


def frame_color_entries(looks: Looks, frame: FrameColumns) -> list[LegendEntry]:
    """Return entries for the colours in this frame that the run's legend lacks."""
    entries: list[LegendEntry] = []
    tiles = looks.tile_mask(frame.agents)
    for channel, rows in ((looks.color_channel, ~tiles), (looks.tile_channel, tiles)):
        if channel and (
            levels := distinct_levels(channel.levels(frame.agents)[rows]) - channel.sampled_levels
        ):
            entries += _outlier_entries(looks, channel, levels, frame.agents.take(rows))
    for layer in looks.shown_layers:
        amounts = frame.resources.quantity[frame.resources.type.equals(layer.name)]
        levels = distinct_levels(layer.scale.levels(amounts))
        if len(amounts) < looks.cell_count and layer.empty_cell_level is not None:
            levels |= {layer.empty_cell_level}
        titles = enumerate(layer.scale.outlier_titles(layer.name), LEVEL_COUNT)
        entries += [Swatch(text, layer.styles[level]) for level, text in titles if level in levels]
    return entries


def frame_size_entries(looks: Looks, frame: FrameColumns) -> list[LegendEntry]:
    """Return entries for the sizes in this frame that the run's legend lacks."""
    if (channel := looks.size_channel) is None or isinstance(channel.scale, CategoryScale):
        return []
    levels = channel.levels(frame.agents)[looks.tile_mask(frame.agents) == looks.sizes_tiles]
    rare = distinct_levels(levels) - channel.sampled_levels
    return list(_outlier_size_entries(looks, channel, rare)) if rare else []


def _shape_entries(looks: Looks) -> list[LegendEntry]:
    """Return an entry for each group's shape, for when colour means something else.

    A group in which no agent has the colouring feature is shown in grey.
    """
    if len(looks.groups) < 2:
        return []
    agents = looks.walkers.agents
    valued = distinct_texts(
        [looks.groups_of(agents).take(looks.color_channel.feature.has_value(agents))]
    )
    shapes = [
        Swatch(
            looks.group_title(group),
            Style(NEUTRAL_COLOR if group in valued else UNKNOWN_COLOR, style.sprite),
        )
        for group, style in zip(looks.groups, looks.shape_channel.outputs, strict=False)
    ]
    return _truncate(shapes, "kind")


def _channel_entries(looks: Looks, channel: Channel[Style]) -> list[LegendEntry]:
    name, scale = channel.feature.name, channel.scale
    entries: list[LegendEntry] = []
    if isinstance(scale, NumericScale):
        entries.append(
            ColorBar(
                _scale_title(name, scale), channel.outputs[:LEVEL_COUNT], scale.ticks(_MAX_TICKS)
            )
        )
    else:
        entries += [Swatch(f"{name}:")] if channel.feature.source == "states" else []
        entries += _category_swatches(looks, channel)
    is_shown = channel is looks.color_channel and _groups_explain_missing_values(looks)
    return entries + _outlier_entries(
        looks,
        channel,
        channel.sampled_levels - {len(channel.outputs) - 1} if is_shown else channel.sampled_levels,
    )


def _groups_explain_missing_values(looks: Looks) -> bool:
    """Return True if every uncoloured agent is in a group that the legend shows in grey."""
    agents = looks.walkers.agents
    groups, known = looks.groups_of(agents), looks.color_channel.feature.has_value(agents)
    with_value, without = (set(distinct_texts([groups.take(rows)])) for rows in (known, ~known))
    return 1 < len(looks.groups) <= _MAX_ENTRIES_PER_GROUP and not with_value & without


def _category_swatches(looks: Looks, channel: Channel[Style]) -> list[Swatch]:
    titles = channel.scale.titles if isinstance(channel.scale, CategoryScale) else ()
    styles = [_legend_style(looks, style, channel) for style in channel.outputs]
    return [Swatch(title, style) for title, style in zip(titles, styles, strict=False)]


def _legend_style(looks: Looks, style: Style, channel: Channel[Style] | None = None) -> Style:
    """Return a style as the legend shows it: as a dart, or as a circle if shapes mean groups."""
    if style.sprite is not None and looks.has_darts:
        return style._replace(sprite="dart")
    is_color_alone = channel is looks.color_channel and looks.shapes_differ
    return style._replace(sprite="good-circle") if is_color_alone else style


def _outlier_entries(
    looks: Looks,
    channel: Channel[Style],
    levels: frozenset[int],
    agents: AgentColumns | None = None,
) -> list[LegendEntry]:
    """Return entries for those of `levels` that stand for out-of-range or missing values."""
    scale, feature = channel.scale, channel.feature
    if max(levels, default=0) < scale.regular_count:
        return []
    titles = dict(enumerate(scale.outlier_titles(feature.name), scale.regular_count))
    if agents is not None and feature.is_text and scale.regular_count in levels:
        names = distinct_texts(
            [feature.texts(agents).take(channel.levels(agents) == scale.regular_count)]
        )
        if len(names) <= _MAX_NAMED_VALUES:
            titles[scale.regular_count] = " or ".join(map(str, names))
    styles = {level: _legend_style(looks, channel.outputs[level], channel) for level in titles}
    return [Swatch(text, styles[level]) for level, text in titles.items() if level in levels]


def _outlier_size_entries(
    looks: Looks, channel: Channel[AgentSize], levels: frozenset[int]
) -> Iterator[Swatch]:
    sample = _legend_style(looks, Style(NEUTRAL_COLOR, agent_look(0).sprite))
    for level, text in enumerate(channel.scale.outlier_titles(channel.feature.name), LEVEL_COUNT):
        if level in levels:
            yield Swatch(text, sample, channel.outputs[level])


def _layer_entry(looks: Looks, layer: ResourceLayer) -> LegendEntry:
    text = f"{layer.name} in a cell" if layer.name in looks.features else layer.name
    if layer.is_flag:
        return Swatch(text, layer.styles[LEVEL_COUNT - 1])
    return ColorBar(text, layer.styles[:LEVEL_COUNT], layer.scale.ticks(_MAX_TICKS))


def _scale_title(name: str, scale: NumericScale) -> str:
    return f"{name} (log scale)" if scale.axis.log else name


def _truncate(entries: Sequence[LegendEntry], noun: str) -> list[LegendEntry]:
    """Return the first few entries, and then one that says how many more there are."""
    more = len(entries) - _MAX_ENTRIES_PER_GROUP
    rest = [Swatch(f"and {format_count(more, f'more {noun}')}")] if more > 0 else []
    return [*entries[:_MAX_ENTRIES_PER_GROUP], *rest]
