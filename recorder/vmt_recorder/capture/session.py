"""One recording in progress: what happens around each step of the host."""

import atexit
import os
import time
import traceback
from collections.abc import Callable
from contextlib import ExitStack
from datetime import UTC, datetime
from typing import Any

from vmt_recorder.capture.outputs import Output
from vmt_recorder.errors import RecordingError, tell
from vmt_recorder.hosts.adapter import HostAdapter
from vmt_recorder.hosts.choosing import GUIDE
from vmt_recorder.hosts.tracing import traced
from vmt_recorder.model.capture import Capture
from vmt_recorder.model.columns import AgentColumns
from vmt_recorder.model.records import CallRecord, RecordingLevel
from vmt_recorder.model.values import plain, text_of
from vmt_recorder.model.world import goods_named


class FirstLook:
    """The host as recording finds it. A host that cannot be read fails here, not mid-run."""

    def __init__(self, adapter: HostAdapter) -> None:
        self.adapter = adapter
        try:
            self.metadata = read_metadata(adapter)
            step = int(adapter.steps_taken() or 0)
            self.frame = adapter._read(step, None, RecordingLevel.SUMMARY).frame
        except Exception as error:
            raise RecordingError(
                f"Cannot record this {type(adapter.host).__name__}: {type(adapter).__name__} "
                f"failed with {_explain(error)}. See {GUIDE}."
            ) from error


def read_metadata(adapter: HostAdapter) -> dict[str, Any]:
    described: dict[str, Any] = plain(adapter.metadata())
    return {key: value for key, value in described.items() if value is not None}


class Session:
    """Whatever goes wrong in here is reported once, and the host's step goes ahead regardless."""

    def __init__(self, look: FirstLook, output: Output) -> None:
        self.output = output
        self.host = look.adapter.host
        self._adapter, self._metadata = look.adapter, look.metadata
        self._goods = goods_named(look.metadata)
        self._first_step = self._step = look.frame.step
        self._agents = look.frame.agents
        self._pid = os.getpid()
        self._stepping = False
        self._reported: set[str] = set()
        self._writing_ns = 0
        self._host_count = look.frame.step
        look.adapter._report = self._report
        kind = type(self.host)
        about = {
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            "host": f"{kind.__module__}.{kind.__qualname__}",
            "num_agents": len(look.frame.agents),
        }
        output.begin(about | look.metadata, Capture(look.frame, self._goods))
        self._detach: Callable[[], None] | None = look.adapter._attach(self._around, output.level)
        atexit.register(self.close)

    @property
    def open(self) -> bool:
        return self._detach is not None and self._pid == os.getpid()

    def close(self) -> None:
        """Leave the host as it was found, and finish the files. Safe to repeat."""
        if self._detach is None or not self.open:
            return
        detach, self._detach = self._detach, None
        atexit.unregister(self.close)
        try:
            detach()
            self._guarded("Reading the simulation", self._update_metadata)
        finally:
            self.output.close()

    def _around(
        self, step: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        if self._stepping or not self.open or not self.output.active:
            return step(*args, **kwargs)
        entered = time.perf_counter_ns()
        before = self._guarded("Reading the simulation", self._adapter._look_before_step)
        self._stepping = True
        try:
            with ExitStack() as tracing:
                calls = self._guarded("Tracing", lambda: self._trace(tracing))
                started = time.perf_counter_ns()
                result = step(*args, **kwargs)
                step_ns = time.perf_counter_ns() - started
        except BaseException:
            self.output.flush()
            raise
        finally:
            self._stepping = False
        if self.open:
            self._record(self._agents if before is None else before, calls or [], entered, step_ns)
        return result

    def _trace(self, tracing: ExitStack) -> list[CallRecord]:
        if self.output.level < RecordingLevel.TRACE:
            return []
        return tracing.enter_context(traced(self._adapter.traced_functions()))

    def _record(
        self, before: AgentColumns, calls: list[CallRecord], entered: int, step_ns: int
    ) -> None:
        first = self._step == self._first_step
        self._step += 1
        capture = self._guarded(
            "Reading the simulation", lambda: self._capture(before, calls, entered, step_ns)
        )
        started = time.perf_counter_ns()
        if capture is not None:
            self._agents = capture.frame.agents
            self.output.add(capture)
        if first:
            self._guarded("Reading the simulation", self._update_metadata)
        self._writing_ns = time.perf_counter_ns() - started

    def _capture(
        self, before: AgentColumns, calls: list[CallRecord], entered: int, step_ns: int
    ) -> Capture:
        earlier, self._host_count = self._host_count, int(self._adapter.steps_taken() or 0)
        self._step = max(self._step, self._host_count)
        if self._host_count < earlier:
            tell(
                f"The simulation's count of steps went back to {self._host_count:,}. A recording's "
                f"steps only increase, so it goes on from {self._step:,}."
            )
        frame, decisions, options = self._adapter._read(self._step, before, self.output.level)
        metrics = self._measure()
        spent = self._writing_ns + time.perf_counter_ns() - entered - step_ns
        return Capture(
            frame, self._goods, before, decisions, options, tuple(calls), metrics, step_ns, spent
        )

    def _measure(self) -> dict[str, float]:
        values = {}
        for name, metric in list(self.output.metrics.items()):
            try:
                if (value := metric(self.host)) is not None:
                    values[text_of(name)] = float(value)
            except Exception as error:
                self._report(f"The metric {name!r}", error)
        return values

    def _update_metadata(self) -> None:
        now = read_metadata(self._adapter)
        if changed := {
            key: value for key, value in now.items() if self._metadata.get(key) != value
        }:
            self._metadata = now
            self.output.describe(changed)

    def _guarded(self, what: str, act: Callable[[], Any]) -> Any:
        try:
            return act()
        except Exception as error:
            self._report(what, error)
            return None

    def _report(self, what: str, error: Exception) -> None:
        if what not in self._reported:
            self._reported.add(what)
            tell(
                f"{what} failed at step {self._step:,} with {_explain(error)}. The simulation goes "
                "on, and the recording leaves out what fails. This is reported only once."
            )


def _explain(error: Exception) -> str:
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({place.filename}, line {place.lineno})"
