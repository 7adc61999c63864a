"""The `supply-demand` diagram, from traders' reservation prices or from their preferences."""

from vmt_recorder.run import Overview, RunReader
from vmt_view.diagram import Diagram, Requirement, Subject
from vmt_view.looks import Looks
from vmt_view.markets.auction_drawing import draw_auction
from vmt_view.markets.exchange_drawing import draw_exchange
from vmt_view.marks import Drawing


def _draw_supply_and_demand(subject: Subject) -> Drawing:
    is_auction = subject.run.market.has_reservation_prices
    return draw_auction(subject) if is_auction else draw_exchange(subject)


def _has_market(run: RunReader, looks: Looks) -> bool:
    """Return whether a run has the reservation prices or preferences that the curves need."""
    return (run.market.has_reservation_prices and run.has_agents) or looks.has_preferences


DIAGRAM = Diagram(
    name="supply-demand",
    title="Market",
    about="Supply and demand: what theory predicts, and what happened",
    layers=(
        *("buyers", "demand", "sellers", "supply", "equilibrium", "trades", "before"),
        *("buyers-surplus", "sellers-surplus", "losses", "tax", "wedge", "revenue"),
        *("limits", "shortage", "triangle", "loss", "selection"),
    ),
    draw=_draw_supply_and_demand,
    needs=Requirement(
        "an auction with its agents, or two goods and known preferences", _has_market
    ),
    agents=None,
    has_tab=lambda run, looks: (
        run.market.is_centralized or Overview.for_run(run).first_trade_step is not None
    ),
    opens_first=lambda run, looks: run.market.is_centralized and looks.population > 2,
)
