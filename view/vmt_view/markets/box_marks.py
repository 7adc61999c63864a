"""The curves, areas and points inside an Edgeworth box."""

from typing import Any

import numpy as np

from vmt_assets.palette import mix_colors
from vmt_recorder.model import Floats, Mask
from vmt_view.changing import as_column, changing, listed, map_values, shapes, vary, when
from vmt_view.diagram import Subject
from vmt_view.geometry import (
    Bundle,
    EdgeworthBox,
    indifference_curve,
    join_points,
    only_where,
    other_bundle,
    preferred_area,
    turn_around,
)
from vmt_view.markets import budgets
from vmt_view.markets.consumers import Consumers
from vmt_view.markets.trade_paths import TradePath
from vmt_view.marks import Area, Line, Mark, Points, Show
from vmt_view.sampled_geometry import SampledBox

Box = EdgeworthBox | SampledBox

PREFERRED_LAYERS = "first-prefers", "second-prefers"
_BREAK = np.nan, np.nan


class BoxMarks:
    """Builds the marks of a pair's box at each of the subject's steps."""

    def __init__(
        self, subject: Subject, box: Box, paths: list[TradePath], pair: tuple[Consumers, Consumers]
    ) -> None:
        self.subject, self.theme, self.box = subject, subject.theme, box
        self.paths, self.pair = paths, pair
        one, other = (subject.looks.groups_of(each.agents)[0] for each in pair)
        self.colors = subject.looks.pair_colors(one, other, self.theme)
        """The colours of the first and the second agent."""
        # An agent's own colour may be green.
        is_default = self.theme.second in self.colors
        self.gain_color = self.theme.gain if is_default else self.theme.second
        now, start = np.array([path[:2] for path in paths]).transpose(1, 2, 0)
        self.now: Bundle = as_column(now[0]), as_column(now[1])
        self.start: Bundle = as_column(start[0]), as_column(start[1])
        self.has_moved = as_column((now != start).any(axis=0))
        self.lower, self.upper = box.contract_curve()
        distance = abs(self.lower - self.upper) / join_points(box.size)
        self.is_thick = as_column(np.ravel((distance > 1e-4).any(axis=(-2, -1))))

    def marks(self, is_alone: Mask) -> list[Mark]:
        """Return all the marks. `is_alone` says when there is no other agent and no policy."""
        box, theme, paths = self.box, self.theme, self.paths
        marks = [self._static_marks(), self._preferred_areas(), self._current_marks()]
        marks += [self._market_marks(box, is_alone)] if isinstance(box, EdgeworthBox) else []
        moves, traded = [each.other_moves for each in paths], [each.traded for each in paths]
        label = "Not by their trade"
        dashed = Line("path", shapes(moves), theme.text, 1.5, is_dashed=True, label=label)
        clicks = map_values(lambda steps: [*map(Show, steps)], changing(p.steps for p in paths))
        now = shapes(join_points(self.now))
        return listed(
            marks,
            self._price_marks(),
            when([len(each) > 0 for each in moves], dashed),
            Line("path", shapes(traded), theme.accent, label="Their trades so far"),
            Points("path", shapes([p.earlier for p in paths]), theme.accent, 6, clicks=clicks),
            Points("allocation", now, theme.text, 10, rim=theme.ground, label="Now"),
        )

    def _label(self, template: str, side: int) -> Any:
        """Return `template` with the name of the first or the second agent in place of {}."""
        names = self.subject.run.names
        return vary(lambda n: template.format(names.title(n)), self.pair[side].agents.id)

    def _static_marks(self) -> list[Any]:
        """Draw what trade leaves fixed: the first curves and gains, and any efficient area."""
        theme, moved, marks = self.theme, self.has_moved, []
        if np.any(self.is_thick):
            outline = only_where(self.is_thick, join_points(self.lower, self.upper[..., ::-1, :]))
            grey = mix_colors(theme.ground, theme.muted, 0.22)
            marks.append(
                Area("contract-curve", shapes(outline), grey, label="Efficient too", static=True)
            )
        lens = only_where(moved, self.box.lens(self.start)) if np.any(moved) else np.zeros((0, 2))
        shade = mix_colors(theme.ground, self.gain_color, 0.11)
        marks.append(Area("start", shapes(lens), shade, label="Gains at the start", static=True))
        curves = self.box.curves(self.start) if np.any(moved) else ()
        return marks + [
            Line(
                "start",
                shapes(only_where(moved, curve)),
                mix_colors(theme.ground, color, 0.35),
                1,
                static=True,
            )
            for curve, color in zip(curves, self.colors, strict=False)
        ]

    def _preferred_areas(self) -> list[Any]:
        """Shade the allocations that each agent prefers to the current one, if a lesson asks."""
        box, named = self.box, self.subject.named_layers
        if not isinstance(box, EdgeworthBox) or named.isdisjoint(PREFERRED_LAYERS):
            return []
        first, second = (
            preferred_area(indifference_curve(preference, bundle, box.size), box.size)
            for preference, bundle in (
                (box.first, self.now),
                (box.second, other_bundle(self.now, box.size)),
            )
        )
        sides = zip((first, turn_around(second, box.size)), self.colors, strict=True)
        return [
            Area(
                PREFERRED_LAYERS[n], shapes(at), color, 0.16, label=self._label("Better for {}", n)
            )
            for n, (at, color) in enumerate(sides)
        ]

    def _current_marks(self) -> list[Any]:
        """Draw the contract curve, and the current allocation's indifference curves and lens."""
        theme, (first, second) = self.theme, map(shapes, self.box.curves(self.now))
        contract, shade = (
            self._both_edges(self.lower, self.upper),
            mix_colors(theme.ground, self.gain_color, 0.38),
        )
        return [
            Area("lens", shapes(self.box.lens(self.now)), shade, label="Both would gain"),
            Line("first-curve", first, self.colors[0], 2.5, label=self._label("{}’s curve", 0)),
            Line("second-curve", second, self.colors[1], 2.5, label=self._label("{}’s curve", 1)),
            Line("contract-curve", contract, theme.muted, label="Contract curve"),
        ]

    def _both_edges(self, lower: Floats, upper: Floats) -> Any:
        """Join lines along the contract curve's edges, leaving out the upper where they are one."""
        if not np.any(self.is_thick):
            return shapes(lower)
        return shapes(join_points(lower, _BREAK, only_where(self.is_thick, upper)))

    def _market_marks(self, box: EdgeworthBox, is_alone: Mask) -> list[Any]:
        """Draw the core from where the trades began, and the pair's competitive equilibrium."""
        theme, start = self.theme, self.start
        lower = budgets.core_outline(box, start, self.lower)
        upper = budgets.core_outline(box, start, self.upper) if np.any(self.is_thick) else lower
        price, bundle = budgets.competitive_allocation(box, start)
        line = shapes(budgets.line_through(start, price, box.size))
        label = vary(lambda alone: "Competitive" if alone else "Free market of two", is_alone)
        found = [
            Line("budget-line", line, theme.muted, 1.3, is_dashed=True, label="Budget line"),
            Points("competitive", shapes(join_points(bundle)), theme.warning, 8, label=label),
        ]
        core = Line("core", self._both_edges(lower, upper), self.gain_color, 4, label="Core")
        return [core, when(np.isfinite(price), found)]

    def _price_marks(self) -> list[Any]:
        """Draw an auctioneer's called price with each agent's choice, or else the two tangents."""
        box, theme, now, market = self.box, self.theme, self.now, self.subject.run.market
        called = self.pair[0].agents.attributes.get(market.called_price_attribute or "")
        price = np.nan if called is None else as_column(called)
        is_called, marks = np.isfinite(price) & (price > 0), []
        if isinstance(box, EdgeworthBox):
            rates = box.first.rates(*now), box.second.rates(*other_bundle(now, box.size))
            first, second = (budgets.tangent(now, rate, box.size) for rate in rates)
            lines = shapes(join_points(first, _BREAK, second))
            marks.append(
                when(~is_called, Line("tangents", lines, theme.text, 1.2, label="Tangents"))
            )
        if not is_called.any():
            return marks
        line = shapes(budgets.line_through(now, price, box.size))
        call: list[Mark] = [Line("call", line, theme.text, 1.5, label="Trial budget line")]
        for side, (sign, color, size) in enumerate(zip((1, -1), self.colors, (14, 9), strict=True)):
            orders = [
                market.net_order(each.attributes) for each in self.pair[side].agents.records()
            ]
            bought = sign * as_column(np.array(orders, np.float64))
            choice = shapes(join_points((now[0] + bought, now[1] - bought * price)))
            call.append(Points("call", choice, color, size, label=self._label("{}’s pick", side)))
        return [*marks, when(is_called, call)]
