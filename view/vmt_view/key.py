"""The entries of a world's legend: what its colours, shapes and sizes mean."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from vmt_assets.palette import NEUTRAL, UNKNOWN, agent_look
from vmt_recorder.model.columns import AgentColumns, FrameColumns
from vmt_recorder.wording import counted
from vmt_view.encoding import Build, Channel, Layer, Style, distinct_levels
from vmt_view.features import names_in
from vmt_view.looks import Looks
from vmt_view.scales import STEPS, Classes, Range

_MAX_ENTRIES_PER_GROUP = 7
_MAX_TICKS = 6
_MAX_NAMED_VALUES = 3
_NORMAL_SIZE = Build()


@dataclass(frozen=True, slots=True)
class Swatch:
    """A legend entry with a sample before its text. Without a `style`, it is only text."""

    text: str
    style: Style | None = None
    build: Build = _NORMAL_SIZE


@dataclass(frozen=True, slots=True)
class Bar:
    """A legend entry with a colour bar. Each tick is a fraction along the bar, and its label."""

    text: str
    styles: tuple[Style, ...]
    ticks: tuple[tuple[float, str], ...]


Entry = Swatch | Bar


def usual_key(looks: Looks) -> tuple[Entry, ...]:
    """Return the legend entries that hold for the whole run."""
    return *colour_key(looks), *size_key(looks)


def rare_key(looks: Looks, frame: FrameColumns) -> list[Entry]:
    """Return legend entries for what is in this frame, but is not in the run's own legend."""
    return rare_colours(looks, frame) + rare_sizes(looks, frame)


@lru_cache(maxsize=4)
def colour_key(looks: Looks) -> tuple[Entry, ...]:
    """Return the legend entries for the colours and shapes of agents, layers and goods."""
    entries: list[Entry] = []
    if looks.colour is looks.shape:
        entries += _truncate(_category_swatches(looks, looks.shape), "kind")
    else:
        entries += _shape_entries(looks) + _channel_entries(looks, looks.colour)
    if looks.ground is not None:
        entries += _channel_entries(looks, looks.ground)
    entries += _truncate([_layer_entry(looks, each) for each in looks.shown_layers], "layer")
    zones = dict.fromkeys(Swatch(zone.name, zone.style) for zone in looks.zones)
    entries += _truncate([*zones], "zone")
    held = [name for name in looks.goods if name not in looks.layers or looks.has_holdings]
    goods = [Swatch(name, Style(looks.good(name).colour, looks.good(name).sprite)) for name in held]
    entries += _truncate(goods, "good")
    return (*entries, Swatch("Positions are only a layout")) if looks.laid_out else tuple(entries)


@lru_cache(maxsize=4)
def size_key(looks: Looks) -> tuple[Entry, ...]:
    """Return the legend entries for agents' sizes, and for hollow agents."""
    if (channel := looks.build) is None:
        return ()
    scale, sample = channel.scale, _legend_style(looks, Style(NEUTRAL, agent_look(0).sprite))
    if isinstance(scale, Classes):
        return (Swatch(scale.titles[0], sample, channel.drawn[0]),)
    sizes = [
        Swatch(text, sample, channel.drawn[round(fraction * (STEPS - 1))])
        for fraction, text in scale.ticks(5)
    ]
    heading = Swatch(f"{_scale_title(channel.feature.name, scale)}:")
    return heading, *sizes, *_outlier_size_entries(looks, channel, channel.seen)


def rare_colours(looks: Looks, frame: FrameColumns) -> list[Entry]:
    """Return entries for the colours in this frame that the run's legend lacks."""
    entries: list[Entry] = []
    tiles = looks.on_ground(frame.agents)
    for channel, rows in ((looks.colour, ~tiles), (looks.ground, tiles)):
        if channel and (
            levels := distinct_levels(channel.levels(frame.agents)[rows]) - channel.seen
        ):
            entries += _outlier_entries(looks, channel, levels, frame.agents.take(rows))
    for layer in looks.shown_layers:
        amounts = frame.resources.quantity[frame.resources.type.equals(layer.name)]
        levels = distinct_levels(layer.scale.levels(amounts))
        if len(amounts) < looks.cells and layer.bare_level is not None:
            levels |= {layer.bare_level}
        titles = enumerate(layer.scale.rare_titles(layer.name), STEPS)
        entries += [Swatch(text, layer.drawn[level]) for level, text in titles if level in levels]
    return entries


def rare_sizes(looks: Looks, frame: FrameColumns) -> list[Entry]:
    """Return entries for the sizes in this frame that the run's legend lacks."""
    if (channel := looks.build) is None or isinstance(channel.scale, Classes):
        return []
    levels = channel.levels(frame.agents)[looks.on_ground(frame.agents) == looks.sizes_ground]
    rare = distinct_levels(levels) - channel.seen
    return list(_outlier_size_entries(looks, channel, rare)) if rare else []


