"""Running one job of a sweep in a worker: record to local disk, close, measure, then send back."""

import secrets
import traceback
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from vmt_recorder.capture.destination import Destination
from vmt_recorder.enabling import start_recording
from vmt_recorder.errors import RecordingError
from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.hosts.mesa.model import is_mesa_model
from vmt_recorder.hosts.reader import HostReader
from vmt_recorder.hosts.reader_factory import create_reader
from vmt_recorder.model.credentials import Redactor
from vmt_recorder.model.path_redaction import redact_paths
from vmt_recorder.model.values import as_float, to_text
from vmt_recorder.run.reader import open_reader
from vmt_recorder.signatures import DEBUG_SUFFIX, PLAYBACK_SUFFIX
from vmt_recorder.sweeps.fingerprint import Fingerprint, fingerprint
from vmt_recorder.sweeps.jobs import SweepJob
from vmt_recorder.sweeps.measures import Measures, measure_ending, measure_run
from vmt_recorder.sweeps.user_code import track_input_files
from vmt_recorder.temporary_folders import scratch_folder

RECORDING_SUFFIXES = (DEBUG_SUFFIX, PLAYBACK_SUFFIX)
_MAX_ERROR_LENGTH = 500


@dataclass(frozen=True, slots=True)
class JobResult:
    """What a worker sends back after running one job of a sweep."""

    measures: Measures = field(default_factory=dict)
    error: str | None = None
    stem: str = ""
    """The name of the run's files in the scratch folder, without a suffix."""
    contents: Mapping[str, bytes] = field(default_factory=dict)
    """The contents of each of the run's files by name, if the worker had no scratch folder."""
    input_digests: Fingerprint = field(default_factory=dict)
    """A digest of each data file that the run read."""


@dataclass
class _TrackedMetric:
    """Wraps a metric function and remembers its last value other than None, unless it raises."""

    function: Callable[[Any], float]
    last_value: float | None = None
    was_called: bool = False

    def __call__(self, simulation: Any) -> Any:
        self.was_called = True
        previous, self.last_value = self.last_value, None
        value = self.function(simulation)
        self.last_value = previous if value is None else as_float(value)
        return value


def run_job(job: SweepJob, scratch: Path | None) -> JobResult:
    """Record and measure one run. If it fails, the result has its error and partial recording.

    `scratch` is a folder shared with the sweep. Without one, the files are sent back as bytes.
    """
    # A job may be run several times as a check, and those runs are then compared.
    stem = f"{job.name}-{secrets.token_hex(4)}"
    metrics = {to_text(name): _TrackedMetric(metric) for name, metric in job.metrics.items()}
    measures: Measures = {}
    error, inputs, redactor = None, list[str](), Redactor()
    redactor.remember(job.setting)
    with nullcontext(scratch) if scratch else scratch_folder("sweep") as folder:
        debug, playback = (folder / f"{stem}{suffix}" for suffix in RECORDING_SUFFIXES)
        try:
            with track_input_files(inputs) if job.tracks_inputs else nullcontext():
                reader = create_reader(job.build(), job.adapter)
                redactor = reader.redactor
                _record_run(job, reader, Destination(debug, playback, job.level), metrics)
            measures = _measure_recording(job, playback, metrics)
        except (Exception, SystemExit) as failure:
            error = redact_paths(redactor.redact_text(format_error(failure)))
            with suppress(RecordingError, StopIteration), SimulationRecording(debug) as recording:
                measures = measure_ending(recording)
        contents = {}
        for path in filter(Path.is_file, (debug, playback)):
            if job.measure:
                path.unlink()
            elif not scratch:
                contents[path.name] = path.read_bytes()
    return JobResult(measures, error, stem, contents, fingerprint({}, inputs))


def _record_run(
    job: SweepJob, reader: HostReader, destination: Destination, metrics: dict[str, _TrackedMetric]
) -> None:
    """Take all of a job's steps, recording them and its metrics to `destination`."""
    observer = start_recording(reader.host, lambda _: destination, reader, quiet=True)
    try:
        for name, metric in metrics.items():
            observer.register_metric(name, metric)
        if callable(job.steps):
            job.steps(observer, job.seed)
        else:
            reader.set_up()
            for _ in range(job.steps):
                if _has_stopped_running(reader.host):
                    break
                reader.take_step()
    finally:
        observer.recording_close()
    # A model that is over before its first step has not been measured yet.
    for metric in metrics.values():
        if not metric.was_called:
            with suppress(Exception):
                metric(reader.host)


def _has_stopped_running(simulation: Any) -> bool:
    running = getattr(simulation, "running", True)
    # Outside Mesa, `running` could also be a count or a list that starts empty.
    return (is_mesa_model(simulation) or isinstance(running, bool | np.bool_)) and not running


def _measure_recording(job: SweepJob, path: Path, metrics: dict[str, _TrackedMetric]) -> Measures:
    """Return the measures of a job's recording. Raise `RecordingError` if it is incomplete."""
    with open_reader(path) as run:
        # A writer that fails lets the simulation continue, but a sweep needs complete files.
        coverage = run.coverage
        if run.debug is None or coverage.unfinished_at is not None or coverage.only_in_vmtrec:
            raise RecordingError("its recording stopped early; is the worker's disk full?")
        if run.debug.last_step != run.last_step or coverage.gaps:
            raise RecordingError(" ".join(["its recording is not whole.", *run.omissions]))
        last_values = {name: metric.last_value for name, metric in metrics.items()}
        return job.measure(run) if job.measure else measure_run(run, run.debug, last_values)


def format_error(error: BaseException) -> str:
    """Return an exception as one line of text, with the file and line that raised it."""
    text = " ".join(f"{type(error).__name__}: {to_text(error)}".split())[:_MAX_ERROR_LENGTH]
    stack = traceback.extract_tb(error.__traceback__)
    if not stack or isinstance(error, RecordingError):
        return text
    return f"{text} ({to_text(Path(stack[-1].filename).name)}, line {stack[-1].lineno})"
