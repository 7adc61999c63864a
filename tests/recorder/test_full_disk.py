"""A writer that fails lets its simulation go on, but `vmt run` and a fork must then fail."""

import errno

import pytest

from vmt_cli.recording import record_scenario, scenario_destination
from vmt_playback import fork
from vmt_recorder import DebugRecorder, PlaybackRecorder, RecordingError
from vmt_sim import load_scenario

SCENARIO = load_scenario("market", {"agents": 6, "steps": 20})
EITHER_WRITER = pytest.mark.parametrize(
    ("writer", "suffix"), [(PlaybackRecorder, ".vmtplay"), (DebugRecorder, ".vmtrec")]
)


def fill_the_disk_at_step_15(writer, monkeypatch):
    record_capture = writer.record_capture

    def failing(self, capture):
        if capture.step >= 15:
            raise OSError(errno.ENOSPC, "No space left on device")
        record_capture(self, capture)

    monkeypatch.setattr(writer, "record_capture", failing)


@EITHER_WRITER
def test_running_a_scenario_names_the_file_that_stops_short(writer, suffix, tmp_path, monkeypatch):
    fill_the_disk_at_step_15(writer, monkeypatch)
    with pytest.raises(RecordingError, match=rf"write \S+run\{suffix} as far as step 20"):
        record_scenario(SCENARIO, scenario_destination(SCENARIO, tmp_path / "run"))


@EITHER_WRITER
def test_a_fork_that_stops_short_is_an_error_and_leaves_no_file(
    writer, suffix, tmp_path, monkeypatch
):
    record_scenario(SCENARIO, scenario_destination(SCENARIO, tmp_path / "parent"))
    fill_the_disk_at_step_15(writer, monkeypatch)
    with pytest.raises(RecordingError, match="recording stops short of step 20"):
        fork(tmp_path / "parent", tmp_path / "child", at=5, set={"tax": 1})
    assert not (tmp_path / f"child{suffix}").exists()
