import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest

from tests.runs import advance, copy_pair, playback_of, record_scenario, simulation
from tests.video.films import opened, write_lesson
from tests.viewer.windows import walker, write_run
from vmt_playback import fork
from vmt_recorder import record
from vmt_recorder.run.files import RunFiles
from vmt_recorder.run.reader import open_reader
from vmt_view.marks import Line
from vmt_view.playback.run_set import RunSet
from vmt_view.state.view import ViewState
from vmt_viewer.paint.canvas import new_surface
from vmt_viewer.picture import draw
from vmt_viewer.video.film import Clip


@pytest.fixture(scope="module")
def closed(tmp_path_factory, recorded_pair):
    stem = tmp_path_factory.mktemp("closed") / "closed"
    fork(recorded_pair, stem, at=100, set={"trade": False})
    return stem


@pytest.fixture(scope="module")
def long_run(tmp_path_factory):
    stem = tmp_path_factory.mktemp("long") / "long"
    record_scenario("benchmark", stem, steps=1000, level="SUMMARY")
    return stem


@pytest.fixture
def futures(open_window, demo, closed, tmp_path):
    window, stem = open_window(), copy_pair(closed, tmp_path / "closed")
    window.app.open(RunFiles.open(demo), lambda _: ViewState().at(180), RunFiles.open(stem))
    window.point((0, 0))
    return window


@pytest.fixture
def children(monkeypatch):
    started, popen = [], subprocess.Popen

    def noting(*arguments, **options):
        started.append(popen(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", noting)
    return started


def until_recorded(window, name):
    """Wait for the fork with this name, and go to its last step."""

    def is_shown():
        runs = window.app.screen.runs
        return runs.fork_comparison and runs.fork_comparison.names[1] == name and not runs.growing

    window.until(is_shown)
    window.press("End")
    assert f"{name}: " in window.text
    return window.app.screen.runs


def beside(window, title, words):
    """The place of a button on the row with this title."""
    y = window.find_exactly(title)[1]
    return next(
        r.center for t, r in window.app.canvas.labels if t == words and abs(r.centery - y) < 5
    )


def test_the_question_shows_what_applies_with_its_values_and_a_gift_for_the_selected(window):
    window.press("G", *"120", "Enter", "W")
    assert "closed; open from step 150" in window.text
    assert "select an agent first" in window.text
    assert "buyer’s value" not in window.text
    window.press("Esc", "Tab", "W")
    assert "A gift of fish to agent 0" in window.text


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ([], "Change something first"),
        ([*"1,5"], "tax: should be a number"),
        (["↓", *"-2"], "price_ceiling: should be greater than or equal to 0"),
        (["1", "↑", *"200"], "Choose a step from 0 to 199"),
        (["1", "↑", "Backspace"], "Type the step"),
    ],
)
def test_a_bad_answer_is_named_and_the_question_stays(window, tmp_path, keys, problem):
    window.press("W", *keys, "Enter")
    assert problem in window.text
    assert sorted(path.stem for path in tmp_path.iterdir()) == ["demo", "demo"]


def test_arrows_turn_a_value_and_lift_a_limit(window):
    window.press("W", "→", "→", "→")
    question = window.app.what_if.question
    assert question.answer == ("tax", "0.3")
    window.press(*["↓"] * 5, "→")
    assert question.answer == ("quota", "1")
    window.press("←", "←")
    assert question.answer == ("quota", "none")


def test_a_run_that_cannot_be_forked_says_why_and_what_would_work(open_window, tmp_path, children):
    window = open_window(write_run(tmp_path / "other.vmtplay", map(walker, range(5))))
    window.press("W")
    assert "not a run of the bundled economy" in window.app.message
    assert "--script FILE" in window.app.message
    assert not children


@pytest.mark.system
def test_with_the_mouse_alone_trade_never_opens(window, demo):
    before = playback_of(demo).read_bytes()
    window.press("G", *"140", "Enter")
    window.click(window.find("What if?"))
    window.click(beside(window, "Trade", "closed"))
    window.click(window.find("Play both futures"))
    window.until(lambda: window.app.screen.runs.fork_comparison)
    assert window.view.clock.playing
    assert 140 <= window.step <= 143
    runs = until_recorded(window, "Trade closed")
    assert "23 of 24 are worse off" in window.text
    assert runs.compared.path == demo.parent / "demo-trade-closed-at-140.vmtplay"
    assert not list(runs.compared.trades_between(0, 200))
    assert playback_of(demo).read_bytes() == before


