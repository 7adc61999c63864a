"""What lies under the agents: the grid, zones, cell colours, network edges and resources."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from vmt_assets.palette import hex_to_rgb, mix_colors
from vmt_assets.themes import Theme
from vmt_recorder.model import AgentColumns, Floats, FrameColumns, Ints, Mask, ResourceColumns
from vmt_view.box import Box, Point
from vmt_view.cell_layers import CellLayer, cell_layers
from vmt_view.encoding import Style
from vmt_view.looks import Looks
from vmt_view.playback.caches import Moment
from vmt_view.screen import ScreenMetrics
from vmt_view.world.shapes import (
    Backdrop,
    CellImage,
    Dots,
    EdgeMesh,
    Fill,
    Icon,
    Polygon,
    Shade,
    Shape,
    Stamps,
)
from vmt_view.world.viewport import Viewport
from vmt_view.world_rules import RULES, edge_opacity

_MIN_HEXAGON_PIXELS = 3
_MAX_RESOURCE_SPRITES = 4000
_SCENERY_MARGIN = 2000
"""A market place's polygons are clipped this many pixels outside the view, to paint quickly."""


def ground_frame(looks: Looks, moment: Moment) -> FrameColumns:
    """Return the frame to draw the terrain from: the earlier one until agents nearly arrive."""
    waits = looks.groups and not looks.has_edges and moment.progress <= RULES.collected_at
    return moment.before if waits else moment.frame


@lru_cache(maxsize=2)
def ground_backdrop(
    viewport: Viewport, theme: Theme, looks: Looks, frame: FrameColumns | None
) -> Backdrop:
    """Return what lies under the agents: cells, edges and resources, or with no frame, the grid."""
    if frame and (looks.layers or looks.ground_kinds or viewport.plane.is_hexagonal):
        bins = _bins_for(viewport, 1)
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
    """Return a background shaded by how many of `places` (rows of x and y) lie in each part."""
    bins = _bins_for(viewport, 8 * scale)
    counts = np.bincount(bins.locate(places[:, 0], places[:, 1])[0], minlength=bins.count)
    # Counts have no natural maximum, and a few crowded bins would leave all others black.
    strength = (counts[:, None] / max(counts.max(), 1)) ** 0.8 * 0.75
    ground = hex_to_rgb(theme.ground)
    colors = strength * np.subtract(hex_to_rgb(theme.warning), ground) + ground
    return Backdrop(viewport.ground, bins.shapes(colors, theme, with_grid=True))


def _empty_ground(viewport: Viewport, theme: Theme, looks: Looks) -> Iterator[Shape]:
    """Yield the grid and the coloured zones. Agents without real positions get no visible grid."""
    ground = viewport.ground
    yield Fill(Box(0, 0, *ground.size), theme.background if looks.laid_out else theme.ground)
    if not looks.laid_out:
        yield from _grid_lines(viewport, theme)

    def to_pixels(corners: Sequence[Point]) -> Floats:
        pixels = np.column_stack(viewport.pixels(*np.array(corners, np.float64).T))
        return np.asarray(pixels - np.divide(viewport.cell_sides, 2) - ground.topleft)

    for _, left, top, right, bottom, style, scenery in looks.zones:
        start, end = to_pixels([(left, top), (right, bottom)]).clip(0, ground.size).round()
        box = Box.truncate(*start, *(end - start).clip(0))
        yield Shade(box, style.color, round(255 * style.opacity))
        for corners, piece_style in scenery:
            pixels = to_pixels(corners)
            if (pixels.max(axis=0) > 0).all() and (pixels.min(axis=0) < ground.size).all():
                in_reach = pixels.clip(-_SCENERY_MARGIN, np.add(ground.size, _SCENERY_MARGIN))
                yield Polygon(in_reach.tolist(), piece_style.flat_color(theme))


def _blend_layer(colors: Floats, bins: "SquareBins | HexagonBins", layer: CellLayer) -> None:
    """Blend a layer of cell colours into `colors`, in place, averaging cells that share a bin."""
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
    size = viewport.cell_size * (1 if viewport.fills_box else RULES.resource_size)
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


