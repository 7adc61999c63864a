"""A second process writes a long run, and the files are the same as without it."""

import enum
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pandas as pd
import pytest

from tests.linked_town import Town, TownAdapter
from tests.recorder.writer_process import allow, group_of, hand_over, start_at_once, wait_until
from tests.runs import advance, debug_of, exactly, playback_of, record_scenario, simulation
from vmt_recorder import auto_enable_recording, cores, finalize_recording, record
from vmt_recorder.capture import saved_files
from vmt_recorder.capture.observer import observer_output
from vmt_recorder.formats import run_locks, writer_process
from vmt_recorder.integrity.verifying import verify
from vmt_recorder.run.reader import open_reader

pytestmark = pytest.mark.system

TIMED_COLUMNS = {"step_ns", "recorder_ns", "duration_ns"}
VIEWS = ("steps", "decisions", "trades", "transfers", "events", "links", "model_values", "metrics")


def contents(stem):
    """Every frame, and every row that does not hold a time or the run's own id."""
    with open_reader(stem) as run, closing(sqlite3.connect(debug_of(stem))) as connection:
        found = {"frames": exactly(list(run.playback)), "omissions": list(run.omissions)}
        connection.row_factory = sqlite3.Row
        for view in (*VIEWS, "attributes", "options", "calls"):
            rows = connection.execute(f"SELECT * FROM {view}")
            kept = ([v for k, v in dict(row).items() if k not in TIMED_COLUMNS] for row in rows)
            found[view] = sorted(map(repr, kept))
    return found


def edit_an_agent(sim):
    next(iter(sim.agents)).carrying_inventory["fish"] += 3


def wolves_and_sheep():
    examples = pytest.importorskip("mesa.examples")
    from tests.hosts.mesa_models import build

    return build(examples.WolfSheep)


MODELS = {
    "a taxed market": (lambda: simulation("tax"), {"level": "FULL_DEBUG"}, None),
    "edited foragers": (lambda: simulation("gains-from-trade"), {}, edit_an_agent),
    "traced barter": (lambda: simulation("edgeworth"), {"level": "TRACE"}, None),
    "births and deaths": (wolves_and_sheep, {}, None),
    "links and text ids": (Town, {"adapter": TownAdapter}, None),
}


@pytest.mark.parametrize("name", MODELS)
def test_the_files_are_those_that_the_simulations_own_process_writes(tmp_path, monkeypatch, name):
    create, options, edit = MODELS[name]
    for where in ("here", "process"):
        with record(create(), tmp_path / where, **options) as observer:
            observer.register_metric("one", lambda model: 1)
            advance(observer, 4)
            if where == "process":
                hand_over(observer)
            for _ in range(6):
                advance(observer, 6)
                edit and edit(observer)
            advance(observer, 1)
        start_at_once(monkeypatch)
    written = contents(tmp_path / "process")
    assert len(written["frames"]) == 42
    assert written == contents(tmp_path / "here")
    assert verify(tmp_path / "process").problems == []
    assert not list(tmp_path.glob(".*"))


def test_the_writer_needs_none_of_the_models_own_classes(tmp_path, monkeypatch):
    class Intent(enum.StrEnum):
        REST = "rest"

    class Moment(datetime):
        pass

    start_at_once(monkeypatch)
    decision = SimpleNamespace(action_type="idle", intent=Intent.REST, target_position=None)
    executor = SimpleNamespace(agents=[SimpleNamespace(id=1, x=0, y=0, last_decision=decision)])
    host = SimpleNamespace(executor=executor, grid=SimpleNamespace(resources=[]), step=lambda: None)
    with record(host, tmp_path / "enum") as observer:
        hand_over(observer)
        advance(observer, 2)
    with open_reader(tmp_path / "enum") as run:
        assert [each.intent for each in run.debug.agent_history(1)] == ["rest", "rest"]

    town = Town(today=Moment(2026, 3, 1, tzinfo=UTC), unknown=pd.NaT)
    with record(town, tmp_path / "dates", adapter=TownAdapter) as observer:
        hand_over(observer)
        town.values["today"] += timedelta(hours=36)
        advance(observer, 1)
    with open_reader(tmp_path / "dates") as run:
        rows = run.debug.query("SELECT * FROM model_values WHERE name IN ('today', 'unknown')").rows
    assert [row[-1] for row in rows] == ["2026-03-01T00:00:00+00:00", "2026-03-02T12:00:00+00:00"]


def test_a_run_that_goes_on_is_handed_over_without_being_asked(tmp_path, monkeypatch):
    allow(monkeypatch)
    with record(simulation("sparse"), tmp_path / "run") as observer:
        wait_until(lambda: group_of(advance(observer, 1)).has_handed_over)
        advance(observer, 5)
    with open_reader(tmp_path / "run") as run:
        assert len(run.playback) - 1 == run.debug.last_step == observer.steps


