"""Recording a fork (a run redone with a change), while checking it against the original run."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from vmt_recorder.analysis.comparison.scans import series_by_step
from vmt_recorder.analysis.repeat_results import repeats_path
from vmt_recorder.capture.destination import Destination
from vmt_recorder.capture.observer import observer_output, saved_files
from vmt_recorder.capture.outputs import CaptureOutput
from vmt_recorder.enabling import start_recording
from vmt_recorder.errors import RecordingError
from vmt_recorder.forks.control import control_steps_from_copy, run_control
from vmt_recorder.forks.recipes import ForkPlan
from vmt_recorder.formats.file_writer import WriteMode
from vmt_recorder.hosts.objects.layout import AutoLayout
from vmt_recorder.model.omissions import EARLY_SERIES_KEY
from vmt_recorder.model.world import metadata_names
from vmt_recorder.progress import Progress
from vmt_recorder.replay.live_simulation import LiveSimulation
from vmt_recorder.replay.model_thread import ModelEndedError
from vmt_recorder.replay.process import ReplayProcess, raise_if_cancelled
from vmt_recorder.run.files import RunFiles
from vmt_recorder.run.reader import open_reader
from vmt_recorder.settings import RecordingSettings
from vmt_sim import ScenarioError


def fork_settings(plan: ForkPlan) -> RecordingSettings:
    """Return a fork's recording settings: both files are on, whatever ECONSIM_* says."""
    settings = RecordingSettings.from_environment()
    return replace(settings, debug=True, playback=True, level=plan.level)


def record_fork(
    plan: ForkPlan, stem: str | Path, mode: WriteMode, on_step: Progress = lambda *_: None
) -> list[Path]:
    """Record a fork, and return its `.vmtrec` and `.vmtplay`. On failure, no file changes."""
    if mode not in ("create", "overwrite"):
        raise RecordingError(f'mode is {mode!r}. A fork takes "create" or "overwrite".')
    settings, parent = fork_settings(plan), RunFiles.open(plan.parent)
    parent.close()
    for path in Destination.from_stem(stem, settings, "append").paths:
        if path.exists() and any(path.samefile(own) for own in parent.stats_at_open):
            raise RecordingError(f"{path} is the run that is forked. Give the fork another name.")
    destination = Destination.from_stem(stem, settings, mode)
    destination.check_writable()
    old_repeats = [repeats_path(destination.paths[-1])] if mode == "overwrite" else []
    with destination.drafts("fork", obsolete=old_repeats) as drafts:
        record_in_place(plan, drafts, on_step)
    return destination.paths


def record_in_place(plan: ForkPlan, destination: Destination, on_step: Progress) -> None:
    """Record a fork straight into its final files, so that they can be played as they grow.

    A step is taken only once an unchanged rerun has matched the original run that far.
    `on_step(step, last_step)` may raise to stop early. The files are closed in any case.
    """
    if _can_interleave_control(plan):
        _record(plan, destination, on_step)
        return
    # A parent that is still being recorded may not have taken all the planned steps.
    with open_reader(plan.parent) as parent:
        plan = replace(plan, last_step=min(plan.last_step, parent.last_step))
    if plan.changed.code is None:
        run_control(plan)
        _record(plan, destination, on_step)
        return
    # This process starts first, so that it loads during the control run.
    with ReplayProcess(plan.changed.code, plan.parent) as process:
        run_control(plan, lambda step: on_step(step * plan.at // plan.last_step, plan.last_step))
        task = partial(_record, plan, destination.absolute(), raise_if_cancelled)
        process.call(task, lambda step: on_step(step, plan.last_step), writes_files=True)


def _record(plan: ForkPlan, destination: Destination, on_step: Progress) -> None:
    """Take and record the shared steps, each checked against the parent, and then the others."""
    try:
        fork, metadata = plan.replay(plan.changed), plan.extra_metadata
        # The control run has already said what the parent lacks.
        fork.is_quiet = not _can_interleave_control(plan)
        reader, AutoLayout.uses_forces = fork.live.recording_reader(), True
        observer = start_recording(
            fork.live.host, lambda _: destination, reader, about=metadata, quiet=True
        )
        try:
            for name, metric in plan.metrics.items():
                observer.register_metric(name, metric)
            for step in fork.checked_steps(plan.at):
                on_step(step, plan.last_step)
            # The change may end a script's loop sooner, as when it runs until a bankruptcy.
            with suppress(ModelEndedError):
                _take_changed_steps(plan, fork.live, observer_output(observer), on_step)
        finally:
            observer.recording_close()
    except ScenarioError as error:
        raise RecordingError(str(error)) from error
    _check_complete(destination, saved_files(observer), plan.at, fork.step)


def _can_interleave_control(plan: ForkPlan) -> bool:
    """Return whether the fork and an unchanged rerun can take turns: user code may share state."""
    return plan.changed.is_bundled and not (plan.change or plan.metrics)


def _take_changed_steps(
    plan: ForkPlan, fork: LiveSimulation, output: CaptureOutput, on_step: Progress
) -> None:
    """Apply the change and take the remaining steps, never ahead of the unchanged check run."""
    if plan.change is not None:
        plan.change(fork.host)
    interleaved = _can_interleave_control(plan)
    for checked in control_steps_from_copy(plan, fork.host) if interleaved else [plan.last_step]:
        if fork.step >= checked:
            # The caller may want to stop while the control run is catching up.
            on_step(fork.step, plan.last_step)
        while fork.step < checked:
            fork.take_step()
            if fork.step == plan.at + 1:
                _copy_early_series(plan, output)
                # A window can play both runs as soon as it can read one step of the fork's own.
                output.flush()
            on_step(fork.step, plan.last_step)


def _copy_early_series(plan: ForkPlan, output: CaptureOutput) -> None:
    """Copy the original run's start-of-step metrics to the last frame that the fork shares."""
    # The fork's own values for that frame were measured after its change.
    if not plan.changed.is_bundled or plan.change is not None:
        with open_reader(plan.parent) as parent:
            names = metadata_names(parent.metadata, EARLY_SERIES_KEY)
            for step, values in series_by_step(parent, names, plan.at, plan.at):
                output.add_metrics(step, values)


def _check_complete(destination: Destination, saved: list[Path], at: int, last_step: int) -> None:
    """Raise `RecordingError` unless the files are complete. A writer that fails does not raise."""
    if last_step <= at:
        raise RecordingError(
            f"The run has taken no step after step {at:,}. Fork it at an earlier step."
        )
    with open_reader(destination.paths[-1]) as run:
        # Recording also stops, with both files saved, if the simulation cannot be read.
        if len(saved) < len(destination.paths) or run.last_step != last_step:
            cause = " ".join(run.omissions) or "Is the disk full?"
            raise RecordingError(f"The fork’s recording stops short of step {last_step:,}. {cause}")
