"""The public functions that start and finish recording a simulation."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeVar, cast

from vmt_recorder.capture.destination import Destination
from vmt_recorder.capture.frames import FrameRecorder
from vmt_recorder.capture.observer import (
    SimulationObserver,
    create_observer,
    find_observer,
    saved_files,
    unwrap_host,
)
from vmt_recorder.capture.outputs import CaptureOutput, FileOutput, LastStepsOutput
from vmt_recorder.capture.session import RecordingSession
from vmt_recorder.capture.step_copier import StepCopier
from vmt_recorder.economics.market import Market
from vmt_recorder.errors import RecordingError, print_to_stderr
from vmt_recorder.formats.file_writer import WriteMode
from vmt_recorder.hosts.object_adapter import ObjectAdapter
from vmt_recorder.hosts.objects.variables import Variables
from vmt_recorder.hosts.reader import HostReader
from vmt_recorder.hosts.reader_factory import AdapterArgument, create_reader
from vmt_recorder.interrupts import InterruptsDeferred
from vmt_recorder.model.omissions import LATE_SERIES_KEY
from vmt_recorder.model.prices import MARKETS_KEY
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.remote.sending import UploadingDestination
from vmt_recorder.remote.uploader import Uploader
from vmt_recorder.settings import RecordingSettings
from vmt_recorder.wording import describe_saved_recording

Host = TypeVar("Host")


def auto_enable_recording(
    coordinator: Host,
    enable_debug: bool | None = None,
    enable_playback: bool | None = None,
    *,
    adapter: AdapterArgument = None,
) -> Host:
    """Record the simulation `coordinator` under a default name, as the ECONSIM_* variables say.

    Return a proxy that acts as the simulation, or the simulation itself if both files are off.
    """
    if (existing := find_observer(coordinator)) is not None:
        return cast(Host, existing)
    settings = RecordingSettings.from_environment()
    settings = replace(
        settings,
        debug=settings.debug if enable_debug is None else enable_debug,
        playback=settings.playback if enable_playback is None else enable_playback,
    )
    if not (settings.debug or settings.playback):
        print_to_stderr("Recording is switched off.")
        return coordinator
    destination = partial(Destination.with_default_name, settings=settings)
    observer = start_recording(coordinator, destination, adapter, may_suspend=True)
    paths = {"Debug": observer.recording_filepath, "Playback": observer.playback_filepath}
    for name, path in paths.items():
        if path:
            print_to_stderr(f"{name} recording enabled: {path}")
    return cast(Host, observer)


def finalize_recording(coordinator: Any) -> None:
    """Finish any open recording of the simulation `coordinator`, and print the files' paths."""
    if (observer := find_observer(coordinator)) is not None:
        observer.recording_close()
        for path in saved_files(observer):
            print_to_stderr(describe_saved_recording(path))


@contextmanager
def record(
    simulation: Any,
    stem: str | Path | None = None,
    *,
    step_method: str | None = None,
    agents: Callable[[Any], Any] | None = None,
    include: Collection[str] = (),
    exclude: Collection[str] = (),
    adapter: AdapterArgument = None,
    level: RecordingLevel | str | None = None,
    mode: WriteMode = "create",
    keep_last: int | None = None,
    url: str | None = None,
    token: str | None = None,
) -> Iterator[SimulationObserver]:
    """Record the steps taken in the block to `stem`.vmtplay and `stem`.vmtrec.

    The simulation is any object with a step method. `step_method`, `agents`, `include` and
    `exclude` say how to read it, as for an `ObjectAdapter`.

    Without a stem, the run gets a default name. `mode` is "create", "overwrite" or "append".
    With `keep_last`, nothing is written until the block ends or raises, and then only those steps.
    With `url`, both files also go to that `vmt collect` (`token` defaults to VMT_COLLECT_TOKEN);
    files with a default name are deleted here once they have arrived.
    """
    if (existing := find_observer(simulation)) is not None:
        print_to_stderr("This simulation is already being recorded, and goes on to the same files.")
        yield existing
        return
    if step_method or agents is not None or include or exclude:
        if adapter is not None:
            raise RecordingError(
                "step_method=, agents=, include= and exclude= cannot be combined with adapter=. "
                "Give them to the adapter."
            )
        adapter = partial(
            ObjectAdapter, step_method=step_method, agents=agents, include=include, exclude=exclude
        )
    settings = RecordingSettings.from_environment(level=level)
    if keep_last is not None:
        if mode == "append":
            raise RecordingError(
                'keep_last= drops steps, so with mode="append" it would leave a gap in the run. '
                "Record the last steps under another name."
            )
        # The files are opened at the end, when the working folder may be another.
        stem, settings = stem and Path(stem).absolute(), settings.with_absolute_folders()
    uploader = None if url is None else Uploader(url, token, keep_files=stem is not None)

    def destination(metadata: Mapping[str, Any]) -> Destination:
        if stem is None:
            local = Destination.with_default_name(metadata, settings, claim=keep_last is None)
        else:
            local = Destination.from_stem(stem, settings, mode)
        return local if uploader is None else UploadingDestination.from_local(local, uploader)

    observer = start_recording(simulation, destination, adapter, keep_last=keep_last)
    try:
        yield observer
    finally:
        observer.recording_close()


@contextmanager
def record_frames(
    stem: str | Path,
    *,
    markets: Iterable[Market] = (),
    metadata: Mapping[str, Any] | None = None,
    level: RecordingLevel | str | None = None,
    mode: Literal["create", "overwrite"] = "create",
) -> Iterator[FrameRecorder]:
    """Record the frames that the block adds, for code that has no step method.

    `markets` and `metadata` are facts about the run, as an adapter's `metadata()` would give them.
    """
    if mode not in ("create", "overwrite"):
        raise RecordingError(f'mode is {mode!r}. record_frames takes "create" or "overwrite".')
    settings = RecordingSettings.from_environment(level=level)
    destination = Destination.from_stem(Path(stem).absolute(), settings, mode)
    destination.check_writable()
    variables = Variables(destination.paths[-1].stem)
    variables.metadata = {MARKETS_KEY: list(markets) or None, **(metadata or {})}
    start = partial(start_recording, variables, lambda _: destination)
    with closing(FrameRecorder(variables, start)) as frames:
        yield frames


def start_recording(
    simulation: Any,
    destination: Callable[[Mapping[str, Any]], Destination],
    adapter: AdapterArgument | HostReader = None,
    *,
    keep_last: int | None = None,
    may_suspend: bool = False,
    about: Mapping[str, Any] | None = None,
    quiet: bool = False,
) -> SimulationObserver:
    """Read the simulation, then start recording it to `destination(metadata)`.

    Set `may_suspend` for a recording that may never be closed, so that its files can be closed
    while it is idle. `about` is added to the metadata. `quiet` does not say what was found.
    """
    copier = StepCopier(create_reader(unwrap_host(simulation), adapter), about)
    copier.reader.finds_early_series = not copier.metadata.get(LATE_SERIES_KEY)

    def choose_destination() -> Destination:
        chosen = destination(copier.metadata)
        return replace(chosen, level=chosen.level or copier.reader.default_level)

    with ExitStack() as undo:
        output: CaptureOutput
        with InterruptsDeferred():
            if keep_last is None:
                chosen = choose_destination()
                output = FileOutput(chosen.open(), chosen.for_appending() if may_suspend else None)
            else:
                output = LastStepsOutput(keep_last, choose_destination)
            undo.callback(output.close)
        observer = create_observer(RecordingSession(copier, output, quiet=quiet))
        undo.pop_all()
    return observer
