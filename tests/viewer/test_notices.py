"""What the viewer says of what it cannot show, and of files that have been replaced."""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pygame
import pytest

from tests.runs import debug_of, playback_of, record_scenario
from tests.viewer.windows import walker, write_run
from vmt_recorder import PlaybackAgentState, PlaybackFrame, TradeRecord
from vmt_recorder.formats.vmtrec.schema import AGENT_BITS
from vmt_recorder.run.events import MAX_TRADES_SHOWN
from vmt_recorder.run.histories import AgentHistory
from vmt_view.playback.run_set import RunSet
from vmt_view.state.commands import Scrub
from vmt_view.state.view import ViewState
from vmt_viewer import PlaybackViewer
from vmt_viewer.paint.canvas import new_surface
from vmt_viewer.picture import draw

needs_to_replace_open_files = pytest.mark.skipif(
    sys.platform == "win32", reason="Windows keeps an open file from being replaced"
)


@pytest.fixture
def gappy(tmp_path):
    frames = [PlaybackFrame(step, walker(step), []) for step in (0, 1, 2, 7, 8)]
    return write_run(tmp_path / "gappy.vmtplay", frames, host="Walk")


def record_over(stem):
    for path in (playback_of(stem), debug_of(stem)):
        path.unlink()
    record_scenario("baseline", stem, steps=3)


def test_a_whole_recording_has_no_notices(window):
    assert "Notices" not in window.text
    assert window.app.screen.picture.layout.notice_band.height == 0


def test_lost_steps_are_named_in_the_window_and_with_a_screenshot(open_window, gappy, capsys):
    assert "The recording lacks steps 3 to 6." in open_window(gappy).text
    PlaybackViewer(gappy, step=4).screenshot("gappy.png")
    said = capsys.readouterr().err
    assert "lacks steps 3 to 6" in said
    assert "Step 4 is not recorded; this is step 2." in said


def test_a_jump_over_lost_steps_does_not_pass_for_one_step(open_window, gappy):
    window = open_window(gappy)
    window.press("Tab", "→")
    assert "Not recorded" not in window.text
    window.press("→")
    assert "1 → 2" in window.text
    assert "just after this: steps 3 to 6" in window.text
    window.press("→")
    arrived = window.place_of(1)
    assert "just before this: steps 3 to 6" in window.text
    assert "2 → 7" not in window.text
    window.press("←", "Space")
    window.wait(0.1)
    assert 2 < window.view.clock.position < 3
    assert window.place_of(1) == arrived
    window.press("G", "5", "Enter")
    assert "Step 5 is not recorded" in window.text


def test_a_plotted_line_breaks_at_lost_steps(gappy):
    with RunSet.open(gappy) as runs:
        canvas = draw(new_surface((1280, 720)), runs, ViewState().at(4)).canvas
    plot = next(r for r in canvas.regions if isinstance(r.command, Scrub))

    def colors_at(step):
        x, rows = plot.command.x_of(step), range(plot.rect.top, plot.rect.bottom)
        pixels = [canvas.surface.get_at((x, y)) for y in rows]
        return sum(pixel.g > pixel.r + 60 for pixel in pixels)

    assert colors_at(1) > 0
    assert colors_at(4.5) == 0


def test_every_one_of_many_omissions_can_be_read(open_window, tmp_path):
    words = [
        f"Value number {n} was left out. {'It was far too large. ' * 15}End {n}." for n in range(30)
    ]
    at = {"kind": "values", "first_step": 1, "last_step": 1, "count": 1}
    losses = [at | {"text": text} for text in words]
    window = open_window(write_run(tmp_path / "r.vmtplay", map(walker, range(3)), omissions=losses))
    window.click(window.find("Read all 30"))
    window.point(window.app.screen.picture.panel.rect.center)
    seen = window.text
    while window.view.scroll < window.app.screen.picture.panel.overflow:
        window.post(pygame.MOUSEWHEEL, y=-4)
        seen += window.text
    assert [text for text in words if text not in seen] == []


def test_an_agent_at_a_step_without_decisions_is_said_to_be_so(open_window, demo):
    with closing(sqlite3.connect(debug_of(demo))) as database, database:
        database.execute(f"DELETE FROM decision_rows WHERE id >> {AGENT_BITS} = 2")
    window = open_window(demo)
    window.press("Tab", "→")
    assert "The decisions of step 2 are missing." in window.text
    assert "of this step are missing" not in window.text
    window.press("→")
    assert "decision at this step is missing" in window.text


def test_a_crowded_step_is_cut_short_and_said_to_be(open_window, tmp_path):
    agents = [PlaybackAgentState(n, n, 0, action="trade") for n in (1, 2)]
    amounts = range(1, 2 * MAX_TRADES_SHOWN + 1)
    trades = [TradeRecord(1, 1, 2, "fish", "bread", quantity_from_agent1=n) for n in amounts]
    frames = [agents, PlaybackFrame(1, agents, [], trades)]
    window = open_window(write_run(tmp_path / "busy.vmtplay", frames))
    window.press("→")
    assert "over 5,000 trades in step 1" in window.text
    assert "Agent 2 got 10,000 fish" in window.text
    window.press("Tab")
    assert "Only the last 5,000 trades" in window.text
    assert (
        len(AgentHistory.for_run(window.app.screen.run, 1).partners.until(None)[0])
        == MAX_TRADES_SHOWN
    )


@needs_to_replace_open_files
@pytest.mark.parametrize("keys", [["V"], ["B", "A", "Enter"]])
def test_a_replaced_run_stays_on_show_and_nothing_is_saved_in_its_name(window, demo, keys):
    record_over(demo)
    window.wait(0.3)
    window.press("End")
    assert "The files of demo have been replaced" in window.text
    assert (window.step, "Gains from trade" in window.text) == (200, True)
    window.press(*keys)
    assert "have been replaced" in window.app.message
    assert "Exporting" not in window.text
    assert sorted(path.name for path in Path().iterdir()) == ["demo.vmtplay", "demo.vmtrec"]


@needs_to_replace_open_files
def test_searches_are_of_the_runs_that_are_open(demo, recorded_pair):
    with RunSet.open(recorded_pair) as original:
        original.searches.search()
    with RunSet.open(demo, compare=recorded_pair) as runs:
        record_over(demo)
        runs.searches.search()
    assert (runs.searches.divergence, runs.searches.problem) == (None, None)
    assert runs.searches.markers == original.searches.markers