class SquareBins:
    """The ground in view, divided into `count` squares that are at least `min_pixels` wide.

    Each square is one cell or, if cells are smaller than that, `cells_per_bin` of them.
    """

    def __init__(self, viewport: Viewport, min_pixels: float) -> None:
        self._viewport, ground, (left, top) = viewport, viewport.ground, viewport.origin
        pitch = np.array(viewport.cell_sides)
        cells_across = math.ceil(min_pixels / viewport.cell_size)
        self._width, self._height = (pitch * cells_across).tolist()
        self._left = ground.left - (ground.left - left) % self._width
        self._top = ground.top - (ground.top - top) % self._height
        self._columns = math.ceil((ground.right - self._left) / self._width)
        self._rows = math.ceil((ground.bottom - self._top) / self._height)
        self.count, self.cells_per_bin = self._columns * self._rows, float(cells_across) ** 2

    def locate(self, x: Floats, y: Floats) -> tuple[Ints, Mask]:
        """Return the bin of each place that is in view, and a mask of those places."""
        x, y = self._viewport.pixels(x, y)
        # Half of all hexagons have their centres on the border of two squares.
        column = (x - self._left) / self._width - 1e-6
        row = (y - self._top) / self._height - 1e-6
        inside = (column > -1e-3) & (column < self._columns) & (row > -1e-3) & (row < self._rows)
        bins = row[inside].astype(np.int64) * self._columns + column[inside].astype(np.int64)
        return bins, inside

    def shapes(self, colors: Floats, theme: Theme, *, with_grid: bool) -> list[Shape]:
        """Return the shapes of the ground, given a row of red, green and blue for each bin."""
        ground = self._viewport.ground
        left, top = round(self._left - ground.left), round(self._top - ground.top)
        box = Box(left, top, round(self._columns * self._width), round(self._rows * self._height))
        return [
            Fill(Box(0, 0, *ground.size), theme.ground),
            CellImage(box, np.arange(self.count).reshape(self._rows, -1), colors),
            *(_grid_lines(self._viewport, theme) if with_grid else ()),
        ]


class HexagonBins:
    """The `count` hexagonal cells in view, with a map of which cell each pixel lies in."""

    cells_per_bin = 1.0

    def __init__(self, viewport: Viewport) -> None:
        world, ground = viewport.world, viewport.ground
        across = np.arange(ground.left, ground.right, dtype=np.float64)[None, :] + 0.5
        down = np.arange(ground.top, ground.bottom, dtype=np.float64)[:, None] + 0.5
        x, y = viewport.plane.cells_at(*viewport.to_plane(across, down))
        self._min_x, self._min_y = x.min(), y.min()
        self._columns, self._rows = int(np.ptp(x)) + 1, int(np.ptp(y)) + 1
        self.count = self._columns * self._rows
        bins = ((y - self._min_y) * self._columns + x - self._min_x).astype(np.intp)
        outside = (x < world.x_min) | (x >= world.x_min + world.width)
        outside |= (y < world.y_min) | (y >= world.y_min + world.height)
        bins[outside] = self.count
        if viewport.cell_size >= RULES.min_grid_line_cell:
            border = np.diff(bins, axis=0, prepend=bins[:1]) != 0
            border |= np.diff(bins, axis=1, prepend=bins[:, :1]) != 0
            bins[border] = self.count + 1
        self._bins, self._box = bins, Box(0, 0, *ground.size)

    def locate(self, x: Floats, y: Floats) -> tuple[Ints, Mask]:
        """Return the bin of each place that is in view, and a mask of those places."""
        column, row = np.rint(x - self._min_x), np.rint(y - self._min_y)
        inside = (column >= 0) & (column < self._columns) & (row >= 0) & (row < self._rows)
        return (row[inside] * self._columns + column[inside]).astype(np.int64), inside

    def shapes(self, colors: Floats, theme: Theme, *, with_grid: bool) -> list[Shape]:
        """Return the shapes of the ground, always with borders: they show which cells touch."""
        colors = np.vstack((colors, hex_to_rgb(theme.background), hex_to_rgb(theme.line)))
        return [CellImage(self._box, self._bins, colors)]


@lru_cache(maxsize=2)
def _bins_for(viewport: Viewport, min_pixels: float) -> SquareBins | HexagonBins:
    """Divide the ground in view into bins that are at least `min_pixels` wide."""
    if viewport.plane.is_hexagonal and viewport.cell_size >= max(min_pixels, _MIN_HEXAGON_PIXELS):
        return HexagonBins(viewport)
    return SquareBins(viewport, min_pixels)


@lru_cache(maxsize=2)
def _grid_lines(viewport: Viewport, theme: Theme) -> tuple[Fill, ...]:
    """Return the lines between square cells, unless the cells are too small for them."""
    is_hidden = viewport.world.continuous or viewport.fills_box
    if viewport.cell_size < RULES.min_grid_line_cell or is_hidden:
        return ()
    (left, top, width, height), cell_size = viewport.ground, viewport.cell_size
    thickness = 2 if height > 1400 else 1
    xs = np.arange((viewport.origin[0] - left) % cell_size, width, cell_size).tolist()
    ys = np.arange((viewport.origin[1] - top) % cell_size, height, cell_size).tolist()
    return (
        *(Fill(Box(round(x), 0, thickness, height), theme.grid) for x in xs),
        *(Fill(Box(0, round(y), width, thickness), theme.grid) for y in ys),
    )
