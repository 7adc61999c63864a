"""Painting a chart's axes and marks as matplotlib artists, all of them vector graphics."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path

from vmt_assets.palette import mix_colors
from vmt_assets.sprites import split_sprite_name
from vmt_assets.themes import Theme
from vmt_view.axes import Axis
from vmt_view.figures.text import printable, truncate_text
from vmt_view.fitted_axes import SymlogAxis
from vmt_view.key import ColorBar, Swatch
from vmt_view.marks import (
    Area,
    Band,
    Chart,
    Line,
    Mark,
    Points,
    Rule,
    Text,
    cut_dashes,
    split_pieces,
)
from vmt_view.world.group_marks import Caption
from vmt_view.world_rules import RULES

LETTER_WIDTH = 0.72
"""The approximate width of a letter in pixels, per point of font size."""
_POINTS_PER_PIXEL = 0.75


def _closed_path(*corners: tuple[float, float]) -> Path:
    return Path([*corners, corners[0]], closed=True)


_HOUSE = (0, 1), (1, 0.1), (0.7, 0.1), (0.7, -1), (-0.7, -1), (-0.7, 0.1), (-1, 0.1)
_MARKERS: dict[str | None, str | Path] = {
    None: "o",
    "agent-round": "o",
    "agent-diamond": _closed_path((0, 1), (1, 0), (0, -1), (-1, 0)),
    "agent-square": "s",
    "agent-hexagon": "h",
    "agent-shield": _closed_path((-0.9, 1), (0.9, 1), (0.9, -0.2), (0, -1), (-0.9, -0.2)),
    "dart": _closed_path(*RULES.dart),
    "good-circle": "o",
    "home": _closed_path(*_HOUSE),
}
_OTHER_MARKERS = "^Pv*X<>"


class Painter:
    """Paints charts that have `room` pixels each, at `scale` times their natural size."""

    def __init__(self, theme: Theme, scale: float, room: tuple[float, float]) -> None:
        self.theme, self._room = theme, room
        self._pixel = _POINTS_PER_PIXEL * scale
        # In a small figure, text shrinks less than the rest.
        self.font = 10 * max(scale, min(0.8, scale * 1.3))
        self.letters_across = int(room[0] / (self.font * LETTER_WIDTH))
        self._markers = dict(_MARKERS)

    def paint_chart(self, axes: Axes, chart: Chart | None, *, last: bool) -> None:
        """Paint a chart on `axes`. In a stack, only the `last` chart's time axis gets a title."""
        if chart is None:
            axes.set_axis_off()
            return
        small, boxed = chart.shape == "small", chart.shape in ("square", "map")
        axes.set_facecolor(self.theme.ground if boxed else self.theme.panel)
        self._paint_axis(axes, "bottom", chart.x, titled=last or chart.now is None)
        self._paint_axis(axes, "left", chart.y, titled=not small)
        for side in ("top", "right"):
            axes.spines[side].set(visible=boxed and not chart.far_axes, color=self.theme.muted)
        if chart.far_axes:
            self._paint_top_and_right_axes(axes, chart, chart.far_axes)
        if chart.shape == "map":
            axes.set_aspect("equal")
        elif chart.shape == "square":
            axes.set_box_aspect(1)
        else:
            axes.grid(axis="y", color=mix_colors(self.theme.panel, self.theme.line, 0.6), zorder=0)
            axes.set_axisbelow(True)
        if small:
            mean = chart.mean and f"{chart.mean} over time"
            title = truncate_text(chart.title, self.letters_across - 8 - len(mean))
            axes.set_title(title, loc="left", fontsize=self.font, color=self.theme.text)
            axes.set_title(mean, loc="right", fontsize=self.font, color=self.theme.muted)
        for index, mark in enumerate(chart.marks):
            self._paint_mark(axes, chart, mark, 1 + index / len(chart.marks))
        if chart.now is not None and chart.now < chart.x.end:
            self._paint_playhead(axes, chart, chart.now)

    def paint_heading(self, axes: Axes, words: str, chart: Chart) -> None:
        """Write a heading above a chart, clear of whatever the chart has along its top."""
        lines = 3.8 if chart.far_axes else 2.2 if chart.shape in ("small", "wide") else 0.7
        words = truncate_text(words, self.letters_across - 6)
        self._write_above(axes, words, 0.5, lines, ha="center", color=self.theme.text)

    def legend_artist(self, mark: Mark) -> Artist:
        """Return the artist that stands for a mark in a legend."""
        if isinstance(mark, Points):
            size = min(max(mark.size * self._pixel, self.font * 0.35), self.font * 0.9)
            style: dict[str, Any] = {**self._point_style(mark), "markersize": size}
            return Line2D([], [], **style)
        if isinstance(mark, Line):
            line = Line2D([], [], color=mark.color, linewidth=mark.width * self._pixel)
            line.set_linestyle("--" if mark.is_dashed else "-")
            return line
        fill = mark.color, mark.opacity if isinstance(mark, Area) else 1
        return Patch(facecolor=fill, edgecolor=self.theme.line, linewidth=0.5)

    def paint_color_bar(self, figure: Figure, beside: list[Axes], bar: ColorBar) -> None:
        theme = self.theme
        colors = ListedColormap([style.bar_color(theme) for style in bar.styles])
        drawn: Any = figure.colorbar(ScalarMappable(cmap=colors), ax=beside, shrink=0.6, pad=0.02)
        drawn.solids.set(rasterized=False, edgecolor="face")
        drawn.outline.set_edgecolor(theme.line)
        labels = [printable(text) for _, text in bar.ticks]
        drawn.set_ticks([fraction for fraction, _ in bar.ticks], labels=labels)
        drawn.ax.tick_params(labelsize=self.font * 0.9, colors=theme.text)
        drawn.set_label(truncate_text(bar.text, 30), fontsize=self.font, color=theme.text)

    def legend_mark(self, entry: Swatch) -> Mark:
        """Convert an entry of a map's legend to points or an area, for `legend_artist` to show."""
        text, style, (size, hollow), points = entry.text, entry.style, entry.size, np.zeros((0, 2))
        if style is None:
            return Points("key", points, self.theme.panel, opacity=0, label=text)
        if style.sprite is None:
            return Area("key", points, style.flat_color(self.theme), label=text)
        rim = mix_colors(style.color, "#000000", 0.5)
        color = self.theme.muted if hollow else style.color
        return Points("key", points, color, 12 * size, 1, style.sprite, rim, hollow, label=text)

    def _paint_axis(self, axes: Axes, side: str, axis: Axis, *, titled: bool = True) -> None:
        across, text_color = side in ("bottom", "top"), axis.color or self.theme.text
        name, line = "x" if across else "y", axis.color or self.theme.muted
        if side in ("bottom", "left"):
            scale = "log" if axis.log and axis.start > 0 else "linear"
            axes.set(**{f"{name}scale": scale, f"{name}lim": axis.limits})
            if isinstance(axis, SymlogAxis):
                getattr(axes, f"set_{name}scale")("symlog", linthresh=axis.threshold, linscale=0.9)
        axis_artist = axes.xaxis if across else axes.yaxis
        longest = max((len(text) for _, text in axis.ticks(8)), default=0)
        room = self.letters_across / (longest + 6) if across else self._room[1] / self.font / 3.2
        ticks = dict(axis.ticks(min(int(room), 9)))
        axis_artist.set_ticks(list(ticks), list(map(printable, ticks.values())))
        axis_artist.set_ticks([], minor=True)
        axis_artist.set_tick_params(
            labelsize=self.font * 0.9, labelcolor=text_color, color=line, length=self.font * 0.3
        )
        axes.spines[side].set_color(line)
        if titled:
            letters = self._room[0 if across else 1] * 0.8 / (self.font * LETTER_WIDTH)
            log = axis.caption.removeprefix(axis.title)
            title = truncate_text(axis.title, int(letters) - len(log)) + log
            axis_artist.set_label_text(title, fontsize=self.font, color=text_color)

    def _paint_top_and_right_axes(self, axes: Axes, chart: Chart, far: tuple[Axis, Axis]) -> None:
        top: Any = axes.secondary_xaxis("top", functions=_axis_converters(chart.x, far[0]))
        right: Any = axes.secondary_yaxis("right", functions=_axis_converters(chart.y, far[1]))
        self._paint_axis(top, "top", far[0])
        self._paint_axis(right, "right", far[1])

    def _paint_mark(self, axes: Axes, chart: Chart, mark: Mark, z_order: float) -> None:
        """Paint one line, area, set of points or text on matplotlib's `axes`."""
        points = cut_dashes(mark, chart.x, chart.y).points
        points = np.where(np.isfinite(points), points, np.nan)
        if not len(points):
            return
        across = points[:, 0].copy()
        points[:, 0] = chart.x.position(across)
        x, y, color = points[:, 0], points[:, 1], mark.color
        common: dict[str, Any] = {"gid": mark.layer, "zorder": z_order}
        if isinstance(mark, Line):
            width = mark.width * self._pixel
            axes.plot(x, y, color=color, linewidth=width, solid_capstyle="round", **common)
        elif isinstance(mark, Area) and (pieces := split_pieces(points)):
            path = Path.make_compound_path(*(_closed_path(*piece.tolist()) for piece in pieces))
            # A hairline closes the seams that show between neighbouring cells.
            seam = 0.3 if mark.layer == "ground" else 0
            axes.add_artist(PathPatch(path, color=(color, mark.opacity), linewidth=seam, **common))
        elif isinstance(mark, Points):
            fractions = np.column_stack((chart.x.fraction(across), chart.y.fraction(y)))
            seen = (np.abs(fractions - 0.5) <= 0.5 + 1e-9).all(axis=1)
            common |= {"zorder": z_order + 2, "clip_on": False, "in_layout": False}
            axes.plot(x[seen], y[seen], **self._point_style(mark), **common)
        elif isinstance(mark, Band):
            for left, right in x.reshape(-1, 2).tolist():
                axes.axvspan(left, right, facecolor=color, linewidth=0, **common)
        elif isinstance(mark, Rule):
            self._paint_labelled_vertical_line(axes, chart, mark)
        elif isinstance(mark, Text):
            self._paint_text(axes, chart, mark)
        elif isinstance(mark, Caption):
            align, weight = ("left", "bold") if mark.is_heading else ("center", "normal")
            common |= {"ha": align, "va": "center", "weight": weight, "fontsize": self.font * 0.8}
            axes.text(x[0], y[0], truncate_text(mark.text, mark.max_letters), color=color, **common)

    def _point_style(self, mark: Points) -> dict[str, Any]:
        """Return matplotlib's style for points. Sprites become plain markers, which print well."""
        spare = _OTHER_MARKERS[(len(self._markers) - len(_MARKERS)) % len(_OTHER_MARKERS)]
        shape = mark.sprite and split_sprite_name(mark.sprite)[0]
        edge = mark.size / 6 if mark.hollow else min(mark.size / 12, 1) if mark.rim else 0
        return {
            "linestyle": "none",
            "marker": self._markers.setdefault(shape, spare),
            "markersize": mark.size * self._pixel,
            "markerfacecolor": "none" if mark.hollow else mark.color,
            "markeredgecolor": mark.color if mark.hollow else mark.rim or "none",
            "markeredgewidth": edge * self._pixel,
            "alpha": mark.opacity,
        }

    def _paint_labelled_vertical_line(self, axes: Axes, chart: Chart, mark: Rule) -> None:
        x = float(chart.x.position(mark.points[0, 0]))
        axes.axvline(x, color=mark.color, linewidth=self._pixel, gid=mark.layer)
        start, end = chart.x.fraction(mark.points[[0, -1], 0]).tolist()
        letters = int((end - start) * (self.letters_across - 10))
        if letters > 4 and chart.shape == "wide":
            self._write_above(axes, truncate_text(mark.text, letters), start, 0.5, color=mark.color)

    def _paint_text(self, axes: Axes, chart: Chart, mark: Text) -> None:
        """Label each point, with a leader line. Near an edge, the label turns inwards."""
        for x, y in mark.points.tolist():
            across, up = float(chart.x.fraction(x)), float(chart.y.fraction(y))
            axes.annotate(
                truncate_text(mark.text, 30),
                (float(chart.x.position(x)), y),
                (0, mark.above * self._pixel * (-1 if up > 0.88 else 1)),
                textcoords="offset points",
                ha="left" if across < 0.1 else "right" if across > 0.9 else "center",
                va="center",
                color=mark.color,
                fontsize=self.font * 0.9,
                bbox={"boxstyle": "round,pad=0.2", "fc": self.theme.panel, "ec": self.theme.line},
                arrowprops={"arrowstyle": "-", "color": mark.color, "shrinkA": 0},
                zorder=6,
            )

    def _paint_playhead(self, axes: Axes, chart: Chart, now: float) -> None:
        """Paint a dotted line at the current step and, on a small chart, fade what follows it."""
        now, (first, last) = float(chart.x.position(now)), chart.x.limits
        if chart.shape == "small":
            fade: dict[str, Any] = {"facecolor": self.theme.panel, "alpha": 0.6, "linewidth": 0}
            reach = last + (last - first) / 150
            axes.axvspan(now, reach, 0.01, 1.03, zorder=5, clip_on=False, in_layout=False, **fade)
        axes.axvline(now, color=self.theme.muted, linewidth=self._pixel, linestyle=":", zorder=6)

    def _write_above(
        self, axes: Axes, words: str, fraction: float, lines: float, **style: Any
    ) -> None:
        """Write text `lines` lines above the chart, and `fraction` of the way along it."""
        style |= {"xycoords": "axes fraction", "textcoords": "offset points", "fontsize": self.font}
        axes.annotate(words, (fraction, 1), (0, lines * self.font), **style)


def _axis_converters(near: Axis, far: Axis) -> tuple[Any, Any]:
    """Return the functions that convert one axis's values to the opposite axis, and back."""
    return (
        lambda values: far.start + near.fraction(np.asarray(values)) * (far.end - far.start),
        lambda values: near.start + far.fraction(np.asarray(values)) * (near.end - near.start),
    )
