"""Record two scenarios and draw the pictures of the README and the viewer's page from them."""

from pathlib import Path
from tempfile import TemporaryDirectory

from vmt_assets.themes import LIGHT
from vmt_cli.recording import destination_for, record_to
from vmt_sim import load_scenario
from vmt_viewer.data.viewed_run import ViewedRun
from vmt_viewer.paint.canvas import new_surface
from vmt_viewer.picture import draw, save_png
from vmt_viewer.state.view import ViewState


def an_agent_choosing_a_partner(run: ViewedRun) -> ViewState:
    """A moment with trades in the world, and an agent that has just weighed several options."""
    for index in range(run.last):
        frame = run.frame_at(index)
        for agent in frame.agents.records() if len(frame.trades) >= 3 else ():
            account = run.details.account(frame.step, agent.id)
            options, proposed = account.options, account.decision.reason == "best_partner"
            alone = ((frame.agents.x == agent.x) & (frame.agents.y == agent.y)).sum() == 1
            if alone and proposed and sum(option.value > 0 for option in options) >= 2:
                return ViewState(selection=(agent.id,), panel="inspector").at(index)
    raise SystemExit("The run has no moment at which an agent chooses a partner amid trades.")


def half_way_to_the_contract_curve(run: ViewedRun) -> ViewState:
    trading = [index for index in range(run.last) if run.frame_at(index).trades]
    return ViewState(panel="edgeworth", theme=LIGHT).at(trading[len(trading) // 3])


PICTURES = {
    "viewer.png": ("gains-from-trade", an_agent_choosing_a_partner),
    "edgeworth.png": ("edgeworth", half_way_to_the_contract_curve),
}

if __name__ == "__main__":
    for name, (scenario, choose_view) in PICTURES.items():
        with TemporaryDirectory() as folder:
            stem, surface = Path(folder) / scenario, new_surface((1600, 900))
            loaded = load_scenario(scenario)
            record_to(loaded, destination_for(loaded, stem, level="FULL_DEBUG"))
            with ViewedRun.open(stem) as run:
                draw(surface, run, choose_view(run))
        save_png(surface, Path(__file__).with_name(name))
        print(Path(__file__).with_name(name))
