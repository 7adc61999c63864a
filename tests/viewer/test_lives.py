"""Births and deaths: in the Agent tab, and as events."""

import pytest

from tests.viewer.windows import write_run
from vmt_recorder import PlaybackAgentState, PlaybackFrame
from vmt_recorder.accounts.absences import explain_absence
from vmt_recorder.progress import run_to_completion
from vmt_recorder.run.events import find_next_event
from vmt_recorder.run.reader import open_reader

# Agent 3 is born as agent 2 dies, so their number does not show it. Blocks begin at 32 and 64.
LIVES = {1: range(100), 2: range(13), 3: [*range(13, 32), *range(64, 70)]}


def write_lives(path, steps=range(100)):
    def alive(step):
        return [PlaybackAgentState(n, n, 1) for n, life in LIVES.items() if step in life]

    return write_run(path / "lives.vmtplay", [PlaybackFrame(n, alive(n), []) for n in steps])


@pytest.mark.parametrize(
    ("agent", "events"), [(None, [13, 32, 64, 70]), (1, []), (2, [13]), (3, [13, 32, 64, 70])]
)
def test_births_and_deaths_are_events_from_every_step_in_both_directions(tmp_path, agent, events):
    with open_reader(write_lives(tmp_path)) as run:
        for step in range(100):
            found = [
                run_to_completion(find_next_event(run, step, agent, backwards=b))
                for b in (False, True)
            ]
            later, earlier = [e for e in events if e > step], [e for e in events if e < step]
            assert found == [min(later, default=None), max(earlier, default=None)]


def test_a_death_is_told_and_leads_to_the_last_step(open_window, tmp_path):
    window = open_window(write_lives(tmp_path))
    window.click(window.place_of(2))
    window.press("N")
    assert window.step == 13
    window.press("End")
    window.until(lambda: "Agent 2 died at step 13." in window.text)
    window.click(window.find("Go to step 12"))
    assert (window.step, window.view.selection) == (12, (2,))


def test_each_kind_of_absence_is_told_apart(tmp_path):
    with open_reader(write_lives(tmp_path, [n for n in range(100) if not 66 < n < 80])) as run:
        assert [explain_absence(run, *at).text for at in ((5, 3), (40, 3), (90, 3), (5, 4))] == [
            "Agent 3 is not born until step 13.",
            "Agent 3 died at step 32.",
            "Agent 3 was last seen at step 66.",
            "There is no agent 4 at any step of this recording.",
        ]
