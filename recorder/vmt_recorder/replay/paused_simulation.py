"""Stepping a model whose own code has the loop, by pausing that code before and after each step.

The user's code runs on the main thread, as it expects to. The replay runs on another, and only one
of the two is ever awake.
"""

import threading
from collections.abc import Callable, Coroutine, Generator, Iterable
from contextlib import ExitStack
from types import CoroutineType, GeneratorType
from typing import Any

from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.interception import Interceptor, Undo
from vmt_recorder.hosts.reader import HostReader
from vmt_recorder.hosts.reader_factory import AdapterArgument, create_reader
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.replay.code import ModelCode
from vmt_recorder.replay.live_simulation import Factory, LiveSimulation
from vmt_recorder.replay.model_thread import ModelThread
from vmt_recorder.run.lineage import Fork


def start_simulation(
    source: Factory | ModelCode, adapter: AdapterArgument, forks: Iterable[Fork] = ()
) -> LiveSimulation:
    """Build a simulation afresh. A `ModelCode` can be started once, in a `ReplayProcess`."""
    if isinstance(source, ModelCode):
        return PausedSimulation(source, forks)
    return LiveSimulation(source, adapter, forks)


class PausedSimulation(LiveSimulation):
    """The model of a `ModelCode`, whose code runs only while a step is asked for."""

    def __init__(self, code: ModelCode, forks: Iterable[Fork]) -> None:
        self.code, self._thread = code, ModelThread(code)
        self._stops_before_step = self._is_before_step = False
        self._stops_after_step: Callable[[], bool] = lambda: True
        self._stepping_thread: int | None = None
        self._recorder: Interceptor = lambda method, args, kwargs: method()
        host, adapter = self._thread.start()
        reader = create_reader(host, adapter)
        # Watching a framework's collectors would slow down the steps that are skipped.
        reader.finds_early_series = False
        reader.attach(self._intercept_step, RecordingLevel.SUMMARY)
        if reader.awaits_agents:
            self._run_to_next_step()
        super().__init__(lambda: (host, None), reader, forks)
        self.adapter = adapter

    def recording_reader(self) -> HostReader:
        reader = super().recording_reader()

        # The model's steps are intercepted already, so the recorder is given each one from here.
        def attach(interceptor: Interceptor, level: RecordingLevel) -> Undo:
            undo = ExitStack()
            undo.callback(setattr, self, "_recorder", self._recorder)
            undo.callback(reader.watch_steps())
            self._recorder = interceptor
            return undo.close

        reader.attach = attach  # type: ignore[method-assign]
        return reader

    def describe_drift(self) -> str:
        return self.code.describe_drift()

    def prepare_step(self) -> None:
        super().prepare_step()
        self._run_to_next_step()

    def skip_to(self, step: int) -> None:
        """Take steps as far as `step` at the code's own speed, with no pause, read or recording."""
        follow_agents = self.reader.skip_frames()

        def stops_after_step() -> bool:
            self._count_step()
            if follow_agents is not None:
                follow_agents()
            return self.step >= step or self.has_settings_due

        while self.step < step:
            self.apply_fork_settings()
            self._finish_steps(stops_after_step)

    def _call_step(self) -> None:
        self._recorder(lambda: self._finish_steps(lambda: True), (), {})

    def _run_to_next_step(self) -> None:
        if not self._is_before_step:
            self._stops_before_step = True
            with self.around_model_code():
                self._thread.resume()
            self._is_before_step = True

    def _finish_steps(self, stops_after_step: Callable[[], bool]) -> None:
        self._stops_before_step = self._is_before_step = False
        self._stops_after_step = stops_after_step
        with self.around_model_code():
            self._thread.resume()

    def _intercept_step(self, method: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        """Make the code's own call of a step, with the pauses that have been asked for."""
        if self._stepping_thread == threading.get_ident():
            return method(*args, **kwargs)
        if self._stepping_thread is not None:
            raise RecordingError("Its steps overlap in several threads, so it cannot be replayed.")
        if self._stops_before_step:
            self._thread.pause()
        self._stepping_thread = threading.get_ident()
        try:
            result = method(*args, **kwargs)
        finally:
            self._stepping_thread = None
        if isinstance(result, GeneratorType):
            return self._finish_generator(result)
        if isinstance(result, CoroutineType):
            return self._finish_coroutine(result)
        return self._end_step(result)

    def _finish_generator(self, generator: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        return self._end_step((yield from generator))

    async def _finish_coroutine(self, coroutine: Coroutine[Any, Any, Any]) -> Any:
        return self._end_step(await coroutine)

    def _end_step(self, result: Any) -> Any:
        if self._stops_after_step():
            self._thread.pause()
        return result
