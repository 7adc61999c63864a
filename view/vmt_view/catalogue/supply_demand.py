"""Supply and demand: an auction's step curves, or those that preferences and holdings imply."""

from vmt_recorder.run.histories import Overview
from vmt_recorder.run.policy import auction_day
from vmt_recorder.run.run import Run
from vmt_view.diagram import Diagram, Need, Subject
from vmt_view.looks import Looks
from vmt_view.markets.auction_drawing import draw_auction
from vmt_view.markets.exchange_drawing import draw_exchange
from vmt_view.marks import Drawing


def _draw(subject: Subject) -> Drawing:
    length = auction_day(subject.run.metadata)
    return draw_auction(subject, length) if length else draw_exchange(subject)


def _has_market(run: Run, looks: Looks) -> bool:
    is_auction = auction_day(run.metadata) and run.has_agents and len(run.world.goods) == 2
    return bool(is_auction) or looks.has_preferences


DIAGRAM = Diagram(
    name="supply-demand",
    title="Market",
    about="Supply and demand: what theory predicts, and what happened",
    layers=(
        *("buyers", "demand", "sellers", "supply", "equilibrium", "trades", "before"),
        *("buyers-surplus", "sellers-surplus", "losses", "tax", "wedge", "revenue"),
        *("limits", "shortage", "triangle", "loss", "selection"),
    ),
    draw=_draw,
    needs=Need("an auction with its agents, or two goods and known preferences", _has_market),
    agents=None,
    has_tab=lambda run, looks: bool(looks.calls) or Overview.of(run).first_trade_step is not None,
    leads=lambda run, looks: bool(looks.calls) and looks.population > 2,
)
