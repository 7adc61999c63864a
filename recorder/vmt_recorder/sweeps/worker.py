"""One run, as a worker does it: record to its own disk, close, measure, and only then deliver."""

import traceback
from collections.abc import Callable, Mapping
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from vmt_recorder.capture.destination import Destination
from vmt_recorder.enabling import start
from vmt_recorder.errors import RecordingError
from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.hosts.choosing import reader_for
from vmt_recorder.hosts.mesa.adapter import is_mesa_model
from vmt_recorder.hosts.reader import HostReader
from vmt_recorder.model.credentials import Redactor
from vmt_recorder.model.folder_names import without_folders
from vmt_recorder.model.values import as_float, text_of
from vmt_recorder.run.run import open_run
from vmt_recorder.signatures import DEBUG_SUFFIX, PLAYBACK_SUFFIX
from vmt_recorder.sweeps.fingerprint import Fingerprint, fingerprint
from vmt_recorder.sweeps.inputs import files_read
from vmt_recorder.sweeps.measures import Measures, ending, measure
from vmt_recorder.sweeps.plan import Job
from vmt_recorder.temporary_folders import scratch_folder

SUFFIXES = (DEBUG_SUFFIX, PLAYBACK_SUFFIX)
_LONGEST_ERROR = 500


@dataclass(frozen=True, slots=True)
class Outcome:
    """`files` holds each recording by its suffix: as bytes, or as a path in the job's scratch."""

    measures: Measures = field(default_factory=dict)
    error: str | None = None
    files: Mapping[str, bytes | Path] = field(default_factory=dict)
    inputs: Fingerprint = field(default_factory=dict)
    """A digest of each file that the run read."""


class _Metric:
    """Wraps a metric and keeps its `last` result other than None. An exception clears `last`."""

    def __init__(self, function: Callable[[Any], float]) -> None:
        self.last: float | None = None
        self.was_called = False
        self._function = function

    def __call__(self, simulation: Any) -> Any:
        self.was_called = True
        earlier, self.last = self.last, None
        value = self._function(simulation)
        self.last = earlier if value is None else as_float(value)
        return value


def perform(job: Job) -> Outcome:
    """A run that fails gives its error, and its recording as far as it got."""
    with ExitStack() as cleanup:
        folder = job.scratch or cleanup.enter_context(scratch_folder("sweep"))
        debug, playback = (folder / f"{job.name}{suffix}" for suffix in SUFFIXES)
        metrics = {text_of(name): _Metric(function) for name, function in job.metrics.items()}
        measures: Measures = {}
        error, inputs, redactor = None, list[str](), Redactor()
        redactor.remember(job.setting)
        # An earlier run of this job may have left its files, as a check that was not kept does.
        for path in (debug, playback):
            path.unlink(missing_ok=True)
        try:
            with files_read() if job.notes_inputs else nullcontext(inputs) as inputs:
                reader = reader_for(job.build(), job.adapter)
                redactor = reader.redactor
                _record(job, reader, Destination(debug, playback, job.level), metrics)
            measures = _measured(job, playback, metrics)
        except (Exception, SystemExit) as failure:
            error = without_folders(redactor.text(explain(failure)))
            with suppress(RecordingError, StopIteration), SimulationRecording(debug) as recording:
                measures = ending(recording)
        written = [path for path in (debug, playback) if path.is_file()]
        files = {path.suffix: path if job.scratch else path.read_bytes() for path in written}
        return Outcome(measures, error, files, fingerprint({}, inputs))


def _record(
    job: Job, reader: HostReader, destination: Destination, metrics: Mapping[str, _Metric]
) -> None:
    observer = start(reader.host, lambda _: destination, reader)
    try:
        for name, metric in metrics.items():
            observer.register_metric(name, metric)
        if callable(job.steps):
            job.steps(observer, job.seed)
        else:
            _take_steps(reader, job.steps)
    finally:
        observer.recording_close()
    # A model that is over before its first step has not been measured yet.
    for metric in metrics.values():
        if not metric.was_called:
            with suppress(Exception):
                metric(reader.host)


def _take_steps(reader: HostReader, steps: int) -> None:
    simulation = reader.host
    for _ in range(steps):
        if _has_stopped(simulation):
            return
        getattr(simulation, reader.step_method)()


def _has_stopped(simulation: Any) -> bool:
    running = getattr(simulation, "running", True)
    # In another kind of model, `running` may as well be a count or a list that starts empty.
    return (is_mesa_model(simulation) or isinstance(running, bool | np.bool_)) and not running


def _measured(job: Job, path: Path, metrics: Mapping[str, _Metric]) -> Measures:
    with open_run(path) as run:
        # A writer that fails says so and lets the simulation go on, but here the files are the aim.
        lacks = run.lacks
        if run.debug is None or lacks.unfinished_at is not None or lacks.frameless:
            raise RecordingError("its recording stopped early; is the worker's disk full?")
        if run.debug.last_step != run.last_step or lacks.lost:
            raise RecordingError(" ".join(["its recording is not whole.", *run.omissions]))
        last = {name: metric.last for name, metric in metrics.items()}
        return job.measure(run) if job.measure else measure(run, run.debug, last)


def explain(error: BaseException) -> str:
    """An error on one line, with the place that raised it."""
    text = " ".join(f"{type(error).__name__}: {text_of(error)}".split())[:_LONGEST_ERROR]
    places = traceback.extract_tb(error.__traceback__)
    if not places or isinstance(error, RecordingError):
        return text
    return f"{text} ({text_of(Path(places[-1].filename).name)}, line {places[-1].lineno})"
