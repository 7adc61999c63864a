"""The `supply-demand` diagram, from traders' orders or from their preferences."""

from dataclasses import replace

from vmt_recorder.economics import Market
from vmt_recorder.run import Overview, RunReader
from vmt_recorder.wording import capitalize_first
from vmt_view.diagram import Diagram, NothingToDrawError, Requirement, Subject
from vmt_view.looks import Looks
from vmt_view.markets.auction_drawing import draw_auction
from vmt_view.markets.competitive import charted_markets
from vmt_view.markets.exchange_drawing import draw_exchange
from vmt_view.markets.marks import TITLE
from vmt_view.markets.prices import undrawn_markets
from vmt_view.marks import Card, Drawing, Footnote

_MAX_CHARTS = 3


def _draw_supply_and_demand(subject: Subject) -> Drawing:
    if not (markets := _markets_with_orders(subject.run)):
        return draw_exchange(subject)
    # Two runs already take a chart each.
    markets = markets[: 1 if subject.comparison else _MAX_CHARTS]
    drawing = _draw_each(subject, markets) if markets[1:] else draw_auction(subject, markets[0])
    return replace(drawing, texts=[*drawing.texts, *undrawn_markets(subject.run, markets)])


def _draw_each(subject: Subject, markets: list[Market]) -> Drawing:
    """Draw a chart for each market, with its first card as the reading in place of them all."""
    charts, footnotes = [], list[Footnote]()
    for market in markets:
        name = capitalize_first(market.good)
        try:
            drawing = draw_auction(subject, market)
        except NothingToDrawError as error:
            footnotes.append(Footnote(f"{name}: {error}", is_omission=True))
            continue
        card = next(each for each in drawing.texts if isinstance(each, Card))
        charts.append(
            replace(drawing.charts[0], title=name, reading=f"{card.title}: {card.reading}")
        )
        footnotes += [each for each in drawing.texts if isinstance(each, Footnote)]
    if not charts:
        raise NothingToDrawError(footnotes[0].text)
    if charts[2:]:
        charts = [
            replace(chart, x=replace(chart.x, title="Units"), title=chart.y.title, shape="small")
            for chart in charts
        ]
    return Drawing(TITLE, charts, [*dict.fromkeys(footnotes)])


def _markets_with_orders(run: RunReader) -> list[Market]:
    return [market for market in charted_markets(run) if market.has_orders and run.has_agents]


def _has_market(run: RunReader, looks: Looks) -> bool:
    """Return whether a run has the orders or the preferences that the curves need."""
    return bool(_markets_with_orders(run)) or (
        looks.has_preferences and not run.market.has_production
    )


def _is_centralized(run: RunReader) -> bool:
    return any(market.is_centralized for market in charted_markets(run))


DIAGRAM = Diagram(
    name="supply-demand",
    title="Market",
    about="Supply and demand: what theory predicts, and what happened",
    layers=(
        *("buyers", "demand", "sellers", "supply", "equilibrium", "trades", "book", "before"),
        *("buyers-surplus", "sellers-surplus", "losses", "tax", "wedge", "revenue"),
        *("limits", "shortage", "triangle", "loss", "selection", "smooth", "elasticity"),
        *("social-cost", "damage", "optimum", "world", "tariff", "imports"),
        *("marginal-revenue", "profit"),
    ),
    draw=_draw_supply_and_demand,
    needs=Requirement(
        "an auction with its agents, or two goods and known preferences", _has_market
    ),
    agents=None,
    shows="any two, side by side",
    has_tab=lambda run, looks: (
        _is_centralized(run) or Overview.for_run(run).first_trade_step is not None
    ),
    opens_first=lambda run, looks: _is_centralized(run) and looks.population > 2,
)
