"""A model whose state is arrays."""

import numpy as np
import pytest

from tests.runs import advance
from vmt_recorder import ArrayAdapter, PlaybackAgentState, RecordingError, record
from vmt_recorder.run.reader import open_reader


class Crowd:
    def __init__(self, **more):
        self.arrays = {"x": np.arange(3.0), "y": np.zeros(3, int), **more}

    def step(self):
        self.arrays["x"] += 1


class Arrays(ArrayAdapter):
    def arrays(self):
        return self.host.arrays

    def metadata(self):
        return {"goods": ["coins"]}


def test_arrays_are_copied_at_each_step_and_sorted_by_what_they_hold(tmp_path, monkeypatch):
    crowd = Crowd(
        id=np.array([7, 3, 5]),
        coins=[1, 2, 3],
        ill=np.array([True, False, True]),
        mood=np.array(["sad", "glad", "sad"]),
        kind=np.array(["a", None, "b"], object),
        when=np.array([1j, 2j, 3j]),
    )
    with monkeypatch.context() as patch:
        patch.delattr(PlaybackAgentState, "__init__")
        with record(crowd, tmp_path / "run", adapter=Arrays):
            advance(crowd, 2)
    with open_reader(tmp_path / "run") as run:
        assert [[agent.x for agent in frame.agents] for frame in run.playback] == [
            [0, 1, 2],
            [1, 2, 3],
            [2, 3, 4],
        ]
        assert run.playback.get_frame(2).agents[0] == PlaybackAgentState(
            7,
            2,
            0,
            {"coins": 1},
            action="move",
            kind="a",
            attributes={"ill": 1},
            states={"mood": "sad"},
        )
        assert "'when' holds neither numbers nor text" in run.omissions[0]


@pytest.mark.parametrize(("level", "rows"), [(None, 0), ("ECONOMIC", 3)])
def test_agents_get_sql_rows_only_when_a_level_asks_for_them(tmp_path, level, rows):
    with record(Crowd(), tmp_path / "run", adapter=Arrays, level=level) as crowd:
        crowd.step()
    with open_reader(tmp_path / "run") as run:
        assert len(run.debug.decisions_at_step(1)) == rows


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"wealth": [1, 2]}, r"'wealth' has the shape \(2,\), not \(3,\)"),
        ({"x": np.zeros((3, 2))}, "'x' has the shape"),
        ({"id": [0.5, 1, 2]}, "'id' holds float64, not integers"),
    ],
)
def test_arrays_that_do_not_fit_are_refused_at_the_start(tmp_path, arrays, cause):
    with (
        pytest.raises(RecordingError, match=cause),
        record(Crowd(**arrays), tmp_path / "run", adapter=Arrays),
    ):
        pass
