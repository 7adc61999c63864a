"""The caption with which a lesson explains the agent that was clicked."""

from vmt_recorder.accounts import account_from_frame
from vmt_recorder.run import frame_if_readable
from vmt_view.formulas import escape_formulas
from vmt_view.markets.trader_steps import latest_trade_step
from vmt_view.playback.run_set import RunView

MARKING_PANELS = "supply-demand", "winners"
"""The diagrams that mark a selected agent, and so can stay while the caption explains it."""


def explain_selected_agent(side: RunView) -> str:
    """Return what the selected agent did and why, or "" if the side panel is not about it.

    A step of an auction's curves stands for a whole day, so it is explained by the day's trade.
    """
    run, view, frame = side.run, side.view, side.frame
    if view.agent is None or frame is None or view.panel not in ("inspector", *MARKING_PANELS):
        return ""
    is_trader = view.panel == "supply-demand" and run.market.trades_single_units
    if is_trader and (traded_at := latest_trade_step(run, view.agent, frame.step)) is not None:
        frame = frame_if_readable(run, traded_at) or frame
    if (agent := frame.agents.state_of(view.agent)) is None:
        return ""
    account = run.accounts.get(frame.step, agent.id) or account_from_frame(run, frame, agent)
    # A trader's reason tells of its trade, and where it walked is beside the point.
    what = None if is_trader and account.why else account.what
    if not (sentences := " ".join(filter(None, (what, account.why)))):
        return ""
    return escape_formulas(f"{run.names.title(agent.id)}: {sentences}")