def _shape_entries(looks: Looks) -> list[Entry]:
    """Return an entry for each group's shape, for when colour means something else.

    A group in which no agent has the colouring feature is shown in grey.
    """
    if len(looks.groups) < 2:
        return []
    agents = looks.walkers.agents
    valued = names_in([looks.groups_of(agents).take(looks.colour.feature.known(agents))])
    shapes = [
        Swatch(looks.title(group), Style(NEUTRAL if group in valued else UNKNOWN, style.sprite))
        for group, style in zip(looks.groups, looks.shape.drawn, strict=False)
    ]
    return _truncate(shapes, "kind")


def _channel_entries(looks: Looks, channel: Channel[Style]) -> list[Entry]:
    name, scale = channel.feature.name, channel.scale
    entries: list[Entry] = []
    if isinstance(scale, Range):
        entries.append(
            Bar(_scale_title(name, scale), channel.drawn[:STEPS], scale.ticks(_MAX_TICKS))
        )
    else:
        entries += [Swatch(f"{name}:")] if channel.feature.source == "states" else []
        entries += _category_swatches(looks, channel)
    is_shown = channel is looks.colour and _groups_explain_missing_values(looks)
    return entries + _outlier_entries(
        looks, channel, channel.seen - {len(channel.drawn) - 1} if is_shown else channel.seen
    )


def _groups_explain_missing_values(looks: Looks) -> bool:
    """Return True if every uncoloured agent is in a group that the legend shows in grey."""
    agents = looks.walkers.agents
    groups, known = looks.groups_of(agents), looks.colour.feature.known(agents)
    with_value, without = (set(names_in([groups.take(rows)])) for rows in (known, ~known))
    return 1 < len(looks.groups) <= _MAX_ENTRIES_PER_GROUP and not with_value & without


def _category_swatches(looks: Looks, channel: Channel[Style]) -> list[Swatch]:
    titles = channel.scale.titles if isinstance(channel.scale, Classes) else ()
    styles = [_legend_style(looks, style, channel) for style in channel.drawn]
    return [Swatch(title, style) for title, style in zip(titles, styles, strict=False)]


def _legend_style(looks: Looks, style: Style, channel: Channel[Style] | None = None) -> Style:
    """Return a style as the legend shows it: as a dart, or as a circle if shapes mean groups."""
    if style.sprite is not None and looks.has_darts:
        return style._replace(sprite="dart")
    is_colour_alone = channel is looks.colour and looks.shapes_differ
    return style._replace(sprite="good-circle") if is_colour_alone else style


def _outlier_entries(
    looks: Looks,
    channel: Channel[Style],
    levels: frozenset[int],
    agents: AgentColumns | None = None,
) -> list[Entry]:
    """Return entries for those of `levels` that stand for out-of-range or missing values."""
    scale, feature = channel.scale, channel.feature
    if max(levels, default=0) < scale.usual:
        return []
    titles = dict(enumerate(scale.rare_titles(feature.name), scale.usual))
    if agents is not None and feature.is_text and scale.usual in levels:
        names = names_in([feature.texts(agents).take(channel.levels(agents) == scale.usual)])
        if len(names) <= _MAX_NAMED_VALUES:
            titles[scale.usual] = " or ".join(map(str, names))
    styles = {level: _legend_style(looks, channel.drawn[level], channel) for level in titles}
    return [Swatch(text, styles[level]) for level, text in titles.items() if level in levels]


def _outlier_size_entries(
    looks: Looks, channel: Channel[Build], levels: frozenset[int]
) -> Iterator[Swatch]:
    sample = _legend_style(looks, Style(NEUTRAL, agent_look(0).sprite))
    for level, text in enumerate(channel.scale.rare_titles(channel.feature.name), STEPS):
        if level in levels:
            yield Swatch(text, sample, channel.drawn[level])


def _layer_entry(looks: Looks, layer: Layer) -> Entry:
    text = f"{layer.name} in a cell" if layer.name in looks.features else layer.name
    if layer.is_flag:
        return Swatch(text, layer.drawn[STEPS - 1])
    return Bar(text, layer.drawn[:STEPS], layer.scale.ticks(_MAX_TICKS))


def _scale_title(name: str, scale: Range) -> str:
    return f"{name} (log scale)" if scale.axis.log else name


def _truncate(entries: Sequence[Entry], noun: str) -> list[Entry]:
    """Return the first few entries, and then one that says how many more there are."""
    more = len(entries) - _MAX_ENTRIES_PER_GROUP
    rest = [Swatch(f"and {counted(more, f'more {noun}')}")] if more > 0 else []
    return [*entries[:_MAX_ENTRIES_PER_GROUP], *rest]
