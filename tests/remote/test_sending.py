import random
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.linked_town import record_town
from tests.remote.recordings import dump, economy, last_frame_in, only, wait_until
from tests.runs import advance
from vmt_recorder import (
    RecordingComparator,
    RecordingError,
    SimulationObserver,
    SimulationRecording,
    record,
)
from vmt_recorder.remote import connection, rows, uploader
from vmt_recorder.remote.protocol import CollectorError
from vmt_recorder.remote.sending import RemoteDebugRecorder
from vmt_recorder.run.reader import open_reader


@pytest.fixture
def silent_url():
    """A port of our own that takes connections and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/upload"


def assert_same_pair(inbox, stem):
    assert only(inbox, ".vmtplay").read_bytes() == Path(f"{stem}.vmtplay").read_bytes()
    assert dump(only(inbox, ".vmtrec")) == dump(f"{stem}.vmtrec")


@pytest.mark.parametrize("level", ["SUMMARY", "ECONOMIC", "TRACE"])
def test_both_files_arrive_as_they_were_written(serve, inbox, level):
    with record(economy(), "my run (1)", url=serve().url, level=level) as observed:
        observed.register_metric("one", lambda _: 1)
        advance(observed, 12)
    assert_same_pair(inbox, "my run (1)")
    assert only(inbox, ".vmtplay").name.startswith("my-run-1-")


def test_a_large_batch_is_split_over_messages(serve, inbox, monkeypatch):
    monkeypatch.setattr(rows, "_TARGET_MESSAGE_BYTES", 4_000)
    monkeypatch.setattr(rows, "MAX_MESSAGE_BYTES", 5_000)
    with record(economy(), "run", url=serve().url) as observed:
        advance(observed, 20)
    assert_same_pair(inbox, "run")


def test_the_last_steps_alone_can_be_sent(serve, inbox):
    with record(economy(), url=serve().url, keep_last=5) as observed:
        advance(observed, 20)
    with open_reader(only(inbox, ".vmtplay")) as run:
        assert (len(run.playback), run.debug.last_step) == (5, 20)


def test_a_debug_recorder_needs_only_the_address_and_leaves_nothing_behind(serve, inbox, capsys):
    recorder = RemoteDebugRecorder(serve().url)
    observer = SimulationObserver(economy(), recorder)
    advance(observer, 7)
    observer.recording_close()
    with SimulationRecording(inbox / f"{recorder.delivered_as}.vmtrec") as arrived:
        assert len(arrived.decisions_at_step(7)) == 12
    assert list(Path("sim_runs").iterdir()) == []
    assert "Recording delivered" in capsys.readouterr().err


def test_a_run_can_be_followed_while_it_arrives(serve, inbox):
    with record(economy(), url=serve().url) as observed:
        wait_until(lambda: last_frame_in(inbox) == 0)
        with open_reader(only(inbox, ".vmtplay")) as live:
            advance(observed, 5)
            wait_until(lambda: (live.refresh(), live.playback.last_step)[1] == 5)
            wait_until(lambda: live.debug is not None and live.debug.decisions_at_step(5))
            assert not live.playback.complete


def test_lost_answers_change_neither_the_recording_nor_the_random_stream(serve, inbox, monkeypatch):
    send, seen = connection.CollectorClient.send, []

    def lose_each_first_answer(self, message):
        answer = send(self, message)
        if message not in seen:
            seen.append(message)
            raise CollectorError(503, "The answer was lost.")
        return answer

    monkeypatch.setattr(connection.CollectorClient, "send", lose_each_first_answer)
    monkeypatch.setattr(uploader, "_FIRST_PAUSE_SECONDS", 0.001)
    state = random.getstate()
    with record(economy(), "run", url=serve().url) as observed:
        advance(observed, 40)
    assert {message["type"] for message in seen} == {"hello", "frames", "rows", "close"}
    assert_same_pair(inbox, "run")
    assert random.getstate() == state


def test_a_run_whose_files_were_taken_from_the_collector_is_sent_again(serve, inbox):
    with record(economy(), "run", url=serve().url) as observed:
        wait_until(lambda: last_frame_in(inbox) == 0)
        only(inbox, ".vmtplay").unlink()
        advance(observed, 3)
    assert only(inbox, ".vmtplay").read_bytes() == Path("run.vmtplay").read_bytes()
    assert dump(only(inbox, ".vmtplay").with_suffix(".vmtrec")) == dump("run.vmtrec")


def test_no_step_touches_the_network_and_an_undelivered_run_stays(silent_url, monkeypatch, capsys):
    send, senders = connection.CollectorClient.send, set()

    def note_the_thread(self, message):
        senders.add(threading.current_thread())
        return send(self, message)

    monkeypatch.setattr(connection.CollectorClient, "send", note_the_thread)
    monkeypatch.setattr(uploader, "CLOSE_TIMEOUT_SECONDS", 0.1)
    with record(economy(), url=silent_url) as observed:
        wait_until(lambda: senders)
        advance(observed, 70)
    assert threading.current_thread() not in senders
    kept = only(Path("sim_runs"), ".vmtplay")
    with open_reader(kept) as run:
        assert run.playback.complete
        assert run.playback.last_step == run.debug.last_step == 70
    told = capsys.readouterr().err
    assert "not fully delivered" in told
    assert kept.name in told


def test_a_wrong_token_is_reported_immediately_and_loses_nothing(serve, inbox, capfd):
    recorder = RemoteDebugRecorder(serve().url, token="wrong")
    wait_until(lambda: "The token is wrong" in capfd.readouterr().err)
    with recorder:
        recorder.record_summary_stats(3, 10, 0, 1.0)
    assert recorder.delivered_as is None
    assert list(inbox.glob("*.vmtrec")) == []
    with SimulationRecording(recorder.filepath) as kept:
        assert kept.last_step == 3


def test_a_run_past_the_collectors_limit_stays_with_the_sender(serve, capsys):
    with record(economy(), url=serve(max_run_bytes=1000).url) as observed:
        advance(observed, 3)
    assert "--max-run-mb" in capsys.readouterr().err
    assert len(list(Path("sim_runs").iterdir())) == 2


@pytest.mark.parametrize(
    "url",
    ["", "127.0.0.1:8080", "ftp://127.0.0.1", "http://127.0.0.1:port", "http://a:b@127.0.0.1"],
)
def test_a_bad_address_is_refused_before_any_file_is_made(url):
    with pytest.raises(RecordingError, match="address looks like"):
        RemoteDebugRecorder(url)
    assert list(Path().iterdir()) == []


def test_a_bad_name_appending_or_no_token_is_refused_up_front(silent_url, monkeypatch):
    with pytest.raises(RecordingError, match="cannot name a run"):
        RemoteDebugRecorder(silent_url, name="../x")
    with pytest.raises(RecordingError, match="from its start"):
        record(economy(), "run", url=silent_url, mode="append").__enter__()
    monkeypatch.delenv("VMT_COLLECT_TOKEN")
    with pytest.raises(RecordingError, match="VMT_COLLECT_TOKEN"):
        RemoteDebugRecorder(silent_url)
    assert list(Path().iterdir()) == []


@pytest.mark.system
def test_a_recorder_that_is_never_closed_is_delivered_at_exit(serve, inbox):
    script = (
        "import sys, vmt_recorder.remote.sending as remote, vmt_recorder.sweeps.running\n"
        "heavy = {'http.client', 'ssl', 'distributed', 'dask', 'pydantic', 'typer'}\n"
        "assert not heavy & set(sys.modules), heavy & set(sys.modules)\n"
        "remote.RemoteDebugRecorder(sys.argv[1]).record_summary_stats(9, 1, 0, 1.0)"
    )
    subprocess.run([sys.executable, "-c", script, serve().url], check=True, timeout=60)
    with SimulationRecording(only(inbox, ".vmtrec")) as arrived:
        assert arrived.last_step == 9


def test_links_and_model_values_arrive(serve, inbox, tmp_path):
    record_town(tmp_path / "town", url=serve().url)
    arrived = only(inbox, ".vmtrec")
    assert RecordingComparator.compare(tmp_path / "town", arrived).not_compared == ()
    assert dump(arrived) == dump(tmp_path / "town.vmtrec")
