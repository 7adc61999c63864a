"""The supply and demand diagram of an auction: step curves, the book, and the recent trades."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np

from vmt_assets.palette import mix_colors
from vmt_assets.sprites import split_sprite_name
from vmt_assets.themes import Theme
from vmt_recorder.economics import Market, Policy
from vmt_recorder.errors import RecordingError
from vmt_recorder.model import Floats, Ints
from vmt_recorder.run import RunReader
from vmt_recorder.wording import capitalize_first, format_number
from vmt_view.axes import Axis
from vmt_view.diagram import NothingToDrawError, Subject
from vmt_view.markets import auction_cards as cards
from vmt_view.markets.auction_axes import auction_axes
from vmt_view.markets.competitive import CompetitivePrices, MarketTheory
from vmt_view.markets.marks import SURPLUS_OPACITY, TITLE, SupplyAndDemand, closed_trade_suffix
from vmt_view.markets.order_book import read_limits, read_quotes
from vmt_view.markets.outcomes import PeriodOutcome, SurplusBars, filled_surpluses, period_outcome
from vmt_view.markets.regime_marks import regime_marks, tariff_triangles
from vmt_view.markets.smoothing import elasticity, smooth_curve
from vmt_view.markets.theory import AuctionBook, Traders, equilibrium, social_optimum
from vmt_view.marks import (
    Area,
    Card,
    Chart,
    Drawing,
    Footnote,
    Line,
    Mark,
    Points,
    Show,
    Text,
    box_outlines,
)

MAX_CLICKABLE_TRADERS = 200
"""With more traders than this on a side, their steps cannot be told apart or clicked."""
_MAX_FACES, _SAD_FADING = 40, 0.5
_MAX_CHANGES = 20
_MAX_LATEST_TRADES = 1500
_CROWDED = Footnote("So many bars run together, and look larger than they are.", is_omission=True)
_CROPPED = Footnote("The curves go on beyond the chart.", is_omission=True)


def draw_auction(subject: Subject, market: Market) -> Drawing:
    """Draw a market's supply and demand curves, with its book, its trades and their surpluses."""
    auction, suffix = _AuctionChart(subject, market), closed_trade_suffix(subject.frame)
    return Drawing(TITLE + suffix, [auction.chart()], auction.texts(f"Theory{suffix}"))


