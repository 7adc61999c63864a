"""What lies under the agents: the grid, zones, cell colours, network edges and resources."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from vmt_assets.palette import hex_to_rgb, mix_colors
from vmt_assets.themes import Theme
from vmt_recorder.model import AgentColumns, Floats, FrameColumns, ResourceColumns
from vmt_view.box import Box
from vmt_view.cell_layers import CellLayer, cell_layers
from vmt_view.encoding import Style
from vmt_view.looks import Looks
from vmt_view.playback.caches import Moment
from vmt_view.screen import ScreenMetrics
from vmt_view.world.cells import HexagonBins, SquareBins, bins_for, grid_lines
from vmt_view.world.shapes import Backdrop, Dots, EdgeMesh, Fill, Icon, Shade, Shape, Stamps
from vmt_view.world.viewport import Viewport
from vmt_view.world_rules import RULES, edge_opacity

_MAX_RESOURCE_SPRITES = 4000


def ground_frame(looks: Looks, moment: Moment) -> FrameColumns:
    """Return the frame whose ground is shown: the earlier one until agents have nearly arrived."""
    waits = looks.groups and not looks.has_edges and moment.progress <= RULES.collected_at
    return moment.before if waits else moment.frame


@lru_cache(maxsize=2)
def ground_backdrop(
    viewport: Viewport, theme: Theme, looks: Looks, frame: FrameColumns | None
) -> Backdrop:
    """Return the ground of a frame, or empty ground if there is no frame."""
    if frame and (looks.layers or looks.ground_kinds or viewport.plane.is_hexagonal):
        bins = bins_for(viewport, 1)
        colors = np.tile(np.array(hex_to_rgb(theme.ground), np.float64), (bins.count, 1))
        for layer in cell_layers(looks, frame):
            _blend_layer(colors, bins, layer)
        shapes = bins.shapes(colors, theme, with_grid=not looks.layers)
    else:
        shapes = list(_empty_ground(viewport, theme, looks))
    if frame is not None:
        edges, resources = frame.edges, frame.resources
        if looks.sizes_tiles:
            shapes += _sized_tiles(viewport, theme, looks, frame.agents)
        if len(edges):
            coordinates = np.array([edges.x, edges.y, edges.to_x, edges.to_y])
            shapes.append(_edge_mesh(viewport, theme, coordinates.tobytes()))
        if looks.layers:
            resources = resources.take(~resources.type.equals(*looks.layers))
        shapes.append(_resource_shape(viewport, theme, looks, resources))
    return Backdrop(viewport.ground, shapes)


def heat_map(viewport: Viewport, theme: Theme, scale: float, places: Floats) -> Backdrop:
    """Return ground that is shaded by how many of `places` (rows of x and y) lie in each part."""
    bins = bins_for(viewport, 8 * scale)
    counts = np.bincount(bins.locate(places[:, 0], places[:, 1])[0], minlength=bins.count)
    # Counts have no natural maximum, and a few crowded bins would leave all others black.
    strength = (counts[:, None] / max(counts.max(), 1)) ** 0.8 * 0.75
    ground = hex_to_rgb(theme.ground)
    colors = strength * np.subtract(hex_to_rgb(theme.warning), ground) + ground
    return Backdrop(viewport.ground, bins.shapes(colors, theme, with_grid=True))


def _empty_ground(viewport: Viewport, theme: Theme, looks: Looks) -> Iterator[Shape]:
    """Yield the grid and the zones. Agents without real positions get no visible ground."""
    ground = viewport.ground
    yield Fill(Box(0, 0, *ground.size), theme.background if looks.laid_out else theme.ground)
    if not looks.laid_out:
        yield from grid_lines(viewport, theme)
    for zone in looks.zones:
        x, y = viewport.pixels(np.array([zone.left, zone.right]), np.array([zone.top, zone.bottom]))
        corners = np.column_stack((x, y)) - viewport.cell_size / 2 - ground.topleft
        start, end = corners.clip(0, ground.size).round()
        box = Box.truncate(*start, *(end - start).clip(0))
        yield Shade(box, zone.style.color, round(255 * zone.style.opacity))


def _blend_layer(colors: Floats, bins: SquareBins | HexagonBins, layer: CellLayer) -> None:
    """Blend a layer into the bins' `colors`, in place. A bin of many cells gets their average."""
    table = _premultiplied_rgba(layer.styles)
    indexes, inside = bins.locate(layer.x, layer.y)
    levels, count = layer.levels[inside], bins.count
    filled = np.bincount(indexes, minlength=count)
    sums: Floats = np.column_stack([np.bincount(indexes, part[levels], count) for part in table.T])
    if layer.default_level is not None:
        unfilled = np.maximum(bins.cells_per_bin - filled, 0)
        sums = sums + unfilled[:, None] * table[layer.default_level]
    sums = sums / np.maximum(filled, bins.cells_per_bin)[:, None]
    colors *= 1 - sums[:, 3:]
    colors += sums[:, :3]


