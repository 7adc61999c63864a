"""The key to a world's colours, shapes and sizes, for any painter to lay out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from vmt_assets.palette import NEUTRAL, UNKNOWN, agent_look
from vmt_recorder.model.columns import AgentColumns, FrameColumns
from vmt_recorder.wording import counted
from vmt_view.encoding import Build, Channel, Layer, Style, levels_in
from vmt_view.features import names_in
from vmt_view.looks import Looks
from vmt_view.scales import STEPS, Classes, Range

_MOST_OF_A_KIND = 7
_MOST_TICKS = 6
_MOST_NAMED = 3
_USUAL = Build()


@dataclass(frozen=True, slots=True)
class Swatch:
    """Words after a sample or, with no `style`, alone."""

    text: str
    style: Style | None = None
    build: Build = _USUAL


@dataclass(frozen=True, slots=True)
class Bar:
    """Colours from left to right. A tick is a share of the way along them, and its label."""

    text: str
    styles: tuple[Style, ...]
    ticks: tuple[tuple[float, str], ...]


Entry = Swatch | Bar


def usual_key(looks: Looks) -> tuple[Entry, ...]:
    return *colour_key(looks), *size_key(looks)


def rare_key(looks: Looks, frame: FrameColumns) -> list[Entry]:
    """Entries for what is in this frame, and `usual_key` does not explain."""
    return rare_colours(looks, frame) + rare_sizes(looks, frame)


@lru_cache(maxsize=4)
def colour_key(looks: Looks) -> tuple[Entry, ...]:
    """What the colours and shapes of agents, layers and goods mean."""
    entries: list[Entry] = []
    if looks.colour is looks.shape:
        entries += _first_few(_swatches(looks, looks.shape), "kind")
    else:
        entries += _shapes(looks) + _colours(looks, looks.colour)
    if looks.ground is not None:
        entries += _colours(looks, looks.ground)
    entries += _first_few([_layer(looks, each) for each in looks.shown_layers], "layer")
    zones = dict.fromkeys(Swatch(zone.name, zone.style) for zone in looks.zones)
    entries += _first_few([*zones], "zone")
    held = [name for name in looks.goods if name not in looks.layers or looks.has_holdings]
    goods = [Swatch(name, Style(looks.good(name).colour, looks.good(name).sprite)) for name in held]
    entries += _first_few(goods, "good")
    return (*entries, Swatch("Positions are only a layout")) if looks.laid_out else tuple(entries)


@lru_cache(maxsize=4)
def size_key(looks: Looks) -> tuple[Entry, ...]:
    """What sizes and hollow agents mean."""
    if (channel := looks.build) is None:
        return ()
    scale, sample = channel.scale, _sample(looks, Style(NEUTRAL, agent_look(0).sprite))
    if isinstance(scale, Classes):
        return (Swatch(scale.titles[0], sample, channel.drawn[0]),)
    sizes = [
        Swatch(text, sample, channel.drawn[round(share * (STEPS - 1))])
        for share, text in scale.ticks(5)
    ]
    heading = Swatch(f"{_caption(channel.feature.name, scale)}:")
    return heading, *sizes, *_rare_sizes(looks, channel, channel.seen)


def rare_colours(looks: Looks, frame: FrameColumns) -> list[Entry]:
    """Entries for the colours in this frame that `colour_key` does not explain."""
    entries: list[Entry] = []
    tiles = looks.on_ground(frame.agents)
    for channel, rows in ((looks.colour, ~tiles), (looks.ground, tiles)):
        if channel and (levels := levels_in(channel.levels(frame.agents)[rows]) - channel.seen):
            entries += _rare(looks, channel, levels, frame.agents.take(rows))
    for layer in looks.shown_layers:
        amounts = frame.resources.quantity[frame.resources.type.equals(layer.name)]
        levels = levels_in(layer.scale.levels(amounts))
        if len(amounts) < looks.cells and layer.bare_level is not None:
            levels |= {layer.bare_level}
        titles = enumerate(layer.scale.rare_titles(layer.name), STEPS)
        entries += [Swatch(text, layer.drawn[level]) for level, text in titles if level in levels]
    return entries


def rare_sizes(looks: Looks, frame: FrameColumns) -> list[Entry]:
    """Entries for the sizes in this frame that `size_key` does not explain."""
    if (channel := looks.build) is None or isinstance(channel.scale, Classes):
        return []
    levels = channel.levels(frame.agents)[looks.on_ground(frame.agents) == looks.sizes_ground]
    rare = levels_in(levels) - channel.seen
    return list(_rare_sizes(looks, channel, rare)) if rare else []


def _shapes(looks: Looks) -> list[Entry]:
    """Where colour means something else, each group in a plain one; in grey if it has no value."""
    if len(looks.groups) < 2:
        return []
    agents = looks.walkers.agents
    valued = names_in([looks.groups_of(agents).take(looks.colour.feature.known(agents))])
    shapes = [
        Swatch(looks.title(group), Style(NEUTRAL if group in valued else UNKNOWN, style.sprite))
        for group, style in zip(looks.groups, looks.shape.drawn, strict=False)
    ]
    return _first_few(shapes, "kind")


def _colours(looks: Looks, channel: Channel[Style]) -> list[Entry]:
    name, scale = channel.feature.name, channel.scale
    entries: list[Entry] = []
    if isinstance(scale, Range):
        entries.append(Bar(_caption(name, scale), channel.drawn[:STEPS], scale.ticks(_MOST_TICKS)))
    else:
        entries += [Swatch(f"{name}:")] if channel.feature.source == "states" else []
        entries += _swatches(looks, channel)
    is_shown = channel is looks.colour and _unknown_only_by_group(looks)
    return entries + _rare(
        looks, channel, channel.seen - {len(channel.drawn) - 1} if is_shown else channel.seen
    )


def _unknown_only_by_group(looks: Looks) -> bool:
    """Whether all that have no colour are of groups that the key already shows in grey."""
    agents = looks.walkers.agents
    groups, known = looks.groups_of(agents), looks.colour.feature.known(agents)
    with_value, without = (set(names_in([groups.take(rows)])) for rows in (known, ~known))
    return 1 < len(looks.groups) <= _MOST_OF_A_KIND and not with_value & without


def _swatches(looks: Looks, channel: Channel[Style]) -> list[Swatch]:
    titles = channel.scale.titles if isinstance(channel.scale, Classes) else ()
    styles = [_sample(looks, style, channel) for style in channel.drawn]
    return [Swatch(title, style) for title, style in zip(titles, styles, strict=False)]


def _sample(looks: Looks, style: Style, channel: Channel[Style] | None = None) -> Style:
    """The style as the key shows it: as a dart, or with no shape where shapes mean groups."""
    if style.sprite is not None and looks.has_darts:
        return style._replace(sprite="dart")
    is_colour_alone = channel is looks.colour and looks.shapes_differ
    return style._replace(sprite="good-circle") if is_colour_alone else style


def _rare(
    looks: Looks,
    channel: Channel[Style],
    levels: frozenset[int],
    agents: AgentColumns | None = None,
) -> list[Entry]:
    scale, feature = channel.scale, channel.feature
    if max(levels, default=0) < scale.usual:
        return []
    titles = dict(enumerate(scale.rare_titles(feature.name), scale.usual))
    if agents is not None and feature.is_text and scale.usual in levels:
        names = names_in([feature.texts(agents).take(channel.levels(agents) == scale.usual)])
        if len(names) <= _MOST_NAMED:
            titles[scale.usual] = " or ".join(map(str, names))
    styles = {level: _sample(looks, channel.drawn[level], channel) for level in titles}
    return [Swatch(text, styles[level]) for level, text in titles.items() if level in levels]


def _rare_sizes(looks: Looks, channel: Channel[Build], levels: frozenset[int]) -> Iterator[Swatch]:
    sample = _sample(looks, Style(NEUTRAL, agent_look(0).sprite))
    for level, text in enumerate(channel.scale.rare_titles(channel.feature.name), STEPS):
        if level in levels:
            yield Swatch(text, sample, channel.drawn[level])


def _layer(looks: Looks, layer: Layer) -> Entry:
    text = f"{layer.name} in a cell" if layer.name in looks.features else layer.name
    if layer.is_flag:
        return Swatch(text, layer.drawn[STEPS - 1])
    return Bar(text, layer.drawn[:STEPS], layer.scale.ticks(_MOST_TICKS))


def _caption(name: str, scale: Range) -> str:
    return f"{name} (log scale)" if scale.axis.log else name


def _first_few(entries: Sequence[Entry], noun: str) -> list[Entry]:
    more = len(entries) - _MOST_OF_A_KIND
    rest = [Swatch(f"and {counted(more, f'more {noun}')}")] if more > 0 else []
    return [*entries[:_MOST_OF_A_KIND], *rest]
