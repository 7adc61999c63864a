"""The Agent tab shows the user's code once they allow it, and `W` offers that model's values."""

import shutil
import subprocess

import pytest

from tests.runs import copy_pair
from tests.why.scripts import TOWN
from vmt_playback import PlaybackViewer, open_run
from vmt_recorder.why import CodeLine, CodeReport, Entry, Section
from vmt_view.code_rows import lay_out_report, split_links
from vmt_view.screen import ScreenMetrics

CHECKED = "checked against the recording"


@pytest.fixture
def town(recorded_town, tmp_path, open_window):
    shutil.copytree(recorded_town, tmp_path, dirs_exist_ok=True)

    def town(stem=tmp_path / "run"):
        window = open_window(stem, size=(1280, 720))
        window.press("G", *"12", "Enter", "Tab")
        window.click(window.find_exactly("Agent"))
        return window

    return town


def code_shown(window):
    return window.text.replace(" . ", ".")


def test_the_script_runs_only_after_a_click_and_its_answer_fits_and_links(town, monkeypatch):
    started, popen = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(a) or popen(*a, **k))
    window = town()
    assert ("This runs “model.py” again" in window.text, started) == (True, [])
    window.click(window.find("Show the code that ran"))
    assert "Click to cancel" in window.text
    window.until(lambda: CHECKED in window.text)
    assert "self.money -= gift" in code_shown(window)
    assert window.find("What it changed in others")[1] < window.app.screen.picture.panel.rect.bottom
    window.click(window.find("What it changed in others"))
    assert "town.treasury += gift * TAX" in code_shown(window)
    window.click(window.find_exactly("money"))
    other = next(
        text for text, _ in window.app.canvas.labels if text[:6] == "agent " and text != "agent 0"
    )
    window.click(window.find_exactly(other))
    assert window.view.agent == int(other[6:])
    window.press("→")
    window.until(lambda: CHECKED in window.text)
    assert (window.step, len(started)) == (13, 1)


def test_a_replay_can_be_cancelled_and_a_changed_script_is_not_offered(town, tmp_path, monkeypatch):
    window = town()
    window.click(window.find("Show the code that ran"))
    window.click(window.find("Click to cancel"))
    assert "Show the code that ran" in window.text
    (apart := tmp_path / "far" / "apart").mkdir(parents=True)
    (apart / "model.py").write_text(TOWN + "# An edit\n")
    monkeypatch.chdir(apart)
    window = town(copy_pair(tmp_path / "run", apart / "run"))
    assert "Show the code" not in window.text
    window.press("W")
    assert "--script model.py" in window.text


def test_w_forks_the_model_by_one_of_its_own_constants(town, tmp_path):
    window = town()
    window.press("Esc", "W")
    assert "That runs “model.py” again" in window.text
    window.click(window.find_exactly("TAX"))
    window.press("0", "Enter")
    window.until(lambda: "TAX = 0: at step 20" in window.text)
    with open_run(tmp_path / "run-tax-0-at-12") as fork:
        assert fork.steps(12).treasury.nunique() == 1


def test_a_screenshot_waits_for_the_code(town, tmp_path):
    for name, script in (("plain", None), ("code", "model.py")):
        PlaybackViewer("run", step=5, agent=1, script=script).screenshot(tmp_path / f"{name}.png")
    assert (tmp_path / "plain.png").read_bytes() != (tmp_path / "code.png").read_bytes()


def test_a_long_answer_is_cut_to_fit_from_its_outer_conditions_until_it_is_opened():
    lines = [CodeLine("model.py", n, "step", f"if x > {n}", "yes") for n in range(1, 30)]
    entry = Entry("+1", CodeLine("model.py", 30, "step", "x += 1"), conditions=tuple(lines))
    report = CodeReport(1, "", (Section("x", "x: 1 → 2", (entry,)),))
    metrics = ScreenMetrics.for_size((1280, 720))
    cut, whole = (lay_out_report(report, chosen, metrics, (400, 200)) for chosen in (None, "x"))
    assert sum(row.height for row in cut) <= 200
    assert [row.number for row in cut if row.number][-2:] == [29, 30]
    assert [row.number for row in whole if row.number] == [*range(1, 31)]


def test_only_a_whole_name_is_a_link():
    parts = split_links("Firm 1 and Firm 12, not Firm 123", {"Firm 1": 1, "Firm 12": 12})
    assert parts == [("Firm 1", 1), (" and ", None), ("Firm 12", 12), (", not Firm 123", None)]