class _AuctionChart:
    """Builds the chart and the text of one market that has orders, at one step."""

    def __init__(self, subject: Subject, market: Market) -> None:
        run, frame = subject.run, subject.frame
        self.subject, self.market, self.theme = subject, market, subject.theme
        self.policy, self.history = market.policy_at(frame.step), _load_history(subject, market)
        self.book = read_limits(frame, market, self.history.fills)
        self.quotes = read_quotes(frame, market)
        self.earlier = _books_over_time(run, market, run.last_step)
        if not (self.book or self.quotes or len(self.history.extent)):
            raise NothingToDrawError(
                f"The values and costs at step {frame.step:,} are not recorded."
            )
        self.period = period_outcome(run, frame, market, self.book) if market.period else None

    def chart(self) -> Chart:
        theme, book, (x, y) = self.theme, self.book, self.axes
        marks = [*self._surplus_marks(), *self._faint_curves(), *self._curve_marks()]
        marks += self._book_marks()
        units, prices = self.sales.T
        dots = np.column_stack((units.cumsum() - units / 2, prices))
        size = 9 if "trades" in self.subject.named_layers else 6
        unit = "Today" if self.market.period_name == "day" else f"This {self.market.period_name}"
        label = f"{f'{unit}’s' if self.period else 'The latest'} trades, in turn"
        marks.append(Points("trades", dots, theme.second, size, rim=theme.panel, label=label))
        has_fills = bool(self.history.fills and self.history.fills.has_any)
        for side in (book.buyers, theme.first, "buyers"), (book.sellers, theme.gain, "sellers"):
            marks += _trader_marks(self.subject, *side, has_fills=has_fills)
        return Chart(x, y, marks)

    def texts(self, theory_title: str) -> list[Card | Footnote]:
        """Return the cards on theory, the book and the trades, and any footnotes."""
        theme, book, history = self.theme, self.book, self.history
        texts: list[Card | Footnote] = []
        if book or history.fullest:
            texts.append(cards.theory_card(theory_title, self.theory, book, theme))
        if self.quotes or history.has_quotes:
            texts.append(cards.book_card(self.quotes, theme))
        if self.period:
            texts.append(cards.period_card(self.period, self.market, theme))
        else:
            texts.append(cards.latest_trades_card(self.sales, theme))
        if max(len(book.buyers.ids), len(book.sellers.ids)) > MAX_CLICKABLE_TRADERS:
            texts.append(_CROWDED)
        if (book.corners() > [axis.end + 1e-9 for axis in self.axes]).any():
            texts.append(_CROPPED)
        return texts

    @cached_property
    def sales(self) -> Floats:
        """The quantity and price of the period's trades or, without periods, of the latest ones.

        The latest are those of the last step that had any, and enough more to reach the
        equilibrium's quantity.
        """
        if self.period or not self.history.fills:
            return self.period.sales if self.period else np.zeros((0, 2))
        log = self.history.fills.sales.until(self.subject.frame.step)
        steps, sales = (each[-_MAX_LATEST_TRADES:] for each in log)
        found = equilibrium(self.book, self.policy)
        wanted = (
            found.quantity if found and found.quantity else self.history.extent[-1:, 0].sum() / 2
        )
        later_units = sales[::-1, 0].cumsum()[::-1]
        return np.asarray(sales[(later_units <= wanted + 1e-9) | (steps == steps[-1:])])

    @cached_property
    def axes(self) -> tuple[Axis, Axis]:
        """The axes of quantity and price. They fit the whole run, so that they keep still."""
        corners = np.r_[(self.book or self.quotes).corners(), self.history.extent]
        return auction_axes(
            self.market, (*self.earlier.values(),), corners, self.sales, self.policy
        )

    @cached_property
    def curves(self) -> tuple[Floats, Floats]:
        """The demand and supply curves."""
        return self.book.curves(self.axes[1].start, self.axes[1].end)

    @cached_property
    def theory(self) -> SupplyAndDemand | None:
        """The curves with their equilibrium, or None unless both sides have limits."""
        (x, y), best = self.axes, social_optimum(self.book, self.policy)
        if best is None or (actual := equilibrium(self.book, self.policy)) is None:
            return None
        (demand, supply), size = self.curves, (x.end, y.end - y.start)
        return SupplyAndDemand(
            demand, supply, size, self.policy, actual, best, self.theme, y.start, self.market.word
        )

    def _curve_marks(self) -> list[Mark]:
        """Draw the curves, and whatever theory says of them."""
        theme, theory = self.theme, self.theory
        if theory is None:
            sides = zip(("demand", "supply"), self.curves, (theme.first, theme.gain), strict=True)
            return [Line(n, at, color, 2.5, label=n.title()) for n, at, color in sides if len(at)]
        named, smooth = self.subject.named_layers, self._smoothed(theory)
        # With the smooth curves alone, those that are derived from them are smooth too.
        shown = smooth if smooth and not named & {"demand", "supply"} else theory
        marks = shown.curve_marks(is_about_tax="tax" in named)
        if smooth:
            both = smooth.curve_marks(is_about_tax=False)[-2:]
            marks += [replace(curve, layer="smooth") for curve in both]
        marks += regime_marks(shown, self.book, is_smooth=shown is smooth)
        is_closed = self.policy.world_price is None
        if len(lost := theory.deadweight_loss_outline() if is_closed else tariff_triangles(theory)):
            label = "Theory: the deadweight loss"
            outline = Line("triangle", lost, theme.text, 1.2, is_dashed=True, label=label)
            # Without the day's own loss to outline, a lesson shades theory's.
            is_shaded = "triangle" in named and "loss" not in named
            shaded = Area("triangle", lost, theme.warning, 0.7, label="Deadweight loss")
            marks = [shaded, *marks] if is_shaded else [*marks, outline]
        return [*marks, *self._label_marks(shown), *theory.equilibrium_marks()]

    def _smoothed(self, theory: SupplyAndDemand) -> SupplyAndDemand | None:
        """Return the theory with lines through the curves' steps, if that layer is asked for."""
        if "smooth" not in self.subject.named_layers:
            return None
        demand, supply = smooth_curve(self.book.buyers), smooth_curve(self.book.sellers)
        return replace(theory, demand=demand, supply=supply)

    def _label_marks(self, theory: SupplyAndDemand) -> list[Mark]:
        """Return the text labels of the demand and supply curves.

        A label includes the curve's elasticity at the free market's equilibrium if the layer
        "elasticity" is named, or if a competitive, closed market is drawn with its usual layers.
        """
        named, free, marks = self.subject.named_layers, self.book.clearing(0), list[Mark]()
        # A monopoly or the world leaves the free equilibrium too far off to be of interest.
        is_plain = not (named or self.policy.monopoly or self.policy.world_price is not None)
        for label in theory.curve_labels():
            side = self.book.buyers if label.layer == "demand" else self.book.sellers
            size = elasticity(side, free) if free and (is_plain or "elasticity" in named) else None
            layer = "smooth" if "smooth" in named and label.layer not in named else label.layer
            suffix = "" if size is None else f", elasticity {format_number(round(size, 2))}"
            layer = "elasticity" if suffix else layer
            marks.append(replace(label, layer=layer, text=label.text + suffix))
        return marks

    def _book_marks(self) -> list[Mark]:
        """Draw the bids and the asks as dashed steps, from the best outwards."""
        theme, y, marks = self.theme, self.axes[1], list[Mark]()
        sides = ("Bids", self.quotes.buyers, theme.first), ("Asks", self.quotes.sellers, theme.gain)
        for name, side, color in sides if self.quotes or self.history.has_quotes else ():
            points = side.curve(0)[:-1]
            # A quote far beyond every limit leaves the chart at its edge.
            points[:, 1] = points[:, 1].clip(2 * y.start - y.end, 2 * y.end - y.start)
            shade = mix_colors(theme.text, color, 0.6)
            marks.append(Line("book", points, shade, 2, is_dashed=True, label=name))
        return marks

    def _faint_curves(self) -> list[Mark]:
        """Draw the curves of another step, where they differ from this step's.

        Until there are any limits, these are the curves to come. Otherwise they are those from
        before the latest change, if a lesson asks for them.
        """
        subject, theme, y = self.subject, self.theme, self.axes[1]
        steps = [each.step - 1 for each in subject.run.changes if each.step <= subject.frame.step]
        book, when = self.earlier.get(max(steps, default=-1)), "before"
        if not self.book and (later := self.history.fullest) and later[0] > subject.frame.step:
            book, when = later[1], f"later, at step {later[0]:,}"
        elif "before" not in subject.named_layers or not book:
            return []
        styles = ("Demand", theme.first), ("Supply", theme.gain)
        sides = zip(book.curves(y.start, y.end), self.curves, styles, strict=True)
        return [
            Line("before", was, mix_colors(theme.panel, color, 0.45), label=f"{name} {when}")
            for was, now, (name, color) in sides
            if not np.array_equal(was, now)
        ]

    def _surplus_marks(self) -> list[Mark]:
        """Draw the surpluses of the period or, without periods, of the filled orders."""
        if self.period:
            named = self.subject.named_layers
            return _period_marks(self.period, self.market, self.policy, self.theme, named)
        if not (self.book or self.history.fullest):
            return []
        return _gain_marks(*filled_surpluses(self.book, self.policy), self.market, self.theme)


