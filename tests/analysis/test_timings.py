"""A model's stopwatches and timestamps are left out of diff, replay, forks and resumed sweeps."""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import partial

import mesa
import pytest

from tests.runs import advance
from vmt_playback import RecordingError, fork, record, run_sweep
from vmt_recorder import RecordingComparator, SimulationReplay
from vmt_recorder.analysis import find_freezes

STEPS = 12
NOT_COMPARED = "These follow the computer's clock, and are not compared: {}."
READINGS = {
    "elapsed": lambda model, start: model.elapsed + time.perf_counter() - start,
    "step_time": lambda model, start: time.perf_counter() - start,
    "step_ms": lambda model, start: (time.perf_counter() - start) * 1000,
    "runtime": lambda model, start: time.perf_counter() - model._built,
    "updated": lambda model, start: time.time(),
    "last_seen": lambda model, start: datetime.now(),
}


class Timed(mesa.Model):
    def __init__(self, name="elapsed", seed=1, read=None):
        super().__init__(rng=seed)
        self._name, self._read, self._built = name, read or READINGS[name], time.perf_counter()
        self.treasury, self.gain, self.started = 0, int(os.environ.get("GAIN", "1")), time.time()
        mesa.Agent(self).cash = 0
        setattr(self, name, 0.0)

    def step(self):
        start = time.perf_counter()
        time.sleep(0.001)
        self.agents[0].cash += 1
        self.treasury += self.gain if self.steps == 5 else -self.treasury
        setattr(self, self._name, self._read(self, start))


def record_timed(stem, model):
    with record(model, stem):
        advance(model, STEPS)
    return stem


@pytest.mark.parametrize("name", READINGS)
def test_a_timing_is_named_and_not_compared(tmp_path, name):
    a, b = (record_timed(tmp_path / stem, Timed(name)) for stem in "ab")
    result = RecordingComparator.compare(a, b)
    assert (result.identical, result.not_compared) == (True, (name,))
    replay = SimulationReplay.from_recording(a, factory=partial(Timed, name))
    assert replay.step_to(STEPS).agents[0].cash == STEPS
    assert replay.unchecked == (NOT_COMPARED.format(name),)


@pytest.mark.parametrize(
    ("name", "scale"), [("inflation", 5e-4), ("waiting_time", 5), ("elapsed", 5)]
)
def test_a_value_that_only_resembles_a_timing_is_compared(tmp_path, name, scale):
    def build(seed):
        return Timed(name, seed, lambda model, _: scale * (1 + model.rng.random()))

    a, b = (record_timed(tmp_path / f"seed{seed}", build(seed)) for seed in (1, 2))
    assert RecordingComparator.compare(a, b).first_difference.field == f"model.{name}"


def test_a_stopwatch_hides_no_later_difference(tmp_path, monkeypatch):
    a = record_timed(tmp_path / "a", Timed())
    monkeypatch.setenv("GAIN", "2")
    (found,) = RecordingComparator.compare(a, record_timed(tmp_path / "b", Timed())).differences
    assert (found.step, found.field, found.a, found.b) == (5, "model.treasury", 1, 2)


def test_a_stopwatch_is_no_sign_that_a_settled_model_is_still_changing(tmp_path):
    class Settled(Timed):
        def step(self):
            self.updated = time.time()

    with record(model := Settled("updated"), tmp_path / "run"):
        advance(model, 60)
    (finding,) = find_freezes(tmp_path / "run")
    assert "nothing changes any more" in finding.describe()


def test_a_model_with_a_stopwatch_is_forked_and_repeated(tmp_path):
    stem = record_timed(tmp_path / "run", Timed())
    options = {"factory": Timed, "reseed": lambda model, seed: None, "repeats": 2}
    with ThreadPoolExecutor(1) as executor:
        fork(stem, tmp_path / "fork", at=2, change=raise_gain, executor=executor, **options)
    series = json.loads((tmp_path / "fork.repeats.json").read_text("utf-8"))["series"]
    assert "treasury" in series
    assert "elapsed" not in series


def raise_gain(model):
    model.gain = 3


def with_ticket(seed):
    """Build a model with a value that never repeats, but is no timing."""
    return Timed("ticket", seed, lambda *_: int.from_bytes(os.urandom(4)))


def with_stopwatch(seed):
    return Timed(seed=seed)


def sweep(factory, folder, seeds):
    with ThreadPoolExecutor(1) as executor:
        return run_sweep(factory, folder, steps=STEPS, seeds=seeds, executor=executor)


@pytest.mark.parametrize("factory", [with_stopwatch, with_ticket])
def test_a_sweep_is_still_checked_when_it_resumes(tmp_path, capsys, monkeypatch, factory):
    sweep(factory, tmp_path, [1])
    assert sweep(factory, tmp_path, [1, 2]).reused == 1
    assert "cannot be checked" not in capsys.readouterr().err
    monkeypatch.setenv("GAIN", "2")
    with pytest.raises(RecordingError, match=r"step 5 \(model\.treasury: 1 in the earlier run"):
        sweep(factory, tmp_path, [1, 2, 3])


def test_a_stopwatch_is_no_mismatch_after_a_harmless_edit(tmp_path):
    sweep(with_stopwatch, tmp_path, [1])
    assert sweep(lambda seed: Timed("elapsed", seed), tmp_path, [1, 2]).reused == 1
