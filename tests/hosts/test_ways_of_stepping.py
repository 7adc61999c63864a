"""Coroutines, threads, workers and Ctrl-C: every step is recorded, and whole."""

import asyncio
import inspect
import multiprocessing
import signal
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.hosts.walkers import CountingAdapter, Walker, WalkerAdapter, omissions, places
from tests.runs import advance
from vmt_recorder import DebugRecorder, auto_enable_recording, finalize_recording, record
from vmt_recorder.capture import session, stepping
from vmt_recorder.formats.run_locks import is_being_recorded
from vmt_recorder.integrity.verifying import verify
from vmt_recorder.run.reader import open_reader

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def up_to(last):
    return {step: step for step in range(last + 1)}


class Awaiting(Walker):
    async def step(self):
        await asyncio.sleep(0)
        self.steps += 1
        return "done"


class ReturningACoroutine(Walker):
    def step(self):
        return Awaiting.step(self)


@pytest.mark.parametrize("kind", [Awaiting, ReturningACoroutine])
def test_a_coroutine_is_recorded_once_it_has_run(kind):
    async def main():
        with record(kind(), "walk", adapter=CountingAdapter) as walker:
            assert inspect.iscoroutinefunction(walker.step) == (kind is Awaiting)
            assert [await walker.step() for _ in range(3)] == ["done"] * 3

    asyncio.run(main())
    assert (places("walk"), omissions("walk")) == (up_to(3), ())


def test_coroutines_that_overlap_are_all_recorded_and_the_overlap_is_named():
    async def main():
        with record(Awaiting(), "walk", adapter=CountingAdapter) as walker:
            await asyncio.gather(*(walker.step() for _ in range(3)))
            await walker.step()

    asyncio.run(main())
    assert places("walk") == up_to(4)
    assert omissions("walk")[0].startswith("At steps 1 to 3: Steps overlapped")


def test_a_generator_is_recorded_once_it_has_run():
    class Yielding(Walker):
        def step(self):
            yield "half way"
            self.steps += 1

    with record(Yielding(), "walk", adapter=WalkerAdapter) as walker:
        assert [list(walker.step()) for _ in range(2)] == [["half way"]] * 2
    assert places("walk") == up_to(2)


def test_a_step_inside_a_step_is_a_part_of_it():
    class Nested(Walker):
        def step(self, again=True):
            self.steps += 1
            return again and self.step(again=False)

    with record(Nested(), "walk", adapter=WalkerAdapter) as walker:
        advance(walker, 2)
    assert places("walk") == {0: 0, 1: 2, 2: 4}


@pytest.mark.parametrize("adapter", [WalkerAdapter, CountingAdapter])
def test_steps_from_several_threads_each_get_their_frame(adapter):
    class Slow(Walker):
        def step(self):
            time.sleep(0.0005)
            self.steps += 1

    with record(Slow(), "walk", adapter=adapter) as walker, ThreadPoolExecutor(4) as pool:
        list(pool.map(advance, [walker] * 4, [25] * 4))
    assert (places("walk"), omissions("walk")) == (up_to(100), ())


def test_steps_that_wait_for_each_other_are_not_deadlocked(monkeypatch):
    monkeypatch.setattr(stepping, "TURN_TIMEOUT_SECONDS", 0.05)
    together = threading.Barrier(2, timeout=30)

    class Meeting(Walker):
        def step(self):
            together.wait()

    with record(Meeting(), "walk", adapter=WalkerAdapter) as walker, ThreadPoolExecutor(2) as pool:
        list(pool.map(advance, [walker] * 2, [3] * 2))
    assert list(places("walk")) == list(range(7))
    assert "overlapped" in omissions("walk")[0]


def test_a_simulation_that_ends_its_own_recording_keeps_its_last_step():
    class Tidy(Walker):
        def step(self):
            self.steps += 1
            if self.steps == 3:
                finalize_recording(self)

    with record(Tidy(), "walk", adapter=CountingAdapter) as walker:
        advance(walker, 5)
    assert (places("walk"), omissions("walk")) == (up_to(3), ())


@pytest.mark.parametrize("during", ["reading", "writing"])
def test_ctrl_c_waits_until_the_step_is_in_both_files(monkeypatch, during):
    def interrupting(method, when):
        def call(*arguments):
            if when():
                signal.raise_signal(signal.SIGINT)
            return method(*arguments)

        return call

    walker, handler = Walker(), signal.getsignal(signal.SIGINT)
    owner, name = (
        (WalkerAdapter, "resources") if during == "reading" else (DebugRecorder, "record_capture")
    )
    monkeypatch.setattr(owner, name, interrupting(getattr(owner, name), lambda: walker.steps == 3))
    with pytest.raises(KeyboardInterrupt), record(walker, "walk", adapter=WalkerAdapter):
        advance(walker, 9)
    with open_reader("walk") as run:
        assert (walker.steps, run.playback.last_step, len(run.debug.agent_history(1))) == (3, 3, 3)
    assert signal.getsignal(signal.SIGINT) is handler


def unfinalised(steps):
    return advance(auto_enable_recording(Walker(), adapter=CountingAdapter), steps)


def test_a_large_batch_keeps_few_files_open_and_any_of_its_runs_can_go_on(monkeypatch):
    monkeypatch.setattr(session, "MAX_OPEN_SESSIONS", 2)
    walkers = [unfinalised(steps) for steps in (0, 1, 2, 3, 4, 5)]
    paths = [Path(walker.playback_filepath).absolute() for walker in walkers]
    try:
        assert list(map(is_being_recorded, paths)) == [False] * 3 + [True] * 3
        assert (places(paths[2]), omissions(paths[2])) == (up_to(2), ())
        monkeypatch.chdir("sim_runs")
        for walker in walkers:
            advance(walker, 2)
    finally:
        for walker in walkers:
            finalize_recording(walker)
    assert [places(path) for path in paths] == [up_to(steps + 2) for steps in range(6)]
    assert {(omissions(path), *verify(path).problems) for path in paths} == {((),)}


def test_a_resting_run_whose_files_were_taken_away_says_so(monkeypatch, capsys):
    monkeypatch.setattr(session, "MAX_OPEN_SESSIONS", 1)
    first, *others = [unfinalised(1) for _ in range(3)]
    Path(first.playback_filepath).unlink()
    assert (advance(first, 2).steps, first.recording_enabled) == (3, False)
    assert capsys.readouterr().err.count("has been moved or deleted") == 1
    for walker in others:
        finalize_recording(walker)


def record_in_worker(steps):
    return unfinalised(steps).playback_filepath


@pytest.mark.system
@pytest.mark.parametrize("pool", ["Pool", "ProcessPoolExecutor"])
def test_a_workers_recording_is_whole_as_soon_as_its_result_is_back(pool):
    context = multiprocessing.get_context("spawn")
    with context.Pool(2) if pool == "Pool" else ProcessPoolExecutor(2, context) as workers:
        paths = list(workers.map(record_in_worker, [3, 4, 5]))
        assert [places(path) for path in paths] == [up_to(3), up_to(4), up_to(5)]
        assert [omissions(path) for path in paths] == [()] * 3


@pytest.mark.system
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_a_plain_process_finishes_its_recording(method):
    process = multiprocessing.get_context(method).Process(target=record_in_worker, args=(4,))
    process.start()
    process.join()
    (path,) = Path("sim_runs").glob("*.vmtplay")
    assert (places(path), omissions(path)) == (up_to(4), ())
