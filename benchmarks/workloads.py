"""The recordings on which `every_command` works, and its cases that take more than one line."""

import os
import re
import shlex
import shutil
import subprocess
import sysconfig
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, Self
from unittest.mock import patch
from urllib.request import ProxyHandler, Request, build_opener

import vmt_playback as vmt
import vmt_recorder as recorder
from benchmarks import village
from benchmarks.village import Village, VillageAdapter

ROW_METHODS = (
    *("record_metadata", "record_snapshot", "record_decision", "record_decisions_batch"),
    *("record_trade", "record_partnership", "record_evaluated_options", "record_function_call"),
    *("record_summary_stats", "flush", "close"),
)
_EXIT_FINDING = 1


class Workload(ExitStack):
    """A recorded village in the working folder as `run`, with a `copy` of it and a `fork`.

    Cases that record or simulate take `few_steps`, a tenth of the run's, to keep the whole short.
    """

    def __init__(self, agents: int, steps: int) -> None:
        super().__init__()
        self.agents, self.steps, self.step = agents, steps, steps * 9 // 10
        self.few_steps, self.side = max(steps // 10, 2), 3 * round(agents**0.5) + 6
        self.model, self.script = village.__file__, f"{village.__file__} {agents} {steps} run"
        self.factory, self._outputs, self._explorer = partial(Village, agents), count(), ""
        start = time.perf_counter()
        self.record("run", steps)
        self.recording_seconds = time.perf_counter() - start
        for suffix in (".vmtplay", ".vmtrec"):
            shutil.copyfile(f"run{suffix}", f"copy{suffix}")
        changed = {"change": _raise_tax, "factory": self.factory, "adapter": VillageAdapter}
        vmt.fork("run", "fork", at=self.step, **changed)
        self.record("short", self.few_steps)
        with vmt.open_run("short") as run:
            self.frames, self.table = [*map(run.frame, range(self.few_steps))], run.agents()
        self.table.to_csv("table.csv", index=False)
        with recorder.SimulationRecording("short.vmtrec") as file:
            self.decisions = [*map(file.decisions_at_step, range(self.few_steps))]
        size = {"agents": agents, "width": self.side, "height": self.side}
        self.scenario = vmt.load_scenario("baseline", size)

    def __enter__(self) -> Self:
        return self

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Open the run anew, so that no case gains from the caches of another."""
        self.out = f"out{next(self._outputs)}"
        with (
            vmt.open_run("run") as self.run,
            recorder.PlaybackReader("run.vmtplay") as self.playback,
            recorder.SimulationRecording("run.vmtrec") as self.debug,
        ):
            yield

    def record(self, stem: str, steps: int) -> None:
        with vmt.record(self.factory(), stem, adapter=VillageAdapter) as model:
            _advance(model, steps)

    def fill(self, template: str) -> list[str]:
        """Split a command line into words, and put this workload's values into their braces."""
        return [word.format_map(vars(self)) for word in shlex.split(template)]

    def start_explorer(self) -> None:
        self._explorer = self.enter_context(_server("vmt-explorer run --port 0 --no-browser"))
        self.get("status")

    def get(self, path: str) -> bytes:
        """Return the answer of one of the explorer's routes."""
        if not self._explorer:
            self.start_explorer()
        address, token = self._explorer.split("?token=")
        request = Request(f"{address}api/{path}", headers={"Authorization": f"Bearer {token}"})
        with build_opener(ProxyHandler({})).open(request) as response:
            return response.read()


def _installed(words: list[str]) -> list[str]:
    return [str(Path(sysconfig.get_path("scripts"), words[0])), *words[1:]]


def run_command(line: str | list[str]) -> None:
    words = _installed(shlex.split(line) if isinstance(line, str) else line)
    done = subprocess.run(words, capture_output=True, encoding="utf-8")
    if done.returncode not in (0, _EXIT_FINDING) or "Traceback" in done.stderr:
        raise RuntimeError(f"{shlex.join(words)} failed:\n{done.stderr}")


@contextmanager
def _server(line: str) -> Iterator[str]:
    """Start a command that serves until it is stopped, and yield the address that it prints."""
    streams: Any = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(_installed(line.split()), encoding="utf-8", **streams) as process:
        try:
            yield re.findall(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.terminate()


def command(template: str) -> Callable[[Workload], None]:
    return lambda w: run_command(w.fill(template))


def route(template: str) -> Callable[[Workload], bytes]:
    return lambda w: w.get(*w.fill(template))


def query(method: str, arguments: Callable[[Workload], Any]) -> Callable[[Workload], Any]:
    return lambda w: getattr(w.debug, method)(*arguments(w))


def _advance(model: Any, steps: int) -> None:
    for _ in range(steps):
        model.step()


def _raise_tax(model: Village) -> None:
    model.tax_rate = 0.2


def take_screenshot(w: Workload) -> None:
    vmt.PlaybackViewer("run", step=w.step).screenshot(f"{w.out}.png")


def replay(w: Workload) -> None:
    code = {"factory": w.factory, "adapter": VillageAdapter}
    recorder.SimulationReplay.from_recording("run", **code).step_to(w.step)


def fork_with_repeats(w: Workload) -> None:
    code = {"factory": w.factory, "adapter": VillageAdapter}
    vmt.fork("short", w.out, at=w.few_steps * 9 // 10, set={"tax_rate": 0.2}, repeats=8, **code)


def sweep(w: Workload) -> None:
    vmt.run_sweep(w.factory, w.out, steps=w.few_steps, seeds=range(2), adapter=VillageAdapter)
    vmt.open_sweep(w.out)


def simulate(w: Workload) -> None:
    _advance(model := vmt.SimulationCoordinator.from_config(w.scenario), w.few_steps)
    model.serialize()


def record_by_default(w: Workload) -> None:
    folders = "ECONSIM_DEBUG_RECORDING_DIR", "ECONSIM_PLAYBACK_RECORDING_DIR"
    with patch.dict(os.environ, dict.fromkeys(folders, w.out)):
        _advance(model := vmt.auto_enable_recording(w.factory()), w.few_steps)
        vmt.finalize_recording(model)


def observe(w: Workload, writer: Any = None) -> None:
    writer = writer or recorder.DebugRecorder(f"{w.out}.vmtrec")
    writer.register_metric("people", lambda model: len(model.people))
    model = recorder.SimulationObserver(w.factory(), writer)
    model.register_metric("richest", lambda model: max(each.money for each in model.people))
    _advance(model, w.few_steps)
    model.recording_close()


def send_to_collector(w: Workload) -> None:
    with _server(f"vmt collect {w.out} --port 0 --token benchmark") as url:
        observe(w, writer := recorder.RemoteDebugRecorder(url, token="benchmark"))
        assert writer.delivered_as


def record_loop(w: Workload) -> None:
    model = w.factory()
    with vmt.record_frames(w.out) as frames:
        for _ in range(w.few_steps):
            model.step()
            frames.add(model.people, time=model.day, treasury=model.treasury)


def write_frames(w: Workload) -> None:
    with recorder.PlaybackRecorder(f"{w.out}.vmtplay") as writer:
        writer.record_metadata({"title": "Village"})
        for frame in w.frames:
            writer.record_frame(frame.step, frame)
        writer.flush()


def write_rows(w: Workload) -> None:
    with recorder.DebugRecorder(f"{w.out}.vmtrec", "TRACE") as writer:
        writer.record_metadata({"title": "Village"})
        writer.record_snapshot(0, w.frames[0].agents, [])
        for frame, (first, *others) in zip(w.frames[1:], w.decisions[1:], strict=True):
            writer.record_decision(step := frame.step, first)
            writer.record_decisions_batch(step, others)
            for trade in frame.trades:
                writer.record_trade(step, trade)
            writer.record_partnership(step, recorder.PartnershipRecord(step, 0, 1, "pair"))
            writer.record_evaluated_options(step, 0, [vmt.OptionRecord("buy", gain=1.0)])
            writer.record_function_call(step, "buy", {"price": 1.5}, None)
            writer.record_summary_stats(step, len(frame.agents), len(frame.trades), 1.0)
        writer.flush()


def keep_history(w: Workload) -> None:
    history = recorder.HistoryBuffer(100)
    for frame in w.frames:
        history.append(frame)
        history.get(frame.step)