@pytest.mark.system
def test_another_value_starts_from_the_parent_and_a_fork_can_be_forked(futures):
    futures.press("W", *"0.5", "Enter")
    runs = until_recorded(futures, "Tax 0.5")
    assert (runs.main.name, runs.fork_comparison.fork_step) == ("demo", 100)
    futures.press("W", "↑", *"160", "↑", "→", "↓", "↓", "↓", "1", "Enter")
    runs = until_recorded(futures, "Ceiling 1")
    changes = [(change.step, change.name) for change in runs.compared.changes]
    assert changes == [(101, "Tax 0.5"), (161, "Ceiling 1")]


def test_going_back_and_keeping_play_one_run_alone_at_the_same_step(futures, open_window, demo):
    futures.click(futures.find("Keep the fork"))
    runs = futures.app.screen.runs
    run = runs.main
    assert (run.name, runs.compared, futures.step) == ("closed", None, 180)
    futures.app.open(RunFiles.open(run.path), lambda _: ViewState().at(9), RunFiles.open(demo))
    futures.press("Z")
    assert (futures.app.screen.run.name, futures.step) == ("demo", 9)
    assert Path(run.path).is_file()


def test_futures_are_named_and_marked_and_have_rings_only_as_an_overlay(futures):
    for words in ("As it was", "Fork: Trade closed", "Trade closed, from step 101."):
        assert words in futures.text
    assert "agents differ" not in futures.text
    futures.press("9")
    assert "24 agents differ" in futures.text


def test_the_outcome_is_told_only_at_the_last_step(futures):
    futures.press("G", *"199", "Enter")
    assert "worse off" not in futures.text
    futures.press("→")
    assert "23 of 24 are worse off" in futures.text


def test_a_clip_shows_its_ending_only_when_it_gets_there(recorded_pair, closed):
    def shown(ends, fraction):
        clip = Clip.from_range(runs, ViewState(panel="economy"), ends)
        canvas = clip.still(fraction * clip.seconds).paint(new_surface((1280, 720))).canvas
        lines = [m for chart, _ in canvas.charts for m in chart.marks if isinstance(m, Line)]
        steps = np.concatenate([line.points[:, 0] for line in lines])
        return "worse off" in " ".join(text for text, _ in canvas.labels), np.nanmax(steps)

    with RunSet.open(recorded_pair, compare=closed) as runs:
        assert shown((100, 200), 0.5) == (False, 150)
        assert shown((100, 180), 1) == (False, 180)
        assert shown((100, 200), 1) == (True, 200)


def test_a_click_on_a_bar_selects_its_agent_and_x_shows_its_other_life(futures):
    futures.click(futures.find_exactly("Winners"))
    bars = [r for r in futures.app.canvas.regions if getattr(r.command, "selection", None)]
    assert len(bars) == 24
    futures.click(bars[7].rect.center)
    assert (futures.view.selection, futures.view.panel) == (bars[7].command.selection, "winners")
    futures.click(futures.find_exactly("Agent"))
    assert "As it was: " not in futures.text
    futures.press("X")
    assert "As it was: " in futures.text


@pytest.mark.parametrize("size", [(1024, 768), (1920, 1080), (640, 480)])
def test_every_panel_shows_both_futures_and_video_keeps_the_summary(recorded_pair, closed, size):
    with RunSet.open(recorded_pair, compare=closed) as runs:
        for panel in ("economy", "series", "price", "utility", "lorenz", "supply-demand", "curves"):
            view = ViewState(panel=panel, selection=(3,))
            picture = draw(
                new_surface(size), runs, Clip.from_range(runs, view, (0, 200)).still(50).view
            )
            labels, rect = picture.canvas.labels, picture.layout.panel
            inside = " ".join(text for text, at in labels if at.colliderect(rect))
            assert "As it was" in inside
            assert "Trade closed" in inside
            assert runs.fork_summary in " ".join(text for text, _ in labels)