def _load_history(subject: Subject, market: Market) -> MarketTheory:
    """Return a market's filled orders. A market of single units needs none, and is not scanned."""
    if market.trades_single_units:
        return MarketTheory(market)
    history = CompetitivePrices.for_run(subject.run, subject.looks.population)
    if history.loaded_through < subject.frame.step:
        raise NothingToDrawError(f"Reading the orders up to step {subject.frame.step:,}…")
    return history.markets[market.goods]


@lru_cache(maxsize=8)
def _books_over_time(run: RunReader, market: Market, last_step: int) -> dict[int, AuctionBook]:
    """Return the buyers and sellers before each rule change and at the end, to fit one axis."""
    steps = [change.step - 1 for change in run.changes if run.first_step < change.step <= last_step]
    found = {}
    for step in (*steps[:_MAX_CHANGES], last_step):
        with suppress(RecordingError):
            found[step] = read_limits(run.frame(step), market)
    return found


def _outline(bars: SurplusBars, rows: np.ndarray | slice = slice(None)) -> Floats:
    return box_outlines(*(column[rows] for column in bars))


def _gain_marks(
    buyers: SurplusBars, sellers: SurplusBars, market: Market, theme: Theme
) -> list[Mark]:
    """Draw the traders' surpluses. A loss has its own colour, so that it is not read as a gain."""
    gains = [_outline(bars, bars.top >= bars.bottom) for bars in (buyers, sellers)]
    losses = np.vstack([_outline(bars, bars.top < bars.bottom) for bars in (buyers, sellers)])
    owners = (capitalize_first(market.word(side)) for side in ("buyers", "sellers"))
    labels = [f"{name}’{'' if name.endswith('s') else 's'} surplus" for name in owners]
    areas = [
        ("buyers-surplus", gains[0], theme.first, labels[0]),
        ("sellers-surplus", gains[1], theme.gain, labels[1]),
    ]
    if len(losses):
        areas.append(("losses", losses, theme.second, "Traded at a loss"))
    return [Area(layer, at, color, SURPLUS_OPACITY, label=text) for layer, at, color, text in areas]


