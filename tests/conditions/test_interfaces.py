"""Conditions in the commands, the window and figures."""

import json
import shlex

import pygame
from matplotlib.text import Text

from vmt_playback import PlaybackViewer, figure, record_frames


def test_find_gives_the_first_match_its_values_and_commands_that_work(vmt, town, run):
    status, printed, _ = vmt("find", town, "change(money) < -20")
    money = next(each.attributes["money"] for each in run.frame(40).agents if each.id == 5)
    assert status == 1
    assert "step 40, 1 agent\n  Household 3 (agent 5): change(money) = -" in printed
    assert f", money = {money}\n" in printed
    assert f"vmt why {town} --step 40 --agent 5 --value money" in printed
    command = shlex.split(printed.split("See it: ")[1].splitlines()[0])
    assert command[2:] == ["--where", "change(money) < -20", "--step", "40", "--agent", "5"]


def test_find_sends_a_match_of_a_total_to_the_lines_that_changed_it(vmt, town):
    printed = vmt("find", town, "change(treasury + sum(money)) < -1")[1]
    assert f"vmt why {town} --step 40 --value money" in printed


def test_find_as_json_gives_the_first_step_or_all_and_its_status_says_if_any(vmt, town):
    def found(*arguments):
        status, printed, _ = vmt("find", town, *arguments, "--json")
        return status, json.loads(printed)["matches"]

    ill = [{"step": 20, "agents": [3]}, {"step": 21, "agents": [3]}]
    assert found('state == "ILL"') == (1, ill[:1])
    assert found('state == "ILL"', "--all") == (1, ill)
    assert found("change(season)") == (1, [{"step": 50, "agents": []}])
    assert found("money > 1e6") == (0, [])
    assert vmt("find", town, "mony > 1")[0] == 2


def search(window, condition):
    window.type(condition)
    window.press("Enter")


def test_a_search_goes_from_match_to_match_and_dims_the_other_agents(open_window, town):
    window = open_window(town)

    def brightness(agent):
        x, y = map(round, window.place_of(agent))
        return pygame.surfarray.array3d(window.app.canvas.surface)[
            x - 4 : x + 4, y - 4 : y + 4
        ].mean()

    window.press("/")
    search(window, "change(state) or change(money) < -20")
    visited = [window.step]
    for key in ("N", "N", "N", "Shift+N"):
        window.press(key)
        visited.append(window.step)
    assert visited == [20, 22, 40, 40, 22]
    assert "1 agent at step 22  ·  3 steps match" in window.text
    window.press("Tab")
    assert window.view.selection == (3,)
    window.press("Esc")
    dimmed = brightness(7)
    window.press("Esc")
    assert window.view.where is None
    assert dimmed < 0.6 * brightness(7)


def test_the_search_box_opens_by_a_click_and_stays_open_on_a_typo(open_window, town):
    window = open_window(town)
    window.click(window.find("Find…"))
    search(window, "mony < 0")
    window.until(lambda: "Did you mean money?" in window.text)


def test_a_search_follows_a_live_run(open_window, tmp_path):
    with record_frames(tmp_path / "live") as frames:
        for step in range(40):
            frames.add(stock=step)
        window = open_window(tmp_path / "live.vmtplay")
        window.until(lambda: hasattr(window.app.screen, "run"))
        window.press("/")
        search(window, "change(stock) != 1")
        for step in range(40, 100):
            frames.add(stock=step + (step >= 70))
    window.until(lambda: "1 step matches" in window.text)
    assert window.app.screen.run.matches(window.view.where).steps.tolist() == [70]


def test_the_window_points_out_a_leak_and_a_click_goes_there(open_window, town):
    window = open_window(town)
    window.until(lambda: "changed by −50 at step 40" in window.text)
    window.click(window.find("Total money changes"))
    assert window.step == 40


def test_the_viewer_opens_at_the_first_match_and_a_video_refuses_a_typo(vmt, town, tmp_path):
    for name, options in (
        ("found", {"where": "change(state)"}),
        ("asked", {"where": "change(state)", "step": 20}),
    ):
        PlaybackViewer(town, size=(800, 600), **options).screenshot(tmp_path / f"{name}.png")
    assert (tmp_path / "found.png").read_bytes() == (tmp_path / "asked.png").read_bytes()
    status, _, message = vmt("video", town, "-o", "clip.gif", "--where", "mony < 0")
    assert (status, "Did you mean money?" in message) == (2, True)


def test_a_figure_shows_the_first_match_and_only_that_agent_solid(town):
    drawn = figure(town, "world", where='state == "ILL"', x="money")
    words = " ".join(text.get_text() for text in drawn.findobj(Text))
    assert "at step 20" in words
    assert 'Faint agents do not match: state == "ILL"' in words
    markers = [(line.get_alpha(), len(line.get_xdata())) for line in drawn.axes[0].lines]
    assert sum(count for alpha, count in markers if alpha == 1) == 1
    assert sum(count for alpha, count in markers if alpha and alpha < 1) == 7
