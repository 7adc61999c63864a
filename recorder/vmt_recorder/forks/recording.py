"""Recording a fork: the way to it is checked against its parent, and then it goes its own way."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from vmt_recorder.analysis.replay import SimulationReplay, built_by
from vmt_recorder.capture.destination import Destination
from vmt_recorder.capture.observer import host_of
from vmt_recorder.enabling import start
from vmt_recorder.errors import RecordingError, file_errors
from vmt_recorder.forks.plan import Plan, Simulator
from vmt_recorder.formats.file_writer import Mode
from vmt_recorder.hosts.choosing import reader_for
from vmt_recorder.progress import Progress
from vmt_recorder.replacing import draft_folder, put_in_place
from vmt_recorder.run.files import RunFiles, first_cut_short
from vmt_recorder.run.run import open_run
from vmt_recorder.settings import Settings
from vmt_sim import ScenarioError


class Future:
    """A simulation built afresh, and the number of steps that it has taken."""

    def __init__(self, simulator: Simulator) -> None:
        built, self._take_step = built_by(simulator.factory)
        self.simulation = host_of(built)
        self._reader = reader_for(self.simulation, simulator.adapter)
        self.step = self._reader.steps_taken() or 0

    def take_step(self) -> None:
        # Looked up each time, because recording detours the method.
        (self._take_step or getattr(self.simulation, self._reader.step_method))()
        self.step = max(self.step + 1, self._reader.steps_taken() or 0)

    def run_to(self, step: int, after_each: Callable[[int], None] = lambda step: None) -> None:
        while self.step < step:
            self.take_step()
            after_each(self.step)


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
    debug, playback = destination.paths
    with ExitStack() as stack:
        with file_errors(playback, "write"):
            folder = stack.enter_context(draft_folder(playback.parent, "fork"))
        drafts = replace(destination, debug=folder / debug.name, playback=folder / playback.name)
        record_in_place(plan, drafts, on_step)
        put_in_place(dict(zip(destination.paths, drafts.paths, strict=True)))
    return playback


def record_in_place(plan: Plan, destination: Destination, on_step: Progress | None = None) -> None:
    """`on_step(step, last_step)` may raise to stop it. The files are closed in any case."""
    future = Future(plan.changed)

    def report(step: int) -> None:
        if on_step:
            on_step(step, plan.last_step)

    def take_step() -> None:
        future.take_step()
        report(future.step)

    observer = start(
        future.simulation, lambda _: destination, plan.changed.adapter, about=plan.about
    )
    try:
        for name, metric in plan.metrics.items():
            observer.register_metric(name, metric)
        built = future.simulation, take_step
        SimulationReplay(plan.parent, lambda: built, plan.changed.adapter).step_to(plan.at)
        if plan.change is not None:
            plan.change(future.simulation)
        future.run_to(plan.last_step, report)
    except ScenarioError as error:
        raise RecordingError(str(error)) from error
    finally:
        observer.recording_close()
    if first_cut_short(destination.paths, future.step):
        with open_run(destination.paths[-1]) as run:
            cause = " ".join(run.omissions) or "Is the disk full?"
        raise RecordingError(f"The fork’s recording stops short of step {future.step:,}. {cause}")
