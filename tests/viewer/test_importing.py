"""Tables that are dropped on the window, chosen on the start screen, or given to the command."""

from pathlib import Path

import pygame
import pytest
from PIL import Image

from tests.runs import run_program
from tests.tables.test_class_market import FILES
from tests.tables.test_meaning import BATCH, SHOPS
from vmt_cli.importing import ImportProcess
from vmt_viewer.window.player import Player


@pytest.fixture
def window(open_window):
    for name, text in {"shops.csv": SHOPS, "batch.csv": BATCH, **FILES}.items():
        Path(name).write_text(text, encoding="utf-8")
    return open_window(importer=ImportProcess)


def drop(window, *names):
    for name in names:
        pygame.event.post(pygame.event.Event(pygame.DROPFILE, file=str(Path(name).absolute())))
    window.wait()


def opened_runs(window):
    window.until(lambda: isinstance(window.app.screen, Player))
    return list(window.app.screen.runs)


def test_a_table_on_the_start_screen_is_imported_and_played(window):
    for _ in range(3):
        window.press("Tab")
    window.click(window.find_exactly("shops.csv"))
    (run,) = opened_runs(window)
    assert (len(run.frame(1).agents), run.path.name) == (5, "shops.vmtplay")
    assert "as 5 agents at steps 0 to 1" in window.text


def test_the_window_asks_which_run_to_open(window):
    drop(window, "batch.csv")
    window.until(lambda: window.app.prompt)
    assert "0 (tax 0.25), 1 (tax 0.5)" in window.text
    window.type("1")
    window.press("Enter")
    assert opened_runs(window)[0].frame(2).agents.attributes["cash"].tolist() == [121, 122]


@pytest.mark.parametrize("drops", [[list(FILES)], [["traders.csv"], ["trades.csv"]]])
def test_a_classs_two_tables_open_beside_robots_whether_dropped_together_or_in_turn(window, drops):
    for names in drops:
        drop(window, *names)
        window.until(lambda: window.app.prompt or isinstance(window.app.screen, Player))
    played, robots = opened_runs(window)
    assert (played.names.title(1), robots.names.title(1)) == ("Annika", "Buyer 1")
    assert window.app.prompt is None


def test_a_table_that_cannot_be_read_gives_a_message_and_no_file(window):
    Path("bad.csv").write_text("step,id,x,y\n0,1,near,2\n")
    drop(window, "bad.csv")
    window.until(lambda: window.app.message)
    assert "Row 2 of bad.csv has 'near'" in window.text
    assert not list(Path().rglob("*.vmt*"))


@pytest.mark.system
def test_the_command_takes_a_picture_of_a_table_and_leaves_nothing_else(tmp_path):
    (tmp_path / "shops.csv").write_text(SHOPS)
    (tmp_path / "batch.csv").write_text(BATCH)
    done = run_program("vmt-playback", "shops.csv", "--screenshot", "p.png", cwd=tmp_path)
    assert "as 5 agents" in done.stderr
    assert len(Image.open(tmp_path / "p.png").getcolors(2**20)) > 50
    done = run_program("vmt-playback", "batch.csv", "--screenshot", "q.png", cwd=tmp_path)
    assert (done.returncode, "--run 0" in done.stderr) == (2, True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["batch.csv", "p.png", "shops.csv"]
