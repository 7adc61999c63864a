"""Links in the Agent tab, and labels wherever the window or a lesson takes an agent."""

import pytest

from tests.linked_town import IDS, record_town
from vmt_cli.live import BundledScenarios
from vmt_lessons.lesson import open_lesson
from vmt_recorder import RecordingError
from vmt_viewer import PlaybackViewer


def test_a_click_on_a_linked_agent_selects_it(open_window, tmp_path):
    stem = record_town(tmp_path / "town")
    window = open_window(stem, size=(800, 600))
    viewer = PlaybackViewer(stem, step=5, agent="ann")
    window.app.screen.view = viewer._first_view(window.app.screen.runs)
    window.point((1, 1))
    window.until(lambda: "Its employer changed from mill to" in window.text)
    assert "Stood still" not in window.text
    (spot,) = (
        rect.center
        for text, rect in window.app.canvas.labels
        if text == "007" and rect.left > window.find("Links")[0]
    )
    window.click(spot)
    assert window.view.selection == (IDS["007"],)
    window.until(lambda: "among the sellers of" in window.text)


def test_a_lesson_selects_and_highlights_by_label(tmp_path):
    record_town(tmp_path / "town")
    lesson = tmp_path / "lesson.toml"
    top = 'recording = "town.vmtplay"\n[[scenes]]\ncaption = "Work"\n'
    lesson.write_text(f'{top}select = ["007", 1]\nhighlight = "bank-north"', encoding="utf-8")
    with open_lesson(lesson, BundledScenarios()) as opened:
        view = opened.scenes[0].view
    assert (view.selection, view.reveal.agents) == ((IDS["007"], 1), {IDS["bank-north"]})
    lesson.write_text(f'{top}select = "mil"', encoding="utf-8")
    with pytest.raises(RecordingError, match=r"select: .*Did you mean 'mill'"):
        open_lesson(lesson, BundledScenarios()).__enter__()