@lru_cache(maxsize=16)
def _premultiplied_rgba(styles: tuple[Style, ...]) -> Floats:
    return np.array([np.multiply((*hex_to_rgb(s.color), 1.0), s.opacity) for s in styles])


def _sized_tiles(
    viewport: Viewport, theme: Theme, looks: Looks, agents: AgentColumns
) -> Iterator[Dots]:
    """Yield discs for agents that would fill their cells, so that they can differ in size."""
    tiles, ground = agents.take(looks.tile_mask(agents)), viewport.ground
    all_x, all_y = viewport.pixels(tiles.x, tiles.y)
    styles, sizes = looks.styles(tiles), looks.agent_sizes(tiles)
    colors = [mix_colors(theme.line, each.color, each.opacity) for each in styles.names]
    for code in np.unique(sizes.codes).tolist():
        rows, (size, hollow) = sizes.codes == code, sizes.names[code]
        x, y, width = all_x[rows] - ground.left, all_y[rows] - ground.top, viewport.cell_size * size
        yield Dots(x, y, styles.codes[rows], colors, width)
        if hollow:
            yield Dots(x, y, styles.codes[rows] * 0, [theme.ground], width * 0.6)


@lru_cache(maxsize=2)
def _edge_mesh(viewport: Viewport, theme: Theme, coordinates: bytes) -> EdgeMesh:
    """Return the edges in view. Coordinates are bytes so that unchanged edges hit the cache."""
    ground, (x, y, to_x, to_y) = viewport.ground, np.frombuffer(coordinates).reshape(4, -1)
    starts = np.column_stack(viewport.pixels(x, y)) - ground.topleft
    ends = np.column_stack(viewport.pixels(to_x, to_y)) - ground.topleft
    overlaps = (np.minimum(starts, ends) <= ground.size) & (np.maximum(starts, ends) >= 0)
    starts, ends = starts[overlaps.all(axis=1)], ends[overlaps.all(axis=1)]
    metrics, opacity = ScreenMetrics.for_size(ground.size), edge_opacity(len(starts))
    is_dense = len(starts) > RULES.many_edges
    widths = (None, 2) if is_dense else (1.5 * metrics.scale, metrics.px(RULES.node))
    return EdgeMesh(Box(0, 0, *ground.size), starts, ends, theme.muted, opacity, *widths)


def _resource_shape(
    viewport: Viewport, theme: Theme, looks: Looks, resources: ResourceColumns
) -> Stamps | Dots:
    """Return the resources as sprites, or as dots if they are too small or too many."""
    pixels = viewport.pixels(resources.x, resources.y)
    goods, ground = [looks.good_look(name) for name in resources.type.names], viewport.ground
    size = viewport.cell_size * RULES.resource_size
    if viewport.world.continuous:
        size = max(min(size, 40), ground.height / 70)
    x, y, codes = pixels[0] - ground.left, pixels[1] - ground.top, resources.type.codes
    if size >= RULES.min_resource:
        rows = np.flatnonzero(viewport.contains(*pixels, size) & (resources.quantity != 0))
        if len(rows) <= _MAX_RESOURCE_SPRITES:
            alpha = round(255 * RULES.resource_opacity)
            icons = [Icon(look.sprite, round(size), look.color, alpha) for look in goods]
            corners = (np.column_stack((x[rows], y[rows])) - size / 2).round()
            return Stamps(icons, codes[rows].tolist(), corners.tolist())
    colors = [mix_colors(theme.ground, look.color, 0.55 if size > 2 else 0.4) for look in goods]
    return Dots(x, y, codes, colors, min(size, 8))
