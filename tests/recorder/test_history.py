from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.recorder.frames import frame_at
from tests.runs import advance, simulation
from vmt_recorder import FrameColumns, HistoryBuffer, RecordingError, record
from vmt_recorder.integrity.verifying import verify
from vmt_recorder.run.reader import open_reader


def test_the_window_holds_the_last_frames_and_counts_the_rest():
    history = HistoryBuffer(3)
    for step in range(0, 50, 10):
        history.append(frame_at(step))
    assert [frame.to_frame() for frame in history] == [frame_at(20), frame_at(30), frame_at(40)]
    assert (len(history), history.dropped, history.get(10), history.get(30).step) == (
        3,
        2,
        None,
        30,
    )
    with pytest.raises(RecordingError, match="must increase"):
        history.append(frame_at(40))


def test_a_frame_cannot_be_changed_once_it_is_in():
    given = FrameColumns.from_frame(frame_at(0))
    given = FrameColumns(0, given.agents.take(np.arange(3)), given.resources)
    history = HistoryBuffer(1)
    history.append(given)
    given.agents.x[0] = 99
    history.get(0).agents.carrying.clear()
    with pytest.raises(ValueError, match="read-only"):
        history.get(0).agents.x[0] = 99
    assert history.get(0).to_frame() == frame_at(0)


def test_a_reader_on_another_thread_always_sees_consecutive_steps():
    history = HistoryBuffer(5)
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(lambda: [history.append(frame_at(step)) for step in range(500)])
        while not writing.done():
            steps = [frame.step for frame in history]
            assert set(np.diff(steps)) <= {1}
        writing.result()
    assert (history.dropped, [frame.step for frame in history]) == (495, list(range(495, 500)))


def test_keep_last_writes_nothing_until_the_block_raises_and_then_an_ordinary_pair(
    tmp_path, recorded_pair
):
    def crash():
        sim = simulation("gains-from-trade")
        with record(sim, tmp_path / "end", level="FULL_DEBUG", keep_last=30) as sim:
            sim.register_metric("steps", lambda host: host.steps)
            advance(sim, 200)
            assert list(tmp_path.iterdir()) == []
            raise LookupError

    with pytest.raises(LookupError):
        crash()
    with open_reader(tmp_path / "end") as kept, open_reader(recorded_pair) as whole:
        assert list(kept.playback) == [whole.playback.get_frame(step) for step in range(171, 201)]
        assert kept.debug.agent_history(3) == whole.debug.agent_history(3)[-30:]
        assert kept.debug.metric_series("steps") == [(step, step) for step in range(171, 201)]
    assert verify(tmp_path / "end").problems == []


def test_keep_last_refuses_at_the_start_a_folder_that_it_could_not_write_at_the_end(tmp_path):
    (tmp_path / "file").write_text("in the way")
    with (
        pytest.raises(RecordingError, match="Cannot write"),
        record(simulation(), tmp_path / "file" / "run", keep_last=3),
    ):
        pytest.fail("the block must not run")


def test_two_windows_with_default_names_both_reach_the_disk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with record(simulation(), keep_last=1) as one, record(simulation(), keep_last=1) as other:
        advance(one, 1), advance(other, 2)
    for observer, step in ((one, 1), (other, 2)):
        with open_reader(observer.playback_filepath) as run:
            assert run.playback.last_step == run.debug.last_step == step