@pytest.mark.parametrize("reason", ["one core", "a short run", "not Python", "switched off"])
def test_no_process_is_started_where_it_would_not_help(tmp_path, monkeypatch, reason):
    start_at_once(monkeypatch, cores=1 if reason == "one core" else 2)
    if reason == "a short run":
        monkeypatch.setattr(writer_process, "START_AFTER_SECONDS", 1e6)
    elif reason == "not Python":
        monkeypatch.setattr(sys, "executable", str(tmp_path / "frozen-model.exe"))
    elif reason == "switched off":
        monkeypatch.setenv("ECONSIM_WRITER_PROCESS", "off")
    started = []
    monkeypatch.setattr(subprocess, "Popen", lambda *args, **kwargs: started.append(args))
    record_scenario("sparse", tmp_path / "run", steps=5)
    assert (started, verify(tmp_path / "run").problems) == ([], [])


@pytest.mark.parametrize(
    ("quota", "expected"),
    [("100000 100000", 1), ("50000 100000", 1), ("max 100000", 8), ("250000 100000", 2)],
)
def test_a_containers_quota_limits_the_cores(tmp_path, monkeypatch, quota, expected):
    (tmp_path / "cpu.max").write_text(quota)
    monkeypatch.setattr(cores, "_CONTAINER_QUOTA", tmp_path / "cpu.max")
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(8), raising=False)
    assert cores.usable_cores() == expected


@pytest.mark.parametrize("trouble", ["closed early", "no program", "dies at once"])
def test_a_run_is_whole_if_its_writer_never_takes_over(tmp_path, monkeypatch, capsys, trouble):
    start_at_once(monkeypatch)
    if trouble == "no program":
        monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    with record(simulation("sparse"), tmp_path / "run") as observer:
        advance(observer, 5)
        if trouble == "dies at once":
            group_of(observer)._process.stop(0)
        advance(observer, 5)
    assert verify(tmp_path / "run").problems == []
    assert capsys.readouterr().err == ""
    with open_reader(tmp_path / "run") as run:
        assert (len(run.playback), run.debug.last_step) == (11, 10)


def test_a_killed_writer_is_reported_and_the_earlier_run_is_kept(tmp_path, monkeypatch, capsys):
    record_scenario("sparse", tmp_path / "run", steps=7)
    earlier = playback_of(tmp_path / "run").read_bytes()
    start_at_once(monkeypatch)
    with record(simulation("sparse"), tmp_path / "run", mode="overwrite") as observer:
        hand_over(observer).kill()
        wait_until(lambda: not advance(observer, 1).recording_enabled)
    assert capsys.readouterr().err.count("The writer process ended unexpectedly") == 2
    assert saved_files(observer) == []
    assert playback_of(tmp_path / "run").read_bytes() == earlier


def test_the_writer_finds_the_files_after_a_change_of_folder(tmp_path, monkeypatch):
    start_at_once(monkeypatch)
    monkeypatch.chdir(tmp_path)
    with record(simulation("sparse"), "run") as observer:
        monkeypatch.chdir(tmp_path.parent)
        hand_over(observer)
        advance(observer, 3)
    with open_reader(tmp_path / "run") as run:
        assert (len(run.playback), run.debug.last_step) == (4, 3)


@pytest.mark.skipif(os.name == "nt", reason="an open file cannot be moved")
def test_another_file_under_the_runs_name_is_not_taken_over(tmp_path, monkeypatch):
    start_at_once(monkeypatch)
    monkeypatch.setenv("ECONSIM_DEBUG_RECORDING", "0")
    path = playback_of(tmp_path / "run")
    with record(simulation("sparse"), tmp_path / "run") as observer:
        path.rename(playback_of(tmp_path / "moved"))
        path.write_text("something else")
        group = group_of(advance(observer, 1))
        group._process.wait("ready")
        advance(observer, 2)
        assert (group._process.finished, group.has_handed_over) == (True, False)
    assert path.read_text() == "something else"
    with open_reader(tmp_path / "moved") as run:
        assert len(run.playback) == 4


@pytest.mark.skipif(os.name == "nt", reason="the lock is the open file, which the test has too")
def test_the_run_stays_locked_while_its_writer_outlives_the_simulation(tmp_path, monkeypatch):
    start_at_once(monkeypatch)
    with record(simulation("sparse"), tmp_path / "run") as observer:
        hand_over(observer)
        lock = tmp_path / ".run.lock"
        # Closing any descriptor of the file drops this process's lock, as its death would.
        lock.read_bytes()
        assert run_locks.locks.is_locked(lock)


def test_a_suspended_run_goes_on_with_a_new_writer(tmp_path, monkeypatch):
    start_at_once(monkeypatch)
    monkeypatch.chdir(tmp_path)
    observer = auto_enable_recording(simulation("sparse"))
    for _ in range(2):
        process = hand_over(advance(observer, 2))
        advance(observer, 3)
        observer_output(observer).suspend()
        assert process.poll() == 0
    finalize_recording(observer)
    assert verify(observer.playback_filepath).problems == []
    with open_reader(observer.playback_filepath) as run:
        assert (len(run.playback), run.debug.last_step) == (11, 10)