@pytest.mark.system
def test_repeats_are_run_from_the_window(open_window, tmp_path):
    record_scenario("commons", tmp_path / "sea", steps=30)
    window = open_window(tmp_path / "sea")
    window.press("W", "1", "Enter")
    until_recorded(window, "Quota 1")
    window.click(window.find("Is it chance?"))
    assert "Repeating both futures" in window.text
    window.until(lambda: "In 10 repeats, the change moved" in window.text)


@pytest.mark.system
def test_a_fork_ends_before_an_edit_of_its_parent_and_the_window_says_why(open_window, tmp_path):
    with record(simulation("market", agents=8), tmp_path / "edited") as sim:
        advance(sim, 12).agents[0].receive("fish", 50)
        advance(sim, 8)
    window = open_window(tmp_path / "edited")
    window.press("W", "1", "Enter")
    window.until(lambda: "The fork ends at step 12. Even with no change" in window.text)
    assert until_recorded(window, "Tax 1").fork_comparison.last_step == 12


@pytest.mark.system
def test_a_lesson_waits_while_its_run_is_forked(window, tmp_path):
    with opened(write_lesson('caption = "Alone"\nfrom = 20\nto = 28\nseconds = 2')) as lesson:
        window.app.present_lesson(lesson)
        presenter = window.app.screen
        window.wait(0.25)
        window.press("W", "1")
        window.wait(0.25)
        window.press("Enter")
        window.until(lambda: "From step 22, there is a tax of 1 on each unit." in window.text)
        assert "Alone" not in window.text
        window.press("Z")
        assert window.app.screen is presenter
        window.wait(60)
        assert (window.step, "Alone" in window.text) == (28, True)


@pytest.mark.system
def test_a_folder_that_cannot_be_written_gives_way_to_a_temporary_one(
    window, tmp_path, monkeypatch
):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    monkeypatch.setattr(tempfile, "tempdir", None)
    # Permissions would not stop an administrator, but a file in the way stops anyone.
    monkeypatch.setenv("ECONSIM_PLAYBACK_RECORDING_DIR", str(tmp_path / "demo.vmtplay" / "runs"))
    with opened(write_lesson("at = 10", top='scenario = "edgeworth"')) as lesson:
        window.app.present_lesson(lesson)
        window.press("W", "1", "Enter")
        window.until(lambda: window.app.screen is not window.app.lesson)
        assert "Cannot write to" in window.app.message
        assert "The fork is in a temporary folder" in window.app.message
        assert window.app.screen.both.compared.path.is_relative_to(tmp_path / "temporary")
        window.app.close()


@pytest.mark.system
@pytest.mark.parametrize("ending", ["Esc", "close"])
def test_a_long_way_shows_progress_and_leaves_nothing_if_given_up(
    open_window, long_run, tmp_path, children, ending
):
    window = open_window(copy_pair(long_run, tmp_path / "long"))
    window.press("End", "←", "W", "1", "Enter")
    window.until(lambda: "On the way to step 999" in window.text and ": 0%" not in window.text)
    if ending == "Esc":
        window.press("Esc")
        window.until(lambda: children[0].poll() is not None)
        assert "On the way" not in window.text
    window.app.close()
    assert [child.poll() for child in children] == [0]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["long.vmtplay", "long.vmtrec"]


@pytest.mark.system
def test_closing_the_window_past_the_fork_leaves_a_whole_shorter_run(
    open_window, long_run, tmp_path, children
):
    window = open_window(copy_pair(long_run, tmp_path / "long"))
    window.press("W", "1", "Enter")
    window.until(lambda: window.app.screen.runs.fork_comparison)
    window.app.close()
    assert [child.poll() for child in children] == [0]
    with open_reader(tmp_path / "long-tax-1-at-0") as run:
        assert (run.omissions, run.debug.last_step) == ((), run.last_step)


@pytest.mark.system
def test_closing_the_window_stops_the_repeats(futures, tmp_path, children):
    futures.press("Shift+W")
    futures.until(lambda: "Repeating both" in futures.text and ": 0 of" not in futures.text)
    futures.app.close()
    assert [child.poll() for child in children] == [0]
    assert not list(tmp_path.glob("*.json"))
