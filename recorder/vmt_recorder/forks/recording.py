"""Recording a fork, whose shared steps and control run are both checked against its parent."""

from dataclasses import replace
from pathlib import Path

from vmt_recorder.analysis.comparison.walks import series_by_step
from vmt_recorder.analysis.replay import SimulationReplay
from vmt_recorder.capture.destination import Destination
from vmt_recorder.capture.observer import output_of
from vmt_recorder.capture.outputs import Output
from vmt_recorder.enabling import start
from vmt_recorder.errors import RecordingError
from vmt_recorder.forks.chance import path_of
from vmt_recorder.forks.control import CopiedControl, check_parent
from vmt_recorder.forks.future import Future
from vmt_recorder.forks.plan import Plan
from vmt_recorder.formats.file_writer import Mode
from vmt_recorder.model.losses import EARLY_SERIES_KEY
from vmt_recorder.model.world import names_under
from vmt_recorder.progress import Progress
from vmt_recorder.run.files import RunFiles, first_cut_short
from vmt_recorder.run.run import open_run
from vmt_recorder.settings import Settings
from vmt_sim import ScenarioError


def settings_for(plan: Plan) -> Settings:
    """Both files, whatever the ECONSIM_* switches say."""
    return replace(Settings.from_environment(), debug=True, playback=True, level=plan.level)


def destination_of(plan: Plan, stem: str | Path, mode: Mode) -> Destination:
    """Refuses the parent's own files, and what could not be written."""
    if mode not in ("create", "overwrite"):
        raise RecordingError(f'mode is {mode!r}. A fork takes "create" or "overwrite".')
    settings, parent = settings_for(plan), RunFiles.open(plan.parent)
    parent.close()
    for path in Destination.at(stem, settings, "append").paths:
        if path.exists() and any(path.samefile(own) for own in parent.identities):
            raise RecordingError(f"{path} is the run that is forked. Give the fork another name.")
    destination = Destination.at(stem, settings, mode)
    destination.check_writable()
    return destination


def record_fork(plan: Plan, destination: Destination, on_step: Progress | None = None) -> Path:
    """Nothing at the destination changes unless the fork is finished. Returns its `.vmtplay`."""
    playback = destination.paths[-1]
    old_repeats = [path_of(playback)] if destination.mode == "overwrite" else []
    with destination.drafts("fork", obsolete=old_repeats) as drafts:
        record_in_place(plan, drafts, on_step)
    return playback


def record_in_place(plan: Plan, destination: Destination, on_step: Progress | None = None) -> None:
    """Record the fork. No step is recorded before the control run has been checked up to it.

    `on_step(step, last_step)` may raise to stop it. The files are closed in any case.
    """
    try:
        if not _runs_by_turns(plan):
            plan = _up_to_parents_end(plan)
            check_parent(plan, plan.last_step)
        future, adapter = Future(plan.changed), plan.changed.adapter
        observer = start(future.simulation, lambda _: destination, adapter, about=plan.about)
        try:
            for name, metric in plan.metrics.items():
                observer.register_metric(name, metric)
            _take_steps(plan, future, output_of(observer), on_step or (lambda *_: None))
        finally:
            observer.recording_close()
    except ScenarioError as error:
        raise RecordingError(str(error)) from error
    _check_written(destination, plan.at, future.step)


def _runs_by_turns(plan: Plan) -> bool:
    """Whether the control can run beside the fork. A user's code may keep global state."""
    return plan.changed.is_bundled and not (plan.change or plan.metrics)


def _take_steps(plan: Plan, future: Future, output: Output, on_step: Progress) -> None:
    def take_step() -> None:
        future.take_step()
        if future.step == plan.at + 1:
            _copy_early_series(plan, output)
            # A window can play both futures as soon as it can read one step of the fork's own.
            output.flush()
        on_step(future.step, plan.last_step)

    def run_to(step: int) -> None:
        if future.step >= step:
            # The caller may want to stop while the control run is catching up.
            on_step(future.step, plan.last_step)
        while future.step < step:
            take_step()

    built = future.simulation, take_step
    SimulationReplay(plan.parent, lambda: built, plan.changed.adapter).step_to(plan.at)
    if _runs_by_turns(plan):
        CopiedControl(plan, future.simulation).run(run_to)
    else:
        if plan.change is not None:
            plan.change(future.simulation)
        run_to(plan.last_step)


def _copy_early_series(plan: Plan, output: Output) -> None:
    """Give the last shared frame the parent's series. The fork measured them after its change."""
    if plan.change is not None:
        with open_run(plan.parent) as parent:
            names = names_under(parent.metadata, EARLY_SERIES_KEY)
            for step, values in series_by_step(parent, names, plan.at, plan.at):
                output.add_metrics(step, values)


def _up_to_parents_end(plan: Plan) -> Plan:
    """Return the plan without the steps that a live parent has not yet taken."""
    with open_run(plan.parent) as parent:
        return replace(plan, last_step=min(plan.last_step, parent.last_step))


def _check_written(destination: Destination, at: int, last_step: int) -> None:
    """Raise `RecordingError` unless the files are complete. A writer that fails does not raise."""
    if last_step <= at:
        raise RecordingError(
            f"The run has taken no step after step {at:,} yet. Fork it at an earlier step."
        )
    with open_run(destination.paths[-1]) as run:
        if first_cut_short(destination.paths, last_step) or run.lacks.unfinished_at is not None:
            cause = " ".join(run.omissions) or "Is the disk full?"
            raise RecordingError(f"The fork’s recording stops short of step {last_step:,}. {cause}")
