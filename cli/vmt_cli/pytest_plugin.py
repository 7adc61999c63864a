"""The `vmt_record` fixture.

Pytest loads this in every suite, so it imports nothing until used, and needs nothing newer than
pytest 6.2 and pluggy 1.0.
"""

from __future__ import annotations

import shutil
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pytest

_REPORT_PROPERTY = "vmt_recording"


@dataclass
class _TestRecordings:
    """The value of the `vmt_record` fixture: it records one test's simulations."""

    folder: Path
    keep_folder: Path
    with_playback: bool
    failed: bool = False
    cleanup: ExitStack = field(default_factory=ExitStack)
    runs: list[list[Path]] = field(default_factory=list)

    def __call__(
        self,
        simulation: Any,
        *,
        adapter: Any = None,
        level: Any = None,
        playback: bool | None = None,
    ) -> Any:
        from vmt_recorder.capture import Destination, find_observer
        from vmt_recorder.enabling import start_recording
        from vmt_recorder.settings import RecordingSettings

        if (existing := find_observer(simulation)) is not None:
            return existing
        settings = RecordingSettings.from_environment(level=level, playback_by_default=False)
        if playback is not None or self.with_playback:
            settings = replace(settings, playback=playback is not False)
        destination = Destination.from_stem(self.folder / str(len(self.runs)), settings)
        observer = start_recording(simulation, lambda _: destination, adapter)
        self.cleanup.callback(observer.recording_close)
        self.runs.append(destination.paths)
        return observer

    def copy_to_keep_folder(self, test_name: str) -> Iterator[str]:
        """Copy each run to the folder for recordings, and yield the command that opens it."""
        from vmt_recorder.capture import Destination
        from vmt_recorder.errors import RecordingError
        from vmt_recorder.settings import RecordingSettings
        from vmt_recorder.wording import format_command

        for paths in filter(None, self.runs):
            suffixes = {path.suffix for path in paths}
            settings = replace(
                RecordingSettings.from_environment(),
                debug=".vmtrec" in suffixes,
                playback=".vmtplay" in suffixes,
                debug_folder=self.keep_folder,
                playback_folder=self.keep_folder,
            )
            try:
                kept = Destination.with_default_name({"scenario_name": test_name}, settings).paths
                for source, target in zip(paths, kept, strict=True):
                    shutil.copyfile(source, target)
            except (OSError, RecordingError) as error:
                yield f"Not kept: {error}"
            else:
                program = "vmt-playback" if settings.playback else "vmt-explorer"
                yield format_command(program, kept[-1])


_RECORDINGS: dict[pytest.Item, _TestRecordings] = {}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("vmt", "recordings made by the vmt_record fixture")
    group.addoption(
        "--vmt-keep",
        choices=("failed", "all"),
        default="failed",
        help="Which tests' recordings to keep (default: failed).",
    )
    group.addoption("--vmt-playback", action="store_true", help="Record a .vmtplay as well.")


@pytest.fixture
def vmt_record(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[Any]:
    """Call `vmt_record(simulation)` to record it. The files are kept if the test fails."""
    from vmt_recorder.settings import RecordingSettings

    config, settings = request.config, RecordingSettings.from_environment()
    recordings = _RECORDINGS[request.node] = _TestRecordings(
        folder=tmp_path_factory.mktemp("vmt"),
        keep_folder=config.invocation_params.dir / settings.debug_folder,
        with_playback=config.getoption("--vmt-playback"),
    )
    with recordings.cleanup:
        yield recordings


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    """After a test, keep its recordings if it failed or `--vmt-keep=all`, else delete them."""
    outcome = yield
    if (recordings := _RECORDINGS.get(item)) is None or outcome.excinfo:
        return
    report: pytest.TestReport = outcome.get_result()
    recordings.failed |= report.failed
    if report.when == "teardown":
        if recordings.failed or item.config.getoption("--vmt-keep") == "all":
            # Properties travel with the report from an xdist worker to the terminal.
            for command in recordings.copy_to_keep_folder(item.name):
                report.user_properties.append((_REPORT_PROPERTY, command))
        shutil.rmtree(recordings.folder, ignore_errors=True)
        del _RECORDINGS[item]


def pytest_terminal_summary(terminalreporter: Any) -> None:
    """List the command that opens each kept recording, at the end of pytest's output."""
    kept = [
        f"{report.nodeid}\n    {command}"
        for reports in terminalreporter.stats.values()
        for report in reports
        for name, command in getattr(report, "user_properties", ())
        if name == _REPORT_PROPERTY
    ]
    if kept:
        terminalreporter.section("recordings")
        terminalreporter.write_line("\n".join(kept))