def _period_marks(
    period: PeriodOutcome, market: Market, policy: Policy, theme: Theme, named: frozenset[str]
) -> list[Mark]:
    """Draw a period's surpluses, tax revenue and external costs, and what has not been gained."""
    if (bars := period.surpluses) is None:
        return []
    marks, lost = _gain_marks(bars.buyers, bars.sellers, market, theme), _outline(bars.lost)
    if policy.monopoly:
        layer = "sellers-surplus" if "sellers-surplus" in named else "profit"
        marks[1] = replace(marks[1], layer=layer, label="The firm’s profit")
    # It overlaps the surpluses, and so is drawn only when asked for.
    if policy.external_cost and "damage" in named:
        label = f"{'Damage' if policy.external_cost > 0 else 'Benefit'} to bystanders"
        marks.append(Area("damage", _outline(bars.bystanders), theme.muted, 0.4, label=label))
    if total := bars.revenue.total or policy.tax or policy.tariff:
        label = (
            "Tariff revenue" if policy.tariff else "Tax revenue" if total > 0 else "Subsidy paid"
        )
        outline = _outline(bars.revenue)
        marks.append(Area("revenue", outline, theme.accent, SURPLUS_OPACITY, label=label))
    if period.is_over:
        return [*marks, Area("loss", lost, theme.warning, 0.7, label="Deadweight loss")]
    return [*marks, Area("loss", lost, theme.muted, 0.25, label="Not gained so far")]


def _trader_marks(
    subject: Subject, side: Traders, color: str, layer: str, *, has_fills: bool
) -> list[Mark]:
    """Draw a clickable dot or face on each order's step, and label the selected traders."""
    theme, names, ids = subject.theme, subject.run.names, side.ids.tolist()
    places = np.column_stack((side.ends - side.units / 2, side.prices))
    marks: list[Mark] = []
    if 0 < len(ids) <= MAX_CLICKABLE_TRADERS:
        clicks = [Show(selection=(agent,)) for agent in ids]
        dots = Points(layer, places, color, 6, clicks=clicks)
        has_faces = layer in subject.named_layers and len(ids) <= _MAX_FACES
        marks += _as_faces(subject, dots, side.ids) if has_faces else [dots]
        if has_fills:
            filled = places[side.is_filled]
            marks.append(Points(layer, filled, theme.muted, 7, rim=color, label="A filled order"))
    for agent in set(subject.agents).intersection(ids):
        rows = np.flatnonzero(side.ids == agent)
        for place, half in zip(places[rows], side.units[rows] / 2, strict=True):
            marks.append(Line("selection", np.add(place, [(-half, 0), (half, 0)]), theme.text, 5))
        words = f"{names.title(agent)}: {format_number(side.prices[rows[0]])}"
        marks.append(Text("selection", places[rows[0]], theme.text, words, 34))
    return marks


def _as_faces(subject: Subject, dots: Points, ids: Ints) -> Iterator[Points]:
    """Yield the traders' dots as their faces. Those who went without are fainter."""
    agents = subject.frame.agents
    styles = subject.looks.faces(agents.take(agents.rows_of(ids).clip(0)))
    for code in np.unique(styles.codes).tolist():
        rows, (color, sprite, *_) = np.flatnonzero(styles.codes == code), styles.names[code]
        if sprite and split_sprite_name(sprite)[1] == "sad":
            color = mix_colors(color, subject.theme.line, _SAD_FADING)
        clicks = [dots.clicks[row] for row in rows.tolist()]
        yield Points(dots.layer, dots.points[rows], color, 19, sprite=sprite, clicks=clicks)
