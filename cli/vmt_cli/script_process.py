"""The process in which `vmt record` runs a script, and the window that `--watch` opens beside it.

The script needs a new interpreter, because PYTHONHASHSEED is read only when one starts.
"""

import atexit
import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, NoReturn

if TYPE_CHECKING:
    from vmt_recorder import SimulationObserver

_EXIT_BAD_INPUT = 2
_SERVE = f"from {__name__} import serve; serve()"
_PLAY = f"from vmt_cli.main import run_program; from {__name__} import play; run_program(play)"


class ScriptRequest(NamedTuple):
    """The options of `vmt record`, which reach the new interpreter as JSON."""

    script: str
    seed: int
    every: str | None
    stem: str | None
    level: str | None
    watch: bool
    force: bool


def hand_over_to_script(request: ScriptRequest, arguments: list[str]) -> NoReturn:
    """Run the script in a new interpreter with this one's streams, and exit as it does."""
    environment = dict(os.environ)
    # A script that is always run with its own hash seed must give the results that it always gave.
    if not environment.get("PYTHONHASHSEED", "").isdecimal():
        environment["PYTHONHASHSEED"] = str(request.seed)
    command = _python_command(_SERVE, json.dumps(request), *arguments)
    if os.name == "posix":
        # In this process's place, the script gets each signal once, and cannot be orphaned.
        os.execve(sys.executable, command, environment)
    sys.exit(run_and_wait(command, environment))


def run_and_wait(command: list[str], environment: dict[str, str]) -> int:
    """Return a program's exit status. The console sends it Ctrl-C too, so that is left to it."""
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command, env=environment)


def serve() -> None:
    """Run and record the script that the command line describes, in the new interpreter."""
    from vmt_recorder import RecordingError
    from vmt_recorder.scripts import Script, ScriptRecorder

    request, arguments = ScriptRequest(*json.loads(sys.argv[1])), sys.argv[2:]
    script = Script(request.script, arguments, request.seed, request.every)
    stem = None if request.stem is None else Path(request.stem)
    try:
        recorder = ScriptRecorder(script, stem, level=request.level, force=request.force)
        if request.watch:
            if recorder.destinations.first.playback is None:
                raise RecordingError(
                    "There is nothing to watch: ECONSIM_PLAYBACK_RECORDING is off."
                )
            recorder.on_recording = _LiveWindow().open_once
    except RecordingError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(_EXIT_BAD_INPUT)
    recorder.run()


class _LiveWindow:
    """A viewer in a process of its own. The command ends when both it and the script have."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        # A script may set variables, such as SDL_VIDEODRIVER, that are meant for itself.
        self._environment, self._pid = dict(os.environ), os.getpid()
        atexit.register(self._wait)

    def open_once(self, recording: "SimulationObserver") -> None:
        if self._process is None:
            self._process = subprocess.Popen(
                _python_command(_PLAY, str(recording.playback_filepath)),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env=self._environment,
            )

    def _wait(self) -> None:
        if self._process is not None and self._pid == os.getpid():
            with suppress(KeyboardInterrupt):
                self._process.wait()


def play() -> None:
    """Play the growing recording that the command line names, in the window's process."""
    from vmt_cli.playback import play_from_start

    play_from_start(Path(sys.argv[1]))


def _python_command(program: str, *arguments: str) -> list[str]:
    # -P keeps a user's own files in the working folder from shadowing our imports.
    return [sys.executable, "-P", "-c", program, *arguments]
