"""The window, for a run whose model has a clock."""

from tests.clocks import BURSTS, record_values


def test_a_click_on_a_chart_goes_to_the_step_in_force_at_that_time(open_window, tmp_path):
    window = open_window(record_values(tmp_path / "r", **BURSTS).with_suffix(".vmtplay"))
    rect = next(rect for chart, rect in window.app.canvas.charts if chart.title == "queue")
    for time, step in ((5, 2), (18, 5), (95, 6)):
        window.click(at := (rect.left + rect.width * time // 100, rect.centery))
        assert window.step == step
    window.point(at)
    assert window.app.canvas.region_at(at).tip == "Step 6 · Time 20: 4"
    assert "Time 20" in window.text
    assert "4 (mean 3.70)" in window.text
