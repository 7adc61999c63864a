import pygame
import pytest

from tests.runs import playback_of, record_scenario
from tests.viewer.windows import walker, write_run
from vmt_assets.palette import hex_to_rgb
from vmt_assets.themes import LIGHT
from vmt_recorder import PlaybackAgentState, RecordingError
from vmt_view.state.commands import Scrub, Show
from vmt_viewer import PlaybackViewer


def test_a_click_on_a_small_plots_tick_goes_to_that_step(window):
    panel = window.app.screen.picture.panel.rect
    labels = [rect for text, rect in window.app.canvas.labels if text == "100"]
    tick = next(rect for rect in labels if panel.contains(rect))
    window.point(at := (tick.centerx, tick.top - 15))
    assert isinstance(window.app.canvas.region_at(at).command, Scrub)
    assert window.app.canvas.region_at(at).tip.startswith("Step 100: ")
    window.click(at)
    assert window.step == 100


def test_people_go_by_their_names_in_the_box(open_window, tmp_path):
    def person(number, name, bread):
        return PlaybackAgentState(
            *(number, number, 1, {"bread": bread, "wine": 10 - bread}),
            utility_function_type="cobb_douglas",
            utility_parameters={"alpha": 0.5, "beta": 0.5},
            utility=(bread * (10 - bread)) ** 0.5,
            label=name,
        )

    pair = [person(0, "Ann", 8), person(1, "Bob", 2)]
    window = open_window(write_run(tmp_path / "r.vmtplay", [pair], goods=["bread", "wine"]))
    window.click(window.find("Edgeworth box"))
    assert all(
        f"{who}’s {good}" in window.text for who in ("Ann", "Bob") for good in ("bread", "wine")
    )
    assert "Agent 0" not in window.text


def test_a_point_of_the_boxs_path_leads_to_its_step(open_window, tmp_path):
    record_scenario("edgeworth", tmp_path / "r", steps=14)
    window = open_window(tmp_path / "r")
    window.press("End")
    window.click(window.find("Edgeworth box"))
    window.click(next(r.rect.center for r in window.app.canvas.regions if r.command == Show(8)))
    assert window.step == 8


def test_a_run_of_totals_alone_claims_neither_no_agents_nor_no_trades(open_window, tmp_path):
    record_scenario("edgeworth", tmp_path / "r", steps=14, level="SUMMARY")
    playback_of(tmp_path / "r").unlink()
    window = open_window(tmp_path / "r")
    window.press("End")
    assert "2 agents" in window.text
    assert "counts the trades, but does not hold them" in window.text
    assert not any(words in window.text for words in ("0 agents", "None so far", "Click an agent"))


def test_a_screenshot_has_the_panel_and_the_theme_that_were_asked_for(recorded_pair, tmp_path):
    def count(color, panel):
        PlaybackViewer(recorded_pair, step=200, panel=panel, theme="light").screenshot(file)
        right = pygame.surfarray.array3d(pygame.image.load(file))[800:, 100:600]
        return (right == hex_to_rgb(color)).all(axis=2).sum()

    file = tmp_path / "p.png"
    assert count(LIGHT.gain, "utility") > 500 > count(LIGHT.gain, "price")
    assert count(LIGHT.panel, "price") > 100_000 > count(LIGHT.panel, "none")


def test_a_panel_that_the_run_cannot_fill_is_refused(vmt, tmp_path, recorded_pair):
    path = write_run(tmp_path / "r.vmtplay", [walker(0), walker(1)])
    with pytest.raises(RecordingError, match="curves needs a run with two goods"):
        PlaybackViewer(path, panel="curves").screenshot(tmp_path / "p.png")
    with pytest.raises(RecordingError, match="edgeworth"):
        PlaybackViewer(path, panel="edgworth")
    assert "price needs" in vmt("video", path, "--panel", "price", "-o", "v.gif")[2]
    assert "--follow" in vmt("video", recorded_pair, "--panel", "curves", "-o", "v.gif")[2]
